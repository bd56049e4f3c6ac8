//! A deploy or a rollback across the nodes: check, stage everywhere, switch one by one, or undo.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::caches::Caches;
use super::directories;
use super::goal::Goal;
use super::lock::Lock;
use super::no_answer::NoAnswer;
use super::node::{Node, gather, in_parallel, on_each};
use super::plan::{Change, Plan};
use super::session::Session;
use super::survey::{Survey, Visit};
use crate::system::interrupt::{self, Cleanup};
use crate::system::notice;

#[derive(Clone, Copy)]
pub struct Options {
    /// Takes no lock, so the rollout cannot be applied.
    pub is_dry_run: bool,
    pub allows_breaking: bool,
    /// How long to wait for a silent node, and for queries that began on the old build.
    pub patience: Duration,
}

/// A rollout whose nodes are checked, and not yet changed.
pub struct Rollout<'a> {
    pub hash: String,
    goal: &'a Goal,
    options: Options,
    surveys: Vec<Survey<'a>>,
    /// These two have an item for each node, unless there is nothing to do.
    plans: Vec<Plan>,
    caches: Vec<Caches>,
    locks: Locks,
}

/// Nodes that go through the same change.
pub struct Group<'a> {
    /// Their current build, which may be the one that they get.
    pub current: Option<&'a str>,
    pub plan: &'a Plan,
    pub nodes: Vec<&'a str>,
}

/// Dropped with its locks inside, it leaves the nodes as if the rollout had never begun.
struct Locks {
    held: Vec<Lock>,
    advice: Option<Cleanup>,
}

impl<'a> Rollout<'a> {
    pub fn check(nodes: &'a [Node], goal: &'a Goal, options: Options) -> Result<Self> {
        let offer_to_skip = |error: anyhow::Error| match nodes.len() > 1 && error.is::<NoAnswer>() {
            true => anyhow!("{error:#}\nnothing was changed; to go on without a node, --skip it"),
            false => error,
        };
        let mut locks = Locks::new();
        on_each(nodes, |node| {
            node.find_reach(goal.runtime(), &goal.binaries())
        })
        .map_err(offer_to_skip)?;
        if !options.is_dry_run {
            locks.take(nodes, goal).map_err(offer_to_skip)?;
        }
        notice::progress(format!("checking {}", count(nodes.len())));
        let visits = on_each(nodes, |node| Visit::new(node, goal)).map_err(offer_to_skip)?;
        let found = visits.iter().map(|it| (&it.deployment, &it.inspection));
        let hash = goal.hash(&Vec::from_iter(found))?;
        let mut rollout = Self {
            surveys: on_each(visits, |visit| visit.survey(goal, &hash))?,
            hash,
            goal,
            options,
            plans: Vec::new(),
            caches: Vec::new(),
            locks,
        };
        if rollout.is_done() {
            rollout.locks.held.iter().for_each(Lock::finish);
        } else {
            rollout.plan()?;
        }
        Ok(rollout)
    }

    /// Every node serves the build already.
    pub fn is_done(&self) -> bool {
        self.surveys.iter().all(|survey| survey.is_done)
    }

    /// Such as "3 nodes".
    pub fn extent(&self) -> String {
        count(self.surveys.len())
    }

    /// It is a rollback that ends on the build which every node has on record as its current one.
    pub fn only_undoes(&self) -> bool {
        matches!(self.goal, Goal::Rollback { to: None, .. })
            && (self.surveys.iter())
                .all(|it| (it.deployment.current()).is_some_and(|build| build.hash == self.hash))
    }

