//! The three commands when all goes well.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use clickhouse_udf_kit::testing;

use super::builds::{Build, Release};
use super::cluster::{Cluster, foreign_xml};
use crate::support::{run, write};

fn deploys_and_rolls_back(cluster: &Cluster) {
    let [first, second, third] = [Release::First, Release::Grown, Release::Grown].map(Build::new);
    cluster.run("status all").exited(0).said("no build");
    cluster
        .run("rollback all")
        .exited(1)
        .said("no finished deploy");

    let planned = cluster.deploy(&first).exited(0).stdout;
    assert!(
        planned.contains("  add    double(number UInt64) -> UInt64\n"),
        "{planned}"
    );
    assert!(
        !planned.contains("_stamped") && !planned.contains("sample_build"),
        "{planned}"
    );
    cluster.assert_serves(&first);
    cluster
        .run("rollback all")
        .exited(1)
        .said("no build from before the current one\n");

    cluster
        .deploy(&second)
        .exited(0)
        .said("pool_size 4, was default");
    assert_eq!(cluster.sql("SELECT triple(5)"), "15");
    cluster
        .deploy(&third)
        .exited(0)
        .said("every function keeps its signature and options");
    cluster
        .run("status all")
        .exited(0)
        .said(&format!("n0  {}\n", third.hash));

    run(cluster.kit("rollback all").env("GITHUB_ACTOR", "on-call")).exited(0);
    cluster.assert_serves(&second);
    assert_eq!(
        cluster.status()["nodes"][0]["history"][0]["deployed_by"],
        "on-call"
    );
    cluster.run("rollback all").exited(0).said("remove triple(");
    cluster.assert_serves(&first);
    assert!(cluster.nodes[0].client().text("SELECT triple(5)").is_err());

    cluster
        .run(&format!("rollback all --to {}", &third.hash[..8]))
        .exited(0);
    cluster.assert_serves(&third);
    cluster
        .run("rollback all --to xyz")
        .exited(1)
        .said("no node keeps a build xyz")
        .said(&first.hash);
    cluster.assert_tidy();
}

#[test]
fn builds_go_out_and_come_back() {
    deploys_and_rolls_back(&Cluster::start(2));
}

#[test]
#[ignore = "slow tier: every engine version"]
fn builds_go_out_and_come_back_on_every_version() {
    deploys_and_rolls_back(&Cluster::of_versions(&Vec::from_iter(testing::versions())));
}

#[test]
fn one_local_server_needs_no_project_and_keeps_odd_paths() {
    let cluster = Cluster::start(1);
    let node = &cluster.nodes[0];
    let elsewhere = tempfile::tempdir().unwrap();
    let (scripts, config) = (
        "-it's \"$(touch oops)\" scripts",
        "back\\slash * `config`\n",
    );
    std::os::unix::fs::symlink(node.scripts_dir(), elsewhere.path().join(scripts)).unwrap();
    std::os::unix::fs::symlink(node.functions_dir(), elsewhere.path().join(config)).unwrap();
    let local = |words: &str| {
        let mut command = cluster.kit(words);
        command
            .args([
                "--url",
                node.client().url().as_str(),
                "--config-dir",
                config,
            ])
            .arg(format!("--scripts-dir={scripts}"))
            .env("CLICKHOUSE_PASSWORD", node.client().password())
            .current_dir(elsewhere.path());
        command
    };

    let [first, second] = [Release::First; 2].map(Build::new);
    run(local("deploy").arg("--bundle").arg(first.path())).exited(0);
    run(local("deploy").arg("--prebuilt").arg(second.executable())).exited(0);
    run(&mut local("status")).exited(0).said(&second.hash);
    run(&mut local("rollback")).exited(0);
    cluster.assert_serves(&first);
    assert!(!elsewhere.path().join("oops").exists());
}

