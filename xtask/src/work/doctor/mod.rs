//! Finds out what this machine lacks, and how to get it.

mod remedies;
mod rust;
mod system;
mod tools;

use std::path::Path;

use anyhow::Result;

use crate::work::bundle::Runtime;
use crate::work::dbt::environment::OwnEnvironment;
use crate::work::decoder;
use crate::work::project::Project;
use system::System;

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
    let system = &System::here();
    let project = Project::find();
    let clickhouse = (project.as_ref().ok()).and_then(|found| found.settings.clickhouse.as_deref());
    let has_rust = project.as_ref().is_ok_and(|it| it.binaries().is_ok());
    let for_rust = |subject, finding| match has_rust {
        true => Check::required(subject, finding),
        false => Check::optional(subject, "functions written in Rust", finding),
    };
    let mut checks = vec![
        for_rust("Rust", rust::toolchain(system, here)),
        for_rust("linker", rust::linker(system, here)),
        Check::required("Python", tools::python(system)),
        Check::optional(
            "Docker",
            "--engine docker",
            tools::docker(system, clickhouse),
        ),
        Check::optional("Nix", "nix build", tools::nix(system, here)),
    ];
    for (target, finding) in rust::cross_targets(system, here) {
        let only_for = "servers with that processor, and package --cloud";
        checks.push(Check::optional(&target, only_for, finding));
    }
    if let Some(finding) = rust::wasm_target(system, here) {
        let is_default = (project.as_ref()).is_ok_and(|it| it.settings.runtime == Runtime::Wasm);
        checks.push(match is_default {
            true => Check::required("WASM", finding),
            false => Check::optional("WASM", "--runtime wasm", finding),
        });
    }
    if let Ok(project) = &project {
        let own = OwnEnvironment::of(project).transpose();
        checks.extend(own.map(|own| Check::required("dbt", own.map(|own| own.description))));
    }
    let functions = project.and_then(|project| function_binaries(&project));
    checks.extend((functions.transpose()).map(|finding| Check::required("project", finding)));
    checks
}

/// `None` outside a project of functions.
fn function_binaries(project: &Project) -> Result<Option<String>> {
    let plan = decoder::plan(project)?;
    if let Some(plan) = &plan {
        decoder::warn_of_ambiguity(plan, project);
    }
    let names = match project.binaries() {
        Err(error) if project.settings.binaries.is_some() => return Err(error),
        Err(_) if plan.is_none() => return Ok(None),
        _ => project.binary_names()?,
    };
    let root = project.root.display();
    Ok(Some(format!("{} in {root}", names.join(", "))))
}
