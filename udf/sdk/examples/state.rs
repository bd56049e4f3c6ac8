//! Build a lookup table once for each worker.
//!
//! ```sql
//! SELECT content_words('the wall and the door') -- ['wall','door']
//! ```

use std::collections::HashSet;

use clickhouse_udf_sdk::udf;

fn stop_words() -> HashSet<&'static str> {
    "a an and of or the to".split(' ').collect()
}

/// The words that carry meaning.
#[udf(state = stop_words)]
fn content_words<'a>(stop_words: &HashSet<&str>, text: &'a str) -> Vec<&'a str> {
    text.split_whitespace()
        .filter(|word| !stop_words.contains(word))
        .collect()
}

clickhouse_udf_sdk::main!(content_words);
