use std::fmt::{self, Display};
use std::path::Path;

/// Why a schema can't be compiled, with the file and the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    pub(crate) fn in_file(path: &Path, line: Option<usize>, message: impl Display) -> Self {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        Self(format!("{}{line}: {message}", path.display()))
    }

    /// At this byte of the file's text.
    pub(crate) fn at(path: &Path, text: &[u8], offset: usize, message: impl Display) -> Self {
        let lines = text[..offset.min(text.len())].split(|byte| *byte == b'\n');
        Self::in_file(path, Some(lines.count()), message)
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
