//! Which of a server's stored SQL a change reaches.

use super::functions::{Change, Functions};
use crate::work::bundle::compatibility::Effect;
use crate::work::bundle::helpers::{self, VERSION};
use crate::work::bundle::new_fields::NewFields;
use crate::work::bundle::sql_function;
use crate::work::remote::Callers;
use crate::work::sql::calls::Call;

const BY_NUMBER: &str = "a field is taken by its number";
const NO_NAMES: &str = "a tuple that may have no field names, and would be too short, is passed";

/// Those by which SQL calls the function that changes.
pub fn names(change: &Change, old: &Functions<'_>) -> Vec<String> {
    let declared =
        (old.build.declarations()).filter(|it| it.function.called_name() == change.function);
    let mut names = sql_function::callable_names(declared);
    names.push(change.function.clone());
    names
}

/// Names them in the change. One that goes by position makes a new field breaking.
pub fn add_to(change: &mut Change, old: &Functions<'_>, new: &Functions<'_>, callers: &Callers) {
    let (names, function) = (names(change, old), change.function.as_str());
    let is_removed = !new.authored.contains_key(function);
    change.dependants = callers.with(|call| names.iter().any(|name| needs(call, name, is_removed)));
    if change.effect != Effect::FieldsInserted {
        return;
    }
    let fields = NewFields::between(old.authored[function], new.authored[function], &names);
    let all = Vec::from_iter(old.build.functions());
    let by_number = callers.with_sql(|sql| fields.shift_a_number_in(sql));
    let without_names = callers.with_sql(|sql| fields.outgrow_a_tuple_in(sql, &all));
    for (reason, broken) in [(BY_NUMBER, by_number), (NO_NAMES, without_names)] {
        if !broken.is_empty() {
            change.effect = Effect::Breaking;
            change
                .lines
                .push(format!("{reason} in {}", broken.join(", ")));
        }
    }
}

/// A helper that goes is worth a line only if something uses it.
pub fn loss_of_helper(name: &str, callers: &Callers) -> Option<Change> {
    let dependants = callers.with(|call| is_call_of(call, name));
    (!dependants.is_empty()).then(|| Change {
        dependants,
        ..Change::removal(name)
    })
}

/// A view that was made under WASM holds the function in the module.
fn is_call_of(call: &Call, function: &str) -> bool {
    call.function == function || call.function == helpers::in_module(function)
}

/// `BINARY_version('NAME')` fails only once the function is removed.
fn needs(call: &Call, function: &str, is_removed: bool) -> bool {
    let asks_version = [VERSION, &helpers::in_module(VERSION)]
        .iter()
        .any(|end| call.function.ends_with(end))
        && call.text_argument.as_deref() == Some(function);
    is_call_of(call, function)
        || is_call_of(call, &helpers::stamped(function))
        || is_removed && asks_version
}
