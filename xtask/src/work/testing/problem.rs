//! A fault in one of the user's files. It fails a test, where any other error ends the run.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::work::sql::client::ServerError;

#[derive(Debug)]
pub struct Problem {
    pub file: PathBuf,
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn new(file: &Path, line: Option<usize>, message: impl Display) -> Self {
        Self {
            file: file.to_owned(),
            line,
            message: format!("{message:#}"),
        }
    }

    /// Blames the file for what the server refused, but not for a server that does not answer.
    pub fn if_refused(file: &Path, line: Option<usize>, error: anyhow::Error) -> anyhow::Error {
        match error.downcast::<ServerError>() {
            Ok(refusal) => Self::new(file, line, refusal).into(),
            Err(other) => other,
        }
    }
}

impl Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let here = std::env::current_dir().unwrap_or_default();
        let file = self.file.strip_prefix(here).unwrap_or(&self.file).display();
        match self.line {
            Some(line) => write!(formatter, "{file}:{line}: {}", self.message),
            None => write!(formatter, "{file}: {}", self.message),
        }
    }
}

impl std::error::Error for Problem {}
