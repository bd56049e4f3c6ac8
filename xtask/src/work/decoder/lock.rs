//! What a plan takes from `schemas.lock`.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use clickhouse_udf_registry::Lock;
use clickhouse_udf_schema::plan::{Decoder, Live, Plan};
use clickhouse_udf_schema::writers::{self, Reading, Version};
use clickhouse_udf_schema::{MapsPlaces, Schema};

use crate::system::invocation;
use crate::work::project::{DecoderSettings, Project};
use crate::work::registry::{self, FILE};

pub struct Locked {
    /// Those that are pulled, without those that they reference.
    subjects: Vec<String>,
    versions: Vec<Version>,
    live: Option<Live>,
}

/// Whether the decoder looks its rows' ids up, where there is a lock.
pub fn is_wanted_by(decoder: &DecoderSettings) -> bool {
    decoder.framing.has_schema_id() && decoder.registry != Some(false)
}

impl Locked {
    /// `None` if there is no lock, or no decoder for it.
    pub fn of(project: &Project) -> Result<Option<Self>> {
        let settings = &project.settings;
        let decoders = Vec::from_iter(settings.decoders.iter().filter(|it| is_wanted_by(it)));
        if decoders.is_empty() {
            return Ok(None);
        }
        let Some(mut lock) = registry::read_lock(&project.root)? else {
            // Else a checkout that lacks it would build a decoder that takes any id.
            ensure!(
                settings.registry.is_none() && decoders.iter().all(|it| it.registry.is_none()),
                "{} names a registry, and there is no {FILE}: run `{} schemas pull`, and commit that file",
                settings.file_name(),
                invocation::command()
            );
            return Ok(None);
        };
        let (versions, mut live) = (lock.compile(&settings.confluent_maps), None);
        if let Some(registry) = settings.registry.as_ref().filter(|it| it.live) {
            lock.subjects.clone_from(&registry.subjects);
            live = Some(Live {
                url: registry.url.clone(),
                authorities: registry.ca(&project.root)?,
                lock: serde_json::to_string::<Lock>(&lock)?,
            });
        }
        Ok(Some(Self {
            subjects: lock.subjects,
            versions,
            live,
        }))
    }

    pub fn ensure_not_dropped(&self, schema: &Schema, message: &str) -> Result<()> {
        let has_it = |version: &&Version| version.messages().any(|(_, it)| it.name == message);
        match self.versions.iter().rfind(has_it) {
            Some(last) if schema.find(message).is_none() => bail!(
                "no .proto file has {message}, which was last in version {} of {}. To go on reading \
                 its rows, copy it from that version's text in {FILE} into a .proto file of your own",
                last.number,
                last.subject
            ),
            _ => Ok(()),
        }
    }

    pub fn readings(&self, schema: &Schema, decoder: &Decoder) -> Result<Vec<Reading>> {
        let readings = writers::readings(&self.versions, schema, decoder);
        if readings.is_empty() {
            let names = decoder.alternatives(schema).into_iter();
            bail!(
                "no version in {FILE} has {}, so no row could decode. Add its subject under \
                 [registry], and run `{} schemas pull`. If its topic is not of that registry, \
                 give the decoder `registry = false`: it then checks only the message indexes",
                Vec::from_iter(names.map(|(_, it)| it.name.as_str())).join(" or "),
                invocation::command()
            );
        }
        Ok(readings)
    }

    /// Gives the plan the lock's schemas, and says for each decoder what its results owe to them.
    ///
    /// That leaves out the subjects that have none of its messages. A row with an id of theirs is an
    /// error whatever they hold, and a change there must not have every stored row decoded again.
    pub fn complete(self, plan: &mut Plan) -> Result<Vec<String>> {
        plan.writers = writers::writers(&self.versions);
        let own = Vec::from_iter(plan.decoders.iter().map(|it| self.subjects_of(it)));
        let subjects = self.subjects.iter().map(String::as_str);
        let unread =
            BTreeSet::from_iter(subjects.filter(|it| !own.iter().any(|all| all.contains(it))));
        let maps = Vec::from_iter(plan.decoders.iter().map(|decoder| {
            let messages = decoder.alternatives(&plan.schema).into_iter();
            MapsPlaces::from_iter(messages.flat_map(|it| plan.maps_around(&it.1.name)))
        }));
        let mut facts = Vec::new();
        for ((decoder, own), maps) in std::iter::zip(&mut plan.decoders, &own).zip(maps) {
            if self.live.is_some() {
                let is_pulled = |it: &&&str| self.subjects.iter().any(|pulled| pulled == **it);
                let to_ask = own.iter().filter(is_pulled).chain(&unread);
                decoder.subjects = to_ask.map(|it| (*it).to_owned()).collect();
            }
            let versions = (self.versions.iter()).filter(|it| own.contains(it.subject.as_str()));
            let ids = BTreeSet::from_iter(versions.map(|it| it.id));
            let writers = Vec::from_iter(plan.writers.iter().filter(|it| ids.contains(&it.id)));
            facts.push(match &decoder.readings {
                Some(readings) => {
                    // For versions that the lock lacks.
                    let live = self.live.as_ref().map(|_| maps);
                    serde_json::to_string(&(own, writers, readings, live))?
                }
                None => String::new(),
            });
        }
        plan.live = self.live;
        Ok(facts)
    }

    /// Those with a version that has one of its messages.
    fn subjects_of(&self, decoder: &Decoder) -> BTreeSet<&str> {
        let ids = BTreeSet::from_iter(decoder.readings.iter().flatten().map(|it| it.id));
        let versions = self.versions.iter().filter(|it| ids.contains(&it.id));
        versions.map(|it| it.subject.as_str()).collect()
    }
}
