//! The part of a declaration that is made by `CREATE FUNCTION`: aggregates, and all of a module.

use super::declaration::Declaration;
use super::manifest::Aggregate;
use super::{helpers, module};
use crate::work::sql;

/// One more than a worker takes. Cut to this, a parameter reaches the worker, whose error names it.
const PARAMETER_BYTES: usize = 120_001;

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

    /// Fails where a function has the name.
    pub fn create_unless_there(&self) -> String {
        format!(
            "CREATE FUNCTION {} {}",
            sql::identifier(&self.name),
            self.definition
        )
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

/// Each comes after those that it calls.
pub fn of<'a>(declarations: impl IntoIterator<Item = &'a Declaration>) -> Vec<SqlFunction> {
    let functions = |declaration: &Declaration| {
        let in_module = declaration.module_file().map(|file| {
            [
                declaration.in_module(&module::name(file)),
                declaration.casting(),
            ]
        });
        in_module
            .into_iter()
            .flatten()
            .chain(declaration.collecting())
    };
    declarations.into_iter().flat_map(functions).collect()
}

impl Declaration {
    /// The SQL function that collects a group, and calls this one on it.
    pub fn collecting(&self) -> Option<SqlFunction> {
        let aggregate = self.aggregate()?;
        let (parameters, arguments) = (
            variables("parameter", self.parameters().len()),
            self.variables(),
        );
        let mut body = sql::identifier(&self.name);
        if !parameters.is_empty() {
            let cut = |name| format!("substring(toString({name}), 1, {PARAMETER_BYTES})");
            body += &format!(
                "({})",
                Vec::from_iter(parameters.iter().map(cut)).join(", ")
            );
        }
        body += &format!("({})", self.arrays(&aggregate, &arguments).join(", "));
        Some(SqlFunction::lambda(
            &aggregate.name,
            &[parameters, arguments].concat(),
            &body,
        ))
    }

    /// For a server that has left WASM, where views still call what they expanded this function to.
    pub fn bridge(&self) -> SqlFunction {
        let variables = self.variables();
        let passed =
            std::iter::zip(&self.argument, &variables).map(
                |(argument, variable)| match is_nullable(&argument.r#type) {
                    true => format!("tupleElement({variable}, 1)"),
                    false => variable.clone(),
                },
            );
        let body = format!(
            "{}({})",
            sql::identifier(&self.name),
            Vec::from_iter(passed).join(", ")
        );
        SqlFunction::lambda(&helpers::in_module(&self.name), &variables, &body)
    }

    fn in_module(&self, module: &str) -> SqlFunction {
        let arguments = (self.argument.iter().zip(1..)).map(|(argument, position)| {
            format!("c{position} {}", type_in_module(&argument.r#type))
        });
        SqlFunction {
            name: helpers::in_module(&self.name),
            definition: format!(
                "LANGUAGE WASM ABI BUFFERED_V1 FROM {} :: {} ARGUMENTS ({}) RETURNS {}{} \
                 SETTINGS serialization_format = 'Buffers', webassembly_udf_enable_fuel = false",
                sql::string(module),
                sql::string(&module::export(self.run_arguments())),
                Vec::from_iter(arguments).join(", "),
                self.return_type,
                if self.is_deterministic() {
                    " DETERMINISTIC"
                } else {
                    ""
                },
            ),
        }
    }

    /// For a module the server casts hardly any argument, and passes a NULL as a default value.
    /// This casts as it does for a process.
    fn casting(&self) -> SqlFunction {
        let variables = self.variables();
        let casts = std::iter::zip(&self.argument, &variables).map(|(argument, variable)| {
            let value = match is_nullable(&argument.r#type) {
                true => format!("tuple({variable})"),
                false => variable.clone(),
            };
            format!(
                "accurateCast({value}, {})",
                sql::string(&type_in_module(&argument.r#type))
            )
        });
        let callee = sql::identifier(&helpers::in_module(&self.name));
        let body = format!("{callee}({})", Vec::from_iter(casts).join(", "));
        SqlFunction::lambda(&self.name, &variables, &body)
    }

    /// An array for each argument. `groupArray` drops NULLs, and promises no two arrays the same
    /// order, so in general rows are collected as tuples. The server does that once.
    fn arrays(&self, aggregate: &Aggregate, variables: &[String]) -> Vec<String> {
        if let ([only], [], []) = (variables, &aggregate.optional[..], &aggregate.order_by[..]) {
            return vec![format!("groupArray({only})")];
        }
        let row = format!("tuple({})", variables.join(", "));
        // The function itself leaves out the NULLs of other types.
        let present = std::iter::zip(&self.argument, variables)
            .filter(|(argument, _)| argument.r#type.starts_with("Array(Tuple("))
            .map(|(_, variable)| format!("isNotNull({variable})"));
        let mut rows = match &Vec::from_iter(present)[..] {
            [] => format!("groupArray({row})"),
            conditions => format!("groupArrayIf({row}, {})", conditions.join(" AND ")),
        };
        let position = |key: &String| {
            self.argument
                .iter()
                .position(|it| it.name.as_ref() == Some(key))
        };
        let keys = Vec::from_iter(aggregate.order_by.iter().filter_map(position));
        // The whole row breaks ties, so that the result is the same each time.
        if keys.iter().copied().eq(0..keys.len()) && !keys.is_empty() {
            rows = format!("arraySort({rows})");
        } else if !keys.is_empty() {
            let keys: String = keys
                .iter()
                .map(|key| format!("udf_row.{}, ", key + 1))
                .collect();
            rows = format!("arraySort(udf_row -> ({keys}udf_row), {rows})");
        }
        (1..=variables.len())
            .map(|position| format!("tupleElement({rows}, {position})"))
            .collect()
    }

    fn variables(&self) -> Vec<String> {
        variables("argument", self.argument.len())
    }
}

fn variables(kind: &str, count: usize) -> Vec<String> {
    (1..=count)
        .map(|position| format!("udf_{kind}_{position}"))
        .collect()
}

fn is_nullable(type_name: &str) -> bool {
    type_name.starts_with("Nullable(")
}

/// A module's function can't be called with a `Nullable`. A tuple of one has the same bytes.
fn type_in_module(type_name: &str) -> String {
    match is_nullable(type_name) {
        true => format!("Tuple({type_name})"),
        false => type_name.to_owned(),
    }
}
