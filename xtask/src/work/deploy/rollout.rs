//! A deploy or a rollback as a command sees it: check the nodes, refuse what is not allowed, apply.

use std::collections::BTreeSet;
use std::iter::zip;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

use super::changes::{Change, Changes};
use super::goal::Goal;
use super::locks::Locks;
use super::node_run::NodeRun;
use super::phases::{count, finish, on_all, stage_and_switch, undo};
use super::plan;
use crate::system::background::in_parallel;
use crate::system::interrupt::{self, Cleanup};
use crate::system::notice;
use crate::work::node::{Node, on_each};
use crate::work::remote::NoAnswer;
use crate::work::remote::caches::Caches;

#[derive(Clone, Copy)]
pub struct Options {
    /// Takes no lock, so the rollout cannot be applied.
    pub is_dry_run: bool,
    pub allows_breaking: bool,
    pub allows_downtime: bool,
    /// How long to wait for a silent node, and for queries that began on the old build.
    pub patience: Duration,
}

/// A rollout whose nodes are checked, and not yet changed.
pub struct Rollout<'a> {
    pub hash: String,
    goal: &'a Goal,
    options: Options,
    runs: Vec<NodeRun<'a>>,
    locks: Locks,
}

/// Nodes that go through the same change.
pub struct Group<'a> {
    /// Their current build, which may be the one that they get.
    pub current: Option<String>,
    pub changes: &'a Changes,
    pub nodes: Vec<&'a str>,
}

impl<'a> Rollout<'a> {
    pub fn check(nodes: &'a [Node], goal: &'a Goal, options: Options) -> Result<Self> {
        Self::lock_and_plan(nodes, goal, options).map_err(|error| {
            if nodes.len() == 1 || !error.is::<NoAnswer>() {
                return error;
            }
            anyhow!("{error:#}\nnothing was changed; to go on without a node, --skip it")
        })
    }

    fn lock_and_plan(nodes: &'a [Node], goal: &'a Goal, options: Options) -> Result<Self> {
        let mut locks = Locks::new();
        let homes = on_each(nodes.iter().map(|it| (it, ())), |node, ()| goal.homes(node))?;
        let nodes = Vec::from_iter(nodes.iter().zip(homes));
        if !options.is_dry_run {
            locks.take(&nodes, goal)?;
        }
        notice::progress(format!("checking {}", count(nodes.len())));
        let wanted = goal.wanted(&nodes)?;
        let hash = wanted[0].build.hash.clone();
        let inputs = zip(nodes, wanted).map(|((node, homes), wanted)| (node, (homes, wanted)));
        let mut runs = on_each(inputs, |node, (homes, wanted)| {
            NodeRun::plan(node, goal, homes, wanted)
        })?;
        if runs.iter().any(NodeRun::has_work) {
            review(&mut runs, options)?;
        } else {
            locks.unmark_all();
        }
        Ok(Self {
            hash,
            goal,
            options,
            runs,
            locks,
        })
    }

    /// Every node serves the build already.
    pub fn is_done(&self) -> bool {
        !self.runs.iter().any(NodeRun::has_work)
    }

    /// Such as "3 nodes".
    pub fn extent(&self) -> String {
        count(self.runs.len())
    }

