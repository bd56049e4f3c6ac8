//! A thread that keeps the time for the worker, and ends it when the server goes.
//!
//! End of input is not enough for that: another child of the server may hold the pipe open, and a busy
//! function isn't reading. Nor is `PR_SET_PDEATHSIG`, which fires when the server's *thread* ends.

use std::io;
use std::os::unix::process::parent_id;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, Thread};
use std::time::Duration;

use super::deadline::Deadline;
use super::descriptors::Pipes;
use super::requests::Requests;
use crate::types::function::{Options, set_answer_due};

const BUSY_TICK: Duration = Duration::from_millis(100);
const IDLE_TICK: Duration = Duration::from_secs(1);

/// A worker starts out busy, with building the function's state.
static WORKER_IS_BUSY: AtomicBool = AtomicBool::new(true);
static WATCHDOG_IS_IDLE: AtomicBool = AtomicBool::new(false);

pub(super) struct Watchdog(Thread);

impl Watchdog {
    pub fn start(
        pipes: &'static Pipes,
        requests: &'static Requests,
        deadline: &'static Deadline,
        options: Options,
    ) -> io::Result<Self> {
        let timeouts_ms =
            ["read_timeout_ms", "write_timeout_ms", "deadline_ms"].map(|name| options.limit(name));
        let timeout = Duration::from_millis(
            timeouts_ms
                .into_iter()
                .flatten()
                .min()
                .unwrap_or(u32::MAX)
                .into(),
        );
        let tick = (timeout / 10).clamp(Duration::from_millis(1), BUSY_TICK);
        let server = parent_id();
        let watch = move || {
            while parent_id() == server && !pipes.is_abandoned() {
                // Announced before the look at the worker, so that one of the two sees the other.
                WATCHDOG_IS_IDLE.store(true, SeqCst);
                if !WORKER_IS_BUSY.load(SeqCst) {
                    thread::park_timeout(IDLE_TICK);
                }
                if !WATCHDOG_IS_IDLE.swap(false, SeqCst) || WORKER_IS_BUSY.load(SeqCst) {
                    thread::sleep(tick);
                    // Results that are sent restart the server's read timeout.
                    set_answer_due(true);
                    requests.read_ahead();
                    deadline.enforce();
                }
            }
            // SAFETY: _exit has no preconditions. Unlike exit, it runs no handlers that could race
            // with the function.
            unsafe { libc::_exit(0) }
        };
        let handle = thread::Builder::new()
            .name("watchdog".into())
            .spawn(watch)?;
        Ok(Self(handle.thread().clone()))
    }

    pub fn work(&self) {
        set_answer_due(false);
        WORKER_IS_BUSY.store(true, SeqCst);
        if WATCHDOG_IS_IDLE.swap(false, SeqCst) {
            self.0.unpark();
        }
    }

    pub fn rest(&self) {
        WORKER_IS_BUSY.store(false, SeqCst);
    }
}
