fn main() -> std::process::ExitCode {
    // The release workflow sets it, since nothing else tells a wheel or an archive its source.
    clickhouse_udf_kit::standalone_main(option_env!("CLICKHOUSE_UDF_BUILT_FROM"))
}
