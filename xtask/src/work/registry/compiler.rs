//! Reads and compiles a registry's texts.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use clickhouse_udf_build::__private::{Outline, load_with_sets};
use clickhouse_udf_schema::scopes;

use super::proto_files::Own;
use crate::system::files::{self, Scratch};

/// The loader takes paths, so each text gets a file here.
pub struct Compiler(Scratch);

impl Compiler {
    pub fn new() -> Result<Self> {
        Scratch::new().map(Self)
    }

    /// `None` if the text can't be parsed.
    pub fn outline(&self, text: &str) -> Result<Option<Outline>> {
        let path = self.0.path().join("outline");
        files::replace(&path, text.as_bytes(), files::PRIVATE)?;
        Ok(Outline::read(&path).ok())
    }

    /// The full names of those at the top level.
    pub fn messages_in(&self, text: &str) -> Result<Vec<String>> {
        let Some(mut outline) = self.outline(text)? else {
            return Ok(Vec::new());
        };
        let is_at_top = |it: &String| scopes(it).next() == Some(&outline.package);
        outline.messages.retain(is_at_top);
        Ok(outline.messages)
    }

    /// The names must be safe as paths. The texts may import the project's own files.
    pub fn compile(&self, texts: &BTreeMap<String, String>, own: &Own) -> Result<()> {
        let directory = tempfile::tempdir_in(self.0.path())?;
        let mut folded = BTreeMap::new();
        for (name, text) in texts {
            let other = folded.insert(name.to_lowercase(), name).unwrap_or(name);
            ensure!(other == name, "{name} and {other} are one file on a Mac");
            let path = directory.path().join(name);
            files::replace(&path, text.as_bytes(), files::PRIVATE)?;
        }
        let find = |name: &str| match texts.contains_key(name) {
            true => Some(directory.path().join(name)),
            false => own.texts.get(name).cloned(),
        };
        let names = Vec::from_iter(texts.keys().cloned());
        let prefix = format!("{}/", directory.path().display());
        let schema = load_with_sets(&names, &find, &own.sets);
        (schema.map(drop)).map_err(|error| anyhow!(error.to_string().replace(&prefix, "")))
    }
}
