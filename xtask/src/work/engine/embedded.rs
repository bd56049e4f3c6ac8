//! ClickHouse's in-process build, behind a front that acts as the `clickhouse` executable.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::system::files;
use crate::system::python::Requirements;

macro_rules! engines {
    ($($version:literal),*) => {
        [$(($version, Requirements {
            name: concat!("clickhouse-", $version),
            pins: include_str!(concat!("../../../python/requirements/clickhouse-", $version, ".txt")),
        })),*]
    };
}

macro_rules! front_files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../python/front/", $name)))),*]
    };
}

static ENGINES: [(&str, Requirements); 4] = engines!("24.8", "25.8", "26.3", "26.11");
const FRONT: [(&str, &str); 6] = front_files!(
    "__main__.py",
    "engine.py",
    "http_interface.py",
    "server_config.py",
    "sessions.py",
    "statement.py"
);

pub fn versions() -> impl Iterator<Item = &'static str> {
    ENGINES.iter().map(|(version, _)| *version)
}

pub fn requirements(version: &str) -> Result<&'static Requirements> {
    let found = ENGINES.iter().find(|(known, _)| *known == version);
    found
        .map(|(_, requirements)| requirements)
        .with_context(|| {
            let known = versions().collect::<Vec<_>>().join(", ");
            format!("the embedded engine has ClickHouse {known}, and not {version}")
        })
}

/// Installs the engine if need be, puts the front in `directory`, and gives the words that stand
/// for `clickhouse` on a command line.
pub fn command_line(version: &str, directory: &Path) -> Result<Vec<PathBuf>> {
    let python = requirements(version)?.install()?;
    for (name, source) in FRONT {
        files::replace(&directory.join(name), source.as_bytes(), files::READABLE)?;
    }
    Ok(vec![python, "-I".into(), directory.to_owned()])
}
