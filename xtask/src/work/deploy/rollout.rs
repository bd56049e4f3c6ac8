//! A deploy or a rollback across the nodes: check, stage everywhere, switch one by one, or undo.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::changes::{Change, Changes};
use super::goal::Goal;
use super::node_run::NodeRun;
use super::plan::{self, Phase, Step};
use crate::system::background::in_parallel;
use crate::system::interrupt::{self, Cleanup};
use crate::system::notice;
use crate::work::node::{Homes, Lock, Marks, Node, on_each};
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

/// For each node. Dropped with its locks inside, it leaves the nodes as if the rollout had never begun.
struct Locks {
    held: Vec<Vec<Lock>>,
    advice: Option<Cleanup>,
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
        let inputs = std::iter::zip(nodes, wanted).map(|(it, wanted)| (it.0, (it.1, wanted)));
        let mut runs = on_each(inputs, |node, it| NodeRun::plan(node, goal, it.0, it.1))?;
        if runs.iter().any(NodeRun::has_work) {
            review(&mut runs, options)?;
        } else {
            (locks.held.iter().flatten()).for_each(|it| it.unmark(Marks::All));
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

    /// A rollback is often urgent, so it stops only for what is known to be in use.
    pub fn ensure_allowed(&self) -> Result<()> {
        let matters = |change: &&Change| !self.goal.is_rollback() || !change.dependants.is_empty();
        let breaking = self.runs.iter().flat_map(|it| it.changes.breaking());
        let breaking = Vec::from_iter(breaking.filter(matters));
        let functions = listed(breaking.iter().map(|change| &change.function));
        let dependants = listed(breaking.iter().flat_map(|change| &change.dependants));
        ensure!(
            self.options.allows_breaking || breaking.is_empty(),
            "this removes or changes {functions}, used by {}. Pass --allow-breaking to go on",
            match dependants.is_empty() {
                true =>
                    "no view or table that this user can see, but perhaps by dbt's runs or other clients",
                false => &dependants,
            }
        );
        let downtimes = Vec::from_iter(
            self.runs
                .iter()
                .filter_map(|it| Some((&it.node.name, plan::downtime(&it.observed, &it.wanted)?))),
        );
        if let Some((_, cause)) = downtimes.first() {
            ensure!(
                self.options.allows_downtime,
                "this {cause} on {}, which fails the queries that start meanwhile. \
                 Pass --allow-downtime to go on",
                listed(downtimes.iter().map(|it| it.0))
            );
        }
        let unknown = (self.runs.iter()).filter_map(|it| Some(it.shared()?.of_unknown_shape()));
        let unknown = unknown.reduce(|all, one| &all & &one).unwrap_or_default();
        ensure!(
            self.options.allows_downtime || unknown.is_empty(),
            "this replaces the shared SQL functions {}, and none of these nodes runs the build that made them. \
             Deploy also to one that does, or pass --allow-downtime to go on",
            listed(unknown.iter())
        );
        Ok(())
    }

    pub fn apply(mut self) -> Result<()> {
        ensure!(!self.options.is_dry_run, "a dry run changes nothing");
        let patience = self.options.patience;
        for (run, locks) in self.runs.iter_mut().zip(self.locks.held.drain(..)) {
            (run.locks, run.patience) = (locks, patience);
        }
        drop(self.locks);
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

impl Locks {
    fn new() -> Self {
        let advice = || notice::warning("interrupted: nothing was changed");
        Self {
            held: Vec::new(),
            advice: Some(Cleanup::new(advice)),
        }
    }

    /// The first node goes first, so that of two runs that start together one gets every lock.
    fn take(&mut self, nodes: &[(&Node, Homes)], goal: &Goal) -> Result<()> {
        let deploying = goal.deploying();
        self.held.resize_with(nodes.len(), Vec::new);
        let all = std::iter::zip(nodes, &mut self.held);
        let mut rest = Vec::from_iter(all.map(|(&(node, homes), held)| (node, (homes, held))));
        for nodes in [vec![rest.remove(0)], rest] {
            on_each(nodes, |node, (homes, held)| {
                for home in homes.in_lock_order() {
                    held.push(Lock::take(node, home, &deploying)?);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

impl Drop for Locks {
    fn drop(&mut self) {
        // A signal makes the checks fail, which is no refusal.
        interrupt::wait_if_interrupted();
        if let Some(advice) = self.advice.take() {
            advice.cancel();
        }
        (self.held.iter().flatten()).for_each(|it| it.unmark(Marks::OfThisRun));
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

fn stage_and_switch(runs: &mut [NodeRun<'_>]) -> Result<()> {
    notice::progress(format!("staging on {}", count(with_work(runs).count())));
    on_all(with_work(runs), |it| it.apply_phase(Phase::Stage))?;
    on_all(with_work(runs), |it| it.apply_phase(Phase::Withdraw))?;
    for run in with_work(runs) {
        notice::progress(format!("switching {}", run.node.name));
        (run.apply_phase(Phase::Switch))
            .and_then(|()| run.clear_caches())
            .with_context(|| format!("node {}", run.node.name))?;
    }
    // A node may have restarted since its switch, and lost files that were not on a volume.
    if runs.len() > 1 {
        on_all(runs, |it| {
            let expected = plan::after_the_switch(&it.observed, &it.wanted.build);
            it.apply(&[Step::Confirm(expected)])
        })?;
    }
    Ok(())
}

/// Every node runs the build by now, so a failure undoes nothing.
fn finish(runs: &mut [NodeRun<'_>], patience: Duration) -> Result<()> {
    let shares = |step: &Step| matches!(step, Step::Share { .. });
    if runs.iter().flat_map(|it| &it.steps).any(shares) {
        notice::progress("updating the SQL functions that the nodes share");
    }
    on_all(with_work(runs), |it| it.apply_phase(Phase::Share))
        .map_err(|error| anyhow!("{error:#}\nthe build is live, but may lack SQL functions"))?;
    record(runs, patience)
        .map_err(|error| anyhow!("{error:#}\nthe build is live, but not on record"))
}

fn record(runs: &mut [NodeRun<'_>], patience: Duration) -> Result<()> {
    clear_caches_again(runs, patience)?;
    on_all(with_work(runs), |it| it.apply_phase(Phase::Record))?;
    (runs.iter().flat_map(|it| &it.locks)).for_each(|it| it.unmark(Marks::All));
    Ok(())
}

/// Once no node changes any more: a node also caches what other nodes computed for it.
fn clear_caches_again(runs: &mut [NodeRun<'_>], patience: Duration) -> Result<()> {
    let users = on_all(&mut *runs, |run| {
        run.retrying(|it| (it.caches).users(&it.node.server, it.deterministic_functions()))
    })?;
    let users = users.concat();
    on_all(runs, |run| {
        run.retrying(|NodeRun { node, caches, .. }| {
            caches.wait_for_queries(&node.server, &node.name, &users, patience)
        })?;
        run.clear_caches()
    })
    .map(drop)
}

/// Says what became of the nodes.
fn undo(runs: &mut [NodeRun<'_>], patience: Duration) -> String {
    notice::progress("returning the nodes to what they had");
    let outcomes = in_parallel(with_work(runs), |run| {
        let undone = run.undo();
        let is_back = undone.is_ok() || !run.may_have_switched;
        let outcome = match (run.may_have_switched, undone) {
            (true, Ok(())) => "is back on what it had".to_owned(),
            (true, Err(error)) => {
                format!("may have the new build; run `rollback` when it is well: {error:#}")
            }
            (false, Ok(())) => "was not switched".to_owned(),
            (false, Err(_)) => "was not switched; the next run tidies it up".to_owned(),
        };
        (format!("  {} {outcome}", run.node.name), is_back)
    });
    let are_back = outcomes.iter().all(|it| it.1);
    let mut lines = Vec::from_iter(outcomes.into_iter().map(|it| it.0));
    let restore = |run: &mut NodeRun<'_>| run.apply(run.restoring().as_slice());
    if runs.iter().any(|it| it.restoring().is_some())
        && (!are_back || on_all(with_work(runs), restore).is_err())
    {
        lines.push("  shared SQL functions may be missing until a `rollback` succeeds".to_owned());
    }
    if runs.iter().any(|it| it.may_have_switched)
        && let Err(error) = clear_caches_again(runs, patience)
    {
        drop(on_all(runs, NodeRun::clear_caches));
        notice::warning(format!(
            "the caches may hold results of the new build: {error:#}"
        ));
    }
    lines.join("\n")
}

fn on_all<'s, 'a: 's, T: Send>(
    runs: impl IntoIterator<Item = &'s mut NodeRun<'a>>,
    work: impl Fn(&mut NodeRun<'a>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    on_each(runs.into_iter().map(|it| (it.node, it)), |_, it| work(it))
}

fn with_work<'s, 'a>(runs: &'s mut [NodeRun<'a>]) -> impl Iterator<Item = &'s mut NodeRun<'a>> {
    runs.iter_mut().filter(|it| it.has_work())
}

fn count(nodes: usize) -> String {
    format!("{nodes} node{}", if nodes == 1 { "" } else { "s" })
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: BTreeSet<&str> = names.map(String::as_str).collect();
    Vec::from_iter(names).join(", ")
}
