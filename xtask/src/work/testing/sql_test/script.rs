//! One test file. The `sqllogictest` crate parses it. Its runner is not used: that one stops at
//! the first difference, reformats the files that it updates, and runs shell commands.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sqllogictest::{
    ColumnType, Condition, ExpectedError, ParseErrorKind, QueryExpect, Record, SortMode,
    StatementExpect,
};

use super::rows;
use crate::system::files;
use crate::work::sql::lexing;
use crate::work::testing::fixture::{self, Protos};

const DELIMITER: &str = "----";
const RECORDS: &str = "`query`, `query error`, `statement ok` or `statement error`";

pub struct Script {
    /// The path from the project's root.
    pub name: String,
    pub cases: Vec<Case>,
    pub path: PathBuf,
    text: String,
}

pub struct Case {
    /// Counted from 1.
    pub line: usize,
    /// As written.
    pub sql: String,
    /// With its messages encoded.
    pub query: String,
    pub expected: Expected,
    conditions: Vec<Condition>,
}

pub enum Expected {
    Success,
    Rows { rows: Vec<String>, any_order: bool },
    Error(ExpectedError),
}

/// Capitals only, else `query rowsort` would read as seven columns.
#[derive(Clone, Debug, PartialEq, Eq)]
struct TypeLetter(char);

impl ColumnType for TypeLetter {
    fn from_char(letter: char) -> Option<Self> {
        (letter.is_ascii_uppercase() || letter == '?').then_some(Self(letter))
    }

    fn to_char(&self) -> char {
        self.0
    }
}

impl Script {
    pub(super) fn read(path: PathBuf, name: String, protos: &Protos) -> Result<Self> {
        let text = files::read_text(&path)?;
        let cases = parse(&text, protos).map_err(|error| anyhow!("{name}:{error:#}"))?;
        ensure!(!cases.is_empty(), "{name} has no {RECORDS} record");
        Ok(Self {
            name,
            cases,
            path,
            text,
        })
    }

    /// Writes these rows under their queries, and leaves every other line as it is.
    pub(super) fn bless(&self, results: &[(&Case, Vec<String>)]) -> Result<()> {
        ensure!(
            files::read_text(&self.path)? == self.text,
            "{} was edited during the run: run --bless again",
            self.name
        );
        let old: Vec<&str> = self.text.lines().collect();
        let mut new = Vec::new();
        let mut copied = 0;
        for (case, rows) in results {
            let replaced = case.result_lines(&old);
            new.extend(&old[copied..replaced.start]);
            new.push(DELIMITER);
            new.extend(rows.iter().map(String::as_str));
            copied = replaced.end;
        }
        new.extend(&old[copied..]);
        let text = new.join("\n") + "\n";
        files::replace(&self.path.canonicalize()?, text.as_bytes(), files::READABLE)
    }
}

impl Case {
    pub fn runs_on(&self, labels: &[String]) -> bool {
        self.conditions.iter().all(|condition| match condition {
            Condition::OnlyIf { label } => labels.contains(label),
            Condition::SkipIf { label } => !labels.contains(label),
        })
    }

    /// From the delimiter, if there is one, to the end of the record.
    fn result_lines(&self, lines: &[&str]) -> Range<usize> {
        let start = self.line + self.sql.lines().count();
        let record = lines[start..]
            .iter()
            .take_while(|line| !line.trim().is_empty());
        start..start + record.count()
    }
}

/// An error starts with its line number.
fn parse(text: &str, protos: &Protos) -> Result<Vec<Case>> {
    // The parser knows a record's end and its delimiter only without blanks around them.
    let lines: Vec<&str> = text
        .lines()
        .map(|line| match line.trim() {
            bare @ ("" | DELIMITER) => bare,
            _ => line,
        })
        .collect();
    let records = sqllogictest::parse::<TypeLetter>(&lines.join("\n")).map_err(|error| {
        let hint = match error.kind() {
            ParseErrorKind::InvalidType(_) => {
                "; write a capital for each column first, as in `query IT rowsort`".to_owned()
            }
            ParseErrorKind::InvalidErrorMessage(_) => {
                "; it is a regular expression, so write `\\(` for `(`".to_owned()
            }
            ParseErrorKind::InvalidLine(_) => {
                format!("; a record starts with {RECORDS}, and ends at the first blank line")
            }
            _ => String::new(),
        };
        anyhow!("{}: {}{hint}", error.location().line(), error.kind())
    })?;

    let mut cases = Vec::new();
    for record in records {
        let (line, conditions, sql, expected) = match record {
            Record::Comment(_) | Record::Newline | Record::Condition(_) => continue,
            Record::Statement {
                loc,
                conditions,
                sql,
                expected,
                retry: None,
                ..
            } => (loc.line(), conditions, sql, of_statement(expected)),
            Record::Query {
                loc,
                conditions,
                sql,
                expected,
                retry: None,
                ..
            } => (loc.line(), conditions, sql, of_query(expected)),
            other => return Err(unsupported(&other, &lines)),
        };
        let case = expected.and_then(|expected| {
            ensure_whole(&sql, &expected)?;
            Ok(Case {
                line: line as usize,
                query: fixture::encode_cells_in(&sql, protos)?,
                sql,
                expected,
                conditions,
            })
        });
        cases.push(case.context(line)?);
    }
    Ok(cases)
}

fn of_statement(expected: StatementExpect) -> Result<Expected> {
    match expected {
        StatementExpect::Ok => Ok(Expected::Success),
        StatementExpect::Error(error) => Ok(Expected::Error(error)),
        StatementExpect::Count(_) => bail!("`statement count` is not supported: query count()"),
    }
}

fn of_query(expected: QueryExpect<TypeLetter>) -> Result<Expected> {
    match expected {
        QueryExpect::Error(error) => Ok(Expected::Error(error)),
        QueryExpect::Results {
            label: None,
            sort_mode: sort_mode @ (None | Some(SortMode::NoSort | SortMode::RowSort)),
            results,
            ..
        } => Ok(Expected::Rows {
            rows: results,
            any_order: sort_mode == Some(SortMode::RowSort),
        }),
        QueryExpect::Results { .. } => {
            bail!("only `rowsort` or `nosort` may follow the column letters")
        }
    }
}

/// A missing blank line would hide the next record from the run, and `--bless` would delete it.
fn ensure_whole(sql: &str, expected: &Expected) -> Result<()> {
    ensure!(
        !sql.starts_with('\n') && lexing::tokens(sql).next().is_some(),
        "the SQL must follow on the next line"
    );
    let rows = match expected {
        Expected::Rows { rows, .. } => rows.as_slice(),
        _ => &[],
    };
    let mut lines = sql.lines().chain(rows.iter().map(String::as_str));
    ensure!(
        !lines.any(rows::is_syntax),
        "this record runs into the next: put a blank line between them"
    );
    Ok(())
}

/// Not every kind of record knows its place, so this looks for its first word.
fn unsupported(record: &Record<TypeLetter>, lines: &[&str]) -> anyhow::Error {
    let text = record.to_string();
    let keyword = match record {
        Record::Statement { .. } | Record::Query { .. } => "retry",
        _ => text.split_whitespace().next().unwrap_or("connection"),
    };
    let line = match record {
        Record::Statement { loc, .. } | Record::Query { loc, .. } => loc.line() as usize,
        _ => {
            let starts = |line: &&str| line.trim_start().starts_with(keyword);
            lines.iter().position(starts).unwrap_or_default() + 1
        }
    };
    anyhow!("{line}: `{keyword}` is not supported; a record is {RECORDS}")
}
