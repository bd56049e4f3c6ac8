//! What the operator asks for, and what that means for each node.

use std::collections::BTreeSet;
use std::iter::zip;

use anyhow::{Result, ensure};

use super::observe::{Wanted, homes_for};
use super::way_back;
use crate::work::bundle::{Bundle, module};
use crate::work::node::build::Build;
use crate::work::node::selection::Selection;
use crate::work::node::{Home, Homes, Node, on_each, operator};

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

    /// The binaries that it brings.
    pub(super) fn deploying(&self) -> BTreeSet<String> {
        match self {
            Self::Deploy(bundle) => Build::of(bundle).binary_names(),
            Self::Rollback { .. } => BTreeSet::new(),
        }
    }

    pub(super) fn executable(&self, file: &str) -> Option<&[u8]> {
        let Self::Deploy(bundle) = self else {
            return None;
        };
        let part = bundle
            .parts()
            .iter()
            .find(|it| it.entry.file_name() == file)?;
        Some(&part.executable)
    }

    pub(super) fn homes(&self, node: &Node) -> Result<Homes> {
        if node.has_files() {
            // So that XML which a killed run wrote is loaded by now. `checks` reports a refusal.
            drop(node.server.ensure_may_reload());
        }
        let functions = node.server.owners(&[])?;
        let homes = match self {
            Self::Deploy(bundle) => homes_for(&functions, &Build::of(bundle)),
            Self::Rollback { selection, .. } => Homes {
                own: selection.home(&functions, node.has_files())?,
                left: None,
            },
        };
        if homes.own == Home::Server {
            ensure!(node.member()?.is_none(), module::SHARED_REFUSAL);
            node.server.ensure_runs_modules()?;
        }
        Ok(homes)
    }

    /// The same build for each node, on that node's wire.
    pub(super) fn wanted(&self, nodes: &[(&Node, Homes)]) -> Result<Vec<Wanted>> {
        let members = on_each(nodes.iter().copied(), |node, _| node.member())?;
        let ids = BTreeSet::from_iter(members.into_iter().flatten().map(|it| it.id));
        let mut wanted = match self {
            Self::Deploy(bundle) => on_each(nodes.iter().copied(), |node, _| {
                let build = Build::of(bundle).on_wire(node.server.wire()?.0);
                Ok(Wanted::deploy(build))
            }),
            Self::Rollback { selection, to } => way_back::wanted(nodes, selection, to.as_deref()),
        }?;
        on_each(
            zip(nodes, &mut wanted).map(|(it, wanted)| (it.0, wanted)),
            |node, wanted| {
                wanted.members.clone_from(&ids);
                // A build that was installed by other means stays known as that.
                if !wanted.is_rollback || wanted.build.deployed_at.is_some() {
                    wanted.build.deployed_at = Some(node.server.now_in_utc()?);
                    wanted.build.deployed_by = Some(operator());
                }
                Ok(())
            },
        )?;
        Ok(wanted)
    }
}
