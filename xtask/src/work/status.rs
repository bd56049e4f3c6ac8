//! Which build each node serves, by the server's own word.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use crate::system::background::in_parallel;
use crate::work::bundle::sql_function::shape;
use crate::work::bundle::sql_function::stale::StaleView;
use crate::work::bundle::{Host, Wire, helpers};
use crate::work::engine::registration::Owners;
use crate::work::node::build::Build;
use crate::work::node::directories::{ensure_directories_hold, lacks_scripts_dir};
use crate::work::node::history::Deployment;
use crate::work::node::selection::{Selection, choices};
use crate::work::node::{Contents, Home, Node};
use crate::work::remote::{LoginRefused, NoAnswer, stale_views};

const NATIVE_NOTE: &str = "its XML uses the Native format, which fails for clients such as \
    clickhouse-connect: build with the current SDK and kit, and deploy";

/// What `status --json` prints. Fields may be added, and none goes.
#[derive(Serialize)]
pub struct Status {
    /// Every node is well, and all serve the same build.
    pub ok: bool,
    pub nodes: Vec<NodeStatus>,
}

#[derive(Default, Serialize)]
pub struct NodeStatus {
    pub name: String,
    url: String,
    /// The server answers queries.
    pub up: bool,
    pub build: Option<String>,
    pub problem: Option<String>,
    pub notes: Vec<String>,
    /// The views that hold an earlier definition of an aggregate.
    pub stale_views: Vec<StaleView>,
    /// The kept builds, the current one first.
    pub history: Vec<Entry>,
    /// Each `BINARY_build` with its answer.
    #[serde(skip)]
    answers: Vec<(String, String)>,
    #[serde(skip)]
    pub refuses_login: bool,
}

#[derive(Serialize)]
pub struct Entry {
    pub hash: String,
    pub deployed_at: Option<String>,
    pub deployed_by: Option<String>,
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
        let mut status = Self { ok: false, nodes };
        status.ok = status.nodes.iter().all(|it| it.problem.is_none()) && !status.nodes_differ();
        status
    }

    /// By the servers' answers where they have any, since a build's name may come from the history.
    pub fn nodes_differ(&self) -> bool {
        let builds = self.nodes.iter().filter(|it| it.up).map(|node| {
            let name = node.build.as_ref().filter(|_| node.answers.is_empty());
            (&node.answers, name)
        });
        BTreeSet::from_iter(builds).len() > 1
    }
}

impl NodeStatus {
    fn fill(&mut self, node: &Node, selection: &Selection) -> Result<()> {
        let functions = node.server.owners(&[])?;
        self.up = true;
        let added = functions.added();
        let home = selection.home(&functions, node.has_files())?;
        let contents = match node.read(home) {
            Ok(contents) => contents,
            // The server can say what it serves also when its files are out of reach.
            Err(error) => {
                self.ask(node, &selection.0, &added, &Deployment::default())?;
                if !error.is::<NoAnswer>() || self.build.is_none() {
                    return Err(error);
                }
                self.notes
                    .push(format!("its files are out of reach: {error:#}"));
                return Ok(());
            }
        };
        let mut deployment = selection.find(&contents.history)?;
        if home == Home::Files && deployment == Deployment::default() {
            deployment = of_lost_modules(node, selection, &functions).unwrap_or_default();
        }
        let binaries = &deployment.binaries() | &selection.0;
        let installed = binaries
            .iter()
            .filter_map(|name| contents.installed.get(name));
        let installed = Build::found(installed.cloned().collect());
        self.history = history(&deployment);
        // Before any call, since the wrong wire makes that fail.
        self.check_wire(node, &installed, &deployment)?;
        if let Some(directory) = lacks_scripts_dir(node, &contents)? {
            bail!(
                "there is no directory {directory}; if it is the server's user_scripts_path, a deploy makes it"
            );
        }
        self.ask(node, &binaries, &added, &deployment)?;
        self.describe(&deployment, &contents);
        if home == Home::Files {
            // A running deploy changes the files between two of these looks.
            if contents.locked_by.is_none() {
                ensure_directories_hold(node, &binaries, &contents, &functions.loaded)?;
            }
            ensure_shared_functions_suit(node, &installed, &functions)?;
        }
        self.check_functions(node, &installed, &deployment, &added)?;
        self.ensure_has_build(&installed, &deployment)?;
        node.server.ensure_can_start(installed.declarations())
    }

    fn ask(
        &mut self,
        node: &Node,
        binaries: &BTreeSet<String>,
        added: &BTreeSet<String>,
        deployment: &Deployment,
    ) -> Result<()> {
        for function in binaries
            .iter()
            .map(|it| helpers::build(it))
            .filter(|it| added.contains(it))
        {
            let answer = node.server.build_answer(&function)?;
            self.answers.push((function, answer));
        }
        self.build = build_of(&self.answers, deployment);
        Ok(())
    }

