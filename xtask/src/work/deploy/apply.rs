//! Carries out one step on a node.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::goal::Goal;
use super::plan::{Record, Step};
use super::trial;
use crate::system::notice;
use crate::work::bundle::sql_function::{self, SqlFunction};
use crate::work::node::disk::Edit;
use crate::work::node::{Home, Node};
use crate::work::remote::{Callers, NoAnswer, Server};
use crate::work::sql::calls::Clause;
use crate::work::sql::code::Code;

/// A server that has lost its session with Keeper tries again every five seconds.
const KEEPER_PATIENCE: Duration = Duration::from_secs(30);
const KEEPER_PAUSE: Duration = Duration::from_millis(100);

pub fn apply(node: &Node, goal: &Goal, step: &Step) -> Result<()> {
    let server = &node.server;
    match step {
        Step::Begin(home, history) => node.write_history(*home, history, &[]),
        Step::Upload(home, file) => {
            let content = goal
                .executable(file)
                .with_context(|| format!("{file} is missing"))?;
            node.upload(*home, file, content)
        }
        Step::Try(build) => trial::run(node, build),
        Step::DropFunction(name) if trial::is_function(name) => {
            tidying(node, name, server.execute(&sql_function::drop(name))).map(drop)
        }
        Step::DropFunction(name) => server.execute(&sql_function::drop(name)),
        Step::Declare(home, binaries) => node.declare(*home, binaries),
        Step::Reload => server.reload(),
        Step::CreateFunction(function) => server.create(function),
        Step::Confirm(expected) => server.confirm(expected),
        Step::Record(record) => conclude(node, record),
        Step::Withdraw(gone) => change_shared(server, &[], gone),
        Step::Share { made, gone } => change_shared(server, made, gone),
        Step::Enrol { made, gone } => match change_shared(server, made, gone) {
            // `checks` asks for the grant only if there are functions to share.
            Err(error) if Code::AccessDenied.matches(&error) => Ok(()),
            result => result,
        },
    }
}

/// A server hears of what another has dropped a moment later, even if it has run the same statement.
/// And while it catches up, it can lose sight of a function that it has just made.
fn change_shared(server: &Server, made: &[SqlFunction], gone: &[String]) -> Result<()> {
    made.iter().try_for_each(|it| server.create(it))?;
    (gone.iter()).try_for_each(|name| server.execute(&sql_function::drop(name)))?;
    let start = Instant::now();
    loop {
        let seen = server.owners(&[])?.in_sql;
        let missing = (made.iter().map(|it| &it.name)).find(|it| !seen.contains_key(*it));
        let Some(name) = missing.or(gone.iter().find(|it| seen.contains_key(*it))) else {
            return Ok(());
        };
        ensure!(
            start.elapsed() < KEEPER_PATIENCE,
            "the server has not heard from Keeper of the change to {name}"
        );
        std::thread::sleep(KEEPER_PAUSE);
    }
}

fn conclude(node: &Node, record: &Record) -> Result<()> {
    let (mut history, now) = (record.history.clone(), node.server.now()?);
    let mut removed = Vec::new();
    if record.home == Home::Files {
        let oldest_use = tidying(node, "its old binaries", oldest_use(node, record))?;
        removed =
            history.needless_executables(&record.installed, now, oldest_use.unwrap_or(Some(0)));
        if !removed.is_empty() {
            (node.disk()?).edit(removed.iter().map(|file| Edit::RemoveExecutable(file)))?;
        }
    } else {
        // The server itself refuses to remove a module that is in use.
        for file in history.needless_executables(&record.installed, now, None) {
            if tidying(node, &file, node.server.remove_module(&file))? == Some(true) {
                removed.push(file);
            }
        }
    }
    (history.executables).retain(|file, _| !removed.contains(file));
    node.write_history(record.home, &history, &record.finished)
}

/// Tidying up never fails a deploy, as for want of a grant. It gives `None` and a warning.
fn tidying<T>(node: &Node, what: &str, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if !error.is::<NoAnswer>() => {
            notice::warning(format!("node {} keeps {what}: {error:#}", node.name));
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// The earliest moment, by the server's clock, whose functions something may still hold.
///
/// A query holds those of its start. A table with a function in its key holds that of the moment
/// when it was created or attached.
fn oldest_use(node: &Node, record: &Record) -> Result<Option<u64>> {
    let declared = record.installed.iter().flat_map(|it| &it.declarations);
    let deployed = declared.filter(|it| record.history.executables.contains_key(&it.executable));
    let (tables, missing_grant) =
        Callers::in_tables(&node.server, deployed, &[Clause::Key, Clause::Projection])?;
    if let Some(grant) = missing_grant {
        bail!("the keys of tables are hidden without the grant {grant}");
    }
    if tables.is_empty() {
        return node.server.oldest_query_start();
    }
    notice::warning(format!(
        "node {}: the keys or indexes of {} may stay on an older build, \
         so old binaries are kept until the server restarts",
        node.name,
        tables.join(", ")
    ));
    node.server.start().map(Some)
}
