fn main() {
    clickhouse_udf_build::Protos::new("proto")
        .subset("Brief", "kinds.v1.Choices", &["price", "how"])
        .confluent_indexes("common.Money", &[1])
        .confluent_indexes("common.Money", &[2, 0])
        .confluent_indexes("shapes.Account.Debit", &[44, 2])
        .compile();
}
