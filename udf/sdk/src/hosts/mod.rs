//! The places where a function can run.

#[cfg(unix)]
pub(crate) mod process;
mod serving;
#[cfg(target_family = "wasm")]
pub(crate) mod wasm;
