//! The same messages as Confluent's serializers frame them, written by several versions of their schema.

use std::fs;
use std::path::Path;

use anyhow::Result;
use bench::events::{Case, SCHEMA};
use clickhouse_udf_kit::testing::Client;

const SETTINGS: &str = include_str!("../../../contenders/decoder/clickhouse-udf.toml");
const VERSIONS: u32 = 3;

/// Each kind of table, with what follows `ENGINE =`. The server reads a MergeTree in far smaller blocks,
/// of 8,192 rows by default. The floor needs whole thousands.
pub const TABLES: [(&str, &str); 2] = [
    (
        "MergeTree",
        "MergeTree ORDER BY () SETTINGS index_granularity = 8000",
    ),
    ("Memory", "Memory"),
];

/// The decoders' project, as it is after a pull.
pub fn write_project(root: &Path) -> Result<()> {
    let versions = Vec::from_iter((1..=VERSIONS).map(|id| {
        let guid = format!("00000000-0000-0000-0000-{id:012x}");
        let text = format!("{SCHEMA}// Version {id}.\n");
        toml::toml! { subject = "events-value" version = id id = id guid = guid text = text }
    }));
    let lock = toml::toml! { format = 1 subjects = ["events-value"] versions = versions };
    fs::create_dir(root.join("proto"))?;
    fs::write(root.join("proto/events.proto"), SCHEMA)?;
    fs::write(root.join("schemas.lock"), lock.to_string())?;
    Ok(fs::write(root.join("clickhouse-udf.toml"), SETTINGS)?)
}

/// Fills the table `framed` from `input`. `indexes` are in hex.
pub fn load(client: &Client, indexes: &str, engine: &str) -> Result<()> {
    let id = format!("char(1 + cityHash64(x) % {VERSIONS})");
    let id_bytes = |first: &str, zeros: usize| {
        let start = first.to_owned() + &"00".repeat(zeros);
        format!("concat(unhex('{start}'), {id}, unhex('{indexes}'))")
    };
    let (front, header) = (id_bytes("00", 3), id_bytes("01", 15));
    client.execute(&format!(
        "CREATE OR REPLACE TABLE framed ENGINE = {engine} AS \
         SELECT x, concat({front}, x) AS with_id, {header} AS header FROM input"
    ))?;
    if engine != "Memory" {
        // Else merges would run during the race.
        client.execute("OPTIMIZE TABLE framed FINAL")?;
    }
    Ok(())
}

/// The decoder's and then the floor's: with no framing, an id in front, and a GUID in a Kafka header.
pub fn queries(case: &Case) -> [String; 6] {
    let (decoder, floor) = (case.decoder, case.floor());
    [
        format!("{decoder}(x)"),
        format!("{decoder}_in_front(with_id)"),
        format!("{decoder}_in_header(x, header)"),
        format!("{floor}(x)"),
        format!("{floor}(with_id)"),
        format!("{}(x, header)", case.floor_with_header()),
    ]
    .map(|call| case.select(&call, "framed"))
}
