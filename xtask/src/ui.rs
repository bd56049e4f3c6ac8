//! What the kit says. Progress and errors go to stderr; `console` honours `NO_COLOR`.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use console::style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn progress(message: impl Display) {
    eprint!("{}", progress_line(message));
}

pub fn progress_line(message: impl Display) -> String {
    format!("{} {message}\n", style("==>").for_stderr().green().bold())
}

pub fn warning(message: impl Display) {
    eprintln!(
        "{} {message}",
        style("warning:").for_stderr().yellow().bold()
    );
}

pub fn error(error: &anyhow::Error) {
    eprint!("{}", error_line(error));
}

pub fn error_line(error: &anyhow::Error) -> String {
    format!("{} {error:#}\n", style("error:").for_stderr().red().bold())
}

/// Drawn on a terminal only, and cleared when dropped.
pub fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
        .expect("the template is valid");
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}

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
