//! Take and return whole columns, in a loop that the compiler vectorizes.
//!
//! ```sql
//! SELECT sum(area(number, 0.5)) FROM numbers(5) -- 5
//! ```

use clickhouse_udf_sdk::udf;

/// The area of a rectangle.
#[udf(batch, deterministic)]
fn area(width: &[f64], height: &[f64]) -> Vec<f64> {
    width
        .iter()
        .zip(height)
        .map(|(width, height)| width * height)
        .collect()
}

clickhouse_udf_sdk::main!(area);
