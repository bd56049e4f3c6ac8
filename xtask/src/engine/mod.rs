//! Starts a ClickHouse with a bundle loaded.

pub mod config;
pub mod embedded;
pub mod local;
mod server;
pub mod worker_files;

use anyhow::{Context, Result};

use config::ServerConfig;
use local::{LocalServer, Program};
pub use server::{Instance, Server};

use crate::bundle::Bundle;
use crate::project::Project;
use crate::ui;

pub const DEFAULT_VERSION: &str = "26.11";

#[derive(Clone, clap::Args)]
pub struct EngineArgs {
    /// How to run ClickHouse
    #[arg(long, value_enum, default_value_t = EngineChoice::Embedded)]
    engine: EngineChoice,
    /// The ClickHouse version; embedded has 24.8, 25.8, 26.3 and 26.11 [default: 26.11]
    #[arg(long, value_name = "VERSION")]
    clickhouse: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineChoice {
    /// ClickHouse's in-process build, installed on first use
    Embedded,
    /// The `clickhouse` executable on PATH
    Binary,
}

/// An engine that is chosen and not yet started. It is chosen first: it decides what to build for.
pub struct Engine {
    kind: Kind,
    config: ServerConfig,
}

enum Kind {
    Embedded { version: String },
    Binary(std::path::PathBuf),
}

impl EngineArgs {
    pub fn choose(&self, project: &Project) -> Result<Engine> {
        let version = self
            .clickhouse
            .as_ref()
            .or(project.settings.clickhouse.as_ref());
        let version = version.map_or(DEFAULT_VERSION, String::as_str).to_owned();
        let kind = match self.engine {
            EngineChoice::Embedded => Kind::Embedded { version },
            EngineChoice::Binary => Kind::Binary(
                which::which("clickhouse")
                    .ok()
                    .context("there is no `clickhouse` on PATH")?,
            ),
        };
        Ok(Engine {
            kind,
            config: ServerConfig::for_project(project)?,
        })
    }
}

impl Engine {
    /// The triple to build the functions for, or `None` for this machine's.
    pub fn target(&self) -> Option<&str> {
        None
    }

    /// Listens on this port of loopback instead of a free one.
    #[must_use]
    pub fn on_port(mut self, port: u16) -> Self {
        self.config.port = port;
        self
    }

    pub fn start(&self, bundle: &Bundle) -> Result<Server> {
        let program = match &self.kind {
            Kind::Embedded { version } => Program::Embedded { version },
            Kind::Binary(path) => Program::Executable(path),
        };
        let (instance, client) = LocalServer::start(&program, &self.config, Some(bundle))?;
        ui::progress(format!(
            "started ClickHouse {}",
            client.text("SELECT version()")?
        ));
        Server::new(Box::new(instance), client, bundle)
    }
}
