//! What the functions print, for people to read.

use std::collections::BTreeMap;

use anyhow::Result;

use super::worker_files::{SETTINGS, pattern};
use super::{Server, module_log};
use crate::system::notice;
use crate::work::sql;
use crate::work::sql::client::{Client, ServerError};

const MOST_LINES: usize = 200;

/// Follows what the functions print.
#[derive(Default)]
pub struct PrintedTail {
    /// The bytes read so far, by file name.
    offsets: BTreeMap<String, usize>,
    /// How many lines modules had printed at the last call.
    module_lines: usize,
    has_warned: bool,
}

impl PrintedTail {
    /// The lines since the last call, each after its function's name. No result depends on them,
    /// so a server that refuses to read them is worth one warning.
    pub fn read(&mut self, server: &Server) -> Result<String> {
        if let Some(log) = server.module_log()? {
            return Ok(self.new_module_lines(&log));
        }
        match self.new_lines(server.client()) {
            Err(error) if error.is::<ServerError>() => {
                if !std::mem::replace(&mut self.has_warned, true) {
                    notice::warning(format!("cannot read what the functions print: {error}"));
                }
                Ok(String::new())
            }
            lines => lines,
        }
    }

    fn new_module_lines(&mut self, log: &str) -> String {
        let lines = Vec::from_iter(module_log::printed(log));
        // With fewer than before, the server has begun a new file.
        let new = lines
            .get(std::mem::replace(&mut self.module_lines, lines.len())..)
            .unwrap_or(&lines);
        let runs = new.chunk_by(|left, right| left.0 == right.0);
        runs.map(|run| show(run[0].0, &Vec::from_iter(run.iter().map(|it| it.1))))
            .collect()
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
            let text = String::from_utf8_lossy(&new);
            shown += &show(file.trim_end_matches(".log"), &Vec::from_iter(text.lines()));
        }
        Ok(shown)
    }
}

fn show(function: &str, lines: &[&str]) -> String {
    let (left_out, last) = lines.split_at(lines.len().saturating_sub(MOST_LINES));
    let mut shown = match left_out.len() {
        0 => String::new(),
        count => format!("[{function}] ({count} earlier lines not shown)\n"),
    };
    shown.extend(last.iter().map(|line| format!("[{function}] {line}\n")));
    shown
}
