//! What a node has before a rollout, and whether it can take the build. This changes nothing.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::build::{Binary, Build, ConfigFiles, is_deterministic};
use super::directories::ensure_scripts_dir_has;
use super::disk::Inspection;
use super::goal::Goal;
use super::history::{Deployment, History};
use super::no_answer::NoAnswer;
use super::node::Node;
use super::server::Expected;
use super::trial;
use crate::work::bundle::declaration;
use crate::work::bundle::helpers;
use crate::work::bundle::manifest::xml_file_name;

/// What is known of a node before the build is chosen.
pub struct Visit<'a> {
    pub node: &'a Node,
    pub deployment: Deployment,
    pub inspection: Inspection,
}
use crate::work::engine::registration::Owners;

pub struct Survey<'a> {
    pub node: &'a Node,
    pub history: History,
    pub deployment: Deployment,
    /// The binaries whose XML files this rollout may write or remove.
    pub binaries: BTreeSet<String>,
    /// Their files as they are now, with what the server answers.
    pub before: Build,
    /// Those of their functions that are loaded now.
    pub loaded_before: Vec<String>,
    /// On the wire for this server.
    pub after: Build,
    pub lacks_scripts_dir: bool,
    /// The function files that are not this rollout's to touch.
    pub other_config: ConfigFiles,
    /// The executables that are absent or damaged.
    pub to_upload: Vec<String>,
    /// The node serves the build, and nothing of an earlier run is left.
    pub is_done: bool,
}

impl<'a> Visit<'a> {
    pub fn new(node: &'a Node, goal: &Goal) -> Result<Self> {
        let inspection = node.disk.inspect()?;
        if let Some(directory) = inspection.unwritable.first() {
            bail!("cannot write to {directory}");
        }
        if inspection.lacks_scripts_dir && goal.is_rollback() {
            bail!("there is no directory {}", node.disk.scripts_dir);
        }
        if let Goal::Deploy(bundle) = goal {
            let (manifest, platform) = (bundle.manifest(), &inspection.platform);
            manifest
                .ensure_runs_on(platform)
                .with_context(|| format!("it needs a build made with --target {platform}"))?;
        }
        node.server.ensure_may_reload()?;
        Ok(Self {
            node,
            deployment: goal.deployment(&inspection.history)?,
            inspection,
        })
    }

    pub fn survey(self, goal: &Goal, hash: &str) -> Result<Survey<'a>> {
        let (node, mut deployment) = (self.node, self.deployment);
        let (history, mut config) = (self.inspection.history, self.inspection.config);
        let (wire, _) = node.server.wire()?;
        let after = goal.build(&deployment, hash)?.on_wire(wire)?;
        let binaries = &deployment.binaries() | &after.binary_names();
        // An old build may have had a binary that is now another deployment's.
        history.deployment(&binaries)?;

        let expected = Expected::of(&after, "");
        let owners = node.server.owners(&expected.functions)?;
        let loaded = &owners.loaded;
        let before = take_present(node, &binaries, &mut config, loaded)?;
        let mut loaded_before = Expected::of(&before, "").functions;
        loaded_before.retain(|name| loaded.contains(name));
        if deployment.binaries().is_empty() {
            ensure_scripts_dir_has(node, &before)?;
        }
        // Before catching up, which changes only this copy of the history.
        let is_on_record = deployment.current().is_some_and(|build| build.hash == hash);
        if !loaded_before.is_empty() {
            deployment.catch_up_with(&before, &after);
        }

        let has_trial = config.remove(trial::FILE).is_some();
        let elsewhere = loaded - &loaded_before.iter().cloned().collect();
        ensure_names_are_free(node, &expected.functions, &owners, &config, &elsewhere)?;
        let to_upload = absent_or_damaged(node, &after)?;
        if let (true, Some(file)) = (goal.is_rollback(), to_upload.first()) {
            bail!("{file} is missing or damaged: deploy that bundle again, or use --to");
        }

