//! Writes a new project from the templates.

mod changes;
mod decoders;
mod fetching;
mod maps;
mod message;
mod name;
mod places;
mod running;
mod settings;
mod source;
mod templates;
mod topic;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use changes::Changes;
pub use decoders::{WantedDecoders, add};
pub use message::OwnMessage;
pub use message::gathering::gather_all;
pub use name::Name;
pub use running::RunningKit;
use settings::SettingsText;
pub use source::KitSource;
use templates::{
    DECODER_FLAKE, DECODER_OPTIONAL, DECODER_SETTINGS, DECODER_WORKFLOW, ESSENTIAL, OPTIONAL,
    OptionalPart, ProjectFile, SHOP, TOPIC_OPTIONAL, fill,
};
pub use topic::{WantedTopic, add_topic};

use crate::system::notice;
use crate::system::process::output_of;
use crate::work::project::{Project, RegistrySettings};

const LOCK_FILE: &str = "Cargo.lock";
const CA_FILE: &str = "registry-ca.pem";

/// What `add` gave a project.
pub struct Added {
    /// Of the decoders, or of a topic's models.
    pub names: Vec<String>,
    pub files: Vec<PathBuf>,
    /// Of those, the one with a new topic's tables, which its user has to create.
    pub tables: Option<PathBuf>,
}

/// An optional part that was not written.
pub struct LeftOut {
    /// The user's files that were in its way.
    pub taken: String,
    pub advice: &'static str,
}

/// Changes no file that exists, and writes nothing if one is in the way of the Rust package.
pub fn create(
    directory: &Path,
    name: &Name,
    source: &KitSource,
    message: Option<&OwnMessage>,
) -> Result<Vec<LeftOut>> {
    ensure_directory(directory)?;
    let lock = source::registry_packages()?;
    name.ensure_free(lock.iter().filter_map(|package| package["name"].as_str()))?;
    let dependencies = source.dependencies()?;
    let snake_name = name.as_str().replace('-', "_");
    let values = [
        ("NAME", name.as_str()),
        ("SNAKE_NAME", &snake_name),
        ("DEPENDENCIES", &dependencies),
    ];
    let mut example = match message {
        Some(message) => message.files(&snake_name)?,
        None => fill(SHOP, &values),
    };
    // The user's schema may be where the project wants it already.
    example.retain(|(path, content)| {
        !(path.starts_with("proto/")
            && fs::read(directory.join(path)).is_ok_and(|it| it == *content))
    });
    let mut parts = Vec::new();
    for part in &OPTIONAL {
        let mut files = fill(part.files, &values);
        files.extend(example.extract_if(.., |(path, _)| {
            part.directory
                .is_some_and(|it| Path::new(path).starts_with(it))
        }));
        parts.push((part, files));
    }
    let mut chosen = fill(ESSENTIAL, &values);
    chosen.retain(|(path, _)| paths(&example).all(|it| it != path));
    chosen.extend(example);

    ensure_room(directory, paths(&chosen).chain([LOCK_FILE]))?;
    let left_out = choose_parts(directory, parts, &mut chosen);
    chosen.push((LOCK_FILE.to_owned(), KitSource::tested_lock()?.into_bytes()));
    write_all(directory, chosen)?.keep();
    Ok(left_out)
}

pub fn create_with_decoders(
    directory: &Path,
    name: &Name,
    source: &KitSource,
    wanted: &WantedDecoders,
) -> Result<Vec<LeftOut>> {
    let has_models = !directory.join("dbt").exists();
    create_without_rust(
        directory,
        name,
        source,
        DECODER_OPTIONAL,
        |root, changes| decoders::write(root, wanted, has_models, changes),
    )
}

pub fn create_with_topic(
    directory: &Path,
    name: &Name,
    source: &KitSource,
    mut registry: RegistrySettings,
    wanted: &WantedTopic,
) -> Result<Vec<LeftOut>> {
    registry.check()?;
    let authorities = registry.ca(Path::new(""))?;
    registry.ca_file = authorities.as_ref().map(|_| CA_FILE.into());
    create_without_rust(directory, name, source, TOPIC_OPTIONAL, |root, changes| {
        if let Some(pem) = authorities {
            changes.create(&root.join(CA_FILE), pem.as_bytes())?;
        }
        let mut settings = SettingsText::read(&Project::open(root)?)?;
        settings.add_registry(&registry)?;
        settings.save(changes)?;
        topic::write(root, wanted, changes)
    })
}

/// It changes no file that exists, and leaves nothing if it fails.
fn create_without_rust(
    directory: &Path,
    name: &Name,
    source: &KitSource,
    optional: &'static [OptionalPart],
    add_decoders: impl FnOnce(&Path, &Changes) -> Result<Vec<String>>,
) -> Result<Vec<LeftOut>> {
    ensure_directory(directory)?;
    name.ensure_free([].into_iter())?;
    let snake_name = name.as_str().replace('-', "_");
    let values = [("NAME", name.as_str()), ("SNAKE_NAME", &snake_name)];
    let mut chosen = fill(DECODER_SETTINGS, &values);
    ensure_room(directory, paths(&chosen))?;
    let parts = (optional.iter()).map(|part| (part, fill(part.files, &values)));
    let mut parts = Vec::from_iter(parts);
    let mut without_kit = Vec::new();
    let command = fetching::install_command(source, RunningKit::current());
    for (part, key, value) in [
        (&DECODER_FLAKE, "KIT_FLAKE", fetching::flake_input(source)),
        (&DECODER_WORKFLOW, "INSTALL_KIT", command),
    ] {
        match value {
            Some(value) => parts.push((part, fill(part.files, &[values[0], (key, &value)]))),
            None => without_kit.push(part.advice),
        }
    }
    let left_out = choose_parts(directory, parts, &mut chosen);
    let changes = write_all(directory, chosen)?;
    add_decoders(&directory.canonicalize()?, &changes)?;
    changes.keep();
    for advice in without_kit {
        notice::progress(format!(
            "{advice}: it needs the kit's repository, which --git URL gives"
        ));
    }
    Ok(left_out)
}

fn ensure_directory(directory: &Path) -> Result<()> {
    ensure!(
        directory.is_dir() || !directory.exists(),
        "{} is not a directory",
        directory.display()
    );
    Ok(())
}

fn ensure_room<'a>(directory: &Path, paths: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let taken = obstacles(directory, paths);
    ensure!(
        taken.is_empty(),
        "{} already has {taken}; nothing was written. \
         Give the functions a directory of their own, such as {}",
        directory.display(),
        directory.join("functions").display()
    );
    Ok(())
}

/// Adds to `chosen` the files of each part that has nothing in its way.
fn choose_parts(
    directory: &Path,
    parts: Vec<(&OptionalPart, Vec<ProjectFile>)>,
    chosen: &mut Vec<ProjectFile>,
) -> Vec<LeftOut> {
    let mut left_out = Vec::new();
    for (part, files) in parts {
        let taken = match part.directory {
            Some(own) => obstacles(directory, [own]),
            None => obstacles(directory, paths(&files)),
        };
        if taken.is_empty() {
            chosen.extend(files);
        } else {
            let advice = part.advice.trim_end();
            left_out.push(LeftOut { taken, advice });
        }
    }
    left_out
}

fn paths(files: &[ProjectFile]) -> impl Iterator<Item = &str> {
    files.iter().map(|(path, _)| path.as_str())
}

fn write_all(directory: &Path, files: Vec<ProjectFile>) -> Result<Changes> {
    let changes = Changes::new();
    for (path, content) in files {
        changes.create(&directory.join(path), &content)?;
    }
    Ok(changes)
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
