//! Tells the server why the worker stops. The server fails the query with what it reads from the
//! worker's stderr, and starts another worker for the next.

use std::io::{self, Write};
use std::panic;
use std::process::ExitCode;
use std::sync::Mutex;
use std::thread;

use super::descriptors::Pipes;
use super::records::Records;
use crate::Error;

/// The server may report only its first read of 4 KiB, and a pipe delivers up to that in one piece.
const MAX_MESSAGE_BYTES: usize = 4000;

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub(super) struct Reporter {
    function: String,
    pipes: &'static Pipes,
    records: &'static Records,
}

impl Reporter {
    pub fn install(
        function: &str,
        pipes: &'static Pipes,
        records: &'static Records,
    ) -> &'static Self {
        let reporter: &Self = Box::leak(Box::new(Self {
            function: function.into(),
            pipes,
            records,
        }));
        let print_panic = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            print_panic(panic);
            let place = panic
                .location()
                .map(|place| format!(" at {place}"))
                .unwrap_or_default();
            let message = format!(
                "panicked{place}: {}",
                panic.payload_as_str().unwrap_or("no message")
            );
            if cfg!(panic = "abort") {
                reporter.report(&message);
            } else if let Ok(mut last) = LAST_PANIC.lock() {
                // Only noted, since the function may yet catch it.
                *last = message;
            }
        }));
        reporter
    }

    pub fn finish(&self, outcome: thread::Result<Result<(), Error>>) -> ExitCode {
        match outcome {
            Ok(Ok(())) => {
                self.records.save_printed();
                return ExitCode::SUCCESS;
            }
            Ok(Err(error)) => self.report(&error.to_string()),
            Err(_) => self.report(
                &LAST_PANIC
                    .lock()
                    .map(|last| last.clone())
                    .unwrap_or_default(),
            ),
        }
        ExitCode::FAILURE
    }

    fn report(&self, message: &str) {
        self.records.save_printed();
        let mut line = format!("{}: {message}", self.function);
        if line.len() > MAX_MESSAGE_BYTES {
            line.truncate(line.floor_char_boundary(MAX_MESSAGE_BYTES));
            line.push_str("...");
        }
        line.push('\n');
        let _ = (&self.pipes.errors).write_all(line.as_bytes());
        let _ = io::stdout().flush();
    }
}
