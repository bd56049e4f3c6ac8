//! A topic's tables, models, tests and sample messages.

use anyhow::{Context, Result};
use clickhouse_udf_registry::Lock;
use clickhouse_udf_schema::Message;
use clickhouse_udf_schema::plan::{Decoder, Plan, error_element};
use serde_json::{Value, json};

use super::WantedTopic;
use crate::work::scaffold::message::Example;
use crate::work::scaffold::places::{DbtPlaces, Places};
use crate::work::scaffold::templates::{ProjectFile, TOPIC, TOPIC_MESSAGE, fill};
use crate::work::sql;

/// How the models end that every topic has.
const SHARED_MODELS: [&str; 3] = ["decoded", "errors", "gaps"];

pub struct Road<'a> {
    plan: &'a Plan,
    decoder: &'a Decoder,
    base: String,
    places: &'a Places,
    dbt: &'a DbtPlaces,
}

impl<'a> Road<'a> {
    pub fn new(
        plan: &'a Plan,
        decoder: &str,
        base: String,
        places: &'a Places,
        dbt: &'a DbtPlaces,
    ) -> Result<Self> {
        let found = plan.decoders.iter().find(|it| it.name == decoder);
        Ok(Self {
            plan,
            decoder: found.with_context(|| format!("the settings have no decoder {decoder}"))?,
            base,
            places,
            dbt,
        })
    }

    pub fn model_of(&self, message: &str) -> Result<String> {
        let (member, _) = self.member(message)?;
        Ok(match SHARED_MODELS.contains(&member) {
            true => format!("{}_{member}_message", self.base),
            false => format!("{}_{member}", self.base),
        })
    }

    /// All but those of its messages. The SQL test decodes `first`.
    pub fn shared_files(&self, wanted: &WantedTopic, first: &str) -> Result<Vec<ProjectFile>> {
        let (member, example) = (self.member(first)?.0, self.example(first)?);
        let error = error_element(&self.decoder.elements(&self.plan.shapes()));
        let group = format!("clickhouse-{}-{}", self.plan.binary, wanted.topic);
        let brokers = wanted.brokers.as_deref().unwrap_or_default();
        let [brokers, topic, group] = [brokers, &wanted.topic, &group].map(sql::string);
        let mut values = self.values(&example, member);
        values.extend([
            ("BINARY", self.plan.binary.as_str()),
            ("BROKERS", &brokers),
            ("ERROR", &error),
            ("GROUP", &group),
            ("SOURCES", &self.dbt.sources),
            ("TESTS", &self.places.sql_tests),
            ("TOPIC", &topic),
        ]);
        Ok(fill(TOPIC, &values))
    }

    /// First its model, then a sample in each framing, and the rows that the model then has.
    pub fn files_of(&self, message: &str, lock: &Lock) -> Result<Vec<ProjectFile>> {
        let (member, example) = (self.member(message)?.0, self.example(message)?);
        let model = self.model_of(message)?;
        let mut values = self.values(&example, member);
        let received_at = example.free_name("received_at");
        values.extend([("MODEL", model.as_str()), ("RECEIVED_AT", &received_at)]);
        let mut files = fill(TOPIC_MESSAGE, &values);

        let mut samples = vec![json!({ "_key": "id in front", "_raw_message": example.cell })];
        let mut bare = example.cell.clone();
        let id = bare.shift_remove("@confluent");
        let mut versions = lock.versions.iter().filter(|it| Some(json!(it.id)) == id);
        // Without fields it would have no bytes, which a table in RawBLOB drops.
        if let Some(guid) = versions.find_map(|it| it.guid).filter(|_| bare.len() > 1) {
            let header = json!({ "@confluent": guid, "@message": message });
            samples.push(json!({
                "_key": "id in a header",
                "_headers": { "__value_schema_id": header },
                "_raw_message": bare,
            }));
        }
        let rows = samples.iter().map(|sample| {
            let key = (example.free_name("kafka_key"), sample["_key"].clone());
            Value::from_iter([key].into_iter().chain(example.expected.clone()))
        });
        let (step, base) = (&self.dbt.step, &self.base);
        files.extend([
            (format!("{step}/expected/{model}.jsonl"), lines(rows)),
            (
                format!("{step}/kafka.{base}_queue.{member}.jsonl"),
                lines(samples.into_iter()),
            ),
        ]);
        Ok(files)
    }

    fn values<'b>(&'b self, example: &'b Example, member: &'b str) -> Vec<(&'b str, &'b str)> {
        let mut values = example.values();
        values.extend([
            ("BASE", self.base.as_str()),
            ("MEMBER", member),
            ("MODELS", &self.dbt.models),
            ("STEP", &self.dbt.step),
        ]);
        values
    }

    fn example(&self, message: &str) -> Result<Example> {
        let id = self.plan.newest_id(self.decoder, message);
        let id = id.with_context(|| format!("no version of the subjects has {message}"))?;
        let (schema, decoder) = (&self.plan.schema, self.decoder);
        let (_, message) = self.member(message)?;
        Example::new(schema, message, &decoder.name, decoder.framing, Some(id))
    }

    /// With its name in the decoder's tuple.
    fn member(&self, name: &str) -> Result<(&'a str, &'a Message)> {
        let mut alternatives = self.decoder.alternatives(&self.plan.schema).into_iter();
        (alternatives.find(|(_, message)| message.name == name))
            .and_then(|(member, message)| Some((member?.name.as_str(), message)))
            .with_context(|| format!("{} doesn't decode {name}", self.decoder.name))
    }
}

fn lines(rows: impl Iterator<Item = Value>) -> Vec<u8> {
    String::from_iter(rows.map(|row| format!("{row}\n"))).into_bytes()
}
