// Each expected error is on the line of its comment.
#![cfg_attr(any(), rustfmt::skip)]

use clickhouse_udf_sdk::__private::messages::Definition;
use clickhouse_udf_sdk::messages::Decode;
use clickhouse_udf_sdk::{Confluent, Error, udf};

/// As it is generated for a nested message beside a map.
struct Debit;

impl Decode for Debit {
    const DEFINITION: Option<&'static Definition> = Some(&Definition {
        name: "Account.Debit",
        hash: 0,
        json: "{}",
        holds: &[],
        indexes: &[&[0, 1]],
        ambiguity: Some("it can have the indexes of Credit"),
        neighbours: &[],
    });

    fn decode(_: &[u8]) -> Result<Self, Error> {
        Ok(Self)
    }
}

#[udf]
fn debit(
    _: Confluent<Debit>, //~ it can have the indexes of Credit
    _: Result<Confluent<Debit>, Error>, //~ it can have the indexes of Credit
) -> bool {
    true
}

clickhouse_udf_sdk::main!(debit);
