//! A rollback without `--to` never goes further back than its user meant.

use std::process::Command;

use super::builds::{Build, Release};
use super::cluster::Cluster;
use crate::support::{Ran, run};

const ONLY_UNDOES: &str = "a second `rollback` goes further back";

/// Signals the kit when it is about to take this step for the first time.
fn signalled(cluster: &Cluster, mut command: Command, signal: &str, step: &str) -> Ran {
    cluster.hook(&format!(
        "[ $step != {step} ] || {{ kill -{signal} $PPID; exec sleep 100; }}"
    ));
    let ran = run(&mut command);
    cluster.hook("");
    cluster.wait_until_unlocked();
    ran
}

#[test]
#[ignore = "slow tier: many deploys"]
fn a_deploy_that_did_not_finish_is_all_that_is_undone() {
    let cluster = Cluster::start(1);
    let [first, second, third] = [Release::First; 3].map(Build::new);
    cluster.deploy(&first).exited(0);
    cluster.deploy(&second).exited(0);
    let stays = || {
        cluster.run("rollback all").exited(0).said(ONLY_UNDOES);
        cluster.assert_serves(&second);
        cluster.assert_tidy();
    };
    let deploy = || cluster.deploy_command(&third, "");

    // The first edit is the one that puts the attempt on record.
    signalled(&cluster, deploy(), "INT", "edit")
        .exited(130)
        .said("staging on 1 node")
        .said("`rollback` to undo it");
    stays();

    signalled(&cluster, deploy(), "INT", "inspect")
        .exited(130)
        .said("interrupted: this run changed no function");
    let status = cluster.run("status all").exited(0);
    status.said("the last deploy did not finish");
    stays();

    assert_eq!(
        signalled(&cluster, deploy(), "KILL", "digests").status,
        None
    );
    // A refusal in between does not wipe that out.
    let breaking = Build::new(Release::Reshaped);
    cluster.deploy(&breaking).exited(1).said("--allow-breaking");
    stays();

    cluster.hook(r#"if [ $step = upload ]; then head -c 9 | "$@"; exit; fi"#);
    cluster.deploy(&third).exited(1).said("n0 was not switched");
    stays();

    // A deploy that succeeds leaves nothing to undo, and so does one that is refused.
    signalled(&cluster, deploy(), "INT", "inspect").exited(130);
    cluster.deploy(&second).exited(0).said("nothing to do");
    cluster.deploy(&breaking).exited(1).said("--allow-breaking");
    let ran = cluster.run("rollback all").exited(0);
    assert!(!ran.stdout.contains(ONLY_UNDOES), "{}", ran.stdout);
    cluster.assert_serves(&first);

    // A build that was rolled back is not the way back.
    cluster.deploy(&third).exited(0);
    cluster.run("rollback all").exited(0);
    cluster.assert_serves(&first);
}

#[test]
#[ignore = "slow tier: many deploys"]
fn no_node_goes_back_more_than_one_step() {
    let cluster = Cluster::start(1);
    let [first, second, third, by_hand] = [Release::First; 4].map(Build::new);
    for build in [&first, &second, &third] {
        cluster.deploy(build).exited(0);
    }

    cluster.install_by_hand(&by_hand);
    cluster.run("rollback all").exited(0);
    cluster.assert_serves(&third);

    cluster.hook(r#"[ -z "$is_switch" ] || { kill -INT $PPID; exec sleep 100; }"#);
    let ran = cluster.run(&format!("rollback all --to {}", first.hash));
    ran.exited(130)
        .said(&format!("run `rollback --to {}` to finish", first.hash));
    cluster.hook("");
    let ran = cluster.run("rollback all").exited(1);
    ran.said("is more than one step back");
    cluster.assert_serves(&third);
}
