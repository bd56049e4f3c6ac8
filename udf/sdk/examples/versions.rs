//! Record which version of a function made a stored result.
//!
//! ```sql
//! SELECT risk_score_stamped(250) -- (2,'2')
//! SELECT versions_version('risk_score') -- 2
//! ```

use clickhouse_udf_sdk::udf;

/// A score from 0 to 10. Change `version` along with the formula, and for nothing else.
#[udf(version = "2", deterministic)]
fn risk_score(amount: u64) -> u8 {
    (amount / 100).min(10) as u8
}

clickhouse_udf_sdk::main!(risk_score);
