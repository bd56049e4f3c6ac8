//! One module per command, which parses, calls and prints.

// First, so that its macros serve the modules below.
#[macro_use]
mod output;

mod access;
#[cfg(feature = "every-command")]
mod add;
mod binary_args;
pub mod cli;
mod columns;
#[cfg(feature = "every-command")]
pub mod completions;
#[cfg(feature = "every-command")]
pub mod deploy;
pub mod dev;
pub mod doctor;
mod engine_args;
mod features;
mod framing;
mod github;
#[cfg(feature = "every-command")]
mod kubernetes;
mod maps_flag;
#[cfg(feature = "every-command")]
pub mod new;
pub mod oldest;
mod package;
#[cfg(feature = "every-command")]
pub mod rollback;
#[cfg(feature = "every-command")]
mod rollout;
#[cfg(feature = "every-command")]
mod schemas;
#[cfg(feature = "every-command")]
pub mod status;
#[cfg(feature = "every-command")]
mod superset;
#[cfg(feature = "every-command")]
mod target_args;
pub mod test_dbt;
pub mod test_sql;
pub mod ui;
pub mod xml;

/// How a command that could do its work ended. An `Err` is bad usage or set-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Success,
    /// A test or a check failed, and the command has said why.
    Failure,
}

impl Outcome {
    /// Counts an error as a failure, not as bad usage, and says why.
    fn reporting(result: anyhow::Result<()>) -> Self {
        crate::system::interrupt::wait_if_interrupted();
        match result.inspect_err(crate::commands::ui::error) {
            Ok(()) => Self::Success,
            Err(_) => Self::Failure,
        }
    }
}
