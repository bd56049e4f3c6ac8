//! Write a string result without allocating for each row.
//!
//! ```sql
//! SELECT slug('Garden Wall, No. 2') -- garden-wall-no-2
//! ```

use clickhouse_udf_sdk::udf;

/// A title as part of a URL.
#[udf(deterministic)]
fn slug(title: &str, out: &mut String) {
    for word in title
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
    {
        if !out.is_empty() {
            out.push('-');
        }
        out.push_str(word);
    }
    out.make_ascii_lowercase();
}

clickhouse_udf_sdk::main!(slug);
