//! Real engines for this repository's own tests and benchmarks. Not a stable interface.

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use crate::work::bundle::{Bundle, Manifest, Wire};
pub use crate::work::engine::DEFAULT_VERSION;
pub use crate::work::engine::embedded::versions;
pub use crate::work::engine::worker_files::{printed, rows_sent};
pub use crate::work::sql::client::{Client, ServerError};
pub use crate::work::testing::dbt::session::DbtSession;

use crate::system::files;
use crate::work::build::Cargo;
use crate::work::engine::config::ServerConfig;
use crate::work::engine::local::{LocalServer, Program};
use crate::work::engine::registration;
use crate::work::engine::{Instance, embedded};
use crate::work::project::Project;

/// An embedded ClickHouse. It ends when dropped, or in a `static` a moment after the process does.
pub struct TestServer {
    server: LocalServer,
    client: Client,
}

impl TestServer {
    /// Starts this version with the functions of these binaries, which may be none.
    pub fn start(version: &str, binaries: &[PathBuf]) -> Result<Self> {
        Self::launch(version, binaries, &ServerConfig::new()?)
    }

    /// The same, but as on a user's server, workers neither count rows nor keep what they print.
    pub fn without_worker_files(version: &str, binaries: &[PathBuf]) -> Result<Self> {
        let mut config = ServerConfig::new()?;
        config.has_worker_files = false;
        Self::launch(version, binaries, &config)
    }

    /// Starts this version with no function, and with these files beside its `config.xml`.
    pub fn configured(version: &str, files: &[(&str, &str)]) -> Result<Self> {
        let mut config = ServerConfig::new()?;
        let files = files.iter().map(|&(path, text)| (path.into(), text.into()));
        config.extra.extend(files);
        Self::launch(version, &[], &config)
    }

    fn launch(version: &str, binaries: &[PathBuf], config: &ServerConfig) -> Result<Self> {
        let bundle = (!binaries.is_empty())
            .then(|| Bundle::new(binaries))
            .transpose()?;
        let program = Program::Embedded { version };
        let (server, client) = LocalServer::start(&program, config, bundle.as_ref())?;
        if let Some(bundle) = &bundle {
            registration::ensure_serving(&client, bundle.manifest())?;
        }
        Ok(Self { server, client })
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The server's `user_scripts_path`.
    pub fn scripts_dir(&self) -> PathBuf {
        self.server.layout().scripts_dir()
    }

    /// The directory whose `*_function.xml` files the server loads.
    pub fn functions_dir(&self) -> PathBuf {
        self.server.layout().bundle_dir
    }

    /// The process whose children are the workers.
    pub fn process_id(&self) -> u32 {
        self.server.process_id()
    }

    pub fn log(&self) -> String {
        self.server.log()
    }
}

/// Builds a binary of the workspace at `root` as `package` does.
pub fn build_release(root: &Path, binary: &str) -> Result<PathBuf> {
    let project = Project::open(root)?;
    let cargo = Cargo::find().ok_or_else(|| anyhow::anyhow!("cargo is not on PATH"))?;
    Ok(cargo
        .build(&project, &[project.source_of(binary)?], None)?
        .remove(0))
}

/// Writes `directory/clickhouse`: the embedded front under the name of the real executable.
pub fn write_clickhouse_executable(version: &str, directory: &Path) -> Result<PathBuf> {
    let words = embedded::command_line(version, &directory.join("front"))?;
    let command = shell_words::join(words.iter().map(|word| word.to_string_lossy()));
    let path = directory.join("clickhouse");
    let script = format!("#!/bin/sh\nexec {command} \"$@\"\n");
    files::replace(&path, script.as_bytes(), files::EXECUTABLE)?;
    Ok(path)
}

/// The Python that has dbt, and with it clickhouse-connect.
pub fn dbt_python() -> Result<PathBuf> {
    crate::work::testing::dbt::REQUIREMENTS.install()
}

/// Inserts what the scenarios of the project at `root` insert, and calls `dbt` where they run dbt.
pub fn replay_scenarios(
    root: &Path,
    client: &Client,
    dbt: impl FnMut(&[String]) -> Result<()>,
) -> Result<()> {
    crate::work::testing::scenario::replay(&Project::open(root)?, client, dbt)
}
