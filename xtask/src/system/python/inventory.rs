//! The list of an environment's files, by which a damaged one is told from a whole one.
//!
//! It is written last, so an interrupted install has none.

use std::fs;
use std::io;
use std::path::Path;

use anyhow::Result;
use walkdir::WalkDir;

use crate::system::files;

const FILE: &str = ".inventory";

pub fn write(environment: &Path) -> Result<()> {
    let mut lines = String::new();
    // Python makes its byte code again by itself.
    let entries = WalkDir::new(environment).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != "__pycache__") {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            let name = entry.path().strip_prefix(environment)?.display();
            lines += &format!("{}\t{name}\n", fingerprint(entry.path())?);
        }
    }
    files::replace(&environment.join(FILE), lines.as_bytes(), files::READABLE)
}

pub fn is_whole(environment: &Path) -> bool {
    let is_as_listed = |line: &str| {
        line.split_once('\t').is_some_and(|(listed, name)| {
            fingerprint(&environment.join(name)).is_ok_and(|found| found == listed)
        })
    };
    fs::read_to_string(environment.join(FILE))
        .is_ok_and(|lines| !lines.is_empty() && lines.lines().all(is_as_listed))
}

/// A file's size, or the name of what a link leads to. The interpreter is a link, and a system's
/// upgrade may leave it dangling or point it at another release.
fn fingerprint(path: &Path) -> io::Result<String> {
    let metadata = fs::symlink_metadata(path)?;
    if !metadata.is_symlink() {
        return Ok(metadata.len().to_string());
    }
    let target = fs::canonicalize(path)?;
    Ok(target.file_name().unwrap_or_default().display().to_string())
}
