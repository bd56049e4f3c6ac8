//! Mistakes in the settings, and the commands that only read them.

use std::fs;

use super::shop::{SETTINGS, Shop};
use crate::support::{run, write};

/// Each follows `[[decoders]]`.
const MISTAKES: &[(&str, &str)] = &[
    ("", "decoder 1: it needs a `message`"),
    ("mesage = 'a'", "unknown field `mesage`"),
    (
        "message = 'shop.v1.Ordre'",
        "did you mean \"shop.v1.Order\"?",
    ),
    ("message = 'Refund'", "did you mean \"shop.v1.Refund\"?"),
    (
        "message = 'shop.v2.*'",
        "no message is in the package \"shop.v2\"",
    ),
    ("message = 'shop.v1.*'\nname = 'a'", "stands for many"),
    ("ORDER\nframing = 'kafka'", "`confluent-header`"),
    ("ORDER\nfields = []", "in `fields`: it is empty"),
    ("ORDER\nfields = ['total.unit']", "did you mean \"units\"?"),
    ("ORDER\nfields = ['id.x']", "no path can go on"),
    ("ORDER\nfunctions = []", "`functions` is empty"),
    ("ORDER\nfunctions = ['parse']", "unknown variant `parse`"),
    (
        "ORDER\nfields = ['id']\nfunctions = ['encode']",
        "can't have NAME_encode",
    ),
    (
        "message = 'shop.v1.Nothing'\nfunctions = ['decode']",
        "has no fields",
    ),
    ("ORDER\nname = 'a-b'", "cannot name a function"),
    ("ORDER\nname = ''", "cannot name a function"),
    ("ORDER\nname = 'length'", "ClickHouse has a function"),
    ("ORDER\nname = 'shop_build'", "the helpers of shop"),
    (
        "ORDER\n[[decoders]]\nORDER",
        "decoder 2: the name order also belongs to",
    ),
    (
        "ORDER\nname = 'a'\n[[decoders]]\nORDER\nname = 'a_json'",
        "a_json",
    ),
    (
        "ORDER\nmessages = ['shop.v1.Refund']",
        "both `message` and `messages`",
    ),
    ("messages = ['shop.v1.Refund']", "it needs a `name`"),
    (
        "messages = ['shop.v1.Refund']\nname = 'a'",
        "framing = \"confluent\"",
    ),
    (
        "messages = ['shop.v1.Order', 'common.Money']\nname = 'a'\nframing = 'confluent'",
        "doesn't tell them apart",
    ),
    (
        "ORDER\n[types]\n'common.Dai' = 'Date'",
        "did you mean \"common.Day\"?",
    ),
    ("ORDER\n[types]\ncommon.Day = 'Date'", "in quotes"),
    ("ORDER\n[types]\n'common.Day' = 'Time'", "is none of"),
    (
        "ORDER\n[types]\n'common.Money' = 'Date'",
        "google.type.Date",
    ),
    ("ORDER\n[types]\n'common.Money' = 'Map'", "a Map needs"),
    (
        "ORDER\n[types]\n'common.Amount' = 'Decimal(2, 3)'",
        "write Decimal(P, S)",
    ),
    (
        "ORDER\n[types]\n'common.Day' = 'DateTime64(3)'",
        "only google.protobuf.Timestamp",
    ),
    (
        "ORDER\n[confluent-indexes]\n'shop.v1.Ordre' = [[1]]",
        "did you mean \"shop.v1.Order\"?",
    ),
    (
        "ORDER\n[confluent-maps]\n'shop.v1.Ordre' = 'last'",
        "did you mean \"shop.v1.Order\"?",
    ),
    (
        "ORDER\nproto-dirs = ['proto']",
        "unknown field `proto-dirs`",
    ),
];

#[test]
fn each_mistake_is_named_with_its_file() {
    let shop = Shop::with(&["Order"]);
    let mut missed = Vec::new();
    for (text, error) in MISTAKES {
        let text = text.replace("ORDER", "message = 'shop.v1.Order'");
        write(shop.path(SETTINGS), format!("[[decoders]]\n{text}\n"));
        let ran = shop.run("package --out bundle");
        if ran.status != Some(2) || !ran.stderr.contains(error) || !ran.stderr.contains(SETTINGS) {
            missed.push(format!("{text}\n=> {}", ran.stderr));
        }
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    assert!(!shop.path("bundle").exists());
}

#[test]
fn wasm_is_refused() {
    let shop = Shop::with(&["Order"]);
    (shop.run("package --out bundle --runtime wasm").exited(2)).said("new --rust");
}

#[test]
fn columns_follow_the_types_and_the_fields() {
    let shop = Shop::with(&["Order"]);
    let names = |of: &str| {
        let yaml = shop.run(&format!("columns {of}")).exited(0).stdout;
        let names = yaml
            .lines()
            .filter_map(|it| it.trim().strip_prefix("- name: "));
        Vec::from_iter(names).join(" ").replace('"', "")
    };
    assert_eq!(names("shop.v1.Order"), "id total has_total lines placed_at");
    let more = "[[decoders]]\nname = 'sold'\nmessage = 'shop.v1.Order'\nfields = ['lines']\n\
                [types]\n'common.Money' = 'JSON'\n";
    shop.append(SETTINGS, more);
    assert_eq!(names("shop.v1.Order"), "id total lines placed_at");
    assert_eq!(names("sold"), "lines");
}

#[test]
fn xml_is_written_beside_the_settings() {
    let shop = Shop::with(&["Order"]);
    shop.run("xml --check").exited(1).said("missing");
    shop.run("xml").exited(0);
    assert!(
        shop.read("clickhouse_function.xml")
            .contains("<name>try_order</name>")
    );
    shop.run("xml --check").exited(0);
    shop.run("add --message shop.v1.Refund").exited(0);
    shop.run("xml --check").exited(1).said("try_refund");
}

#[test]
fn doctor_asks_for_no_rust_and_checks_the_decoders() {
    let shop = Shop::with(&["Order"]);
    let empty = shop.outside().join("bin");
    fs::create_dir(&empty).unwrap();
    let python = clickhouse_udf_kit::testing::dbt_python().unwrap();
    let doctor = || {
        let socket = format!("unix://{}/docker.sock", empty.display());
        run((shop.kit("doctor").env("PATH", &empty))
            .env("CLICKHOUSE_UDF_PYTHON", python.canonicalize().unwrap())
            .env("DOCKER_HOST", socket))
    };
    doctor()
        .exited(0)
        .said("absent Rust")
        .said("ok     project  shop in ");
    shop.edit(SETTINGS, "v1.Order", "v1.Ordre");
    doctor().exited(1).said("FAILED project").said("Ordre");
}
