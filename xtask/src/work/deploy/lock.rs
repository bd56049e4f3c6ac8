//! One deploy at a time on a node.

use std::collections::BTreeSet;

use anyhow::Result;

use super::file_lock::FileLock;
use super::node::Node;
use super::note_lock::NoteLock;

/// On each place that the run may change.
pub struct Lock {
    notes: Option<NoteLock>,
    files: Option<FileLock>,
}

impl Lock {
    /// For a deploy, `deploying` has its binaries. They are marked as begun together with the lock,
    /// so that however early the deploy is cut off, a rollback does not undo the one before it.
    pub fn take(node: &Node, deploying: &BTreeSet<String>) -> Result<Self> {
        let (reach, owner) = (node.reach(), operator());
        let mut lock = Self {
            files: (reach
                .files
                .then(|| FileLock::take(&node.disk, &owner, deploying)))
            .transpose()?,
            notes: None,
        };
        if reach.notes {
            let taken = NoteLock::take(&node.server, &node.disk.run, &owner, deploying);
            lock.notes = Some(taken.inspect_err(|_| lock.withdraw())?);
        }
        Ok(lock)
    }

    /// Takes again what was lost with a connection, and says whether anything was.
    pub fn renew(&mut self, node: &Node) -> Result<bool> {
        let (owner, nothing) = (operator(), BTreeSet::new());
        let mut was_lost = false;
        if let Some(files) = self.files.as_mut().filter(|it| !it.is_held()) {
            (*files, was_lost) = (FileLock::take(&node.disk, &owner, &nothing)?, true);
        }
        if let Some(notes) = &self.notes {
            was_lost |= notes.renew()?;
        }
        Ok(was_lost)
    }

    /// The deploy was refused: takes back the marks that it made.
    pub fn withdraw(&self) {
        self.files.iter().for_each(FileLock::withdraw);
        self.notes.iter().for_each(NoteLock::withdraw);
    }

    /// The node has the build: also removes the marks of earlier deploys.
    pub fn finish(&self) {
        self.files.iter().for_each(FileLock::finish);
        self.notes.iter().for_each(NoteLock::finish);
    }
}

/// Who runs the kit, for colleagues to read in the lock and the history.
pub fn operator() -> String {
    let mut names = ["GITHUB_ACTOR", "USER", "LOGNAME"].into_iter();
    let name = names.find_map(|variable| std::env::var(variable).ok());
    name.unwrap_or_else(|| "an unnamed user".to_owned())
}
