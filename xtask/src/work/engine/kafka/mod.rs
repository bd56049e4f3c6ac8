//! Keeps a test engine's Kafka tables from the brokers that they name, and gives them the kit's own.

pub mod broker;
pub mod collections;
pub mod config;
mod relay;
mod statement;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow, bail};
use clickhouse_udf_schema::plan::OFFLINE_VARIABLE;
use regex_lite::Regex;

use broker::Broker;
use collections::Collections;
use relay::Relay;
pub use statement::for_test_broker;

use super::config::ServerConfig;
use crate::system::files;
use crate::work::project::Project;

pub const NOT_IN_A_CONTAINER: &str = "a container cannot reach the test broker, which listens on \
                                      this machine's loopback: use --engine embedded or binary";
/// Nothing listens there, on a container's own loopback.
const NOWHERE: &str = "127.0.0.1:9092";

/// An engine's way to the broker, which starts when a table or a fixture first needs it.
#[derive(Default)]
pub struct Kafka {
    /// `None` where the engine cannot reach it.
    relay: Option<Relay>,
    state: Arc<OnDemand>,
    pub collections: Collections,
}

/// A failure is kept too, since consumers ask again and again.
#[derive(Default)]
struct OnDemand(Mutex<Option<Result<Arc<Broker>, String>>>);

impl Kafka {
    /// Changes the config so that every Kafka table talks to the kit's broker.
    pub fn for_process(config: &mut ServerConfig) -> Result<Self> {
        let state = Arc::<OnDemand>::default();
        let wanted = Arc::clone(&state);
        let relay = Relay::listen(move || Ok(wanted.get()?.address().to_owned()))?;
        Ok(Self {
            collections: confine(config, &relay.address().to_string())?,
            relay: Some(relay),
            state,
        })
    }

    /// Changes the config so that every Kafka table talks to no broker at all.
    pub fn for_container(config: &mut ServerConfig) -> Result<Self> {
        Ok(Self {
            collections: confine(config, NOWHERE)?,
            ..Self::default()
        })
    }

    pub fn broker(&self) -> Result<Arc<Broker>> {
        match self.relay {
            Some(_) => self.state.get(),
            None => bail!(NOT_IN_A_CONTAINER),
        }
    }

    pub fn is_in_reach(&self) -> bool {
        self.relay.is_some()
    }

    /// Until then there is no message to wait for.
    pub fn has_started(&self) -> bool {
        self.state.lock().is_some()
    }

    /// Forgets every topic, group and offset. Call it when no Kafka table is left.
    pub fn reset(&self) {
        self.state.lock().take();
    }
}

impl OnDemand {
    fn get(&self) -> Result<Arc<Broker>> {
        let start = || {
            Broker::start()
                .map(Arc::new)
                .map_err(|it| format!("{it:#}"))
        };
        let started = self.lock().get_or_insert_with(start).clone();
        started.map_err(|reason| anyhow!(reason))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Result<Arc<Broker>, String>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn confine(config: &mut ServerConfig, address: &str) -> Result<Collections> {
    // Decoders then never ask the registry about an id.
    (config.variables).insert(OFFLINE_VARIABLE.to_owned(), "1".to_owned());
    config::redirect(config, address)
}

/// Whether the project's SQL seems to create a Kafka table. It only guides the choice of an engine.
pub fn is_used_by(project: &Project) -> bool {
    let engine = Regex::new(r#"(?i)\bengine['"]?\s*[=:]?\s*['"]?kafka\b"#).expect("it is valid");
    let settings = &project.settings;
    let places = (settings.sources.iter().flatten())
        .chain(&settings.scenarios)
        .chain(&settings.sql_tests)
        .map(|place| project.root.join(place))
        .chain([project.dbt_dir(), project.root.join("tests/sql")]);
    let is_sql = |path: &PathBuf| {
        path.extension()
            .is_some_and(|it| it == "sql" || it == "slt")
    };
    let mut sql_files = places
        .flat_map(|place| Vec::from_iter(files::sources_under(&place)))
        .filter(is_sql);
    sql_files.any(|path| files::read_text(&path).is_ok_and(|text| engine.is_match(&text)))
}
