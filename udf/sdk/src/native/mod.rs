//! ClickHouse's Native format.
//!
//! A block is a column count, a row count, then each column's name, type name and data. A column's
//! data is one or more *streams*, one after another, in the order of its type's name:
//!
//! | type | streams |
//! | --- | --- |
//! | `String` | a length, then the bytes, for each value |
//! | any other scalar | the values, little-endian |
//! | `Nullable(T)` | a byte for each value, 1 for NULL; those of `T` |
//! | `Array(T)` | where each array ends, as a `UInt64` count of items; those of `T` |
//! | `Tuple(A, B)` | those of `A`; those of `B` |
//! | `Map(K, V)` | as `Array(Tuple(K, V))` |
//!
//! So values are read from a flat list of byte slices and written to a flat list of buffers, and a
//! nested type only divides that list among its parts.

mod answer;
mod block;
mod data_type;
mod input;
mod stream;
mod type_name;

pub(crate) use answer::Answer;
pub(crate) use block::BlockReader;
pub(crate) use data_type::{DataType, Scalar, decimal_width};
pub use stream::Stream;
pub(crate) use stream::{end_array, push_string, push_varint, take_streams};

/// How deeply types may nest.
pub(crate) const MAX_DEPTH: usize = 32;
/// The longest column name or type name, in bytes.
const MAX_NAME: u64 = 1 << 20;
/// The longest string, in bytes, which is also the server's limit.
const MAX_STRING: u64 = 1 << 30;
/// The largest block, in bytes, and so also in rows.
const MAX_BLOCK: u64 = 1 << 33;
