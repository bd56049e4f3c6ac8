//! The SQL that a server stores, and which of it calls a function.

use std::collections::BTreeSet;

use anyhow::Result;

use super::server::Server;
use crate::work::bundle::sql_function::stale::{self, StaleView, StoredTable};
use crate::work::bundle::{Declaration, Function, helpers};
use crate::work::sql;
use crate::work::sql::calls::{Call, Clause, calls, mentions, with_strings};
use crate::work::sql::code::Code;

/// Without it, `system.tables` shows a table's name, and an empty definition.
const SEE_DEFINITIONS: &str = "SHOW COLUMNS ON *.*";

/// A query does not run such SQL, or else shows it among its own settings.
const NO_WORD: &str = "NULL";

/// A system table whose rows hold SQL. The other fields are expressions over its columns.
struct Place {
    table: &'static str,
    label: &'static str,
    /// The word by which a query comes to run that SQL, or [`NO_WORD`].
    reached_by: &'static str,
    sql: &'static str,
    filter: &'static str,
}

/// Views, dictionaries, and tables with their defaults, keys, indexes, projections and constraints.
const TABLES: Place = Place {
    table: "tables",
    label: "concat(database, '.', name)",
    reached_by: "name",
    sql: "create_table_query",
    filter: "database != 'system'",
};

const PLACES: [Place; 7] = [
    TABLES,
    Place {
        table: "functions",
        label: "concat('function ', name)",
        reached_by: "name",
        sql: "create_query",
        filter: "origin = 'SQLUserDefined'",
    },
    Place {
        table: "row_policies",
        label: "concat('row policy ', name)",
        reached_by: "table",
        sql: "select_filter",
        filter: "true",
    },
    Place {
        table: "masking_policies",
        label: "concat('masking policy ', name)",
        reached_by: "table",
        sql: "concat(ifNull(update_assignments, ''), ', ', ifNull(where_condition, ''))",
        filter: "true",
    },
    Place {
        table: "settings_profile_elements",
        label: "concat('the settings of ', coalesce(profile_name, user_name, role_name, ''))",
        reached_by: NO_WORD,
        sql: "value",
        filter: "true",
    },
    Place {
        table: "mutations",
        label: "concat('a mutation of ', database, '.', table)",
        reached_by: NO_WORD,
        sql: "command",
        filter: "NOT is_done",
    },
    Place {
        table: "handlers",
        label: "concat('handler ', name)",
        reached_by: NO_WORD,
        sql: "query",
        filter: "true",
    },
];

struct Stored {
    label: String,
    reached_by: Option<String>,
    sql: String,
    calls: Vec<Call>,
}

#[derive(Default)]
pub struct Callers {
    found: Vec<Stored>,
    /// For want of these, there may be more.
    pub missing_grants: Vec<String>,
}

/// The queries that can have called some functions.
pub enum Reach {
    /// Those that name one of these: the functions, and whatever uses them, however indirectly.
    Through(Vec<String>),
    AnyQuery {
        because: String,
    },
}

impl Reach {
    pub fn includes(&self, query: &str) -> bool {
        match self {
            Self::Through(names) => names.iter().any(|name| mentions(query, name)),
            Self::AnyQuery { .. } => true,
        }
    }

    pub fn why_any_query(&self) -> Option<&str> {
        match self {
            Self::Through(_) => None,
            Self::AnyQuery { because } => Some(because),
        }
    }
}

impl Callers {
    /// Reads whatever mentions one of these functions.
    pub fn search(server: &Server, functions: &[String]) -> Result<Self> {
        Self::search_in(&PLACES, server, functions)
    }

