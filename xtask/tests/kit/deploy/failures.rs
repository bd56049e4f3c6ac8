//! A rollout that goes wrong after the checks.

use std::fs;

use super::builds::{Build, Release};
use super::cluster::Cluster;
use crate::support::write;

#[test]
fn a_build_that_a_node_cannot_serve_switches_no_node() {
    let cluster = Cluster::start(2);
    let [first, second] = [Release::First; 2].map(Build::new);
    cluster.deploy(&first).exited(0);
    let fails = |build: &Build, reason: &str| {
        let ran = cluster
            .deploy(build)
            .exited(1)
            .said(reason)
            .said("n0 was not switched\n");
        assert!(!ran.stderr.contains("switching"), "{}", ran.stderr);
        cluster.assert_serves(&first);
        cluster.assert_tidy_after_failure();
        assert_eq!(cluster.binaries(), [first.hash.as_str()]);
    };

    cluster.hook(r#"if [ $node$step = n1upload ]; then head -c 1000 | "$@"; exit; fi"#);
    fails(&second, "what arrived is damaged");
    cluster.hook("");
    let bad_type = Build::new(Release::Grown).replacing("is_exact Bool", "is_exact Boolish");
    fails(&bad_type, "did not load div_ten: Code: 50");
}

#[test]
fn a_failed_switch_returns_the_switched_nodes() {
    let cluster = Cluster::start(3);
    let [first, second] = [Release::First, Release::Grown].map(Build::new);
    // The binary goes bad between its trial and the switch.
    let spoil = |build: &Build| {
        let binary = cluster.nodes[1].scripts_dir().join(build.file_name());
        cluster.hook(&format!(
            "[ $node$is_switch != n1yes ] || rm -f '{}'",
            binary.display()
        ));
    };
    spoil(&first);
    cluster
        .deploy(&first)
        .exited(1)
        .said("n0 is back on what it had");
    assert!(cluster.nodes[0].client().text("SELECT double(1)").is_err());

    cluster.hook("");
    cluster.deploy(&first).exited(0);
    spoil(&second);
    let ran = cluster.deploy(&second).exited(1).said("error: node n1: ");
    ran.said("n0 is back on what it had\n  n1 is back on what it had\n  n2 was not switched");
    cluster.assert_serves(&first);
    cluster.assert_tidy_after_failure();
    assert_eq!(
        cluster.status()["nodes"][0]["history"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
#[ignore = "slow tier: many deploys"]
fn a_node_lost_in_its_switch_is_rolled_back_later() {
    let cluster = Cluster::start(2);
    let [oldest, first, second] = [Release::First; 3].map(Build::new);
    cluster.deploy(&oldest).exited(0);
    cluster.deploy(&first).exited(0);
    cluster.hook(
        r#"if [ $node = n1 ] && [ -e lost ]; then exit 255; fi
           if [ $node$is_switch = n1yes ]; then "$@" >/dev/null; touch lost; exit 255; fi"#,
    );
    let ran = cluster.deploy_with(&second, "--wait 1").exited(1);
    ran.said("n0 is back on what it had")
        .said("n1 may have the new build");

    cluster.hook("");
    cluster
        .run("status all")
        .said(&format!("the deploy of {} is unfinished", second.hash));
    cluster.run("rollback all").exited(0);
    cluster.assert_serves(&first);
    cluster.assert_tidy();
}

#[test]
#[ignore = "slow tier: many deploys"]
fn a_damaged_binary_is_not_rolled_back_to_and_a_deploy_mends_it() {
    let cluster = Cluster::start(1);
    let scripts = cluster.nodes[0].scripts_dir();
    let [first, second] = [Release::First; 2].map(Build::new);
    cluster.deploy(&first).exited(0);
    cluster.deploy(&second).exited(0);
    fs::remove_file(scripts.join(first.file_name())).unwrap();
    write(scripts.join(first.file_name()), "damaged");
    cluster
        .run("rollback all")
        .exited(1)
        .said("is missing or damaged");
    cluster.assert_serves(&second);

    fs::remove_file(scripts.join(second.file_name())).unwrap();
    cluster.run("status all").exited(1).said("n0  broken");
    cluster.deploy(&second).exited(0);
    cluster.assert_serves(&second);

    let xml = cluster.nodes[0].functions_dir().join("sample_function.xml");
    write(&xml, "<functions><torn");
    // The time that it has now may be the one that the last deploy gave it.
    fs::File::open(xml)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    cluster.sql("SYSTEM RELOAD FUNCTIONS");
    cluster
        .run("status all")
        .exited(1)
        .said("nothing of it is loaded");
    cluster.deploy(&first).exited(0);
    cluster.run("rollback all").exited(0);
    cluster.assert_serves(&second);
}
