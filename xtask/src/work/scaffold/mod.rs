//! Writes a new project from the templates.

mod name;
mod running;
mod source;
mod templates;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use name::Name;
pub use running::RunningKit;
pub use source::KitSource;
use templates::{ESSENTIAL, OPTIONAL, TESTED_LOCK, Template};

use crate::system::notice;
use crate::system::process::output_of;

const LOCK_FILE: &str = "Cargo.lock";

/// An optional part that was not written.
pub struct LeftOut {
    /// The user's files that were in its way.
    pub taken: String,
    pub advice: &'static str,
}

/// Changes no file that exists, and writes nothing if one is in the way of the Rust package.
pub fn create(directory: &Path, name: &Name, source: &KitSource) -> Result<Vec<LeftOut>> {
    ensure!(
        directory.is_dir() || !directory.exists(),
        "{} is not a directory",
        directory.display()
    );
    let lock = registry_packages()?;
    name.ensure_free(lock.iter().filter_map(|package| package["name"].as_str()))?;
    let dependencies = source.dependencies()?;
    let paths = |templates: &'static [Template]| templates.iter().map(|(path, _)| *path);

    let taken = obstacles(directory, paths(ESSENTIAL).chain([LOCK_FILE]));
    ensure!(
        taken.is_empty(),
        "{} already has {taken}; nothing was written. \
         Give the functions a directory of their own, such as {}",
        directory.display(),
        directory.join("functions").display()
    );
    let (mut chosen, mut left_out) = (ESSENTIAL.to_vec(), Vec::new());
    for part in OPTIONAL {
        let taken = match part.directory {
            Some(own) => obstacles(directory, [own]),
            None => obstacles(directory, paths(part.files)),
        };
        if taken.is_empty() {
            chosen.extend(part.files);
        } else {
            let advice = part.advice.trim_end();
            left_out.push(LeftOut { taken, advice });
        }
    }

    for (path, template) in chosen {
        let text = template
            .replace("@NAME@", name.as_str())
            .replace("@SNAKE_NAME@", &name.as_str().replace('-', "_"))
            .replace("@DEPENDENCIES@", &dependencies);
        write_new(&directory.join(path), &text)?;
    }
    let lock = toml::toml! { version = 4 package = lock };
    write_new(&directory.join(LOCK_FILE), &lock.to_string())?;
    Ok(left_out)
}

fn write_new(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))
        .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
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
    match output_of(directory, "git", &["rev-parse", "--show-prefix"]) {
        Ok(prefix) if prefix.is_empty() => {}
        Ok(prefix) => notice::warning(format!(
            "GitHub runs only the workflows at a repository's root: move the one in \
             {prefix}.github there, and make {prefix} its working directory"
        )),
        Err(_) => {
            if let Err(error) = output_of(directory, "git", &["init"]) {
                notice::warning(format!("the project is not a git repository: {error:#}"));
            }
        }
    }
}

/// What is in the way of these paths, as a list for a message.
fn obstacles<'a>(directory: &Path, paths: impl IntoIterator<Item = &'a str>) -> String {
    let found = paths
        .into_iter()
        .filter_map(|path| obstacle(directory, path.as_ref()));
    Vec::from_iter(found.collect::<BTreeSet<_>>()).join(", ")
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
