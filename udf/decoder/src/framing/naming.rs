//! Which of a decoder's messages the indexes in a header stand for.

use clickhouse_udf_schema::Message;
use clickhouse_udf_schema::plan::Plan;
use clickhouse_udf_schema::writers::{Content, Writer};
use clickhouse_udf_sdk::Error;

use super::header::Header;

/// An error is stored with each of its rows, so it can't list hundreds.
const MOST_NAMES: usize = 3;

pub struct Naming {
    pub plan: &'static Plan,
    pub own: Vec<&'static Message>,
}

impl Naming {
    /// The message's position among the decoder's, by the version that wrote the row.
    pub fn by_writer(&self, writer: &Writer, header: &Header<'_>) -> Result<usize, Error> {
        let indexes = Vec::from_iter(header.indexes());
        let messages = match &writer.content {
            Content::Protobuf(messages) => &messages[..],
            _ => &[],
        };
        let fitting = messages.iter().filter(|it| it.0.contains(&indexes));
        let mut names = fitting.map(|it| it.1.as_str());
        match (names.next(), names.next()) {
            (None, _) => {
                let hint = match self.has_stated_maps() {
                    true => "; check that [confluent-maps] holds for it",
                    false => "",
                };
                fail!("{} point to no message of {writer}{hint}", shown(header))
            }
            (Some(name), Some(other)) => Err(ambiguous(header, name, other)),
            (Some(name), None) => match self.own.iter().position(|it| it.name == name) {
                Some(position) => Ok(position),
                None => fail!("the row is {name} by {writer}, not {}", self.own_names()),
            },
        }
    }

    /// The same by the project's files.
    pub fn by_project(&self, header: &Header<'_>) -> Result<usize, Error> {
        let is_named = |it: &Message| it.confluent_indexes().iter().any(|it| header.points_to(it));
        if let Some(position) = self.own.iter().position(|it| is_named(it)) {
            let own = self.own[position];
            return match &own.rival {
                Some(rival) => Err(ambiguous(header, &own.name, rival)),
                None => Ok(position),
            };
        }
        // Where the writer's file has another order, ours says nothing of what its indexes stand for.
        let is_neighbour = |other: &Message| {
            (self.own.iter()).any(|it| match it.stated_indexes.is_empty() {
                true => other.file == it.file && other.stated_indexes.is_empty(),
                false => !other.stated_indexes.is_empty(),
            })
        };
        let found = (self.plan.schema.messages.iter()).find(|it| is_named(it) && is_neighbour(it));
        if let Some(Message {
            name,
            rival: Some(rival),
            ..
        }) = found
        {
            return Err(ambiguous(header, name, rival));
        }
        let indexes = Vec::from_iter(header.indexes());
        let may_be_own = |it: &&Message| it.stated_indexes.is_empty() && it.span.contains(&indexes);
        fail!(
            "{} point to {}, not to {}; {}",
            shown(header),
            found.map_or("an unknown message", |it| &it.name),
            self.own_names(),
            match self.own.iter().any(may_be_own) {
                true =>
                    "say where the writer counts maps among the nested messages, under [confluent-maps]",
                false if self.has_stated_maps() =>
                    "check that [confluent-maps] holds for the writer's file",
                false =>
                    "if the writer's file has another order, state it under [confluent-indexes]",
            }
        )
    }

    fn has_stated_maps(&self) -> bool {
        (self.own.iter()).any(|it| !self.plan.maps_around(&it.name).is_empty())
    }

    fn own_names(&self) -> String {
        match self.own.len() {
            ..=MOST_NAMES => {
                Vec::from_iter(self.own.iter().map(|it| it.name.as_str())).join(" or ")
            }
            count => format!("one of the decoder's {count} messages"),
        }
    }
}

fn ambiguous(header: &Header<'_>, name: &str, other: &str) -> Error {
    Error::new(format_args!(
        "{} can point to {name} or {other}, by where the writer counts the maps and groups \
         beside them; the setting [confluent-maps] says that, for any message that is not in a group",
        shown(header),
    ))
}

fn shown(header: &Header<'_>) -> String {
    let indexes = Vec::from_iter(header.indexes());
    format!("the message indexes {indexes:?} in Confluent's header")
}
