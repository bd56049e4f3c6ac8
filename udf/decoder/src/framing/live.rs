//! Asks the registry for the versions that have come since the build.

use std::time::{Duration, Instant};

use clickhouse_udf_registry::{Client, Lock};
use clickhouse_udf_schema::plan::{self, OFFLINE_VARIABLE};
use clickhouse_udf_schema::writers::SchemaKey;
use clickhouse_udf_sdk::__private::block_number;
use clickhouse_udf_sdk::Error;

/// Half of what the server waits for an answer, and of what another query waits for a free worker.
const DEADLINE: Duration = Duration::from_secs(5);

type Read = fn(&Client, &mut Lock, &str, Duration) -> Result<(), clickhouse_udf_registry::Error>;

pub struct Live {
    settings: &'static plan::Live,
    subjects: &'static [String],
    /// Made at the first miss, so that a query with known ids depends on nothing of it.
    connection: Option<(Client, Lock)>,
    /// How many of the lock's ids and GUIDs the decoder knows.
    known: usize,
    spent: Option<Spent>,
}

/// What the misses of one block have used.
#[derive(Clone, Copy, Default)]
struct Spent {
    block: usize,
    /// How many subjects were read for new versions.
    refreshed: usize,
    /// And how many for the GUIDs of known ones.
    searched_for_guids: usize,
    time: Duration,
}

impl Live {
    /// `None` where the environment forbids it, as that of the kit's tests does.
    pub fn new(settings: &'static plan::Live, subjects: &'static [String]) -> Option<Self> {
        let is_offline = std::env::var_os(OFFLINE_VARIABLE).is_some_and(|it| !it.is_empty());
        (!is_offline).then_some(Self {
            settings,
            subjects,
            connection: None,
            known: 0,
            spent: None,
        })
    }

    /// Reads subjects until one has the key. Gives the lock, if there are new keys.
    ///
    /// To read a subject once is enough for a block: its rows were written before it was sent, and
    /// their schemas registered before that.
    pub fn search(&mut self, key: SchemaKey) -> Result<Option<&Lock>, Error> {
        let (client, lock) = match &mut self.connection {
            Some(connection) => connection,
            none => {
                let connection = none.insert(connect(self.settings)?);
                self.known = key_count(&connection.1);
                connection
            }
        };
        let block = block_number();
        self.spent.take_if(|it| it.block != block);
        let spent = self.spent.get_or_insert(Spent {
            block,
            ..Spent::default()
        });
        let mut reads: Vec<(Read, _)> = vec![(Client::refresh, &mut spent.refreshed)];
        if let SchemaKey::Guid(_) = key {
            reads.push((Client::find_guids, &mut spent.searched_for_guids));
        }
        for (read, done) in reads {
            while let Some(subject) = self.subjects.get(*done)
                && !lock.versions.iter().any(|it| has_key(it, key))
            {
                let started = Instant::now();
                read(client, lock, subject, DEADLINE.saturating_sub(spent.time))
                    .map_err(Error::new)?;
                *done += 1;
                spent.time += started.elapsed();
            }
        }
        let has_grown = key_count(lock) > self.known;
        self.known = key_count(lock);
        Ok(has_grown.then_some(lock))
    }
}

fn key_count(lock: &Lock) -> usize {
    lock.versions.len() + lock.versions.iter().filter_map(|it| it.guid).count()
}

fn has_key(version: &clickhouse_udf_registry::Version, key: SchemaKey) -> bool {
    match key {
        SchemaKey::Id(id) => version.id == id,
        SchemaKey::Guid(guid) => version.guid.is_some_and(|it| it.0 == guid),
    }
}

fn connect(settings: &plan::Live) -> Result<(Client, Lock), Error> {
    let client = Client::for_worker(&settings.url, settings.authorities.as_deref());
    let lock = serde_json::from_str(&settings.lock).map_err(Error::new)?;
    Ok((client.map_err(Error::new)?, lock))
}
