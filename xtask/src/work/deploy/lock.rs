//! One deploy at a time on a node.
//!
//! A shell on the node holds the lock until its input ends, so a killed kit frees it at once. When
//! the connection or the shell itself is lost, the heartbeats stop and the lock runs out.

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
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
}

impl Lock {
    pub fn take(disk: &Disk) -> Result<Self> {
        let mut holder = disk.start_lock(&super::operator())?;
        let mut stdin = holder.take_stdin().context("the lock has no input")?;
        let holder = Arc::new(holder);
        let (stop, stopped) = mpsc::channel::<()>();
        std::thread::spawn(move || {
            while writeln!(stdin).is_ok()
                && stopped.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout)
            {}
        });
        let is_locked = |fields: &[String]| fields.first().is_some_and(|field| field == "locked");
        holder.wait(STEP_TIMEOUT, is_locked)?;
        let ending = holder.clone();
        let release = Cleanup::new(move || {
            drop(stop);
            let _ = ending.wait(RELEASE_TIMEOUT, |_| false);
        });
        Ok(Self {
            _release: release,
            holder,
        })
    }

    pub fn is_held(&self) -> bool {
        !self.holder.has_ended()
    }
}
