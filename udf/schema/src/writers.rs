//! What a row's schema id stands for: from a registry's versions to what a decoder needs of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::differences::{Differences, Placed, numbered};
use crate::indexes::Span;
use crate::model::{Message, Schema};
use crate::plan::{Decoder, Operation};

/// What a version's own file is called in its [`Schema`]. A registry gives it no name.
pub const OWN_FILE: &str = "the schema";

/// How a row names its schema.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SchemaKey {
    Id(u32),
    Guid([u8; 16]),
}

/// A version of a subject.
pub struct Version {
    pub subject: String,
    pub number: u32,
    pub id: u32,
    pub guid: Option<[u8; 16]>,
    pub content: Content<Schema>,
}

#[derive(Serialize, Deserialize)]
pub enum Content<T> {
    Protobuf(T),
    /// The name of its format, such as Avro.
    Foreign(String),
    /// Why it does not compile.
    Unreadable(String),
}

/// A schema that rows may have been written with.
#[derive(Serialize, Deserialize)]
pub struct Writer {
    pub id: u32,
    pub guid: Option<[u8; 16]>,
    /// The first that has it, and its version there.
    pub subject: String,
    pub version: u32,
    /// The indexes and the name of each message of its own file.
    pub content: Content<Vec<(Span, String)>>,
}

/// One of a decoder's messages, as one writer has it.
#[derive(Serialize, Deserialize)]
pub struct Reading {
    pub id: u32,
    /// Those that are written. Empty for the very first message.
    pub indexes: Vec<u32>,
    /// Its position among the decoder's alternatives.
    pub alternative: usize,
    /// From the writer's message to the decoder's, and the other way.
    pub on_decoding: Differences,
    pub on_encoding: Differences,
}

impl Version {
    /// The messages that a row's indexes can point to, with their positions.
    pub fn messages(&self) -> impl Iterator<Item = (usize, &Message)> {
        let all = self.schema().into_iter().flat_map(|it| &it.messages);
        all.enumerate().filter(|(_, it)| it.file == OWN_FILE)
    }

    pub fn schema(&self) -> Option<&Schema> {
        match &self.content {
            Content::Protobuf(schema) => Some(schema),
            _ => None,
        }
    }

    fn as_writer(&self, guid: Option<[u8; 16]>) -> Writer {
        let messages = self.messages();
        let messages = messages.map(|(_, it)| (it.span.clone(), it.name.clone()));
        Writer {
            id: self.id,
            guid,
            subject: self.subject.clone(),
            version: self.number,
            content: match &self.content {
                Content::Protobuf(_) => Content::Protobuf(messages.collect()),
                Content::Foreign(format) => Content::Foreign(format.clone()),
                Content::Unreadable(reason) => Content::Unreadable(reason.clone()),
            },
        }
    }
}

impl Writer {
    pub fn keys(&self) -> impl Iterator<Item = SchemaKey> + use<> {
        std::iter::once(SchemaKey::Id(self.id)).chain(self.guid.map(SchemaKey::Guid))
    }
}

/// One for each id. Here and below, each subject's `versions` are in their order.
pub fn writers(versions: &[Version]) -> Vec<Writer> {
    // A copy that was deleted before the registry had GUIDs lacks its own.
    let guids = BTreeMap::from_iter(versions.iter().filter_map(|it| Some((it.id, it.guid?))));
    let writer = |it: &Version| it.as_writer(guids.get(&it.id).copied());
    once_each(versions).map(writer).collect()
}

