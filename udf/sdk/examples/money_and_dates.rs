//! Compute with decimals and dates. Needs the features `rust_decimal` and `chrono`.
//!
//! ```sql
//! SELECT with_tax('19.99') -- 24.19
//! SELECT due_date('2024-01-31') -- 2024-02-29
//! ```

use chrono::{Months, NaiveDate};
use clickhouse_udf_sdk::{Decimal, Error, udf};

/// A price with 21% tax.
#[udf]
fn with_tax(price: Decimal<18, 2>) -> Result<Decimal<18, 2>, Error> {
    let price = rust_decimal::Decimal::try_from(price)?;
    (price * rust_decimal::Decimal::new(121, 2))
        .round_dp(2)
        .try_into()
}

/// A month after the invoice.
#[udf]
fn due_date(invoiced: NaiveDate) -> NaiveDate {
    invoiced + Months::new(1)
}

clickhouse_udf_sdk::main!(with_tax, due_date);
