//! The message indexes in Confluent's header: a message's position in its writer's file.
//!
//! A `map` field declares a hidden message for its entries. Serializers that count in a descriptor,
//! as those for Python, Go and .NET do, count that among the nested messages. Those that count in the
//! text don't. So a nested message can have several indexes, and two can have the same.

use crate::model::{Message, Schema};

/// The hidden messages among the siblings of a message.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub struct MapEntries {
    pub before: u32,
    pub in_all: u32,
}

/// The indexes that a message can have, by a registry's text.
///
/// A registry prints fields and nested messages in an order of its own, so any of the maps may have
/// stood before the message in its writer's file.
#[cfg_attr(feature = "plan", derive(serde::Serialize, serde::Deserialize))]
pub struct Span {
    lowest: Vec<u32>,
    highest: Vec<u32>,
}

impl Span {
    /// Here and below, indexes are empty for the very first message.
    pub fn contains(&self, indexes: &[u32]) -> bool {
        let ranges = std::iter::zip(&self.lowest, &self.highest);
        indexes.len() == self.lowest.len()
            && (ranges.zip(indexes)).all(|((low, high), index)| (low..=high).contains(&index))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        let higher = std::iter::zip(&self.lowest, &other.lowest).map(|it| *it.0.max(it.1));
        let least_of_both = Vec::from_iter(higher);
        self.contains(&least_of_both) && other.contains(&least_of_both)
    }

    /// The first stated ones that fit, or else those that count no map.
    pub fn to_write<'a>(&'a self, stated: &'a [Vec<u32>]) -> &'a [u32] {
        let fitting = stated.iter().find(|it| self.contains(it));
        fitting.unwrap_or(&self.lowest)
    }
}

impl Message {
    /// Those that Confluent's header may have for it, by the project's files. The first are written.
    pub fn confluent_indexes(&self) -> Vec<Vec<u32>> {
        match self.stated_indexes.is_empty() {
            true => self.indexes_in_file(),
            false => self.stated_indexes.clone(),
        }
    }

    pub fn span(&self) -> Span {
        Span {
            lowest: self.indexes.clone(),
            highest: self.indexes_plus(|entries| entries.in_all),
        }
    }

    fn indexes_in_file(&self) -> Vec<Vec<u32>> {
        let counting_maps = self.indexes_plus(|entries| entries.before);
        let mut both = vec![self.indexes.clone(), counting_maps];
        both.dedup();
        both
    }

    fn indexes_plus(&self, count: impl Fn(&MapEntries) -> u32) -> Vec<u32> {
        let levels = std::iter::zip(&self.indexes, &self.map_entries);
        levels.map(|(index, it)| index + count(it)).collect()
    }
}

impl Schema {
    /// For a writer whose file has another order than ours, or to say how it counts.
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

    pub fn stated_indexes(&self, name: &str) -> &[Vec<u32>] {
        (self.find(name)).map_or(&[], |it| &self.messages[it].stated_indexes)
    }

    /// Those of its indexes that are another message's too, with that one's name. No row with them is read.
    pub fn ambiguous_indexes(&self, message: &Message) -> Vec<(Vec<u32>, &str)> {
        let own = message.indexes_in_file();
        if own.len() == 1 || !message.stated_indexes.is_empty() {
            return Vec::new();
        }
        let has = |other: &Message, indexes: &Vec<u32>| {
            // A copy with fewer fields has the place of its message.
            other.file == message.file
                && other.indexes != message.indexes
                && other.indexes_in_file().contains(indexes)
                && other.confluent_indexes().contains(indexes)
        };
        let with_other = |indexes: Vec<u32>| {
            let other = self.messages.iter().find(|it| has(it, &indexes))?;
            Some((indexes, other.name.as_str()))
        };
        own.into_iter().filter_map(with_other).collect()
    }

    /// Those that a row is read with, by the project's files.
    pub fn unambiguous_indexes(&self, message: &Message) -> Vec<Vec<u32>> {
        let (mut all, ambiguous) = (message.confluent_indexes(), self.ambiguous_indexes(message));
        all.retain(|indexes| ambiguous.iter().all(|it| it.0 != *indexes));
        all
    }
}
