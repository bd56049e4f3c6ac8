use clickhouse_udf_sdk::{@IMPORTS@, udf};

use proto::@PATH@;

/// A module for each package under `proto/`.
mod proto {
    include!(concat!(env!("OUT_DIR"), "/proto.rs"));
}

/// The fields of a `@MESSAGE@`, or of the empty one for bytes that don't decode.
#[udf(deterministic)]
fn @IDENTIFIER@(bytes: Result<@FRAMING@<@TYPE@>, Error>) -> @TYPE@ {
    bytes.unwrap_or_default().@INNER@
}

/// Why the bytes are not a `@MESSAGE@`, or NULL if they are.
#[udf(deterministic)]
fn @FUNCTION@_error(bytes: Result<@FRAMING@<@TYPE@>, Error>) -> Option<String> {
    bytes.err().map(|error| error.to_string())
}

clickhouse_udf_sdk::main!(@IDENTIFIER@, @FUNCTION@_error);
