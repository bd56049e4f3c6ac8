//! A deploy or a rollback across the nodes: check, stage everywhere, switch one by one, or undo.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::NoAnswer;
use super::goal::Goal;
use super::lock::Lock;
use super::node::{Node, in_parallel, on_each};
use super::plan::{Change, Plan};
use super::session::Session;
use super::survey::{Survey, Visit};
use crate::system::interrupt::{self, Cleanup};
use crate::system::notice;

#[derive(clap::Args)]
pub struct RolloutArgs {
    /// Check and print the plan, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Go on although a function is removed or its signature changes
    #[arg(long)]
    allow_breaking: bool,
    /// How long to wait for a node that stops answering midway
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    wait: u64,
}

impl RolloutArgs {
    pub fn roll_out(&self, nodes: &[Node], goal: &Goal) -> Result<()> {
        notice::progress(format!("checking {}", count(nodes.len())));
        let offer_to_skip = |error: anyhow::Error| match nodes.len() > 1 && error.is::<NoAnswer>() {
            true => anyhow!("{error:#}\nnothing was changed; to go on without a node, --skip it"),
            false => error,
        };
        let locks = match self.dry_run {
            true => Vec::new(),
            false => lock(nodes).map_err(offer_to_skip)?,
        };
        let visits = on_each(nodes, |node| Visit::new(node, goal)).map_err(offer_to_skip)?;
        let hash = goal.hash(&Vec::from_iter(
            visits.iter().map(|visit| &visit.deployment),
        ))?;
        let surveys = on_each(visits, |visit| visit.survey(goal, &hash))?;
        let everywhere = count(nodes.len());
        if surveys.iter().all(|survey| survey.is_done) {
            println!("build {hash} is already on {everywhere}: nothing to do");
            return Ok(());
        }

        let plans = on_each(&surveys, |survey| {
            Plan::new(&survey.before, &survey.after, &survey.node.server)
        })?;
        print_plans(&hash, &surveys, &plans);
        self.ensure_allowed(goal, &plans)?;
        if self.dry_run {
            println!("dry run: nothing was changed");
            return Ok(());
        }

        let patience = Duration::from_secs(self.wait);
        let mut sessions: Vec<Session<'_>> = std::iter::zip(surveys, locks)
            .map(|(survey, lock)| Session::new(survey, goal, lock, patience))
            .collect();
        let advice = Cleanup::new(|| {
            notice::warning(
                "interrupted: run the same command again to finish, or `status` to look",
            );
        });
        let result = apply(&mut sessions);
        interrupt::wait_if_interrupted();
        advice.cancel();
        in_parallel(sessions, drop);
        result?;
        println!("build {hash} is live on {everywhere}");
        Ok(())
    }

    /// A rollback is often urgent, so it stops only for what is known to be in use.
    fn ensure_allowed(&self, goal: &Goal, plans: &[Plan]) -> Result<()> {
        let matters = |change: &&Change| !goal.is_rollback() || !change.dependants.is_empty();
        let breaking: Vec<&Change> = plans
            .iter()
            .flat_map(Plan::breaking)
            .filter(matters)
            .collect();
        let functions = listed(breaking.iter().map(|change| &change.function));
        let dependants = listed(breaking.iter().flat_map(|change| &change.dependants));
        ensure!(
            self.allow_breaking || breaking.is_empty(),
            "this removes or changes {functions}, used by {}. Pass --allow-breaking to go on",
            match dependants.is_empty() {
                true => "no view or table that this user can see",
                false => &dependants,
            }
        );
        Ok(())
    }
}

/// The first node goes first, so that of two runs that start together one gets every lock.
fn lock(nodes: &[Node]) -> Result<Vec<Lock>> {
    let (first, rest) = nodes.split_at(1);
    let mut locks = on_each(first, |node| Lock::take(&node.disk))?;
    locks.extend(on_each(rest, |node| Lock::take(&node.disk))?);
    Ok(locks)
}

fn print_plans(hash: &str, surveys: &[Survey<'_>], plans: &[Plan]) {
    let mut groups: Vec<(_, Vec<&str>)> = Vec::new();
    for (survey, plan) in std::iter::zip(surveys, plans).filter(|(survey, _)| !survey.is_done) {
        let replaced = (survey.deployment.current())
            .filter(|current| current.hash != hash)
            .map(|current| format!(" replaces {}", current.hash));
        let key = (replaced.unwrap_or_default(), plan);
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, names)) => names.push(&survey.node.name),
            None => groups.push((key, vec![&survey.node.name])),
        }
    }
    for ((replaced, plan), names) in groups {
        print!("build {hash}{replaced} on {}:\n{plan}", names.join(", "));
    }
}

fn apply(all: &mut [Session<'_>]) -> Result<()> {
    if let Err(error) = stage_and_switch(all) {
        interrupt::wait_if_interrupted();
        return Err(anyhow!("{error:#}\n{}", revert(all)));
    }
    on_each(to_change(all), Session::commit).map_err(|error| {
        anyhow!("{error:#}\nthe build is live, but not on record: run this again")
    })?;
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
    on_each(all, Session::confirm).map(drop)
}

/// Says what became of the nodes.
fn revert(all: &mut [Session<'_>]) -> String {
    notice::progress("returning the nodes to what they had");
    let lines = in_parallel(to_change(all), |session| {
        let name = &session.survey.node.name;
        let reverted = session.revert();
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
