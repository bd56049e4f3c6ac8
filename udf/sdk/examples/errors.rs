//! Fail the query on bad input, or return NULL.
//!
//! ```sql
//! SELECT parse_port('80') -- 80
//! SELECT parse_port('http') -- error: parse_port: invalid digit found in string
//! SELECT port_or_null(unhex('FF')) -- \N
//! ```

use std::num::ParseIntError;

use clickhouse_udf_sdk::{Error, udf};

/// Fails on anything but a port number.
#[udf]
fn parse_port(text: &str) -> Result<u16, ParseIntError> {
    text.parse()
}

/// NULL for anything but a port number, even for bytes that aren't text.
#[udf]
fn port_or_null(text: Result<&str, Error>) -> Option<u16> {
    text.ok()?.parse().ok()
}

clickhouse_udf_sdk::main!(parse_port, port_or_null);
