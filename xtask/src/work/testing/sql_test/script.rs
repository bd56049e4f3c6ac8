//! One test file, and how `--bless` rewrites it.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};

use super::parser::{self, Case, DELIMITER, RECORDS};
use crate::system::files;
use crate::work::testing::fixture::{CellContext, Protos};

pub struct Script {
    /// The path from the project's root.
    pub name: String,
    pub cases: Vec<Case>,
    pub path: PathBuf,
    text: String,
}

impl Script {
    pub(super) fn read(path: PathBuf, name: String, protos: &Protos) -> Result<Self> {
        let text = files::read_text(&path)?;
        let cases = parser::parse(&text, CellContext::of_file(&path, protos))
            .map_err(|error| anyhow!("{name}:{error:#}"))?;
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
            let replaced = result_lines(case, &old);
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

/// From the delimiter, if there is one, to the end of the record.
fn result_lines(case: &Case, lines: &[&str]) -> Range<usize> {
    let start = case.line + case.sql.lines().count();
    let record = lines[start..]
        .iter()
        .take_while(|line| !line.trim().is_empty());
    start..start + record.count()
}
