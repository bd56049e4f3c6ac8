//! The changes that no order of steps can make without a function missing for a moment.

use super::shared::Shared;
use super::switch::{takes_over, to_drop};
use crate::work::deploy::observe::{Observed, Wanted};
use crate::work::node::build::{Binary, Build};

/// Why the plan makes queries fail, if it does. The words follow "this".
pub fn downtime(observed: &Observed, wanted: &Wanted) -> Option<String> {
    if observed.left.is_some() {
        return Some("changes the runtime".to_owned());
    }
    let (live, build) = (observed.live_build(), &wanted.build);
    if let Some(name) = changing_kind(&live, build) {
        return Some(format!("makes {name} another kind of function"));
    }
    let withdrawn = Shared::of(observed, wanted).map(|it| it.withdrawn());
    if let Some(name) = withdrawn.iter().flatten().next() {
        return Some(format!(
            "drops the shared SQL function {name} until every node has switched"
        ));
    }
    if let Some(binary) = giving_and_taking(&live, build).filter(|_| observed.files().is_some()) {
        return Some(format!("moves functions both to and from {binary}"));
    }
    let dropped = to_drop(observed, wanted, build);
    let name = (dropped.iter()).find(|it| observed.functions.loaded.contains(*it))?;
    Some(format!(
        "has to unload its executable functions to drop the SQL function {name}"
    ))
}

/// A name that is a SQL function in one build, and an executable one in the other.
fn changing_kind(old: &Build, new: &Build) -> Option<String> {
    let (old_names, new_names) = (old.expected().functions, new.expected().functions);
    let mut staying = new_names.into_iter().filter(|it| old_names.contains(it));
    staying.find(|name| old.declares(name) != new.declares(name))
}

/// No order of the files has such a binary's functions declared throughout.
fn giving_and_taking<'a>(old: &Build, new: &'a Build) -> Option<&'a String> {
    let takes = |to: &Binary| old.binaries.iter().any(|from| takes_over(to, from));
    let gives = |from: &Binary| new.binaries.iter().any(|to| takes_over(to, from));
    let mut taking = new
        .binaries
        .iter()
        .filter(|it| takes(it))
        .map(|it| &it.name);
    taking.find(|&name| old.binaries.iter().any(|it| it.name == *name && gives(it)))
}
