//! Follows imports, and has each file's names resolved.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use prost_reflect::DescriptorPool;

use super::features::{self, FieldFeatures};
use super::sets::{self, DescriptorSets};
use super::{Field, Kind, Schema, resolving, source};
use crate::Error;

struct Loader<'a> {
    find: &'a dyn Fn(&str) -> Option<PathBuf>,
    sets: &'a DescriptorSets,
    /// A registry's texts, by name.
    texts: &'a BTreeMap<&'a str, &'a str>,
    /// The files that were read as text, and that a set has too.
    twice: Vec<(String, PathBuf)>,
    pool: DescriptorPool,
    features: FieldFeatures,
    /// The files whose imports are being loaded.
    open: Vec<String>,
    /// Imports that were not found. One that only defines options is not needed.
    missing: HashSet<String>,
}

/// These files and their imports. `find` gives the path of the file with a name.
pub fn load(names: &[String], find: &dyn Fn(&str) -> Option<PathBuf>) -> Result<Schema, Error> {
    load_with_sets(names, find, &DescriptorSets::default())
}

/// One of these texts from a registry, and its imports. No name is taken for a path.
pub fn load_texts(name: &str, texts: &BTreeMap<&str, &str>) -> Result<Schema, Error> {
    let sets = DescriptorSets::default();
    Ok(load_once(&[name.to_owned()], &|_| None, &sets, texts)?.0)
}

/// As [`load`], where a file may also be in a set. One that is in both places must mean the same.
pub fn load_with_sets(
    names: &[String],
    find: &dyn Fn(&str) -> Option<PathBuf>,
    sets: &DescriptorSets,
) -> Result<Schema, Error> {
    let (schema, twice) = load_once(names, find, sets, &BTreeMap::new())?;
    if twice.is_empty() {
        return Ok(schema);
    }
    let names = Vec::from_iter(twice.iter().map(|it| it.0.clone()));
    let outside_sets = |name: &str| find(name).filter(|_| sets.get(name).is_none());
    let (compiled, _) = load_once(&names, &outside_sets, sets, &BTreeMap::new())?;
    for (name, path) in &twice {
        if let Some(other) = sets.get(name)
            && meaning(&schema, name) != meaning(&compiled, name)
        {
            return Err(sets::differing(path, &other.set, name));
        }
    }
    Ok(schema)
}

/// What decides how the messages of one file are read.
fn meaning(schema: &Schema, file: &str) -> Vec<String> {
    let of_field = |it: &Field| {
        let values = match it.kind {
            Kind::Enum(position) => &schema.enums[position].values[..],
            _ => &[],
        };
        let values = Vec::from_iter(values.iter().map(|it| (&it.0, it.1)));
        let facts = (&it.name, &it.json_name, it.number, it.label, it.is_utf8);
        format!("{facts:?} {} {values:?}", schema.type_name(it))
    };
    let mut lines = Vec::new();
    for message in schema.messages.iter().filter(|it| it.file == file) {
        lines.push(message.name.clone());
        lines.extend(message.oneofs.iter().map(|it| it.name.clone()));
        lines.extend(message.fields.iter().map(of_field));
    }
    lines
}

fn load_once(
    names: &[String],
    find: &dyn Fn(&str) -> Option<PathBuf>,
    sets: &DescriptorSets,
    texts: &BTreeMap<&str, &str>,
) -> Result<(Schema, Vec<(String, PathBuf)>), Error> {
    let mut loader = Loader {
        find,
        sets,
        texts,
        twice: Vec::new(),
        pool: DescriptorPool::global(),
        features: FieldFeatures::new(),
        open: Vec::new(),
        missing: HashSet::new(),
    };
    for file in loader.pool.files() {
        features::extract(
            &mut file.file_descriptor_proto().clone(),
            false,
            &mut loader.features,
        );
    }
    for name in names {
        loader.load(name)?;
    }
    Ok((
        resolving::model(&loader.pool, &loader.features, !texts.is_empty()),
        loader.twice,
    ))
}

impl Loader<'_> {
    fn load(&mut self, name: &str) -> Result<(), Error> {
        if self.pool.get_file_by_name(name).is_some() {
            return Ok(());
        }
        let (path, (mut file, is_edition), advice) = match ((self.find)(name), self.sets.get(name))
        {
            (Some(path), compiled) => {
                (self.twice).extend(compiled.map(|_| (name.to_owned(), path.clone())));
                (path.clone(), source::parse(&path)?, "")
            }
            (None, Some(compiled)) => (
                PathBuf::from(format!("{}: {name}", compiled.set.display())),
                (compiled.file.clone(), compiled.is_edition),
                ": give protoc --include_imports",
            ),
            (None, None) => {
                let Some(text) = self.texts.get(name) else {
                    self.missing.insert(name.to_owned());
                    return Ok(());
                };
                let shown = PathBuf::from(name);
                let parsed = source::parse_bytes(&shown, text.as_bytes())?;
                (shown, parsed, "")
            }
        };
        if self.open.iter().any(|open| open == name) {
            let message = format!("it imports itself: {} -> {name}", self.open.join(" -> "));
            return Err(Error::in_file(&path, None, message));
        }
        file.name = Some(name.to_owned());
        features::extract(&mut file, is_edition, &mut self.features);

        self.open.push(name.to_owned());
        let public = std::mem::take(&mut file.public_dependency);
        let mut missing = Vec::new();
        file.weak_dependency.clear();
        for (position, import) in (0..).zip(std::mem::take(&mut file.dependency)) {
            self.load(&import)?;
            if self.missing.contains(&import) {
                missing.push(format!("{import:?}"));
                continue;
            }
            if public.contains(&position) {
                file.public_dependency.push(file.dependency.len() as i32);
            }
            file.dependency.push(import);
        }
        self.open.pop();

        self.pool.add_file_descriptor_proto(file).map_err(|error| {
            let mut message = error.to_string();
            if !missing.is_empty() && message.contains("is not defined") {
                message += &format!(
                    "; no file was found for the import {}{advice}",
                    missing.join(" or ")
                );
            }
            Error::in_file(&path, error.line().map(|line| line + 1), message)
        })
    }
}
