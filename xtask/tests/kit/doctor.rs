//! `doctor`, on machines made of a few scripts on an otherwise empty `PATH`.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::process::Command;

use tempfile::{TempDir, tempdir};

use crate::support::{Ran, kit, repository, run, write};

struct Machine(TempDir);

impl Machine {
    fn with(tools: &[(&str, &str)]) -> Self {
        let directory = tempdir().unwrap();
        for (name, script) in tools {
            let path = directory.path().join("bin").join(name);
            write(&path, format!("#!/bin/sh\n{script}\n"));
            fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
        }
        Self(directory)
    }

    fn command(&self) -> Command {
        let mut command = kit(self.0.path());
        let socket = format!("unix://{}/docker.sock", self.0.path().display());
        command.arg("doctor").env("DOCKER_HOST", socket);
        command
    }

    fn doctor(&self) -> Ran {
        run(self
            .command()
            .env("PATH", self.0.path().join("bin"))
            .env_remove("RUSTC")
            .env_remove("CLICKHOUSE_UDF_PYTHON"))
    }
}

#[test]
fn this_machine_and_this_project_are_in_order() {
    run(Machine::with(&[]).command().current_dir(repository()))
        .exited(0)
        .said("ok     Rust     rustc 1.")
        .said("ok     Python   Python 3.")
        .said("ok     project  clickhouse-udf in ")
        .said("absent Docker   needed only for --engine docker");
}

#[test]
#[cfg(target_os = "linux")]
fn a_bare_machine_is_told_what_to_run() {
    let ran = (Machine::with(&[]).doctor().exited(1))
        .said("FAILED Rust     cargo is not on PATH: run `curl")
        .said("`sudo apt install gcc libc6-dev`")
        .said("`sudo apt install python3-venv`")
        .said("`sudo apt install docker.io`")
        .said("https://nixos.org/nix/install");
    assert!(!ran.stdout.contains("project"), "{}", ran.stdout);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn tools_that_are_there_but_fall_short_are_named() {
    let rustc = "case $* in
        --version) echo rustc 1.9.0 ;;
        *sysroot) echo /no/such/sysroot ;;
        *) echo host: x86_64-unknown-linux-gnu ;;
        esac";
    let python = "case $* in *ensurepip*) exit 1 ;; *) echo Python 3.12.1 ;; esac";
    let machine = Machine::with(&[
        ("cargo", ""),
        ("cc", "echo libc.a"),
        ("dnf", ""),
        ("docker", ""),
        ("nix", "[ $1 = --version ] && echo nix 2.8"),
        ("python3", python),
        ("rustc", rustc),
    ]);
    (machine.doctor().exited(1))
        .said("rustc 1.9.0 is older than")
        .said("`rustup update`")
        .said("no static C library to link the functions with: run `sudo dnf install gcc glibc-static`")
        .said("Python 3.12.1 cannot make virtual environments")
        .said("`unset DOCKER_HOST`")
        .said("nix 2.8 has flakes turned off")
        .said("`rustup target add aarch64-unknown-linux-gnu`")
        .said("gcc-aarch64-linux-gnu");
}

#[test]
fn a_daemon_without_the_projects_image_gives_the_pull() {
    let machine = Machine::with(&[]);
    let settings = "[workspace.metadata.clickhouse-udf]\nclickhouse = \"25.8\"\n";
    write(machine.0.path().join("Cargo.toml"), settings);
    let daemon = UnixListener::bind(machine.0.path().join("docker.sock")).unwrap();
    std::thread::spawn(move || {
        for mut stream in daemon.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let status = if request.contains("/images/") {
                404
            } else {
                200
            };
            let headers = "connection: close\r\ncontent-length: 0";
            write!(stream, "HTTP/1.1 {status} \r\n{headers}\r\n\r\n").unwrap();
        }
    });
    (machine.doctor())
        .said("ok     Docker   answers")
        .said("`docker pull clickhouse/clickhouse-server:25.8`");
}

#[test]
fn a_mistyped_setting_fails_and_the_rest_is_still_checked() {
    let machine = Machine::with(&[]);
    let settings = "[workspace.metadata.clickhouse-udf]\ndbt-dri = \"analytics\"\n";
    write(machine.0.path().join("Cargo.toml"), settings);
    run(&mut machine.command())
        .exited(1)
        .said("ok     Rust")
        .said("FAILED project")
        .said("dbt-dri");
}
