//! Messages and enums, which refer to each other by their positions in the [`Schema`].

use crate::indexes::{Level, Span};
use crate::values::Chosen;

#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub struct Schema {
    /// With Google's well-known types, and without the entries of maps.
    pub messages: Vec<Message>,
    pub enums: Vec<Enum>,
}

#[derive(Clone, Default)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub struct Message {
    /// With its package.
    pub name: String,
    pub package: String,
    /// The name by which its file is imported.
    pub file: String,
    #[cfg_attr(feature = "plan", serde(skip))]
    pub comment: String,
    /// In the order of declaration.
    pub fields: Vec<Field>,
    pub oneofs: Vec<Oneof>,
    /// Each is named in full.
    pub extensions: Vec<Field>,
    /// Its position in its file, and in each message on the way down. Empty for the very first.
    pub indexes: Vec<u32>,
    /// All that a writer of this file can give it.
    pub span: Span,
    /// What those two are made from.
    #[cfg_attr(feature = "plan", serde(skip))]
    pub levels: Vec<Level>,
    /// Another message that its `indexes` can stand for. No row is then read by them.
    pub rival: Option<String>,
    /// Those that it has in its writers' files, if the project states any.
    pub stated_indexes: Vec<Vec<u32>>,
    /// It comes with protobuf, and from no file of the user's.
    pub is_built_in: bool,
    /// It is a copy of another, with the fields that a decoder's `fields` name.
    pub is_selection: bool,
    pub chosen: Option<Chosen>,
}

#[derive(Clone)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub struct Field {
    pub name: String,
    pub json_name: String,
    pub number: u32,
    pub label: Label,
    /// For a map, that of its values.
    pub kind: Kind,
    #[cfg_attr(feature = "plan", serde(skip))]
    pub comment: String,
    /// As `[default = ...]` gives it.
    #[cfg_attr(feature = "plan", serde(skip))]
    pub written_default: Option<String>,
    /// What a scalar or an enum that is not set stands for.
    #[cfg_attr(feature = "plan", serde(skip))]
    pub default: Option<Literal>,
    /// Its strings must be UTF-8, which proto2 does not ask.
    pub is_utf8: bool,
    /// It was not selected, and is there only because it unsets the other members of its oneof.
    pub is_hidden: bool,
}

#[derive(Clone)]
pub enum Literal {
    Bool(bool),
    /// An enum's number too.
    Integer(i128),
    Float(f32),
    Double(f64),
    String(String),
    Bytes(Vec<u8>),
}