    /// The tables that call one of these functions in such a clause, and the grant for want of which
    /// there may be more.
    pub fn in_tables<'a>(
        server: &Server,
        declarations: impl Iterator<Item = &'a Declaration>,
        clauses: &[Clause],
    ) -> Result<(Vec<String>, Option<String>)> {
        // ClickHouse takes no other function there.
        let functions = declarations
            .map(|it| &it.function)
            .filter(|it| it.deterministic);
        let names = Vec::from_iter(
            functions.flat_map(|it| [it.name.clone(), helpers::in_module(&it.name)]),
        );
        let filter = "database != 'system' AND engine LIKE '%MergeTree'";
        let mut callers = Self::search_in(&[Place { filter, ..TABLES }], server, &names)?;
        let tables =
            callers.with(|call| clauses.contains(&call.clause) && names.contains(&call.function));
        Ok((tables, callers.missing_grants.pop()))
    }

    pub fn reach(server: &Server, mut names: Vec<String>) -> Result<Reach> {
        let places = Vec::from_iter(PLACES.into_iter().filter(|it| it.reached_by != NO_WORD));
        let mut newest = names.clone();
        while !newest.is_empty() {
            let callers = Self::search_in(&places, server, &newest)?;
            if !callers.missing_grants.is_empty() {
                let (user, grants) = (server.client.user(), callers.missing_grants.join(", "));
                let because = format!("{user} lacks the grants {grants} on a node");
                return Ok(Reach::AnyQuery { because });
            }
            let users = callers.found.into_iter().filter(|stored| {
                let calls_one = stored.calls.iter().any(|it| newest.contains(&it.function));
                calls_one || newest.iter().any(|name| mentions(&stored.sql, name))
            });
            let mut found = BTreeSet::from_iter(users.filter_map(|it| it.reached_by));
            if found.contains("") {
                let because = "a policy for a whole database leads to a function".to_owned();
                return Ok(Reach::AnyQuery { because });
            }
            if !found.is_empty() {
                // These read tables that they don't name.
                found.extend(["Merge", "merge"].map(str::to_owned));
            }
            newest = Vec::from_iter(found.into_iter().filter(|it| !names.contains(it)));
            names.extend(newest.iter().cloned());
        }
        Ok(Reach::Through(names))
    }

    /// Leaves out these SQL functions.
    pub fn ignore_functions<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        let labels = BTreeSet::from_iter(names.into_iter().map(|name| format!("function {name}")));
        self.found.retain(|it| !labels.contains(&it.label));
    }

    /// The labels of those with such a call, sorted.
    pub fn with(&self, is_meant: impl Fn(&Call) -> bool) -> Vec<String> {
        self.labels(|it| it.calls.iter().any(&is_meant))
    }

    /// The same for those with such SQL, be it in a string.
    pub fn with_sql(&self, is_meant: impl Fn(&str) -> bool) -> Vec<String> {
        self.labels(|it| with_strings(&it.sql).iter().any(|sql| is_meant(sql)))
    }

    fn labels(&self, is_meant: impl Fn(&Stored) -> bool) -> Vec<String> {
        let callers = self.found.iter().filter(|it| is_meant(it));
        let labels: BTreeSet<String> = callers.map(|it| it.label.clone()).collect();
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
                reached_by,
                sql,
                filter,
            } = place;
            let rows = server.rows::<(String, Option<String>, String)>(&format!(
                "SELECT {label}, {reached_by}, toValidUTF8(ifNull({sql}, '')) AS stored_sql FROM system.{table}
                 WHERE {filter} AND arrayExists(it -> position(stored_sql, it) > 0, {needles})"
            ));
            match rows {
                Ok(rows) => {
                    (callers.found).extend(rows.into_iter().map(|(label, reached_by, sql)| {
                        Stored {
                            calls: calls(&sql),
                            label,
                            reached_by,
                            sql,
                        }
                    }))
                }
                // This version has no such thing.
                Err(error) if Code::UnknownTable.matches(&error) => {}
                Err(error) if Code::AccessDenied.matches(&error) => {
                    (callers.missing_grants).push(format!("SELECT ON system.{table}"));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(callers)
    }
}

/// The views that hold an earlier definition of one of these aggregates. If they can't be named, a warning says why.
pub fn stale_views(
    server: &Server,
    functions: &[&Function],
    warnings: &mut Vec<String>,
) -> Result<Vec<StaleView>> {
    if functions.iter().all(|it| it.aggregate.is_none()) {
        return Ok(Vec::new());
    }
    let grant = match server.rows(StoredTable::query()) {
        Err(error) if Code::AccessDenied.matches(&error) => "SELECT ON system.tables",
        Err(error) => return Err(error),
        Ok(_) if hides_definitions(server)? => SEE_DEFINITIONS,
        Ok(stored) => return Ok(stale::stale_views(functions, &stored)),
    };
    let user = server.client.user();
    warnings.push(format!(
        "{user} lacks the grant {grant}, so views that keep an earlier aggregate are not named"
    ));
    Ok(Vec::new())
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
