//! Turns what the compiler makes for WASM into the module that a server gets.

use anyhow::{Context, Result, ensure};
use wasm_encoder::{ExportKind, ExportSection, Module, RawSection};
use wasmparser::{ExportSectionReader, ExternalKind, Parser, Payload};

use super::function::Function;
use super::runtime::MODULE_SUFFIX;

pub const MAGIC: &[u8] = b"\0asm\x01\0\0\0";
/// ClickHouse refuses a module with more.
const MOST_EXPORTS: u32 = 511;
/// The SDK leaves room for the build's hash behind this. wasm-opt may drop the NUL in front.
const HASH_MARKER: &[u8] = b"clickhouse-udf-hash\0";
/// A function's definition would reach every server, and its module only one.
pub const SHARED_REFUSAL: &str = "this server shares its SQL functions through user_defined_zookeeper_path, \
    where a WASM function keeps the other servers from starting: use the runtime process";
const DAMAGED: &str = "it is cut short, or not a WASM module";

pub fn is_file(file: &str) -> bool {
    file.ends_with(MODULE_SUFFIX)
}

/// What the server calls the module of this file.
pub fn name(file: &str) -> String {
    file.trim_end_matches(MODULE_SUFFIX).replace('-', "_")
}

/// Whether a server's module has the name that the kit gives a build of this binary.
pub fn is_of(module: &str, binary: &str) -> bool {
    stem(module) == Some(&name(binary))
}

/// What comes before the hash in such a name.
pub fn stem(module: &str) -> Option<&str> {
    let (stem, hash) = module.rsplit_once('_')?;
    (hash.len() == 16 && hex::decode(hash).is_ok()).then_some(stem)
}

pub fn export(function: &str) -> String {
    format!("udf_{function}")
}

/// Refuses the functions that need what only a process has.
pub fn ensure_can_run(functions: &[Function]) -> Result<()> {
    let reasons = Vec::from_iter(functions.iter().filter_map(|function| {
        let reason = if let Some(parameter) = function.parameters.first() {
            format!("it has the parameter `{parameter}`, and ClickHouse gives a module none: make that an argument")
        } else if let Some(variable) = function.env.first() {
            format!("it needs the variable {variable}, and a module has no environment")
        } else if function.limits.deadline_ms.is_some() {
            "it has `deadline_ms`, and a module has no clock: use the query's max_execution_time".to_owned()
        } else {
            format!("it uses {}, which a module can't", function.system_use.as_ref()?)
        };
        Some(format!("  {}: {reason}", function.name))
    }));
    ensure!(
        reasons.is_empty(),
        "these functions cannot run as WASM:\n{}\n\
         To leave one out of the module, write #[cfg(not(target_family = \"wasm\"))] before it in main!",
        reasons.join("\n")
    );
    Ok(())
}

/// The SDK exports a few numbered slots for each path in `main!`. This names those that `functions`
/// use, and drops the rest. A module that has been through it stays as it is.
pub fn name_exports(module: &[u8], functions: &[&Function]) -> Result<Vec<u8>> {
    let mut renamed = Module::new();
    for payload in Parser::new(0).parse_all(module) {
        match payload.context(DAMAGED)? {
            Payload::ExportSection(exports) => {
                renamed.section(&rename(exports, functions)?);
            }
            other => {
                if let Some((id, range)) = other.as_section() {
                    let data = module.get(range).context(DAMAGED)?;
                    renamed.section(&RawSection { id, data });
                }
            }
        }
    }
    Ok(renamed.finish())
}

/// Writes the hash, which must be as long as the room for it, where the module will find it.
pub fn write_hash(module: &mut [u8], hash: &str) -> Result<()> {
    let start = memchr::memmem::find(module, HASH_MARKER).map(|at| at + HASH_MARKER.len());
    let room = start.and_then(|start| module.get_mut(start..start + hash.len()));
    room.context("it has no room for its hash")?
        .copy_from_slice(hash.as_bytes());
    Ok(())
}

fn rename(exports: ExportSectionReader<'_>, functions: &[&Function]) -> Result<ExportSection> {
    let mut kept = ExportSection::new();
    for found in exports {
        let found = found.context(DAMAGED)?;
        let name = match functions.iter().find(|it| it.export == found.name) {
            Some(function) => export(&function.name),
            None if found.name.contains('#') => continue,
            None => found.name.to_owned(),
        };
        let kind = match found.kind {
            ExternalKind::Func | ExternalKind::FuncExact => ExportKind::Func,
            ExternalKind::Table => ExportKind::Table,
            ExternalKind::Memory => ExportKind::Memory,
            ExternalKind::Global => ExportKind::Global,
            ExternalKind::Tag => ExportKind::Tag,
        };
        kept.export(&name, kind, found.index);
    }
    ensure!(
        kept.len() <= MOST_EXPORTS,
        "it has {} exports, two for each function, and ClickHouse takes {MOST_EXPORTS}: \
         move some functions to another binary",
        kept.len()
    );
    Ok(kept)
}
