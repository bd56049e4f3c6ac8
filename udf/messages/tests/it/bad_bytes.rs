//! The reasons that `NAME_error` gives.

use crate::support::{engine, gives, says};

#[test]
fn the_reason_names_the_message_the_field_and_the_fault() {
    for (call, expected) in [
        (
            "scalars_error(unhex('7201ff'))",
            "failed to decode kinds.v1.Scalars: field `a_string`: the string is not UTF-8",
        ),
        (
            "choices_error(unhex('12030a0561'))",
            "the bytes end in the middle of a field",
        ),
        ("scalars_error(unhex('0f'))", "unknown wire type 7"),
        ("legacy_error('')", "the required field `id` is missing"),
        (
            "legacy_error(unhex('08013334'))",
            "the required field `item` is missing",
        ),
        ("modern_error('')", "the required field `needed` is missing"),
    ] {
        says(call, expected);
    }
}

#[test]
fn the_wrong_framing_is_named() {
    let card = r#""@type": "kinds.v1.Choices.Card", "last_digits": "42""#;
    says(
        &format!(r#"choices_error({{{card}, "@confluent": 7}})"#),
        "Confluent's framing, with the schema id 7",
    );
    says(&format!("framed_error({{{card}}})"), "for a bare message");
    says("framed_error('')", "Confluent's framing is missing");
    says("framed_error(unhex('000000'))", "inside the header");
    says("framed_error(unhex('0000000007') || '{}')", "Avro or JSON");
}

#[test]
fn depth_and_size_have_limits() {
    let twins = |depth: usize| {
        let mut bytes: Vec<u8> = Vec::new();
        for _ in 0..depth {
            let length = [bytes.len() as u8 | 0x80, (bytes.len() >> 7) as u8];
            bytes.splice(..0, [0x1a, length[0], length[1]]);
        }
        let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
        format!("tree_error(unhex('{hex}'))")
    };
    gives(&twins(100), "\\N");
    says(&twins(101), "deeper than the limit of 100");
    // Groups that the schema lacks count too.
    says("tree_error(repeat(unhex('7b'), 1000000))", "limit of 100");
    let repeated = |hex: &str, millions: u32| {
        format!("tree_error(repeat(repeat(unhex('{hex}'), 1000000), {millions}))")
    };
    gives(&repeated("0801", 1), "\\N");
    says(&repeated("0801", 34), "the limit is 64 MiB");
    says(&repeated("1200", 8), "the limit of 256 MiB");
}

#[test]
fn an_insert_of_bad_bytes_succeeds() {
    for statement in [
        "CREATE TABLE raw (x String) ENGINE = Null",
        "CREATE MATERIALIZED VIEW decoded ENGINE = Memory AS \
         SELECT choices(x).id AS id, choices_error(x) AS error FROM raw",
        "INSERT INTO raw VALUES ('\\xff'), ('')",
    ] {
        engine().execute(statement).unwrap();
    }
    gives("count(), count(error), max(id) FROM decoded", "2\t1\t");
}
