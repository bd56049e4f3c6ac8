//! Some serializers count a map among a message's nested messages, and some don't. No row may become another message by that.

use clickhouse_udf_kit::testing::{self, DEFAULT_VERSION, TestServer};
use serde_json::json;

use super::shop::{SETTINGS, Shop};
use super::topics::{LOGIN, LOGINS, ORDERS, Producer, ask, assert_has, project, versions};
use crate::registry::Registry;
use crate::support::write;

const MAP: &str = "map<string, string> labels = 1;";
const NESTED: &str = "message Credit { int64 cents = 1; } message Debit { int64 cents = 1; }";
const DECODERS: &str = "
[[decoders]]
name = 'locked'
messages = ['shop.Account.Credit', 'shop.Account.Debit']
framing = 'confluent'
[[decoders]]
name = 'unlocked'
messages = ['shop.Account.Credit', 'shop.Account.Debit']
framing = 'confluent'
registry = false
";

fn set_maps(shop: &Shop, place: &str, other_settings: &str) {
    write(
        shop.path(SETTINGS),
        format!("{other_settings}\n[confluent-maps]\n'shop.Account' = '{place}'"),
    );
}

fn serve(shop: &Shop, build: &str) -> TestServer {
    let binary = testing::write_decoder(&shop.path(""), &shop.outside().join(build)).unwrap();
    TestServer::start(DEFAULT_VERSION, &[binary]).unwrap()
}

/// The message that the decoder finds, or its error.
fn found(server: &TestServer, decoder: &str, row: &str) -> String {
    let select = format!("ifNull((try_{decoder}(unhex('{row}')) AS it)._error, it.type)");
    ask(server.client(), &select)
}

#[test]
fn indexes_that_can_mean_two_messages_are_an_error_until_the_project_says_how_maps_count() {
    let registry = Registry::start();
    let account = |parts: &[&str]| format!("message Account {{ {} }}", parts.concat());
    let producer = |parts: &[&str]| Producer::new(&registry, ORDERS, &[&account(parts)]);
    let as_text = |parts: &[&str]| {
        let text = format!("syntax = 'proto3'; package shop; {}", account(parts));
        registry.register_text(ORDERS, "PROTOBUF", &text, &[])
    };
    // A real serializer's rows, less their ids.
    let rows = |producer: Producer<'_>| {
        ["Account.Credit", "Account.Debit"]
            .map(|name| hex::encode_upper(&producer.in_front(name, json!({"cents": 5})).value[5..]))
    };
    let spelled_out = producer(&[MAP, NESTED]).register();
    let (counted, uncounted) = (
        rows(producer(&[MAP, NESTED])),
        rows(producer(&[NESTED, MAP])),
    );
    let grown = [
        "map<bool, bool> flags = 2;",
        MAP,
        "message Audit {}",
        NESTED,
    ];
    let (grown_rows, grown) = (rows(producer(&grown)), as_text(&grown));
    let mixed = [MAP, NESTED, "map<bool, bool> flags = 2;"];
    let (mixed_rows, mixed) = (rows(producer(&mixed)), as_text(&mixed));
    // Registries print a message's fields first or last. The newest becomes the project's file.
    let (map_first, map_last) = (as_text(&[MAP, NESTED]), as_text(&[NESTED, MAP]));
    Producer::new(&registry, LOGINS, &[LOGIN]).register();
    let shop = project(&registry, DECODERS);
    shop.run("schemas pull").exited(0);

    let row = |id: u32, rest: &str| format!("00{id:08X}{rest}");
    let readers = [("locked", map_first), ("locked", map_last), ("unlocked", 1)];
    let server = serve(&shop, "unset");
    assert_eq!(
        found(&server, "locked", &row(spelled_out, &counted[0])),
        "credit"
    );
    assert_eq!(
        found(&server, "locked", &row(map_last, &counted[1])),
        "debit"
    );
    assert_has(
        &found(&server, "unlocked", &row(1, &counted[1])),
        "under [confluent-maps]",
    );
    for (decoder, id) in readers {
        let found = |rest: &str| found(&server, decoder, &row(id, rest));
        assert_has(
            &found(&counted[0]),
            "[0, 1] in Confluent's header can point to shop.Account.",
        );
        assert_eq!(found(&uncounted[0]), "credit");
    }
    let unset = versions(&shop);
    let warning = "\"shop.Account\" = \"first\"  #";
    (shop.run("package --out unset").exited(0).said(warning))
        .said("names shop.Account.Credit by its position");

    let settings = shop.read(SETTINGS);
    for (place, rows) in [("first", &counted), ("last", &uncounted)] {
        set_maps(&shop, place, &settings);
        let server = serve(&shop, place);
        let mut cases = Vec::from(readers.map(|(decoder, id)| (decoder, id, rows)));
        if place == "first" {
            cases.extend([
                ("locked", grown, &grown_rows),
                ("locked", mixed, &mixed_rows),
            ]);
        }
        for (decoder, id, rows) in cases {
            for (name, rest) in std::iter::zip(["credit", "debit"], rows) {
                let row = row(id, rest);
                assert_eq!(found(&server, decoder, &row), name);
                let again = format!("hex({decoder}_encode({id}, {decoder}(unhex('{row}'))))");
                assert_eq!(ask(server.client(), &again), row);
            }
            // So stored errors are decoded again.
            assert_ne!(versions(&shop)[decoder], unset[decoder]);
        }
        let cell = format!(
            r#"SELECT {{"@type": "shop.Account.Debit", "@confluent": {map_last}, "cents": 5}}"#
        );
        let encoded = testing::encode_cells(&shop.path(""), &[&cell])
            .unwrap()
            .remove(0)
            .unwrap();
        assert_has(&encoded.to_uppercase(), &row(map_last, &rows[1]));
        // An id that the lock lacks goes by the project's file.
        let cell = cell.replace(&format!(": {map_last},"), ": 999,");
        let mut encoded = testing::encode_cells(&shop.path(""), &[&cell]).unwrap();
        assert_has(
            &encoded.remove(0).unwrap().to_uppercase(),
            &row(999, &rows[1]),
        );
        let said = shop.run(&format!("package --out {place}")).exited(0).stderr;
        assert!(!said.contains("confluent-maps"), "{said}");
    }
}

