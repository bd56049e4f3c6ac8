//! The workspace's binaries. Cargo is not asked, since a machine that only tests or deploys has none.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cargo_toml::Manifest;

use super::read_manifest;

const SDK: &str = "clickhouse-udf-sdk";

#[derive(Clone, Debug)]
pub struct BinarySource {
    pub name: String,
    pub package: String,
    pub package_dir: PathBuf,
    pub(super) uses_sdk: bool,
}

pub fn binaries(root: &Path) -> Result<Vec<BinarySource>> {
    let mut found = Vec::new();
    for directory in members(root)? {
        let Some(mut manifest) = read_manifest::<Manifest>(&directory)? else {
            continue;
        };
        let path = directory.join("Cargo.toml");
        manifest
            .complete_from_path(&path)
            .with_context(|| path.display().to_string())?;
        let Some(package) = &manifest.package else {
            continue;
        };
        let uses_sdk = (manifest.dependencies.iter())
            .any(|(name, dependency)| dependency.package().unwrap_or(name) == SDK);
        for name in manifest.bin.iter().filter_map(|it| it.name.clone()) {
            found.push(BinarySource {
                name,
                package: package.name.clone(),
                package_dir: directory.clone(),
                uses_sdk,
            });
        }
    }
    Ok(found)
}

fn members(root: &Path) -> Result<Vec<PathBuf>> {
    let mut directories = vec![root.to_owned()];
    if let Some(workspace) = read_manifest::<Manifest>(root)?.and_then(|it| it.workspace) {
        let prefix = glob::Pattern::escape(&root.to_string_lossy());
        for pattern in &workspace.members {
            let paths = glob::glob(&format!("{prefix}/{pattern}"))
                .with_context(|| format!("{pattern:?} in Cargo.toml is not a valid pattern"))?;
            directories.extend(paths.collect::<Result<Vec<_>, _>>()?);
        }
        directories.retain(|member| !workspace.exclude.iter().any(|it| root.join(it) == *member));
    }
    directories.sort();
    directories.dedup();
    Ok(directories)
}
