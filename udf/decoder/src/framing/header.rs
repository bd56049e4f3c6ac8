//! Confluent's header: a zero and a big-endian id, or a one and a GUID. Then zigzag varints: a count,
//! and that many message indexes.

use clickhouse_udf_schema::writers::SchemaKey;
use clickhouse_udf_sdk::__private::messages::put_varint;
use clickhouse_udf_sdk::Error;

use crate::message::wire;

/// No message is declared this deep inside others.
const MOST_INDEXES: u64 = 100;

pub struct Header<'a> {
    pub schema: SchemaKey,
    indexes: &'a [u8],
    pub message: &'a [u8],
}

impl<'a> Header<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let key = match bytes {
            [0, rest @ ..] => (rest.split_first_chunk())
                .map(|(id, rest)| (SchemaKey::Id(u32::from_be_bytes(*id)), rest)),
            [1, rest @ ..] => {
                (rest.split_first_chunk()).map(|(guid, rest)| (SchemaKey::Guid(*guid), rest))
            }
            [] => fail!("there are no bytes, so Confluent's framing is missing"),
            [first, ..] => fail!(
                "the bytes start with {first:#04x}, and Confluent's framing with 0 or 1: \
                 for bare messages, leave out the decoder's `framing`, and for an id in a \
                 Kafka header, make it \"confluent-header\""
            ),
        };
        let Some((schema, mut rest)) = key else {
            fail!("the bytes end inside the header of Confluent's framing");
        };
        let is_index = |zigzag: &u64| zigzag.is_multiple_of(2) && *zigzag <= u32::MAX.into();
        let count = wire::varint(&mut rest).filter(|it| is_index(it) && it / 2 <= MOST_INDEXES);
        let indexes = rest;
        if !count.is_some_and(|it| {
            (0..it / 2).all(|_| wire::varint(&mut rest).as_ref().is_some_and(is_index))
        }) {
            fail!(
                "the header of Confluent's framing has no message indexes: is this Avro or JSON?"
            );
        }
        Ok(Self {
            schema,
            indexes: match &indexes[..indexes.len() - rest.len()] {
                [] => &[0],
                written => written,
            },
            message: rest,
        })
    }

    /// From the Kafka header `__value_schema_id`, or from the front of the value if that is empty.
    pub fn read_either(value: &'a [u8], kafka_header: &'a [u8]) -> Result<Self, Error> {
        match (kafka_header, value) {
            ([], [0 | 1, ..]) => return Self::read(value),
            ([], _) => fail!(
                "the header __value_schema_id is empty, and the value has no schema id in front"
            ),
            ([first @ 2..=u8::MAX, ..], _) => fail!(
                "the header starts with {first:#04x}, and __value_schema_id with 0 or 1: \
                 pass the value first, and then that header's bytes"
            ),
            _ => {}
        }
        let header = Self::read(kafka_header)?;
        if !header.message.is_empty() {
            fail!(
                "the header goes on after its message indexes: \
                 pass the value first, and then the bytes of __value_schema_id"
            );
        }
        Ok(Self {
            message: value,
            ..header
        })
    }

    pub fn indexes(&self) -> impl Iterator<Item = u32> {
        let mut rest = self.indexes;
        std::iter::from_fn(move || wire::varint(&mut rest).map(|zigzag| (zigzag / 2) as u32))
    }

    /// `indexes` are empty for the very first message.
    pub fn points_to(&self, indexes: &[u32]) -> bool {
        match indexes {
            [] => self.indexes().eq([0]),
            _ => self.indexes().eq(indexes.iter().copied()),
        }
    }
}

pub fn write(schema_id: u32, indexes: &[u32], out: &mut Vec<u8>) {
    out.push(0);
    out.extend(schema_id.to_be_bytes());
    put_varint(indexes.len() as u64 * 2, out);
    (indexes.iter()).for_each(|it| put_varint(u64::from(*it) * 2, out));
}
