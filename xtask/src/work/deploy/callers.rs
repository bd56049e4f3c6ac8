//! The SQL that a server stores, and which of it calls a function.

use std::collections::BTreeSet;

use anyhow::Result;

use super::calls::{Call, calls};
use super::server::{Server, has_code};
use crate::work::sql;

/// Without it, `system.tables` shows a table's name, and an empty definition.
pub const SEE_DEFINITIONS: &str = "SHOW COLUMNS ON *.*";

/// A system table whose rows hold SQL. The other fields are expressions over its columns.
struct Place {
    table: &'static str,
    label: &'static str,
    sql: &'static str,
    filter: &'static str,
}

/// Views, dictionaries, and tables with their defaults, keys, indexes, projections and constraints.
const TABLES: Place = Place {
    table: "tables",
    label: "concat(database, '.', name)",
    sql: "create_table_query",
    filter: "database != 'system'",
};

const PLACES: [Place; 7] = [
    TABLES,
    Place {
        table: "functions",
        label: "concat('function ', name)",
        sql: "create_query",
        filter: "origin = 'SQLUserDefined'",
    },
    Place {
        table: "row_policies",
        label: "concat('row policy ', name)",
        sql: "select_filter",
        filter: "true",
    },
    Place {
        table: "masking_policies",
        label: "concat('masking policy ', name)",
        sql: "concat(ifNull(update_assignments, ''), ', ', ifNull(where_condition, ''))",
        filter: "true",
    },
    Place {
        table: "settings_profile_elements",
        label: "concat('the settings of ', coalesce(profile_name, user_name, role_name, ''))",
        sql: "value",
        filter: "true",
    },
    Place {
        table: "mutations",
        label: "concat('a mutation of ', database, '.', table)",
        sql: "command",
        filter: "NOT is_done",
    },
    Place {
        table: "handlers",
        label: "concat('handler ', name)",
        sql: "query",
        filter: "true",
    },
];

#[derive(Default)]
pub struct Callers {
    /// Each stored thing's label, with the calls in it.
    found: Vec<(String, Vec<Call>)>,
    /// For want of these, there may be more.
    pub missing_grants: Vec<String>,
}

impl Callers {
    /// Reads whatever mentions one of these functions.
    pub fn search(server: &Server, functions: &[String]) -> Result<Self> {
        Self::search_in(&PLACES, server, functions)
    }

    /// The same, for the tables that keep data in parts.
    pub fn search_merge_trees(server: &Server, functions: &[String]) -> Result<Self> {
        let filter = "database != 'system' AND engine LIKE '%MergeTree'";
        Self::search_in(&[Place { filter, ..TABLES }], server, functions)
    }

    /// Leaves out these SQL functions.
    pub fn ignore_functions<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        let labels = BTreeSet::from_iter(names.into_iter().map(|name| format!("function {name}")));
        self.found.retain(|(label, _)| !labels.contains(label));
    }

    /// The labels of those with such a call, sorted.
    pub fn with(&self, is_meant: impl Fn(&Call) -> bool) -> Vec<String> {
        let callers = (self.found.iter()).filter(|(_, calls)| calls.iter().any(&is_meant));
        let labels: BTreeSet<String> = callers.map(|(label, _)| label.clone()).collect();
        Vec::from_iter(labels)
    }

    fn search_in(places: &[Place], server: &Server, functions: &[String]) -> Result<Self> {
        let mut callers = Self::default();
        if functions.is_empty() {
            return Ok(callers);
        }
        if hides_definitions(server)? {
            callers.missing_grants.push(SEE_DEFINITIONS.to_owned());
        }
        // An escape can spell a name too.
        let needles = sql::strings(functions.iter().map(String::as_str).chain([r"\x"]));
        for place in places {
            let Place {
                table,
                label,
                sql,
                filter,
            } = place;
            let rows = server.rows::<(String, String)>(&format!(
                "SELECT {label}, toValidUTF8(ifNull({sql}, '')) AS stored_sql FROM system.{table}
                 WHERE {filter} AND arrayExists(it -> position(stored_sql, it) > 0, {needles})"
            ));
            match rows {
                Ok(rows) => (callers.found)
                    .extend(rows.into_iter().map(|(label, sql)| (label, calls(&sql)))),
                // This version has no such thing.
                Err(error) if has_code(&error, "UNKNOWN_TABLE") => {}
                Err(error) if has_code(&error, "ACCESS_DENIED") => {
                    (callers.missing_grants).push(format!("SELECT ON system.{table}"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(callers)
    }
}

fn hides_definitions(server: &Server) -> Result<bool> {
    if let Some(is_granted) = server.is_granted(SEE_DEFINITIONS)? {
        return Ok(!is_granted);
    }
    // Every server has this table, so only a want of access can hide it.
    let sql = "SELECT name FROM system.tables
               WHERE database = 'system' AND name = 'parts' AND create_table_query != ''";
    Ok(server.rows::<(String,)>(sql)?.is_empty())
}
