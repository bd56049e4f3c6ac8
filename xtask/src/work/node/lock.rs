//! One run at a time in a home.
//!
//! A run writes a claim of its own, and then looks for a live claim of another. If it finds none it
//! has the lock, and removes the dead claims. So nobody ever replaces a claim, and of two runs that
//! claim together at least one sees the other. A claim lives while its run renews it.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};

use super::file_lock::FileLock;
use super::home::Home;
use super::note_lock::NoteLock;
use super::{Claim, Marks, Node};

const TRIES: usize = 20;
const LONGEST_PAUSE_MS: u32 = 300;

pub enum Lock {
    Files(FileLock),
    Server(NoteLock),
}

impl Lock {
    /// For a deploy, `deploying` has its binaries. They are marked as begun together with the lock,
    /// so that however early the deploy is cut off, a rollback does not undo the one before it.
    pub fn take(node: &Node, home: Home, deploying: &BTreeSet<String>) -> Result<Self> {
        let (server, owner) = (&node.server, operator());
        Ok(match home {
            Home::Files => Self::Files(until_decided(|| {
                FileLock::take(node.disk()?, &owner, deploying)
            })?),
            Home::Server => Self::Server(until_decided(|| {
                NoteLock::take(server, &node.run, &owner, deploying)
            })?),
        })
    }

    /// True if it was lost.
    pub fn take_again_if_lost(&mut self, node: &Node) -> Result<bool> {
        let home = match self {
            Self::Files(lock) if !lock.is_held() => Home::Files,
            Self::Server(lock) if !lock.is_held() => {
                lock.abandon();
                Home::Server
            }
            _ => return Ok(false),
        };
        *self = Self::take(node, home, &BTreeSet::new())?;
        Ok(true)
    }

    pub fn unmark(&self, marks: Marks) {
        match self {
            Self::Files(lock) => lock.unmark(marks),
            Self::Server(lock) => drop(lock.unmark(marks)),
        }
    }
}

/// Two runs that both gave way try again, each after a pause of its own.
fn until_decided<T>(claim: impl Fn() -> Result<Claim<T>>) -> Result<T> {
    for _ in 0..TRIES {
        match claim()? {
            Claim::Won(lock) => return Ok(lock),
            Claim::HeldBy(owner) => bail!(
                "another deploy is running, started by {owner}. \
                 If that has lost its connection, its lock ends within 60 s"
            ),
            Claim::Contended => {
                let pause = getrandom::u32().map_err(anyhow::Error::msg)? % LONGEST_PAUSE_MS;
                std::thread::sleep(Duration::from_millis(pause.into()));
            }
        }
    }
    bail!("another deploy is running")
}

/// Who runs the kit, for colleagues to read in the lock and the history.
pub fn operator() -> String {
    let mut names = ["GITHUB_ACTOR", "USER", "LOGNAME"].into_iter();
    let name = names.find_map(|variable| {
        std::env::var(variable)
            .ok()
            .filter(|it| !it.trim().is_empty())
    });
    name.unwrap_or_else(|| "an unnamed user".to_owned())
}
