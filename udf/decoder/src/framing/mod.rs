//! What comes with a message's bytes, and which message that says they are.

mod clashes;
mod header;
mod known;
mod live;
mod naming;
mod recent;
mod refusal;

use std::borrow::Cow;

use clickhouse_udf_schema::plan::{Decoder, Framing, Plan};
use clickhouse_udf_schema::writers::{Reading, SchemaKey, Writer};
use clickhouse_udf_schema::{Field, Message};
use clickhouse_udf_sdk::__private::messages::{DELIMITED, put_varint};
use clickhouse_udf_sdk::__private::push_string;
use clickhouse_udf_sdk::Error;

pub use clashes::Search;
pub use header::Header;
pub use refusal::Refusal;

use crate::message::wire::{self, Raw};
use known::KnownSchemas;
use naming::Naming;
use recent::{Key, Recent};

/// What errors call the decoder's side of a comparison.
const OWN_SCHEMA: &str = "the project's schema";

/// Reads and writes the framing of one decoder.
pub struct Frames {
    framing: Framing,
    naming: Naming,
    /// The messages that a row can be. In a choice, each comes with its member.
    alternatives: Vec<(Option<&'static Field>, &'static Message)>,
    /// Without them any id is taken, and the indexes are those of the project's files.
    known: Option<KnownSchemas>,
    recent: Recent<Meaning>,
}

/// A message, out of its framing.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub bytes: &'a [u8],
    /// In a choice, the number of the member that it is.
    pub member: Option<u32>,
}

/// What a header that names one of the decoder's messages says of its rows.
#[derive(Clone, Copy, Default)]
struct Meaning {
    member: Option<u32>,
    /// Their version, if some of its fields mean something else.
    differing: Option<(&'static Writer, &'static Reading)>,
}

impl Frames {
    pub fn new(plan: &'static Plan, decoder: &'static Decoder) -> Self {
        let alternatives = decoder.alternatives(&plan.schema);
        Self {
            framing: decoder.framing,
            naming: Naming {
                plan,
                own: alternatives.iter().map(|it| it.1).collect(),
            },
            alternatives,
            known: KnownSchemas::of(plan, decoder),
            recent: Recent::new(),
        }
    }

    pub fn has_schema_id(&self) -> bool {
        self.framing.has_schema_id()
    }

