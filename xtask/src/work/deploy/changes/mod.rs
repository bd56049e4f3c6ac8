//! What a build changes for those who call the functions. This is the part of a plan that people read.

mod dependants;
mod functions;
mod notes;

use std::collections::BTreeSet;
use std::fmt;

use anyhow::Result;

pub use functions::Change;

use super::observe::{Observed, Wanted};
use super::ownership::own_sql_functions;
use crate::work::bundle::compatibility::Effect;
use crate::work::bundle::sql_function::stale::StaleView;
use crate::work::remote::{Callers, Server, stale_views};
use functions::Functions;

const APPENDED_NOTE: &str = "note: fields are appended. Views and tables keep the fields they have, \
    but a result that is stored in a Tuple without field names will fail";
const INSERTED_NOTE: &str = "note: views and tables take fields by name, and keep those that they have. \
    SQL that takes one by its number, as in `.2`, may get another, and a Tuple without field names will fail";

#[derive(Default, PartialEq, Eq)]
pub struct Changes {
    functions: Vec<Change>,
    notes: Vec<String>,
    /// Once the build is live.
    stale_views: Vec<StaleView>,
}

impl Changes {
    pub fn new(
        server: &Server,
        observed: &Observed,
        wanted: &Wanted,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let (before, after) = (functions::as_recorded(observed), &wanted.build);
        let (old, new) = (Functions::of(&before), Functions::of(after));
        let mut changes = old.changes_to(&new, observed);
        changes.extend(functions::undeclared_drops(observed, wanted));

        let lost_helpers = old.helpers_lost_in(&new);
        let affecting_callers = Vec::from_iter(
            changes
                .iter_mut()
                .filter(|it| it.effect != Effect::Harmless),
        );
        let names = affecting_callers
            .iter()
            .flat_map(|it| dependants::names(it, &old));
        let mut callers =
            Callers::search(server, &Vec::from_iter(names.chain(lost_helpers.clone())))?;
        callers.ignore_functions(&own_sql_functions(observed, wanted));
        for change in affecting_callers {
            dependants::add_to(change, &old, &new, &callers);
        }
        for name in &lost_helpers {
            changes.extend(dependants::loss_of_helper(name, &callers));
        }
        if !callers.missing_grants.is_empty() {
            let (user, grants) = (server.client.user(), callers.missing_grants.join(", "));
            warnings.push(format!(
                "{user} may not see every caller, for want of the grants {grants}"
            ));
        }
        let stale_views = stale_views(server, &Vec::from_iter(after.functions()), warnings)?;
        let notes = [
            notes::host_note(observed, &before, after),
            notes::messages_note(observed, &before, after),
            notes::key_note(server, after)?,
        ];
        Ok(Self {
            functions: changes,
            notes: notes.into_iter().flatten().collect(),
            stale_views,
        })
    }

    pub fn breaking(&self) -> impl Iterator<Item = &Change> {
        (self.functions.iter()).filter(|change| change.effect == Effect::Breaking)
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.functions.is_empty() {
            writeln!(out, "  every function keeps its signature and options")?;
        }
        let mut said = BTreeSet::new();
        for change in &self.functions {
            let mut lines = change.lines.clone();
            let (fresh, repeated): (Vec<_>, Vec<_>) =
                change.of_messages.iter().partition(|it| said.insert(*it));
            lines.extend((!repeated.is_empty()).then(|| "its messages change as above".to_owned()));
            lines.extend(fresh.into_iter().cloned());
            match change.effect {
                Effect::Harmless => {}
                Effect::FieldsAppended => lines.push(APPENDED_NOTE.to_owned()),
                Effect::FieldsInserted => lines.push(INSERTED_NOTE.to_owned()),
                Effect::Breaking => lines.push("this breaks its callers".to_owned()),
            }
            if !change.dependants.is_empty() {
                lines.push(format!("used by {}", change.dependants.join(", ")));
            }
            writeln!(out, "  {:<7}{}", change.verb, lines.join("\n         "))?;
        }
        (self.notes.iter()).try_for_each(|note| writeln!(out, "  {note}"))?;
        (self.stale_views.iter()).try_for_each(|view| writeln!(out, "  after the deploy, {view}"))
    }
}