#[test]
fn a_group_that_a_registry_has_moved_is_no_other_message() {
    let registry = Registry::start();
    let text = format!(
        "syntax = 'proto2'; package shop; message Account {{ optional group Note = 1 {{}} {} }}",
        NESTED.replace("int64", "optional int64")
    );
    let id = registry.register_text(ORDERS, "PROTOBUF", &text, &[]);
    Producer::new(&registry, LOGINS, &[LOGIN]).register();
    let shop = project(&registry, DECODERS);
    shop.run("schemas pull").exited(0);
    // The writer's file has the group last, so this is a `Debit`.
    let debit = format!("00{id:08X}0400020805");
    let server = serve(&shop, "unset");
    for decoder in ["locked", "unlocked"] {
        assert_has(&found(&server, decoder, &debit), "can point to");
    }
    let settings = shop.read(SETTINGS);
    set_maps(&shop, "last", &settings);
    let server = serve(&shop, "last");
    assert_eq!(
        ["locked", "unlocked"].map(|it| found(&server, it, &debit)),
        ["debit"; 2]
    );
}

#[test]
fn without_a_lock_a_spelled_out_map_is_not_trusted_and_files_are_kept_apart() {
    let registry = Registry::start();
    Producer::new(&registry, ORDERS, &["message Account {", MAP, NESTED, "}"]).register();
    let card = "message Card { message Hold {} message Release {} }";
    Producer::new(&registry, LOGINS, &[card]).register();
    let shop = project(&registry, DECODERS);
    shop.run("schemas pull").exited(0);
    assert_has(&shop.read("proto/orders-value.proto"), "map_entry");
    assert_has(
        &found(&serve(&shop, "unset"), "unlocked", "00000000010400020805"),
        "can point to",
    );

    let with = |place: &str| {
        let settings = shop.read(SETTINGS);
        set_maps(&shop, place, &settings);
        let bundle = testing::project_bundle(&shop.path("")).unwrap();
        write(shop.path(SETTINGS), settings);
        let mut functions = bundle.manifest().functions.iter();
        functions
            .find(|it| it.name == "locked")
            .unwrap()
            .schema
            .clone()
    };
    let changes = testing::breaking_changes(&with("first"), &with("last"));
    assert_has(&format!("{changes:?}"), "changes where maps count");

    shop.append(
        SETTINGS,
        "[[decoders]]\nname = 'two_files'\nframing = 'confluent'\nregistry = false\n\
        messages = ['shop.Account.Debit', 'shop.Card.Release']",
    );
    shop.run("package --out unset")
        .exited(2)
        .said("can have the same place in their files");
    with("first");
}
