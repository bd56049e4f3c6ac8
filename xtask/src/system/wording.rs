//! Pieces of messages.

use std::path::Path;

pub fn diff(old: &str, new: &str, old_name: &str, new_name: &str) -> String {
    similar::TextDiff::from_lines(old, new)
        .unified_diff()
        .header(old_name, new_name)
        .to_string()
}

/// `; did you mean "x"?` for the closest candidate, or nothing when none is close.
pub fn suggestion(typed: &str, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(typed, candidate.as_ref()), candidate))
        .filter(|(similarity, _)| *similarity > 0.8)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, candidate)| format!("; did you mean {:?}?", candidate.as_ref()))
        .unwrap_or_default()
}

/// The end of a log, indented to follow an error.
pub fn last_lines(log: &str, count: usize) -> String {
    let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(count)..]
        .iter()
        .map(|line| format!("\n    {line}"))
        .collect()
}

/// A path as one word of a shell command that the user may paste.
pub fn shell_word(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}
