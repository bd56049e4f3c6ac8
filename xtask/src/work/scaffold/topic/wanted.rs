//! What the user says of a topic, and the names that follow from it.

use anyhow::{Result, ensure};
use clickhouse_udf_schema::MapsPlaces;

use crate::work::scaffold::decoders::distinct_messages;

/// ClickHouse names a file for each table, and a model's storage has a longer name.
const LONGEST_BASE_NAME: usize = 100;

pub struct WantedTopic {
    pub topic: String,
    /// Only for a topic that the project lacks.
    pub brokers: Option<String>,
    /// By default `TOPIC-value`.
    pub subjects: Vec<String>,
    /// By default, all of the subjects' files but the nested ones that are parts of others.
    pub messages: Vec<String>,
    pub maps: MapsPlaces,
}

impl WantedTopic {
    pub(super) fn check(&self) -> Result<()> {
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || "._-".contains(it);
        ensure!(
            self.topic.chars().all(is_in_name) && !self.base_name().is_empty(),
            "{:?} is not one topic's name, which has letters, digits, `.`, `_` and `-`",
            self.topic
        );
        let is_broker = |text: &str| {
            (text.trim().rsplit_once(':')).is_some_and(|(host, port)| {
                let is_v6 = host.starts_with('[') && host.ends_with(']');
                let is_in_host = |it: char| is_in_name(it) || is_v6 && "[:]".contains(it);
                !host.is_empty() && host.chars().all(is_in_host) && port.parse::<u16>().is_ok()
            })
        };
        // The text is not repeated, since a URL might hold a password.
        ensure!(
            (self.brokers.iter().flat_map(|it| it.split(','))).all(is_broker),
            "--brokers takes HOST:PORT, or several with commas between them, and no scheme or login"
        );
        Ok(())
    }

    pub fn subjects(&self) -> Vec<String> {
        match self.subjects.is_empty() {
            true => vec![format!("{}-value", self.topic)],
            false => self.subjects.clone(),
        }
    }

    pub(super) fn messages(&self) -> Result<Vec<String>> {
        let messages = distinct_messages(&self.messages)?;
        Ok(Vec::from_iter(messages.into_iter().map(str::to_owned)))
    }

    /// What its tables and models start with: `Shop.orders-v1` gives `shop_orders_v1`.
    pub(super) fn base_name(&self) -> String {
        base_name_of(&self.topic)
    }

    pub(super) fn decoder_name(&self) -> String {
        decoder_of(&self.topic)
    }
}

pub(super) fn decoder_of(topic: &str) -> String {
    format!("{}_topic", base_name_of(topic))
}

fn base_name_of(topic: &str) -> String {
    let words = topic.split(|it: char| !it.is_ascii_alphanumeric());
    let mut name = Vec::from_iter(words.filter(|it| !it.is_empty())).join("_");
    name.truncate(LONGEST_BASE_NAME);
    if name.starts_with(|it: char| it.is_ascii_digit()) {
        name.insert_str(0, "topic_");
    }
    name.to_ascii_lowercase()
}
