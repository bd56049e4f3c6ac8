//! Runs test files against a server, each in an empty database and a session of its own.

use anyhow::{Context, Result};
use sqllogictest::ExpectedError;

use super::rows;
use super::script::{Case, Expected, Script};
use crate::system::wording;
use crate::work::engine::worker_files::PrintedTail;
use crate::work::sql;
use crate::work::sql::client::{Client, ServerError};

const DATABASE: &str = "test";
const DIFF_LINES: usize = 60;

pub struct Runner<'a> {
    client: &'a Client,
    bless: bool,
    /// What `onlyif` and `skipif` can name.
    labels: [String; 2],
    initial_databases: Vec<(String,)>,
    printed: PrintedTail,
}

#[derive(Default)]
pub struct Report {
    pub passed: usize,
    pub blessed: usize,
    pub skipped: usize,
    pub failures: Vec<Failure>,
    /// What the functions printed meanwhile.
    pub printed: String,
}

pub struct Failure {
    pub line: usize,
    pub message: String,
}

enum Verdict {
    Passed,
    OtherRows { actual: Vec<String>, diff: String },
    Failed(String),
}

impl<'a> Runner<'a> {
    pub fn new(client: &'a Client, bless: bool) -> Result<Self> {
        let version = client.text("SELECT version()")?;
        let release: Vec<&str> = version.split('.').take(2).collect();
        Ok(Self {
            client,
            bless,
            labels: ["clickhouse".to_owned(), release.join(".")],
            initial_databases: client.rows("SHOW DATABASES")?,
            printed: PrintedTail::default(),
        })
    }

    pub fn run(&mut self, script: &Script) -> Result<Report> {
        self.client
            .execute(&format!("CREATE DATABASE {DATABASE}"))?;
        let session = self.client.with("session_id", &script.name);
        session.execute(&format!("USE {DATABASE}"))?;

        let mut report = Report::default();
        let mut blessed = Vec::new();
        for (position, case) in script.cases.iter().enumerate() {
            if !case.runs_on(&self.labels) {
                report.skipped += 1;
                continue;
            }
            let verdict = judge(case, &session);
            let reason = match verdict.with_context(|| format!("{}:{}", script.name, case.line))? {
                Verdict::Passed => {
                    report.passed += 1;
                    continue;
                }
                Verdict::OtherRows { actual, .. } if self.bless => {
                    blessed.push((case, actual));
                    continue;
                }
                Verdict::OtherRows { diff, .. } => format!("the rows differ\n{diff}"),
                Verdict::Failed(reason) => reason,
            };
            report.failures.push(Failure {
                line: case.line,
                message: format!("{}\nin: {}", reason.trim_end(), case.sql),
            });
            // What follows depends on it.
            if matches!(case.expected, Expected::Success) {
                report.skipped += script.cases.len() - position - 1;
                break;
            }
        }
        report.blessed = blessed.len();
        if !blessed.is_empty() {
            script.bless(&blessed)?;
        }
        report.printed = self.printed.read(self.client)?;
        self.drop_new_databases()?;
        Ok(report)
    }

    fn drop_new_databases(&self) -> Result<()> {
        for database in self.client.rows::<(String,)>("SHOW DATABASES")? {
            if !self.initial_databases.contains(&database) {
                let name = sql::identifier(&database.0);
                self.client
                    .with("check_table_dependencies", 0)
                    .execute(&format!("DROP DATABASE {name} SYNC"))?;
            }
        }
        Ok(())
    }
}

/// An `Err` is about reaching the server, and never passes for an expected error.
fn judge(case: &Case, session: &Client) -> Result<Verdict> {
    let answer = match session.bytes(&case.query) {
        Ok(result) => Ok(result),
        Err(error) => Err(error.downcast::<ServerError>()?.message),
    };
    Ok(match (&case.expected, answer) {
        (Expected::Success, Ok(_)) => Verdict::Passed,
        (Expected::Rows { rows, any_order }, Ok(result)) => {
            compare(rows, rows::from_tab_separated(&result), *any_order)
        }
        (Expected::Error(_), Ok(_)) => Verdict::Failed("it succeeded, but should fail".to_owned()),
        (Expected::Error(expected), Err(message)) if matches(expected, &message) => Verdict::Passed,
        (Expected::Error(expected), Err(message)) => Verdict::Failed(format!(
            "the error differs\nexpected: {expected}\nactual:   {message}"
        )),
        (_, Err(message)) => Verdict::Failed(format!("it failed\n{message}")),
    })
}

fn matches(expected: &ExpectedError, message: &str) -> bool {
    match expected {
        // A whole message is never the same twice: it names the version and temporary paths.
        ExpectedError::Multiline(text) => message.contains(text),
        other => other.is_match(message, None),
    }
}

fn compare(expected: &[String], mut actual: Vec<String>, any_order: bool) -> Verdict {
    let text = |rows: &[String]| {
        let mut lines: Vec<String> = rows
            .iter()
            .map(|row| rows::normalized(row) + "\n")
            .collect();
        if any_order {
            lines.sort();
        }
        lines.concat()
    };
    let (old, new) = (text(expected), text(&actual));
    if old == new {
        return Verdict::Passed;
    }
    if any_order {
        actual.sort();
    }
    let diff = wording::diff(&old, &new, "expected", "actual");
    let mut lines = diff.split_inclusive('\n');
    let mut diff: String = lines.by_ref().take(DIFF_LINES).collect();
    if let more @ 1.. = lines.count() {
        diff += &format!("... and {more} more lines");
    }
    Verdict::OtherRows { actual, diff }
}
