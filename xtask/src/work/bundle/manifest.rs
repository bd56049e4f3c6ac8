//! `manifest.json`: what a bundle holds.

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;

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
    /// The start of `sha256`, which `BINARY_build` returns.
    pub hash: String,
    pub sha256: String,
    pub xml_sha256: String,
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
        let functions = self.registered().map(|function| &function.name);
        for name in binaries.chain(functions).chain([&self.hash]) {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
            ensure!(
                !name.is_empty() && !name.starts_with('-') && name.bytes().all(is_plain),
                "the name {name:?} must consist of ASCII letters, digits, `_` and `-`"
            );
        }
        let mut owners = std::collections::HashMap::new();
        for function in self.registered() {
            if let Some(other) = owners.insert(&function.name, &function.binary) {
                anyhow::bail!(
                    "{other} and {} both have a function named {}",
                    function.binary,
                    function.name
                );
            }
        }
        Ok(())
    }
}

impl BinaryEntry {
    /// The file's name in `user_scripts`.
    pub fn file_name(&self) -> String {
        file_name(&self.name, &self.hash)
    }

    pub fn xml_file_name(&self) -> String {
        xml_file_name(&self.name)
    }

    pub fn build_function(&self) -> String {
        super::helpers::build(&self.name)
    }
}

pub fn file_name(binary: &str, hash: &str) -> String {
    format!("{binary}-{hash}")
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
