//! The message indexes in Confluent's header: a message's position in its writer's file.
//!
//! A `map` field implies a message for its entries, and a group is both a field and a message. Only
//! some serializers count these among the nested messages, and a registry that prints a schema anew
//! moves them with the fields. So a message beside them has a span of positions, and spans overlap.

use std::collections::BTreeMap;

use crate::model::{Message, Schema};

/// Where producers count the messages that fields imply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "plan", serde(rename_all = "lowercase"))]
pub enum MapsPlace {
    First,
    /// Or not at all, which gives the other messages the same indexes.
    Last,
}

/// By scope: the message that has those fields, or the package of a file that has them at its top level.
pub type MapsPlaces = BTreeMap<String, MapsPlace>;

/// A message among its siblings.
#[derive(Clone, Copy)]
pub struct Level {
    /// Among those that the text shows, which are all but the entries of maps.
    pub index: u32,
    /// Among those that no field implies. `None` for a group.
    pub plain_index: Option<u32>,
    pub plain_count: u32,
    pub implied_count: u32,
    /// Among all, if the text has implied ones between or around the others. No registry prints that,
    /// so it is the writer's own order.
    pub as_written: Option<u32>,
}

/// The indexes that a message can have.
#[derive(Clone, Default)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub struct Span(Vec<(u32, u32)>);

impl Level {
    /// Those that are written: the text's, as far as the span allows. Empty for the very first message.
    fn indexes(levels: &[Self], span: &Span) -> Vec<u32> {
        let levels = std::iter::zip(levels, &span.0);
        let indexes = Vec::from_iter(levels.map(|(it, &(low, high))| it.index.clamp(low, high)));
        if indexes == [0] { Vec::new() } else { indexes }
    }

    fn lowest_and_highest(&self, maps: Option<MapsPlace>) -> (u32, u32) {
        let (plain, implied) = (self.plain_count, self.implied_count);
        if let (Some(index), Some(MapsPlace::First)) = (self.as_written, maps) {
            return (index, index);
        }
        match (self.plain_index, maps) {
            (Some(index), None) => (index, index + implied),
            (Some(index), Some(MapsPlace::First)) => (index + implied, index + implied),
            (Some(index), Some(MapsPlace::Last)) => (index, index),
            (None, None) => (0, plain + implied - 1),
            (None, Some(MapsPlace::First)) => (0, implied - 1),
            (None, Some(MapsPlace::Last)) => (plain, plain + implied - 1),
        }
    }
}

impl Span {
    pub fn contains(&self, indexes: &[u32]) -> bool {
        let indexes = in_full(indexes);
        indexes.len() == self.0.len()
            && std::iter::zip(&self.0, indexes).all(|((low, high), it)| (low..=high).contains(&it))
    }

    pub fn is_wide(&self) -> bool {
        self.0.iter().any(|(lowest, highest)| lowest < highest)
    }

    /// Those in which the position of the message with this name is uncertain.
    pub fn wide_scopes<'a>(&self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let levels = std::iter::zip(self.0.iter().rev(), scopes(name));
        levels.filter_map(|((lowest, highest), scope)| (lowest < highest).then_some(scope))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && std::iter::zip(&self.0, &other.0).all(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
    }
}

/// A header has no indexes for a file's very first message.
pub fn in_full(indexes: &[u32]) -> &[u32] {
    if indexes.is_empty() { &[0] } else { indexes }
}

/// What a message is declared in, from the inside out. The last is the empty package.
pub fn scopes(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('.')
        .map(|(end, _)| &name[..end])
        .chain([""])
}

impl Message {
    /// Those that Confluent's header may have for it. The first are written.
    pub fn confluent_indexes(&self) -> &[Vec<u32>] {
        match &self.stated_indexes[..] {
            [] => std::slice::from_ref(&self.indexes),
            stated => stated,
        }
    }

    pub fn is_beside_a_map(&self) -> bool {
        self.levels.iter().any(|it| it.implied_count > 0)
    }
}

impl Schema {
    /// Sets each message's `indexes` and `span`.
    pub fn count_maps(&mut self, maps: &MapsPlaces) {
        for message in &mut self.messages {
            let levels = std::iter::zip(message.levels.iter().rev(), scopes(&message.name));
            let bounds = levels.map(|(it, scope)| it.lowest_and_highest(maps.get(scope).copied()));
            message.span = Span(bounds.collect());
            message.span.0.reverse();
            message.indexes = Level::indexes(&message.levels, &message.span);
        }
    }

    /// For a writer whose file has another order than ours.
    pub fn state_indexes(&mut self, name: &str, indexes: &[u32]) -> Result<(), String> {
        let refuse = |reason| format!("the indexes of {name}: {reason}");
        let position = self.find(name);
        let position = position.ok_or_else(|| refuse("the .proto files have no such message"))?;
        let short_form = match indexes {
            [] => return Err(refuse("give at least one; a file's first message has [0]")),
            [0] => Vec::new(),
            _ => indexes.to_vec(),
        };
        self.messages[position].stated_indexes.push(short_form);
        Ok(())
    }

    /// Sets each message's `rival`, once all indexes are stated.
    pub fn find_rivals(&mut self) {
        // Spans can overlap only below messages whose own places are certain and the same.
        let mut families: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (position, message) in self.messages.iter().enumerate() {
            if message.is_beside_a_map() {
                let certain = message.levels.iter().take_while(|it| it.implied_count == 0);
                let family = Vec::from_iter(certain.map(|it| it.index));
                (families.entry((message.file.clone(), family)).or_default()).push(position);
            }
        }
        for family in families.values() {
            for &position in family {
                let own = &self.messages[position];
                let mut others = family
                    .iter()
                    .filter(|it| **it != position)
                    .map(|it| &self.messages[*it]);
                let rival = others.find(|other| {
                    let stated = &other.stated_indexes;
                    other.span.contains(&own.indexes)
                        && (stated.is_empty() || stated.contains(&own.indexes))
                });
                let rival = rival.filter(|_| own.stated_indexes.is_empty());
                self.messages[position].rival = rival.map(|it| it.name.clone());
            }
        }
    }
}
