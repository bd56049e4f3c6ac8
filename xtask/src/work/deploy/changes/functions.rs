//! How each function differs between the live build and the wanted one.

use std::collections::BTreeMap;

use crate::work::bundle::Function;
use crate::work::bundle::compatibility::{self, Effect};
use crate::work::bundle::function::Stage;
use crate::work::bundle::helpers::{self, STAMPED};
use crate::work::bundle::sql_function::stale::gives_plain_states;
use crate::work::deploy::observe::{Observed, Wanted};
use crate::work::deploy::{plan, trial};
use crate::work::engine::registration::Made;
use crate::work::node::Home;
use crate::work::node::build::{Binary, Build};

const NEW_STATES: &str =
    "its states get another SQL type, which merging tables keep whole. Stored states still merge";
const UNDECLARED: &str =
    "the server has lost the note that declares it, so its signature may change";

#[derive(PartialEq, Eq)]
pub struct Change {
    pub function: String,
    /// The stored SQL that calls the function, where that matters.
    pub dependants: Vec<String>,
    pub effect: Effect,
    pub verb: &'static str,
    pub lines: Vec<String>,
    /// Other functions of the same messages have these too.
    pub of_messages: Vec<String>,
}

/// A build's functions, by the names that SQL calls.
pub struct Functions<'a> {
    pub build: &'a Build,
    /// Those that the project wrote.
    pub authored: BTreeMap<&'a str, &'a Function>,
    /// Those that the SDK adds.
    helpers: Vec<&'a str>,
}

impl<'a> Functions<'a> {
    pub fn of(build: &'a Build) -> Self {
        let of_binary = |it: &Binary| {
            [helpers::build, helpers::version, helpers::self_check].map(|name| name(&it.name))
        };
        let stamped = build.functions().map(|it| helpers::stamped(&it.name));
        let added = Vec::from_iter(stamped.chain(build.binaries.iter().flat_map(of_binary)));
        let named = build.functions().map(|it| (it.called_name(), it));
        let (helpers, authored): (BTreeMap<_, _>, _) =
            named.partition(|it| added.contains(&it.1.name));
        Self {
            build,
            authored,
            helpers: helpers.into_keys().collect(),
        }
    }

    pub fn changes_to(&self, new: &Self, observed: &Observed) -> Vec<Change> {
        let mut changes = Vec::new();
        for (name, function) in &new.authored {
            changes.extend(Change::to(
                function,
                self.authored.get(name).copied(),
                observed,
            ));
        }
        for (_, function) in (self.authored.iter()).filter(|it| !new.authored.contains_key(it.0)) {
            changes.push(Change::of("remove", function, Effect::Breaking, Vec::new()));
        }
        changes
    }

    /// Those that go, unless their function goes too.
    pub fn helpers_lost_in(&self, new: &Self) -> Vec<String> {
        let stays = |function| new.authored.contains_key(function);
        let lost = self.helpers.iter().filter(|it| !new.helpers.contains(it));
        let lost = lost.filter(|it| it.strip_suffix(STAMPED).is_none_or(stays));
        lost.map(ToString::to_string).collect()
    }
}

impl Change {
    /// `None` if callers can see none.
    fn to(new: &Function, old: Option<&Function>, observed: &Observed) -> Option<Self> {
        let in_sql = |name: &str| observed.functions.in_sql.get(name);
        let in_module = in_sql(&helpers::in_module(&new.name));
        let Some(old) = old else {
            let is_undeclared = matches!(in_module, Some(Made::Wasm { .. }))
                && !observed.installed().any(|it| it.declares(&new.name));
            // No note may stop a deploy of files.
            let effect = match observed.own.home {
                Home::Files => Effect::Harmless,
                Home::Server => Effect::Breaking,
            };
            return Some(match is_undeclared {
                true => Self::of("change", new, effect, vec![UNDECLARED.to_owned()]),
                false => Self::of("add", new, Effect::Harmless, Vec::new()),
            });
        };
        let mut found = compatibility::between(old, new, in_module.is_some());
        let state = new.aggregate.as_ref().filter(|it| it.stage == Stage::State);
        if let Some(Made::Lambda { statement }) = state.and_then(|it| in_sql(&it.name))
            && gives_plain_states(statement)
        {
            let mut lines = found.take().map(|it| it.1).unwrap_or_default();
            lines.own.push(NEW_STATES.to_owned());
            found = Some((Effect::Breaking, lines));
        }
        found.map(|(effect, lines)| Self {
            of_messages: lines.of_messages,
            ..Self::of("change", new, effect, lines.own)
        })
    }

    pub fn removal(name: &str) -> Self {
        Self {
            function: name.to_owned(),
            dependants: Vec::new(),
            effect: Effect::Breaking,
            verb: "remove",
            lines: vec![name.to_owned()],
            of_messages: Vec::new(),
        }
    }

    fn of(verb: &'static str, function: &Function, effect: Effect, details: Vec<String>) -> Self {
        let aggregate = function.aggregate_signature();
        let aggregate = aggregate.map(|it| format!("with the aggregate {it}, a SQL function"));
        Self {
            function: function.called_name().to_owned(),
            dependants: Vec::new(),
            effect,
            verb,
            lines: ([function.brief_signature()]
                .into_iter()
                .chain(aggregate)
                .chain(details))
            .collect(),
            of_messages: Vec::new(),
        }
    }
}

/// The live build. The history knows more of a function than its XML says, such as its messages.
pub fn as_recorded(observed: &Observed) -> Build {
    let mut live = observed.live_build();
    for binary in &mut live.binaries {
        let recorded = observed.live_home().deployment.recorded(binary).cloned();
        for (found, recorded) in std::iter::zip(
            &mut binary.declarations,
            recorded.unwrap_or_default().declarations,
        ) {
            found.function = recorded.function;
        }
    }
    live
}

/// The SQL functions that go although nothing declares them, as when a note is lost or forged.
pub fn undeclared_drops(observed: &Observed, wanted: &Wanted) -> Vec<Change> {
    let installed = Build::found(observed.installed().cloned().collect());
    let declared = [&installed, &wanted.build]
        .map(|it| it.expected().functions)
        .concat();
    let mut dropped = plan::to_drop(observed, wanted, &wanted.build);
    dropped.retain(|name| {
        let is_internal = helpers::front_of(name).is_some() || trial::is_function(name);
        !is_internal && !declared.contains(name)
    });
    dropped.iter().map(|it| Change::removal(it)).collect()
}
