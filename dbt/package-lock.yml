packages:
  - local: packages/clickhouse_udf
    name: clickhouse_udf
sha1_hash: 7bff521b63890d8b52e4b163e3a0c13ae8a12259
