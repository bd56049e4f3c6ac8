//! `manifest.json`: what a bundle holds.

use std::ops::Not;

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::helpers;
use super::runtime::{MODULE_SUFFIX, Runtime, WASM_TARGET};

/// The second adds aggregates, parameters and modules. A bundle without those is written as the first.
const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    /// Names the build: the binary's hash, or with several binaries a hash of theirs.
    pub hash: String,
    pub target: String,
    pub binaries: Vec<BinaryEntry>,
    /// The authors' functions.
    pub functions: Vec<Function>,
    /// The functions that the SDK adds: `BINARY_build`, `BINARY_version` and `NAME_stamped`.
    pub helpers: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BinaryEntry {
    pub name: String,
    /// What `BINARY_build` returns: the start of `sha256`, or for a module that of the bytes before
    /// this was written into them.
    pub hash: String,
    pub sha256: String,
    pub xml_sha256: String,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_module: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// Absent where a binary describes itself.
    #[serde(default)]
    pub binary: String,
    pub docs: String,
    pub arguments: Vec<Argument>,
    pub return_type: String,
    pub deterministic: bool,
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<String>,
    /// The environment variables that it needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aggregate: Option<Aggregate>,
    /// `BINARY_self_check` has something to try for it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_checked: bool,
    /// It is that helper.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_self_check: bool,
    /// Only where a module describes itself: what the source uses that a module lacks, and the name
    /// that the compiler gave the export.
    #[serde(default, skip_serializing)]
    pub system_use: Option<String>,
    #[serde(default, skip_serializing)]
    pub export: String,
    /// The options that take a number, such as `pool_size`. `null` leaves the server's default.
    #[serde(flatten)]
    pub limits: serde_json::Map<String, serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
}

/// The SQL function that collects a group's rows into arrays, and calls a function on those.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Aggregate {
    pub name: String,
    pub stage: Stage,
    /// The arguments that take NULL.
    pub optional: Vec<String>,
    #[serde(default)]
    pub order_by: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Result,
    State,
    Merge,
}

impl Stage {
    pub const NAMES: [(Self, &str); 3] = [
        (Self::Result, "result"),
        (Self::State, "state"),
        (Self::Merge, "merge"),
    ];
}

impl Function {
    pub fn limit(&self, option: &str) -> Option<u64> {
        self.limits.get(option)?.as_u64()
    }
}

impl Manifest {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let manifest: Self = parse_versioned(json, FORMAT_VERSION)?;
        manifest.validate()?;
        Ok(manifest)
    }

    /// Everything that the XML declares.
    pub fn registered(&self) -> impl Iterator<Item = &Function> {
        self.functions.iter().chain(&self.helpers)
    }

    pub fn runtime(&self) -> Runtime {
        match self.target == WASM_TARGET {
            true => Runtime::Wasm,
            false => Runtime::Process,
        }
    }

    /// Every name that the bundle takes on a server, with the binary that has it.
    pub fn names(&self) -> impl Iterator<Item = (String, &str)> {
        let is_wasm = self.runtime() == Runtime::Wasm;
        self.registered().flat_map(move |function| {
            let aggregate = function.aggregate.as_ref().map(|it| it.name.clone());
            let in_module = is_wasm.then(|| helpers::in_module(&function.name));
            let names = [Some(function.name.clone()), aggregate, in_module];
            names
                .into_iter()
                .flatten()
                .map(|name| (name, function.binary.as_str()))
        })
    }

    /// The first that can hold it, so that older kits read all the bundles that they can serve.
    pub(super) fn oldest_format(&self) -> u32 {
        let is_new =
            |function: &Function| function.aggregate.is_some() || !function.parameters.is_empty();
        match self.runtime() == Runtime::Wasm || self.functions.iter().any(is_new) {
            true => FORMAT_VERSION,
            false => 1,
        }
    }

    /// Compares the processor and the system: a static binary doesn't care which libc is there.
    pub fn ensure_runs_on(&self, triple: &str) -> Result<()> {
        fn platform(triple: &str) -> (Option<&str>, bool) {
            (triple.split('-').next(), triple.contains("-linux"))
        }
        ensure!(
            platform(&self.target) == platform(triple),
            "the build is for {}, not for {triple}",
            self.target
        );
        Ok(())
    }

    /// Names become file names and words of a command, which ClickHouse splits on spaces.
    pub(super) fn validate(&self) -> Result<()> {
        ensure!(
            !self.binaries.is_empty(),
            "a bundle needs at least one binary"
        );
        let binaries = self
            .binaries
            .iter()
            .flat_map(|binary| [&binary.name, &binary.hash]);
        let names = Vec::from_iter(self.names());
        for name in binaries
            .chain(names.iter().map(|(name, _)| name))
            .chain([&self.hash])
        {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
            ensure!(
                !name.is_empty() && !name.starts_with('-') && name.bytes().all(is_plain),
                "the name {name:?} must consist of ASCII letters, digits, `_` and `-`"
            );
        }
        let mut owners = std::collections::HashMap::new();
        for (name, binary) in &names {
            if let Some(other) = owners.insert(name, binary) {
                let is_alone = self.binaries.iter().filter(|it| it.name == *other).count() == 1;
                ensure!(
                    other != binary || !is_alone,
                    "{binary} has two functions named {name}: rename one"
                );
                bail!("{other} and {binary} both have a function named {name}");
            }
        }
        Ok(())
    }
}

impl BinaryEntry {
    /// The file's name in `user_scripts`, or in `modules`.
    pub fn file_name(&self) -> String {
        match self.is_module {
            true => module_file_name(&self.name, &self.hash),
            false => file_name(&self.name, &self.hash),
        }
    }

    /// A module's has a name that no server would load.
    pub fn xml_file_name(&self) -> String {
        match self.is_module {
            true => format!("{}_declarations.xml", self.name),
            false => xml_file_name(&self.name),
        }
    }

    pub fn build_function(&self) -> String {
        helpers::build(&self.name)
    }
}

pub fn file_name(binary: &str, hash: &str) -> String {
    format!("{binary}-{hash}")
}

pub fn module_file_name(binary: &str, hash: &str) -> String {
    file_name(binary, hash) + MODULE_SUFFIX
}

pub fn xml_file_name(binary: &str) -> String {
    format!("{binary}_function.xml")
}

/// Reads a JSON document with a `format_version`, and refuses one from a later kit.
pub fn parse_versioned<T: DeserializeOwned>(json: &[u8], newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let Versioned { format_version } = serde_json::from_slice(json).context("damaged JSON")?;
    ensure!(
        format_version <= newest,
        "its format is version {format_version}, and this kit reads up to {newest}: update the kit"
    );
    Ok(serde_json::from_slice(json)?)
}
