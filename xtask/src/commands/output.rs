//! The printing macros of every command, in place of the standard ones, which panic on a closed pipe.
//!
//! When the reader has gone, as in `status | head`, the command runs on unheard. Stopping there would
//! leave a deploy half done, and change the exit status.

use std::fmt;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;

use anyhow::{Result, bail};

static STDOUT_FAILURE: OnceLock<io::Error> = OnceLock::new();

macro_rules! print {
    ($($words:tt)*) => { $crate::commands::output::to_stdout(format_args!($($words)*)) };
}

macro_rules! println {
    () => { print!("\n") };
    ($($words:tt)*) => { print!("{}\n", format_args!($($words)*)) };
}

macro_rules! eprint {
    ($($words:tt)*) => { $crate::commands::output::to_stderr(format_args!($($words)*)) };
}

macro_rules! eprintln {
    () => { eprint!("\n") };
    ($($words:tt)*) => { eprint!("{}\n", format_args!($($words)*)) };
}

pub fn to_stdout(text: fmt::Arguments<'_>) {
    let mut stdout = io::stdout().lock();
    if let Err(error) = stdout.write_fmt(text).and_then(|()| stdout.flush())
        && error.kind() != ErrorKind::BrokenPipe
    {
        STDOUT_FAILURE.get_or_init(|| error);
    }
}

pub fn to_stderr(text: fmt::Arguments<'_>) {
    // There is nowhere to report a failure.
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}

/// Output that someone wanted was lost, as on a full disk.
pub fn ensure_written() -> Result<()> {
    match STDOUT_FAILURE.get() {
        Some(error) => bail!("cannot write to stdout: {error}"),
        None => Ok(()),
    }
}
