//! The bundle, which tests, images, Nix and deploys all consume. It is made only here.

pub mod cloud;
pub mod declaration;
mod executable;
pub mod helpers;
pub mod manifest;
pub mod module;
pub mod note;
mod runtime;
mod script;
pub mod sql_function;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use declaration::Declaration;
use executable::{Executable, HASH_DIGITS};
pub use manifest::{BinaryEntry, Function, Manifest};
pub use runtime::{Runtime, WASM_TARGET};
use sql_function::SqlFunction;
pub use wire::Wire;

use crate::system::files;

pub const SCRIPTS_DIR: &str = "user_scripts";
pub const MANIFEST_FILE: &str = "manifest.json";
/// Holds the XML again, on the fast wire, for an installer that knows its server's version.
const FAST_DIR: &str = "fast";
const MODULES_DIR: &str = "modules";
const STARTUP_FILE: &str = "startup.xml";

#[derive(Clone)]
pub struct Bundle {
    manifest: Manifest,
    parts: Vec<Part>,
}

/// One binary with its XML.
#[derive(Clone)]
pub struct Part {
    pub entry: BinaryEntry,
    pub executable: Vec<u8>,
    pub xml: Vec<u8>,
}

impl Bundle {
    /// On the portable wire, for the binaries that have it.
    pub fn new(binaries: &[PathBuf]) -> Result<Self> {
        let mut executables: Vec<Executable> = binaries
            .iter()
            .map(|path| Executable::read(path))
            .collect::<Result<_>>()?;
        executables.sort_by(|left, right| left.description.binary.cmp(&right.description.binary));

        let first = executables
            .first()
            .context("there is no binary to bundle")?;
        let mut manifest = Manifest {
            format_version: 0,
            hash: String::new(),
            target: first.target.clone(),
            binaries: Vec::new(),
            functions: Vec::new(),
            helpers: Vec::new(),
        };
        let mut parts = Vec::new();
        for Executable {
            bytes,
            hash,
            target,
            description,
        } in executables
        {
            manifest
                .ensure_runs_on(&target)
                .context("the binaries are for different platforms")?;
            let mut entry = BinaryEntry {
                name: description.binary,
                hash,
                sha256: sha256(&bytes),
                is_module: target == WASM_TARGET,
                xml_sha256: String::new(),
            };
            let registered = description.functions.iter().chain(&description.helpers);
            let wire = match description.wires.is_empty() {
                true => Wire::Released,
                false => Wire::Portable,
            };
            let declare = |function| Declaration::new(function, &entry.file_name(), wire);
            let xml = declaration::render(registered.map(declare).collect())?.into_bytes();
            entry.xml_sha256 = sha256(&xml);
            manifest.binaries.push(entry.clone());
            manifest.functions.extend(description.functions);
            manifest.helpers.extend(description.helpers);
            parts.push(Part {
                entry,
                executable: bytes,
                xml,
            });
        }
        manifest.hash = build_hash(&manifest.binaries);
        manifest.format_version = manifest.oldest_format();
        manifest.validate()?;
        Ok(Self { manifest, parts })
    }

    /// Reads a bundle that was written earlier, and checks that it is whole.
    pub fn open(directory: &Path) -> Result<Self> {
        let manifest_path = directory.join(MANIFEST_FILE);
        let manifest = Manifest::parse(&files::read(&manifest_path)?)
            .with_context(|| manifest_path.display().to_string())?;
        let read_verified = |path: PathBuf, expected: &str| {
            let bytes = files::read(&path)?;
            ensure!(
                sha256(&bytes) == expected,
                "{} is damaged: its SHA-256 is not the one in {MANIFEST_FILE}",
                path.display()
            );
            Ok(bytes)
        };
        let read_part = |entry: &BinaryEntry| {
            let executable = executable_path(directory, entry);
            Ok(Part {
                executable: read_verified(executable, &entry.sha256)?,
                xml: read_verified(directory.join(entry.xml_file_name()), &entry.xml_sha256)?,
                entry: entry.clone(),
            })
        };
        let parts = manifest
            .binaries
            .iter()
            .map(read_part)
            .collect::<Result<_>>()?;
        Ok(Self { manifest, parts })
    }

