//! A command whose reader has gone, as in `status | head`.

use std::fs::File;
use std::process::Command;

use super::builds::{Build, Release};
use super::cluster::Cluster;
use crate::support::run;

fn unheard(mut command: Command) -> Option<i32> {
    let (_, writer) = std::io::pipe().unwrap();
    command.stdout(writer.try_clone().unwrap()).stderr(writer);
    command.status().unwrap().code()
}

#[test]
fn a_command_that_nobody_hears_does_its_work_and_keeps_its_status() {
    let cluster = Cluster::start(1);
    let build = Build::new(Release::First);
    assert_eq!(unheard(cluster.deploy_command(&build, "")), Some(0));
    cluster.assert_serves(&build);
    cluster.assert_tidy();

    let package = format!(
        "package --out out --prebuilt {}",
        build.executable().display()
    );
    for (words, status) in [
        ("status all", 0),
        ("status all --json", 0),
        ("rollback all", 1),
        ("status nowhere", 2),
        ("completions bash", 0),
        ("--help", 0),
        ("no-such-command", 2),
        (&package, 0),
    ] {
        assert_eq!(unheard(cluster.kit(words)), Some(status), "{words}");
    }

    let full = File::options().write(true).open("/dev/full").unwrap();
    let ran = run(cluster.kit("status all --json").stdout(full));
    ran.exited(2).said("cannot write to stdout: No space left");
}