#[test]
fn a_dry_run_and_a_repeat_change_nothing() {
    let cluster = Cluster::start(1);
    let [first, second] = [Release::First, Release::Grown].map(Build::new);
    cluster
        .deploy_with(&first, "--dry-run")
        .exited(0)
        .said("add    div_ten(");
    assert!(cluster.snapshot().is_empty());

    cluster.deploy(&first).exited(0);
    let before = cluster.snapshot();
    cluster.deploy(&first).exited(0).said("nothing to do");
    cluster
        .deploy_with(&second, "--dry-run")
        .exited(0)
        .said("add    triple(");
    assert_eq!(cluster.snapshot(), before);
}

#[test]
#[ignore = "slow tier: many deploys"]
fn a_skipped_node_differs_until_it_catches_up() {
    let cluster = Cluster::start(2);
    let [first, second] = [Release::First; 2].map(Build::new);
    cluster.deploy(&first).exited(0);
    cluster.deploy_with(&second, "--skip n1").exited(0);
    cluster.run("status all").exited(1).said("the nodes differ");
    let status = cluster.status();
    assert_eq!(status["ok"], false);
    assert_eq!(status["nodes"][0]["build"], second.hash);
    assert_eq!(status["nodes"][0]["history"][1]["hash"], first.hash);
    assert_eq!(status["nodes"][1]["build"], first.hash);

    let to_second = format!("rollback all --to {}", second.hash);
    cluster
        .run(&to_second)
        .exited(1)
        .said("node n1: it does not keep build");
    let ran = cluster.deploy(&second).exited(0).said("switching n1");
    assert!(!ran.stderr.contains("switching n0"));
    assert_eq!(cluster.status()["ok"], true);

    // The server's word is enough.
    cluster.hook("[ $node != n1 ] || exit 255");
    let ran = cluster.run("status all --binary sample").exited(0);
    ran.said(&format!("n1  {}  its files are out of reach", second.hash));
}

#[test]
fn a_switch_is_seen_whatever_the_clocks_say() {
    let cluster = Cluster::start(1);
    let [first, second] = [Release::First; 2].map(Build::new);
    cluster.deploy(&first).exited(0);
    // The file is from the future, and the node's clock stands still.
    let xml = File::open(cluster.nodes[0].functions_dir().join("sample_function.xml")).unwrap();
    let future = 4_000_000_000;
    xml.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(future))
        .unwrap();
    cluster.sql("SYSTEM RELOAD FUNCTIONS");
    cluster.hook(&format!(
        r#"clock='date() {{ if [ $1 = +%s ]; then echo {future}; else command date "$@"; fi; }}'
           script=$3; shift 3
           case $step in edit) script="$clock; $script" ;; esac
           set -- sh -c "$script" "$@""#
    ));
    cluster.deploy(&second).exited(0);
    cluster.assert_serves(&second);
    cluster.run("rollback all").exited(0);
    cluster.assert_serves(&first);
}

#[test]
#[ignore = "slow tier: many deploys"]
fn other_peoples_files_and_projects_are_left_alone() {
    let cluster = Cluster::start(1);
    let node = &cluster.nodes[0];
    write(
        node.functions_dir().join("theirs_function.xml"),
        foreign_xml("theirs", "UInt64"),
    );
    write(
        node.functions_dir().join("broken_function.xml"),
        foreign_xml("broken", "NoSuchType"),
    );
    write(
        node.functions_dir().join("torn_function.xml"),
        "<functions><function>",
    );
    write(
        node.scripts_dir().join("sample-0123456789abcdef"),
        "not the kit's",
    );
    let theirs = cluster.snapshot();
    assert!(
        node.client()
            .execute("SYSTEM RELOAD FUNCTION broken")
            .is_err()
    );

    let [first, second] = [Release::First; 2].map(Build::new);
    let other_project = Build::of(Release::First, &["sample-extra"]);
    for build in [&first, &other_project, &second] {
        cluster.deploy(build).exited(0);
    }
    cluster
        .run("rollback all")
        .exited(1)
        .said("with --binary, choose from sample-extra, sample");
    cluster.run("rollback all --binary sample").exited(0);
    cluster.assert_serves(&first);
    cluster
        .run("status all --binary sample-extra")
        .exited(0)
        .said(&other_project.hash);
    let both = Build::of(Release::First, &["sample", "sample-extra"]);
    cluster.deploy(&both).exited(1).said("were deployed apart");

    assert_eq!(cluster.sql("SELECT theirs(7), halve(8)"), "7\t4");
    let now = cluster.snapshot();
    assert!(
        theirs
            .iter()
            .all(|(path, file)| now.get(path) == Some(file))
    );
}

