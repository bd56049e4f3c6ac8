//! What `new --registry` and `add --topic` write. `own_project::kafka` takes it to a server.

mod maps;

use std::fs;
use std::path::Path;

use clickhouse_udf_kit::testing::{self, DEFAULT_VERSION};
use clickhouse_udf_registry::VARIABLES;
use tempfile::{TempDir, tempdir};
use walkdir::WalkDir;

use crate::kafka::production::Production;
use crate::registry::{Access, Fault, Registry};
use crate::support::{Ran, kit, repository, run, write};

/// Names that the road has a use for, and messages with no plain column.
const AWKWARD: &str = "syntax = 'proto3'; package shop.v1;
    import 'google/protobuf/timestamp.proto';
    // {{ not_a_macro }}
    message Order { string type = 1; string error = 2; string kafka_key = 3; int32 result = 4; Type kind = 5; }
    message Type { google.protobuf.Timestamp at = 1; }
    message Errors { repeated string received_at = 1; }
    message Ping {}";
const PAYMENT: &str = "syntax = 'proto3'; package pay; message Payment { int64 cents = 1; }";

struct Place(TempDir);

impl Place {
    fn new() -> Self {
        Self(tempdir().unwrap())
    }

    fn run(&self, directory: &str, words: &str, login: &[(&str, &str)]) -> Ran {
        let mut command = kit(&self.0.path().join(directory));
        for name in VARIABLES {
            command.env_remove(name);
        }
        run(command.args(words.split(' ')).envs(login.iter().copied()))
    }

    fn in_project(&self, words: &str) -> Ran {
        self.run("shop", words, &[])
    }

    fn files(&self, directory: &str) -> Vec<(String, Vec<u8>)> {
        files_under(&self.0.path().join(directory))
    }
}

fn files_under(root: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = WalkDir::new(root).sort_by_file_name().into_iter();
    let files = entries.map(Result::unwrap).filter(|it| it.path().is_file());
    let name = |path: &Path| path.strip_prefix(root).unwrap().display().to_string();
    (files.map(|it| (name(it.path()), fs::read(it.path()).unwrap()))).collect()
}

fn passes_as_written(version: &str) {
    let (registry, production, place) = (Registry::start(), Production::listen(), Place::new());
    registry.register("2.Shop-orders-value", &[("order.proto", AWKWARD)]);
    registry.register("payments", &[("payment.proto", PAYMENT)]);
    let (url, brokers) = (registry.url(), production.named_in("kafka.example:9092"));
    let new = format!("new shop --registry {url} --topic 2.Shop-orders --brokers {brokers}");
    place.run("", &new, &[]).exited(0);
    let add = format!("add --topic pay --subject payments --brokers {brokers}");
    (place.in_project(&add).exited(0).said("added pay_payment,"))
        .said("run the statements of dbt/sources/pay.sql");

    // A value of no bytes arrives, a tombstone leaves a gap, and all is delivered again.
    let step = place.0.path().join("shop/dbt/scenarios/sample/01-received");
    let sample = fs::read_to_string(step.join("kafka.pay_queue.payment.jsonl")).unwrap();
    let mut empty: serde_json::Value =
        serde_json::from_str(sample.lines().last().unwrap()).unwrap();
    (empty["_raw_message"], empty["_partition"]) = ("".into(), 1.into());
    let tombstone = r#"{"_raw_message":null,"_partition":1}"#;
    write(
        step.join("kafka.pay_queue.more.jsonl"),
        format!("{empty}\n{tombstone}\n{tombstone}\n{empty}\n"),
    );
    write(
        step.join("again.sql"),
        "INSERT INTO kafka.pay_raw SELECT * REPLACE (now64(3) AS received_at) FROM kafka.pay_raw",
    );
    write(
        step.join("expected/pay_payment.jsonl"),
        "{\"cents\":0}\n{\"cents\":1}\n".repeat(2),
    );
    write(
        step.join("expected/pay_gaps.jsonl"),
        r#"{"kafka_partition":1,"first_missing":1,"last_missing":2}"#,
    );
    write(step.join("expected/topic_2_shop_orders_gaps.jsonl"), "");

    // Without its model, a message is among the errors.
    for file in [
        step.join("expected/topic_2_shop_orders_ping.jsonl"),
        place
            .0
            .path()
            .join("shop/dbt/models/topic_2_shop_orders_ping.sql"),
    ] {
        fs::remove_file(file).unwrap();
    }
    let again = place.in_project("add --topic 2.Shop-orders");
    again.exited(0).said("no new message");
    write(
        step.join("expected/topic_2_shop_orders_errors.jsonl"),
        ["damaged", "id in front"]
            .map(|key| format!("{{\"kafka_key\":\"{key}\"}}\n"))
            .concat(),
    );

    registry.requests();
    let engine = format!("--engine embedded --clickhouse {version}");
    place.in_project(&format!("test-sql {engine}")).exited(0);
    let tested = place.in_project(&format!("test-dbt {engine}"));
    tested.exited(0).said("1 passed, 0 failed");
    assert!(!production.was_reached());
    assert_eq!(registry.requests(), [""; 0]);
    let named = place.in_project("add --topic 2.Shop-orders --message shop.v1.Ping");
    named.exited(0).said("added topic_2_shop_orders_ping,");
    assert_eq!(
        place.files("shop/dbt/packages/clickhouse_udf"),
        files_under(&repository().join("dbt/packages/clickhouse_udf"))
    );
}

