//! The part of the sqllogictest format that the kit runs.

use std::iter::Peekable;

use anyhow::{Context, Result, bail, ensure};

use super::condition::Conditions;
use super::error::ExpectedError;
use super::rows;
use crate::work::sql::lexing;
use crate::work::testing::fixture::{self, CellContext};

pub const DELIMITER: &str = "----";
pub const RECORDS: &str = "`query`, `query error`, `statement ok` or `statement error`";
const UNSUPPORTED: [&str; 9] = [
    "connection",
    "control",
    "halt",
    "hash-threshold",
    "include",
    "let",
    "sleep",
    "subtest",
    "system",
];

pub struct Case {
    /// Counted from 1.
    pub line: usize,
    /// As written.
    pub sql: String,
    /// With its cells encoded.
    pub query: String,
    pub expected: Expected,
    pub conditions: Conditions,
}

pub enum Expected {
    Success,
    Rows(rows::ExpectedRows),
    Error(ExpectedError),
}

/// An error starts with its line number.
pub fn parse(text: &str, context: CellContext<'_>) -> Result<Vec<Case>> {
    let bare = text.lines().map(|line| match line.trim() {
        bare @ ("" | DELIMITER) => bare,
        _ => line,
    });
    let mut lines = (1..).zip(bare).peekable();
    let (mut cases, mut conditions, mut last_line) = (Vec::new(), Conditions::default(), 0);
    while let Some((line, text)) = lines.next() {
        let words: Vec<&str> = text.split_whitespace().collect();
        match words[..] {
            [] => continue,
            [first, ..] if first.starts_with('#') => continue,
            [keyword @ ("onlyif" | "skipif"), ref label @ ..] => {
                conditions.add(keyword, &label.join(" ")).context(line)?;
            }
            ["statement" | "query", ..] => {
                let (sql, expected) = record(&words, &mut lines).context(line)?;
                cases.push(Case {
                    line,
                    query: fixture::encode_cells_in(&sql, context).context(line)?,
                    sql,
                    expected,
                    conditions: std::mem::take(&mut conditions),
                });
            }
            [keyword, ..] if UNSUPPORTED.contains(&keyword) => {
                bail!("{line}: `{keyword}` is not supported; a record is {RECORDS}")
            }
            _ => bail!(
                "{line}: invalid line: {text:?}; a record starts with {RECORDS}, \
                 and ends at the first blank line"
            ),
        }
        last_line = line;
    }
    ensure!(
        conditions.is_empty(),
        "{last_line}: no record follows this condition"
    );
    Ok(cases)
}

fn record<'a>(
    header: &[&str],
    lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
) -> Result<(String, Expected)> {
    let sql = take_until(lines, |line| line.is_empty() || line == DELIMITER)?.join("\n");
    ensure!(
        lexing::tokens(&sql).next().is_some(),
        "the SQL must follow on the next line"
    );
    let has_results = lines.next_if(|(_, line)| *line == DELIMITER).is_some();
    let expected = match header {
        [_, "error"] if has_results => Expected::Error(ExpectedError::Text(error_text(lines))),
        [_, "error", ..] | ["statement", "ok"] if has_results => {
            bail!("this record takes nothing under `{DELIMITER}`")
        }
        [_, "error", pattern @ ..] => Expected::Error(ExpectedError::pattern(&pattern.join(" "))?),
        ["statement", "ok"] => Expected::Success,
        ["statement", "count", ..] => bail!("`statement count` is not supported: query count()"),
        ["query", options @ ..] => {
            let letters = options.first().copied().unwrap_or_default();
            // Capitals only, else `query rowsort` would read as seven columns.
            ensure!(
                letters.chars().all(|c| c.is_ascii_uppercase() || c == '?'),
                "write a capital for each column first, as in `query IT rowsort`"
            );
            let any_order = match options {
                [] | [_] | [_, "nosort"] => false,
                [_, "rowsort"] => true,
                _ => bail!("only `rowsort` or `nosort` may follow the column letters"),
            };
            let rows = take_until(lines, str::is_empty)?;
            Expected::Rows(rows::ExpectedRows {
                rows: rows.into_iter().map(str::to_owned).collect(),
                any_order,
                letters: letters.len(),
            })
        }
        _ => bail!(
            "invalid line: {:?}; a record is {RECORDS}",
            header.join(" ")
        ),
    };
    Ok((sql, expected))
}

fn take_until<'a>(
    lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>,
    is_end: impl Fn(&str) -> bool,
) -> Result<Vec<&'a str>> {
    let mut taken = Vec::new();
    while let Some((_, line)) = lines.next_if(|(_, line)| !is_end(line)) {
        // A missing blank line would hide the next record from the run, and `--bless` would delete it.
        ensure!(
            !rows::is_syntax(line),
            "this record runs into the next: put a blank line between them"
        );
        taken.push(line);
    }
    Ok(taken)
}

/// It may hold a blank line, so two of them end it.
fn error_text<'a>(lines: &mut Peekable<impl Iterator<Item = (usize, &'a str)>>) -> String {
    let mut text = Vec::new();
    while let Some((_, line)) = lines.next() {
        if line.is_empty() && lines.peek().is_none_or(|(_, next)| next.is_empty()) {
            break;
        }
        text.push(line);
    }
    text.join("\n").trim().to_owned()
}
