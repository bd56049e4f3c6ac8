//! The files that a worker writes when the server's environment asks: what the function prints, and
//! how many rows it gets. Failing to write them never fails a query.

use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use super::descriptors::{redirect, wait_readable};

/// A log that would grow past this becomes `NAME.log.1`, in place of the one before.
const MAX_LOG_BYTES: u64 = 4 << 20;
/// What a pipe holds by default, so one read empties it.
const PIPE_BYTES: usize = 64 << 10;

pub(super) struct Records {
    log: Option<&'static Log>,
    row_counts: Option<PathBuf>,
}

/// Printed text goes through a pipe rather than straight to the file, where a full disk would make
/// `println!` panic and nothing could enforce the cap.
struct Log {
    path: PathBuf,
    printed: PipeReader,
    buffer: Mutex<Vec<u8>>,
}

impl Records {
    pub fn start(function: &str) -> &'static Self {
        let path = |variable: &str, extension: &str| {
            let directory = std::env::var_os(variable).filter(|value| !value.is_empty())?;
            Some(
                std::path::absolute(directory)
                    .ok()?
                    .join(format!("{function}.{extension}")),
            )
        };
        Box::leak(Box::new(Self {
            log: path("CLICKHOUSE_UDF_LOG_DIR", "log").and_then(|path| Log::start(path).ok()),
            row_counts: path("CLICKHOUSE_UDF_ROW_COUNT_DIR", "rows"),
        }))
    }

    pub fn count_rows(&self, rows: usize) {
        if let Some(path) = &self.row_counts {
            let _ = open_to_append(path)
                .and_then(|mut file| file.write_all(format!("{rows}\n").as_bytes()));
        }
    }

    /// Puts all that was printed so far in the log, so that it is there when the query ends.
    pub fn save_printed(&self) {
        if let Some(log) = self.log {
            // print! keeps an unfinished line to itself.
            let _ = io::stdout().flush();
            log.save();
        }
    }
}

impl Log {
    fn start(path: PathBuf) -> io::Result<&'static Self> {
        let (printed, writer) = io::pipe()?;
        let log: &Self = Box::leak(Box::new(Self {
            path,
            printed,
            buffer: Mutex::default(),
        }));
        let standard_output = writer.try_clone()?;
        thread::Builder::new().name("log".into()).spawn(move || {
            // Held open, so that the pipe never reads as ended.
            let _writer = writer;
            loop {
                wait_readable(log.printed.as_fd(), None);
                log.save();
            }
        })?;
        redirect(1, standard_output.as_fd())?;
        redirect(2, standard_output.as_fd())?;
        Ok(log)
    }

    fn save(&self) {
        let Ok(mut buffer) = self.buffer.lock() else {
            return;
        };
        if wait_readable(self.printed.as_fd(), Some(Duration::ZERO)) {
            buffer.resize(PIPE_BYTES, 0);
            let _ = (&self.printed)
                .read(&mut buffer)
                .and_then(|len| self.append(&buffer[..len]));
        }
    }

    fn append(&self, text: &[u8]) -> io::Result<()> {
        let mut file = open_to_append(&self.path)?;
        if file.metadata()?.len() + text.len() as u64 > MAX_LOG_BYTES {
            fs::rename(&self.path, self.path.with_extension("log.1"))?;
            file = open_to_append(&self.path)?;
        }
        file.write_all(text)
    }
}

/// Files are opened for each write, since readers delete them and other workers rotate them.
fn open_to_append(path: &Path) -> io::Result<File> {
    let open = || File::options().create(true).append(true).open(path);
    open().or_else(|_| {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        open()
    })
}
