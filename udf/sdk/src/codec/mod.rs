//! Turns the server's bytes into [streams](crate::types::streams), and results back into bytes.
//!
//! Each module of [`wires`] only frames the streams. Values are read and written in one way.

mod answer;
mod blocks;
mod convert;
mod data_type;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod input;
mod type_name;
mod wires;

pub(crate) use answer::Answer;
pub(crate) use blocks::BlockReader;
pub(crate) use input::Source;
pub(crate) use wires::Wire;
#[cfg(target_family = "wasm")]
pub(crate) use wires::buffers::{HEADER_BYTES, header as fast_header};
