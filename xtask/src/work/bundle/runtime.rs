//! Where a build's functions run.

use std::fmt;

use serde::Deserialize;

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";
pub const MODULE_SUFFIX: &str = ".wasm";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    /// In workers that the server starts.
    #[default]
    Process,
    /// In a module inside the server.
    Wasm,
}

impl fmt::Display for Runtime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Process => "process",
            Self::Wasm => "wasm",
        })
    }
}
