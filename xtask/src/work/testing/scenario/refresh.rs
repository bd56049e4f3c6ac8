//! Refreshable materialized views, awaited by their state: 24.8 has no `SYSTEM WAIT VIEW`.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::work::sql;
use crate::work::sql::client::{Client, ServerError};
use crate::work::testing::fixture::Table;

const TIMEOUT: Duration = Duration::from_secs(600);
const TIME_TO_START: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A row of `system.view_refreshes`.
#[derive(Deserialize)]
struct View {
    database: String,
    view: String,
    status: String,
    exception: String,
    /// Only on 24.8, whose status does not yet show a refresh when the request for it returns.
    refresh_count: Option<u64>,
}

/// Refreshes every view that is not stopped, after those that it `DEPENDS ON`, and waits for each.
pub fn refresh_all(client: &Client) -> Result<()> {
    let mut waiting = Vec::new();
    for view in wait(client, |_| false)? {
        if view.status != "Disabled" {
            waiting.push((view.table(), dependencies(client, &view.table())?));
        }
    }
    while !waiting.is_empty() {
        let is_waiting = |table: &Table| waiting.iter().any(|(other, _)| other == table);
        let ready = waiting
            .iter()
            .position(|(_, needs)| !needs.iter().any(is_waiting));
        refresh(client, &waiting.remove(ready.unwrap_or(0)).0)?;
    }
    Ok(())
}

/// Stops each view's clock, and waits for refreshes that are under way: else their calls would be
/// counted as another query's. `SYSTEM STOP VIEWS` would also hold back the ones that dbt asks for.
pub fn hold_schedules(client: &Client) -> Result<()> {
    let now = sql::string(&client.text("SELECT now()")?);
    for view in views(client)? {
        let view = view.table().sql();
        client.execute(&format!("SYSTEM TEST VIEW {view} SET FAKE TIME {now}"))?;
    }
    wait(client, |_| false).map(drop)
}

fn refresh(client: &Client, table: &Table) -> Result<()> {
    let find = |views: Vec<View>| views.into_iter().find(|view| view.table() == *table);
    let before = find(wait(client, |_| false)?);
    let count = before.as_ref().and_then(|view| view.refresh_count);
    let had_failed = before.is_some_and(|view| !view.exception.is_empty());
    client.execute(&format!("SYSTEM REFRESH VIEW {}", table.sql()))?;
    let requested = Instant::now();
    let is_pending = |view: &View| {
        // A failure is not counted, so a second one can look just like the first.
        let may_be_old = had_failed && requested.elapsed() < TIME_TO_START;
        let is_unchanged = view.refresh_count == count && (view.exception.is_empty() || may_be_old);
        view.table() == *table && count.is_some() && is_unchanged
    };
    match find(wait(client, is_pending)?) {
        Some(View { exception, .. }) if !exception.is_empty() => {
            Err(ServerError::new(&format!("refreshing {table} failed: {exception}")).into())
        }
        _ => Ok(()),
    }
}

fn dependencies(client: &Client, view: &Table) -> Result<Vec<Table>> {
    let definition = client.text(&format!("SHOW CREATE TABLE {} FORMAT TSVRaw", view.sql()))?;
    let (_, list) = definition.split_once("DEPENDS ON ").unwrap_or_default();
    let mut tables = Vec::new();
    for word in list.split_whitespace() {
        tables.push(Table::parse(&word.replace(['`', ','], "")));
        if !word.ends_with(',') {
            break;
        }
    }
    Ok(tables)
}

/// The views, once none is refreshing or pending.
fn wait(client: &Client, is_pending: impl Fn(&View) -> bool) -> Result<Vec<View>> {
    let deadline = Instant::now() + TIMEOUT;
    let is_busy = |view: &&View| matches!(view.status.as_str(), "Running" | "Scheduling");
    loop {
        let views = views(client)?;
        let Some(busy) = views.iter().find(|view| is_busy(view) || is_pending(view)) else {
            return Ok(views);
        };
        ensure!(
            Instant::now() < deadline,
            "{} is still refreshing after {} s",
            busy.table(),
            TIMEOUT.as_secs()
        );
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn views(client: &Client) -> Result<Vec<View>> {
    let rows = client
        .with("output_format_json_quote_64bit_integers", 0)
        .text("SELECT * FROM system.view_refreshes ORDER BY database, view FORMAT JSONEachRow")?;
    Ok(rows
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?)
}

impl View {
    fn table(&self) -> Table {
        Table {
            database: self.database.clone(),
            name: self.view.clone(),
        }
    }
}
