//! One deploy at a time, and no lock for ever.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, kill_process};

use super::builds::{Build, Release};
use super::cluster::{Cluster, LOCK};
use crate::support::{Ran, wait_until, write};

/// A deploy that waits before its switch until the project has a file `go`.
fn paused_deploy(cluster: &Cluster, build: &Build) -> Child {
    cluster.hook(
        r#"if [ -n "$is_switch" ]; then touch paused; while [ -e hook ] && [ ! -e go ]; do sleep 0.05; done; fi"#,
    );
    let mut command = cluster.deploy_command(build, "");
    command.env("GITHUB_ACTOR", "the first");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the deploy pauses", || {
        assert_eq!(child.try_wait().unwrap(), None);
        cluster.path("paused").exists()
    });
    fs::remove_file(cluster.path("paused")).unwrap();
    cluster.hook("");
    child
}

fn finish(cluster: &Cluster, deploy: Child) -> Ran {
    write(cluster.path("go"), "");
    deploy.wait_with_output().unwrap().into()
}

/// The claim that has the lock, and the process that holds it.
fn holder(cluster: &Cluster) -> (PathBuf, Pid) {
    let [claim] = cluster.claims().try_into().unwrap();
    let text = fs::read_to_string(&claim).unwrap();
    (
        claim,
        Pid::from_raw(text.split(' ').next().unwrap().parse().unwrap()).unwrap(),
    )
}

fn let_run_out(claim: &Path) {
    let long_ago = SystemTime::now() - Duration::from_secs(120);
    File::open(claim).unwrap().set_modified(long_ago).unwrap();
}

/// Starts three deploys at once, each of which stops at the gate if it gets the lock. Just one does.
pub fn race(cluster: &Cluster, mut deploy: Command) {
    deploy.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut racers = [(); 3].map(|()| deploy.spawn().unwrap());
    let at_the_gate =
        || fs::read_to_string(cluster.path("reached")).map_or(0, |it| it.lines().count());
    wait_until("each has the lock or has given up", || {
        let ended = racers.iter_mut().filter_map(|it| it.try_wait().unwrap());
        ended.count() + at_the_gate() >= 3
    });
    let holders = at_the_gate();
    fs::remove_file(cluster.path("gate")).unwrap();
    let ran = racers.map(|it| Ran::from(it.wait_with_output().unwrap()));
    let refused = ran
        .iter()
        .filter(|it| it.stderr.contains("another deploy is running"));
    assert_eq!((holders, refused.count()), (1, 2));
}

#[test]
fn of_runs_that_find_a_lock_run_out_just_one_takes_it() {
    let cluster = Cluster::start(1);
    let (build, dead) = (
        Build::new(Release::First),
        cluster.nodes[0].scripts_dir().join(format!("{LOCK}dead")),
    );
    cluster.hook(r#"[ $step != inspect ] || { echo >>reached; while [ -e gate ]; do sleep 0.05; done; exit 1; }"#);
    for _ in 0..6 {
        write(&dead, "1 elsewhere someone");
        let_run_out(&dead);
        cluster.gate();
        race(&cluster, cluster.deploy_command(&build, ""));
    }
    assert!(cluster.claims().is_empty());
}

#[test]
fn a_claim_that_is_still_being_written_holds_and_names_nobody() {
    let cluster = Cluster::start(1);
    let claim = cluster.nodes[0].scripts_dir().join(format!("{LOCK}empty"));
    write(&claim, "");
    let refused = cluster.deploy(&Build::new(Release::First));
    fs::remove_file(claim).unwrap();
    refused.exited(1).said("another deploy is running\n");
}

#[test]
fn a_second_deploy_is_refused_while_the_first_runs() {
    let cluster = Cluster::start(1);
    let [first, second] = [Release::First; 2].map(Build::new);
    let running = paused_deploy(&cluster, &first);
    cluster
        .deploy(&second)
        .exited(1)
        .said("another deploy is running, started by the first");
    cluster
        .run("rollback all")
        .exited(1)
        .said("another deploy is running");
    cluster
        .run("status all")
        .said("a deploy by the first is running");
    finish(&cluster, running).exited(0);
    cluster.assert_serves(&first);
    cluster.assert_tidy();
}

#[test]
fn a_lock_without_heartbeats_runs_out_and_its_owner_changes_nothing_more() {
    let cluster = Cluster::start(1);
    let [first, second] = [Release::First; 2].map(Build::new);
    let asleep = paused_deploy(&cluster, &first);
    // A laptop whose lid closed a while ago.
    let (claim, shell) = holder(&cluster);
    let frozen = [Pid::from_child(&asleep), shell];
    frozen
        .iter()
        .for_each(|pid| kill_process(*pid, Signal::STOP).unwrap());
    let_run_out(&claim);

    let overtaking = cluster.deploy(&second);
    frozen
        .iter()
        .for_each(|pid| kill_process(*pid, Signal::CONT).unwrap());
    finish(&cluster, asleep).exited(1).said("has lost its lock");
    overtaking.exited(0);
    cluster.assert_serves(&second);
    cluster.assert_tidy();
}

#[test]
#[ignore = "slow tier: many deploys"]
fn a_crash_of_the_lock_holder_or_ctrl_c_frees_the_node() {
    let cluster = Cluster::start(1);
    let [first, second] = [Release::First; 2].map(Build::new);
    let mut crashed = paused_deploy(&cluster, &first);
    let (_, shell) = holder(&cluster);
    kill_process(shell, Signal::KILL).unwrap();
    crashed.kill().unwrap();
    crashed.wait().unwrap();
    let process = format!("/proc/{}", shell.as_raw_pid());
    wait_until("the holder is gone", || !fs::exists(&process).unwrap());
    assert_eq!(cluster.claims().len(), 1);
    cluster.deploy(&first).exited(0);

    let interrupted = paused_deploy(&cluster, &second);
    kill_process(Pid::from_child(&interrupted), Signal::INT).unwrap();
    let ran = Ran::from(interrupted.wait_with_output().unwrap());
    ran.exited(130).said("run the same command again");
    assert!(cluster.claims().is_empty());
    cluster.assert_serves(&first);
    cluster.deploy(&second).exited(0);
    cluster.assert_tidy();
}
