//! The workspace's binaries, found as cargo finds them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::read_manifest;

const SDK: &str = "clickhouse-udf-sdk";

#[derive(Clone, Debug)]
pub struct BinarySource {
    pub name: String,
    pub package: String,
    pub package_dir: PathBuf,
    pub(super) uses_sdk: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CargoManifest {
    workspace: Workspace,
    package: Option<Package>,
    bin: Vec<DeclaredBinary>,
    dependencies: toml::Table,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Workspace {
    members: Vec<String>,
    exclude: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
}

#[derive(Deserialize)]
struct DeclaredBinary {
    name: String,
    path: Option<PathBuf>,
}

pub fn binaries(root: &Path) -> Result<Vec<BinarySource>> {
    let workspace = read_manifest::<CargoManifest>(root)?
        .unwrap_or_default()
        .workspace;
    let mut directories = vec![root.to_owned()];
    for member in &workspace.members {
        directories.extend(matching(root, member)?);
    }
    directories.retain(|member| {
        !workspace
            .exclude
            .iter()
            .any(|path| root.join(path) == *member)
    });
    directories.sort();
    directories.dedup();

    let mut found = Vec::new();
    for directory in directories {
        let manifest = read_manifest::<CargoManifest>(&directory)?.unwrap_or_default();
        let Some(package) = &manifest.package else {
            continue;
        };
        for name in binary_names(&directory, &package.name, &manifest.bin)? {
            found.push(BinarySource {
                name,
                package: package.name.clone(),
                package_dir: directory.clone(),
                uses_sdk: manifest.dependencies.contains_key(SDK),
            });
        }
    }
    Ok(found)
}

fn binary_names(
    directory: &Path,
    package: &str,
    declared: &[DeclaredBinary],
) -> Result<Vec<String>> {
    let name_of = |path: &Path| {
        path.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let mut inferred = vec![(package.to_owned(), directory.join("src/main.rs"))];
    for file in matching(directory, "src/bin/*.rs")? {
        inferred.push((name_of(&file), file));
    }
    for folder in matching(directory, "src/bin/*")? {
        inferred.push((name_of(&folder), folder.join("main.rs")));
    }
    let is_declared = |name: &str, file: &Path| {
        declared.iter().any(|binary| {
            binary.name == name
                || binary
                    .path
                    .as_ref()
                    .is_some_and(|path| directory.join(path) == file)
        })
    };
    inferred.retain(|(name, file)| file.is_file() && !is_declared(name, file));
    let declared = declared.iter().map(|binary| binary.name.clone());
    Ok(declared
        .chain(inferred.into_iter().map(|(name, _)| name))
        .collect())
}

fn matching(directory: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let directory = glob::Pattern::escape(&directory.to_string_lossy());
    let paths = glob::glob(&format!("{directory}/{pattern}"))
        .with_context(|| format!("{pattern:?} in Cargo.toml is not a valid pattern"))?;
    Ok(paths.collect::<Result<_, _>>()?)
}
