//! The places where a function can run.

#[cfg(unix)]
pub(crate) mod process;
