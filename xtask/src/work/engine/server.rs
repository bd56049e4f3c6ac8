//! A running server, whichever engine started it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow, bail};

use super::config::Layout;
use crate::system::wording;
use crate::work::bundle::{Bundle, Wire};
use crate::work::engine::registration;
use crate::work::sql::client::Client;

const START_TIMEOUT: Duration = Duration::from_secs(120);
const LOG_LINES: usize = 15;

/// What differs between a process and a container. Dropping it stops the server.
pub trait Instance: Send + Sync {
    /// `None` while the server runs.
    fn exit_reason(&self) -> Result<Option<String>>;
    /// ClickHouse's log, then what it printed.
    fn log(&self) -> String;
    /// Puts a bundle in place of the present one, with this mtime on its XML.
    fn replace_bundle(&self, bundle: &Bundle, modified: SystemTime) -> Result<()>;
    /// Where its files are, if they are on this machine.
    fn local_layout(&self) -> Option<Layout> {
        None
    }
    /// The port of the native protocol, if it is open on this machine's loopback.
    fn tcp_port(&self) -> Option<u16> {
        None
    }
    /// Leaves the server running, and gives the shell command that removes it.
    fn keep(self: Box<Self>) -> Result<String>;
}

pub struct Server {
    instance: Box<dyn Instance>,
    client: Client,
    wire: Wire,
    swaps: AtomicU64,
}

impl Server {
    /// Takes a server that answers, and loads the bundle into it, on the wire for its version.
    pub fn new(instance: Box<dyn Instance>, client: Client, bundle: &Bundle) -> Result<Self> {
        let server = Self {
            instance,
            wire: Wire::for_server(&client.version()?),
            client,
            swaps: AtomicU64::new(0),
        };
        server.load(bundle)?;
        Ok(server)
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn tcp_port(&self) -> Option<u16> {
        self.instance.tcp_port()
    }

    pub fn local_layout(&self) -> Option<Layout> {
        self.instance.local_layout()
    }

    /// Loads another build without a restart.
    pub fn swap(&self, bundle: &Bundle) -> Result<()> {
        self.load(bundle)?;
        // These hold the old build's answers, and the rows that its filters rejected.
        self.client.execute("SYSTEM DROP QUERY CACHE")?;
        let has_condition_cache =
            "SELECT count() FROM system.settings WHERE name = 'use_query_condition_cache'";
        if self.client.text(has_condition_cache)? == "1" {
            self.client.execute("SYSTEM DROP QUERY CONDITION CACHE")?;
        }
        Ok(())
    }

    fn load(&self, bundle: &Bundle) -> Result<()> {
        let bundle = &bundle.on_wire(self.wire)?;
        registration::ensure_no_built_in_name(&self.client, bundle.manifest())?;
        // ClickHouse ignores XML whose mtime, in whole seconds, is what it was.
        let swaps = self.swaps.fetch_add(1, Ordering::Relaxed) + 1;
        self.instance
            .replace_bundle(bundle, SystemTime::now() + Duration::from_secs(swaps))?;
        self.client.execute("SYSTEM RELOAD FUNCTIONS")?;
        self.ensure_serving(bundle)
    }

    /// Adds the end of the log to an error, if the server has died.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        match self.instance.exit_reason() {
            Ok(Some(reason)) => anyhow!("{error:#}\n{}", stopped(self.instance.as_ref(), &reason)),
            _ => error,
        }
    }

    pub fn log(&self) -> String {
        self.instance.log()
    }

    /// Leaves the server running, and gives the shell command that removes it.
    pub fn keep(self) -> Result<String> {
        self.instance.keep()
    }

    fn ensure_serving(&self, bundle: &Bundle) -> Result<()> {
        registration::ensure_serving(&self.client, bundle.manifest())
            .map_err(|error| anyhow!("{error:#}{}", relevant_log(self.instance.as_ref())))
    }
}

/// The query needs the random password, so another program on the port cannot pass for our server.
pub fn wait_until_ready(instance: &dyn Instance, client: &Client) -> Result<()> {
    let client = client.with_timeout(Duration::from_secs(10));
    let deadline = Instant::now() + START_TIMEOUT;
    loop {
        let Err(error) = client.execute("SELECT 1") else {
            return Ok(());
        };
        ensure_running(instance)?;
        if Instant::now() > deadline {
            bail!(
                "ClickHouse did not start within {} s: {error:#}{}",
                START_TIMEOUT.as_secs(),
                wording::last_lines(&instance.log(), LOG_LINES)
            );
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn ensure_running(instance: &dyn Instance) -> Result<()> {
    match instance.exit_reason()? {
        Some(reason) => bail!(stopped(instance, &reason)),
        None => Ok(()),
    }
}

fn stopped(instance: &dyn Instance, reason: &str) -> String {
    let log = wording::last_lines(&instance.log(), LOG_LINES);
    format!("ClickHouse stopped ({reason}). Its log ends:{log}")
}

/// The errors in the log, without their stack traces.
fn relevant_log(instance: &dyn Instance) -> String {
    let log = instance.log();
    let errors: Vec<&str> = log
        .lines()
        .filter(|line| line.contains("<Error>") || line.contains("<Fatal>"))
        .collect();
    wording::last_lines(&errors.join("\n"), LOG_LINES)
}
