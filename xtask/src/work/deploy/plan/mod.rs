//! The steps from what a node has to what is wanted. Nothing here touches a server or a file.

mod downtime;
#[cfg(test)]
mod model;
mod names;
mod shared;
#[cfg(test)]
mod shared_tests;
mod step;
mod switch;
#[cfg(test)]
mod tests;

pub use downtime::downtime;
pub use names::ensure_names_are_free;
pub use shared::Shared;
pub use step::{Phase, Record, Step};
pub use switch::to_drop;

use super::observe::{InHome, Observed, Wanted};
use crate::work::bundle::sql_function::SqlFunction;
use crate::work::engine::registration::Made;
use crate::work::node::Home;
use crate::work::node::build::{Binary, Build};
use crate::work::node::history::{Attempt, Deployment, History, NEVER_USED};
use crate::work::remote::Expected;
use switch::{remove_trials, switch, to_create};

/// No steps, if the node serves the build and nothing of an earlier run is left.
pub fn plan(observed: &Observed, wanted: &Wanted) -> Vec<Step> {
    if is_on_record(observed, wanted)
        && is_installed(observed, wanted)
        && is_served(observed, wanted)
    {
        return Vec::new();
    }
    let (own, mut deployment) = (&observed.own, observed.deployment(wanted));
    let build = Build {
        sql_sha256: wanted.build.sql_digest(),
        ..wanted.build.clone()
    };
    deployment.attempts.push(Attempt {
        is_rollback: wanted.is_rollback,
        build: build.clone(),
    });
    let mut steps = vec![Step::Begin(own.home, history(own, &deployment, &build))];
    steps.extend((observed.lacking.iter()).map(|file| Step::Upload(own.home, file.clone())));
    steps.push(Step::Try(build.clone()));
    let shared = Shared::of(observed, wanted);
    let withdrawn = shared.as_ref().map(Shared::withdrawn);
    steps.extend(withdrawn.filter(|it| !it.is_empty()).map(Step::Withdraw));
    steps.extend(switch(observed, wanted, &build, own.home));
    steps.push(Step::Confirm(after_the_switch(observed, &build)));
    if let Some(shared) = shared {
        steps.extend(shared.publishing());
        steps.push(shared.enrolling());
    }

    if let Some(left) = observed
        .left
        .as_ref()
        .filter(|it| it.deployment != Deployment::default())
    {
        let forgotten = history(left, &Deployment::default(), &Build::default());
        steps.push(Step::Record(record(left, forgotten, &[])));
    }
    deployment.attempts.clear();
    match wanted.is_rollback {
        true => deployment.return_to(build.clone()),
        false => deployment.succeed_with(build.clone()),
    }
    let history = history(own, &deployment, &build);
    steps.push(Step::Record(record(own, history, &build.binaries)));
    steps
}

/// What a node has once it has switched to this build. Shared functions come later.
pub fn after_the_switch(observed: &Observed, build: &Build) -> Expected {
    let mut expected = build.expected();
    if observed.member.is_some() {
        expected.functions = build.functions().map(|it| it.name.clone()).collect();
    }
    expected
}

/// Returns a node to what it had `before` a plan that failed, but for [`Shared::restoring`]. Its marks
/// stay, so that a rollback goes no further back.
pub fn undo(before: &Observed, now: &Observed, wanted: &Wanted, has_switched: bool) -> Vec<Step> {
    let (live, own) = (before.live_build(), &before.own);
    let mut steps = match has_switched {
        true => switch(now, wanted, &live, before.live_home().home),
        false => remove_trials(now, wanted),
    };
    let (mut expected, had) = (after_the_switch(before, &live), before.functions.added());
    expected.functions.retain(|name| had.contains(name));
    steps.push(Step::Confirm(expected));

    let mut history = own.contents.history.clone();
    for file in &before.lacking {
        let unused_since = (!has_switched).then_some(NEVER_USED);
        history
            .executables
            .entry(file.clone())
            .or_insert(unused_since);
    }
    let installed = Vec::from_iter(own.installed().cloned());
    steps.push(Step::Record(Record {
        finished: Vec::new(),
        ..record(own, history, &installed)
    }));
    steps
}

fn history(place: &InHome, deployment: &Deployment, build: &Build) -> History {
    let mut history = place.contents.history.clone();
    history.store(&place.binaries, deployment.clone());
    (history.executables).extend(build.executables().map(|(file, _)| (file.to_owned(), None)));
    history
}

fn record(place: &InHome, history: History, installed: &[Binary]) -> Record {
    Record {
        home: place.home,
        history,
        installed: place.others().chain(installed).cloned().collect(),
        finished: place.binaries.iter().cloned().collect(),
    }
}

/// The history ends in the build, and no run is unfinished.
fn is_on_record(observed: &Observed, wanted: &Wanted) -> bool {
    let (own, build) = (&observed.own, &wanted.build);
    let is_wanted = |it: &Build| it.hash == build.hash && it.sql_sha256 == build.sql_digest();
    // A deploy has marked the node itself, and removes all marks when it ends well.
    let has_mark_to_undo = wanted.is_rollback && !own.contents.begun.is_disjoint(&own.binaries);
    own.deployment.current().is_some_and(is_wanted)
        && own.deployment.attempts.is_empty()
        && !has_mark_to_undo
}

/// Its home has the build's executables and declarations, and no trial's.
fn is_installed(observed: &Observed, wanted: &Wanted) -> bool {
    let xml = |build: &Build| Vec::from_iter(build.binaries.iter().map(Binary::xml));
    observed.left.is_none()
        && observed.lacking.is_empty()
        && xml(&observed.live_build()) == xml(&wanted.build)
        && observed.own.trials().next().is_none()
}

/// The server has the build's functions and no earlier ones, and answers with its hash.
fn is_served(observed: &Observed, wanted: &Wanted) -> bool {
    let (build, added) = (&wanted.build, observed.functions.added());
    let is_made = |function: &SqlFunction| {
        let made = observed.functions.in_sql.get(&function.name);
        made.is_some_and(|it| {
            observed.own.home == Home::Server || matches!(it, Made::Lambda { .. })
        })
    };
    build.functions().all(|it| added.contains(&it.name))
        && to_create(observed, wanted, build).iter().all(is_made)
        && to_drop(observed, wanted, build).is_empty()
        && Shared::of(observed, wanted).is_none_or(|it| it.is_on_record())
        && observed.live_build().expected().answers == build.expected().answers
}
