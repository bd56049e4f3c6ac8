//! A running server, whichever engine started it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, anyhow, bail};

use super::config::Layout;
use crate::system::files::{self, Scratch};
use crate::system::wording;
use crate::work::bundle::Bundle;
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
    /// Leaves the server running, and gives the shell command that removes it.
    fn keep(self: Box<Self>) -> Result<String>;
}

pub struct Server {
    instance: Box<dyn Instance>,
    client: Client,
    swaps: AtomicU64,
}

impl Server {
    /// Takes a server that answers, and loads the bundle into it.
    pub fn new(instance: Box<dyn Instance>, client: Client, bundle: &Bundle) -> Result<Self> {
        let server = Self {
            instance,
            client,
            swaps: AtomicU64::new(0),
        };
        server.swap(bundle)?;
        Ok(server)
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Loads another build without a restart.
    pub fn swap(&self, bundle: &Bundle) -> Result<()> {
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

    /// Leaves the server running, and says how to query and remove it.
    pub fn keep(self) -> Result<String> {
        let scratch = Scratch::new()?;
        let curl = self.write_curl_config(&scratch)?;
        let remove = self.instance.keep()?;
        let directory = scratch.keep();
        Ok(format!(
            "ClickHouse is still running at {}\n  query:  {curl}\n  remove: {remove}; rm -r {}",
            self.client.url(),
            wording::shell_word(&directory)
        ))
    }

    /// Puts the URL and the password in a private file, and gives a command that uses it.
    pub fn write_curl_config(&self, scratch: &Scratch) -> Result<String> {
        let (client, path) = (&self.client, scratch.path().join("curlrc"));
        let config = format!(
            "url = \"{}\"\nuser = \"{}:{}\"\n",
            client.url(),
            client.user(),
            client.password()
        );
        files::replace(&path, config.as_bytes(), files::PRIVATE)?;
        Ok(format!(
            "curl -sS -K {} -d 'SELECT version()'",
            wording::shell_word(&path)
        ))
    }

    /// Puts the password in a private file, and gives a command that deploys to this server.
    pub fn write_deploy_command(&self, scratch: &Scratch) -> Result<Option<String>> {
        let Some(layout) = self.instance.local_layout() else {
            return Ok(None);
        };
        let password = scratch.path().join("password");
        files::replace(&password, self.client.password().as_bytes(), files::PRIVATE)?;
        let [password, scripts, config] = [password, layout.scripts_dir(), layout.bundle_dir]
            .map(|path| wording::shell_word(&path));
        Ok(Some(format!(
            "CLICKHOUSE_USER={} CLICKHOUSE_PASSWORD=$(cat {password}) \
             cargo udf deploy --url {} --scripts-dir {scripts} --config-dir {config}",
            self.client.user(),
            self.client.url()
        )))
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
