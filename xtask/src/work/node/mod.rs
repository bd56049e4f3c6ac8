//! A server with its files, and what it keeps of deployments. `deploy` changes that, and `status` reads it.

pub mod build;
pub mod directories;
pub mod disk;
mod file_lock;
pub mod history;
mod home;
mod lock;
pub mod members;
mod note_lock;
mod notes;
pub mod selection;
pub mod target;

use std::iter::zip;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};

pub use home::{Contents, Home, Homes};
pub use lock::{Lock, operator};

use crate::system::background::in_parallel;
use crate::work::bundle::{module, sha256};
use crate::work::remote::{NoAnswer, Server};
use build::Build;
use disk::{Disk, Edit};
use history::History;
use members::Member;

pub struct Node {
    pub name: String,
    pub server: Server,
    disk: Option<Disk>,
    /// Names this run of the kit, on this node alone.
    pub run: String,
    member: OnceLock<Option<Member>>,
}

/// Which marks a run takes back.
#[derive(Clone, Copy, PartialEq)]
pub enum Marks {
    OfThisRun,
    /// Also those of earlier runs, since this one has ended well.
    All,
}

/// How long a claim to a lock lives without a heartbeat. `node.sh` has the same figure.
const LEASE: Duration = Duration::from_secs(60);

/// Whether a claim that was renewed at that moment still holds for certain. A run counts on half of
/// its lease, so that a step which is slow still arrives in time. The wall clock goes on while a
/// laptop sleeps.
fn is_certain(renewed_at: SystemTime) -> bool {
    renewed_at.elapsed().is_ok_and(|age| age < LEASE / 2)
}

/// How a try for a lock ended.
enum Claim<T> {
    Won(T),
    HeldBy(String),
    /// Another run tried at the same moment.
    Contended,
}

impl Node {
    pub fn has_files(&self) -> bool {
        self.disk.is_some()
    }

    pub fn disk(&self) -> Result<&Disk> {
        self.disk.as_ref().context(
            "it runs a process, so this needs the node's files: give its scripts-dir and config-dir, \
             and its ssh or exec if it is elsewhere",
        )
    }

    /// Who it is among the nodes that share its SQL functions. `None` if it has them to itself.
    pub fn member(&self) -> Result<Option<Member>> {
        if let Some(known) = self.member.get() {
            return Ok(known.clone());
        }
        let mut member = None;
        if self.server.shares_functions()? {
            let uuid = self
                .server
                .column("SELECT toString(serverUUID())")?
                .concat();
            // Embedded engines all have the same UUID.
            let directory = self.disk.as_ref().map_or("", |it| &it.scripts_dir);
            let identity = uuid + directory.trim_end_matches('/');
            member = Some(Member {
                id: sha256(identity.as_bytes())[..12].to_owned(),
                name: self.name.clone(),
            });
        }
        Ok(self.member.get_or_init(|| member).clone())
    }

    pub fn read(&self, home: Home) -> Result<Contents> {
        match home {
            Home::Files => self.disk()?.inspect(),
            Home::Server => notes::contents(&self.server),
        }
    }

    /// One of a run's homes. No note may stop a deploy of files, and the server's functions say
    /// enough about the modules that it replaces.
    pub fn read_among(&self, homes: Homes, home: Home) -> Result<Contents> {
        match self.read(home) {
            Err(error) if home != homes.own && home == Home::Server && !error.is::<NoAnswer>() => {
                Ok(Contents::default())
            }
            read => read,
        }
    }

    /// The build's executables that are absent or damaged.
    pub fn lacks(&self, home: Home, build: &Build) -> Result<Vec<String>> {
        let (files, expected): (Vec<_>, Vec<_>) = build.executables().unzip();
        let found = match home {
            Home::Files => self.disk()?.digests(&files)?,
            Home::Server => {
                let stored = self.server.modules()?;
                let digest = |(file, expected): (&&str, &&str)| {
                    let module = stored.iter().find(|it| it.name == module::name(file))?;
                    Some(module.sha256.as_deref().unwrap_or(expected).to_owned())
                };
                zip(&files, &expected).map(digest).collect()
            }
        };
        let lacking = zip(files, zip(expected, found))
            .filter(|(_, (expected, found))| found.as_deref() != Some(expected));
        Ok(lacking.map(|(file, _)| file.to_owned()).collect())
    }

    pub fn upload(&self, home: Home, file: &str, content: &[u8]) -> Result<()> {
        match home {
            Home::Files => self.disk()?.upload(file, content),
            Home::Server => self.server.replace_module(file, content),
        }
        .with_context(|| format!("cannot upload {file}"))
    }

    /// Writes each binary's XML, or removes it.
    pub fn declare(&self, home: Home, binaries: &[(String, Option<String>)]) -> Result<()> {
        match home {
            Home::Files => self.disk()?.edit(
                binaries
                    .iter()
                    .map(|(binary, xml)| Edit::Xml(binary, xml.clone())),
            ),
            Home::Server => notes::declare(&self.server, binaries),
        }
    }

    /// Also removes the marks that deploys of the `finished` binaries have left.
    pub fn write_history(&self, home: Home, history: &History, finished: &[String]) -> Result<()> {
        let json = (!history.is_blank())
            .then(|| history.to_json(&self.run))
            .transpose()?;
        match home {
            Home::Files => {
                let marks = finished.iter().map(|binary| Edit::RemoveMark(binary));
                let mtime = json.is_none().then_some(Edit::RemoveLastMtime);
                self.disk()?
                    .edit([Edit::History(json)].into_iter().chain(marks).chain(mtime))
            }
            Home::Server => notes::write_history(&self.server, json.as_deref(), finished),
        }
    }
}

/// Works on all the nodes at once, each with its item. The error names every node that failed.
pub fn on_each<'a, I: Send, T: Send>(
    nodes: impl IntoIterator<Item = (&'a Node, I)>,
    work: impl Fn(&'a Node, I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let named = |(node, item): (&'a Node, I)| {
        work(node, item).with_context(|| format!("node {}", node.name))
    };
    let (mut values, mut failures) = (Vec::new(), Vec::new());
    for result in in_parallel(nodes, named) {
        match result {
            Ok(value) => values.push(value),
            Err(error) => failures.push(error),
        }
    }
    if failures.is_empty() {
        return Ok(values);
    }
    let reasons = Vec::from_iter(failures.iter().map(|error| format!("{error:#}")));
    let reasons = reasons.join("\n       ");
    match failures.iter().all(anyhow::Error::is::<NoAnswer>) {
        true => bail!(NoAnswer(reasons)),
        false => bail!(reasons),
    }
}
