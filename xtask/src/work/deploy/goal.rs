//! Which build the nodes are to serve.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::history::{Build, Deployment, History};
use super::selection::{Selection, choices};
use crate::work::bundle::Bundle;

pub enum Goal {
    Deploy(Bundle),
    /// `to` is the start of a hash.
    Rollback {
        selection: Selection,
        to: Option<String>,
    },
}

impl Goal {
    pub fn is_rollback(&self) -> bool {
        matches!(self, Self::Rollback { .. })
    }

    pub fn deployment(&self, history: &History) -> Result<Deployment> {
        match self {
            Self::Deploy(bundle) => history.deployment(&Build::of(bundle)?.binary_names()),
            Self::Rollback { selection, .. } => {
                let deployment = selection.find(history)?;
                ensure!(
                    deployment.current().is_some(),
                    "it has no finished deploy of {} to roll back{}",
                    match selection.0.is_empty() {
                        true => "anything".to_owned(),
                        false => Vec::from_iter(selection.0.iter().cloned()).join(" or "),
                    },
                    choices(history)
                );
                Ok(deployment)
            }
        }
    }

    /// One hash for all the nodes, given each one's deployment.
    pub fn hash(&self, deployments: &[&Deployment]) -> Result<String> {
        let kept = || deployments.iter().flat_map(|deployment| &deployment.builds);
        let candidates: BTreeSet<&str> = match self {
            Self::Deploy(bundle) => return Ok(bundle.manifest().hash.clone()),
            Self::Rollback { to: Some(to), .. } => kept()
                .map(|build| build.hash.as_str())
                .filter(|hash| hash.starts_with(to))
                .collect(),
            Self::Rollback { to: None, .. } => {
                // Of an interrupted run, only the nodes that were in the middle of it know.
                let is_unfinished = |deployment: &Deployment| !deployment.attempts.is_empty();
                let any_unfinished = deployments.iter().any(|it| is_unfinished(it));
                deployments
                    .iter()
                    .filter(|deployment| is_unfinished(deployment) == any_unfinished)
                    .filter_map(|deployment| deployment.way_back())
                    .collect()
            }
        };
        let known: BTreeSet<&str> = kept().map(|build| build.hash.as_str()).collect();
        let problem = match (self, &Vec::from_iter(candidates)[..]) {
            (_, [only]) if known.contains(only) => return Ok((*only).to_owned()),
            (Self::Rollback { to: Some(to), .. }, []) => format!("no node keeps a build {to}"),
            (Self::Rollback { to: Some(to), .. }, _) => format!("several builds start with {to}"),
            (_, [] | [_]) => "the nodes keep no build from before the current one".to_owned(),
            _ => "the nodes would return to different builds".to_owned(),
        };
        bail!(
            "{problem}; with --to, choose from {}",
            Vec::from_iter(known).join(", ")
        )
    }

    /// The build as this node will record it.
    pub fn build(&self, deployment: &Deployment, hash: &str) -> Result<Build> {
        match self {
            Self::Deploy(bundle) => Build::of(bundle),
            Self::Rollback { .. } => (deployment.builds.iter())
                .find(|build| build.hash == hash)
                .cloned()
                .with_context(|| {
                    format!("it does not keep build {hash}: deploy that bundle, or --skip the node")
                }),
        }
    }
}
