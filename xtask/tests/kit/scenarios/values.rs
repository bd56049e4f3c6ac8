//! A fixture's value is stored as it is written, or refused with its file, line and column.

use clickhouse_udf_kit::testing::{self, Client, DEFAULT_VERSION, TestServer};

use super::shop::Shop;
use crate::support::for_long_runs;

const SOURCES: &str = "
SET allow_suspicious_low_cardinality_types = 1, allow_experimental_variant_type = 1, flatten_nested = 0;
CREATE TABLE t (
    id UInt8, byte UInt8 DEFAULT 7, wide Int256, maybe Nullable(UInt8) DEFAULT 7, low LowCardinality(UInt8),
    money Decimal(5, 2), single Float32, double Float64, flag Bool, text String, note Nullable(String),
    code FixedString(2), state Enum('a, b' = 1, 'it\\'s' = 2), uuid UUID, ip IPv4, ip6 IPv6,
    day Date, time DateTime, berlin DateTime64(3, 'Europe/Berlin'),
    bytes Array(UInt8), texts Array(Nullable(String)), pair Tuple(UInt8, String), point Point,
    deep Map(UInt8, Array(Tuple(`the day` Date, size Nullable(Int8)))), nested Nested(size UInt8),
    total SimpleAggregateFunction(max, UInt8), either Variant(UInt8, Array(UInt8)),
    CONSTRAINT lucky CHECK id != 213
) ENGINE = Memory;
CREATE TABLE derived (raw String EPHEMERAL, size UInt8 DEFAULT length(raw)) ENGINE = Memory;
";
/// 24.8 lacks these types.
const NEWER_SOURCES: &str = "
SET allow_experimental_time_time64_type = 1;
ALTER TABLE t ADD COLUMN doc JSON(size UInt8), ADD COLUMN any Dynamic, ADD COLUMN clock Time;
";
const NEWER_COLUMNS: [&str; 3] = ["doc", "any", "clock"];

/// A format, a column, a cell as that format has it (for Parquet, as SQL), and what must follow.
type Case = (&'static str, &'static str, &'static str, &'static str);

/// With the start of the complaint.
#[rustfmt::skip]
const REFUSED: &[Case] = &[
    ("jsonl", "byte", "256", r#""256" is not a UInt8: it would be stored as "0""#),
    ("jsonl", "byte", "null", "null is not a UInt8"),
    ("jsonl", "byte", "1.5", r#""1.5" is not a UInt8"#),
    ("jsonl", "byte", r#""n/a""#, r#""n/a" is not a UInt8"#),
    ("jsonl", "maybe", r#""""#, r#""" is not a UInt8"#),
    ("jsonl", "wide", "1e77", r#""1000000000"#),
    ("jsonl", "low", "-1", r#""-1" is not a UInt8"#),
    ("jsonl", "total", "300", r#""300" is not a UInt8"#),
    ("jsonl", "money", "1.005", r#""1.005" is not a Decimal(5, 2)"#),
    ("jsonl", "single", "1e39", r#""1e39" is not a Float32"#),
    ("jsonl", "single", "1e-50", r#""1e-50" is not a Float32"#),
    ("jsonl", "double", "9007199254740993", r#""9007199254740993" is not a Float64"#),
    ("jsonl", "flag", "2", r#""2" is not a Bool"#),
    ("jsonl", "text", "null", "null is not a String"),
    ("jsonl", "code", r#""abc""#, r#""abc" is not a FixedString(2)"#),
    ("jsonl", "state", "3", r#""3" is not an Enum8("#),
    ("jsonl", "uuid", r#""61f0c404-5cb3-11e7-907b-a6006ad3dbzz""#, r#""61f0c404"#),
    ("jsonl", "ip", r#""1.2.3.256""#, r#""1.2.3.256" is not an IPv4"#),
    ("jsonl", "day", r#""2026-02-30""#, r#""2026-02-30" is not a Date"#),
    ("jsonl", "day", r#""1969-12-31""#, r#""1969-12-31" is not a Date"#),
    ("jsonl", "day", r#""2026-03-04 12:00:00""#, r#""2026-03-04 12:00:00" is not a Date"#),
    ("jsonl", "time", r#""2200-01-01 00:00:00""#, r#""2200-01-01 00:00:00" is not a DateTime"#),
    ("jsonl", "time", r#""2026-03-04 12:00:00.5""#, r#""2026-03-04 12:00:00.5" is not a DateTime"#),
    ("jsonl", "berlin", r#""2026-03-29 02:30:00""#, r#""2026-03-29 02:30:00" is not a DateTime64"#),
    ("jsonl", "bytes", "[1,256]", r#"item 2: "256" is not a UInt8"#),
    ("jsonl", "bytes", "[null]", "item 1: null is not a UInt8"),
    ("jsonl", "bytes", "null", "null is not an Array(UInt8)"),
    ("jsonl", "texts", r#"[{"@flie":"a"}]"#, r#"item 1: an object for a String needs "@type", "@base64" or "@file", not "@flie""#),
    ("jsonl", "pair", r#"[256,"a"]"#, r#"item 1: "256""#),
    ("jsonl", "nested", r#"[{"size":256}]"#, r#"item 1: field size: "256""#),
    ("jsonl", "deep", r#"{"256":[]}"#, r#"a key: "256" is not a UInt8"#),
    ("jsonl", "deep", r#"{"1":[{"the day":"2026-02-30"}]}"#, r#"key "1": item 1: field the day: "2026-02-30""#),
    ("jsonl", "deep", r#"{"1":[{"sise":1}]}"#, r#"{"1":[{"sise":1}]} is not a Map("#),
    ("jsonl", "either", "[256]", "[256] is not a Variant("),
    ("jsonl", "doc", r#"{"size":256}"#, r#"{"size":256} is not a JSON("#),
    ("jsonl", "clock", r#""01:02:03.5""#, r#""01:02:03.5" is not a Time"#),
    ("csv", "byte", "256", r#""256" is not a UInt8"#),
    ("csv", "byte", "", r#""" is not a UInt8"#),
    ("csv", "byte", "n/a", r#""n/a" is not a UInt8"#),
    ("csv", "flag", "WAHR", r#""WAHR" is not a Bool: write true or false"#),
    ("csv", "double", r#""1,500""#, r#""1,500" could be 1500 or 1.500"#),
    ("csv", "text", r"\N", "null is not a String"),
    ("csv", "time", "03/04/2026", r#"write "03/04/2026" with its year first"#),
    ("csv", "bytes", r#""[1,256]""#, r#"item 2: "256" is not a UInt8"#),
    ("csv", "texts", r#""[""a""]""#, r#""[\"a\"]" is not an Array(Nullable(String)): write it as"#),
    ("tsv", "day", "2026-02-30", r#""2026-02-30" is not a Date"#),
    ("tsv", "text", r"C:\New", r#""C:\\New" is not a String"#),
    ("tsv", "deep", "{1:[('2026-01-01',128)]}", r#"key "1": item 1: item 2: "128" is not an Int8"#),
    ("parquet", "byte", "256", r#""256" is not a UInt8"#),
    ("parquet", "byte", "nullIf(1, 1)", "null is not a UInt8"),
    ("parquet", "bytes", "[1, 256]", r#"item 2: "256" is not a UInt8"#),
    ("parquet", "money", "1.005", r#""1.005" is not a Decimal(5, 2)"#),
    ("parquet", "day", "toDate32('1901-01-01')", r#""1901-01-01" is not a Date"#),
    ("parquet", "time", "toDateTime64('2026-03-04 05:06:07.5', 3)", r#""2026-03-04T05:06:07.500Z" is not a DateTime"#),
];

/// With the value as `toString` prints it.
#[rustfmt::skip]
const KEPT: &[Case] = &[
    ("jsonl", "byte", "1.0", "1"),
    ("jsonl", "byte", r#""2e1""#, "20"),
    ("jsonl", "byte", "true", "1"),
    ("jsonl", "maybe", "null", "NULL"),
    ("jsonl", "money", r#""1.500""#, "1.5"),
    ("jsonl", "single", "3.141592653589793", "3.1415927"),
    ("jsonl", "double", r#""-inf""#, "-inf"),
    ("jsonl", "double", "1e21", "1e21"),
    ("jsonl", "flag", "1", "true"),
    ("jsonl", "text", "1.50", "1.50"),
    ("jsonl", "code", r#""a""#, "a"),
    ("jsonl", "state", "2", "it's"),
    ("jsonl", "uuid", r#""61F0C4045CB311E7907BA6006AD3DBA0""#, "61f0c404-5cb3-11e7-907b-a6006ad3dba0"),
    ("jsonl", "ip6", r#""0:0:0:0:0:0:0:1""#, "::1"),
    ("jsonl", "ip6", r#""1.2.3.4""#, "::ffff:1.2.3.4"),
    ("jsonl", "day", r#""2026-3-4""#, "2026-03-04"),
    ("jsonl", "day", r#""4 Mar 2026""#, "2026-03-04"),
    ("jsonl", "day", "20260304", "2026-03-04"),
    ("jsonl", "time", r#""Wed, 04 Mar 2026 12:06:07 -0500""#, "2026-03-04 17:06:07"),
    ("jsonl", "berlin", r#""March 4, 2026 5:06:07.5 PM""#, "2026-03-04 17:06:07.500"),
    ("jsonl", "time", "1772643967", "2026-03-04 17:06:07"),
    ("jsonl", "time", r#""2026/03/04""#, "2026-03-04 00:00:00"),
    ("jsonl", "time", r#""2026-03-04T19:06:07.000+02:00""#, "2026-03-04 17:06:07"),
    ("jsonl", "berlin", r#""2026-03-04T17:06:07.5Z""#, "2026-03-04 18:06:07.500"),
    ("jsonl", "berlin", r#""2026-03-04 17:06""#, "2026-03-04 17:06:00.000"),
    ("jsonl", "berlin", r#""1772643967123""#, "2026-03-04 18:06:07.123"),
    ("jsonl", "texts", r#"[null,{"@base64":"YQ=="},{"k":1}]"#, r#"[NULL,'a','{"k":1}']"#),
    ("jsonl", "point", "[1.50,2]", "(1.5,2)"),
    ("jsonl", "nested", r#"[{"size":1.0}]"#, "[(1)]"),
    ("jsonl", "deep", r#"{"1":[{"size":-1.0,"the day":"2026-3-4"}]}"#, "{1:[('2026-03-04',-1)]}"),
    ("jsonl", "either", "[1,2]", "[1,2]"),
    ("jsonl", "doc", r#"{"b.c":1.50,"gone":null,"@type":"x"}"#, r#"{"@type":"x","b":{"c":1.5},"size":0}"#),
    ("jsonl", "any", "[1.0,2.5]", "[1,2.5]"),
    ("jsonl", "clock", r#""-01:02:03""#, "-01:02:03"),
    ("csv", "byte", " 1.0 ", "1"),
    ("csv", "maybe", "", "NULL"),
    ("csv", "note", "", "NULL"),
    ("csv", "note", r#""""#, ""),
    ("csv", "text", "", ""),
    ("csv", "text", " 'a' \\ ", " 'a' \\ "),
    ("csv", "text", "\"\"\"a\"\",\n\nb\"", "\"a\",\n\nb"),
    ("csv", "flag", "TRUE", "true"),
    ("csv", "flag", r#""true""#, "true"),
    ("csv", "double", r#""1,5""#, "1.5"),
    ("csv", "double", "1.234", "1.234"),
    ("csv", "note", r#""\N""#, r"\N"),
    ("csv", "state", r#""a, b""#, "a, b"),
    ("csv", "day", "2026-03-04 00:00:00", "2026-03-04"),
    ("csv", "pair", r#""(1.0, 'a""b')""#, r#"(1,'a"b')"#),
    ("csv", "doc", r#""{""size"": 1}""#, r#"{"size":1}"#),
    ("tsv", "maybe", "", "NULL"),
    ("tsv", "text", r#""a""#, r#""a""#),
    ("tsv", "text", r#"\"a""b""#, r#""a""b""#),
    ("tsv", "bytes", r#""[1,2]""#, "[1,2]"),
    ("tsv", "note", "", ""),
    ("tsv", "text", r#""a"\t\\\x41\q"#, "\"a\"\t\\A\\q"),
    ("tsv", "texts", r"['it\'s\t',NULL]", r"['it\'s\t',NULL]"),
    ("tsv", "deep", "{1:[('2026-03-04', 1.0)]}", "{1:[('2026-03-04',1)]}"),
    ("parquet", "byte", "1.0", "1"),
    ("parquet", "double", "toFloat32(0.5)", "0.5"),
    ("parquet", "day", "toUInt16(20516)", "2026-03-04"),
    ("parquet", "day", "toDateTime('2026-03-04 00:00:00')", "2026-03-04"),
    ("parquet", "pair", "(1, 'a')", "(1,'a')"),
];

const EXPORTED_COLUMNS: &str = "bytes String, wide UInt256, negative Int128, least Int64,
    money Decimal(38, 10), ratio Float64, moment DateTime64(3, 'Asia/Tokyo'), day Date32, id UUID,
    v4 IPv4, v6 IPv6, absent Nullable(String), pair Tuple(name String, sizes Array(UInt8)),
    tags Map(String, String), code FixedString(3), state Enum('a' = 1), flag Bool, endless Float64";
const EXPORTED_VALUES: &str = r#"arrayStringConcat(arrayMap(byte -> char(byte), range(256))),
    toUInt256(-1), -5, -9223372036854775808, '1234567890123456789012345678.0123456789', 0.1,
    '2026-01-02 03:04:05.678', '1901-01-01', '61f0c404-5cb3-11e7-907b-a6006ad3dba0', '1.2.3.4', '::1',
    NULL, ('\xff"\'\n', [1]), map('@type', 'text'), 'a', 'a', true, inf"#;
/// A scenario's name, the file's extension and ClickHouse's format.
const EXPORTS: [(&str, &str, &str); 5] = [
    ("bare", "jsonl", "JSONEachRow"),
    ("quoted", "jsonl", "JSONEachRow"),
    ("csv", "csv", "CSVWithNames"),
    ("tsv", "tsv", "TSVWithNames"),
    ("parquet", "parquet", "Parquet"),
];
/// More than are checked or fetched at once.
const LONG_ROWS: usize = 45_000;

/// A file whose third line, or for Parquet whose only row, has the cell.
fn fixture(writer: &Client, id: usize, (format, column, cell, _): &Case) -> Vec<u8> {
    match *format {
        "jsonl" => format!("{{}}\n\n{{\"id\":{id},\"{column}\":{cell}}}\n").into(),
        "csv" => format!("\u{feff}id,{column}\r\n\r\n{id},{cell}\r\n").into(),
        "tsv" => format!("id\t{column}\n\n{id}\t{cell}").into(),
        _ => parquet(writer, &format!("SELECT {id} AS id, {cell} AS {column}")),
    }
}

fn parquet(writer: &Client, query: &str) -> Vec<u8> {
    let query = format!("{query} FORMAT Parquet");
    writer.bytes(&query).unwrap()
}

/// Adds scenarios that must fail, and gives what each must say.
fn add_refusals(shop: &Shop, writer: &Client, is_known: impl Fn(&&Case) -> bool) -> Vec<String> {
    let mut complaints = Vec::new();
    let mut add = |format: &str, content: &[u8], complaint: &str| {
        let (scenario, file) = (format!("bad-{}", complaints.len()), format!("t.{format}"));
        shop.step(&scenario, &file, content);
        complaints.push(format!("{scenario}/01/{file}{complaint}"));
    };
    for case @ (format, column, _, complaint) in REFUSED.iter().filter(is_known) {
        let line = if *format == "parquet" { 1 } else { 3 };
        let complaint = format!(":{line}: column {column}: {complaint}");
        add(format, &fixture(writer, 1, case), &complaint);
    }
    for (format, content, complaint) in [
        ("jsonl", "{\"id\":1}\n\n{\"id\":213}", ":3: Code: 469"),
        ("csv", "text,id\n\"a\nb\",1\nc,x\nd,1", ":4: column id: "),
        ("csv", "1,a\n2,b", ":1: the first line names the columns"),
        ("csv", "id,id\n1,2", r#":1: the row has "id" twice"#),
        ("csv", "id,text\n1,a,b", ":2: values in this row: 3"),
        (
            "csv",
            "id,text\n1,\"a\n2,b\n",
            ":2: a quote is never closed",
        ),
        (
            "tsv",
            "text\na\n\nb",
            ":3: a blank line could be a row here",
        ),
        ("parquet", "id\n1\n", ": this is not a Parquet file"),
    ] {
        add(format, content.as_bytes(), complaint);
    }
    let unknown = parquet(writer, "SELECT 1 AS bite");
    add("parquet", &unknown, r#": default.t has no column "bite""#);
    let long = format!("SELECT number = 44000 ? 256 : 1 AS byte FROM numbers({LONG_ROWS})");
    add("parquet", &parquet(writer, &long), ":44001: column byte: ");
    complaints
}

/// Adds one scenario that must pass.
fn add_kept(shop: &Shop, writer: &Client, is_known: impl Fn(&&Case) -> bool) {
    let (mut branches, mut expected) = (String::new(), String::new());
    for (id, case) in (1..).zip(KEPT.iter().filter(is_known)) {
        let (format, column, _, value) = case;
        shop.step(
            "kept",
            &format!("default.t.{id}.{format}"),
            fixture(writer, id, case),
        );
        branches += &format!("id = {id}, ifNull(toString({column}), 'NULL'), ");
        expected += &format!("{}\n", serde_json::json!({"id": id, "value": value}));
    }
    let sql = format!("SELECT id, multiIf({branches}'') AS value FROM t WHERE id > 0");
    shop.query("kept", &sql, expected);
    shop.step("kept", "derived.csv", "raw\nabc\n");
    shop.step("kept", "expected/default.derived.jsonl", r#"{"size":3}"#);
}

/// Adds a scenario for each of `EXPORTS`, which must pass.
fn add_exports(shop: &Shop, writer: &Client) {
    let create = |name: &str| format!("CREATE TABLE {name} ({EXPORTED_COLUMNS}) ENGINE = Memory");
    let fill = format!("INSERT INTO original SELECT {EXPORTED_VALUES}");
    writer.execute("DROP TABLE IF EXISTS original").unwrap();
    writer.execute(&create("original")).unwrap();
    writer.execute(&fill).unwrap();
    shop.write("dbt/sources/copy.sql", create("copy"));
    for (scenario, extension, format) in EXPORTS {
        let export = writer
            .with("output_format_json_quote_denormals", 1)
            .with(
                "output_format_json_quote_64bit_integers",
                u8::from(scenario == "quoted"),
            )
            .with("output_format_csv_serialize_tuple_into_separate_columns", 0)
            .bytes(&format!("SELECT * FROM original FORMAT {format}"))
            .unwrap();
        shop.step(scenario, &format!("copy.{extension}"), &export);
        shop.step(
            scenario,
            "original.sql",
            format!("{}; {fill}", create("original")),
        );
        if extension != "parquet" {
            let expected = format!("expected/default.copy.{extension}");
            shop.step(scenario, &expected, &export);
        }
        let [left, right] = ["original", "copy"]
            .map(|table| format!("(SELECT formatRow('RowBinary', *) FROM {table})"));
        shop.query(
            scenario,
            &format!("SELECT {left} = {right} AS same"),
            r#"{"same":1}"#,
        );
    }
}

/// The writer makes the files that need a ClickHouse to make them.
fn check(writer: &Client, version: &str) {
    let shop = Shop::new();
    let is_newer = version != "24.8";
    let is_known = |case: &&Case| match version {
        "24.8" => !NEWER_COLUMNS.contains(&case.1),
        // Its `Time` is experimental, and refuses a negative one that it prints itself.
        "25.8" => case.1 != "clock",
        _ => true,
    };
    let newer_sources = if is_newer { NEWER_SOURCES } else { "" };
    shop.write("dbt/sources/shop.sql", [SOURCES, newer_sources].concat());
    let complaints = add_refusals(&shop, writer, is_known);
    add_kept(&shop, writer, is_known);
    add_exports(&shop, writer);

    let ran = shop.test(&["--clickhouse", version]).exited(1);
    let unsaid = Vec::from_iter(complaints.iter().filter(|text| !ran.stdout.contains(*text)));
    assert!(unsaid.is_empty(), "{version}: {unsaid:#?}\n{}", ran.stdout);
    let (passed, failed) = (EXPORTS.len() + 1, complaints.len());
    ran.said(&format!("\n{passed} passed, {failed} failed"));
}

#[test]
#[ignore = "slow tier: a long run of dbt"]
fn every_value_is_stored_as_written_or_refused() {
    let writer = TestServer::start(DEFAULT_VERSION, &[]).unwrap();
    check(writer.client(), DEFAULT_VERSION);
}

#[test]
#[ignore = "slow tier: the other engines"]
fn on_the_other_versions_too() {
    let others = testing::versions().filter(|version| *version != DEFAULT_VERSION);
    let writer = TestServer::start(DEFAULT_VERSION, &[]).unwrap();
    (for_long_runs(others).into_iter()).for_each(|version| check(writer.client(), version));
}
