//! From the resolver's descriptors to the model.

use std::collections::HashMap;

use prost_reflect::{DescriptorPool, FileDescriptor, MessageDescriptor, Value};
use prost_types::FieldDescriptorProto;
use prost_types::field_descriptor_proto::{Label as WrittenLabel, Type};

use super::features::{FieldFeatures, Presence};
use super::places::{self, Places};
use super::{Enum, Field, Kind, Label, Literal, Message, Oneof, Scalar, Schema, source};

struct Resolver<'a> {
    features: &'a FieldFeatures,
    /// Of messages and enums, by full name.
    positions: HashMap<String, usize>,
    /// By the file's name and the path within it.
    comments: HashMap<(String, Vec<i32>), String>,
    places: Places,
}

pub fn model(pool: &DescriptorPool, features: &FieldFeatures, is_registered: bool) -> Schema {
    let messages = Vec::from_iter(pool.all_messages().filter(|it| !it.is_map_entry()));
    let message_names = messages.iter().map(|it| it.full_name().to_owned());
    let enum_names = pool.all_enums().map(|it| it.full_name().to_owned());
    let resolver = Resolver {
        features,
        positions: message_names.zip(0..).chain(enum_names.zip(0..)).collect(),
        comments: pool.files().flat_map(|file| comments(&file)).collect(),
        places: pool
            .files()
            .flat_map(|file| places::in_file(&file, is_registered))
            .collect(),
    };
    let enums = pool.all_enums().map(|enumeration| {
        let file = enumeration.parent_file();
        let written = enumeration.enum_descriptor_proto().value.iter().zip(0..);
        let values = written.map(|(value, position)| {
            let comment = resolver.comment(&file, &[enumeration.path(), &[2, position]].concat());
            (value.name().to_owned(), value.number(), comment)
        });
        Enum {
            name: enumeration.full_name().to_owned(),
            comment: resolver.comment(&file, enumeration.path()),
            values: values.collect(),
            is_built_in: is_built_in(&file),
        }
    });
    let mut schema = Schema {
        messages: messages.iter().map(|it| resolver.message(it)).collect(),
        enums: enums.collect(),
    };
    schema.count_maps(&Default::default());
    schema
}

