//! What `#[derive(Record)]` and `#[derive(Enum)]` call.

use crate::types::sql_type::Type;
use crate::types::streams::{Stream, take_streams};
use crate::{Argument, Error, Output};

/// [`Argument`] for a record's field. A record is bounded by its fields, so that one that can only be
/// returned still compiles. `INDEX` keeps the bounds distinct: the compiler can't choose between two
/// that differ only in a lifetime.
pub trait ArgumentField<'a, const INDEX: usize>: Sized {
    const TYPE: Type;
    /// Reads the field at the front of `streams`, and moves `streams` on to the next.
    fn read_sql(streams: &mut &mut [Stream<'a>], row: usize, name: &str) -> Result<Self, Error>;
}

impl<'a, T: Argument<'a>, const INDEX: usize> ArgumentField<'a, INDEX> for T {
    const TYPE: Type = T::TYPE;

    #[inline(always)]
    fn read_sql(streams: &mut &mut [Stream<'a>], row: usize, name: &str) -> Result<Self, Error> {
        T::read_sql(take_streams(streams, const { T::TYPE.streams() }), row)
            .map_err(|error| error.within("field", name))
    }
}

/// [`Output`] for a record's field: see [`ArgumentField`].
pub trait OutputField<const INDEX: usize> {
    const TYPE: Type;
    /// Writes the field at the front of `streams`, and moves `streams` on to the next.
    fn write_sql(&self, streams: &mut &mut [Vec<u8>], name: &str) -> Result<(), Error>;
}

impl<T: Output, const INDEX: usize> OutputField<INDEX> for T {
    const TYPE: Type = T::TYPE;

    #[inline(always)]
    fn write_sql(&self, streams: &mut &mut [Vec<u8>], name: &str) -> Result<(), Error> {
        T::write_sql(self, take_streams(streams, const { T::TYPE.streams() }))
            .map_err(|error| error.within("field", name))
    }
}

/// The discriminant of the enum `T` in a row.
#[inline(always)]
pub fn read_enum<'a, T: Argument<'a>>(streams: &mut [Stream<'a>], row: usize) -> i64 {
    match const { T::TYPE.width() } {
        1 => i8::from_le_bytes(streams[0].values()[row]).into(),
        _ => i16::from_le_bytes(streams[0].values()[row]).into(),
    }
}

#[inline(always)]
pub fn write_enum<T: Output>(discriminant: i64, streams: &mut [Vec<u8>]) {
    match const { T::TYPE.width() } {
        1 => streams[0].push(discriminant as u8),
        _ => streams[0].extend_from_slice(&(discriminant as i16).to_le_bytes()),
    }
}
