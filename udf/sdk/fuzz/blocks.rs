#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    clickhouse_udf_sdk::fuzzing::check_blocks(bytes);
});
