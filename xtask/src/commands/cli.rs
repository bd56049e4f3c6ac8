//! Parses the command line, dispatches, and turns the result into an exit status.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

#[cfg(not(feature = "every-command"))]
use crate::commands::features::{
    Absent as Add, Absent as Completions, Absent as Deploy, Absent as Kubernetes, Absent as New,
    Absent as Rollback, Absent as Schemas, Absent as Status, Absent as Superset,
};
use crate::commands::ui;
use crate::commands::{self, Outcome};
#[cfg(feature = "every-command")]
use crate::commands::{
    add::Add, completions::Completions, deploy::Deploy, kubernetes::Kubernetes, new::New,
    rollback::Rollback, schemas::Schemas, status::Status, superset::Superset,
};
use crate::system::{interrupt, invocation, notice};
use crate::work::project::Project;
use crate::work::scaffold::RunningKit;

/// Build, test, package and deploy ClickHouse functions written in Rust.
#[derive(Parser)]
#[command(name = program_name(), bin_name = invocation::command(), version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a project, with tests and dbt models: for your messages, a Kafka topic, or a function in Rust
    New(New),
    /// Give the project one more decoder or Kafka topic, with its models, tests and sample rows
    Add(Add),
    /// Take schemas from a registry
    Schemas(Schemas),
    Dev(commands::dev::Dev),
    TestSql(commands::test_sql::TestSql),
    TestDbt(commands::test_dbt::TestDbt),
    Columns(commands::columns::Columns),
    Xml(commands::xml::Xml),
    Package(commands::package::Package),
    /// Add a bundle's image to the ClickHouse resources in the YAML on standard input
    Kubernetes(Kubernetes),
    Doctor(commands::doctor::Doctor),
    /// Print a script that completes these commands in a shell
    Completions(Completions),
    /// Put a build on a set of servers, with no failed query
    Deploy(Deploy),
    /// Show which build each server runs; exits 1 when they differ or one is down
    Status(Status),
    /// Return a set of servers to a build that they keep
    Rollback(Rollback),
    /// Turn the dbt models that have `meta.superset` into Superset's datasets
    Superset(Superset),
}

impl Command {
    fn run(self, kit: RunningKit) -> Result<Outcome> {
        match self {
            Self::Doctor(command) => Ok(command.run()),
            Self::Dev(command) => command.run(|| find_project(kit)),
            Self::TestSql(command) => command.run(&find_project(kit)?),
            Self::TestDbt(command) => command.run(&find_project(kit)?),
            Self::Columns(command) => command.run(&find_project(kit)?),
            Self::Xml(command) => command.run(&find_project(kit)?),
            Self::Package(command) => command.run(&find_project(kit)?),
            #[cfg(feature = "every-command")]
            Self::New(command) => command.run(kit),
            #[cfg(feature = "every-command")]
            Self::Add(command) => command.run(&find_project(kit)?),
            #[cfg(feature = "every-command")]
            Self::Schemas(command) => command.run(&find_project(kit)?),
            #[cfg(feature = "every-command")]
            Self::Kubernetes(command) => command.run(),
            #[cfg(feature = "every-command")]
            Self::Completions(command) => command.run(<Cli as clap::CommandFactory>::command()),
            #[cfg(feature = "every-command")]
            Self::Deploy(command) => command.run(&find_project(kit)?),
            #[cfg(feature = "every-command")]
            Self::Status(command) => command.run(&find_project(kit)?),
            #[cfg(feature = "every-command")]
            Self::Rollback(command) => command.run(&find_project(kit)?),
            #[cfg(feature = "every-command")]
            Self::Superset(command) => command.run(&find_project(kit)?),
            #[cfg(not(feature = "every-command"))]
            _ => Err(crate::system::feature::MissingFeature::EveryCommand.into()),
        }
    }
}

fn program_name() -> &'static str {
    match invocation::command() {
        invocation::CHUDF => invocation::CHUDF,
        _ => "cargo-udf",
    }
}

fn find_project(kit: RunningKit) -> Result<Project> {
    let project = Project::find()?;
    if let Some((running, pinned)) = kit.difference_from_pin(&project.root) {
        ui::warning(format!(
            "this is the kit {running}, and the project's Cargo.lock pins {pinned}: \
             `cargo xtask` runs the project's"
        ));
    }
    Ok(project)
}

/// Runs the command that the process's arguments name.
///
/// The status is 0 for success, 1 for a failed test or check, and 2 for bad usage or set-up.
pub fn main() -> ExitCode {
    run(RunningKit::Xtask)
}

/// The `main` of the program `cargo-udf`.
#[doc(hidden)]
pub fn standalone_main(built_from: Option<&'static str>) -> ExitCode {
    run(RunningKit::Standalone { built_from })
}

fn run(kit: RunningKit) -> ExitCode {
    // Cargo starts `cargo udf CMD` as `cargo-udf udf CMD`.
    let arguments = std::env::args_os()
        .enumerate()
        .filter(|(position, argument)| !(*position == 1 && argument == "udf"))
        .map(|(_, argument)| argument);
    let cli = Cli::parse_from(arguments);
    kit.make_current();
    notice::send_to(&ui::Terminal);
    let result = interrupt::handle_signals().and_then(|()| cli.command.run(kit));
    interrupt::wait_if_interrupted();
    let result = result.and_then(|outcome| commands::output::ensure_written().map(|()| outcome));
    match result.map_err(commands::features::rerun_if_missing) {
        Ok(Outcome::Success) => ExitCode::SUCCESS,
        Ok(Outcome::Failure) => ExitCode::from(1),
        Err(error) => {
            ui::error(&error);
            ExitCode::from(2)
        }
    }
}
