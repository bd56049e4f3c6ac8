//! The schemas that a worker knows: those of the lock, and those that it has found since.

use std::collections::HashMap;

use clickhouse_udf_schema::plan::{Decoder, Plan};
use clickhouse_udf_schema::writers::{self, Content, Reading, SchemaKey, Writer};
use clickhouse_udf_sdk::Error;

use super::live::Live;
use super::refusal::Refusal;

pub struct KnownSchemas {
    plan: &'static Plan,
    decoder: &'static Decoder,
    live: Option<Live>,
    by_key: HashMap<SchemaKey, KnownSchema>,
}

#[derive(Clone, Copy)]
pub struct KnownSchema {
    pub writer: &'static Writer,
    /// Those of the decoder's messages that it has.
    pub readings: &'static [Reading],
}

impl KnownSchemas {
    /// `None` if the decoder takes any id.
    pub fn of(plan: &'static Plan, decoder: &'static Decoder) -> Option<Self> {
        let mut known = Self {
            plan,
            decoder,
            live: (plan.live.as_ref()).and_then(|it| Live::new(it, &decoder.subjects)),
            by_key: HashMap::new(),
        };
        known.add(&plan.writers, decoder.readings.as_ref()?);
        Some(known)
    }

    /// It is of protobuf.
    pub fn find(&mut self, key: SchemaKey) -> Result<KnownSchema, Refusal> {
        let found = match self.by_key.get(&key) {
            Some(found) => *found,
            None => self.ask_registry(key)?,
        };
        let writer = found.writer;
        match &writer.content {
            Content::Protobuf(_) => Ok(found),
            Content::Foreign(format) => fail!("{writer} is {format}, not protobuf"),
            Content::Unreadable(reason) => fail!("{writer} does not compile: {reason}"),
        }
    }

    fn ask_registry(&mut self, key: SchemaKey) -> Result<KnownSchema, Refusal> {
        let Some(live) = &mut self.live else {
            fail!(
                "{key} is not in schemas.lock: run `chudf schemas pull`, with its subject among \
                 those of [registry], and deploy"
            );
        };
        let refreshed = live.search(key).map_err(|error| {
            Refusal::OfQuery(Error::new(format_args!("cannot look up {key}: {error}")))
        })?;
        if let Some(versions) = refreshed.map(|lock| lock.compile(&self.plan.maps)) {
            let mut writers = writers::writers(&versions);
            let mut readings = writers::readings(&versions, &self.plan.schema, self.decoder);
            writers.retain(|it| it.keys().any(|key| !self.by_key.contains_key(&key)));
            readings.retain(|reading| writers.iter().any(|it| it.id == reading.id));
            self.add(writers.leak(), readings.leak());
        }
        match self.by_key.get(&key) {
            Some(found) => Ok(*found),
            None => fail!("the registry has no {key} in the subjects that this decoder reads"),
        }
    }

    /// What is known already stays as it is.
    fn add(&mut self, writers: &'static [Writer], readings: &'static [Reading]) {
        let of_each = readings.chunk_by(|left, right| left.id == right.id);
        let by_id: HashMap<_, _> = of_each.map(|own| (own[0].id, own)).collect();
        for writer in writers {
            let readings = by_id.get(&writer.id).copied().unwrap_or_default();
            for key in writer.keys() {
                (self.by_key.entry(key)).or_insert(KnownSchema { writer, readings });
            }
        }
    }
}
