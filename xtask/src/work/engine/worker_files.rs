//! What workers leave under `user_files_path`, read by SQL so that it works on every engine.

use std::collections::BTreeMap;

use anyhow::Result;

use super::config::WORKER_DIR;
use crate::work::sql;
use crate::work::sql::client::Client;

const SETTINGS: &str =
    "SETTINGS storage_file_read_method = 'pread', engine_file_skip_empty_files = 1";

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
         FROM file('{WORKER_DIR}/*.{extension}', {format}) GROUP BY function {SETTINGS}"
    ))?;
    Ok(rows.into_iter().collect())
}

/// Follows what the functions print.
#[derive(Default)]
pub struct PrintedTail {
    /// The bytes read so far, by file name.
    offsets: BTreeMap<String, usize>,
}

impl PrintedTail {
    const MOST_LINES: usize = 200;

    /// The lines since the last call, each after its function's name.
    pub fn read(&mut self, client: &Client) -> Result<String> {
        let sizes: Vec<(String, usize)> = client.rows(&format!(
            "SELECT _file, _size FROM file('{WORKER_DIR}/*.log', One) ORDER BY _file {SETTINGS}"
        ))?;
        let mut shown = String::new();
        for (file, size) in sizes {
            let offset = self.offsets.entry(file.clone()).or_default();
            if size == *offset {
                continue;
            } else if size < *offset {
                // The worker has begun a new file.
                *offset = 0;
            }
            let new = client.bytes(&format!(
                "SELECT substring(value, {})
                 FROM file('{WORKER_DIR}/*.log', RawBLOB, 'value String')
                 WHERE _file = {} {SETTINGS} FORMAT RawBLOB",
                *offset + 1,
                sql::string(&file)
            ))?;
            *offset += new.len();
            let function = file.trim_end_matches(".log");
            let text = String::from_utf8_lossy(&new);
            let left_out = text.lines().count().saturating_sub(Self::MOST_LINES);
            if left_out > 0 {
                shown += &format!("[{function}] ({left_out} earlier lines not shown)\n");
            }
            for line in text.lines().skip(left_out) {
                shown += &format!("[{function}] {line}\n");
            }
        }
        Ok(shown)
    }
}
