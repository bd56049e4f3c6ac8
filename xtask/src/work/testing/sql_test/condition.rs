//! `onlyif` and `skipif`. A label that can never match would switch a test off unseen.

use anyhow::{Result, ensure};

const CLICKHOUSE: &str = "clickhouse";
/// A file may be shared with these.
const OTHER_DATABASES: [&str; 7] = [
    "duckdb",
    "mssql",
    "mysql",
    "oracle",
    "postgres",
    "postgresql",
    "sqlite",
];

#[derive(Default)]
pub struct Conditions {
    only: Vec<String>,
    skipped: Vec<String>,
}

impl Conditions {
    pub fn add(&mut self, keyword: &str, label: &str) -> Result<()> {
        ensure!(
            is_version(label) || label == CLICKHOUSE || OTHER_DATABASES.contains(&label),
            "`{keyword}` takes a ClickHouse version as YEAR.MONTH, such as 26.11, and not {label:?}"
        );
        match keyword {
            "onlyif" => self.only.push(label.to_owned()),
            _ => self.skipped.push(label.to_owned()),
        }
        let versions = self.only.iter().filter(|label| is_version(label));
        let is_possible = |version: &String| {
            !self.skipped.contains(version) && versions.clone().all(|other| other == version)
        };
        ensure!(
            versions.clone().all(is_possible),
            "no version meets all of this record's conditions"
        );
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.only.is_empty() && self.skipped.is_empty()
    }

    /// `release` is like `26.11`.
    pub fn allow(&self, release: &str) -> bool {
        let applies = |label: &String| label == CLICKHOUSE || label == release;
        self.only.iter().all(applies) && !self.skipped.iter().any(applies)
    }
}

fn is_version(label: &str) -> bool {
    let (year, month) = label.split_once('.').unwrap_or_default();
    let is = |text: &str, mut range: std::ops::Range<u8>| range.any(|n| n.to_string() == text);
    is(year, 18..100) && is(month, 1..13)
}
