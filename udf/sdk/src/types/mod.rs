//! SQL types, Rust values and the description of a function. Nothing here knows a wire or a host.

pub(crate) mod error;
#[doc(hidden)]
pub(crate) mod forms;
#[doc(hidden)]
pub(crate) mod function;
#[doc(hidden)]
pub(crate) mod manifest;
#[doc(hidden)]
pub(crate) mod sql_type;
pub(crate) mod streams;
mod text;
pub(crate) mod values;
