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
    places: Places,
}

pub fn in_file(file: &FileDescriptor) -> Places {
    let written = file.file_descriptor_proto();
    let locations = written.source_code_info.iter().flat_map(|it| &it.location);
    let mut walk = Walk {
        in_text: locations.map(|it| &it.path[..]).collect(),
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
        // A registry spells a map's entry out, for a schema that it got as a descriptor.
        let is_hidden =
            |it: &MessageDescriptor| it.is_map_entry() && !self.in_text.contains(it.path());
        let shown = Vec::from_iter(siblings.iter().filter(|it| !is_hidden(it)));
        let is_plain = |it: &MessageDescriptor| !groups.contains(it.name());
        let plain_count = shown.iter().filter(|it| is_plain(it)).count() as u32;
        let mut plain_indexes = 0..;
        for (index, message) in (0..).zip(shown) {
            let level = Level {
                index,
                plain_index: is_plain(message).then(|| plain_indexes.next()).flatten(),
                plain_count,
                implied_count: siblings.len() as u32 - plain_count,
            };
            let (levels, written) = ([above, &[level]].concat(), message.descriptor_proto());
            let fields = written.field.iter().chain(&written.extension);
            self.scope(&levels, message.child_messages().collect(), fields);
            self.places.insert(message.full_name().to_owned(), levels);
        }
    }
}
