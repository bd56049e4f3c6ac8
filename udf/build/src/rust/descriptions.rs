//! The SDK's `Definition` of each message and enum, for Confluent's header and for the manifest.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use crate::schema::{Kind, Label, Message, Schema};

/// The list of the messages whose indexes `build.rs` states.
const STATED: &str = "STATED";

pub fn of_message(position: usize) -> String {
    format!("MESSAGE_{position}")
}

fn of_enum(position: usize) -> String {
    format!("ENUM_{position}")
}

pub fn all(context: &Context<'_>) -> String {
    let (schema, graph) = (context.schema, &context.graph);
    let mut files: BTreeMap<&str, String> = BTreeMap::new();
    let mut stated = String::new();
    let neighbour = |indexes: &[u32], name: &str| format!("(&{indexes:?}, {name:?}), ");
    for message in graph.messages.iter().map(|it| &schema.messages[*it]) {
        *files.entry(&message.file).or_default() += &neighbour(&message.indexes, &message.name);
        stated.extend((message.stated_indexes.iter()).map(|it| neighbour(it, &message.name)));
    }
    let list =
        |name: &str, items: &str| format!("static {name}: &[(pb::Indexes, &str)] = &[{items}];\n");
    let mut code = list(STATED, &stated);
    let mut lists = BTreeMap::new();
    for (position, (file, items)) in files.into_iter().enumerate() {
        let name = format!("FILE_{position}");
        code += &list(&name, &items);
        lists.insert(file, name);
    }
    for &position in &graph.messages {
        let file = &lists[schema.messages[position].file.as_str()];
        code += &message(schema, position, file);
    }
    code.extend(graph.enums.iter().map(|it| enumeration(schema, *it)));
    code
}

fn message(schema: &Schema, position: usize, file: &str) -> String {
    let Message {
        name,
        fields,
        oneofs,
        indexes,
        stated_indexes,
        rival,
        ..
    } = &schema.messages[position];
    let members = fields.iter().map(|field| {
        let type_name = schema.type_name(field);
        let oneof = match field.label {
            Label::Member(oneof) => oneofs[oneof].name.as_str(),
            _ => "",
        };
        format!(
            "[{:?},{},{type_name:?},{oneof:?}]",
            field.name, field.number
        )
    });
    let holds = BTreeSet::from_iter(fields.iter().filter_map(|field| match field.kind {
        Kind::Enum(position) => Some(of_enum(position)),
        other => schema.record(other).map(of_message),
    }));
    // Where the writer's file has another order, ours says nothing of what its indexes stand for.
    let (indexes, neighbours) = match &stated_indexes[..] {
        [] => (std::slice::from_ref(indexes), file),
        stated => (stated, STATED),
    };
    let ambiguity = rival.as_ref().map(|rival| {
        format!(
            "in Confluent's header, {name} can have the message indexes of {rival}, by where a writer counts \
             the maps and groups beside them. State its indexes with `confluent_indexes` in build.rs"
        )
    });
    format!(
        "static {}: pb::Definition = pb::Definition {{ {}, holds: &[{}], indexes: &[{}], ambiguity: {ambiguity:?}, neighbours: {neighbours} }};\n",
        of_message(position),
        name_and_json(name, "fields", members),
        String::from_iter(holds.iter().map(|it| format!("&{it}, "))),
        String::from_iter(indexes.iter().map(|it| format!("&{it:?}, "))),
    )
}

fn enumeration(schema: &Schema, position: usize) -> String {
    let enumeration = &schema.enums[position];
    let values =
        (enumeration.values.iter()).map(|(name, number, _)| format!("[{name:?},{number}]"));
    format!(
        "static {}: pb::Definition = pb::Definition {{ {}, holds: &[], indexes: &[], ambiguity: None, neighbours: &[] }};\n",
        of_enum(position),
        name_and_json(&enumeration.name, "values", values),
    )
}

/// protobuf's names are ASCII words, which JSON quotes as Rust does.
fn name_and_json(name: &str, key: &str, members: impl Iterator<Item = String>) -> String {
    let json = format!("{{{key:?}:[{}]}}", Vec::from_iter(members).join(","));
    // FNV-1a, which is the same with every compiler.
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    });
    format!("name: {name:?}, hash: {hash}, json: {json:?}")
}
