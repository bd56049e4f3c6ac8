//! A project whose target `all` is some embedded engines, behind an exec prefix that tests can hook.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, TestServer};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::builds::Build;
use crate::support::{Ran, kit, run, wait_until, write};

pub const HISTORY: &str = ".clickhouse-udf.history.json";
pub const LOCK: &str = ".clickhouse-udf.lock";

/// Runs the project's file `hook` first. That sees the `$node`, the `$step`, and `$is_switch`,
/// and has the command in `"$@"`.
const PREFIX: &str = r#"
node=$1
shift
step=$5
is_switch=
case "$*" in *" write "*" sample_function.xml "*) is_switch=yes ;; esac
[ ! -e hook ] || . ./hook
exec "$@"
"#;

/// A directory to run the kit in.
pub struct Project {
    directory: TempDir,
    pub environment: Vec<(String, String)>,
}

pub struct Cluster {
    pub nodes: Vec<TestServer>,
    project: Project,
}

impl Project {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        write(directory.path().join("prefix"), PREFIX);
        Self {
            directory,
            environment: Vec::new(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn set_nodes(&self, nodes: &[Value]) {
        let settings = json!({"targets": {"all": {"nodes": nodes}}});
        let manifest = json!({"workspace": {"metadata": {"clickhouse-udf": settings}}});
        write(self.path("Cargo.toml"), toml::to_string(&manifest).unwrap());
    }

    pub fn hook(&self, script: &str) {
        write(self.path("hook"), script);
    }

    /// `cargo udf` with these words.
    pub fn kit(&self, words: &str) -> Command {
        let mut command = kit(self.directory.path());
        command
            .args(words.split_whitespace())
            .env_remove("CLICKHOUSE_USER")
            .env_remove("CLICKHOUSE_PASSWORD")
            .envs(self.environment.iter().cloned());
        command
    }

    pub fn run(&self, words: &str) -> Ran {
        run(&mut self.kit(words))
    }

    pub fn deploy_command(&self, build: &Build, flags: &str) -> Command {
        let mut command = self.kit(&format!("deploy all {flags} --bundle"));
        command.arg(build.path());
        command
    }

    pub fn deploy(&self, build: &Build) -> Ran {
        self.deploy_with(build, "")
    }

    pub fn deploy_with(&self, build: &Build, flags: &str) -> Ran {
        run(&mut self.deploy_command(build, flags))
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.run("status all --json").stdout).unwrap()
    }
}

impl Cluster {
    pub fn start(count: usize) -> Self {
        Self::of_versions(&vec![DEFAULT_VERSION; count])
    }

    pub fn of_versions(versions: &[&str]) -> Self {
        let start = |version: &&str| TestServer::start(version, &[]).unwrap();
        Self::of(versions.iter().map(start).collect())
    }

    /// The nodes are named n0, n1 and so on.
    pub fn of(nodes: Vec<TestServer>) -> Self {
        let mut project = Project::new();
        for (index, node) in nodes.iter().enumerate() {
            let password = node.client().password().to_owned();
            project
                .environment
                .push((format!("PASSWORD_{index}"), password));
        }
        let cluster = Self { nodes, project };
        cluster.configure(|_, _| {});
        cluster
    }

    /// Has the kit log in to the first node as this user.
    pub fn log_in_as(&mut self, user: &str, password: &str) {
        let variables = [("CLICKHOUSE_USER", user), ("PASSWORD_0", password)];
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        self.project.environment.extend(variables);
    }

    /// Writes the settings anew, with a change to each node's.
    pub fn configure(&self, change: impl Fn(usize, &mut Value)) {
        let settings = |(index, node): (usize, &TestServer)| {
            let mut settings = json!({
                "name": format!("n{index}"),
                "url": node.client().url().as_str(),
                "exec": format!("sh prefix n{index}"),
                "scripts-dir": node.scripts_dir(),
                "config-dir": node.functions_dir(),
                "password-env": format!("PASSWORD_{index}"),
            });
            change(index, &mut settings);
            settings
        };
        self.set_nodes(&Vec::from_iter(self.nodes.iter().enumerate().map(settings)));
    }

    /// On the first node.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.nodes[0].client().text(sql).unwrap()
    }

    /// The build that answers on each node.
    #[track_caller]
    pub fn serving(&self) -> Vec<String> {
        let mut hashes = Vec::new();
        for node in &self.nodes {
            hashes.push(node.client().text("SELECT double_stamped(1).2").unwrap());
        }
        hashes
    }

    #[track_caller]
    pub fn assert_serves(&self, build: &Build) {
        assert_eq!(self.serving(), vec![build.hash.clone(); self.nodes.len()]);
    }

    /// Nothing of a run is left: no lock, temporary file, trial function or open attempt.
    #[track_caller]
    pub fn assert_tidy(&self) {
        for node in &self.nodes {
            let mut left = [names(&node.scripts_dir()), names(&node.functions_dir())].concat();
            left.retain(|name| name.contains("clickhouse-udf"));
            assert_eq!(left, [HISTORY, ".clickhouse-udf.mtime"]);
            let history = fs::read_to_string(node.scripts_dir().join(HISTORY)).unwrap();
            assert!(!history.contains("is_rollback"), "{history}");
            let trials = "SELECT count() FROM system.functions WHERE startsWith(name, 'trial_')";
            assert_eq!(node.client().text(trials).unwrap(), "0");
        }
    }

    /// Every file of every node, with its inode and mtime.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, (u64, i64, i64)> {
        (self.nodes.iter())
            .flat_map(|node| walkdir::WalkDir::new(node.functions_dir()))
            .map(Result::unwrap)
            .filter(|entry| !entry.file_type().is_dir())
            .map(|entry| {
                let file = entry.metadata().unwrap();
                (
                    entry.into_path(),
                    (file.ino(), file.mtime(), file.mtime_nsec()),
                )
            })
            .collect()
    }

    /// The builds whose binaries the first node has.
    pub fn binaries(&self) -> Vec<String> {
        let files = names(&self.nodes[0].scripts_dir());
        let hashes = files.iter().filter_map(|name| name.strip_prefix("sample-"));
        hashes.map(str::to_owned).collect()
    }

    pub fn wait_until_unlocked(&self) {
        let is_free = |node: &TestServer| !node.scripts_dir().join(LOCK).is_symlink();
        wait_until("the locks are free", || self.nodes.iter().all(is_free));
    }
}

impl std::ops::Deref for Cluster {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

/// Sorted.
pub fn names(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// Someone else's function, which `cat` serves.
pub fn foreign_xml(name: &str, return_type: &str) -> String {
    format!(
        "<functions><function><type>executable</type><name>{name}</name>\
         <argument><type>UInt64</type></argument><return_type>{return_type}</return_type>\
         <format>TabSeparated</format><command>cat</command><execute_direct>0</execute_direct>\
         </function></functions>"
    )
}