    pub fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: Vec<Group<'_>> = Vec::new();
        for (survey, plan) in std::iter::zip(&self.surveys, &self.plans) {
            let current = survey.deployment.current().map(|it| it.hash.as_str());
            let same = (groups.iter_mut()).find(|it| (it.current, it.plan) == (current, plan));
            match same {
                _ if survey.is_done => {}
                Some(group) => group.nodes.push(&survey.node.name),
                None => groups.push(Group {
                    current,
                    plan,
                    nodes: vec![&survey.node.name],
                }),
            }
        }
        groups
    }

    /// A rollback is often urgent, so it stops only for what is known to be in use.
    pub fn ensure_allowed(&self) -> Result<()> {
        let matters = |change: &&Change| !self.goal.is_rollback() || !change.dependants.is_empty();
        let breaking: Vec<&Change> = (self.plans.iter())
            .flat_map(Plan::breaking)
            .filter(matters)
            .collect();
        let functions = listed(breaking.iter().map(|change| &change.function));
        let dependants = listed(breaking.iter().flat_map(|change| &change.dependants));
        ensure!(
            self.options.allows_breaking || breaking.is_empty(),
            "this removes or changes {functions}, used by {}. Pass --allow-breaking to go on",
            match dependants.is_empty() {
                true => "no view or table that this user can see",
                false => &dependants,
            }
        );
        Ok(())
    }

    pub fn apply(mut self) -> Result<()> {
        ensure!(!self.options.is_dry_run, "a dry run changes nothing");
        // A second plain rollback would go further back, if this one had in fact ended.
        let again = match self.goal.is_rollback() {
            true => format!("run `rollback --to {}`", self.hash),
            false => "run the same command again".to_owned(),
        };
        let to_undo = match self.goal.is_rollback() {
            true => "",
            false => ", or `rollback` to undo it",
        };
        let locks = std::mem::take(&mut self.locks.held);
        drop(self.locks);
        let advice = format!("interrupted: {again} to finish{to_undo}");
        let advice = Cleanup::new(move || notice::warning(advice));
        let (goal, patience) = (self.goal, self.options.patience);
        let mut sessions: Vec<Session<'_>> = (self.surveys.into_iter().zip(locks).zip(self.caches))
            .map(|((survey, lock), caches)| Session::new(survey, goal, lock, caches, patience))
            .collect();
        let result = apply(&mut sessions, &again);
        interrupt::wait_if_interrupted();
        advice.cancel();
        in_parallel(sessions, drop);
        result
    }

    /// Also warns of what this user cannot see or do.
    fn plan(&mut self) -> Result<()> {
        let is_deterministic = self.surveys.iter().any(Survey::has_deterministic_function);
        let is_dry_run = self.options.is_dry_run;
        let planned = on_each(&self.surveys, |survey| {
            let server = &survey.node.server;
            let plan = Plan::new(&survey.before, &survey.after, &survey.sql_names, server)?;
            let caches = Caches::check(server, is_deterministic, is_dry_run)?;
            let mut warnings = caches.warnings.clone();
            if !plan.missing_grants.is_empty() {
                warnings.push(format!(
                    "{} may not see every caller, for want of the grants {}",
                    server.client.user(),
                    plan.missing_grants.join(", ")
                ));
            }
            if survey.lacks_scripts_dir
                && !survey.after.has_module()
                && !directories::is_named_by_server(survey.node)?
            {
                warnings.push(format!(
                    "there is no directory {}; the deploy fails unless that is the server's \
                     user_scripts_path",
                    survey.node.disk.scripts_dir
                ));
            }
            Ok((plan, caches, warnings))
        })?;
        let mut warned: Vec<(String, Vec<&str>)> = Vec::new();
        for (survey, (plan, caches, warnings)) in std::iter::zip(&self.surveys, planned) {
            self.plans.push(plan);
            self.caches.push(caches);
            for warning in warnings {
                match warned.iter_mut().find(|(other, _)| *other == warning) {
                    Some((_, nodes)) => nodes.push(&survey.node.name),
                    None => warned.push((warning, vec![&survey.node.name])),
                }
            }
        }
        for (warning, nodes) in warned {
            notice::warning(format!("on {}: {warning}", nodes.join(", ")));
        }
        Ok(())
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
    fn take(&mut self, nodes: &[Node], goal: &Goal) -> Result<()> {
        let deploying = goal.deploying();
        let (first, rest) = nodes.split_at(1);
        for nodes in [first, rest] {
            let taken = in_parallel(nodes, |node| Lock::take(node, &deploying));
            let names = nodes.iter().map(|node| node.name.clone());
            // Kept also when another node fails, so that they are withdrawn.
            let kept = taken
                .into_iter()
                .map(|lock| lock.map(|it| self.held.push(it)));
            gather(names.zip(kept))?;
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
        self.held.iter().for_each(Lock::withdraw);
    }
}

fn apply(all: &mut [Session<'_>], again: &str) -> Result<()> {
    if let Err(error) = stage_and_switch(all) {
        interrupt::wait_if_interrupted();
        return Err(anyhow!("{error:#}\n{}", revert(all)));
    }
    on_each(&mut *all, Session::settle)
        .and_then(|_| on_each(to_change(all), Session::commit))
        .map_err(|error| anyhow!("{error:#}\nthe build is live, but not on record: {again}"))?;
    all.iter().for_each(|session| session.lock.finish());
    Ok(())
}

fn stage_and_switch(all: &mut [Session<'_>]) -> Result<()> {
    notice::progress(format!("staging on {}", count(to_change(all).count())));
    on_each(to_change(all), Session::stage)?;
    for session in to_change(all) {
        let name = &session.survey.node.name;
        notice::progress(format!("switching {name}"));
        session.switch().with_context(|| format!("node {name}"))?;
    }
    // A node may have restarted since its switch, and lost files that were not on a volume.
    match all {
        [_] => Ok(()),
        _ => on_each(all, Session::confirm).map(drop),
    }
}

/// Says what became of the nodes.
fn revert(all: &mut [Session<'_>]) -> String {
    notice::progress("returning the nodes to what they had");
    let reverted = in_parallel(to_change(all), Session::revert);
    if all.iter().any(|session| session.may_have_switched) {
        in_parallel(&mut *all, |session| {
            if let Err(error) = session.settle() {
                let name = &session.survey.node.name;
                notice::warning(format!(
                    "node {name}: its caches were not cleared: {error:#}"
                ));
            }
        });
    }
    let lines = in_parallel(to_change(all).zip(reverted), |(session, reverted)| {
        let name = &session.survey.node.name;
        let tidied = reverted.is_ok().then(|| session.abandon());
        match (session.may_have_switched, reverted, tidied) {
            (true, Err(error), _) => {
                format!(
                    "  {name} may have the new build; run `rollback` when it is well: {error:#}"
                )
            }
            (true, _, _) => format!("  {name} is back on what it had"),
            (false, _, Some(Ok(()))) => format!("  {name} was not switched"),
            (false, _, _) => format!("  {name} was not switched; the next run tidies it up"),
        }
    });
    lines.join("\n")
}

fn to_change<'s, 'a>(all: &'s mut [Session<'a>]) -> impl Iterator<Item = &'s mut Session<'a>> {
    all.iter_mut().filter(|session| !session.survey.is_done)
}

fn count(nodes: usize) -> String {
    format!("{nodes} node{}", if nodes == 1 { "" } else { "s" })
}

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let names: BTreeSet<&str> = names.map(String::as_str).collect();
    Vec::from_iter(names).join(", ")
}
