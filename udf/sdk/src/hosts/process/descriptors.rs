//! The worker's file descriptors.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::time::Duration;

/// The pipes to the server, moved off descriptors 0 to 2 so that the function can't touch them.
pub(super) struct Pipes {
    pub input: File,
    pub output: File,
    pub errors: File,
}

impl Pipes {
    /// Leaves the standard descriptors on `/dev/null`, and no inherited one open.
    /// Must be called before the process opens anything that it keeps.
    pub fn take_over() -> io::Result<Self> {
        close_inherited();
        let pipes = Self {
            input: io::stdin().as_fd().try_clone_to_owned()?.into(),
            output: io::stdout().as_fd().try_clone_to_owned()?.into(),
            errors: io::stderr().as_fd().try_clone_to_owned()?.into(),
        };
        let null = File::options().read(true).write(true).open("/dev/null")?;
        for standard in 0..=2 {
            redirect(standard, null.as_fd())?;
        }
        #[cfg(target_os = "linux")]
        for pipe in [&pipes.input, &pipes.output] {
            // The default 64 KiB makes the two processes take turns many times in a block. A refusal,
            // past the user's quota of pipe memory, only costs speed.
            // SAFETY: F_SETPIPE_SZ takes an integer, and touches no memory of this process.
            unsafe { libc::fcntl(pipe.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20) };
        }
        Ok(pipes)
    }

    /// Ends the results and the errors, as exiting would.
    pub fn hang_up(&self) -> io::Result<()> {
        let null = File::options().write(true).open("/dev/null")?;
        for pipe in [&self.output, &self.errors] {
            // SAFETY: both descriptors are open, and the one that `pipe` owns stays so.
            unsafe { libc::dup2(null.as_raw_fd(), pipe.as_raw_fd()) };
        }
        Ok(())
    }

    /// Whether the server has closed its end of the results.
    pub fn is_abandoned(&self) -> bool {
        poll(self.output.as_fd(), 0, Some(Duration::ZERO)) & (libc::POLLERR | libc::POLLHUP) != 0
    }
}

/// Whether the server ignored the `command_pipe_capacity` in the XML of the fast wire. Those that do
/// are the ones that don't cast arguments, and nothing else tells a worker its server's version.
///
/// `false` where that can't be told, as when the kernel refuses to enlarge the pipes.
pub(super) fn capacity_was_ignored() -> bool {
    #[cfg(target_os = "linux")]
    {
        const DEFAULT: libc::c_int = 64 << 10;
        // SAFETY: both commands take at most an integer, and touch no memory of this process.
        (0..=2).all(|pipe| unsafe {
            libc::fcntl(pipe, libc::F_GETPIPE_SZ) == DEFAULT
                && libc::fcntl(pipe, libc::F_SETPIPE_SZ, 2 * DEFAULT) > 0
        })
    }
    #[cfg(not(target_os = "linux"))]
    false
}

/// The server leaves its sockets and files open in its children, which would keep its ports bound and
/// its deleted parts on disk.
fn close_inherited() {
    let directory = if cfg!(target_os = "linux") {
        "/proc/self/fd"
    } else {
        "/dev/fd"
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let open: Vec<RawFd> = entries
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: no Rust value owns a descriptor that came through exec, and there is one thread.
        // Such a descriptor has no close-on-exec flag, while all that Rust opens do: this spares any
        // that a constructor opened before main, and the listing's own, which is closed by now.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == 0 {
                libc::close(descriptor);
            }
        }
    }
}

/// Points a standard descriptor at `target`.
pub(super) fn redirect(standard: RawFd, target: BorrowedFd<'_>) -> io::Result<()> {
    assert!((0..=2).contains(&standard));
    // SAFETY: `target` is open, and a standard descriptor has no owner and stays open throughout.
    match unsafe { libc::dup2(target.as_raw_fd(), standard) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Whether a read would return at once, after waiting up to `timeout` for that.
pub(super) fn wait_readable(source: BorrowedFd<'_>, timeout: Option<Duration>) -> bool {
    poll(source, libc::POLLIN, timeout) != 0
}

fn poll(
    descriptor: BorrowedFd<'_>,
    events: libc::c_short,
    timeout: Option<Duration>,
) -> libc::c_short {
    let mut request = libc::pollfd {
        fd: descriptor.as_raw_fd(),
        events,
        revents: 0,
    };
    let timeout_ms = timeout.map_or(-1, |timeout| timeout.as_millis() as libc::c_int);
    // SAFETY: the pointer is to one pollfd, which outlives the call.
    unsafe { libc::poll(&raw mut request, 1, timeout_ms) };
    request.revents
}