    #[inline(always)]
    pub fn read<'a>(
        &mut self,
        value: Option<&'a [u8]>,
        kafka_header: &'a [u8],
    ) -> Result<Row<'a>, Refusal> {
        let Some(bytes) = value else {
            fail!("the value is NULL, as for a tombstone");
        };
        if self.framing == Framing::None {
            let member = None;
            return Ok(Row { bytes, member });
        }
        let recent = key_of(bytes, kafka_header)
            .and_then(|(key, message)| Some((self.recent.get(key)?, message)));
        let (meaning, bytes) = match recent {
            Some(found) => found,
            None => self.look_up(bytes, kafka_header)?,
        };
        let member = meaning.member;
        if let Some((writer, reading)) = meaning.differing {
            self.ensure_means_the_same(Row { bytes, member }, writer, reading)?;
        }
        Ok(Row { bytes, member })
    }

    /// `message` is the decoder's own, so in a choice it holds the member.
    pub fn write(
        &mut self,
        schema_id: Option<u32>,
        mut message: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let mut alternative = 0;
        if self.alternatives[0].0.is_some() {
            let Some((tag, Raw::Bytes(inner))) = wire::field(&mut message) else {
                fail!("the tuple holds none of the decoder's messages: name one in `type`");
            };
            (alternative, message) = ((tag >> 3) as usize - 1, inner);
        }
        if let Some(id) = schema_id {
            header::write(id, self.indexes_to_write(id, alternative, message)?, out);
        }
        out.extend_from_slice(message);
        Ok(())
    }

    /// Says which message did not decode.
    #[cold]
    pub fn failure(&self, row: Row<'_>, error: &Error) -> Error {
        let (_, message) = self.alternatives[row.member.map_or(0, |it| it as usize - 1)];
        // No field has the number 0, so framed bytes never decode.
        let hint = match (self.framing, Header::read(row.bytes)) {
            (Framing::None, Ok(_)) => {
                "; the bytes seem to be in Confluent's framing: give the decoder framing = \"confluent\", or pass --framing confluent"
            }
            (Framing::ConfluentHeader, Ok(_)) => "; the row seems to have a second schema id",
            _ => "",
        };
        Error::new(format_args!(
            "failed to decode {}: {error}{hint}",
            message.name
        ))
    }

    /// Gives the message's bytes too. Only what is found is remembered.
    #[cold]
    #[inline(never)]
    fn look_up<'a>(
        &mut self,
        value: &'a [u8],
        kafka_header: &'a [u8],
    ) -> Result<(Meaning, &'a [u8]), Refusal> {
        let header = match self.framing.has_header() {
            true => Header::read_either(value, kafka_header)?,
            false => Header::read(value)?,
        };
        let (alternative, differing) = match &mut self.known {
            Some(known) => {
                let found = known.find(header.schema)?;
                let alternative = self.naming.by_writer(found.writer, &header)?;
                let differs =
                    |it: &&Reading| it.alternative == alternative && !it.on_decoding.is_empty();
                let reading = found.readings.iter().find(differs);
                (alternative, reading.map(|it| (found.writer, it)))
            }
            None => (self.naming.by_project(&header)?, None),
        };
        let member = self.alternatives[alternative].0.map(|it| it.number);
        let meaning = Meaning { member, differing };
        if let Some((key, _)) = key_of(value, kafka_header) {
            self.recent.insert(key, meaning);
        }
        Ok((meaning, header.message))
    }

    #[inline(never)]
    fn ensure_means_the_same(
        &self,
        row: Row<'_>,
        writer: &Writer,
        reading: &Reading,
    ) -> Result<(), Error> {
        let search = Search {
            differences: &reading.on_decoding,
            writer,
            reader: &OWN_SCHEMA,
        };
        (search.check(row.bytes)).map_err(|error| self.failure(row, &error))
    }

    /// With a lock they are those of the id's version, in which `bytes` must mean the same.
    fn indexes_to_write(
        &mut self,
        id: u32,
        alternative: usize,
        bytes: &[u8],
    ) -> Result<&'static [u32], Error> {
        let (_, message) = self.alternatives[alternative];
        let Some(known) = &mut self.known else {
            return Ok(&message.confluent_indexes()[0]);
        };
        let found = known.find(SchemaKey::Id(id)).map_err(Refusal::into_error)?;
        let Some(reading) = (found.readings.iter()).find(|it| it.alternative == alternative) else {
            fail!("{} has no message {}", found.writer, message.name);
        };
        let search = Search {
            differences: &reading.on_encoding,
            writer: &OWN_SCHEMA,
            reader: found.writer,
        };
        search.check(bytes).map(|()| &reading.indexes[..])
    }
}

impl<'a> Row<'a> {
    /// As the decoder's own message.
    #[inline]
    pub fn as_message(self) -> Cow<'a, [u8]> {
        let Some(member) = self.member else {
            return self.bytes.into();
        };
        let mut choice = Vec::with_capacity(self.bytes.len() + 16);
        put_varint((member << 3 | DELIMITED).into(), &mut choice);
        push_string(&mut choice, self.bytes);
        choice.into()
    }
}

/// With the message's bytes.
#[inline(always)]
fn key_of<'a>(value: &'a [u8], kafka_header: &[u8]) -> Option<(Key, &'a [u8])> {
    if kafka_header.is_empty() {
        return Key::split(value);
    }
    let (key, rest) = Key::split(kafka_header)?;
    rest.is_empty().then_some((key, value))
}
