//! Clean-up that runs once: when its owner is dropped, or on Ctrl-C, SIGTERM or SIGHUP.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

const INTERRUPTED_STATUS: i32 = 130;

type Action = Arc<Mutex<Option<Box<dyn FnOnce() + Send>>>>;

static PENDING: Mutex<Vec<Action>> = Mutex::new(Vec::new());
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[must_use = "the clean-up runs when this is dropped"]
pub struct Cleanup(Action);

impl Cleanup {
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        let action: Action = Arc::new(Mutex::new(Some(Box::new(action))));
        lock(&PENDING).push(action.clone());
        Self(action)
    }

    pub fn cancel(self) {
        lock(&self.0).take();
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        run(&self.0);
        lock(&PENDING).retain(|action| !Arc::ptr_eq(action, &self.0));
    }
}

/// From now on a signal runs what is pending, newest first, and ends the process.
pub fn handle_signals() -> Result<()> {
    ctrlc::set_handler(|| {
        INTERRUPTED.store(true, Ordering::SeqCst);
        let next = || lock(&PENDING).pop();
        while let Some(action) = next() {
            run(&action);
        }
        std::process::exit(INTERRUPTED_STATUS);
    })
    .context("cannot handle Ctrl-C")
}

/// After a signal, lets the clean-up finish, and keeps the failures it causes from being reported.
pub fn wait_if_interrupted() {
    while INTERRUPTED.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

/// Holds the lock meanwhile, so that a second caller waits for the action to finish.
fn run(action: &Action) {
    let mut slot = lock(action);
    if let Some(action) = slot.take() {
        action();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
