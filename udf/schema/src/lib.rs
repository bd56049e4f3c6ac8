#![doc = include_str!("../README.md")]

mod columns;
#[cfg(feature = "plan")]
pub mod differences;
mod indexes;
mod model;
#[cfg(feature = "plan")]
pub mod plan;
mod shapes;
mod sql_type;
mod subset;
mod values;
#[cfg(feature = "plan")]
pub mod writers;

pub use columns::{Column, Role};
pub use indexes::{Level, MapsPlace, MapsPlaces, Span, in_full, scopes};
pub use model::{Enum, Field, Kind, Label, Literal, Message, Oneof, Scalar, Schema, WellKnown};
pub use shapes::{Shape, Shapes, reachable};
pub use sql_type::SqlType;
pub use values::{Chosen, Value};
