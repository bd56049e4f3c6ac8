//! Which deployment `status` and `rollback` mean, since several projects can share a node.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::history::{Deployment, History};
use crate::work::project::Project;

/// Names of binaries. None stands for the only deployment that a node has.
pub struct Selection(pub BTreeSet<String>);

impl Selection {
    pub fn of_project(project: &Project) -> Self {
        Self(match &project.settings.binaries {
            Some(names) => names.iter().cloned().collect(),
            // Outside a project there are none.
            None => (project.binaries().into_iter().flatten())
                .map(|binary| binary.name)
                .collect(),
        })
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
