//! The kit without a compile: the release workflow's wheel, and its archive for `cargo binstall`.

use std::fs;
use std::net::{SocketAddr, TcpListener};

use super::install::{SNAPSHOT, documented};
use super::{Home, quoted};
use crate::support::{repository, run, write};
use crate::workflows::Steps;

const TARGET: &str = "x86_64-unknown-linux-gnu";

/// Unoptimized, so that all but `main` is compiled already.
fn release(home: &Home) {
    which::which("maturin").expect("maturin is not on PATH: run .ci/install, and source .ci/env");
    let steps = Steps::of("release.yml");
    let (server, name) = SNAPSHOT.url.rsplit_once('/').unwrap();
    for step in ["Build the wheel", "Archive its program for cargo binstall"] {
        run(home
            .command(repository(), "bash")
            .args(["-ec", steps.script("kit", step)])
            .env("CARGO_TARGET_DIR", home.path("runner/target"))
            .env("FLAGS", "--compression-method stored")
            .env("GITHUB_REPOSITORY", name)
            .env("GITHUB_SERVER_URL", server)
            .env("GITHUB_SHA", &SNAPSHOT.commit)
            .env("RUNNER_TEMP", home.path("runner"))
            .env("TARGET", TARGET))
        .exited(0);
    }
}

#[test]
#[ignore = "slow tier: builds the wheel and a project"]
fn the_wheel_runs_the_main_job_and_the_archive_has_the_same_program() {
    let home = Home::new("wheel");
    release(&home);
    let downloads = quoted(home.path("runner/dist"));
    let install = documented("pip install").replace("DIR", &downloads);
    home.shell(".", &format!("python3 -m venv .\n{install}"));

    let ran = (home.shell(".", "cargo udf new shop && cd shop && cargo udf test-dbt"))
        .said("ok   orders (1 step, 1 dbt test");
    for absent in ["Compiling clickhouse-udf-kit", "Cargo.lock pins"] {
        assert!(!ran.stderr.contains(absent), "{}", ran.stderr);
    }
    let read = |path: &str| fs::read_to_string(home.path(path)).unwrap();
    assert!(read("shop/Cargo.toml").contains(&SNAPSHOT.sdk_dependency()));

    // Only the driver can try a TCP address.
    run(home
        .command("shop", "cargo")
        .args(["udf", "test-sql", "--engine", "docker"])
        .env("DOCKER_HOST", format!("tcp://{}", hanging_up())))
    .exited(2)
    .said("Docker does not answer");

    let moved_on = read("shop/Cargo.lock").replace(&SNAPSHOT.commit, &"a".repeat(40));
    write(home.path("shop/Cargo.lock"), moved_on);
    run(home
        .command("shop", "cargo")
        .args(["udf", "test-sql", "absent"]))
    .said(&format!("from commit {:.12}, and", SNAPSHOT.commit))
    .said("from commit aaaaaaaaaaaa: `cargo xtask` runs");

    the_archive_is_where_binstall_is_told_to_look(&home);
}

/// An address on loopback that closes every connection.
fn hanging_up() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    address
}

fn the_archive_is_where_binstall_is_told_to_look(home: &Home) {
    let fill = |template: &str| {
        (template.replace("{ name }", env!("CARGO_PKG_NAME")))
            .replace("{ target }", TARGET)
            .replace("{ bin }", "cargo-udf")
    };
    let command = shell_words::split(&documented("cargo binstall")).unwrap();
    let url = command
        .iter()
        .skip_while(|word| *word != "--pkg-url")
        .nth(1);
    let archive = fill(url.unwrap().rsplit('/').next().unwrap());
    let manifest: toml::Table = include_str!("../../../Cargo.toml").parse().unwrap();
    let program = fill(
        manifest["package"]["metadata"]["binstall"]["bin-dir"]
            .as_str()
            .unwrap(),
    );
    home.shell(".", &format!("tar -xzf runner/dist/{archive}"));
    home.shell(
        ".",
        &format!("test -x {program} && cmp {program} bin/cargo-udf"),
    );
}
