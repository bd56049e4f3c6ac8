//! What a directory of scenarios holds, in the order that a person would read it.

use std::path::{Path, PathBuf};

use crate::work::testing::problem::Problem;

/// `2-b` comes before `10-a`. Notes and what editors and file managers leave are passed over.
pub fn entries(directory: &Path) -> Result<Vec<PathBuf>, Problem> {
    let mut paths: Vec<PathBuf> = std::fs::read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(|error| Problem::new(directory, None, error))?;
    paths.retain(|path| {
        let name = name(path);
        !(name.starts_with(['.', '#']) || name.ends_with('~') || has_extension(path, "md"))
    });
    paths.sort_by_cached_key(|path| {
        let name = name(path);
        let digits: String = name.chars().take_while(char::is_ascii_digit).collect();
        (digits.parse().unwrap_or(u64::MAX), name)
    });
    Ok(paths)
}

/// A file among them would be a test that never runs, so it is refused.
pub fn directories(
    directory: &Path,
    is_attachment: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, Problem> {
    let mut paths = entries(directory)?;
    paths.retain(|path| !is_attachment(path));
    match paths.iter().find(|path| !path.is_dir()) {
        Some(file) => {
            let message = "this belongs in a step: a directory such as SCENARIO/01-saved";
            Err(Problem::new(file, None, message))
        }
        None => Ok(paths),
    }
}

pub fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

pub fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
