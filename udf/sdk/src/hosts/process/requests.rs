//! The pipe from the server.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::descriptors::wait_readable;
use crate::codec::Source;

/// How long a server may pause within a block's header, which it has ready in one piece.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// The worker computes the start of a block while the server is writing the rest. With a slow function
/// that write would stall past its timeout, so the watchdog takes a little out of the pipe on each tick.
pub(super) struct Requests {
    pipe: &'static File,
    /// Bytes read ahead. Whoever reads the pipe holds this lock, which keeps them in order.
    ahead: Mutex<VecDeque<u8>>,
}

impl Requests {
    pub fn new(pipe: &'static File) -> Self {
        Self {
            pipe,
            ahead: Mutex::default(),
        }
    }

    /// Never blocks.
    pub fn read_ahead(&self) {
        let mut bytes = [0; 16 << 10];
        if let Ok(mut ahead) = self.ahead.try_lock()
            && wait_readable(self.pipe.as_fd(), Some(Duration::ZERO))
            && let Ok(len) = { self.pipe }.read(&mut bytes)
        {
            ahead.extend(&bytes[..len]);
        }
    }

    /// Whether a read would return at once, after waiting up to `timeout` for that.
    pub fn wait(&self, timeout: Duration) -> bool {
        let ahead = self.lock();
        !ahead.is_empty() || wait_readable(self.pipe.as_fd(), Some(timeout))
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<u8>> {
        self.ahead.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Source for &Requests {
    fn is_sending(&self) -> bool {
        self.wait(LONGEST_PAUSE)
    }
}

impl Read for &Requests {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut ahead = self.lock();
        if !ahead.is_empty() {
            return ahead.read(buffer);
        }
        ahead.shrink_to_fit();
        { self.pipe }.read(buffer)
    }
}
