//! The server's caches of what a function returned. They know it by name, so they outlive a build.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::node::Node;
use super::server::{Server, has_code};
use crate::system::notice;

const POLL_PAUSE: Duration = Duration::from_millis(200);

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
pub struct Caches {
    droppable: Vec<&'static Cache>,
    /// A query on the old build may write to a cache for as long as it runs.
    waits_for_queries: bool,
    /// What will stay stale, and for want of which grant.
    pub warnings: Vec<String>,
}

impl Caches {
    /// `is_deterministic` says that a function is declared so, and ClickHouse caches it by default.
    pub fn check(server: &Server, is_deterministic: bool, is_dry_run: bool) -> Result<Self> {
        let (mut droppable, mut warnings) = (Vec::new(), Vec::new());
        let user = server.client.user();
        for cache in &CACHES {
            let Cache { statement, harm } = cache;
            let is_granted = match server.is_granted(&format!("{statement} ON *.*"))? {
                Some(is_granted) => is_granted,
                None if is_dry_run => continue,
                // An old server tells only when it is tried, and may have no such cache.
                None => match server.execute(statement) {
                    Err(error) if has_code(&error, "SYNTAX_ERROR") => continue,
                    Err(error) if has_code(&error, "ACCESS_DENIED") => false,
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
                Err(error) if has_code(&error, "ACCESS_DENIED") => {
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
            warnings,
        })
    }

    pub fn clear(&self, server: &Server) -> Result<()> {
        (self.droppable.iter()).try_for_each(|cache| server.execute(cache.statement))
    }

    /// Call it when every node has switched: a node also caches what other nodes computed for it.
    pub fn clear_after_running_queries(&self, node: &Node, patience: Duration) -> Result<()> {
        let mut old = match self.waits_for_queries {
            true => running_queries(&node.server)?,
            false => Vec::new(),
        };
        let (start, mut has_said) = (Instant::now(), false);
        while !old.is_empty() && start.elapsed() < patience {
            if !has_said && start.elapsed() > Duration::from_secs(1) {
                let name = &node.name;
                notice::progress(format!(
                    "waiting for the queries on {name} that began earlier"
                ));
                has_said = true;
            }
            std::thread::sleep(POLL_PAUSE);
            let running = running_queries(&node.server)?;
            old.retain(|id| running.contains(id));
        }
        if !old.is_empty() {
            let statements = Vec::from_iter(self.droppable.iter().map(|cache| cache.statement));
            notice::warning(format!(
                "node {}: these queries began before the switch, and may still cache the old \
                 build's results: {}. When they have ended, run {}",
                node.name,
                old.join(", "),
                statements.join(" and ")
            ));
        }
        self.clear(&node.server)
    }
}

fn running_queries(server: &Server) -> Result<Vec<String>> {
    server.column("SELECT query_id FROM system.processes WHERE query_id != queryID()")
}
