//! Take what SQL has looked up in a dictionary.
//!
//! ```sql
//! SELECT in_euros(200, 1.25) -- 2.5
//! ```

use clickhouse_udf_sdk::udf;

/// NULL for a currency that has no rate.
#[udf]
fn in_euros(cents: u64, rate: Option<f64>) -> Option<f64> {
    Some((cents as f64 * rate?).round() / 100.0)
}

clickhouse_udf_sdk::main!(in_euros);
