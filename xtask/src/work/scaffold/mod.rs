//! Writes a new project from the templates.

mod name;
mod source;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use name::Name;
pub use source::KitSource;

use crate::system::notice;
use crate::system::process::output_of;

/// A link to the workspace's lock file. `cargo package` stores the content.
const TESTED_LOCK: &str = include_str!("../../../templates/tested.lock");

/// Cargo leaves hidden files, and folders with a Cargo.toml, out of a crate: those have other names.
macro_rules! templates {
    ($($template:literal $(=> $path:literal)?),* $(,)?) => {
        [$((
            [$($path,)? $template][0],
            include_str!(concat!("../../../templates/", $template)),
        )),*]
    };
}

const TEMPLATES: &[(&str, &str)] = &templates![
    "Cargo.toml.in" => "Cargo.toml",
    "README.md",
    "build.rs",
    "cargo/config.toml" => ".cargo/config.toml",
    "dbt/dbt_project.yml",
    "dbt/models/order_totals.sql",
    "dbt/models/schema.yml",
    "dbt/scenarios/orders/01-placed/expected/order_totals.jsonl",
    "dbt/scenarios/orders/01-placed/shop.orders.jsonl",
    "dbt/sources/shop.sql",
    "flake.lock",
    "flake.nix",
    "github/workflows/ci.yml" => ".github/workflows/ci.yml",
    "gitignore" => ".gitignore",
    "nix/functions.nix",
    "nix/module.nix",
    "proto/shop/v1/order.proto",
    "src/main.rs",
    "tests/sql/order_total.slt",
    "xtask/Cargo.toml.in" => "xtask/Cargo.toml",
    "xtask/src/main.rs",
];

/// Writes nothing if one of the files exists.
pub fn create(directory: &Path, name: &Name, source: &KitSource) -> Result<()> {
    ensure!(
        directory.is_dir() || !directory.exists(),
        "{} is not a directory",
        directory.display()
    );
    let lock = registry_packages()?;
    name.ensure_free(lock.iter().filter_map(|package| package["name"].as_str()))?;
    let dependencies = source.dependencies()?;
    let render = |template: &str| {
        template
            .replace("@NAME@", name.as_str())
            .replace("@SNAKE_NAME@", &name.as_str().replace('-', "_"))
            .replace("@DEPENDENCIES@", &dependencies)
    };
    let mut files: Vec<(&str, String)> = TEMPLATES
        .iter()
        .map(|(path, template)| (*path, render(template)))
        .collect();
    files.push((
        "Cargo.lock",
        toml::toml! { version = 4 package = lock }.to_string(),
    ));

    let taken: Vec<String> = files
        .iter()
        .filter_map(|(path, _)| obstacle(directory, path.as_ref()))
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect();
    ensure!(
        taken.is_empty(),
        "{} already has {}; nothing was written",
        directory.display(),
        taken.join(", ")
    );
    for (path, text) in files {
        let path = directory.join(path);
        fs::create_dir_all(path.parent().unwrap_or(directory))
            .and_then(|()| File::create_new(&path)?.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

/// Has cargo fit the lock file to the project. It keeps the versions that are in it.
pub fn settle_lock_file(directory: &Path) {
    if let Err(error) = output_of(directory, "cargo", &["update", "--workspace"]) {
        notice::warning(format!(
            "the first build will complete Cargo.lock: {error:#}"
        ));
    }
}

/// As `cargo new` does, unless the directory is in a repository already.
pub fn init_git(directory: &Path) {
    if output_of(directory, "git", &["rev-parse", "--git-dir"]).is_err()
        && let Err(error) = output_of(directory, "git", &["init"])
    {
        notice::warning(format!("the project is not a git repository: {error:#}"));
    }
}

/// The file at this path, or one that stands where a directory of the path must be.
fn obstacle(directory: &Path, path: &Path) -> Option<String> {
    let blocks = |part: &&Path| {
        let full = directory.join(part);
        full.symlink_metadata().is_ok() && (*part == path || !full.is_dir())
    };
    Some(path.ancestors().find(blocks)?.display().to_string())
}

fn registry_packages() -> Result<Vec<toml::Table>> {
    #[derive(serde::Deserialize)]
    struct Lock {
        package: Vec<toml::Table>,
    }
    let mut packages = toml::from_str::<Lock>(TESTED_LOCK)?.package;
    packages.retain(|package| package.contains_key("source"));
    Ok(packages)
}