#[test]
#[ignore = "slow tier: many deploys"]
fn several_binaries_switch_as_one_build() {
    let cluster = Cluster::start(1);
    let both = ["sample", "sample-extra"];
    let [first, moved] = [Release::First, Release::Reshaped].map(|it| Build::of(it, &both));
    cluster.deploy(&first).exited(0);
    assert_eq!(cluster.status()["nodes"][0]["build"], first.hash);

    let ran = cluster.deploy_with(&moved, "--allow-breaking").exited(0);
    assert!(!ran.stdout.contains("div_ten"), "{}", ran.stdout);
    assert_eq!(
        cluster.sql("SELECT div_ten_stamped(1).2 = sample_extra_build(0)"),
        "1"
    );

    let alone = Build::new(Release::First);
    cluster
        .deploy_with(&alone, "--allow-breaking")
        .exited(0)
        .said("remove halve(");
    let extra_xml = cluster.nodes[0]
        .functions_dir()
        .join("sample-extra_function.xml");
    assert!(!fs::exists(extra_xml).unwrap());
    cluster
        .run(&format!("rollback all --to {}", first.hash))
        .exited(0);
    assert_eq!(cluster.sql("SELECT halve(8), double(8)"), "4\t16");
    cluster
        .run("status all")
        .exited(0)
        .said(&format!("n0  {}\n", first.hash));
}

#[test]
fn an_install_by_hand_is_taken_over_and_can_be_returned_to() {
    let cluster = Cluster::start(1);
    let node = &cluster.nodes[0];
    let [by_hand, next] = [Release::First, Release::Grown].map(Build::new);
    std::os::unix::fs::symlink(by_hand.executable(), node.scripts_dir().join("sample")).unwrap();
    let xml = by_hand
        .xml()
        .replace(&by_hand.file_name(), "sample")
        .replace('\n', "\r\n");
    let installed = node.functions_dir().join("clickhouse_function.xml");
    write(&installed, format!("\u{feff}{xml}"));
    cluster.sql("SYSTEM RELOAD FUNCTIONS");

    cluster
        .deploy(&next)
        .exited(1)
        .said("clickhouse_function.xml")
        .said("install by hand, rename the file to sample_function.xml");
    fs::rename(installed, node.functions_dir().join("sample_function.xml")).unwrap();
    let ran = cluster.deploy(&next).exited(0).said("add    triple(");
    assert!(!ran.stdout.contains("add    double("), "{}", ran.stdout);
    ran.said(&format!("replaces {}", by_hand.hash));
    cluster
        .run("status all")
        .exited(0)
        .said(&format!("{}  installed by other means", by_hand.hash));
    cluster.run("rollback all").exited(0);
    cluster.assert_serves(&by_hand);
}

#[test]
#[ignore = "slow tier: many deploys"]
fn a_return_by_hand_to_a_kept_build_is_what_the_next_deploy_replaces() {
    let cluster = Cluster::start(1);
    let [first, second, third] = [Release::First; 3].map(Build::new);
    cluster.deploy(&first).exited(0);
    cluster.deploy(&second).exited(0);
    cluster.install_by_hand(&first);

    let status = cluster.run("status all").exited(0);
    status
        .said(&format!("n0  {}  ", first.hash))
        .said("can use the fast wire: deploy the same build again")
        .said(&format!("it replaced {} by other means", second.hash));
    let plan = format!("replaces {}", first.hash);
    cluster.deploy(&third).exited(0).said(&plan);
    cluster.run("rollback all").exited(0);
    cluster.assert_serves(&first);
}
