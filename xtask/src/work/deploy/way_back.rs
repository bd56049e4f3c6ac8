//! Where a rollback goes. Without `--to`, that is never more than one step back on any node.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::observe::Wanted;
use crate::work::node::history::Deployment;
use crate::work::node::selection::{Selection, choices};
use crate::work::node::{Contents, Home, Homes, Node, on_each};

/// What one node knows.
struct WayBack<'a> {
    evidence: Evidence,
    hash: Option<&'a str>,
    deployment: &'a Deployment,
}

/// Of an interrupted run, only the nodes that were in the middle of it know. So the later of these
/// overrules the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    Finished,
    /// A deploy ended before it changed the node, or someone installed a build by hand.
    OffRecord,
    Attempt,
}

/// The build that each node has kept under the one hash.
pub fn wanted(
    nodes: &[(&Node, Homes)],
    selection: &Selection,
    to: Option<&str>,
) -> Result<Vec<Wanted>> {
    let found = on_each(nodes.iter().copied(), |node, homes| {
        deployed(node, homes.own, selection)
    })?;
    let hash = hash(&found, to)?;
    let deployments = std::iter::zip(nodes, &found).map(|(node, found)| (node.0, &found.0));
    on_each(deployments, |node, deployment| {
        let kept = deployment.builds.iter().find(|build| build.hash == hash);
        let cause = match deployment.has_only_one_build() {
            true => ", since it has had only its current one",
            false => "",
        };
        let build = kept.cloned().with_context(|| {
            format!("it does not keep build {hash}{cause}: deploy that bundle, or --skip the node")
        })?;
        let build = build.on_wire(node.server.wire()?.0);
        Ok(Wanted::rollback(build, deployment))
    })
}

fn deployed(node: &Node, home: Home, selection: &Selection) -> Result<(Deployment, Contents)> {
    let contents = node.read(home)?;
    if contents.lacks_scripts_dir {
        bail!("there is no directory {}", node.disk()?.scripts_dir);
    }
    let deployment = selection.find(&contents.history)?;
    let meant = match selection.0.is_empty() {
        true => "anything".to_owned(),
        false => Vec::from_iter(selection.0.iter().cloned()).join(" or "),
    };
    ensure!(
        deployment.current().is_some(),
        "it has no finished deploy of {meant} to roll back{}",
        choices(&contents.history)
    );
    Ok((deployment, contents))
}

/// One hash for all the nodes. `to` is the start of one.
pub fn hash(nodes: &[(Deployment, Contents)], to: Option<&str>) -> Result<String> {
    let ways_back = Vec::from_iter(nodes.iter().map(|node| WayBack::of(&node.0, &node.1)));
    let kept = nodes.iter().flat_map(|(deployment, _)| &deployment.builds);
    let kept = BTreeSet::from_iter(kept.map(|build| build.hash.as_str()));
    let candidates = match to {
        Some(to) => Vec::from_iter(kept.iter().copied().filter(|hash| hash.starts_with(to))),
        None => Vec::from_iter(WayBack::candidates(&ways_back)),
    };
    let problem = match (to, &candidates[..]) {
        (_, [only]) if kept.contains(only) => {
            // `--to` would not help a node that has nothing to go back to. It is refused by name.
            let is_near =
                |it: &WayBack<'_>| it.is_within_a_step(only) || it.deployment.has_only_one_build();
            if to.is_some() || ways_back.iter().all(is_near) {
                return Ok((*only).to_owned());
            }
            format!("build {only} is more than one step back on some node")
        }
        (Some(to), []) => format!("no node keeps a build {to}"),
        (Some(to), _) => format!("several builds start with {to}"),
        (None, [] | [_]) => "the nodes keep no build from before the current one".to_owned(),
        (None, _) => "the nodes would return to different builds".to_owned(),
    };
    let is_live = |hash: &&str| {
        let mut currents = nodes.iter().map(|it| it.0.current());
        currents.all(|it| it.is_some_and(|build| build.hash == *hash))
    };
    let others = Vec::from_iter(kept.into_iter().filter(|it| !is_live(it)));
    match others.is_empty() {
        true => bail!(problem),
        false => bail!("{problem}; with --to, choose from {}", others.join(", ")),
    }
}

impl<'a> WayBack<'a> {
    /// An unfinished rollback is finished, and an unfinished deploy is undone.
    fn of(deployment: &'a Deployment, contents: &Contents) -> Self {
        let current = deployment.current();
        let is_off_record = |binary: &String| {
            let is_known = |found| deployment.recorded(found).is_some();
            contents.begun.contains(binary) || !contents.installed.get(binary).is_none_or(is_known)
        };
        let (evidence, hash) = match deployment.attempts.last() {
            Some(attempt) if attempt.is_rollback => (Evidence::Attempt, Some(&attempt.build.hash)),
            Some(_) => (Evidence::Attempt, current.map(|build| &build.hash)),
            None if deployment.binaries().iter().any(is_off_record) => {
                (Evidence::OffRecord, current.map(|build| &build.hash))
            }
            None => (
                Evidence::Finished,
                current.and_then(|build| build.previous.as_ref()),
            ),
        };
        Self {
            evidence,
            hash: hash.map(String::as_str),
            deployment,
        }
    }

    /// The builds that the best informed nodes would return to.
    fn candidates(nodes: &[Self]) -> BTreeSet<&'a str> {
        let best = nodes.iter().map(|node| node.evidence).max();
        let informed = nodes.iter().filter(|node| Some(node.evidence) == best);
        informed.filter_map(|node| node.hash).collect()
    }

    /// The build is this node's current one, or the one that it replaced.
    fn is_within_a_step(&self, hash: &str) -> bool {
        (self.deployment.current())
            .is_some_and(|build| build.hash == hash || build.previous.as_deref() == Some(hash))
    }
}