/// Every place where these versions have one of the decoder's messages.
pub fn readings(versions: &[Version], schema: &Schema, decoder: &Decoder) -> Vec<Reading> {
    let own = &schema.messages[decoder.message];
    let alternatives = match decoder.is_choice {
        true => Vec::from_iter(own.fields.iter().filter_map(|it| it.kind.message())),
        false => vec![decoder.message],
    };
    let mut readings = Vec::new();
    for version in once_each(versions) {
        let Some(writer) = version.schema() else {
            continue;
        };
        for (position, message) in version.messages() {
            let is_meant = |it: &usize| schema.messages[*it].name == message.name;
            let Some(alternative) = alternatives.iter().position(is_meant) else {
                continue;
            };
            let (theirs, ours) = ((writer, position), (schema, alternatives[alternative]));
            readings.push(Reading {
                id: version.id,
                indexes: message.indexes.clone(),
                alternative,
                on_decoding: Differences::between(theirs, ours, &|theirs, ours| {
                    is_reused(versions, version, theirs, &ours.1.name)
                }),
                on_encoding: match decoder.operations.contains(&Operation::Encode) {
                    true => Differences::between(ours, theirs, &|ours, theirs| {
                        is_reused(versions, version, theirs, &ours.1.name)
                    }),
                    false => Differences::default(),
                },
            });
        }
    }
    readings
}

fn once_each(versions: &[Version]) -> impl Iterator<Item = &Version> {
    let mut seen = BTreeSet::new();
    versions.iter().filter(move |it| seen.insert(it.id))
}

/// A field keeps its number from version to version, whatever it is called. So the number is another
/// field's if a version without it lies between `version` and `our_name`.
fn is_reused(
    versions: &[Version],
    version: &Version,
    (message, field): Placed<'_>,
    our_name: &str,
) -> bool {
    let names_in = |subject: &str| names_of(versions, subject, &message.name, field.number);
    let has = |names: &[NameIn<'_>], name: &str| names.iter().any(|it| it.1 == Some(name));
    let names = names_in(&version.subject);
    let life =
        lives(&names).find(|life| life.iter().any(|it| it.0 == (version.number, version.id)));
    let life = life.unwrap_or_default();
    if has(life, our_name) {
        return false;
    }
    if has(&names, our_name) || life.last() != names.last() {
        return true;
    }
    // A name that no version has yet comes after the last. But another subject's may be that of an
    // unrelated message, unless some subject shows the one name becoming the other.
    let subjects = BTreeSet::from_iter(versions.iter().map(|it| it.subject.as_str()));
    let all = Vec::from_iter(subjects.into_iter().map(names_in));
    let mut ours = (all.iter().flat_map(|it| lives(it))).filter(|life| has(life, our_name));
    ours.clone().next().is_some() && !ours.any(|life| has(life, &field.name))
}

/// A version's number and id, with the name that it gives a field's number.
type NameIn<'a> = ((u32, u32), Option<&'a str>);

fn names_of<'a>(
    versions: &'a [Version],
    subject: &str,
    message: &str,
    number: u32,
) -> Vec<NameIn<'a>> {
    let of_subject = versions.iter().filter(|it| it.subject == subject);
    let names = of_subject.filter_map(|it| {
        let schema = it.schema()?;
        let field = numbered(&schema.messages[schema.find(message)?], number);
        Some(((it.number, it.id), field.map(|it| it.name.as_str())))
    });
    names.collect()
}

/// Each run of versions that have the number.
fn lives<'a, 'n>(names: &'a [NameIn<'n>]) -> impl Iterator<Item = &'a [NameIn<'n>]> + Clone {
    names.split(|(_, name)| name.is_none())
}

/// As a UUID is written.
pub fn with_hyphens(guid: [u8; 16]) -> String {
    let in_hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    [0..4, 4..6, 6..8, 8..10, 10..16]
        .map(|part| in_hex(&guid[part]))
        .join("-")
}

impl Display for SchemaKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(formatter, "schema id {id}"),
            Self::Guid(guid) => write!(formatter, "schema GUID {}", with_hyphens(*guid)),
        }
    }
}

impl Display for Writer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            id,
            subject,
            version,
            ..
        } = self;
        write!(formatter, "version {version} of {subject} (schema id {id})")
    }
}
