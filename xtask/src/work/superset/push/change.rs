//! What a push does to one of Superset's objects.

use std::fmt;

use super::merge::Differences;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Database,
    Dataset,
    Chart,
    Dashboard,
}

impl Kind {
    /// In the API, and in words.
    pub fn path(self) -> &'static str {
        match self {
            Self::Database => "database",
            Self::Dataset => "dataset",
            Self::Chart => "chart",
            Self::Dashboard => "dashboard",
        }
    }
}

pub struct Change {
    pub kind: Kind,
    name: String,
    /// `None` for a new object.
    differences: Option<Differences>,
}

impl Change {
    pub fn create(kind: Kind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            differences: None,
        }
    }

    pub fn update(kind: Kind, name: &str, differences: Differences) -> Self {
        Self {
            differences: Some(differences),
            ..Self::create(kind, name)
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.differences.is_some() {
            "update"
        } else {
            "create"
        };
        write!(formatter, "{verb} {} {}", self.kind.path(), self.name)?;
        let mut lines = self.differences.iter().flat_map(|it| &it.0);
        lines.try_for_each(|line| write!(formatter, "\n  {}", line.replace('\n', "\n    ")))
    }
}
