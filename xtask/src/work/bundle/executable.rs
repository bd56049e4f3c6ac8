//! What a function binary says about itself. It is read, not run, so its platform doesn't matter.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use object::{Architecture, BinaryFormat, Object};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::function::Function;
use super::manifest::parse_versioned;
use super::runtime::WASM_TARGET;
use super::wire::Wire;
use super::{helpers, module, sha256};
use crate::system::files;

/// The SDK's `main!` puts the JSON that `describe` prints between this and a NUL.
const MARKER: &[u8] = b"\0clickhouse-udf-manifest\0";
pub const HASH_DIGITS: usize = 16;
const DEFAULT_TIMEOUT_MS: u64 = 10_000;
const DESCRIPTION_VERSION: u32 = 3;

pub struct Executable {
    pub bytes: Vec<u8>,
    pub hash: String,
    pub target: String,
    pub description: Description,
}

#[derive(Deserialize, Serialize)]
pub struct Description {
    format_version: u32,
    pub binary: String,
    /// Binaries of the first release have none.
    #[serde(default)]
    wires: Vec<String>,
    pub functions: Vec<Function>,
    pub helpers: Vec<Function>,
}

impl Description {
    pub fn parse(json: &[u8]) -> Result<Self> {
        parse_versioned(json, DESCRIPTION_VERSION)
    }

    /// As a binary holds it.
    pub fn embed(
        binary: &str,
        functions: Vec<Function>,
        helpers: Vec<Function>,
    ) -> Result<Vec<u8>> {
        let description = Self {
            format_version: DESCRIPTION_VERSION,
            binary: binary.to_owned(),
            wires: [Wire::Fast, Wire::Portable].map(|it| it.to_string()).into(),
            functions,
            helpers,
        };
        Ok([MARKER, &serde_json::to_vec(&description)?, b"\0"].concat())
    }
}

impl Executable {
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(files::read(path)?, path)
    }

    /// `path` is what errors call it.
    pub fn new(bytes: Vec<u8>, path: &Path) -> Result<Self> {
        let not_ours = || format!("{} is not a function binary", path.display());
        let description = description(&bytes).with_context(not_ours)?;
        ensure!(
            !description.wires.is_empty(),
            "{} speaks only the Native format, which new bundles no longer use: \
             update clickhouse-udf-sdk, and build it again",
            path.display()
        );
        if bytes.starts_with(module::MAGIC) {
            module::ensure_can_run(&description.functions)?;
            return Self::module(&bytes, description).with_context(|| path.display().to_string());
        }
        Ok(Self {
            target: target(&bytes).with_context(not_ours)?,
            hash: sha256(&bytes)[..HASH_DIGITS].to_owned(),
            bytes,
            description,
        })
    }

    fn module(compiled: &[u8], description: Description) -> Result<Self> {
        let functions = Vec::from_iter(description.functions.iter().chain(&description.helpers));
        let mut bytes = module::name_exports(compiled, &functions)?;
        module::write_hash(&mut bytes, &"-".repeat(HASH_DIGITS))?;
        let hash = sha256(&bytes)[..HASH_DIGITS].to_owned();
        module::write_hash(&mut bytes, &hash)?;
        Ok(Self {
            bytes,
            hash,
            target: WASM_TARGET.to_owned(),
            description,
        })
    }
}

/// Whether the file needs a loader and shared libraries, which a server may lack.
pub fn is_dynamic(bytes: &[u8]) -> bool {
    object::File::parse(bytes).is_ok_and(|file| file.section_by_name(".interp").is_some())
}

fn description(bytes: &[u8]) -> Result<Description> {
    // wasm-opt drops the NULs at either end where they lie at the edge of a data segment.
    let marker = &MARKER[1..];
    let rest = memchr::memmem::find_iter(bytes, marker)
        .map(|start| &bytes[start + marker.len()..])
        .find(|rest| rest.starts_with(b"{"))
        .context("it was not built with `clickhouse_udf_sdk::main!`")?;
    let json = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_slice(rest));
    let mut description = Description::parse(json.context("damaged JSON")?.get().as_bytes())?;
    for function in description
        .functions
        .iter_mut()
        .chain(&mut description.helpers)
    {
        function.binary.clone_from(&description.binary);
    }
    let name = helpers::self_check(&description.binary);
    if let Some(check) = description.helpers.iter_mut().find(|it| it.name == name) {
        // It may take as long to build a state as a worker may.
        let timeouts = (description.functions.iter().filter(|it| it.is_checked))
            .filter_map(|it| it.limits.effective().read_timeout_ms);
        let longest = timeouts
            .max()
            .filter(|longest| *longest > DEFAULT_TIMEOUT_MS);
        check.limits.read_timeout_ms = longest;
        check.is_self_check = true;
    }
    Ok(description)
}

/// The triple that an executable is for.
pub fn target(bytes: &[u8]) -> Result<String> {
    let file = object::File::parse(bytes).context("it is cut short, or not an executable")?;
    let processor = match file.architecture() {
        Architecture::X86_64 => "x86_64",
        Architecture::Aarch64 => "aarch64",
        other => bail!("it is for {other:?}, and only x86_64 and aarch64 are supported"),
    };
    let system = match file.format() {
        BinaryFormat::MachO => "apple-darwin",
        // Only glibc's start-up code carries this note.
        _ if file.section_by_name(".note.ABI-tag").is_some() => "unknown-linux-gnu",
        _ => "unknown-linux-musl",
    };
    Ok(format!("{processor}-{system}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_needs_no_zeros_around_its_description_or_its_hash() {
        let whole = Description::embed("shop", Vec::new(), Vec::new()).unwrap();
        let trimmed = [b"\x0b", &whole[1..whole.len() - 1], b"A\xff"].concat();
        assert_eq!(description(&trimmed).unwrap().binary, "shop");

        let mut slot = *b"\x0bclickhouse-udf-hash\0--";
        module::write_hash(&mut slot, "ab").unwrap();
        assert!(slot.ends_with(b"\0ab"));
    }
}
