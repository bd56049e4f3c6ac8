//! `Buffers`: a column count and a row count, then each column's length and streams. All three
//! numbers are `UInt64`s.

use crate::Error;
use crate::codec::input::{Input, Source};

/// The counts of columns and rows.
pub fn read_counts(input: &mut Input<impl Source>) -> Result<(u64, u64), Error> {
    Ok((read_number(input)?, read_number(input)?))
}

pub fn start_column(input: &mut Input<impl Source>) -> Result<(), Error> {
    let len = read_number(input)?;
    input.start_column(len)
}

fn read_number(input: &mut Input<impl Source>) -> Result<u64, Error> {
    Ok(u64::from_le_bytes(input.next_bytes(8)?.as_chunks().0[0]))
}

pub const HEADER_BYTES: usize = 24;

/// What comes before one column of `len` bytes.
pub fn header(rows: usize, len: usize) -> [u8; HEADER_BYTES] {
    let numbers = [1, rows, len].map(|number| (number as u64).to_le_bytes());
    std::array::from_fn(|at| numbers[at / 8][at % 8])
}
