//! Write ClickHouse executable functions as plain Rust.
