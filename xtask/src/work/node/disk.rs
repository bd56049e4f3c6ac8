//! A node's two directories, through the steps of `node.sh`.

use std::collections::BTreeSet;
use std::io::PipeWriter;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::build::Binary;
use super::history::History;
use super::home::Contents;
use crate::work::bundle::Function;
use crate::work::bundle::executable::Description;
use crate::work::bundle::manifest::xml_file_name;
use crate::work::bundle::sha256;
use crate::work::remote::transport::{Running, Transport};

pub const SCRIPT: &str = include_str!("node.sh");
pub const STEP_TIMEOUT: Duration = Duration::from_secs(120);
const SLOWEST_BYTES_PER_SECOND: u64 = 20_000;

/// What `node.sh` keeps in the scripts directory starts with this.
const OWN: &str = ".clickhouse-udf";

#[derive(Clone)]
pub struct Disk {
    pub transport: Transport,
    pub scripts_dir: String,
    pub config_dir: String,
    /// A step changes files only while this run has the lock.
    pub run: String,
}

pub enum Edit<'a> {
    /// A binary's function file. With no text these two remove the file.
    Xml(&'a str, Option<String>),
    History(Option<String>),
    /// Gives an executable its [`Disk::alias`].
    Alias(&'a str),
    RemoveExecutable(&'a str),
    RemoveLastMtime,
    /// The mark that a deploy of this binary has begun.
    RemoveMark(&'a str),
}

impl Disk {
    pub fn inspect(&self) -> Result<Contents> {
        let mut found = Contents::default();
        for [kind, name, content] in self.step("inspect", &[], &[])?.as_chunks().0 {
            match kind.as_str() {
                "platform" => {
                    let processor = name.replace("arm64", "aarch64");
                    found.platform = match content.as_str() {
                        "Linux" => format!("{processor}-unknown-linux-gnu"),
                        other => format!("{processor}-{}", other.to_lowercase()),
                    };
                }
                "unwritable" => found.unwritable.push(name.clone()),
                "absent" => found.lacks_scripts_dir = true,
                "begun" => drop(found.begun.insert(name.clone())),
                "lock" => found.locked_by = Some(name.clone()),
                "history" => {
                    found.history = History::parse(content)
                        .with_context(|| format!("{}/{name}", self.scripts_dir))?;
                }
                _ => {
                    let binary = name.strip_suffix(&xml_file_name("")).unwrap_or(name);
                    (found.installed).insert(binary.to_owned(), Binary::from_xml(binary, content));
                }
            }
        }
        Ok(found)
    }

    /// The SHA-256 of each of these executables, where it is there.
    pub fn digests(&self, executables: &[&str]) -> Result<Vec<Option<String>>> {
        if executables.is_empty() {
            return Ok(Vec::new());
        }
        let digests = self.step("digests", executables, &[])?.into_iter();
        Ok(Vec::from_iter(
            digests.map(|digest| (digest != "absent").then_some(digest)),
        ))
    }

    /// The functions that an executable says it has. None, if it is not one that this kit can read.
    pub fn functions_of(&self, executable: &str) -> Result<Vec<Function>> {
        let json = self.step("describe", &[executable], &[])?.concat();
        let description = Description::parse(json.as_bytes());
        Ok(description.map(|it| it.functions).unwrap_or_default())
    }

    pub fn upload(&self, name: &str, content: &[u8]) -> Result<()> {
        self.step("upload", &[name, &sha256(content)], content)
            .map(drop)
    }

    /// Makes the edits in order, each by a rename, once all the contents are on the node's disk.
    pub fn edit<'a>(&self, edits: impl IntoIterator<Item = Edit<'a>>) -> Result<()> {
        let (mut words, mut input) = (Vec::new(), String::new());
        for edit in edits {
            let (scripts, config) = (self.scripts_dir.clone(), self.config_dir.clone());
            let (directory, name, content) = match edit {
                Edit::Xml(binary, xml) => (config, xml_file_name(binary), xml),
                Edit::History(json) => (scripts, format!("{OWN}.history.json"), json),
                Edit::Alias(file) => {
                    words.extend([
                        "link".to_owned(),
                        scripts,
                        self.alias(file),
                        file.to_owned(),
                    ]);
                    continue;
                }
                Edit::RemoveExecutable(file) => (scripts, file.to_owned(), None),
                Edit::RemoveLastMtime => (scripts, format!("{OWN}.mtime"), None),
                Edit::RemoveMark(binary) => (scripts, format!("{OWN}.begun.{binary}"), None),
            };
            // Some names come from the history, which anyone on the node may have edited.
            ensure!(!name.contains('/'), "{name:?} is not a file's name");
            let verb = if content.is_some() { "write" } else { "remove" };
            let content = content.unwrap_or_default();
            words.extend([verb.to_owned(), directory, name, content.len().to_string()]);
            input.push_str(&content);
        }
        words.insert(0, sha256(input.as_bytes()));
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        self.step("edit", &words, input.as_bytes()).map(drop)
    }

    pub fn start_lock(
        &self,
        owner: &str,
        deploying: &BTreeSet<String>,
    ) -> Result<(Running, PipeWriter)> {
        let mut arguments = self.arguments("lock", &[owner]);
        arguments.extend(deploying.iter().map(String::as_str));
        self.transport.start_piped(&arguments)
    }

    /// A second name for an executable, which no other directory has, and which ends with the lock.
    pub fn alias(&self, executable: &str) -> String {
        format!("{OWN}.tmp.{}.alias.{executable}", self.run)
    }

    fn step(&self, step: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<String>> {
        let transfer = Duration::from_secs(input.len() as u64 / SLOWEST_BYTES_PER_SECOND);
        let arguments = self.arguments(step, arguments);
        self.transport
            .run(&arguments, input, STEP_TIMEOUT + transfer)
    }

    fn arguments<'a>(&'a self, step: &'a str, rest: &[&'a str]) -> Vec<&'a str> {
        [
            &[step, &self.scripts_dir, &self.config_dir, &self.run],
            rest,
        ]
        .concat()
    }
}