impl Resolver<'_> {
    fn message(&self, message: &MessageDescriptor) -> Message {
        let file = message.parent_file();
        let written = message.descriptor_proto().field.iter();
        let fields = written
            .filter_map(|it| message.get_field(it.number() as u32))
            .map(|it| Field {
                comment: self.comment(&file, it.path()),
                default: it
                    .kind()
                    .as_message()
                    .is_none()
                    .then(|| literal(it.default_value()))
                    .flatten(),
                ..self.field(it.full_name(), it.field_descriptor_proto(), it.kind())
            });
        let extensions = message
            .extensions()
            .filter(|_| !is_built_in(&file))
            .map(|it| {
                let field = self.field(it.full_name(), it.field_descriptor_proto(), it.kind());
                Field {
                    name: it.full_name().to_owned(),
                    label: if field.label == Label::Implicit {
                        Label::Optional
                    } else {
                        field.label
                    },
                    ..field
                }
            });
        // That of a proto3 `optional` has no members in the model.
        let oneofs = message.oneofs().map(|oneof| Oneof {
            name: oneof.name().to_owned(),
            comment: self.comment(&file, oneof.path()),
        });
        Message {
            name: message.full_name().to_owned(),
            package: message.package_name().to_owned(),
            file: file.name().to_owned(),
            comment: self.comment(&file, message.path()),
            fields: fields.collect(),
            oneofs: oneofs.collect(),
            extensions: extensions.collect(),
            levels: self.places[message.full_name()].clone(),
            is_built_in: is_built_in(&file),
            ..Message::default()
        }
    }

    fn field(
        &self,
        full_name: &str,
        written: &FieldDescriptorProto,
        kind: prost_reflect::Kind,
    ) -> Field {
        let (features, json_name) = self.features[full_name].clone();
        let entry = kind.as_message().filter(|it| it.is_map_entry());
        let own_kind = match entry {
            Some(entry) => self.kind(&entry.map_entry_value_field().kind()),
            None => match self.kind(&kind) {
                Kind::Message(message)
                    if features.is_delimited || written.r#type() == Type::Group =>
                {
                    Kind::Group(message)
                }
                other => other,
            },
        };
        let key = entry.map(|entry| self.kind(&entry.map_entry_key_field().kind()));
        let label = match (key, written.oneof_index, features.presence) {
            (Some(Kind::Scalar(key)), _, presence) => Label::Map {
                key,
                has_presence: presence != Presence::Implicit,
            },
            _ if written.label() == WrittenLabel::Repeated => {
                match features.is_packed && own_kind.can_be_packed() {
                    true => Label::Packed,
                    false => Label::Repeated,
                }
            }
            (_, Some(oneof), _) if !written.proto3_optional() => Label::Member(oneof as usize),
            (.., Presence::Required) => Label::Required,
            (.., Presence::Implicit) if own_kind.message().is_none() => Label::Implicit,
            _ => Label::Optional,
        };
        Field {
            json_name,
            written_default: written.default_value.clone(),
            is_utf8: features.is_utf8,
            ..Field::new(written.name(), written.number() as u32, label, own_kind)
        }
    }

    fn kind(&self, kind: &prost_reflect::Kind) -> Kind {
        macro_rules! scalars {
            ($($name:ident)*) => {
                match kind {
                    $(prost_reflect::Kind::$name => Kind::Scalar(Scalar::$name),)*
                    prost_reflect::Kind::Enum(it) => Kind::Enum(self.positions[it.full_name()]),
                    prost_reflect::Kind::Message(it) => Kind::Message(self.positions[it.full_name()]),
                }
            };
        }
        scalars!(Bool Int32 Int64 Uint32 Uint64 Sint32 Sint64 Fixed32 Fixed64 Sfixed32 Sfixed64 Float Double String Bytes)
    }

    fn comment(&self, file: &FileDescriptor, path: &[i32]) -> String {
        let key = (file.name().to_owned(), path.to_vec());
        self.comments.get(&key).cloned().unwrap_or_default()
    }
}

fn literal(value: Value) -> Option<Literal> {
    Some(match value {
        Value::Bool(flag) => Literal::Bool(flag),
        Value::I32(number) | Value::EnumNumber(number) => Literal::Integer(number.into()),
        Value::I64(number) => Literal::Integer(number.into()),
        Value::U32(number) => Literal::Integer(number.into()),
        Value::U64(number) => Literal::Integer(number.into()),
        Value::F32(number) => Literal::Float(number),
        Value::F64(number) => Literal::Double(number),
        Value::String(text) => Literal::String(text),
        Value::Bytes(bytes) => Literal::Bytes(bytes.into()),
        Value::Message(_) | Value::List(_) | Value::Map(_) => return None,
    })
}

/// The comment before each thing, and the one on its line.
fn comments(file: &FileDescriptor) -> Vec<((String, Vec<i32>), String)> {
    let locations = file.file_descriptor_proto().source_code_info.iter();
    let comments = locations
        .flat_map(|it| &it.location)
        .filter_map(|location| {
            let lines = location
                .leading_comments()
                .lines()
                .chain(location.trailing_comments().lines());
            let text = Vec::from_iter(lines.map(|line| line.trim_start_matches(['/', '*']).trim()))
                .join("\n");
            let key = (file.name().to_owned(), location.path.clone());
            (!text.trim().is_empty()).then(|| (key, text.trim().to_owned()))
        });
    comments.collect()
}

fn is_built_in(file: &FileDescriptor) -> bool {
    source::is_built_in(file.name())
}
