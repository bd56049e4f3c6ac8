//! A message that is nested beside a map gets its files only with `--confluent-maps`.

use std::fs;

use super::Place;
use crate::dev_session::DevSession;
use crate::registry::Registry;
use crate::support::{kit, write};

const ASKS: &str = "=first  # the producers'";

fn with_a_map(parent: &str, more: &str) -> String {
    format!(
        "syntax = 'proto3'; message {parent} {{ map<string, string> labels = 1;
           message Credit {{ int64 cents = 1; }} message Debit {{ int64 cents = 1; }} {more} }}"
    )
}

fn new_bank(registry: &Registry) -> String {
    let url = registry.url();
    format!("new shop --registry {url} --topic bank --brokers 127.0.0.1:1")
}

#[test]
fn a_topic_is_refused_without_the_choice_and_passes_as_written_with_it() {
    let (registry, place) = (Registry::start(), Place::new());
    let register = |subject, text: String| registry.register_text(subject, "PROTOBUF", &text, &[]);
    register("bank-value", with_a_map("Account", ""));
    let new = new_bank(&registry);
    place.run("", &new, &[]).exited(2).said("Account=first  #");
    assert_eq!(fs::read_dir(place.0.path()).unwrap().count(), 0);
    (place.run("", &format!("{new} --confluent-maps Account=first"), &[])).exited(0);

    // What the project says of one message is not taken for granted of another.
    let parts = "message Fee { Money money = 1; repeated Fee earlier = 2; Kind.Value kind = 3; }
        message Money { int64 cents = 1; } message Kind { enum Value { NONE = 0; } }";
    let others = ["Card", "Loan"].map(|it| {
        format!("message {it} {{ message Open {{}} message Shut {{}} map<bool, bool> m = 1; }}")
    });
    register(
        "bank-value",
        with_a_map("Account", parts) + &others.concat(),
    );
    let before = place.files("shop");
    for (flags, cause) in [
        ("", "Card=first  #"),
        ("", "and one for Loan too"),
        (" --confluent-maps Card=last", "Loan=first  #"),
        (
            " --confluent-maps Account=last",
            "has \"Account\" = \"first\" under",
        ),
        (" --confluent-maps Crad=last", "did you mean \"Card\"?"),
        (
            " --confluent-maps last",
            "name the message that has the map",
        ),
        (
            " --confluent-maps Card=last --confluent-maps Card=first",
            "twice",
        ),
    ] {
        (place
            .in_project(&format!("add --topic bank{flags}"))
            .exited(2))
        .said(cause);
        assert!(place.files("shop") == before, "{flags}");
    }
    let add = "add --topic bank --confluent-maps Card=last --confluent-maps Loan=first";
    let added = place.in_project(add).exited(0).stdout;
    assert!(
        added.contains("bank_fee") && added.contains("bank_shut"),
        "{added}"
    );
    assert!(
        !added.contains("bank_money") && !added.contains("bank_kind"),
        "{added}"
    );
    (place.in_project("test-dbt").exited(0)).said("1 passed, 0 failed");
}

#[test]
fn a_version_that_spells_its_maps_out_needs_no_choice_and_a_later_one_is_warned_of() {
    let (registry, place) = (Registry::start(), Place::new());
    let text = with_a_map("Account", "");
    registry.register("bank-value", &[("own.proto", &text)]);
    place.run("", &new_bank(&registry), &[]).exited(0);
    place.in_project("test-sql").exited(0);

    let text = with_a_map("Account", "string id = 2;");
    registry.register_text("bank-value", "PROTOBUF", &text, &[]);
    (place.in_project("add --topic bank").exited(0)).said("\"Account\" = \"first\"  #");
    let named = place.in_project("add --topic bank --message Account.Debit");
    named.exited(2).said(ASKS);
    let settled = place.in_project("add --topic bank --confluent-maps Account=first");
    assert!(!settled.exited(0).stderr.contains("confluent-maps"));
    let settings = fs::read_to_string(place.0.path().join("shop/clickhouse-udf.toml")).unwrap();
    assert!(settings.ends_with("[confluent-maps]\n\"Account\" = \"first\"\n"));
}

#[test]
fn a_decoder_and_a_crate_need_the_choice_too() {
    let place = Place::new();
    write(place.0.path().join("bank.proto"), with_a_map("Account", ""));
    write(place.0.path().join("card.proto"), with_a_map("Card", ""));
    write(
        place.0.path().join("old.proto"),
        "syntax = 'proto2'; message Old {
           optional group A = 1 { optional int32 n = 2; } optional group B = 3 { optional int32 n = 4; } }",
    );
    let credit = "--proto bank.proto --message Account.Credit";
    let group = "--proto old.proto --message Old.B --framing confluent --confluent-maps Old=last";
    for new in ["new shop", "new shop --rust"] {
        for (flags, cause) in [
            (format!("{credit} --framing confluent"), ASKS),
            (
                format!("{credit} --confluent-maps Account=last"),
                "needs --framing",
            ),
            (group.to_owned(), "the order of groups"),
        ] {
            (place.run("", &format!("{new} {flags}"), &[]).exited(2)).said(cause);
            assert!(!place.0.path().join("shop").exists(), "{new} {flags}");
        }
    }

    let new = format!("new shop {credit} --framing confluent --confluent-maps Account=first");
    place.run("", &new, &[]).exited(0);
    let add = "add --proto ../card.proto --framing confluent --message";
    (place.in_project(&format!("{add} Card.Credit")).exited(2)).said(ASKS);
    (place.in_project(&format!("{add} Card.Credit --confluent-maps Card=last"))).exited(0);
    let file = place.0.path().join("shop/clickhouse-udf.toml");
    let stated = "[confluent-indexes]\n'Card.Debit' = [[3, 7]]";
    write(&file, fs::read_to_string(&file).unwrap() + stated);
    place.in_project(&format!("{add} Card.Debit")).exited(0);
    // The indexes [0, 1] are the one's by its producers, and the other's neighbour's.
    write(
        place.0.path().join("shop/tests/sql/real.slt"),
        "query TT\nSELECT credit(unhex('00000000010400020807') AS row).cents, \
         card_credit_error(row) IS NOT NULL\n----\n7 1\n",
    );
    (place.in_project("test-sql").exited(0)).said("7 passed, 0 failed");
}

#[test]
fn dev_takes_the_choice_with_no_project() {
    let place = Place::new();
    write(place.0.path().join("bank.proto"), with_a_map("Account", ""));
    let mut command = kit(place.0.path());
    command.args(
        "dev --proto bank.proto --framing confluent --confluent-maps Account=first".split(' '),
    );
    DevSession::start(command)
        .send("SELECT concat('cents: ', toString(debit(unhex('00000000010400040807')).cents));")
        .close_input()
        .expect("cents: 7")
        .exited(0);
}
