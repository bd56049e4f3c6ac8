//! Runs the `run` steps of a workflow as a GitHub runner would.

use std::path::PathBuf;
use std::process::Command;

use clickhouse_udf_kit::testing;
use serde_json::Value;

use crate::stand_ins::Nix;
use crate::support::{Ran, repository, run};

const YAML_TO_JSON: &str =
    "import json, sys, yaml; json.dump(yaml.safe_load(open(sys.argv[1])), sys.stdout)";

/// The scripts of a workflow's steps.
pub struct Steps(Value);

impl Steps {
    pub fn of(file: &str) -> Self {
        let json = run(Command::new(testing::dbt_python().unwrap())
            .args(["-c", YAML_TO_JSON])
            .arg(repository().join(".github/workflows").join(file)));
        Self(serde_json::from_str(&json.exited(0).stdout).unwrap())
    }

    pub fn script(&self, job: &str, name: &str) -> &str {
        let steps = self.0["jobs"][job]["steps"].as_array().unwrap();
        let step = steps.iter().find(|step| step["name"] == name).unwrap();
        step["run"].as_str().unwrap()
    }
}

/// A workflow that builds with Nix.
pub struct Workflow<'a> {
    steps: Steps,
    nix: &'a Nix,
    variables: Vec<(&'a str, &'a str)>,
}

impl<'a> Workflow<'a> {
    pub fn new(file: &str, nix: &'a Nix, variables: &[(&'a str, &'a str)]) -> Self {
        Self {
            steps: Steps::of(file),
            nix,
            variables: variables.to_vec(),
        }
    }

    /// A path in `RUNNER_TEMP`.
    pub fn temporary(&self, path: &str) -> PathBuf {
        self.nix.project().with_file_name("").join(path)
    }

    pub fn step(&self, job: &str, name: &str) -> Ran {
        run(self
            .nix
            .command("bash")
            .args(["-ec", self.steps.script(job, name)])
            .envs(self.variables.iter().copied())
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_OUTPUT", self.temporary("output"))
            .env("GITHUB_WORKSPACE", self.nix.project())
            .env("RUNNER_TEMP", self.temporary("")))
    }
}
