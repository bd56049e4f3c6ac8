//! The order across the nodes: stage everywhere, switch one by one, and then record or undo.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use super::node_run::NodeRun;
use super::plan::{self, Phase, Step};
use crate::system::background::in_parallel;
use crate::system::notice;
use crate::work::node::{Marks, on_each};

pub fn stage_and_switch(runs: &mut [NodeRun<'_>]) -> Result<()> {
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
pub fn finish(runs: &mut [NodeRun<'_>], patience: Duration) -> Result<()> {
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
    let reaches = on_all(&mut *runs, |run| {
        run.retrying(|it| (it.caches).reach(&it.node.server, it.deterministic_functions()))
    })?;
    on_all(runs, |run| {
        run.retrying(|NodeRun { node, caches, .. }| {
            caches.wait_for_queries(&node.server, &node.name, &reaches, patience)
        })?;
        run.clear_caches()
    })
    .map(drop)
}

/// Says what became of the nodes.
pub fn undo(runs: &mut [NodeRun<'_>], patience: Duration) -> String {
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

pub fn on_all<'s, 'a: 's, T: Send>(
    runs: impl IntoIterator<Item = &'s mut NodeRun<'a>>,
    work: impl Fn(&mut NodeRun<'a>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    on_each(runs.into_iter().map(|it| (it.node, it)), |_, it| work(it))
}

fn with_work<'s, 'a>(runs: &'s mut [NodeRun<'a>]) -> impl Iterator<Item = &'s mut NodeRun<'a>> {
    runs.iter_mut().filter(|it| it.has_work())
}

pub fn count(nodes: usize) -> String {
    format!("{nodes} node{}", if nodes == 1 { "" } else { "s" })
}
