use clickhouse_udf_sdk::udf;

#[cfg(feature = "reshaped")]
#[path = "../division.rs"]
mod division;

#[udf]
fn halve(number: u64) -> u64 {
    number / 2
}

#[cfg(not(feature = "reshaped"))]
clickhouse_udf_sdk::main!(halve);
#[cfg(feature = "reshaped")]
clickhouse_udf_sdk::main!(halve, division::div_ten);
