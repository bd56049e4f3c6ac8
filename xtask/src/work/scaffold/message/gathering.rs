//! Finds the user's `.proto` files and their imports, wherever those start.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clickhouse_udf_build::__private::{Outline, files_under};

/// Each file by its name under `proto/`: the one that it is imported by, if it is.
pub fn gather(path: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let path = path
        .canonicalize()
        .with_context(|| format!("cannot read {}", path.display()))?;
    let own: Vec<(String, PathBuf)> = match path.is_dir() {
        true => files_under(&path)?
            .into_iter()
            .map(|name| (name.clone(), path.join(name)))
            .collect(),
        false => vec![(name_by_package(&path)?, path.clone())],
    };
    ensure!(!own.is_empty(), "{} has no .proto file", path.display());

    let mut imported: BTreeMap<String, PathBuf> = BTreeMap::new();
    let mut waiting = Vec::from_iter(own.iter().map(|(_, file)| file.clone()));
    while let Some(file) = waiting.pop() {
        for import in Outline::read(&file)?.imports {
            // Only such a name stays inside `proto/`.
            let is_plain = Path::new(&import)
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            ensure!(
                is_plain,
                "{}: the import {import:?} must be a path without `..` or a leading `/`",
                file.display()
            );
            if imported.contains_key(&import) || import.starts_with("google/protobuf/") {
                continue;
            }
            let mut above = file
                .ancestors()
                .skip(1)
                .map(|directory| directory.join(&import));
            let mut beside = own.iter().map(|(_, other)| other.clone());
            let found = above
                .find(|it| it.is_file() && *it != file)
                .or_else(|| beside.find(|it| it.ends_with(&import)));
            if let Some(found) = found {
                waiting.push(found.clone());
                imported.insert(import, found);
            }
        }
    }
    for (name, file) in own {
        if !imported.values().any(|other| *other == file)
            && let Some(other) = imported.insert(name.clone(), file.clone())
        {
            bail!(
                "{} and {} would both be proto/{name}",
                file.display(),
                other.display()
            );
        }
    }
    Ok(imported)
}

/// With the directories of its package, if it is in them.
fn name_by_package(file: &Path) -> Result<String> {
    let name = file
        .with_extension("proto")
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let in_package = Path::new(&Outline::read(file)?.package.replace('.', "/")).join(&name);
    Ok(match file.ends_with(&in_package) {
        true => in_package.to_string_lossy().into_owned(),
        false => name,
    })
}
