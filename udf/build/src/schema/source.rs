//! Finds and parses `.proto` files.

use std::fs;
use std::path::{Path, PathBuf};

use prost_types::FileDescriptorProto;
use walkdir::WalkDir;

use super::editions;
use crate::Error;

/// What one file says of itself, whatever its imports hold.
pub struct Outline {
    pub package: String,
    pub imports: Vec<String>,
}

impl Outline {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (file, _) = parse(path)?;
        Ok(Self {
            package: file.package().to_owned(),
            imports: file.dependency,
        })
    }
}

/// The names by which the files under `directory` are imported, in order. Hidden ones are left out.
pub fn files_under(directory: &Path) -> Result<Vec<String>, Error> {
    let mut names = Vec::new();
    let entries = WalkDir::new(directory)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    for entry in entries
        .filter_entry(|it| it.depth() == 0 || !it.file_name().to_string_lossy().starts_with('.'))
    {
        let entry = entry.map_err(Error::new)?;
        if entry.file_type().is_file() && entry.path().extension().is_some_and(|it| it == "proto") {
            let name = entry.path().strip_prefix(directory).map_err(Error::new)?;
            names.push(name.to_string_lossy().into_owned());
        }
    }
    Ok(names)
}

pub fn find_in(directories: &[PathBuf], name: &str) -> Option<PathBuf> {
    let mut paths = directories.iter().map(|directory| directory.join(name));
    paths.find(|path| path.is_file())
}

/// Also says whether the file is of an edition.
pub(super) fn parse(path: &Path) -> Result<(FileDescriptorProto, bool), Error> {
    let bytes = fs::read(path).map_err(|error| Error::in_file(path, None, error))?;
    let text = str::from_utf8(&bytes)
        .map_err(|error| Error::at(path, &bytes, error.valid_up_to(), "this is not UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let lowered = editions::as_proto2(path, &text)?;
    let text = lowered.as_ref().unwrap_or(&text);
    let file = protox_parse::parse("", text).map_err(|error| {
        let offset = error.span().map_or(text.len(), |span| span.start);
        Error::at(path, text.as_bytes(), offset, error)
    })?;
    Ok((file, lowered.is_some()))
}
