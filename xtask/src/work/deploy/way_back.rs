//! Where a rollback without `--to` goes: never more than one step back on any node.

use std::collections::BTreeSet;

use super::disk::Inspection;
use super::history::Deployment;
use crate::work::bundle::manifest::xml_file_name;

/// What one node knows.
pub struct WayBack<'a> {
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

impl<'a> WayBack<'a> {
    /// An unfinished rollback is finished, and an unfinished deploy is undone.
    pub fn of(deployment: &'a Deployment, inspection: &Inspection) -> Self {
        let current = deployment.current();
        let is_off_record = |binary: &String| {
            let xml = inspection.config.get(&xml_file_name(binary));
            inspection.begun.contains(binary)
                || xml.is_some_and(|xml| !deployment.all_builds().any(|build| build.has(xml)))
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
    pub fn candidates(nodes: &[Self]) -> BTreeSet<&'a str> {
        let best = nodes.iter().map(|node| node.evidence).max();
        let informed = nodes.iter().filter(|node| Some(node.evidence) == best);
        informed.filter_map(|node| node.hash).collect()
    }

    /// The build is this node's current one, or the one that it replaced.
    pub fn is_within_a_step(&self, hash: &str) -> bool {
        (self.deployment.current())
            .is_some_and(|build| build.hash == hash || build.previous.as_deref() == Some(hash))
    }
}
