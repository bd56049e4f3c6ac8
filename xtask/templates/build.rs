fn main() {
    clickhouse_udf_build::compile("proto");
}
