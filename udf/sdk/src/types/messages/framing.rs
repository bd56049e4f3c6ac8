//! A message in a `String`: bare, or behind Confluent's header.

use std::ops::{Deref, DerefMut};

use super::traits::{Decode, Encode};
use crate::types::definition::{Definition, Framing};
use crate::types::error::fail;
use crate::types::sql_type::Type;
use crate::types::streams::{push_measured, push_varint, varint};
use crate::{Argument, Error, Output};

/// No message is declared this deep inside others.
const MOST_INDEXES: u32 = 100;

/// A protobuf message in a `String`: one that `clickhouse-udf-build` generated, or with the feature
/// `prost`, one of prost's.
///
/// Bytes that don't decode fail the query, and so does NULL. To handle both, take `Result<Proto<T>, Error>`.
///
/// ```
/// use clickhouse_udf_sdk::{Error, Proto, udf};
///
/// #[derive(prost::Message)]
/// struct Order {
///     #[prost(string, repeated, tag = "1")]
///     items: Vec<String>,
/// }
///
/// #[udf]
/// fn item_count(order: Result<Proto<Order>, Error>) -> Option<usize> {
///     Some(order.ok()?.items.len())
/// }
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Proto<T>(pub T);

impl<T> Deref for Proto<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Proto<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<'a, T: Decode> Argument<'a> for Proto<T> {
    type Sql = &'a [u8];
    const TYPE: Type = Type::Encoded(Framing::Bare, T::DEFINITION);

    #[inline]
    fn from_sql(bytes: &'a [u8]) -> Result<Self, Error> {
        // No field has the number 0, so framed bytes never decode.
        T::decode(bytes).map(Self).map_err(|error| match unframe(bytes) {
            Ok((schema_id, ..)) => Error::new(format_args!(
                "{error}; the bytes seem to be in Confluent's framing, with the schema id {schema_id}: \
                 take `Confluent<T>` in place of `Proto<T>`"
            )),
            Err(_) => error,
        })
    }
}

impl<T: Encode> Output for Proto<T> {
    written_directly!();
    const TYPE: Type = Type::Encoded(Framing::Bare, T::DEFINITION);

    fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
        push_measured(&mut streams[0], |bytes| self.0.encode(bytes))
    }
}

/// A protobuf message in a `String`, as Confluent's serializers write it to Kafka.
///
/// The header's message indexes must be those of `T`. prost's messages don't know theirs, and are not
/// checked. No registry is asked, so any schema id is accepted.
/// Bytes that don't decode fail the query, and so does NULL. To handle both, take `Result<Confluent<T>, Error>`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Confluent<T> {
    /// The registry's id for the writer's schema.
    pub schema_id: u32,
    /// Which of that schema's messages this is, such as `[1, 0]` for the first one inside the
    /// second. It is empty for the very first. In a result, any but a generated message's own
    /// fail the query: [`new`](Self::new) and `Default` fill those in.
    pub message_indexes: Vec<u32>,
    /// What follows the header.
    pub message: T,
}

impl<T: Encode> Confluent<T> {
    /// With the indexes of `T`. A message of prost's counts as the first.
    pub fn new(schema_id: u32, message: T) -> Self {
        Self {
            schema_id,
            message_indexes: T::DEFINITION.map_or(Vec::new(), |it| it.indexes[0].to_vec()),
            message,
        }
    }
}

/// With the indexes of `T`.
impl<T: Encode + Default> Default for Confluent<T> {
    fn default() -> Self {
        Self::new(0, T::default())
    }
}

impl<'a, T: Decode> Argument<'a> for Confluent<T> {
    type Sql = &'a [u8];
    const TYPE: Type = match T::DEFINITION {
        Some(Definition {
            ambiguity: Some(problem),
            ..
        }) => Type::Invalid(problem),
        definition => Type::Encoded(Framing::Confluent, definition),
    };

    #[inline]
    fn from_sql(bytes: &'a [u8]) -> Result<Self, Error> {
        let (schema_id, message_indexes, message) = unframe(bytes)?;
        if let Some(definition) = T::DEFINITION
            && !definition.indexes.contains(&&message_indexes[..])
        {
            return Err(another_message(definition, &message_indexes));
        }
        Ok(Self {
            schema_id,
            message_indexes,
            message: T::decode(message)?,
        })
    }
}

impl<T: Encode> Output for Confluent<T> {
    written_directly!();
    const TYPE: Type = Type::Encoded(Framing::Confluent, T::DEFINITION);

    fn write_sql(&self, streams: &mut [Vec<u8>]) -> Result<(), Error> {
        let indexes = match &self.message_indexes[..] {
            [0] => &[],
            other => other,
        };
        if let Some(definition) = T::DEFINITION
            && !definition.indexes.contains(&indexes)
        {
            let error = another_message(definition, indexes);
            fail!("{error}; `Confluent::new` writes the message's own");
        }
        push_measured(&mut streams[0], |bytes| {
            bytes.push(0);
            bytes.extend(self.schema_id.to_be_bytes());
            push_varint(bytes, indexes.len() * 2);
            for index in indexes {
                push_varint(bytes, *index as usize * 2);
            }
            self.message.encode(bytes)
        })
    }
}

#[cold]
fn another_message(expected: &Definition, found: &[u32]) -> Error {
    let show = |indexes: &[u32]| match indexes {
        [] => "[0]".to_owned(),
        _ => format!("{indexes:?}"),
    };
    let neighbour = expected.neighbours.iter().find(|it| it.0 == found);
    let own = Vec::from_iter(expected.indexes.iter().map(|it| show(it)));
    Error::new(format_args!(
        "the message indexes {} in Confluent's header point to {}, not to {}, which has {}; \
         if the writer's file has another order, state it with `confluent_indexes` in build.rs",
        show(found),
        neighbour.map_or("an unknown message", |it| it.1),
        expected.name,
        own.join(" or ")
    ))
}

/// A zero, a big-endian schema id, then zigzag varints: a count, and that many message indexes.
#[inline]
fn unframe(bytes: &[u8]) -> Result<(u32, Vec<u32>, &[u8]), Error> {
    let (schema_id, mut rest) = match *bytes {
        [0, a, b, c, d, ref rest @ ..] => (u32::from_be_bytes([a, b, c, d]), rest),
        [] => fail!("there are no bytes, so Confluent's framing is missing"),
        [0, ..] => fail!("the bytes end inside the header of Confluent's framing"),
        // No field has the number 0, so this is no bare message either.
        [1, ..] => fail!(
            "the bytes start with 0x01, as Confluent's header does when it has a schema's GUID: \
             `Confluent<T>` reads only the header with a schema id, and a decoder reads both"
        ),
        [first, ..] => fail!(
            "the bytes start with {first:#04x}, and Confluent's framing with a zero: \
             for a bare message, take `Proto<T>` in place of `Confluent<T>`"
        ),
    };
    let mut next = || match varint(rest) {
        Some((zigzag @ ..=0xffff_ffff, len)) if zigzag % 2 == 0 => {
            rest = &rest[len..];
            Ok((zigzag / 2) as u32)
        }
        _ => {
            fail!("the header of Confluent's framing has no message indexes: is this Avro or JSON?")
        }
    };
    let mut indexes = Vec::new();
    let count = next()?;
    if count > MOST_INDEXES {
        fail!(
            "the header of Confluent's framing has {count} message indexes: is this Avro or JSON?"
        );
    }
    for _ in 0..count {
        indexes.push(next()?);
    }
    if indexes == [0] {
        indexes.clear();
    }
    Ok((schema_id, indexes, rest))
}
