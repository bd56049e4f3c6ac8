//! What a plan is made of.

use crate::work::bundle::sql_function::SqlFunction;
use crate::work::deploy::trial;
use crate::work::node::Home;
use crate::work::node::build::{Binary, Build};
use crate::work::node::history::History;
use crate::work::remote::Expected;

/// Each is safe to repeat.
#[derive(Clone, Debug)]
pub enum Step {
    /// Puts the attempt on record, so that a later run knows all that this one may leave.
    Begin(Home, History),
    Upload(Home, String),
    Try(Build),
    DropFunction(String),
    /// Writes each of these binaries' declarations, or removes them.
    Declare(Home, Vec<(String, Option<String>)>),
    Reload,
    CreateFunction(SqlFunction),
    Confirm(Expected),
    Record(Record),
    /// This and the rest are for shared SQL functions. Each ends once the node sees the change.
    Withdraw(Vec<String>),
    Share {
        made: Vec<SqlFunction>,
        gone: Vec<String>,
    },
    /// Tells later runs what this node serves.
    Enrol {
        made: Vec<SqlFunction>,
        gone: Vec<String>,
    },
}

/// Ends a run in a home: removes the executables that nothing needs, and writes the history.
#[derive(Clone, Debug)]
pub struct Record {
    pub home: Home,
    pub history: History,
    /// Everyone's declarations, as the run leaves them.
    pub installed: Vec<Binary>,
    /// The binaries whose marks go.
    pub finished: Vec<String>,
}

/// Every node ends a phase before any begins the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Changes nothing that a query can see.
    Stage,
    /// This and `Share` have steps only where the nodes share their SQL functions.
    Withdraw,
    Switch,
    Share,
    Record,
}

impl Step {
    pub fn phase(&self) -> Phase {
        match self {
            Self::Begin(..) | Self::Upload(..) | Self::Try(_) => Phase::Stage,
            Self::Withdraw(_) => Phase::Withdraw,
            Self::Share { .. } | Self::Enrol { .. } => Phase::Share,
            Self::Record(_) => Phase::Record,
            _ => Phase::Switch,
        }
    }

    /// Apart from a trial's, which are only tidied away.
    pub fn changes_sql_function(&self) -> bool {
        matches!(
            self,
            Self::CreateFunction(_) | Self::Withdraw(_) | Self::Share { .. }
        ) || matches!(self, Self::DropFunction(name) if !trial::is_function(name))
    }
}
