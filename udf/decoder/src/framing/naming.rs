//! Which of a decoder's messages the indexes in a header stand for.

use clickhouse_udf_schema::writers::{Content, Writer};
use clickhouse_udf_schema::{Message, Schema};
use clickhouse_udf_sdk::Error;

use super::header::Header;

/// An error is stored with each of its rows, so it can't list hundreds.
const MOST_NAMES: usize = 3;

pub struct Naming {
    schema: &'static Schema,
    /// Each of the decoder's messages, with the indexes that it is read with where there is no lock.
    own: Vec<(&'static Message, Vec<Vec<u32>>)>,
}

impl Naming {
    pub fn new(schema: &'static Schema, own: impl Iterator<Item = &'static Message>) -> Self {
        let own = own.map(|it| (it, schema.unambiguous_indexes(it))).collect();
        Self { schema, own }
    }

    /// The message's position among the decoder's, by the version that wrote the row.
    pub fn by_writer(&self, writer: &Writer, header: &Header<'_>) -> Result<usize, Error> {
        let indexes = header.short_indexes();
        let mut names = Vec::new();
        if let Content::Protobuf(messages) = &writer.content {
            let fitting = messages.iter().filter(|it| it.0.contains(&indexes));
            names.extend(fitting.map(|it| it.1.as_str()));
        }
        let is_stated = |name: &&str| self.schema.stated_indexes(name).contains(&indexes);
        if names.len() > 1 && names.iter().any(is_stated) {
            names.retain(is_stated);
        }
        match names[..] {
            [] => fail!("{} point to no message of {writer}", shown(header)),
            [name] => match self.own.iter().position(|it| it.0.name == name) {
                Some(position) => Ok(position),
                None => fail!("the row is {name} by {writer}, not {}", self.own_names()),
            },
            _ => Err(ambiguous(header, &names)),
        }
    }

    /// The same by the project's files.
    pub fn by_project(&self, header: &Header<'_>) -> Result<usize, Error> {
        let indexes = header.short_indexes();
        if let Some(position) = self.own.iter().position(|it| it.1.contains(&indexes)) {
            return Ok(position);
        }
        for (message, _) in &self.own {
            let mut all = self.schema.ambiguous_indexes(message).into_iter();
            if let Some((_, other)) = all.find(|it| it.0 == indexes) {
                return Err(ambiguous(header, &[&message.name, other]));
            }
        }
        // Where the writer's file has another order, ours says nothing of what its indexes stand for.
        let is_neighbour = |other: &Message| {
            (self.own.iter()).any(|(it, _)| match it.stated_indexes.is_empty() {
                true => other.file == it.file && other.stated_indexes.is_empty(),
                false => !other.stated_indexes.is_empty(),
            })
        };
        let mut messages = self.schema.messages.iter();
        let found =
            messages.find(|it| is_neighbour(it) && it.confluent_indexes().contains(&indexes));
        fail!(
            "{} point to {}, not to {}; \
             if the writer's file has another order, state it under [confluent-indexes]",
            shown(header),
            found.map_or("an unknown message", |it| &it.name),
            self.own_names(),
        )
    }

    fn own_names(&self) -> String {
        match self.own.len() {
            ..=MOST_NAMES => {
                Vec::from_iter(self.own.iter().map(|it| it.0.name.as_str())).join(" or ")
            }
            count => format!("one of the decoder's {count} messages"),
        }
    }
}

fn ambiguous(header: &Header<'_>, names: &[&str]) -> Error {
    Error::new(format_args!(
        "{} can point to {}, since only some serializers count a map among the nested messages; \
         state the indexes that yours write under [confluent-indexes]",
        shown(header),
        names.join(" or ")
    ))
}

fn shown(header: &Header<'_>) -> String {
    let indexes = Vec::from_iter(header.indexes());
    format!("the message indexes {indexes:?} in Confluent's header")
}
