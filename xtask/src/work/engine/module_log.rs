//! What modules write in the server's log: what they print, and at the level `debug` each block's rows.

use std::collections::BTreeMap;

const LOGGER: &str = "WasmUdf";

/// Each function's name with a line that it printed.
pub fn printed(log: &str) -> impl Iterator<Item = (&str, &str)> {
    messages(log, "Information")
}

pub fn rows_sent(log: &str) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for (function, message) in messages(log, "Debug") {
        if let Some(Ok(rows)) = message.strip_suffix(" rows").map(str::parse::<u64>) {
            *counts.entry(function.to_owned()).or_default() += rows;
        }
    }
    counts
}

fn messages<'a>(log: &'a str, level: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let start = format!("{level}> {LOGGER}: ");
    log.lines().filter_map(move |line| {
        line.split_once("} <")?
            .1
            .strip_prefix(&start)?
            .split_once(": ")
    })
}
