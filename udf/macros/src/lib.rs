//! The procedural macros of `clickhouse-udf-sdk`.
