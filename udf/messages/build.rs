fn main() {
    clickhouse_udf_build::Protos::new("proto")
        .subset("Brief", "kinds.v1.Choices", &["price", "how"])
        .compile();
}
