//! Child processes that never outlive the kit, nor do their own children.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::system::interrupt::{self, Cleanup};
use crate::system::wording;

/// Leads the group, and ends it when the kit dies without cleaning up: its stdin then closes with
/// no line written. While it is unreaped, the group's id cannot pass to another process.
const WATCHER: &str = r#"
read -r released && exit
trap '' TERM
kill -TERM 0
sleep 1
[ -z "$1" ] || rm -rf -- "$1"
kill -KILL 0
"#;

/// A process in a group of its own. Dropping it kills the group.
pub struct Supervised {
    members: Arc<Mutex<Members>>,
    kill: Cleanup,
}

struct Members {
    watcher: Child,
    child: Child,
}

impl Supervised {
    /// `scratch` is a directory that the process works in, to remove if the kit is killed.
    pub fn spawn(command: &mut Command, scratch: Option<&Path>) -> Result<Self> {
        let mut watcher = Command::new("/bin/sh")
            .args(["-c", WATCHER, "clickhouse-udf-watcher"])
            .args(scratch)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot start /bin/sh")?;
        let group = Pid::from_child(&watcher);
        let child = match command.process_group(group.as_raw_pid()).spawn() {
            Ok(child) => child,
            Err(error) => {
                let _ = watcher.kill().and_then(|()| watcher.wait());
                let program = command.get_program().display();
                return Err(error).with_context(|| format!("cannot start {program}"));
            }
        };
        let members = Arc::new(Mutex::new(Members { watcher, child }));
        let doomed = members.clone();
        let kill = Cleanup::new(move || {
            let _ = kill_process_group(group, Signal::KILL);
            let mut members = lock(&doomed);
            let _ = members.child.wait();
            let _ = members.watcher.wait();
        });
        Ok(Self { members, kill })
    }

    pub fn id(&self) -> u32 {
        lock(&self.members).child.id()
    }

    pub fn take_stdin(&self) -> Option<ChildStdin> {
        lock(&self.members).child.stdin.take()
    }

    pub fn take_stdout(&self) -> Option<ChildStdout> {
        lock(&self.members).child.stdout.take()
    }

    pub fn exit_status(&self) -> Result<Option<ExitStatus>> {
        Ok(lock(&self.members).child.try_wait()?)
    }

    pub fn wait(&self) -> Result<ExitStatus> {
        let status = lock(&self.members).child.wait()?;
        interrupt::wait_if_interrupted();
        Ok(status)
    }

    /// Lets the process run on after the kit has ended.
    pub fn release(self) -> Result<()> {
        self.kill.cancel();
        let mut members = lock(&self.members);
        if let Some(mut stdin) = members.watcher.stdin.take() {
            writeln!(stdin)?;
        }
        members.watcher.wait()?;
        Ok(())
    }
}

/// Runs a command to its end, passing on each line of its stdout and stderr as it comes.
pub fn run_merged(
    mut command: Command,
    mut on_line: impl FnMut(&str),
) -> Result<(ExitStatus, String)> {
    let (reader, writer) = std::io::pipe()?;
    let child = Supervised::spawn(command.stdout(writer.try_clone()?).stderr(writer), None)?;
    // The command holds the pipe's writing ends.
    drop(command);
    let mut output = String::new();
    for line in BufReader::new(reader).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        on_line(&line);
        output.push_str(&line);
        output.push('\n');
    }
    Ok((child.wait()?, output))
}

/// What a short command prints. If it fails, the error ends with that.
pub fn output_of(
    directory: &Path,
    program: impl AsRef<OsStr>,
    arguments: &[impl AsRef<OsStr>],
) -> Result<String> {
    let name = program.as_ref().display();
    let output = Command::new(&program)
        .args(arguments)
        .current_dir(directory)
        .output()
        .with_context(|| format!("cannot start {name}"))?;
    let complaint = wording::last_lines(&String::from_utf8_lossy(&output.stderr), 10);
    ensure!(output.status.success(), "{name} failed:{complaint}");
    Ok(String::from_utf8_lossy(&output.stdout)
        .trim_end()
        .to_owned())
}

fn lock(members: &Mutex<Members>) -> MutexGuard<'_, Members> {
    members.lock().unwrap_or_else(PoisonError::into_inner)
}
