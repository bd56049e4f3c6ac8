//! A message that is nested beside a map gets its files only with `--confluent-maps`.

use std::fs;

use super::Place;
use crate::registry::Registry;
use crate::support::write;

const ASKS: &str = "--confluent-maps first  #";

fn with_a_map(parent: &str) -> String {
    format!(
        "syntax = 'proto3'; message {parent} {{ map<string, string> labels = 1;
           message Credit {{ int64 cents = 1; }} message Debit {{ int64 cents = 1; }} }}"
    )
}

#[test]
fn a_topic_is_refused_without_the_choice_and_passes_as_written_with_it() {
    let (registry, place) = (Registry::start(), Place::new());
    registry.register_text("bank-value", "PROTOBUF", &with_a_map("Account"), &[]);
    registry.register_text("cards-value", "PROTOBUF", &with_a_map("Card"), &[]);
    let url = registry.url();
    let new = format!(
        "new shop --registry {url} --topic bank --brokers 127.0.0.1:1 --message Account.Debit"
    );
    (place.run("", &new, &[]).exited(2).said(ASKS)).said("for Account.Debit and Account.");
    assert_eq!(fs::read_dir(place.0.path()).unwrap().count(), 0);
    (place.run("", &format!("{new} --confluent-maps first"), &[])).exited(0);

    // What the project says of one file is not taken for granted of another.
    let before = place.files("shop");
    let cards = "add --topic cards --brokers 127.0.0.1:1 --message Card.Debit";
    place.in_project(cards).exited(2).said(ASKS);
    let other = place.in_project(&format!("{cards} --confluent-maps last"));
    other.exited(2).said("has confluent-maps = \"first\"");
    (place.in_project("add --topic bank").exited(0)).said("no new message");
    assert!(place.files("shop") == before);

    // A new message beside a chosen one is found, and a new map's entry is none.
    let grown = with_a_map("Account").replace(
        "labels = 1;",
        "labels = 1; map<bool, bool> flags = 2; message Fee { int64 cents = 1; }",
    );
    registry.register("bank-value", &[("own.proto", &grown)]);
    let found = place.in_project("add --topic bank --confluent-maps first");
    found.exited(0).said("added bank_fee, in:");
    place
        .in_project("add --topic bank --message Account")
        .exited(0);
    (place.in_project("test-dbt").exited(0)).said("1 passed, 0 failed");
}

#[test]
fn a_version_that_spells_its_maps_out_needs_no_choice() {
    let (registry, place) = (Registry::start(), Place::new());
    registry.register("bank-value", &[("own.proto", &with_a_map("Account"))]);
    let new = format!(
        "new shop --registry {} --topic bank --brokers 127.0.0.1:1 --message Account.Debit",
        registry.url()
    );
    place.run("", &new, &[]).exited(0);
    place.in_project("test-sql").exited(0);
}

#[test]
fn a_decoder_and_a_crate_need_the_choice_too() {
    let place = Place::new();
    write(place.0.path().join("bank.proto"), with_a_map("Account"));
    write(
        place.0.path().join("old.proto"),
        "syntax = 'proto2'; message Old {
           optional group A = 1 { optional int32 n = 2; } optional group B = 3 { optional int32 n = 4; } }",
    );
    let debit = "--proto bank.proto --message Account.Debit";
    for new in ["new shop", "new shop --rust"] {
        for (flags, cause) in [
            (format!("{debit} --framing confluent"), ASKS),
            (format!("{debit} --confluent-maps last"), "needs --framing"),
            (
                "--proto old.proto --message Old.B --framing confluent --confluent-maps last"
                    .into(),
                "doesn't settle the order of groups",
            ),
        ] {
            (place.run("", &format!("{new} {flags}"), &[]).exited(2)).said(cause);
            assert!(!place.0.path().join("shop").exists(), "{new} {flags}");
        }
    }

    place.run("", &format!("new shop {debit}"), &[]).exited(0);
    let add = "add --message Account.Debit --framing confluent --name framed";
    place.in_project(add).exited(2).said(ASKS);
    (place.in_project(&format!("{add} --confluent-maps last"))).exited(0);
    (place.in_project("test-sql").exited(0)).said("4 passed, 0 failed");
}
