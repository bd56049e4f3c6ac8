use clickhouse_udf_schema::plan::Framing;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FramingFlag {
    /// The bytes are the message alone
    None,
    /// The header that Confluent's serializers write to Kafka
    Confluent,
    /// The same, or a schema id in the Kafka header __value_schema_id
    ConfluentHeader,
}

impl From<FramingFlag> for Framing {
    fn from(flag: FramingFlag) -> Self {
        match flag {
            FramingFlag::None => Self::None,
            FramingFlag::Confluent => Self::Confluent,
            FramingFlag::ConfluentHeader => Self::ConfluentHeader,
        }
    }
}
