//! The project's `.proto` files and descriptor sets, compiled when they are first needed.

pub mod descriptions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, anyhow, bail, ensure};
use clickhouse_udf_build::__private::{
    DescriptorSets, Outline, Schema, find_in, is_descriptor_set, load_with_sets,
};
use clickhouse_udf_schema::writers::{SchemaKey, Version};
use clickhouse_udf_schema::{MapsPlaces, Message};

use crate::system::{files, wording};
use crate::work::project::Project;
use crate::work::registry;

pub struct Protos {
    root: PathBuf,
    /// From the settings.
    directories: Option<Vec<PathBuf>>,
    maps: MapsPlaces,
    compiled: OnceLock<Result<Compiled, String>>,
    /// Those of the lock.
    versions: OnceLock<Result<Vec<Version>, String>>,
}

/// Each import root is compiled by itself, since two crates may both have a `common.proto`.
struct Compiled {
    schemas: Vec<(PathBuf, Schema)>,
    /// Of the roots that did not compile. They matter only to a message that no other has.
    errors: Vec<String>,
}

#[derive(Default)]
struct Sources {
    /// Each `.proto` file, after the directory that its imports start from.
    texts: Vec<(PathBuf, PathBuf)>,
    sets: Vec<PathBuf>,
}

/// A message, as the files under one import root define it.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub import_root: &'a Path,
    pub schema: &'a Schema,
    pub message: usize,
}

impl Protos {
    pub fn of(project: &Project) -> Self {
        Self {
            root: project.root.clone(),
            directories: project.settings.proto_dirs.clone(),
            maps: project.settings.confluent_maps.clone(),
            compiled: OnceLock::new(),
            versions: OnceLock::new(),
        }
    }

    /// What `work` makes of the message. Where several import roots define it, they must agree.
    pub fn with_message<T: PartialEq>(
        &self,
        name: &str,
        work: impl Fn(Definition<'_>) -> Result<T>,
    ) -> Result<T> {
        let (mut agreed, mut refusal) = (None, None);
        for definition in self.definitions(name)? {
            match (work(definition), &agreed) {
                (Err(error), _) => drop(refusal.get_or_insert(error)),
                (Ok(made), None) => agreed = Some((definition.import_root, made)),
                (Ok(made), Some((first, other))) => ensure!(
                    made == *other,
                    "{name} is defined in one way under {}, and in another under {}: \
                     choose with the setting `proto-dirs`",
                    first.display(),
                    definition.import_root.display()
                ),
            }
        }
        agreed
            .map(|(_, made)| made)
            .ok_or_else(|| refusal.unwrap_or_else(|| anyhow!("there is no {name}")))
    }

    /// The message as the lock's version with this id or GUID has it. It may have changed or moved since.
    pub fn locked(&self, message: &str, schema: SchemaKey) -> Result<Option<(&Schema, &Message)>> {
        let versions = self.versions.get_or_init(|| {
            let lock = registry::read_lock(&self.root).map_err(|error| format!("{error:#}"))?;
            Ok(lock.map(|it| it.compile(&self.maps)).unwrap_or_default())
        });
        let versions = versions.as_ref().map_err(|error| anyhow!("{error}"))?;
        let version = versions.iter().find(|it| match schema {
            SchemaKey::Id(id) => it.id == id,
            SchemaKey::Guid(guid) => it.guid == Some(guid),
        });
        Ok(version.and_then(|version| {
            let (_, found) = version.messages().find(|(_, it)| it.name == message)?;
            Some((version.schema()?, found))
        }))
    }

    /// All the files together, as a decoder needs them.
    pub fn as_one_schema(&self) -> Result<Schema> {
        let sources = self.find()?;
        let sets = self.read_sets(&sources)?;
        let mut paths: BTreeMap<String, PathBuf> = BTreeMap::new();
        let mut roots = Vec::new();
        for (import_root, file) in sources.texts {
            let name = file
                .strip_prefix(&import_root)?
                .to_string_lossy()
                .into_owned();
            if let Some(other) = paths.insert(name.clone(), file.clone())
                && files::read(&other)? != files::read(&file)?
            {
                bail!(self.shown(format!(
                    "{} and {} differ, and both are imported as {name}: choose with the setting `proto-dirs`",
                    other.display(),
                    file.display()
                )));
            }
            roots.push(import_root);
        }
        roots.dedup();
        let mut names = Vec::from_iter(paths.into_keys().chain(sets.names().cloned()));
        names.sort();
        load_with_sets(&names, &|name| find_in(&roots, name), &sets)
            .map_err(|error| anyhow!(self.shown(error)))
    }

    fn read_sets(&self, sources: &Sources) -> Result<DescriptorSets> {
        DescriptorSets::read(&sources.sets).map_err(|error| anyhow!(self.shown(error)))
    }

    /// With paths from the project's root.
    fn shown(&self, error: impl ToString) -> String {
        (error.to_string()).replace(&format!("{}/", self.root.display()), "")
    }

    fn definitions(&self, name: &str) -> Result<Vec<Definition<'_>>> {
        let compiled = self
            .compiled
            .get_or_init(|| self.compile().map_err(|error| format!("{error:#}")));
        let compiled = compiled.as_ref().map_err(|error| anyhow!("{error}"))?;
        let found = compiled.schemas.iter().filter_map(|(import_root, schema)| {
            Some(Definition {
                import_root: import_root.strip_prefix(&self.root).unwrap_or(import_root),
                schema,
                message: schema.find(name)?,
            })
        });
        let mut found = Vec::from_iter(found);
        match (found.first(), compiled.errors.first()) {
            (Some(first), _) if first.schema.messages[first.message].is_built_in => {
                found.truncate(1)
            }
            (Some(_), _) => {}
            (None, Some(error)) if self.directories.is_some() => bail!("cannot compile {error}"),
            (None, Some(error)) => bail!(
                "cannot compile {error}; the setting `proto-dirs` chooses the files and where imports start"
            ),
            (None, None) => {
                let hint = suggestion(name, compiled.schemas.iter().map(|(_, schema)| schema));
                bail!("the project's .proto files have no message {name:?}{hint}")
            }
        }
        Ok(found)
    }

