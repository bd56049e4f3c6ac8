//! What workers write down, read by SQL so that it works on every engine.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::config::WORKER_DIR_MACRO;
use crate::system::notice;
use crate::work::sql;
use crate::work::sql::client::{Client, ServerError};

const SETTINGS: &str =
    "SETTINGS storage_file_read_method = 'pread', engine_file_skip_empty_files = 1";

/// How many rows each function has been sent since the server started. One that is absent got none.
pub fn rows_sent(client: &Client) -> Result<BTreeMap<String, u64>> {
    counts(client).context("cannot count the rows that the functions were sent")
}

/// What each function has printed.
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

fn pattern(extension: &str) -> String {
    format!("concat({}, '/*.{extension}')", directory())
}

/// Follows what the functions print.
#[derive(Default)]
pub struct PrintedTail {
    /// The bytes read so far, by file name.
    offsets: BTreeMap<String, usize>,
    has_warned: bool,
}

impl PrintedTail {
    const MOST_LINES: usize = 200;

    /// The lines since the last call, each after its function's name. No result depends on them,
    /// so a server that refuses to read them is worth one warning.
    pub fn read(&mut self, client: &Client) -> Result<String> {
        match self.new_lines(client) {
            Err(error) if error.is::<ServerError>() => {
                if !std::mem::replace(&mut self.has_warned, true) {
                    notice::warning(format!("cannot read what the functions print: {error}"));
                }
                Ok(String::new())
            }
            lines => lines,
        }
    }

    fn new_lines(&mut self, client: &Client) -> Result<String> {
        let logs = pattern("log");
        let sizes: Vec<(String, usize)> = client.rows(&format!(
            "SELECT _file, _size FROM file({logs}, One) ORDER BY _file {SETTINGS}"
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
                 FROM file({logs}, RawBLOB, 'value String')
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
