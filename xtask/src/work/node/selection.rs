//! Which deployment `status` and `rollback` mean, since several projects can share a node.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::history::{Deployment, History};
use super::home::Home;
use crate::work::bundle::helpers;
use crate::work::engine::registration::{Made, Owners};
use crate::work::project::Project;

/// Names of binaries. None stands for the only deployment that a node has.
pub struct Selection(pub BTreeSet<String>);

impl Selection {
    pub fn of_project(project: &Project) -> Self {
        // Outside a project there are none.
        Self(project.binary_names().into_iter().flatten().collect())
    }

    /// The home of the runtime that is live, by the server's functions. With none, it is the files.
    pub fn home(&self, functions: &Owners, has_files: bool) -> Result<Home> {
        let is_meant = |name: &str| match self.0.is_empty() {
            true => name.ends_with(&helpers::build("")),
            false => self.0.iter().any(|binary| helpers::build(binary) == name),
        };
        let is_process = functions.loaded.iter().any(|name| is_meant(name));
        let is_module = functions.in_sql.iter().any(|(name, made)| {
            let is_live = |front| is_meant(front) && !functions.loaded.contains(front);
            matches!(made, Made::Wasm { .. }) && helpers::front_of(name).is_some_and(is_live)
        });
        match (is_process, is_module, has_files) {
            (true, true, true) => {
                bail!("it has both processes and modules: choose one with --binary")
            }
            (_, true, _) | (false, false, false) => Ok(Home::Server),
            _ => Ok(Home::Files),
        }
    }

    /// An empty deployment when the node has none that is meant.
    pub fn find(&self, history: &History) -> Result<Deployment> {
        match &history.deployments[..] {
            _ if !self.0.is_empty() => history.deployment(&self.0),
            [] => Ok(Deployment::default()),
            [only] => Ok(only.clone()),
            _ => bail!("it has several deployments{}", choices(history)),
        }
    }
}

/// The end of a sentence that offers the node's deployments, if it has any.
pub fn choices(history: &History) -> String {
    let labels: Vec<String> = history.deployments.iter().map(Deployment::label).collect();
    match labels.is_empty() {
        true => String::new(),
        false => format!("; with --binary, choose from {}", labels.join(", ")),
    }
}