#[derive(Clone)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub struct Oneof {
    pub name: String,
    #[cfg_attr(feature = "plan", serde(skip))]
    pub comment: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub enum Label {
    /// It has no presence: its default is not written.
    Implicit,
    Optional,
    Required,
    /// Of the oneof at this position.
    Member(usize),
    Repeated,
    Packed,
    Map {
        key: Scalar,
        /// Whether an entry's key and value are written when they are defaults.
        has_presence: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub enum Kind {
    Scalar(Scalar),
    Enum(usize),
    Message(usize),
    /// A message between two tags, with no length.
    Group(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub enum Scalar {
    Bool,
    Int32,
    Int64,
    Uint32,
    Uint64,
    Sint32,
    Sint64,
    Fixed32,
    Fixed64,
    Sfixed32,
    Sfixed64,
    Float,
    Double,
    String,
    Bytes,
}

#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub struct Enum {
    /// With its package.
    pub name: String,
    #[cfg_attr(feature = "plan", serde(skip))]
    pub comment: String,
    /// Each name with its number and comment, in the order of declaration. Numbers may repeat.
    pub values: Vec<(String, i32, String)>,
    pub is_built_in: bool,
}

/// The messages of Google's that are one value in SQL.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WellKnown {
    Timestamp,
    Duration,
    Wrapper(Scalar),
    Struct,
    Value,
    ListValue,
}

impl Schema {
    pub fn find(&self, name: &str) -> Option<usize> {
        self.messages
            .iter()
            .position(|message| message.name == name)
    }

    pub fn well_known(&self, kind: Kind) -> Option<WellKnown> {
        self.messages[kind.message()?].well_known()
    }

    /// As in a `.proto` file, without what has no bearing on whether bytes can be read: packing and `optional`.
    pub fn type_name(&self, field: &Field) -> String {
        let scalar = |scalar: Scalar| format!("{scalar:?}").to_lowercase();
        let one = match field.kind {
            Kind::Scalar(it) => scalar(it),
            Kind::Enum(it) => self.enums[it].name.clone(),
            Kind::Message(it) => self.messages[it].name.clone(),
            Kind::Group(it) => format!("group {}", self.messages[it].name),
        };
        match field.label {
            Label::Implicit | Label::Optional | Label::Member(_) => one,
            Label::Required => format!("required {one}"),
            Label::Repeated | Label::Packed => format!("repeated {one}"),
            Label::Map { key, .. } => format!("map<{}, {one}>", scalar(key)),
        }
    }

    /// The message of this kind, unless it is one value in SQL.
    pub fn record(&self, kind: Kind) -> Option<usize> {
        kind.message().filter(|_| self.well_known(kind).is_none())
    }
}

impl Message {
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    pub fn well_known(&self) -> Option<WellKnown> {
        if !self.is_built_in {
            return None;
        }
        Some(
            match (
                self.name.strip_prefix("google.protobuf.")?,
                &self.fields[..],
            ) {
                ("Timestamp", _) => WellKnown::Timestamp,
                ("Duration", _) => WellKnown::Duration,
                ("Struct", _) => WellKnown::Struct,
                ("Value", _) => WellKnown::Value,
                ("ListValue", _) => WellKnown::ListValue,
                (
                    name,
                    [
                        Field {
                            kind: Kind::Scalar(scalar),
                            ..
                        },
                    ],
                ) if name.ends_with("Value") => WellKnown::Wrapper(*scalar),
                _ => return None,
            },
        )
    }

    pub fn members(&self, oneof: usize) -> impl Iterator<Item = (usize, &Field)> {
        let fields = self.fields.iter().enumerate();
        fields.filter(move |(_, field)| field.label == Label::Member(oneof))
    }
}

impl Field {
    pub fn new(name: &str, number: u32, label: Label, kind: Kind) -> Self {
        Self {
            name: name.to_owned(),
            json_name: name.to_owned(),
            number,
            label,
            kind,
            comment: String::new(),
            written_default: None,
            default: None,
            is_utf8: true,
            is_hidden: false,
        }
    }

    /// That before one value, or before an entry of a map.
    pub fn wire_type(&self) -> u32 {
        match self.label {
            Label::Map { .. } => 2,
            _ => self.kind.wire_type(),
        }
    }
}

impl Label {
    /// Whether it is one value that may be absent.
    pub fn has_presence(self) -> bool {
        matches!(self, Self::Optional | Self::Required | Self::Member(_))
    }
}

impl Kind {
    pub fn message(self) -> Option<usize> {
        match self {
            Self::Message(message) | Self::Group(message) => Some(message),
            Self::Scalar(_) | Self::Enum(_) => None,
        }
    }

    /// The low three bits of the tag before one value.
    pub fn wire_type(self) -> u32 {
        match self {
            Self::Scalar(Scalar::Fixed64 | Scalar::Sfixed64 | Scalar::Double) => 1,
            Self::Scalar(Scalar::String | Scalar::Bytes) | Self::Message(_) => 2,
            Self::Group(_) => 3,
            Self::Scalar(Scalar::Fixed32 | Scalar::Sfixed32 | Scalar::Float) => 5,
            Self::Scalar(_) | Self::Enum(_) => 0,
        }
    }

    pub fn can_be_packed(self) -> bool {
        !matches!(self.wire_type(), 2 | 3)
    }
}
