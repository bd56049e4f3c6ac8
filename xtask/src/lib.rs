//! Builds, tests, packages and deploys ClickHouse functions written with `clickhouse-udf-sdk`.
//!
//! A project's `xtask` is the whole kit:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     clickhouse_udf_kit::main()
//! }
//! ```

// What only the Docker driver calls.
#![cfg_attr(not(feature = "docker"), allow(dead_code))]

mod commands;
mod system;
#[doc(hidden)]
pub mod testing;
mod work;

pub use commands::cli::{main, standalone_main};
