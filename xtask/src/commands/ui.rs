//! What the kit says. Progress and errors go to stderr; `console` honours `NO_COLOR`.

use std::fmt::Display;
use std::time::Duration;

use console::style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::system::notice::{Activity, Audience};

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

/// Shows the notices of the layers below.
pub struct Terminal;

impl Audience for Terminal {
    fn progress(&self, message: &dyn Display) {
        progress(message);
    }

    fn warning(&self, message: &dyn Display) {
        warning(message);
    }

    /// A spinner, which is drawn on a terminal only.
    fn activity(&self) -> Activity {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
            .expect("the template is valid");
        let spinner = ProgressBar::new_spinner()
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        spinner.enable_steady_tick(Duration::from_millis(120));
        Box::new(move |line| spinner.set_message(line.to_owned()))
    }
}
