//! The smallest program: one function.
//!
//! ```sql
//! SELECT word_count('one two') -- 2
//! ```

use clickhouse_udf_sdk::udf;

/// Counts words.
#[udf]
fn word_count(text: &str) -> u64 {
    text.split_whitespace().count() as u64
}

clickhouse_udf_sdk::main!(word_count);
