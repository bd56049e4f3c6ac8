//! Finds out what this machine lacks, and how to get it.

mod rust;
mod tools;

use std::path::Path;

use anyhow::Result;

use crate::work::project::Project;

pub struct Check {
    pub subject: String,
    /// What cannot be done without it. `None` when the kit needs it for its everyday work.
    pub only_for: Option<&'static str>,
    /// What was found, or what is missing and what to run.
    pub finding: Result<String>,
}

impl Check {
    fn required(subject: &str, finding: Result<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            only_for: None,
            finding,
        }
    }

    fn optional(subject: &str, only_for: &'static str, finding: Result<String>) -> Self {
        Self {
            only_for: Some(only_for),
            ..Self::required(subject, finding)
        }
    }
}

/// Changes and installs nothing.
pub fn examine() -> Vec<Check> {
    // A project's `rust-toolchain.toml` holds in all its directories.
    let here = Path::new(".");
    let project = Project::find();
    let clickhouse = (project.as_ref().ok()).and_then(|found| found.settings.clickhouse.as_deref());
    let mut checks = vec![
        Check::required("Rust", rust::toolchain(here)),
        Check::required("linker", rust::linker(here)),
        Check::required("Python", tools::python(here)),
        Check::optional("Docker", "--engine docker", tools::docker(clickhouse)),
        Check::optional("Nix", "nix build", tools::nix(here)),
    ];
    for (target, finding) in rust::cross_targets(here) {
        let only_for = "servers with that processor, and package --cloud";
        checks.push(Check::optional(&target, only_for, finding));
    }
    let functions = project.and_then(|project| function_binaries(&project));
    checks.extend((functions.transpose()).map(|finding| Check::required("project", finding)));
    checks
}

/// `None` outside a project of functions.
fn function_binaries(project: &Project) -> Result<Option<String>> {
    let binaries = match project.binaries() {
        Err(_) if project.settings.binaries.is_none() => return Ok(None),
        binaries => binaries?,
    };
    let names: Vec<String> = binaries.into_iter().map(|binary| binary.name).collect();
    let root = project.root.display();
    Ok(Some(format!("{} in {root}", names.join(", "))))
}

/// The end of a sentence that says how to get something on this kind of machine.
fn how_to_get(on_a_mac: &str, on_debian: &str, on_fedora: &str) -> String {
    if cfg!(target_os = "macos") {
        format!("run `{on_a_mac}`")
    } else if which::which("dnf").is_ok() {
        format!("run `sudo dnf install {on_fedora}`")
    } else {
        format!("on Debian and Ubuntu, run `sudo apt install {on_debian}`")
    }
}
