//! The message indexes in Confluent's header.

use crate::support::{fails, gives, says};

#[test]
fn the_indexes_of_another_message_are_refused_with_its_name() {
    for (indexes, expected) in [
        (
            "0202",
            "[1] in Confluent's header point to kinds.v1.Optionals, not to kinds.v1.Scalars, which has [0]",
        ),
        (
            "040800",
            "[4, 0] in Confluent's header point to kinds.v1.Choices.Card,",
        ),
        (
            "040000",
            "[0, 0] in Confluent's header point to an unknown message,",
        ),
        ("fe7f", "8191 message indexes"),
    ] {
        says(
            &format!("first_error(unhex('0000000001{indexes}1803'))"),
            expected,
        );
    }
    // The first message of a file has a short form and a long one.
    for indexes in ["00", "0200"] {
        gives(
            &format!("first_error(unhex('0000000001{indexes}1803'))"),
            "\\N",
        );
    }
    fails(
        "framed_card(unhex('000000000700'))",
        "point to kinds.v1.Scalars, not to kinds.v1.Choices.Card",
    );
}

#[test]
fn a_message_beside_a_map_is_read_only_with_its_stated_indexes() {
    // `Account` is the 45th message, whose index is written as 58.
    let debit = |index: &str| format!("debit_error(unhex('00000000010458{index}0805'))");
    says(
        &debit("02"),
        "not to shapes.Account.Debit, which has [44, 2]",
    );
    gives(&debit("04"), "\\N");
}

#[test]
fn stated_indexes_replace_those_of_the_file() {
    for indexes in ["0202", "040400"] {
        gives(
            &format!(
                "hex((reframe_money(unhex('0000000007{indexes}1003')) AS both).1), hex(both.2)"
            ),
            &format!("0000000007{indexes}1003\t000000000902021003"),
        );
    }
    fails(
        "reframe_money(unhex('0000000007001003'))",
        "not to common.Money, which has [1] or [2, 0]",
    );
}

#[test]
fn a_default_is_written_with_the_indexes_of_its_message() {
    gives("hex(default_card(7))", "0000000007040800");
}

#[test]
fn indexes_that_a_function_sets_are_written_or_refused() {
    for first in ["[]", "[0]"] {
        gives(
            &format!("hex((with_indexes({first}, [2, 0]) AS both).1), hex(both.2)"),
            "000000000700\t0000000007040400",
        );
    }
    fails(
        "with_indexes([1], [1])",
        "point to kinds.v1.Optionals, not to kinds.v1.Scalars, which has [0]",
    );
    for money in ["[]", "[3]"] {
        fails(
            &format!("with_indexes([], {money})"),
            "not to common.Money, which has [1] or [2, 0]",
        );
    }
}

#[test]
fn a_cell_can_have_the_indexes_of_the_writer() {
    let cell = |indexes: &str| {
        format!(
            r#"{{"@type": "common.Money", "@confluent": 7, "@indexes": {indexes}, "minor_units": -2}}"#
        )
    };
    gives(
        &format!("hex(reframe_money({}).1)", cell("[2, 0]")),
        "00000000070404001003",
    );
    gives(&format!("hex({})", cell("[0]")), "0000000007001003");
}
