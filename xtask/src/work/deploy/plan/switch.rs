//! The order in which a node's declarations and SQL functions change, so that its functions keep answering.

use std::collections::BTreeSet;

use super::step::Step;
use crate::work::bundle::sql_function::{self, SqlFunction};
use crate::work::bundle::{Host, helpers};
use crate::work::deploy::observe::{InHome, Observed, Wanted};
use crate::work::deploy::ownership::own_sql_functions;
use crate::work::deploy::trial;
use crate::work::node::Home;
use crate::work::node::build::{Binary, Build};

/// The steps that make the server answer with `target`, which lives in `home`.
///
/// A file or a SQL function is replaced in one step. But nobody can create or drop a SQL function
/// while an executable one has its name, so a name that changes kind is missing for a moment.
pub fn switch(observed: &Observed, wanted: &Wanted, target: &Build, home: Home) -> Vec<Step> {
    let declare = |place: &InHome, binaries: &[Binary]| {
        let changes = declarations(place, binaries, target);
        match place.home {
            Home::Server => vec![Step::Declare(Home::Server, changes)],
            Home::Files => edit_files(place, wanted, changes),
        }
    };
    let mut steps = Vec::new();
    let mut dropped = to_drop(observed, wanted, target);
    let mut created = to_create(observed, wanted, target);
    if observed.member.is_some() {
        // The others would change on every node, so they have phases of their own.
        dropped.retain(|name| trial::is_function(name));
        created.clear();
    }
    if (dropped.iter()).any(|it| observed.functions.loaded.contains(it)) {
        steps.extend(observed.files().into_iter().flat_map(|it| declare(it, &[])));
    }
    steps.extend(dropped.into_iter().map(Step::DropFunction));
    // The home that is to hold it goes first, so that no function is ever without a declaration.
    for place in observed.homes().filter(|it| it.home == home) {
        steps.extend(declare(place, &target.binaries));
    }
    for place in observed.homes().filter(|it| it.home != home) {
        steps.extend(declare(place, &[]));
    }
    steps.extend(created.into_iter().map(Step::CreateFunction));
    steps
}

pub fn remove_trials(observed: &Observed, wanted: &Wanted) -> Vec<Step> {
    let owned = own_sql_functions(observed, wanted).into_iter();
    let functions = owned.filter(|name| trial::is_function(name));
    let files = (observed.files()).map(|it| edit_files(it, wanted, Vec::new()));
    (functions.map(Step::DropFunction))
        .chain(files.unwrap_or_default())
        .collect()
}

/// These changes, and the removal of every trial's file.
fn edit_files(
    files: &InHome,
    wanted: &Wanted,
    mut changes: Vec<(String, Option<String>)>,
) -> Vec<Step> {
    let mut trials = BTreeSet::from_iter(wanted.binaries.iter().map(|it| trial::file(it)));
    trials.extend(files.trials().cloned());
    changes.extend(trials.into_iter().map(|name| (name, None)));
    vec![Step::Declare(Home::Files, changes), Step::Reload]
}

/// The deployment's SQL functions that go, in order.
pub fn to_drop(observed: &Observed, wanted: &Wanted, target: &Build) -> Vec<String> {
    let created = to_create(observed, wanted, target).into_iter();
    let mut staying = BTreeSet::from_iter(created.map(|it| it.name));
    // In a change of runtime, nothing that only the old home knows of may outlast it.
    staying.retain(|name| observed.left.is_none() || helpers::front_of(name).is_some());
    let mut dropped = own_sql_functions(observed, wanted);
    dropped.retain(|name| !staying.contains(name));
    let served_elsewhere = observed.served_elsewhere(wanted);
    dropped.retain(|name| target.declares(name) || !served_elsewhere.contains(name));
    // Names that executables take over go last, and of those `BINARY_build`. While one is left, the
    // next run knows that the runtime is still changing.
    dropped.sort_by_cached_key(|name| {
        let is_build = (target.binaries.iter()).any(|it| helpers::build(&it.name) == *name);
        (target.declares(name), is_build)
    });
    dropped
}

/// A view that was made under WASM calls `NAME_wasm`. So once a deployment has had those, its
/// processes get SQL functions of these names.
pub fn to_create(observed: &Observed, wanted: &Wanted, target: &Build) -> Vec<SqlFunction> {
    let mut functions = target.sql_functions();
    let owned = own_sql_functions(observed, wanted);
    if (owned.iter()).any(|it| helpers::front_of(it).is_some() && !trial::is_function(it)) {
        let (taken, own) = (observed.functions.added(), target.expected().functions);
        let is_free = |name: &String| owned.contains(name) || !taken.contains(name);
        let processes = target.declarations().filter(|it| it.host != Host::Module);
        let redirects = processes.map(|it| sql_function::redirect(&it.function));
        functions.extend(redirects.filter(|it| is_free(&it.name) && !own.contains(&it.name)));
    }
    functions
}

/// The changes that leave a home with these of the deployment's binaries.
fn declarations(
    place: &InHome,
    binaries: &[Binary],
    target: &Build,
) -> Vec<(String, Option<String>)> {
    // The server may read between two renames. A function that moves to another binary is then
    // in both files, where one wins, and not in neither.
    let mut written = Vec::from_iter(binaries);
    written.sort_by_cached_key(|binary| !place.installed().any(|old| takes_over(binary, old)));
    // While a binary of the target is still in the home that it leaves, the next run knows of that home.
    let mut removed = Vec::from_iter(place.installed());
    removed.retain(|old| binaries.iter().all(|it| it.name != old.name));
    removed.sort_by_key(|old| target.binary_names().contains(&old.name));
    let written = written.iter().map(|it| (it.name.clone(), Some(it.xml())));
    let removed = removed.iter().map(|it| (it.name.clone(), None));
    written.chain(removed).collect()
}

/// Whether a function moves from another binary to this one.
pub fn takes_over(new: &Binary, old: &Binary) -> bool {
    old.name != new.name && (old.declarations.iter()).any(|it| new.declares(&it.function.name))
}