    fn compile(&self) -> Result<Compiled> {
        let mut roots: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
        let mut all_roots = Vec::new();
        let sources = self.find()?;
        let sets = self.read_sets(&sources)?;
        if let Some(first) = sources.sets.first() {
            roots.insert(first.clone(), sets.names().cloned().collect());
        }
        for (import_root, file) in sources.texts {
            let name = file
                .strip_prefix(&import_root)?
                .to_string_lossy()
                .into_owned();
            if !all_roots.contains(&import_root) {
                all_roots.push(import_root.clone());
            }
            roots.entry(import_root).or_default().push(name);
        }
        // With no file of its own, a project still has the well-known types.
        roots.entry(self.root.clone()).or_default();
        let (mut schemas, mut errors) = (Vec::new(), Vec::new());
        for (import_root, names) in roots {
            let searched = [std::slice::from_ref(&import_root), &all_roots].concat();
            match load_with_sets(&names, &|name| find_in(&searched, name), &sets) {
                Ok(mut schema) => {
                    schema.count_maps(&self.maps);
                    schemas.push((import_root, schema));
                }
                Err(error) => errors.push(self.shown(error)),
            }
        }
        Ok(Compiled { schemas, errors })
    }

    /// A set counts only where the settings point, since other files have those extensions too.
    fn find(&self) -> Result<Sources> {
        let mut found = Sources::default();
        let Some(directories) = &self.directories else {
            for file in files::sources_under(&self.root).filter(|it| is_text(it)) {
                found.texts.push((self.import_root(&file), file));
            }
            return Ok(found);
        };
        for name in directories {
            let path = self.root.join(name);
            ensure!(
                path.is_dir() || path.is_file() && (is_text(&path) || is_descriptor_set(&path)),
                "in the setting `proto-dirs`: there is no directory {}, nor such a .proto, .binpb or .desc file",
                name.display()
            );
            for file in files::sources_under(&path).filter(|it| !it.is_dir()) {
                if is_descriptor_set(&file) {
                    found.sets.push(file);
                } else if file == path {
                    found.texts.push((self.import_root(&file), file));
                } else if is_text(&file) {
                    found.texts.push((path.clone(), file));
                }
            }
        }
        Ok(found)
    }

    /// By convention: where the directories of the file's package start, else the nearest `proto`.
    fn import_root(&self, file: &Path) -> PathBuf {
        let directory = file.parent().unwrap_or(&self.root);
        let package = Outline::read(file)
            .map(|it| it.package.replace('.', "/"))
            .unwrap_or_default();
        let mut ancestors = directory
            .ancestors()
            .take_while(|path| path.starts_with(&self.root));
        let root = if !package.is_empty() && directory.ends_with(&package) {
            directory.ancestors().nth(package.split('/').count())
        } else {
            ancestors.find(|path| path.ends_with("proto") || path.ends_with("protos"))
        };
        root.unwrap_or(directory).to_owned()
    }
}

/// `; did you mean ...?`, for a message that is not there.
pub fn suggestion<'a>(name: &str, schemas: impl Iterator<Item = &'a Schema> + Clone) -> String {
    let messages = schemas.flat_map(|schema| &schema.messages);
    suggestion_among(name, messages.map(|message| &message.name))
}

/// The same, from the messages' full names.
pub fn suggestion_among<'a>(name: &str, known: impl Iterator<Item = &'a String> + Clone) -> String {
    let namesakes = (known.clone()).filter(|it| {
        it.strip_suffix(name)
            .is_some_and(|it| it.is_empty() || it.ends_with('.'))
    });
    let namesakes = BTreeSet::from_iter(namesakes.map(|it| format!("{it:?}")));
    match namesakes.is_empty() {
        true => wording::suggestion(name, known),
        false => format!("; did you mean {}?", Vec::from_iter(namesakes).join(" or ")),
    }
}

fn is_text(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "proto")
}
