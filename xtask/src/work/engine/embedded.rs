//! ClickHouse's in-process build, and the Python program that starts it as `clickhouse server`.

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

macro_rules! program_files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../python/embedded/", $name)))),*]
    };
}

static ENGINES: [(&str, Requirements); 5] = engines!("24.8", "25.8", "26.3", "26.7", "26.11");
/// These cannot open ClickHouse's own listeners, so Python serves HTTP for them.
const BEHIND_THE_FRONT: [&str; 3] = ["24.8", "25.8", "26.3"];
const PROGRAM: [(&str, &str); 12] = program_files!(
    "__main__.py",
    "first_login.py",
    "library.py",
    "listeners.py",
    "overlay.py",
    "server_config.py",
    "front/__init__.py",
    "front/engine.py",
    "front/http_interface.py",
    "front/parameters.py",
    "front/sessions.py",
    "front/statement.py"
);

pub fn versions() -> impl Iterator<Item = &'static str> {
    ENGINES.iter().map(|(version, _)| *version)
}

pub fn has_listeners(version: &str) -> bool {
    !BEHIND_THE_FRONT.contains(&version)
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

/// Installs the engine if need be, puts the program in `directory`, and gives the words that
/// stand for `clickhouse` on a command line.
pub fn command_line(version: &str, directory: &Path) -> Result<Vec<PathBuf>> {
    let python = requirements(version)?.install()?;
    for (name, source) in PROGRAM {
        files::replace(&directory.join(name), source.as_bytes(), files::READABLE)?;
    }
    Ok(vec![python, "-I".into(), directory.to_owned()])
}
