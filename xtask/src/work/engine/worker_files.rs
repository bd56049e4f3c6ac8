//! What workers write down, read by SQL so that it works on every engine.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::config::WORKER_DIR_MACRO;
use crate::work::sql::client::Client;

pub(super) const SETTINGS: &str =
    "SETTINGS storage_file_read_method = 'pread', engine_file_skip_empty_files = 1";

/// How many rows each function has been sent since the server started. One that is absent got none.
pub fn rows_sent(client: &Client) -> Result<BTreeMap<String, u64>> {
    counts(client).context("cannot count the rows that the functions were sent")
}

/// What each function has printed.
#[cfg(feature = "testing")]
pub fn printed(client: &Client) -> Result<BTreeMap<String, String>> {
    counts(client)
        .and_then(|_| read(client, "log", "any(value)", "RawBLOB, 'value String'"))
        .context("cannot read what the functions printed")
}

/// `file()` takes a directory that is missing for an empty one. But loading a bundle calls a
/// worker, so there is always a count where workers can write and the server can read.
fn counts(client: &Client) -> Result<BTreeMap<String, u64>> {
    let counts = read(client, "rows", "sum(value)", "TabSeparated, 'value UInt64'")?;
    ensure!(
        !counts.is_empty(),
        "no worker has written to {}",
        client.text(&format!("SELECT {} FORMAT TSVRaw", directory()))?
    );
    Ok(counts)
}

fn read<T: serde::de::DeserializeOwned>(
    client: &Client,
    extension: &str,
    aggregate: &str,
    format: &str,
) -> Result<BTreeMap<String, T>> {
    let rows = client.rows(&format!(
        "SELECT splitByChar('.', _file)[1] AS function, {aggregate}
         FROM file({}, {format}) GROUP BY function {SETTINGS}",
        pattern(extension)
    ))?;
    Ok(rows.into_iter().collect())
}

fn directory() -> String {
    format!("getMacro('{WORKER_DIR_MACRO}')")
}

pub(super) fn pattern(extension: &str) -> String {
    format!("concat({}, '/*.{extension}')", directory())
}
