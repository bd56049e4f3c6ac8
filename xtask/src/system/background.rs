//! Long work, such as an install, done beside the work that the user is watching.

use std::panic::resume_unwind;
use std::thread;

use anyhow::Result;

use crate::system::notice;

/// Does both at once, and waits for both. Of two errors it gives the foreground's.
pub fn beside<B: Send, F>(
    background: impl FnOnce() -> Result<B> + Send,
    foreground: impl FnOnce() -> Result<F>,
) -> Result<(B, F)> {
    thread::scope(|scope| {
        let background = scope.spawn(|| {
            notice::hide_activity_of_this_thread();
            background()
        });
        let watched = foreground();
        let _activity = (!background.is_finished()).then(notice::activity);
        let background = (background.join()).unwrap_or_else(|panic| resume_unwind(panic));
        watched.and_then(|watched| Ok((background?, watched)))
    })
}
