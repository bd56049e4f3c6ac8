//! SQL tests: sqllogictest files, which hold queries with their expected rows or error.

mod condition;
mod error;
mod parser;
mod rows;
mod runner;
mod script;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

pub use runner::{Report, Runner};
pub use script::Script;

use crate::system::notice;
use crate::work::project::Project;
use crate::work::testing::fixture::Protos;

const DEFAULT_DIR: &str = "tests/sql";
const EXTENSION: &str = "slt";

/// Reads every file whose path contains `filter`, so that a bad one is refused before any build.
pub fn find(project: &Project, filter: Option<&str>) -> Result<Vec<Script>> {
    let configured = project.settings.sql_tests.as_deref();
    let directory = project
        .root
        .join(configured.unwrap_or(DEFAULT_DIR.as_ref()));
    let shown = project.relative(&directory).display();
    ensure!(
        directory.is_dir(),
        "there is no directory {shown}: put .{EXTENSION} files there, \
         or name another in the setting `sql-tests`"
    );
    let mut paths = Vec::new();
    let entries = WalkDir::new(&directory)
        .min_depth(1)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    for entry in entries {
        let path = entry.context("cannot list the SQL tests")?.into_path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension == EXTENSION {
            paths.push(path);
        } else if extension == "sql" || extension == "test" {
            let path = project.relative(&path).display();
            notice::warning(format!("{path} is not run: a test ends in .{EXTENSION}"));
        }
    }
    ensure!(!paths.is_empty(), "{shown} has no .{EXTENSION} file");

    let protos = Protos::of(project);
    paths
        .into_iter()
        .map(|path| (project.relative(&path).display().to_string(), path))
        .filter(|(name, _)| filter.is_none_or(|filter| name.contains(filter)))
        .map(|(name, path)| Script::read(path, name, &protos))
        .collect()
}
