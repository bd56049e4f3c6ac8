//! Some serializers count a map among a message's nested messages, and some don't. No row may become another message by that.

use std::fs;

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
const COUNTING: &str = "
[confluent-indexes]
'shop.Account.Credit' = [[0, 1]]
'shop.Account.Debit' = [[0, 2]]
";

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
fn indexes_that_can_mean_two_messages_are_an_error_until_the_project_states_them() {
    let registry = Registry::start();
    let producer = Producer::new(&registry, ORDERS, &["message Account {", MAP, NESTED, "}"]);
    let spelled_out = producer.register();
    // As a pipeline registers it. Redpanda prints a message's fields last.
    let [map_last, map_first] = [[NESTED, MAP], [MAP, NESTED]].map(|[first, last]| {
        let text = format!("syntax = 'proto3'; package shop; message Account {{ {first} {last} }}");
        registry.register_text(ORDERS, "PROTOBUF", &text, &[])
    });
    Producer::new(&registry, LOGINS, &[LOGIN]).register();
    let shop = project(&registry, DECODERS);
    shop.run("schemas pull").exited(0);

    let [credit, debit] = ["Account.Credit", "Account.Debit"]
        .map(|name| hex::encode_upper(&producer.in_front(name, json!({"cents": 5})).value[5..]));
    // A serializer that counts no map writes the indexes [0, 0].
    let credit_by_text = "0400000805";
    let row = |id: u32, rest: &str| format!("00{id:08X}{rest}");

    let server = serve(&shop, "unstated");
    assert_eq!(
        found(&server, "locked", &row(spelled_out, &credit)),
        "credit"
    );
    for (decoder, id) in [("locked", map_first), ("locked", map_last), ("unlocked", 1)] {
        let found = |rest: &str| found(&server, decoder, &row(id, rest));
        let both =
            "[0, 1] in Confluent's header can point to shop.Account.Credit or shop.Account.Debit";
        assert_has(&found(&credit), both);
        assert_eq!([found(credit_by_text), found(&debit)], ["credit", "debit"]);
    }
    let before = versions(&shop);
    let warning = "shop.Account.Credit can have the message indexes of shop.Account.Debit";
    shop.run("package --out unstated").exited(0).said(warning);

    let settings = fs::read_to_string(shop.path(SETTINGS)).unwrap();
    write(shop.path(SETTINGS), settings + COUNTING);
    let packaged = shop.run("package --out stated").exited(0);
    assert!(!packaged.stderr.contains("indexes"), "{}", packaged.stderr);
    let server = serve(&shop, "stated");
    for (decoder, id) in [("locked", map_first), ("locked", map_last), ("unlocked", 1)] {
        for (name, rest) in [("credit", &credit), ("debit", &debit)] {
            let row = row(id, rest);
            assert_eq!(found(&server, decoder, &row), name);
            let again = format!("hex({decoder}_encode({id}, {decoder}(unhex('{row}'))))");
            assert_eq!(ask(server.client(), &again), row);
        }
        // So stored errors are decoded again.
        assert_ne!(versions(&shop)[decoder], before[decoder]);
    }
    let cell = format!(
        r#"SELECT {{"@type": "shop.Account.Credit", "@confluent": {map_first}, "cents": 5}}"#
    );
    let encoded = testing::encode_cells(&shop.path(""), &[&cell])
        .unwrap()
        .remove(0)
        .unwrap();
    assert_has(&encoded.to_uppercase(), &row(map_first, &credit));
}
