//! The one release build that tests, bundles and deploys share: static, stripped, reproducible.

use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;

use super::cross::Cross;
use super::rustc::Rustc;
use crate::system::process::Supervised;
use crate::system::{notice, wording};
use crate::work::project::{BinarySource, Project};

pub struct Cargo(PathBuf);

#[derive(Deserialize)]
struct Metadata {
    target_directory: PathBuf,
    /// Holds what build scripts generate. `build.build-dir` moves it out of the target directory.
    build_directory: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Message {
    executable: Option<PathBuf>,
}

impl Cargo {
    pub fn find() -> Option<Self> {
        which::which("cargo").ok().map(Self)
    }

    /// Cargo's progress and the compiler's errors go to stderr.
    pub fn build(
        &self,
        project: &Project,
        binaries: &[BinarySource],
        target: Option<&str>,
    ) -> Result<Vec<PathBuf>> {
        let rustc = Rustc::ask(&project.root)?;
        let target = target.unwrap_or(&rustc.host);
        let cross = Cross::new(&rustc.host, target)?;
        let linker_advice = cross.as_ref().and_then(Cross::missing_linker);
        let linker_advice = linker_advice
            .map(|advice| format!("\n{advice}"))
            .unwrap_or_default();
        if cross.is_some() {
            (rustc.ensure_has_target(target)).map_err(|error| anyhow!("{error}{linker_advice}"))?;
        }
        let names: Vec<&str> = binaries.iter().map(|binary| binary.name.as_str()).collect();
        notice::progress(format!("building {} for {target}", names.join(", ")));

        let mut command = self.command(project);
        // With --target, the flags below stay off build scripts and procedural macros.
        command
            .args(["build", "--release", "--target", target])
            .args(["--message-format", "json-render-diagnostics"])
            .args(["--config", "profile.release.strip=true"]);
        for binary in binaries {
            command.args(["--package", &binary.package, "--bin", &binary.name]);
        }
        if let Some(cross) = &cross {
            command.args(["--config", &cross.linker_config()]);
        }
        add_rustflags(
            &mut command,
            target,
            self.rustflags(project, &rustc, target)?,
        );

        let cargo = Supervised::spawn(command.stdout(Stdio::piped()), None)?;
        let mut executables = Vec::new();
        for line in BufReader::new(cargo.take_stdout().context("cargo has no stdout")?).lines() {
            // Procedural macros may print other lines.
            if let Ok(message) = serde_json::from_str::<Message>(&line?) {
                executables.extend(message.executable);
            }
        }
        ensure!(
            cargo.wait()?.success(),
            "cargo could not build {}{linker_advice}",
            names.join(", ")
        );
        Ok(executables)
    }

    fn metadata(&self, project: &Project) -> Result<Metadata> {
        let json = self.output(project, &["metadata", "--no-deps", "--format-version", "1"])?;
        Ok(serde_json::from_str(&json)?)
    }

    fn rustflags(&self, project: &Project, rustc: &Rustc, target: &str) -> Result<Vec<String>> {
        let cargo_home = env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::home_dir()?.join(".cargo")));
        // Panic messages hold source paths. Of two matching prefixes, the later one wins.
        let remap = |from: &Path, to: &str| format!("--remap-path-prefix={}={to}", from.display());
        let mut flags = vec![remap(&project.root, "/project")];
        flags.extend(cargo_home.map(|home| remap(&home, "/cargo")));
        let metadata = self.metadata(project)?;
        let generated = metadata
            .build_directory
            .unwrap_or(metadata.target_directory);
        flags.push(remap(&generated, "/target"));
        let (library, its_usual_name) = rustc.library_sources();
        flags.push(remap(&library, &its_usual_name));
        if target.contains("-linux-") {
            flags.push("-Ctarget-feature=+crt-static".to_owned());
        }
        Ok(flags)
    }

    fn output(&self, project: &Project, arguments: &[&str]) -> Result<String> {
        let output = self
            .command(project)
            .args(arguments)
            .output()
            .context("cannot start cargo")?;
        ensure!(
            output.status.success(),
            "`cargo {}` failed:{}",
            arguments.join(" "),
            wording::last_lines(&String::from_utf8_lossy(&output.stderr), 20)
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    fn command(&self, project: &Project) -> Command {
        let mut command = Command::new(&self.0);
        command.current_dir(&project.root).stdin(Stdio::null());
        command
    }
}

/// Adds to the user's flags. Cargo reads only one source of them, and the environment comes first.
fn add_rustflags(command: &mut Command, target: &str, flags: Vec<String>) {
    const ENCODED: &str = "CARGO_ENCODED_RUSTFLAGS";
    let users: Option<Vec<String>> = match (env::var(ENCODED), env::var("RUSTFLAGS")) {
        (Ok(encoded), _) => Some(
            encoded
                .split_terminator('\x1f')
                .map(str::to_owned)
                .collect(),
        ),
        (_, Ok(spaced)) => Some(spaced.split_whitespace().map(str::to_owned).collect()),
        _ => None,
    };
    match users {
        Some(users) => command.env(ENCODED, [users, flags].concat().join("\x1f")),
        None => {
            let (target, flags) = (toml::Value::from(target), toml::Value::from(flags));
            command.args(["--config", &format!("target.{target}.rustflags={flags}")])
        }
    };
}
