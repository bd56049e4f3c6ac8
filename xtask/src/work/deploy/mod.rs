//! Puts one build on every node of a set, with no failed query, and takes it back.
//!
//! `rollout` orders the work across nodes, and `session` does it on one. A node is a `server`,
//! asked by SQL, and a `disk`, changed by the shell script `node.sh`.

mod disk;
mod goal;
mod history;
mod lock;
mod node;
mod plan;
mod retention;
mod rollout;
mod selection;
mod server;
mod session;
mod status;
mod survey;
mod target;
mod transport;
mod trial;
mod type_change;

use std::fmt;

pub use goal::Goal;
pub use rollout::RolloutArgs;
pub use selection::SelectionArgs;
pub use status::Status;
pub use target::TargetArgs;

/// A node was out of reach, so the step may or may not have happened, and is worth repeating.
#[derive(Debug)]
struct NoAnswer(String);

impl fmt::Display for NoAnswer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for NoAnswer {}

/// Who runs the kit, for colleagues to read in the lock and the history.
fn operator() -> String {
    let mut names = ["GITHUB_ACTOR", "USER", "LOGNAME"].into_iter();
    let name = names.find_map(|variable| std::env::var(variable).ok());
    name.unwrap_or_else(|| "an unnamed user".to_owned())
}