        let is_done = !has_trial
            && to_upload.is_empty()
            && deployment.attempts.is_empty()
            && is_on_record
            // A deploy has marked the node itself, and removes all marks when it ends well.
            && (!goal.is_rollback() || self.inspection.begun.is_disjoint(&binaries))
            && before.config() == after.config()
            && loaded_before == expected.functions
            && Expected::of(&before, "").answers == expected.answers;
        Ok(Survey {
            node,
            history,
            deployment,
            binaries,
            before,
            loaded_before,
            after,
            lacks_scripts_dir: self.inspection.lacks_scripts_dir,
            other_config: config,
            to_upload,
            is_done,
        })
    }
}

impl Survey<'_> {
    /// Of the builds that queries may be running on.
    pub fn has_deterministic_function(&self) -> bool {
        let attempted = self.deployment.attempts.iter().map(|it| &it.build);
        let builds = [&self.before, &self.after].into_iter().chain(attempted);
        (builds.chain(self.deployment.current()))
            .flat_map(Build::declarations)
            .any(|function| is_deterministic(&function))
    }
}

/// Moves these binaries' files out of `config`, and asks the server which builds answer for them.
fn take_present(
    node: &Node,
    binaries: &BTreeSet<String>,
    config: &mut ConfigFiles,
    loaded: &BTreeSet<String>,
) -> Result<Build> {
    let mut present = Vec::new();
    for name in binaries {
        let Some(xml) = config.remove(&xml_file_name(name)) else {
            continue;
        };
        let function = helpers::build(name);
        let answer = (loaded.contains(&function)).then(|| node.server.build_answer(&function));
        // A build that cannot answer must not stand in the way of its repair.
        let hash = match answer {
            Some(Err(error)) if error.is::<NoAnswer>() => return Err(error),
            answer => answer.and_then(Result::ok),
        };
        present.push(Binary::found(name, hash, &xml));
    }
    Ok(Build::found(present))
}

fn ensure_names_are_free(
    node: &Node,
    names: &[String],
    Owners {
        built_in, in_sql, ..
    }: &Owners,
    other_config: &ConfigFiles,
    loaded_elsewhere: &BTreeSet<String>,
) -> Result<()> {
    ensure!(
        built_in.is_empty(),
        "ClickHouse has a built-in function named {}",
        Vec::from_iter(built_in.iter().cloned()).join(" and one named ")
    );
    if let Some(name) = names.iter().find(|name| in_sql.contains(*name)) {
        bail!("{name} is already a SQL function, made by CREATE FUNCTION");
    }
    let directory = &node.disk.config_dir;
    for (file, xml) in other_config {
        let declared = declaration::parse_or_nothing(xml);
        if let Some(taken) = declared.iter().find(|other| names.contains(&other.name)) {
            bail!(
                "{} belongs to {directory}/{file}. If that is this project's install by hand, \
                 rename it to BINARY_function.xml, and the deploy takes it over",
                taken.name
            );
        }
    }
    if let Some(name) = names.iter().find(|name| loaded_elsewhere.contains(*name)) {
        bail!(
            "the server has loaded {name} from another file: \
             is {directory} the directory of its function files?"
        );
    }
    Ok(())
}

fn absent_or_damaged(node: &Node, build: &Build) -> Result<Vec<String>> {
    let (files, expected): (Vec<String>, Vec<&str>) = build.executables().into_iter().unzip();
    let found = node.disk.digests(&files)?;
    Ok(std::iter::zip(files, std::iter::zip(found, expected))
        .filter(|(_, (found, expected))| found.as_deref() != Some(expected))
        .map(|(file, _)| file)
        .collect())
}

impl AsRef<Node> for Visit<'_> {
    fn as_ref(&self) -> &Node {
        self.node
    }
}

impl AsRef<Node> for Survey<'_> {
    fn as_ref(&self) -> &Node {
        self.node
    }
}
