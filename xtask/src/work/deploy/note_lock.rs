//! The lock on a server's notes, which is itself a note: only one run can create it.
//!
//! Its holder writes the server's time into it every few seconds. It runs out when that stops, or at
//! once for a run on the same machine that sees the holder's process gone.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::notes::{self, HISTORY, LOCK, Notes};
use super::server::{Server, has_code};
use crate::system::interrupt::Cleanup;
use crate::work::bundle::note;

const HEARTBEAT: Duration = Duration::from_secs(10);
const LEASE_SECONDS: u64 = 60;

#[derive(Clone, Serialize, Deserialize)]
pub struct Holder {
    run: String,
    pub owner: String,
    /// Where `process` means what it means to the holder. Empty if that is unknown.
    place: String,
    process: u32,
    /// In milliseconds, by the server's clock.
    seen_at: u64,
}

pub struct NoteLock {
    _release: Cleanup,
    claim: Arc<Claim>,
    deploying: BTreeSet<String>,
}

struct Claim {
    server: Server,
    /// `None` once it is released. Whoever changes the lock's note holds this.
    holder: Mutex<Option<Holder>>,
}

impl Holder {
    /// `None` if nobody has the lock.
    pub fn live(server: &Server, notes: &Notes) -> Result<Option<Self>> {
        let Some(holder) = Self::written(notes) else {
            return Ok(None);
        };
        let is_gone = !holder.place.is_empty()
            && holder.place == place()
            && !Path::new(&format!("/proc/{}", holder.process)).exists();
        let has_run_out = server.now()?.milliseconds >= holder.seen_at + LEASE_SECONDS * 1000;
        Ok((!is_gone && !has_run_out).then_some(holder))
    }

    fn has(&self, notes: &Notes) -> bool {
        Self::written(notes).is_some_and(|written| written.run == self.run)
    }

    fn written(notes: &Notes) -> Option<Self> {
        serde_json::from_str(notes.get(LOCK)?).ok()
    }
}

impl NoteLock {
    pub fn take(
        server: &Server,
        run: &str,
        owner: &str,
        deploying: &BTreeSet<String>,
    ) -> Result<Self> {
        let holder = Holder {
            run: run.to_owned(),
            owner: owner.to_owned(),
            place: place(),
            process: std::process::id(),
            seen_at: 0,
        };
        let claim = Arc::new(Claim {
            server: server.clone(),
            holder: Mutex::new(Some(holder)),
        });
        let (releasing, beating) = (claim.clone(), Arc::downgrade(&claim));
        let lock = Self {
            _release: Cleanup::new(move || drop(releasing.release())),
            claim,
            deploying: deploying.clone(),
        };
        lock.renew()?;
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(HEARTBEAT);
                match beating.upgrade() {
                    // A step finds out for itself whether the lock was lost.
                    Some(claim) => drop(claim.renew(false)),
                    None => break,
                }
            }
        });
        let notes = Notes::read(server)?;
        for mark in deploying.iter().map(|binary| notes::mark(binary)) {
            if notes.get(HISTORY).is_some() && notes.get(&mark).is_none() {
                notes::write(server, &mark, run)?;
            }
        }
        Ok(lock)
    }

    /// Whether it had to be taken.
    pub fn renew(&self) -> Result<bool> {
        self.claim.renew(true)
    }

    pub fn withdraw(&self) {
        drop(self.unmark(false));
    }

    pub fn finish(&self) {
        drop(self.unmark(true));
    }

    fn unmark(&self, is_finished: bool) -> Result<()> {
        let (server, notes) = (&self.claim.server, Notes::read(&self.claim.server)?);
        let holder = self
            .claim
            .holder
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let Some(holder) = holder.as_ref().filter(|it| it.has(&notes)) else {
            return Ok(());
        };
        for mark in self.deploying.iter().map(|binary| notes::mark(binary)) {
            if notes
                .get(&mark)
                .is_some_and(|run| is_finished || run == holder.run)
            {
                notes::remove(server, &mark)?;
            }
        }
        Ok(())
    }
}

impl Claim {
    fn renew(&self, may_take: bool) -> Result<bool> {
        let mut holder = self.holder.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(holder) = holder.as_mut() else {
            bail!("this run has given up its lock on the node");
        };
        let (server, notes) = (&self.server, Notes::read(&self.server)?);
        let now = server.now()?.milliseconds;
        let is_recent = now < holder.seen_at + HEARTBEAT.as_millis() as u64 / 2;
        if holder.has(&notes) && is_recent || !holder.has(&notes) && !may_take {
            return Ok(false);
        }
        holder.seen_at = now;
        let lock = note::function(LOCK, &serde_json::to_string(holder)?);
        if holder.has(&notes) {
            return server.create(&lock).map(|()| false);
        }
        if let Some(Holder { owner, .. }) = Holder::live(server, &notes)? {
            bail!(
                "another deploy is running, started by {owner}. \
                 If that has lost its connection, its lock ends within {LEASE_SECONDS} s"
            );
        }
        if notes.get(LOCK).is_some() {
            notes::remove(server, LOCK)?;
        }
        match server.execute(&lock.create_unless_there()) {
            Err(error) if has_code(&error, "FUNCTION_ALREADY_EXISTS") => {
                bail!("another deploy is running")
            }
            created => created.map(|()| true),
        }
    }

    fn release(&self) -> Result<()> {
        let mut holder = self.holder.lock().unwrap_or_else(PoisonError::into_inner);
        match holder.take() {
            Some(holder) if holder.has(&Notes::read(&self.server)?) => {
                notes::remove(&self.server, LOCK)
            }
            _ => Ok(()),
        }
    }
}

fn place() -> String {
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
    let namespace = std::fs::read_link("/proc/self/ns/pid").ok();
    // Where process 1 is hidden, so is another user's.
    let known = boot
        .zip(namespace)
        .filter(|_| Path::new("/proc/1").exists());
    known
        .map(|(boot, namespace)| format!("{}/{}", boot.trim(), namespace.display()))
        .unwrap_or_default()
}
