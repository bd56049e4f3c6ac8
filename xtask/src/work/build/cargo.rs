//! The one release build that tests, bundles and deploys share: static, stripped, reproducible.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use duct::Expression;
use serde::Deserialize;

use super::cross::Cross;
use super::rustc::Rustc;
use crate::system::{notice, process};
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

        // With --target, the flags below stay off build scripts and procedural macros.
        let mut arguments = vec!["build", "--release", "--target", target];
        arguments.extend(["--message-format", "json-render-diagnostics"]);
        arguments.extend(["--config", "profile.release.strip=true"]);
        for binary in binaries {
            arguments.extend(["--package", &binary.package, "--bin", &binary.name]);
        }
        let linker = cross.as_ref().map(Cross::linker_config);
        if let Some(linker) = &linker {
            arguments.extend(["--config", linker]);
        }
        let flags = self.rustflags(project, &rustc, target)?;
        let command = self.with_rustflags(&arguments, target, flags);

        let mut executables = Vec::new();
        let status = process::run_by_line(command.dir(&project.root).stdin_null(), |line| {
            // Procedural macros may print other lines.
            if let Ok(message) = serde_json::from_str::<Message>(line) {
                executables.extend(message.executable);
            }
        })?;
        ensure!(
            status.success(),
            "cargo could not build {}{linker_advice}",
            names.join(", ")
        );
        Ok(executables)
    }

    fn metadata(&self, project: &Project) -> Result<Metadata> {
        let arguments = ["metadata", "--no-deps", "--format-version", "1"];
        let json = process::output_of(&project.root, &self.0, &arguments)?;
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

    /// Adds to the user's flags. Cargo reads one source of them, and the environment comes first.
    fn with_rustflags(&self, arguments: &[&str], target: &str, flags: Vec<String>) -> Expression {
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
            Some(users) => {
                duct::cmd(&self.0, arguments).env(ENCODED, [users, flags].concat().join("\x1f"))
            }
            None => {
                let (target, flags) = (toml::Value::from(target), toml::Value::from(flags));
                let config = format!("target.{target}.rustflags={flags}");
                duct::cmd(&self.0, [arguments, &["--config", &config]].concat())
            }
        }
    }
}
