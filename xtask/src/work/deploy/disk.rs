//! A node's two directories, through the steps of `node.sh`.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::build::ConfigFiles;
use super::history::{self, History};
use super::transport::{Running, Transport};
use crate::work::bundle::sha256;

pub const STEP_TIMEOUT: Duration = Duration::from_secs(120);
const SLOWEST_BYTES_PER_SECOND: u64 = 20_000;

/// What `node.sh` keeps in the scripts directory starts with this.
const OWN: &str = ".clickhouse-udf";

pub struct Disk {
    pub transport: Transport,
    pub origin: Origin,
    pub scripts_dir: String,
    pub config_dir: String,
    /// Names this run of the kit. A step changes files only while the lock has this name.
    pub run: String,
}

/// What says where the files are.
#[derive(Clone, Copy)]
pub enum Origin {
    Given,
    /// A node of a set that has only a URL: its files, if it needs any, are in the usual places here.
    Default,
    /// `--url` alone.
    Unknown,
}

#[derive(Default)]
pub struct Inspection {
    /// The node's processor and system, as a target triple.
    pub platform: String,
    pub unwritable: Vec<String>,
    pub lacks_scripts_dir: bool,
    pub locked_by: Option<String>,
    /// The binaries whose last deploy began and did not succeed.
    pub begun: BTreeSet<String>,
    pub history: History,
    pub config: ConfigFiles,
}

#[derive(Clone, Copy)]
pub enum Edit<'a> {
    WriteConfig {
        name: &'a str,
        xml: &'a str,
    },
    RemoveConfig(&'a str),
    RemoveExecutable(&'a str),
    WriteHistory(&'a History),
    RemoveHistory,
    RemoveLastMtime,
    /// The mark that a deploy of this binary has begun.
    RemoveMark(&'a str),
}

impl Disk {
    pub fn inspect(&self) -> Result<Inspection> {
        let mut found = Inspection::default();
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
                _ => drop(found.config.insert(name.clone(), content.clone())),
            }
        }
        Ok(found)
    }

    /// The SHA-256 of each of these executables, where it is there.
    pub fn digests(&self, executables: &[String]) -> Result<Vec<Option<String>>> {
        if executables.is_empty() {
            return Ok(Vec::new());
        }
        let names = Vec::from_iter(executables.iter().map(String::as_str));
        let digests = self.step("digests", &names, &[])?.into_iter();
        Ok(Vec::from_iter(
            digests.map(|digest| (digest != "absent").then_some(digest)),
        ))
    }

    pub fn upload(&self, name: &str, content: &[u8], sha256: &str) -> Result<()> {
        self.step("upload", &[name, sha256], content)
            .with_context(|| format!("cannot upload {name}"))?;
        Ok(())
    }

    /// Makes the edits in order, each by a rename, once all the contents are on the node's disk.
    pub fn edit(&self, edits: &[Edit<'_>]) -> Result<()> {
        let (mut words, mut input) = (Vec::new(), String::new());
        for edit in edits {
            let own_file;
            let (directory, name, content) = match *edit {
                Edit::WriteConfig { name, xml } => (&self.config_dir, name, Some(xml.to_owned())),
                Edit::RemoveConfig(name) => (&self.config_dir, name, None),
                Edit::RemoveExecutable(name) => (&self.scripts_dir, name, None),
                Edit::WriteHistory(history) => {
                    (&self.scripts_dir, history::FILE, Some(history.to_json()?))
                }
                Edit::RemoveHistory => (&self.scripts_dir, history::FILE, None),
                Edit::RemoveLastMtime => {
                    own_file = format!("{OWN}.mtime");
                    (&self.scripts_dir, own_file.as_str(), None)
                }
                Edit::RemoveMark(binary) => {
                    own_file = format!("{OWN}.begun.{binary}");
                    (&self.scripts_dir, own_file.as_str(), None)
                }
            };
            // Some names come from the history, which anyone on the node may have edited.
            ensure!(!name.contains('/'), "{name:?} is not a file's name");
            let verb = if content.is_some() { "write" } else { "remove" };
            let content = content.unwrap_or_default();
            words.extend([verb, directory, name, &content.len().to_string()].map(str::to_owned));
            input.push_str(&content);
        }
        words.insert(0, sha256(input.as_bytes()));
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        self.step("edit", &words, input.as_bytes()).map(drop)
    }

    pub fn start_lock(&self, owner: &str, deploying: &BTreeSet<String>) -> Result<Running> {
        let mut arguments = self.arguments("lock", &[owner]);
        arguments.extend(deploying.iter().map(String::as_str));
        self.transport.start_piped(&arguments)
    }

    /// A file in the scripts directory that is there while this run has the lock, and nowhere else.
    pub fn heartbeat_file(&self) -> String {
        format!("{OWN}.beat.{}", self.run)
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