#[test]
fn two_topics_pass_as_written() {
    passes_as_written(DEFAULT_VERSION);
}

#[test]
#[ignore = "slow tier: an older engine"]
fn they_pass_on_the_oldest_engine() {
    passes_as_written(testing::versions().min().unwrap());
}

#[test]
fn a_refusal_names_its_cause_and_leaves_nothing() {
    let registry = Registry::start_with(Access {
        basic: Some(("app", "made-up")),
        tls: true,
        ..Access::default()
    });
    registry.register("payments-value", &[("payment.proto", PAYMENT)]);
    let (place, url, ca_file) = (Place::new(), registry.url(), registry.ca_file().display());
    let login = [
        ("SCHEMA_REGISTRY_USER", "app"),
        ("SCHEMA_REGISTRY_PASSWORD", "made-up"),
    ];
    let new =
        format!("new shop --registry {url} --ca-file {ca_file} --topic payments --brokers a:1");
    for (old, changed, cause) in [
        ("payments", "absent", "absent-value"),
        ("payments", "a',b", "is not one topic's name"),
        ("a:1", "a", "HOST:PORT"),
        ("a:1", "SASL_SSL://app:made-up@a:1", "no scheme or login"),
        ("https://", "https://app:made-up@", "has credentials in it"),
        ("a:1", "a:1 --message pay.Paymnt", "pay.Payment"),
        ("a:1", "a:1 --rust", "cannot be used with"),
    ] {
        let ran = place.run("", &new.replace(old, changed), &login);
        assert!(!ran.exited(2).said(cause).stderr.contains("made-up"));
        assert_eq!(fs::read_dir(place.0.path()).unwrap().count(), 0, "{cause}");
    }

    let outside = place.run("", "add --topic payments --brokers a:1", &login);
    outside
        .exited(2)
        .said("is in no project: start one with `new DIR --registry");
    place.run("", &new, &login).exited(0);
    let before = place.files("shop");
    let add = |words: &str| place.run("shop", &format!("add --topic {words}"), &login);
    (add("payments").exited(0)).said("the topic has no new message");
    add("payments --brokers b:1").exited(2).said("already");
    add("refunds").exited(2).said("pass --brokers");
    add("refunds --brokers a:1").exited(2).said("refunds-value");
    registry.register("refunds-value", &[("order.proto", AWKWARD)]);
    (add("refunds --brokers a:1 --message shop.v1.Absent").exited(2)).said("shop.v1.Absent");
    registry.misbehave(Fault::Status(500));
    add("refunds --brokers a:1").exited(2).said("500");
    assert!(place.files("shop") == before);
    let holds_password = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("made-up");
    assert!(!before.iter().any(|(_, bytes)| holds_password(bytes)));
}

#[test]
fn add_brings_only_the_messages_that_are_new_in_the_topics_subjects() {
    let (registry, place) = (Registry::start(), Place::new());
    registry.register("events", &[("order.proto", AWKWARD)]);
    let url = registry.url();
    let new = format!("new shop --registry {url} --topic orders --brokers 127.0.0.1:1");
    let narrowed = format!("{new} --subject events --message shop.v1.Order");
    place.run("", &narrowed, &[]).exited(0);
    let grown = format!("{AWKWARD} message Rated {{ int32 stars = 1; }}");
    registry.register("events", &[("order.proto", &grown)]);
    place.in_project("schemas pull").exited(0);
    (place.in_project("add --topic orders").exited(0)).said("added orders_rated, in:");
}

