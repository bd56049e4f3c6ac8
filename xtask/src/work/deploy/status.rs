//! Which build each node serves, by the server's own word.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::NoAnswer;
use super::disk::Inspection;
use super::history::{Binary, Build, Deployment};
use super::node::{Node, in_parallel};
use super::selection::{Selection, choices};
use super::server::{Expected, LoginRefused};
use crate::work::bundle::helpers;
use crate::work::bundle::manifest::xml_file_name;

/// What `status --json` prints. Fields may be added, and none goes.
#[derive(Serialize)]
pub struct Status {
    /// Every node is well, and all serve the same build.
    pub ok: bool,
    nodes: Vec<NodeStatus>,
}

#[derive(Default, Serialize)]
struct NodeStatus {
    name: String,
    url: String,
    /// The server answers queries.
    up: bool,
    build: Option<String>,
    problem: Option<String>,
    notes: Vec<String>,
    /// The kept builds, the current one first.
    history: Vec<Entry>,
    /// Each `BINARY_build` with its answer.
    #[serde(skip)]
    answers: Vec<(String, String)>,
    #[serde(skip)]
    refuses_login: bool,
}

#[derive(Serialize)]
struct Entry {
    hash: String,
    deployed_at: Option<String>,
    deployed_by: Option<String>,
}

impl Status {
    pub fn of(nodes: &[Node], selection: &Selection) -> Self {
        let nodes = in_parallel(nodes, |node| {
            let mut status = NodeStatus {
                name: node.name.clone(),
                url: node.server.client.url().to_string(),
                ..NodeStatus::default()
            };
            let problem = status.fill(node, selection).err();
            status.refuses_login = problem
                .as_ref()
                .is_some_and(anyhow::Error::is::<LoginRefused>);
            status.problem = problem.map(|error| format!("{error:#}"));
            status
        });
        let ok = nodes.iter().all(|node| node.problem.is_none()) && !differ(&nodes);
        Self { ok, nodes }
    }
}

impl NodeStatus {
    fn fill(&mut self, node: &Node, selection: &Selection) -> Result<()> {
        let loaded = node.server.loaded_names()?;
        self.up = true;
        // The server can say what it serves also when its files are out of reach.
        let inspection = node.disk.inspect();
        let deployment = match &inspection {
            Ok(inspection) => selection.find(&inspection.history)?,
            Err(_) => Deployment::default(),
        };
        let binaries = &deployment.binaries() | &selection.0;
        for binary in &binaries {
            let function = helpers::build(binary);
            if loaded.contains(&function) {
                let answer = node.server.build_answer(&function)?;
                self.answers.push((function, answer));
            }
        }
        self.build = build_of(&self.answers, &deployment);

        let inspection = match inspection {
            Err(error) if error.is::<NoAnswer>() && self.build.is_some() => {
                self.notes
                    .push(format!("its files are out of reach: {error:#}"));
                return Ok(());
            }
            inspection => inspection?,
        };
        self.describe(&deployment, &inspection);
        self.check(&binaries, &deployment, &inspection, &loaded)
    }

    fn describe(&mut self, deployment: &Deployment, inspection: &Inspection) {
        self.history = (deployment.builds.iter())
            .map(|build| Entry {
                hash: build.hash.clone(),
                deployed_at: build.deployed_at.clone(),
                deployed_by: build.deployed_by.clone(),
            })
            .collect();
        if let Some(owner) = &inspection.locked_by {
            self.notes.push(format!("a deploy by {owner} is running"));
        } else if let Some(attempt) = deployment.attempts.last() {
            let run = if attempt.is_rollback {
                "rollback to"
            } else {
                "deploy of"
            };
            self.notes
                .push(format!("the {run} {} is unfinished", attempt.build.hash));
        } else if let Some(current) = deployment.current()
            && self.build.is_some()
            && Expected::of(current, "").answers != self.answers
        {
            self.notes
                .push(format!("it replaced {} by other means", current.hash));
        }
        if deployment.binaries().is_empty() && !inspection.history.deployments.is_empty() {
            self.notes.push(format!(
                "it has other deployments{}",
                choices(&inspection.history)
            ));
        }
    }

    /// Compares what is loaded with the XML files, which a restart would load.
    fn check(
        &mut self,
        binaries: &BTreeSet<String>,
        deployment: &Deployment,
        inspection: &Inspection,
        loaded: &BTreeSet<String>,
    ) -> Result<()> {
        let on_disk = |name: &String| {
            Some(Binary {
                name: name.clone(),
                hash: None,
                sha256: None,
                xml: inspection.config.get(&xml_file_name(name))?.clone(),
            })
        };
        let on_disk = Build::found(binaries.iter().filter_map(on_disk).collect());
        let mut missing = Expected::of(&on_disk, "").functions;
        missing.retain(|name| !loaded.contains(name));
        ensure!(missing.is_empty(), "not loaded: {}", missing.join(", "));
        // An install by hand may have no `BINARY_build` to ask.
        if self.build.is_none() && !Expected::of(&on_disk, "").functions.is_empty() {
            self.build = Some(on_disk.hash);
        }
        if let (None, Some(current)) = (&self.build, deployment.current()) {
            bail!(
                "build {} was deployed, and nothing of it is loaded",
                current.hash
            );
        }
        Ok(())
    }
}

/// By the servers' answers where they have any, since a build's name may come from the history.
fn differ(nodes: &[NodeStatus]) -> bool {
    let builds: BTreeSet<_> = (nodes.iter().filter(|node| node.up))
        .map(|node| {
            (
                &node.answers,
                node.build.as_ref().filter(|_| node.answers.is_empty()),
            )
        })
        .collect();
    builds.len() > 1
}

/// With several binaries a build has a hash of its own, which the history knows.
fn build_of(answers: &[(String, String)], deployment: &Deployment) -> Option<String> {
    match answers {
        [] => None,
        [(_, only)] => Some(only.clone()),
        _ => Some(
            match (deployment.all_builds()).find(|build| Expected::of(build, "").answers == answers)
            {
                Some(build) => build.hash.clone(),
                None => Vec::from_iter(answers.iter().map(|(_, hash)| hash.as_str())).join("+"),
            },
        ),
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.nodes.iter().map(|node| node.name.chars().count());
        let width = names.max().unwrap_or(0);
        for node in &self.nodes {
            let build = match (&node.build, node.up, &node.problem) {
                (Some(build), ..) => build,
                (None, false, _) if node.refuses_login => "unknown",
                (None, false, _) => "down",
                (None, true, Some(_)) => "broken",
                (None, true, None) => "no build",
            };
            let remarks: Vec<&str> = (node.problem.iter().chain(&node.notes))
                .map(String::as_str)
                .collect();
            let line = format!("{:width$}  {build:16}  {}", node.name, remarks.join("; "));
            writeln!(out, "{}", line.trim_end())?;
        }
        if differ(&self.nodes) {
            writeln!(out, "the nodes differ")?;
        }
        if let Some(node) = self.nodes.iter().find(|node| !node.history.is_empty()) {
            writeln!(out, "\nbuilds kept on {}, the last used first:", node.name)?;
            for entry in &node.history {
                match (&entry.deployed_at, &entry.deployed_by) {
                    (Some(at), Some(by)) => writeln!(out, "  {}  {at} UTC  {by}", entry.hash)?,
                    _ => writeln!(out, "  {}  installed by other means", entry.hash)?,
                }
            }
        }
        Ok(())
    }
}