    /// It is a rollback that ends on the build which every node has on record as its current one.
    pub fn only_undoes(&self) -> bool {
        matches!(self.goal, Goal::Rollback { to: None, .. })
            && (self.runs.iter()).all(|it| it.current().as_ref() == Some(&self.hash))
    }

    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: Vec<Group<'_>> = Vec::new();
        for run in self.runs.iter().filter(|it| it.has_work()) {
            let (current, changes) = (run.current(), &run.changes);
            match (groups.iter_mut()).find(|it| it.current == current && it.changes == changes) {
                Some(group) => group.nodes.push(&run.node.name),
                None => groups.push(Group {
                    current,
                    changes,
                    nodes: vec![&run.node.name],
                }),
            }
        }
        groups
    }

    pub fn is_breaking(&self) -> bool {
        (self.runs.iter()).any(|it| it.changes.breaking().next().is_some())
    }

    pub fn ensure_allowed(&self) -> Result<()> {
        if !self.options.allows_breaking {
            self.ensure_nothing_breaks()?;
        }
        if !self.options.allows_downtime {
            self.ensure_no_downtime()?;
        }
        Ok(())
    }

    /// A rollback is often urgent, so it stops only for what is known to be in use.
    fn ensure_nothing_breaks(&self) -> Result<()> {
        let matters = |change: &&Change| !self.goal.is_rollback() || !change.dependants.is_empty();
        let breaking = self.runs.iter().flat_map(|it| it.changes.breaking());
        let breaking = Vec::from_iter(breaking.filter(matters));
        let functions = listed(breaking.iter().map(|change| &change.function));
        let dependants = listed(breaking.iter().flat_map(|change| &change.dependants));
        ensure!(
            breaking.is_empty(),
            "this removes or changes {functions}, used by {}. Pass --allow-breaking to go on",
            match dependants.is_empty() {
                true =>
                    "no view or table that this user can see, but perhaps by dbt's runs or other clients",
                false => &dependants,
            }
        );
        Ok(())
    }

    fn ensure_no_downtime(&self) -> Result<()> {
        let downtimes = Vec::from_iter(
            self.runs
                .iter()
                .filter_map(|it| Some((&it.node.name, plan::downtime(&it.observed, &it.wanted)?))),
        );
        if let Some((_, cause)) = downtimes.first() {
            bail!(
                "this {cause} on {}, which fails the queries that start meanwhile. \
                 Pass --allow-downtime to go on",
                listed(downtimes.iter().map(|it| it.0))
            );
        }
        let unknown = (self.runs.iter()).filter_map(|it| Some(it.shared()?.of_unknown_shape()));
        let unknown = unknown.reduce(|all, one| &all & &one).unwrap_or_default();
        ensure!(
            unknown.is_empty(),
            "this replaces the shared SQL functions {}, and none of these nodes runs the build that made them. \
             Deploy also to one that does, or pass --allow-downtime to go on",
            listed(unknown.iter())
        );
        Ok(())
    }

    pub fn apply(mut self) -> Result<()> {
        ensure!(!self.options.is_dry_run, "a dry run changes nothing");
        let patience = self.options.patience;
        (self.runs.iter_mut()).for_each(|it| it.patience = patience);
        self.locks.hand_over(&mut self.runs);
        let mut again = "run the same command again".to_owned();
        let mut to_undo = ", or `rollback` to undo it";
        if self.goal.is_rollback() {
            // A second plain rollback would go further back, if this one had in fact ended.
            (again, to_undo) = (format!("run `rollback --to {}`", self.hash), "");
        } else if self.runs.iter().any(|it| it.observed.left.is_some()) {
            to_undo = ", or deploy the old bundle to undo it";
        }
        let advice = format!("interrupted: {again} to finish{to_undo}");
        let advice = Cleanup::new(move || notice::warning(advice));

        let result = match stage_and_switch(&mut self.runs) {
            Ok(()) => {
                finish(&mut self.runs, patience).map_err(|error| anyhow!("{error:#}: {again}"))
            }
            Err(error) => {
                interrupt::wait_if_interrupted();
                Err(anyhow!("{error:#}\n{}", undo(&mut self.runs, patience)))
            }
        };
        interrupt::wait_if_interrupted();
        advice.cancel();
        in_parallel(self.runs, drop);
        result
    }
}

/// Finds what changes for callers, and warns once of each thing that this user cannot see or do.
fn review(runs: &mut [NodeRun<'_>], options: Options) -> Result<()> {
    let is_deterministic = (runs.iter()).any(|it| !it.deterministic_functions().is_empty());
    on_all(&mut *runs, |it| {
        let (server, warnings) = (&it.node.server, &mut it.warnings);
        it.changes = Changes::new(server, &it.observed, &it.wanted, warnings)?;
        it.caches = Caches::check(server, is_deterministic, options.is_dry_run, warnings)?;
        Ok(())
    })?;
    for warning in BTreeSet::from_iter(runs.iter().flat_map(|it| &it.warnings)) {
        let warned = runs.iter().filter(|it| it.warnings.contains(warning));
        let nodes = listed(warned.map(|it| &it.node.name));
        notice::warning(format!("on {nodes}: {warning}"));
    }
    Ok(())
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: BTreeSet<&str> = names.map(String::as_str).collect();
    Vec::from_iter(names).join(", ")
}
