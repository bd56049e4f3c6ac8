//! How long work says what it is doing. Whether and how that is shown is up to the commands.

use std::cell::Cell;
use std::fmt::Display;
use std::sync::OnceLock;

static AUDIENCE: OnceLock<&'static dyn Audience> = OnceLock::new();

thread_local! {
    static SHOWS_ACTIVITY: Cell<bool> = const { Cell::new(true) };
}

/// Takes the latest line of something that goes on until this is dropped.
pub type Activity = Box<dyn Fn(&str)>;

pub trait Audience: Sync {
    fn progress(&self, message: &dyn Display);
    fn warning(&self, message: &dyn Display);
    fn activity(&self) -> Activity;
}

/// Until this is called, notices go nowhere.
pub fn send_to(audience: &'static dyn Audience) {
    AUDIENCE.get_or_init(|| audience);
}

pub fn progress(message: impl Display) {
    if let Some(audience) = AUDIENCE.get() {
        audience.progress(&message);
    }
}

pub fn warning(message: impl Display) {
    if let Some(audience) = AUDIENCE.get() {
        audience.warning(&message);
    }
}

/// A terminal has one last line, which two threads would draw over each other.
pub fn hide_activity_of_this_thread() {
    SHOWS_ACTIVITY.set(false);
}

pub fn activity() -> Activity {
    match AUDIENCE.get().filter(|_| SHOWS_ACTIVITY.get()) {
        Some(audience) => audience.activity(),
        None => Box::new(|_| ()),
    }
}
