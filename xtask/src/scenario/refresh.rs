//! Refreshable materialized views, awaited by their state: 24.8 has no `SYSTEM WAIT VIEW`.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::client::{Client, ServerError};
use crate::fixture::Table;

const TIMEOUT: Duration = Duration::from_secs(600);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

struct View {
    table: Table,
    is_running: bool,
    exception: String,
}

/// Refreshes every view, after those that it depends on, and waits for each.
pub fn refresh_all(client: &Client) -> Result<()> {
    for View { table, .. } in settled(client)? {
        client.execute(&format!("SYSTEM REFRESH VIEW {}", table.sql()))?;
        for view in settled(client)? {
            if view.table == table && !view.exception.is_empty() {
                let message = format!("refreshing {table} failed: {}", view.exception);
                return Err(ServerError { message }.into());
            }
        }
    }
    Ok(())
}

/// Waits for refreshes that are under way, whose calls would be counted as someone else's.
pub fn settle(client: &Client) -> Result<()> {
    settled(client).map(drop)
}

fn settled(client: &Client) -> Result<Vec<View>> {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        let views = views(client)?;
        let Some(running) = views.iter().find(|view| view.is_running) else {
            return Ok(views);
        };
        ensure!(
            Instant::now() < deadline,
            "{} is still refreshing after {} s",
            running.table,
            TIMEOUT.as_secs()
        );
        std::thread::sleep(POLL_INTERVAL);
    }
}

fn views(client: &Client) -> Result<Vec<View>> {
    let rows: Vec<(String, String, String, String)> = client
        .rows("SELECT database, view, status, exception FROM system.view_refreshes ORDER BY ALL")?;
    let view = |(database, name, status, exception): (String, String, String, String)| View {
        table: Table { database, name },
        is_running: matches!(status.as_str(), "Running" | "Scheduling"),
        exception,
    };
    Ok(rows.into_iter().map(view).collect())
}
