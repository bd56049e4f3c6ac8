//! Statements from a prompt, or from a pipe or file.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};

use anyhow::{Context, Result};
use console::Term;
use rustyline::error::ReadlineError;
use rustyline::{DefaultEditor, ExternalPrinter};

use crate::system::interrupt::Cleanup;
use crate::work::sql::lexing;

const PROMPT: &str = "sql> ";
const CONTINUATION: &str = "...> ";

pub struct Input {
    terminal: Option<Terminal>,
    ready: VecDeque<String>,
    /// The start of a piped statement.
    pending: String,
    ended: bool,
    had_statement: bool,
}

struct Terminal {
    editor: DefaultEditor,
    _restore_modes: Cleanup,
}

/// Prints from another thread without spoiling what is being typed.
pub struct Printer(Option<Box<dyn ExternalPrinter + Send>>);

impl Input {
    pub fn open() -> Result<(Self, Printer)> {
        let mut terminal = io::stdin().is_terminal().then(Terminal::open).transpose()?;
        let printer = terminal.as_mut().and_then(|terminal| {
            let printer = terminal.editor.create_external_printer().ok()?;
            Some(Box::new(printer) as _)
        });
        let input = Self {
            terminal,
            ready: VecDeque::new(),
            pending: String::new(),
            ended: false,
            had_statement: false,
        };
        Ok((input, Printer(printer)))
    }

    pub fn is_terminal(&self) -> bool {
        self.terminal.is_some()
    }

    /// Whether nobody is there to type, as in a background job.
    pub fn was_absent(&self) -> bool {
        !self.is_terminal() && !self.had_statement
    }

    pub fn next_statement(&mut self) -> Result<Option<String>> {
        while self.ready.is_empty() && !self.ended {
            self.read_more()?;
        }
        self.had_statement |= !self.ready.is_empty();
        let is_exit = |statement: &String| matches!(statement.trim(), "exit" | "quit" | "\\q");
        Ok(self.ready.pop_front().filter(|next| !is_exit(next)))
    }

    fn read_more(&mut self) -> Result<()> {
        let text = match &mut self.terminal {
            Some(terminal) => terminal.read_entry()?,
            None => io::stdin()
                .lines()
                .next()
                .transpose()
                .context("cannot read SQL from standard input")?,
        };
        self.ended = text.is_none();
        let text = text.unwrap_or_default();
        self.pending += text.trim_start_matches('\u{feff}');
        self.pending.push('\n');
        let length = match self.ended || self.is_terminal() {
            true => self.pending.len(),
            false if text.contains(';') => lexing::terminated_length(&self.pending),
            false => 0,
        };
        for statement in lexing::split(&self.pending[..length]) {
            self.ready.push_back(statement.sql.to_owned());
        }
        self.pending.drain(..length);
        Ok(())
    }
}

impl Terminal {
    fn open() -> Result<Self> {
        // A signal ends the process while the editor has the terminal in raw mode.
        let modes = duct::cmd!("stty", "-g").stderr_null().read();
        let restore = Cleanup::new(move || {
            if let Ok(modes) = modes {
                let _ = duct::cmd!("stty", modes).stderr_null().run();
            }
        });
        Ok(Self {
            editor: DefaultEditor::new()?,
            _restore_modes: restore,
        })
    }

    /// Enter sends the text, unless something in it is open or the line ends with a backslash.
    fn read_entry(&mut self) -> Result<Option<String>> {
        let mut entry = String::new();
        let mut was_interrupted = false;
        loop {
            let prompt = match entry.is_empty() {
                true => PROMPT,
                false => CONTINUATION,
            };
            match self.editor.readline(prompt) {
                Ok(line) => {
                    was_interrupted = false;
                    let continued = line.strip_suffix('\\');
                    entry += continued.unwrap_or(&line);
                    if continued.is_none() && !lexing::is_unfinished(&entry) {
                        self.editor.add_history_entry(&entry)?;
                        return Ok(Some(entry));
                    }
                    entry.push('\n');
                }
                Err(ReadlineError::Interrupted) if !was_interrupted => {
                    was_interrupted = true;
                    entry.clear();
                    eprintln!("Ctrl-C again, or Ctrl-D, stops the server");
                }
                Err(ReadlineError::Interrupted | ReadlineError::Eof) => return Ok(None),
                Err(error) => return Err(error).context("cannot read from the terminal"),
            }
        }
    }
}

impl Printer {
    /// Makes room for cargo, which writes to the terminal itself. The next `print` redraws.
    pub fn hide_prompt(&self) {
        if self.0.is_some() {
            let _ = Term::stdout().clear_line();
        }
    }

    pub fn print(&mut self, lines: String) {
        match &mut self.0 {
            _ if lines.is_empty() => {}
            Some(printer) => drop(printer.print(lines)),
            None => eprint!("{lines}"),
        }
    }
}