    /// The same build, declared on this wire. Binaries that have only Native keep it.
    pub fn on_wire(&self, wire: Wire) -> Result<Self> {
        let mut bundle = self.clone();
        for (part, entry) in bundle.parts.iter_mut().zip(&mut bundle.manifest.binaries) {
            part.xml = part.xml_on(wire)?;
            entry.xml_sha256 = sha256(&part.xml);
            part.entry = entry.clone();
        }
        Ok(bundle)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn sql_functions(&self) -> Result<Vec<SqlFunction>> {
        let functions: Result<Vec<_>> = self.parts.iter().map(Part::sql_functions).collect();
        Ok(functions?.concat())
    }

    /// Binaries of earlier builds stay, since a server may be running them from there.
    pub fn write_to(&self, directory: &Path) -> Result<()> {
        let mut all_statements = Vec::new();
        for part in &self.parts {
            let (entry, statements) = (&part.entry, script::statements(part)?);
            let mode = if entry.is_module {
                files::READABLE
            } else {
                files::EXECUTABLE
            };
            files::replace(&executable_path(directory, entry), &part.executable, mode)?;
            files::replace(
                &directory.join(entry.xml_file_name()),
                &part.xml,
                files::READABLE,
            )?;
            let other_runtime = BinaryEntry {
                is_module: !entry.is_module,
                ..entry.clone()
            };
            write_if_any(&directory.join(other_runtime.xml_file_name()), None)?;
            let fast = directory
                .join(FAST_DIR)
                .join(manifest::xml_file_name(&entry.name));
            write_if_any(
                &fast,
                Some(part.xml_on(Wire::Fast)?).filter(|_| !entry.is_module),
            )?;
            let script = (!statements.is_empty()).then(|| script::render(&statements).into_bytes());
            write_if_any(
                &directory.join(format!("{}_functions.sql", entry.name)),
                script,
            )?;
            all_statements.extend(statements);
        }
        let has_modules = self.manifest.runtime() == Runtime::Wasm;
        let startup = script::startup_config(&self.manifest.hash, &all_statements, has_modules)?;
        write_if_any(
            &directory.join(STARTUP_FILE),
            (!all_statements.is_empty()).then(|| startup.into_bytes()),
        )?;
        let json = serde_json::to_string_pretty(&self.manifest)? + "\n";
        files::replace(
            &directory.join(MANIFEST_FILE),
            json.as_bytes(),
            files::READABLE,
        )
    }
}

impl Part {
    pub fn declarations(&self) -> Result<Vec<Declaration>> {
        declaration::parse(str::from_utf8(&self.xml)?)
    }

    fn sql_functions(&self) -> Result<Vec<SqlFunction>> {
        Ok(sql_function::of(&self.declarations()?))
    }

    /// Tells a later deploy which of a server's functions came from this module.
    pub fn declarations_note(&self) -> Result<SqlFunction> {
        Ok(note::function(
            &note::declarations(&self.entry.name),
            str::from_utf8(&self.xml)?,
        ))
    }

    pub fn wire(&self) -> Result<Wire> {
        let wire = self.declarations()?.first().and_then(Declaration::wire);
        wire.with_context(|| format!("the XML of {} names no known wire", self.entry.name))
    }

    fn xml_on(&self, wire: Wire) -> Result<Vec<u8>> {
        Ok(declaration::rewire(str::from_utf8(&self.xml)?, wire)?.into_bytes())
    }

    pub fn is_dynamically_linked(&self) -> bool {
        executable::is_dynamic(&self.executable)
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn executable_path(bundle: &Path, entry: &BinaryEntry) -> PathBuf {
    let directory = if entry.is_module {
        MODULES_DIR
    } else {
        SCRIPTS_DIR
    };
    bundle.join(directory).join(entry.file_name())
}

/// With no content, removes what an earlier build wrote.
fn write_if_any(path: &Path, content: Option<Vec<u8>>) -> Result<()> {
    match content {
        Some(content) => files::replace(path, &content, files::READABLE),
        None if path.exists() => {
            std::fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
        }
        None => Ok(()),
    }
}

fn build_hash(binaries: &[BinaryEntry]) -> String {
    match binaries {
        [only] => only.hash.clone(),
        several => {
            let digests: String = several
                .iter()
                .map(|binary| binary.sha256.as_str())
                .collect();
            sha256(digests.as_bytes())[..HASH_DIGITS].to_owned()
        }
    }
}
