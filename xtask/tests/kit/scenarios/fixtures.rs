//! What a fixture may hold, and how a bad one is refused.

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, TestServer};

use super::shop::Shop;

const ORDERS: &str = "shop.orders.jsonl";
const WIRE: &str = "SELECT id, lower(hex(payload)) AS wire FROM shop.orders";

#[test]
fn a_bad_fixture_is_refused_with_its_file_and_line() {
    let order = |fields: &str| format!(r#"{{"payload":{{"@type":"shop.v1.Order",{fields}}}}}"#);
    let faults = [
        (
            r#"{"id":1,}"#.to_owned(),
            "broken JSON: expected a name in double quotes at character 9",
        ),
        (
            r#"{"id":1"#.to_owned(),
            "broken JSON: expected `,` or `}`, but the line ends",
        ),
        ("[1]".to_owned(), "each line must be an object"),
        (r#"{"id":1,"id":2}"#.to_owned(), r#"the row has "id" twice"#),
        (
            r#"{"paylod":""}"#.to_owned(),
            r#"shop.orders has no column "paylod"; did you mean "payload"?"#,
        ),
        (
            r#"{"twice":2}"#.to_owned(),
            "column twice is computed by the table",
        ),
        (
            r#"{"version":256}"#.to_owned(),
            r#"column version: "256" is not a UInt8"#,
        ),
        (
            r#"{"id":-1}"#.to_owned(),
            r#"column id: "-1" is not a UInt64"#,
        ),
        (
            r#"{"placed":"03/04/2026"}"#.to_owned(),
            r#"column placed: write "03/04/2026" with its year first"#,
        ),
        (r#"{"id":[1]}"#.to_owned(), "Code: "),
        (
            r#"{"payload":{"type":"shop.v1.Order"}}"#.to_owned(),
            r#"column payload: an object for a String needs "@type""#,
        ),
        (
            r#"{"payload":{"@base64":"?"}}"#.to_owned(),
            r#"column payload: in "@base64""#,
        ),
        (
            r#"{"payload":{"@type":"Order"}}"#.to_owned(),
            r#"column payload: the project's .proto files have no message "Order"; did you mean "shop.v1.Order"?"#,
        ),
        (
            order(r#""items":[{"prise_cents":1}]"#),
            r#"column payload: shop.v1.Item has no field "prise_cents"; did you mean "price_cents"?"#,
        ),
        (
            order(r#""items":[{"price_cents":-1}]"#),
            "column payload: shop.v1.Item.price_cents: ",
        ),
        (
            order(r#""state":"PAID""#),
            "column payload: shop.v1.Order.state: ",
        ),
    ];
    let shop = Shop::new();
    for (number, (row, _)) in faults.iter().enumerate() {
        shop.step(
            &number.to_string(),
            ORDERS,
            format!("{{\"id\":7}}\n\n{row}\n"),
        );
    }
    shop.step("table", "shop.order.jsonl", "{}");
    shop.step("utf-16", ORDERS, b"\xff\xfe{\0}\0");
    shop.step("stray", "orders.csv", "");

    let mut ran = shop.test(&[]).exited(1);
    for (number, (_, complaint)) in faults.iter().enumerate() {
        ran = ran.said(&format!(
            "dbt/scenarios/{number}/01/{ORDERS}:3: {complaint}"
        ));
    }
    ran.said(r#"shop.order.jsonl: there is no table "shop.order"; did you mean "shop.orders"?"#)
        .said("shop.orders.jsonl:1: this is UTF-16")
        .said("orders.csv: a step holds only")
        .said(&format!("0 passed, {} failed", faults.len() + 3));
}

#[test]
fn cells_load_as_the_bytes_that_they_name() {
    let shop = Shop::new();
    let rows = concat!(
        r#"{"id":1,"payload":{"@type":"shop.v1.Order","items":[{"sku":"a","price_cents":300}],"state":"STATE_PAID"}}"#,
        "\n",
        r#"{"id":2,"payload":{"items":[{"priceCents":"300"}],"@type":"type.googleapis.com/shop.v1.Order"}}"#,
        "\n",
        r#"{"id":3,"payload":{"@type":"shop.v1.Order","tags":{"b":2,"a":1}}}"#,
        "\n",
        r#"{"id":4,"payload":{"@base64":"/wAK"}}"#,
        "\n",
        r#"{"id":18446744073709551615,"payload":"é');"}"#,
        "\n",
    );
    let expected = r#"{"id":1,"wire":"0a060a016110ac021001"}
{"id":2,"wire":"0a0310ac02"}
{"id":3,"wire":"1a050a016110011a050a01621002"}
{"id":4,"wire":"ff000a"}
{"id":18446744073709551615,"wire":"c3a927293b"}
"#;
    let on_windows =
        |text: &str| format!("\u{feff}\r\n{}", text.trim_end().replace('\n', " \r\n\r\n"));
    shop.step("clean", ORDERS, rows);
    shop.query("clean", WIRE, expected);
    shop.step("windows", ORDERS, on_windows(rows));
    shop.query("windows", WIRE, on_windows(expected));

    shop.step("versions", ORDERS, "{\"id\":1}\n{\"id\":1,\"version\":2}\n");
    shop.step(
        "versions",
        "shop.orders.later.JSONL",
        r#"{"id":1,"version":3}"#,
    );
    shop.query(
        "versions",
        "SELECT count() AS versions, uniqExact(_part) AS parts FROM shop.orders",
        r#"{"versions":3,"parts":2}"#,
    );
    shop.test(&[]).exited(0).said("3 passed, 0 failed");
}

#[test]
fn what_clickhouse_exports_loads_as_it_is() {
    let columns = "bytes String, wide UInt256, least Int64, money Decimal(38, 10), ratio Float64,
        moment DateTime64(3, 'Asia/Tokyo'), day Date32, id UUID, address IPv6, absent Nullable(String),
        pair Tuple(name String, sizes Array(UInt8)), tags Map(String, String), code FixedString(3),
        state Enum('a' = 1), flag Bool, endless Float64";
    let values = r#"arrayStringConcat(arrayMap(byte -> char(byte), range(256))), toUInt256(-1),
        -9223372036854775808, '1234567890123456789012345678.0123456789', 0.1, '2026-01-02 03:04:05.678',
        '1901-01-01', '61f0c404-5cb3-11e7-907b-a6006ad3dba0', '::1', NULL, ('\xff', [1]),
        map('@type', 'text'), 'a', 'a', true, inf"#;
    let create = |name: &str| format!("CREATE TABLE {name} ({columns}) ENGINE = Memory");
    let fill = format!("INSERT INTO original SELECT {values}");
    let server = TestServer::start(DEFAULT_VERSION, &[]).unwrap();
    let client = server
        .client()
        .with("output_format_json_quote_denormals", 1);
    client.execute(&create("original")).unwrap();
    client.execute(&fill).unwrap();

    let shop = Shop::new();
    let sources = [create("original"), fill, create("copy")].join(";\n");
    shop.write("dbt/sources/wide.sql", sources);
    for quoted in ["0", "1"] {
        let export = client
            .with("output_format_json_quote_64bit_integers", quoted)
            .bytes("SELECT * FROM original FORMAT JSONEachRow")
            .unwrap();
        shop.step(quoted, "copy.jsonl", &export);
        shop.step(quoted, "expected/default.copy.jsonl", &export);
        let as_bytes = |table| format!("(SELECT formatRow('RowBinary', *) FROM {table})");
        let sql = format!(
            "SELECT {} = {} AS same",
            as_bytes("original"),
            as_bytes("copy")
        );
        shop.query(quoted, &sql, r#"{"same":1}"#);
    }
    shop.test(&[]).exited(0).said("2 passed, 0 failed");
}
