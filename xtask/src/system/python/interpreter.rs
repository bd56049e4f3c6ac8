//! The Pythons of this machine, and which of them the kit can use.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use crate::system::process;

pub const VARIABLE: &str = "CLICKHOUSE_UDF_PYTHON";
/// The releases of Python 3 that the pinned dbt and the default engine run on.
pub const SUPPORTED: RangeInclusive<u32> = 10..=14;
const PROBE: &str = include_str!("../../../python/probe/__main__.py");

#[derive(Deserialize)]
pub struct Interpreter {
    pub executable: PathBuf,
    version: [u32; 3],
    /// PyPy and the free-threaded build can't load the engine.
    is_standard: bool,
    /// pip runs straight from this file, so no environment needs a copy.
    pub pip_wheel: Option<PathBuf>,
    /// The versions of those that were asked for and are installed.
    pub packages: BTreeMap<String, String>,
}

impl Interpreter {
    pub fn ask(program: impl AsRef<OsStr>, packages: &[&str]) -> Result<Self> {
        let arguments = [&["-I", "-c", PROBE], packages].concat();
        let output = process::output_of(Path::new("."), &program, &arguments)?;
        // A `sitecustomize` may have printed first.
        serde_json::from_str(output.lines().last().unwrap_or_default())
            .ok()
            .with_context(|| format!("{} is not a Python", program.as_ref().display()))
    }

    /// The one that the user names, else the first on `PATH` of these releases. One that has pip
    /// comes before one that lacks it.
    pub fn find(releases: RangeInclusive<u32>) -> Result<Self> {
        let wanted = format!("Python 3.{} to 3.{}", releases.start(), releases.end());
        let fits = |python: &Self| python.is_standard && releases.contains(&python.release());
        if let Some(program) = chosen() {
            let missing = format!("found no {wanted} in {VARIABLE}");
            return match Self::ask(program, &[]).context(missing.clone())? {
                python if fits(&python) => Ok(python),
                python => bail!("{missing}, which names {python}"),
            };
        }
        let numbered = releases
            .clone()
            .rev()
            .map(|minor| format!("python3.{minor}"));
        let mut others = Vec::new();
        for program in ["python3".to_owned()].into_iter().chain(numbered) {
            match Self::ask(program, &[]) {
                Ok(python) if fits(&python) && python.pip_wheel.is_some() => return Ok(python),
                other => others.extend(other.ok()),
            }
        }
        let only = others.first().map(|python| format!(", only {python}"));
        others.into_iter().find(fits).with_context(|| {
            let only = only.unwrap_or_default();
            format!("found no {wanted}{only}: install one, or name it in {VARIABLE}")
        })
    }

    /// The 11 of 3.11.
    pub fn release(&self) -> u32 {
        self.version[1]
    }
}

/// What the user has put in `CLICKHOUSE_UDF_PYTHON`.
pub fn chosen() -> Option<OsString> {
    std::env::var_os(VARIABLE).filter(|program| !program.is_empty())
}

impl fmt::Display for Interpreter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.version;
        let kind = match self.is_standard {
            true => "Python",
            false => "a free-threaded or non-standard Python",
        };
        let path = self.executable.display();
        write!(formatter, "{kind} {major}.{minor}.{patch} ({path})")
    }
}
