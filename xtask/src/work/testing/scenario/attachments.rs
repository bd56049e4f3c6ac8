//! The files that `@file` cells name. They may lie among a scenario's own.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::listing;
use crate::work::testing::fixture::bytes_cell::FILE_KEY;

pub struct Attachments(BTreeSet<PathBuf>);

impl Attachments {
    /// What cannot be read here is reported by the step that needs it.
    pub fn named_under(root: &Path) -> Self {
        let mut named = BTreeSet::new();
        let entries = WalkDir::new(root).follow_links(true).into_iter().flatten();
        for path in entries.map(walkdir::DirEntry::into_path) {
            let is = |extension| listing::has_extension(&path, extension);
            let has_cells = is("jsonl") || is("sql") || is("toml");
            let Some(file) = has_cells.then(|| File::open(&path).ok()).flatten() else {
                continue;
            };
            for line in BufReader::new(file).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                let names = match is("toml") {
                    true => names_in(&line.replace("\\\"", "\"")),
                    false => names_in(&line),
                };
                let directory = path.parent().unwrap_or(root);
                let paths = names.iter().map(|name| directory.join(name));
                named.extend(paths.filter_map(|path| path.canonicalize().ok()));
            }
        }
        Self(named)
    }

    /// Whether this is a named file, or a directory of nothing else.
    pub fn cover(&self, path: &Path) -> bool {
        if self.0.is_empty() {
            return false;
        }
        match listing::entries(path) {
            Ok(entries) => !entries.is_empty() && entries.iter().all(|entry| self.cover(entry)),
            Err(_) => path.canonicalize().is_ok_and(|path| self.0.contains(&path)),
        }
    }
}

fn names_in(line: &str) -> Vec<String> {
    if !line.contains('@') {
        return Vec::new();
    }
    let name = |after_key: &str| {
        let value = after_key
            .strip_prefix('"')?
            .trim_start()
            .strip_prefix(':')?;
        let mut values = serde_json::Deserializer::from_str(value).into_iter();
        values.next()?.ok()
    };
    line.split(FILE_KEY).skip(1).filter_map(name).collect()
}
