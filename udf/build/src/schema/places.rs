//! Where each message stands among its siblings, which Confluent's header names it by.

use std::collections::{HashMap, HashSet};

use clickhouse_udf_schema::Level;
use prost_reflect::{FileDescriptor, MessageDescriptor};
use prost_types::FieldDescriptorProto;
use prost_types::field_descriptor_proto::Type;

/// By each message's full name, its level and those above it.
pub type Places = HashMap<String, Vec<Level>>;

struct Walk<'a> {
    /// The paths of what the file's text has.
    in_text: HashSet<&'a [i32]>,
    is_registered: bool,
    places: Places,
}

/// A registry spells a map's entry out for a schema that it got as a descriptor, and it then stands
/// where that version's writer has it. A project's copy of that text says nothing of other writers.
pub fn in_file(file: &FileDescriptor, is_registered: bool) -> Places {
    let written = file.file_descriptor_proto();
    let locations = written.source_code_info.iter().flat_map(|it| &it.location);
    let mut walk = Walk {
        in_text: locations.map(|it| &it.path[..]).collect(),
        is_registered,
        places: Places::new(),
    };
    walk.scope(&[], file.messages().collect(), written.extension.iter());
    walk.places
}

impl Walk<'_> {
    fn scope<'f>(
        &mut self,
        above: &[Level],
        siblings: Vec<MessageDescriptor>,
        fields: impl Iterator<Item = &'f FieldDescriptorProto>,
    ) {
        let groups = fields.filter(|it| it.r#type() == Type::Group);
        let groups: HashSet<_> = groups
            .filter_map(|it| it.type_name().rsplit('.').next())
            .collect();
        let is_hidden =
            |it: &MessageDescriptor| it.is_map_entry() && !self.in_text.contains(it.path());
        let is_plain = |it: &MessageDescriptor| match it.is_map_entry() {
            true => self.is_registered && !is_hidden(it),
            false => !groups.contains(it.name()),
        };
        let kinds = Vec::from_iter(siblings.iter().map(|it| (is_hidden(it), is_plain(it))));
        let plain_count = kinds.iter().filter(|it| it.1).count() as u32;
        let is_mixed = kinds.chunk_by(|left, right| left.1 == right.1).count() > 2;
        let (mut index, mut plain_index) = (0, 0);
        for ((position, message), (is_hidden, is_plain)) in (0..).zip(&siblings).zip(kinds) {
            let level = Level {
                index,
                plain_index: is_plain.then_some(plain_index),
                plain_count,
                implied_count: siblings.len() as u32 - plain_count,
                as_written: is_mixed.then_some(position),
            };
            index += u32::from(!is_hidden);
            plain_index += u32::from(is_plain);
            let (levels, written) = ([above, &[level]].concat(), message.descriptor_proto());
            let fields = written.field.iter().chain(&written.extension);
            self.scope(&levels, message.child_messages().collect(), fields);
            self.places.insert(message.full_name().to_owned(), levels);
        }
    }
}
