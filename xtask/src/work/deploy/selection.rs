//! Which deployment `status` and `rollback` mean, since several projects can share a node.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::history::{Deployment, History};
use crate::work::project::Project;

#[derive(clap::Args)]
pub struct SelectionArgs {
    /// A binary of the deployment that is meant [default: the project's, else the only one]
    #[arg(long, value_name = "NAME")]
    binary: Option<String>,
}

/// Names of binaries. None stands for the only deployment that a node has.
pub struct Selection(pub BTreeSet<String>);

impl SelectionArgs {
    pub fn resolve(self, project: &Project) -> Selection {
        let of_project = || match &project.settings.binaries {
            Some(names) => names.clone(),
            // Outside a project there are none.
            None => (project.binaries().into_iter().flatten())
                .map(|binary| binary.name)
                .collect(),
        };
        let names = self.binary.map_or_else(of_project, |name| vec![name]);
        Selection(names.into_iter().collect())
    }
}

impl Selection {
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
