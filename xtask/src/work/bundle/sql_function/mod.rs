//! The part of a declaration that is made by `CREATE FUNCTION`: aggregates, functions that are
//! computed for each row, and all of a module.

mod aggregate;
mod expansion;
mod module;
mod per_row;
mod rollup;
pub mod shape;
pub mod stale;
mod state;
mod stored;
mod window;

pub use module::redirect;
pub use state::State;
pub use window::ensure_no_window;

use super::declaration::{Declaration, Host};
use super::function::Function;
use crate::work::sql;

/// One more than a worker takes. Cut to this, a parameter reaches the worker, whose error names it.
const PARAMETER_BYTES: usize = 120_001;

/// Any kit's function has one of these: its variables' prefix, or no variable at all.
pub const MARKS_OF_THE_KIT: [&str; 2] = ["udf_", "() ->"];

pub fn seems_generated(statement: &str) -> bool {
    MARKS_OF_THE_KIT.iter().any(|it| statement.contains(it))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SqlFunction {
    pub name: String,
    /// What follows the name.
    pub definition: String,
}

impl SqlFunction {
    pub fn create(&self) -> String {
        format!(
            "CREATE OR REPLACE FUNCTION {} {}",
            sql::identifier(&self.name),
            self.definition
        )
    }

    /// One that keeps this text on a server. [`text_of`] reads it back.
    pub fn holding(name: String, text: &str) -> Self {
        Self {
            name,
            definition: format!("AS () -> {}", sql::string(text)),
        }
    }

    fn lambda(name: &str, variables: &[String], body: &str) -> Self {
        Self {
            name: name.to_owned(),
            definition: format!("AS ({}) -> {body}", variables.join(", ")),
        }
    }
}

pub fn drop(name: &str) -> String {
    format!("DROP FUNCTION IF EXISTS {}", sql::identifier(name))
}

/// The text in the `create_query` of a function that holds one with no quote in it.
pub fn text_of(create_query: &str) -> Option<&str> {
    create_query.rsplit('\'').nth(1)
}

/// Each comes after those that it calls.
pub fn of<'a>(declarations: impl IntoIterator<Item = &'a Declaration>) -> Vec<SqlFunction> {
    let groups = by_declaration(declarations).into_iter();
    groups.flat_map(|(_, functions)| functions).collect()
}

/// Every name by which SQL can call these: their own, and those of their SQL functions.
#[cfg(feature = "every-command")]
pub fn callable_names<'a>(declarations: impl IntoIterator<Item = &'a Declaration>) -> Vec<String> {
    let declarations = Vec::from_iter(declarations);
    let declared = Vec::from_iter(declarations.iter().map(|it| it.function.name.clone()));
    let in_sql = of(declarations).into_iter().map(|it| it.name);
    declared.into_iter().chain(in_sql).collect()
}

fn by_declaration<'a>(
    declarations: impl IntoIterator<Item = &'a Declaration>,
) -> Vec<(&'a Declaration, Vec<SqlFunction>)> {
    let declarations = Vec::from_iter(declarations);
    // An author may have written `NAMEIf` before the kit did.
    let is_authors = |name: &String| {
        declarations.iter().map(|it| &it.function).any(|function| {
            let aggregate = function.aggregate.as_ref().map(|it| &it.name);
            [Some(&function.name), function.called_as.as_ref(), aggregate].contains(&Some(name))
        })
    };
    let mut groups = Vec::new();
    for &declaration in &declarations {
        let mut functions = Vec::new();
        if declaration.host == Host::Module {
            functions.extend(module::functions(declaration));
        }
        functions.extend(per_row::function(&declaration.function));
        let mut aggregates = aggregate::functions(&declaration.function).into_iter();
        functions.extend(aggregates.next());
        functions.extend(aggregates.filter(|it| !is_authors(&it.name)));
        groups.push((declaration, functions));
    }
    groups
}

/// What comes before the arguments in a call of the function.
fn callee(function: &Function, parameters: &[String]) -> String {
    let name = sql::identifier(&function.name);
    if parameters.is_empty() {
        return name;
    }
    let cut = |value| format!("substring(toString({value}), 1, {PARAMETER_BYTES})");
    format!(
        "{name}({})",
        Vec::from_iter(parameters.iter().map(cut)).join(", ")
    )
}

fn variables(kind: &str, count: usize) -> Vec<String> {
    (1..=count)
        .map(|position| format!("udf_{kind}_{position}"))
        .collect()
}
