//! The server's caches of what a function returned. They know it by name, so they outlive a build.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::callers::{Callers, Reach};
use super::server::Server;
use crate::system::notice;
use crate::work::sql::code::Code;

const POLL_PAUSE: Duration = Duration::from_millis(200);
/// By default the server shows no more of a query's text.
const LONGEST_SHOWN_QUERY: usize = 100_000;

struct Cache {
    /// Its privilege has the same name.
    statement: &'static str,
    harm: &'static str,
}

static CACHES: [Cache; 2] = [
    Cache {
        statement: "SYSTEM DROP QUERY CONDITION CACHE",
        harm: "a WHERE that calls a deterministic function may go on skipping the rows that the old build rejected",
    },
    Cache {
        statement: "SYSTEM DROP QUERY CACHE",
        harm: "queries with use_query_cache may get the old build's results until those expire",
    },
];

/// What a user can do about one node's caches.
#[derive(Default)]
pub struct Caches {
    droppable: Vec<&'static Cache>,
    /// A query on the old build may write to a cache for as long as it runs.
    waits_for_queries: bool,
}

impl Caches {
    /// `is_deterministic` says that a function is declared so, and ClickHouse caches it by default.
    pub fn check(
        server: &Server,
        is_deterministic: bool,
        is_dry_run: bool,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut droppable = Vec::new();
        let user = server.client.user();
        for cache in &CACHES {
            let Cache { statement, harm } = cache;
            let is_granted = match server.is_granted(&format!("{statement} ON *.*"))? {
                Some(is_granted) => is_granted,
                None if is_dry_run => continue,
                // An old server tells only when it is tried, and may have no such cache.
                None => match server.execute(statement) {
                    Err(error) if Code::SyntaxError.matches(&error) => continue,
                    Err(error) if Code::AccessDenied.matches(&error) => false,
                    tried => tried.map(|()| true)?,
                },
            };
            match is_granted {
                true => droppable.push(cache),
                false => warnings.push(format!(
                    "{user} lacks the grant {statement} ON *.*, so {harm}. \
                     Have someone run {statement} afterwards"
                )),
            }
        }
        let mut waits_for_queries = is_deterministic && !droppable.is_empty();
        if waits_for_queries {
            match running_queries(server) {
                Err(error) if Code::AccessDenied.matches(&error) => {
                    waits_for_queries = false;
                    warnings.push(format!(
                        "{user} lacks the grant SELECT ON system.processes, so a query that runs \
                         across the switch may leave the old build's results in the caches"
                    ));
                }
                asked => drop(asked?),
            }
        }
        Ok(Self {
            droppable,
            waits_for_queries,
        })
    }

    pub fn clear(&self, server: &Server) -> Result<()> {
        (self.droppable.iter()).try_for_each(|cache| server.execute(cache.statement))
    }

    /// The queries to wait for, by what this server stores.
    pub fn reach(&self, server: &Server, functions: Vec<String>) -> Result<Reach> {
        match self.waits_for_queries {
            true => Callers::reach(server, functions),
            false => Ok(Reach::Through(Vec::new())),
        }
    }

    /// Waits for the running queries that any of these includes.
    pub fn wait_for_queries(
        &self,
        server: &Server,
        name: &str,
        reaches: &[Reach],
        patience: Duration,
    ) -> Result<()> {
        if !self.waits_for_queries {
            return Ok(());
        }
        let may_use = |text: &str| {
            text.len() >= LONGEST_SHOWN_QUERY || reaches.iter().any(|it| it.includes(text))
        };
        let running = running_queries(server)?.into_iter();
        let mut old = Vec::from_iter(running.filter(|it| may_use(&it.1)).map(|it| it.0));
        let reason = reaches.iter().find_map(Reach::why_any_query);
        if let Some(because) = reason.filter(|_| !old.is_empty()) {
            notice::warning(format!(
                "node {name}: waiting for every running query, since {because}"
            ));
        }
        let (start, mut has_said) = (Instant::now(), false);
        while !old.is_empty() && start.elapsed() < patience {
            if !has_said && start.elapsed() > Duration::from_secs(1) {
                notice::progress(format!(
                    "waiting for the queries on {name} that began earlier"
                ));
                has_said = true;
            }
            std::thread::sleep(POLL_PAUSE);
            let running = running_queries(server)?;
            old.retain(|id| running.iter().any(|it| it.0 == *id));
        }
        if !old.is_empty() {
            let statements = Vec::from_iter(self.droppable.iter().map(|cache| cache.statement));
            notice::warning(format!(
                "node {name}: these queries began before the switch, and may still cache the old \
                 build's results: {}. When they have ended, run {}",
                old.join(", "),
                statements.join(" and ")
            ));
        }
        Ok(())
    }
}

/// Each one's id, and its text with its settings, some of which hold SQL.
fn running_queries(server: &Server) -> Result<Vec<(String, String)>> {
    server.rows(
        "SELECT query_id, concat(query, ' ', arrayStringConcat(mapValues(Settings), ' '))
         FROM system.processes WHERE query_id != queryID()",
    )
}
