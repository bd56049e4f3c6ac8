//! The kit on a terminal, where it has colour unless `NO_COLOR` is set.

use std::process::Command;

use tempfile::tempdir;

use crate::support::{kit, run};

pub fn on_a_terminal(command: &Command) -> Command {
    const RELAY: &str =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let mut relay = Command::new("python3");
    relay
        .args(["-c", RELAY])
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap())
        .env("TERM", "xterm");
    for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
        relay.env_remove(name);
    }
    relay
}

pub fn has_colour(output: &str) -> bool {
    output.split("\x1b[").skip(1).any(|sequence| {
        let rest = sequence.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        rest.starts_with('m')
    })
}

#[test]
#[ignore = "slow tier: a long run of dbt"]
fn only_a_terminal_without_no_color_gets_colour() {
    let directory = tempdir().unwrap();
    let no_docker = format!("unix://{}/absent.sock", directory.path().display());
    for (argument, text) in [
        ("--help", "Usage:"),
        ("no-such-command", "unrecognized"),
        ("test-sql", "there is no directory"),
        ("doctor", "Python"),
    ] {
        let mut piped = kit(directory.path());
        piped.arg(argument).env_remove("CLICOLOR_FORCE");
        let (plain, mut asked) = (on_a_terminal(&piped), on_a_terminal(&piped));
        asked.env("NO_COLOR", "1");
        let coloured = [piped, plain, asked].map(|mut command| {
            let ran = run(command.env("DOCKER_HOST", &no_docker)).said(text);
            has_colour(&(ran.stdout + &ran.stderr))
        });
        assert_eq!(coloured, [false, true, false], "{argument}");
    }
}
