//! Which build the nodes are to serve.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::build::Build;
use super::disk::Inspection;
use super::history::{Deployment, History};
use super::selection::{Selection, choices};
use super::way_back::WayBack;
use crate::work::bundle::{Bundle, Runtime};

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
            Self::Deploy(_) => history.deployment(&self.deploying()),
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

    /// Of the build that it brings.
    pub fn runtime(&self) -> Option<Runtime> {
        match self {
            Self::Deploy(bundle) => Some(bundle.manifest().runtime()),
            Self::Rollback { .. } => None,
        }
    }

    /// The binaries that say which deployment is meant.
    pub fn binaries(&self) -> BTreeSet<String> {
        match self {
            Self::Deploy(_) => self.deploying(),
            Self::Rollback { selection, .. } => selection.0.clone(),
        }
    }

    /// The binaries that it brings.
    pub fn deploying(&self) -> BTreeSet<String> {
        match self {
            Self::Deploy(bundle) => (bundle.parts().iter())
                .map(|part| part.entry.name.clone())
                .collect(),
            Self::Rollback { .. } => BTreeSet::new(),
        }
    }

    /// One hash for all the nodes, given what was found on each.
    pub fn hash(&self, nodes: &[(&Deployment, &Inspection)]) -> Result<String> {
        let ways_back = || Vec::from_iter(nodes.iter().map(|node| WayBack::of(node.0, node.1)));
        let kept = || nodes.iter().flat_map(|(deployment, _)| &deployment.builds);
        let candidates: BTreeSet<&str> = match self {
            Self::Deploy(bundle) => return Ok(bundle.manifest().hash.clone()),
            Self::Rollback { to: Some(to), .. } => kept()
                .map(|build| build.hash.as_str())
                .filter(|hash| hash.starts_with(to))
                .collect(),
            Self::Rollback { to: None, .. } => WayBack::candidates(&ways_back()),
        };
        let known: BTreeSet<&str> = kept().map(|build| build.hash.as_str()).collect();
        let problem = match (self, &Vec::from_iter(candidates)[..]) {
            (Self::Rollback { to: None, .. }, [only])
                if known.contains(only)
                    && !ways_back().iter().all(|node| node.is_within_a_step(only)) =>
            {
                format!("build {only} is more than one step back on some node")
            }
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

    /// The build, on whichever wire it was stored.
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
