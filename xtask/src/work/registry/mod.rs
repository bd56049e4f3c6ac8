//! The schemas that a project takes from a registry.

mod compiler;
mod http;
mod layout;
mod lock_file;
mod names;
mod proto_files;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clickhouse_udf_registry::{Lock, Version};

pub use lock_file::{FILE, read_lock};

use crate::system::files;
use crate::work::project::RegistrySettings;
use compiler::Compiler;
use proto_files::ProtoFiles;

/// For each request.
pub const TIMEOUT: Duration = Duration::from_secs(30);

/// What a pull would change. Paths start at the project's root.
pub struct Pulled {
    pub lock: Lock,
    /// The versions that the lock gains, in words.
    pub added: Vec<String>,
    /// The lock and the `.proto` files, where they are new or differ.
    pub files: BTreeMap<PathBuf, String>,
    /// Files of an earlier pull that are no longer needed.
    pub stale: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

/// Asks the registry, and writes nothing. `root` need not exist. With no `proto_dirs`, files go to `proto`.
pub fn pull(
    root: &Path,
    settings: &RegistrySettings,
    proto_dirs: &[PathBuf],
    timeout: Duration,
) -> Result<Pulled> {
    settings.check()?;
    let old = read_lock(root)?.unwrap_or_default();
    let on_disk = ProtoFiles::find(root, proto_dirs)?;
    let pull = http::client(root, settings)?.pull(&settings.subjects, &old, timeout)?;
    let (lock, mut warnings) = (pull.lock, pull.warnings);

    let layout = layout::choose(&lock, &on_disk.own)?;
    warnings.extend(layout.warnings);
    let (mut files, stale) = on_disk.changes(&layout.files)?;
    if lock != old {
        files.insert(FILE.into(), lock_file::text(&lock)?);
    }
    let added = (lock.versions.iter())
        .filter(|version| old.versions.iter().all(|it| it.key() != version.key()))
        .map(|version| format!("{version} (id {})", version.id));
    Ok(Pulled {
        added: added.collect(),
        lock,
        files,
        stale,
        warnings,
    })
}

/// Those of any version of this subject, each with the first version that has it.
pub fn messages_of<'a>(lock: &'a Lock, subject: &str) -> Result<Vec<(String, &'a Version)>> {
    let mut versions = Vec::from_iter(lock.versions.iter().filter(|it| it.subject == subject));
    versions.sort_by_key(|it| (it.version, it.id));
    let (compiler, mut messages) = (Compiler::new()?, Vec::<(String, _)>::new());
    for version in versions {
        let mut own = (compiler.outline(&version.text)?).map_or_else(Vec::new, |it| it.messages);
        own.retain(|name| messages.iter().all(|it| it.0 != *name));
        messages.extend(own.into_iter().map(|name| (name, version)));
    }
    Ok(messages)
}

impl Pulled {
    pub fn changes_nothing(&self) -> bool {
        self.files.is_empty() && self.stale.is_empty()
    }

    /// Each file is replaced whole, and another pull finishes one that was cut short.
    pub fn write(&self, root: &Path) -> Result<()> {
        for (path, text) in &self.files {
            files::replace(&root.join(path), text.as_bytes(), files::READABLE)?;
        }
        for path in &self.stale {
            fs::remove_file(root.join(path))
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
        Ok(())
    }
}
