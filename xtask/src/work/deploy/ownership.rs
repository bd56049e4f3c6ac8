//! Which of a server's SQL functions a run may replace or drop.
//!
//! A name alone is not enough, since a note can claim any: the function must be of the kit's making.

use std::collections::BTreeSet;

use super::observe::{Observed, Wanted, is_in_module};
use super::trial;
use crate::work::bundle::sql_function::{self, shape};
use crate::work::bundle::{helpers, module};
use crate::work::engine::registration::{Made, Owners};
use crate::work::sql::calls::calls;

/// Each may call those after it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Caller,
    /// `NAME`, which calls `NAME_wasm`.
    Front,
    InModule,
}

/// What the deployment's builds say that it may have on the server.
struct Known<'a> {
    functions: &'a Owners,
    binaries: BTreeSet<String>,
    /// Its SQL functions.
    names: BTreeSet<String>,
    /// What those call.
    callees: BTreeSet<String>,
}

/// Each comes before those that it calls.
pub fn own_sql_functions(observed: &Observed, wanted: &Wanted) -> Vec<String> {
    let known = Known::of(observed, wanted);
    let all = observed.functions.in_sql.iter();
    let owned = all.filter_map(|(name, made)| Some((known.role_if_own(name, made)?, name)));
    let in_order = BTreeSet::from_iter(owned);
    in_order.into_iter().map(|it| it.1.clone()).collect()
}

impl<'a> Known<'a> {
    fn of(observed: &'a Observed, wanted: &Wanted) -> Self {
        let builds = observed.recorded_builds().chain([&wanted.build]);
        let binaries = (builds.flat_map(|it| &it.binaries)).chain(observed.installed());
        let declarations = Vec::from_iter(binaries.flat_map(|it| &it.declarations));
        let declared = BTreeSet::from_iter(declarations.iter().map(|it| it.function.name.clone()));
        let in_sql = sql_function::of(declarations);
        let mut names = BTreeSet::from_iter(in_sql.into_iter().map(|it| it.name));
        names.extend(declared.iter().map(|it| helpers::in_module(it)));
        let mut callees = &names | &declared;
        // A node that has joined since knows the deployment's shared functions only by their records.
        for (name, recorded) in observed.shapes() {
            if observed.own.binaries.contains(recorded.binary) {
                names.extend(shape::function_names(name));
                callees.extend(shape::callees(name));
            }
        }
        Self {
            functions: &observed.functions,
            binaries: observed
                .homes()
                .flat_map(|it| it.binaries.clone())
                .collect(),
            names,
            callees,
        }
    }

    fn role_if_own(&self, name: &str, made: &Made) -> Option<Role> {
        let is_in_module = |name: &str| is_in_module(self.functions, name, &self.binaries);
        match made {
            Made::Wasm { module } => {
                (is_in_module(name) || self.is_left_over(name, module)).then_some(Role::InModule)
            }
            Made::Lambda { .. } if is_in_module(&helpers::in_module(name)) => Some(Role::Front),
            Made::Lambda { statement } => match trial::real_name(name) {
                Some(real_name) => self.names.contains(real_name),
                None => self.names.contains(name) && self.is_generated(statement),
            }
            .then_some(Role::Caller),
        }
    }

    /// With no function in front it is nobody else's, whichever of the kit's modules it is of.
    fn is_left_over(&self, name: &str, module: &str) -> bool {
        let front = helpers::front_of(name).unwrap_or(name);
        self.names.contains(name)
            && module::stem(module).is_some()
            && !self.functions.in_sql.contains_key(front)
    }

    fn is_generated(&self, statement: &str) -> bool {
        sql_function::seems_generated(statement)
            && (calls(statement).iter()).any(|it| self.callees.contains(&it.function))
    }
}
