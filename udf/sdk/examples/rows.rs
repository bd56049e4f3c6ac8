//! Return several rows for each row.
//!
//! ```sql
//! SELECT word FROM (SELECT 'brick' AS note) ARRAY JOIN find_words(note) AS word -- (1,'brick')
//! SELECT count() FROM (SELECT arrayJoin(['one two', '']) AS note) ARRAY JOIN find_words(note) -- 2
//! ```

use clickhouse_udf_sdk::{Record, udf};

#[derive(Record)]
struct Word<'a> {
    position: usize,
    text: &'a str,
}

#[udf]
fn find_words(text: &str) -> Vec<Word<'_>> {
    let words = text.split_whitespace().zip(1..);
    words
        .map(|(text, position)| Word { position, text })
        .collect()
}

clickhouse_udf_sdk::main!(find_words);
