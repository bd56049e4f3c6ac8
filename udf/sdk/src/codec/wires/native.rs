//! `Native`: a column count and a row count, then each column's name, type name and streams.

use crate::Error;
use crate::codec::input::{Input, Source};
use crate::types::error::fail;
use crate::types::streams::{push_string, push_varint};

/// The counts of columns and rows.
pub fn read_counts(input: &mut Input<impl Source>) -> Result<(u64, u64), Error> {
    let counts = (input.count()?, input.count()?);
    // For a client that sends `client_protocol_version`, a block starts with 01 00 02 ff. Two of the
    // layouts that follow can be told apart only by timing, so none is read.
    if counts == (1, 0) && input.peek(2)? == [0x02, 0xff] {
        fail!(
            "its XML declares the format Native, which does not work with this client: \
             regenerate the XML with `cargo udf xml` or `cargo udf package`, or deploy again"
        );
    }
    Ok(counts)
}

pub fn read_type_name(input: &mut Input<impl Source>) -> Result<&[u8], Error> {
    input.name()?;
    input.type_name()
}

pub fn push_header(bytes: &mut Vec<u8>, rows: usize, type_name: &str) {
    bytes.push(1);
    push_varint(bytes, rows);
    push_string(bytes, b"result");
    // Under `input_format_native_decode_types_in_binary_format` the server takes the first byte for a type's
    // code, and may then wait, or misread the values. No code has the high bit, so a length that is
    // padded to two bytes makes that an error.
    match type_name.len() {
        short @ ..0x80 => bytes.extend([short as u8 | 0x80, 0]),
        long => push_varint(bytes, long),
    }
    bytes.extend_from_slice(type_name.as_bytes());
}
