//! The lock on a node's files.
//!
//! A shell on the node holds the lock until its input ends, so a killed kit frees it at once. When
//! the connection or the shell itself is lost, the heartbeats stop and the lock runs out.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::disk::{Disk, STEP_TIMEOUT};
use super::{Claim, Marks, is_certain};
use crate::system::interrupt::Cleanup;
use crate::work::remote::transport::Running;

const HEARTBEAT: Duration = Duration::from_secs(5);
const RELEASE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct FileLock {
    // In this order: the holder gets to remove the lock before it is killed.
    _release: Cleanup,
    holder: Arc<Running>,
    /// Lines for the holder. `None` ends its input.
    lines: Sender<Option<&'static str>>,
    /// When each line was sent. The holder answers each with a field, once it has renewed its claim.
    sent_at: Arc<Mutex<Vec<SystemTime>>>,
}

impl FileLock {
    pub(super) fn take(
        disk: &Disk,
        owner: &str,
        deploying: &BTreeSet<String>,
    ) -> Result<Claim<Self>> {
        let (holder, mut stdin) = disk.start_lock(owner, deploying)?;
        let holder = Arc::new(holder);
        let (lines, to_write) = mpsc::channel();
        let sent_at = Arc::new(Mutex::new(Vec::new()));
        let log = sent_at.clone();
        let mut send = move |line| {
            (log.lock().expect("nothing panics under it")).push(SystemTime::now());
            writeln!(stdin, "{line}")
        };
        std::thread::spawn(move || {
            let mut line = "";
            while send(line).is_ok() {
                line = match to_write.recv_timeout(HEARTBEAT) {
                    Ok(Some(line)) => line,
                    Err(RecvTimeoutError::Timeout) => "",
                    Ok(None) | Err(RecvTimeoutError::Disconnected) => break,
                };
            }
        });
        let is_locked = |fields: &[String]| fields.first().is_some_and(|field| field == "locked");
        match &holder.wait(STEP_TIMEOUT, is_locked)?[..] {
            fields if is_locked(fields) => {}
            [_, owner] => return Ok(Claim::HeldBy(owner.clone())),
            _ => return Ok(Claim::Contended),
        }
        let (ending, stop) = (holder.clone(), lines.clone());
        let release = Cleanup::new(move || {
            let _ = stop.send(None);
            let _ = ending.wait(RELEASE_TIMEOUT, |_| false);
        });
        Ok(Claim::Won(Self {
            _release: release,
            holder,
            lines,
            sent_at,
        }))
    }

    /// A connection can stall without ending, while the run still reaches the server.
    pub fn is_held(&self) -> bool {
        let answered = self.holder.fields().map_or(0, |fields| fields.len());
        let sent_at = self.sent_at.lock().expect("nothing panics under it");
        let renewed_at = sent_at.iter().take(answered).next_back();
        !self.holder.has_ended() && renewed_at.copied().is_some_and(is_certain)
    }

    pub fn unmark(&self, marks: Marks) {
        let _ = self.lines.send(Some(match marks {
            Marks::All => "finish",
            Marks::OfThisRun => "withdraw",
        }));
    }
}