#[test]
fn add_looks_in_each_subject_of_the_topic_and_goes_by_version_not_id() {
    let (registry, place) = (Registry::start(), Place::new());
    let file = |message: &str| format!("syntax = 'proto3'; message {message} {{ int32 n = 1; }}");
    let register = |subject, message| registry.register(subject, &[("own.proto", &file(message))]);
    let old_id = register("elsewhere", "Dispute");
    register("orders-value", "Order");
    register("refunds", "Refund");
    let url = registry.url();
    let new = format!("new shop --registry {url} --topic orders --brokers 127.0.0.1:1");
    let both = format!("{new} --subject orders-value --subject refunds");
    place.run("", &both, &[]).exited(0);

    assert_eq!(register("refunds", "Dispute"), old_id);
    write(place.0.path().join("shop/proto/kept.proto"), file("Refund"));
    (place.in_project("add --topic orders").exited(0)).said("added orders_dispute, in:");

    // Another topic's subject is not this one's, though they share a message.
    register("returns-value", "Dispute");
    (place.in_project("add --topic returns --brokers 127.0.0.1:1")).exited(0);
    let labelled = file("Dispute") + " message Label {}";
    registry.register("returns-value", &[("own.proto", &labelled)]);
    (place.in_project("add --topic orders").exited(0)).said("no new message");

    // After a delete for good, a new version has an old number.
    for is_permanent in [false, true] {
        registry.delete("orders-value", 1, is_permanent);
    }
    let grown = file("Order") + " message Gift {}";
    registry.register("orders-value", &[("own.proto", &grown)]);
    (place.in_project("add --topic orders").exited(0)).said("added orders_gift, in:");
}

#[test]
fn the_manuals_steps_remove_all_of_a_topic() {
    let (registry, place) = (Registry::start(), Place::new());
    registry.register("orders-value", &[("order.proto", AWKWARD)]);
    registry.register("clicks-value", &[("payment.proto", PAYMENT)]);
    let url = registry.url();
    let new = format!("new shop --registry {url} --topic orders --brokers 127.0.0.1:1");
    place.run("", &new, &[]).exited(0);
    let (root, before) = (place.0.path().join("shop"), place.files("shop"));
    let added = place.in_project("add --topic clicks --brokers 127.0.0.1:1");

    let listed = added.exited(0).stdout;
    for file in listed.lines().filter_map(|it| it.strip_prefix("    ")) {
        if file.contains("clicks") {
            fs::remove_file(root.join(file)).unwrap();
        }
    }
    let file = root.join("clickhouse-udf.toml");
    let mut settings: toml::Table = fs::read_to_string(&file).unwrap().parse().unwrap();
    let decoders = settings["decoders"].as_array_mut().unwrap();
    decoders.retain(|it| it["name"].as_str() != Some("clicks_topic"));
    let subjects = settings["registry"]["subjects"].as_array_mut().unwrap();
    subjects.retain(|it| it.as_str() != Some("clicks-value"));
    write(file, settings.to_string());
    place.in_project("schemas pull").exited(0);

    let after = place.files("shop");
    let differing = after.iter().filter(|it| !before.contains(it));
    assert_eq!(
        Vec::from_iter(differing.map(|it| &it.0)),
        ["clickhouse-udf.toml"]
    );
    assert_eq!(after.len(), before.len());
}

#[test]
fn a_plain_decoder_beside_a_lock_gets_a_sample_with_a_known_id() {
    let (registry, place) = (Registry::start(), Place::new());
    registry.register("other-value", &[("order.proto", AWKWARD)]);
    registry.register("payments-value", &[("payment.proto", PAYMENT)]);
    let url = registry.url();
    let new = format!("new shop --registry {url} --topic payments --brokers 127.0.0.1:1");
    place.run("", &new, &[]).exited(0);
    let add = "add --message pay.Payment --framing confluent-header";
    place.in_project(add).exited(0);
    place.in_project("test-sql").exited(0);
    let tested = place.in_project("test-dbt -- --select payment_fields payment_errors");
    tested.exited(0).said("1 passed, 0 failed");
}
