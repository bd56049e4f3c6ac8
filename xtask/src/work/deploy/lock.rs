//! One deploy at a time on a node.
//!
//! A shell on the node holds the lock until its input ends, so a killed kit frees it at once. When
//! the connection or the shell itself is lost, the heartbeats stop and the lock runs out.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use anyhow::{Context, Result};

use super::disk::{Disk, STEP_TIMEOUT};
use super::transport::Running;
use crate::system::interrupt::Cleanup;

const HEARTBEAT: Duration = Duration::from_secs(5);
const RELEASE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Lock {
    // In this order: the holder gets to remove the lock before it is killed.
    _release: Cleanup,
    holder: Arc<Running>,
    /// Lines for the holder. `None` ends its input.
    lines: Sender<Option<&'static str>>,
}

impl Lock {
    /// For a deploy, `deploying` has its binaries. They are marked as begun together with the lock,
    /// so that however early the deploy is cut off, a rollback does not undo the one before it.
    pub fn take(disk: &Disk, deploying: &BTreeSet<String>) -> Result<Self> {
        let mut holder = disk.start_lock(&operator(), deploying)?;
        let mut stdin = holder.take_stdin().context("the lock has no input")?;
        let holder = Arc::new(holder);
        let (lines, to_write) = mpsc::channel();
        std::thread::spawn(move || {
            let mut line = "";
            while writeln!(stdin, "{line}").is_ok() {
                line = match to_write.recv_timeout(HEARTBEAT) {
                    Ok(Some(line)) => line,
                    Err(RecvTimeoutError::Timeout) => "",
                    Ok(None) | Err(RecvTimeoutError::Disconnected) => break,
                };
            }
        });
        let is_locked = |fields: &[String]| fields.first().is_some_and(|field| field == "locked");
        holder.wait(STEP_TIMEOUT, is_locked)?;
        let (ending, stop) = (holder.clone(), lines.clone());
        let release = Cleanup::new(move || {
            let _ = stop.send(None);
            let _ = ending.wait(RELEASE_TIMEOUT, |_| false);
        });
        Ok(Self {
            _release: release,
            holder,
            lines,
        })
    }

    pub fn is_held(&self) -> bool {
        !self.holder.has_ended()
    }

    /// The deploy was refused: takes back the marks that it made.
    pub fn withdraw(&self) {
        let _ = self.lines.send(Some("withdraw"));
    }

    /// The node has the build: also removes the marks of earlier deploys.
    pub fn finish(&self) {
        let _ = self.lines.send(Some("finish"));
    }
}

/// Who runs the kit, for colleagues to read in the lock and the history.
pub fn operator() -> String {
    let mut names = ["GITHUB_ACTOR", "USER", "LOGNAME"].into_iter();
    let name = names.find_map(|variable| std::env::var(variable).ok());
    name.unwrap_or_else(|| "an unnamed user".to_owned())
}