    fn check_wire(
        &mut self,
        node: &Node,
        installed: &Build,
        deployment: &Deployment,
    ) -> Result<()> {
        let (best, version) = node.server.wire()?;
        ensure!(
            best == Wire::Fast || !installed.uses(Host::Worker(Wire::Fast)),
            "its XML is for the fast wire, which ClickHouse {version} cannot use: \
             deploy the same build again"
        );
        if installed.uses(Host::Module) {
            self.notes.push("as WASM".to_owned());
        } else if installed.uses(Host::NativeWorker) {
            self.notes.push(NATIVE_NOTE.to_owned());
        } else if best == Wire::Fast
            && installed.uses(Host::Worker(Wire::Portable))
            && deployment
                .current()
                .is_some_and(|it| it.deployed_at.is_some())
        {
            self.notes.push(format!(
                "ClickHouse {version} can use the fast wire: deploy the same build again"
            ));
        }
        Ok(())
    }

    fn check_functions(
        &mut self,
        node: &Node,
        installed: &Build,
        deployment: &Deployment,
        added: &BTreeSet<String>,
    ) -> Result<()> {
        let mut missing = installed.expected().functions;
        missing.retain(|name| !added.contains(name));
        if is_from_an_earlier_kit(&missing, installed, deployment) {
            // The renewal of a view would need this kit's functions.
            (self.notes).push("an earlier kit made its aggregates: deploy again".to_owned());
            return Ok(());
        }
        ensure!(missing.is_empty(), "not loaded: {}", missing.join(", "));
        let functions = Vec::from_iter(installed.functions());
        self.stale_views = stale_views(&node.server, &functions, &mut self.notes)?;
        Ok(())
    }

    fn describe(&mut self, deployment: &Deployment, contents: &Contents) {
        if let Some(owner) = &contents.locked_by {
            self.notes.push(format!("a deploy by {owner} is running"));
        } else if let Some(attempt) = deployment.attempts.last() {
            let run = if attempt.is_rollback {
                "rollback to"
            } else {
                "deploy of"
            };
            self.notes
                .push(format!("the {run} {} is unfinished", attempt.build.hash));
        } else if !contents.begun.is_disjoint(&deployment.binaries()) {
            self.notes.push("the last deploy did not finish".to_owned());
        } else if let Some(current) = deployment.current()
            && self.build.is_some()
            && current.expected().answers != self.answers
        {
            self.notes
                .push(format!("it replaced {} by other means", current.hash));
        }
        if deployment.binaries().is_empty() && !contents.history.deployments.is_empty() {
            self.notes.push(format!(
                "it has other deployments{}",
                choices(&contents.history)
            ));
        }
    }

    fn ensure_has_build(&mut self, installed: &Build, deployment: &Deployment) -> Result<()> {
        // An install by hand may have no `BINARY_build` to ask.
        if self.build.is_none() && !installed.expected().functions.is_empty() {
            self.build = Some(installed.hash.clone());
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

/// Where nodes share their SQL functions, those may have been made for another node's build.
fn ensure_shared_functions_suit(node: &Node, installed: &Build, functions: &Owners) -> Result<()> {
    let statement = |name: &str| functions.in_sql.get(name)?.statement();
    let shapes = shape::of(installed.declarations()).into_iter();
    let mut unsuited = BTreeSet::from_iter(shapes.map(|it| it.name));
    unsuited.retain(|name| statement(name).is_none());
    unsuited.extend(shape::misfits(installed.declarations(), statement));
    let executable = installed.functions().map(|it| it.name.clone());
    unsuited.extend(executable.filter(|name| statement(name).is_some()));
    ensure!(
        unsuited.is_empty() || node.member()?.is_none(),
        "the shared SQL functions {} are missing, or were made for another build: \
         deploy one build to all the nodes that share them",
        Vec::from_iter(unsuited).join(", ")
    );
    Ok(())
}

/// Such a kit made fewer SQL functions for an aggregate.
fn is_from_an_earlier_kit(missing: &[String], installed: &Build, deployment: &Deployment) -> bool {
    let is_variant = |name: &String| name.ends_with("If") || name.ends_with("Distinct");
    !missing.is_empty()
        && missing.iter().all(is_variant)
        && (deployment.current()).is_none_or(|it| it.sql_sha256 != installed.sql_digest())
}

/// Modules that the server has lost leave nothing but their notes.
fn of_lost_modules(node: &Node, selection: &Selection, functions: &Owners) -> Option<Deployment> {
    let noted = selection
        .find(&node.read(Home::Server).ok()?.history)
        .ok()?;
    let is_process = |binary: &String| functions.loaded.contains(&helpers::build(binary));
    (!noted.binaries().iter().any(is_process)).then_some(noted)
}

fn history(deployment: &Deployment) -> Vec<Entry> {
    let entry = |build: &Build| Entry {
        hash: build.hash.clone(),
        deployed_at: build.deployed_at.clone(),
        deployed_by: build.deployed_by.clone(),
    };
    deployment.builds.iter().map(entry).collect()
}

/// With several binaries a build has a hash of its own, which the history knows.
fn build_of(answers: &[(String, String)], deployment: &Deployment) -> Option<String> {
    match answers {
        [] => None,
        [(_, only)] => Some(only.clone()),
        _ => Some(
            match (deployment.all_builds()).find(|build| build.expected().answers == answers) {
                Some(build) => build.hash.clone(),
                None => Vec::from_iter(answers.iter().map(|(_, hash)| hash.as_str())).join("+"),
            },
        ),
    }
}
