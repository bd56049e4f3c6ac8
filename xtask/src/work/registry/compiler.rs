//! Reads and compiles a registry's texts.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow, ensure};
use clickhouse_udf_build::__private::{Outline, load_with_sets};

use super::proto_files::Own;
use crate::system::files::{self, Scratch};

/// The loader takes paths, so each text gets a file here.
pub struct Compiler(Scratch);

impl Compiler {
    pub fn new() -> Result<Self> {
        Scratch::new().map(Self)
    }

    /// The full names of those at the top level. None, if the text can't be parsed.
    pub fn messages_in(&self, text: &str) -> Result<Vec<String>> {
        self.messages_beside(text, &[])
    }

    /// The same, and those that are declared in the same message as one of `known`.
    pub fn messages_beside(&self, text: &str, known: &[String]) -> Result<Vec<String>> {
        let path = self.0.path().join("outline");
        files::replace(&path, text.as_bytes(), files::PRIVATE)?;
        let Ok(mut outline) = Outline::read(&path) else {
            return Ok(Vec::new());
        };
        let scopes = known.iter().map(|it| scope_of(it));
        let scopes = BTreeSet::from_iter(scopes.chain([outline.package.as_str()]));
        outline.messages.retain(|it| scopes.contains(scope_of(it)));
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

fn scope_of(message: &str) -> &str {
    message.rsplit_once('.').map_or("", |it| it.0)
}
