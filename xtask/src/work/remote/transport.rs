//! Runs a shell script on a node: here, through ssh, or behind an exec prefix.

use std::fs::File;
use std::io::{self, PipeWriter, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::no_answer::NoAnswer;
use crate::system::interrupt;
use crate::system::process::Supervised;

const BEGIN: &str = "clickhouse-udf-begin";
const END: &str = "clickhouse-udf-end";
/// A prompt could not be answered: ssh runs outside the terminal's process group.
const SSH_OPTIONS: [&str; 4] = [
    "-T",
    "-oBatchMode=yes",
    "-oConnectTimeout=15",
    "-oServerAliveInterval=10",
];

#[derive(Clone)]
pub enum Route {
    Local,
    /// The arguments of `ssh`.
    Ssh(Vec<String>),
    /// A command that runs the words after it on the node.
    Exec(Vec<String>),
}

#[derive(Clone)]
pub struct Transport {
    /// It prints fields that end in NUL: `BEGIN`, its answer, `END` and its exit status.
    pub script: &'static str,
    pub route: Route,
    /// The variable with the password for SQL, which no child needs.
    pub password_variable: String,
}

/// A step under way. Its output goes to files, which a process that it leaves behind, such as
/// ssh's connection master, cannot hold open against us.
pub struct Running {
    process: Supervised,
    program: String,
    stdout: File,
    stderr: File,
}

impl Transport {
    /// The fields that the step printed.
    pub fn run(&self, arguments: &[&str], input: &[u8], timeout: Duration) -> Result<Vec<String>> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        self.start(arguments, stdin.into())?
            .wait(timeout, |_| false)
    }

    /// With the step's stdin.
    pub fn start_piped(&self, arguments: &[&str]) -> Result<(Running, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        Ok((self.start(arguments, reader.into())?, writer))
    }

    fn start(&self, arguments: &[&str], stdin: OwnedFd) -> Result<Running> {
        interrupt::wait_if_interrupted();
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let words = self.words(arguments);
        let command = duct::cmd(&words[0], &words[1..])
            .env_remove(&self.password_variable)
            .stdin_file(stdin)
            .stdout_file(stdout.try_clone()?)
            .stderr_file(stderr.try_clone()?);
        Ok(Running {
            process: Supervised::spawn(command, None)?,
            program: words[0].clone(),
            stdout,
            stderr,
        })
    }

    fn words(&self, arguments: &[&str]) -> Vec<String> {
        let shell = ["sh", "-c", self.script, "clickhouse-udf"];
        let shell = shell.iter().chain(arguments).map(|word| (*word).to_owned());
        match &self.route {
            Route::Local => shell.collect(),
            Route::Exec(prefix) => prefix.iter().cloned().chain(shell).collect(),
            // ssh hands one line to the login shell.
            Route::Ssh(destination) => ["ssh"]
                .into_iter()
                .chain(SSH_OPTIONS)
                .map(str::to_owned)
                .chain(destination.iter().cloned())
                .chain([shell_words::join(shell)])
                .collect(),
        }
    }
}

impl Running {
    pub fn has_ended(&self) -> bool {
        !matches!(self.process.exit_status(), Ok(None))
    }

    /// Waits until the step ends, or has printed enough.
    pub fn wait(
        &self,
        timeout: Duration,
        is_enough: impl Fn(&[String]) -> bool,
    ) -> Result<Vec<String>> {
        let start = Instant::now();
        loop {
            let has_ended = self.has_ended();
            let fields = self.fields()?;
            if has_ended {
                return self.conclude(fields);
            }
            if is_enough(&fields) {
                return Ok(fields);
            }
            if start.elapsed() > timeout {
                let (program, seconds) = (&self.program, timeout.as_secs());
                bail!(NoAnswer(format!(
                    "`{program}` did not finish in {seconds} s"
                )));
            }
            let pause = start.elapsed() / 20;
            std::thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(50)));
        }
    }

    /// Those printed so far. Skips whatever a login script printed first.
    pub fn fields(&self) -> Result<Vec<String>> {
        Ok(text(&self.stdout)?
            .split_inclusive('\0')
            .filter_map(|field| field.strip_suffix('\0'))
            .skip_while(|field| *field != BEGIN)
            .skip(1)
            .map(str::to_owned)
            .collect())
    }

    fn conclude(&self, mut fields: Vec<String>) -> Result<Vec<String>> {
        let stderr = text(&self.stderr)?;
        let lines: Vec<&str> = stderr.lines().filter(|line| !line.is_empty()).collect();
        let complaint = lines[lines.len().saturating_sub(5)..].join("; ");
        match &fields[..] {
            [.., end, status] if end == END && status == "0" => {
                fields.truncate(fields.len() - 2);
                Ok(fields)
            }
            [.., end, _] if end == END => bail!(complaint),
            _ => {
                let status = self.process.exit_status()?.unwrap_or_default();
                let program = &self.program;
                let message = format!("no shell answered through `{program}` ({status})");
                bail!(NoAnswer(match complaint.is_empty() {
                    true => message,
                    false => format!("{message}: {complaint}"),
                }))
            }
        }
    }
}

/// Leaves alone the file's position, which the writer shares.
fn text(file: &File) -> Result<String> {
    let mut bytes = vec![0; file.metadata()?.len().try_into()?];
    file.read_exact_at(&mut bytes, 0)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
