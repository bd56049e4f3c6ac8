//! Builds, tests, packages and deploys ClickHouse functions written with `clickhouse-udf-sdk`.
//!
//! A project's `xtask` is the whole kit:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     clickhouse_udf_kit::main()
//! }
//! ```

mod build;
mod bundle;
mod cli;
mod client;
mod cloud;
mod commands;
mod dbt;
mod deploy;
mod dev;
mod doctor;
mod engine;
mod files;
mod fixture;
mod github;
mod interrupt;
mod problem;
mod process;
mod project;
mod python;
mod registration;
mod scaffold;
mod scenario;
mod sql;
mod sql_test;
mod sql_text;
#[doc(hidden)]
pub mod testing;
mod ui;
mod xml;

pub use cli::main;
