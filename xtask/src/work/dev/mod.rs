//! A server that follows the source, and a prompt to query it.

mod input;
mod reloader;
mod sources;

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use input::{Input, Printer};
pub use reloader::Reloader;

use crate::commands::Outcome;
use crate::commands::ui;
use crate::system::files::{self, Scratch};
use crate::system::{interrupt, notice};
use crate::work::engine::Server;
use crate::work::engine::worker_files::PrintedTail;
use crate::work::sql::client::{Client, ServerError};
use crate::work::testing::fixture::{self, Protos};

const POLL_INTERVAL: Duration = Duration::from_millis(150);
/// Looking at the workers' output costs a query, so it is done on every few polls.
const POLLS_PER_OUTPUT_CHECK: u32 = 4;
/// The longest that ClickHouse allows by default.
const SESSION_TIMEOUT_SECONDS: u32 = 3600;

/// What the prompt and the background thread take turns at.
struct Shared<'a> {
    server: &'a Server,
    reloader: Reloader<'a>,
    printed: PrintedTail,
}

/// Serves until the input ends. The outcome is a failure when a piped statement failed.
pub fn serve(server: &Server, reloader: Reloader<'_>) -> Result<Outcome> {
    let project = reloader.project();
    let (mut input, printer) = Input::open()?;
    let shared = Mutex::new(Shared {
        server,
        reloader,
        printed: PrintedTail::default(),
    });
    let session = server
        .client()
        .with("session_id", "prompt")
        .with("session_timeout", SESSION_TIMEOUT_SECONDS)
        .with("default_format", "PrettyCompactMonoBlock")
        .with(
            "output_format_pretty_color",
            u8::from(console::colors_enabled()),
        );

    std::thread::scope(|scope| {
        let (_running, stopped) = mpsc::channel::<()>();
        let shared = &shared;
        let background = scope.spawn(move || follow(shared, printer, &stopped));
        let mut outcome = Outcome::Success;
        while let Some(statement) = input.next_statement()? {
            let mut shared = lock(shared);
            // A query typed just after a save gets the new build's answer.
            if let Some(news) = shared.reloader.refresh(server, || ()) {
                eprint!("{news}");
            }
            // The schemas may have been edited since the last statement.
            let answer = match fixture::encode_cells_in(&statement, &Protos::of(project)) {
                Ok(query) => ask(&session, &query)?,
                Err(error) => Err(error),
            };
            eprint!("{}", shared.new_output()?);
            match answer {
                Ok(table) => print!("{}", String::from_utf8_lossy(&table)),
                Err(error) => {
                    ui::error(&error);
                    if !input.is_terminal() {
                        outcome = Outcome::Failure;
                    }
                }
            }
        }
        if input.was_absent() {
            notice::progress("there is no input: serving until interrupted");
            background.join().expect("the background thread panicked")?;
        }
        Ok(outcome)
    })
}

/// Puts the arguments of `clickhouse_connect.get_client` in a private file.
pub fn write_connection(client: &Client, scratch: &Scratch) -> Result<PathBuf> {
    let arguments = json!({
        "host": client.url().host_str(),
        "port": client.url().port_or_known_default(),
        "username": client.user(),
        "password": client.password(),
    });
    let path = scratch.path().join("connection.json");
    files::replace(&path, format!("{arguments:#}\n").as_bytes(), files::PRIVATE)?;
    Ok(path)
}

/// The outer error is about reaching the server, and the inner one is its answer.
fn ask(session: &Client, query: &str) -> Result<Result<Vec<u8>>> {
    match session.bytes(query) {
        Err(error) if !error.is::<ServerError>() => Err(error),
        answer => Ok(answer),
    }
}

/// Reloads on save and shows what other clients' calls print, until told to stop or the server does.
fn follow(
    shared: &Mutex<Shared<'_>>,
    mut printer: Printer,
    stopped: &mpsc::Receiver<()>,
) -> Result<()> {
    let mut polls = 0;
    while stopped.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        interrupt::wait_if_interrupted();
        polls = (polls + 1) % POLLS_PER_OUTPUT_CHECK;
        let mut shared = lock(shared);
        let server = shared.server;
        let news = shared.reloader.refresh(server, || printer.hide_prompt());
        let mut news = news.unwrap_or_default();
        if polls == 0 {
            news += &shared.new_output()?;
        }
        // Printing waits for the prompt, which may be waiting for the lock.
        drop(shared);
        printer.print(news);
    }
    Ok(())
}

impl Shared<'_> {
    fn new_output(&mut self) -> Result<String> {
        self.printed.read(self.server.client())
    }
}

fn lock<'a, 'b>(shared: &'a Mutex<Shared<'b>>) -> MutexGuard<'a, Shared<'b>> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
