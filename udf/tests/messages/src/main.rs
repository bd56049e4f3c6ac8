//! For each message: `NAME` decodes it, `NAME_error` says why not, and `NAME_bytes` encodes it.

mod proto {
    include!(concat!(env!("OUT_DIR"), "/proto.rs"));
}

use clickhouse_udf_sdk::{Confluent, Error, Proto, Record, udf};
use proto::common::Money;
use proto::kinds::v1 as kinds;

macro_rules! functions {
    ([$($others:ident),*] $($decode:ident $error:ident $encode:ident $message:ty,)*) => {
        $(
            #[udf(deterministic)]
            fn $decode(bytes: Result<Proto<$message>, Error>) -> $message {
                bytes.map(|bytes| bytes.0).unwrap_or_default()
            }

            #[udf(deterministic)]
            fn $error(bytes: Result<Proto<$message>, Error>) -> Option<String> {
                bytes.err().map(|error| error.to_string())
            }

            #[udf(deterministic)]
            fn $encode(message: $message) -> Proto<$message> {
                Proto(message)
            }
        )*

        clickhouse_udf_sdk::main!($($others,)* $($decode, $error, $encode),*);
    };
}

functions! {
    [framed_card, framed_error, frame_card, default_card, with_indexes, Outcomes, first_error, debit_error, reframe_money, outcomes, with_total, order_defaults]
    scalars scalars_error scalars_bytes kinds::Scalars,
    optionals optionals_error optionals_bytes kinds::Optionals,
    lists lists_error lists_bytes kinds::Lists,
    maps maps_error maps_bytes kinds::Maps,
    choices choices_error choices_bytes kinds::Choices,
    brief brief_error brief_bytes kinds::Brief,
    known known_error known_bytes proto::known::Known,
    tree tree_error tree_bytes proto::shapes::Tree,
    levels levels_error levels_bytes proto::shapes::Level1,
    legacy legacy_error legacy_bytes proto::legacy::Order,
    modern modern_error modern_bytes proto::modern::Reading,
    later later_error later_bytes proto::later::Ticket,
    names names_error names_bytes proto::r#type::r#match::Self_,
    annotated annotated_error annotated_bytes proto::annotated::User,
}

#[derive(Record)]
struct Framed {
    schema_id: u32,
    indexes: Vec<u32>,
    card: kinds::choices::Card,
}

#[udf]
fn framed_card(bytes: Confluent<kinds::choices::Card>) -> Framed {
    Framed {
        schema_id: bytes.schema_id,
        indexes: bytes.message_indexes,
        card: bytes.message,
    }
}

#[udf]
fn framed_error(bytes: Result<Confluent<kinds::choices::Card>, Error>) -> Option<String> {
    bytes.err().map(|error| error.to_string())
}

#[udf]
fn frame_card(schema_id: u32, card: kinds::choices::Card) -> Confluent<kinds::choices::Card> {
    Confluent::new(schema_id, card)
}

#[udf]
fn default_card(schema_id: u32) -> Confluent<kinds::choices::Card> {
    Confluent {
        schema_id,
        ..Default::default()
    }
}

#[udf]
fn with_indexes(first: Vec<u32>, money: Vec<u32>) -> (Confluent<kinds::Scalars>, Confluent<Money>) {
    fn framed<T: Default>(message_indexes: Vec<u32>) -> Confluent<T> {
        Confluent {
            schema_id: 7,
            message_indexes,
            message: T::default(),
        }
    }
    (framed(first), framed(money))
}

/// For the first message of its file.
#[udf]
fn first_error(bytes: Result<Confluent<kinds::Scalars>, Error>) -> Option<String> {
    bytes.err().map(|error| error.to_string())
}

#[udf]
fn debit_error(bytes: Result<Confluent<proto::shapes::account::Debit>, Error>) -> Option<String> {
    bytes.err().map(|error| error.to_string())
}

/// `build.rs` states its indexes. Gives the bytes as they came, and with a header of its own.
#[udf]
fn reframe_money(money: Confluent<Money>) -> (Confluent<Money>, Confluent<Money>) {
    let anew = Confluent::new(9, money.message.clone());
    (money, anew)
}

type Lenient = Result<Proto<Money>, Error>;

fn currency(money: Lenient) -> String {
    money.map_or("error".to_owned(), |money| money.0.currency)
}

#[udf]
fn outcomes(optional: Option<Lenient>, items: Vec<Lenient>) -> String {
    let items = Vec::from_iter(items.into_iter().map(currency));
    format!("{:?} {items:?}", optional.map(currency))
}

#[derive(Default)]
struct Outcomes(Vec<String>);

#[udf(aggregate, name = "group_outcomes")]
impl Outcomes {
    fn add(&mut self, lenient: Lenient, optional: Option<Lenient>) {
        let optional = optional.map_or("none".to_owned(), currency);
        self.0.push(format!("{} {optional}", currency(lenient)));
    }

    fn finish(mut self) -> Vec<String> {
        self.0.sort();
        self.0
    }
}

#[udf]
fn with_total(mut prices: Vec<Money>) -> Vec<Money> {
    let minor_units = prices.iter().map(|price| price.minor_units).sum();
    prices.push(Money {
        currency: "total".to_owned(),
        minor_units,
    });
    prices
}

#[udf]
fn order_defaults(order: Proto<proto::legacy::Order>) -> String {
    let (note, rate, mark) = (order.note(), order.rate(), order.mark());
    format!("{note} {rate} {mark:?} {:?}", order.state())
}
