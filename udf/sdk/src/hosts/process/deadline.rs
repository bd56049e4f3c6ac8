//! How long a block may take. The server can't stop a query while it waits for a worker that answers.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::failure::Reporter;

pub(super) struct Deadline {
    limit_ms: Option<u32>,
    /// When the current block's time is up.
    end: Mutex<Option<Instant>>,
    reporter: &'static Reporter,
}

impl Deadline {
    pub fn new(limit_ms: Option<u32>, reporter: &'static Reporter) -> Self {
        Self {
            limit_ms,
            end: Mutex::default(),
            reporter,
        }
    }

    pub fn start_block(&self) {
        if let Some(limit_ms) = self.limit_ms {
            *self.lock() = Some(Instant::now() + Duration::from_millis(limit_ms.into()));
        }
    }

    /// Call it before the last results are sent. If the time was up it never returns, so that a
    /// worker which is about to end can't go back to the pool.
    pub fn end_block(&self) {
        if self.limit_ms.is_some() {
            *self.lock() = None;
        }
    }

    /// Fails the query and ends the process, if the time is up.
    pub fn enforce(&self) {
        let end = self.lock();
        if let Some(limit_ms) = self.limit_ms
            && end.is_some_and(|end| end <= Instant::now())
        {
            (self.reporter).report(&format!(
                "a block took longer than its deadline of {limit_ms} ms"
            ));
            // SAFETY: _exit has no preconditions, and runs no handlers that could race with the function.
            unsafe { libc::_exit(1) }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Instant>> {
        self.end.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
