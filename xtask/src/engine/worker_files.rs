//! What workers leave under `user_files_path`, read by SQL so that it works on every engine.

use std::collections::BTreeMap;

use anyhow::Result;

use super::config::WORKER_DIR;
use crate::client::Client;

/// How many rows each function has been sent since the server started.
pub fn rows_sent(client: &Client) -> Result<BTreeMap<String, u64>> {
    read(client, "rows", "sum(value)", "TabSeparated, 'value UInt64'")
}

/// What each function has printed.
pub fn printed(client: &Client) -> Result<BTreeMap<String, String>> {
    read(client, "log", "any(value)", "RawBLOB, 'value String'")
}

fn read<T: serde::de::DeserializeOwned>(
    client: &Client,
    extension: &str,
    aggregate: &str,
    format: &str,
) -> Result<BTreeMap<String, T>> {
    let rows = client.rows(&format!(
        "SELECT splitByChar('.', _file)[1] AS function, {aggregate}
         FROM file('{WORKER_DIR}/*.{extension}', {format}) GROUP BY function
         SETTINGS storage_file_read_method = 'pread', engine_file_skip_empty_files = 1"
    ))?;
    Ok(rows.into_iter().collect())
}
