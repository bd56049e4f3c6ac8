//! What the nodes keep.

use std::fs;

use super::builds::{Build, Release};
use super::cluster::{Cluster, HISTORY};
use crate::support::{wait_until, write};

fn sorted_hashes(builds: &[Build]) -> Vec<String> {
    let mut hashes: Vec<String> = builds.iter().map(|build| build.hash.clone()).collect();
    hashes.sort();
    hashes
}

#[test]
fn five_builds_stay_and_those_that_a_running_query_may_need() {
    let cluster = Cluster::start(1);
    let builds = [Release::First; 8].map(Build::new);
    cluster.deploy(&builds[0]).exited(0);
    cluster.deploy(&builds[1]).exited(0);

    // Reading a pipe holds the query up before it has started any worker.
    let gate = cluster.nodes[0].scripts_dir().join("gate");
    let closed = cluster.path("closed");
    write(&closed, "");
    let script = format!(
        "#!/bin/sh\nwhile [ -e '{}' ]; do sleep 0.05; done; echo 21\n",
        closed.display()
    );
    write(&gate, script);
    fs::set_permissions(&gate, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let client = (cluster.nodes[0].client()).with("max_threads", 1);
    let query = std::thread::spawn(move || {
        client.text(
            "SELECT double_stamped(n) FROM executable('gate', TabSeparated, 'n UInt64', \
             SETTINGS command_read_timeout = 600000)",
        )
    });
    let running = "SELECT count() FROM system.processes WHERE query LIKE 'SELECT double_stamped%' AND elapsed > 0.5";
    wait_until("the query runs", || {
        query.is_finished() || cluster.sql(running) == "1"
    });
    for build in &builds[2..7] {
        cluster.deploy(build).exited(0);
    }
    assert_eq!(cluster.binaries(), sorted_hashes(&builds[1..7]));
    fs::remove_file(closed).unwrap();
    assert_eq!(
        query.join().unwrap().unwrap(),
        format!("(42,'{}')", builds[1].hash)
    );

    cluster.deploy(&builds[7]).exited(0);
    assert_eq!(cluster.binaries(), sorted_hashes(&builds[3..]));
    assert_eq!(
        cluster.status()["nodes"][0]["history"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
}

#[test]
fn a_build_stays_while_a_tables_key_may_call_it() {
    let cluster = Cluster::start(1);
    let deterministic =
        |release| Build::new(release).replacing("<deterministic>0", "<deterministic>1");
    let builds = [Release::First; 7].map(deterministic);
    cluster.deploy(&builds[0]).exited(0);
    cluster
        .sql("CREATE TABLE keyed (n UInt64) ENGINE = MergeTree PARTITION BY double(n) ORDER BY n");
    cluster
        .sql("CREATE TABLE filled (n UInt64, m DEFAULT double(n)) ENGINE = MergeTree ORDER BY n");
    for build in &builds[1..6] {
        let ran = cluster.deploy(build).exited(0);
        ran.said("the keys or indexes of default.keyed may stay on an older build");
    }
    assert_eq!(cluster.binaries(), sorted_hashes(&builds[..6]));
    cluster.sql("INSERT INTO keyed VALUES (1)");

    cluster.sql("DROP TABLE keyed SYNC");
    cluster.deploy(&builds[6]).exited(0);
    assert_eq!(cluster.binaries(), sorted_hashes(&builds[2..]));
}

#[test]
fn a_build_that_was_rolled_back_is_not_the_way_back() {
    let cluster = Cluster::start(1);
    let [good, bad, next] = [Release::First; 3].map(Build::new);
    cluster.deploy(&good).exited(0);
    cluster.deploy(&bad).exited(0);
    cluster.run("rollback all").exited(0);
    cluster.deploy(&next).exited(0);
    cluster.run("rollback all").exited(0);
    cluster.assert_serves(&good);
}

#[test]
fn a_history_of_version_1_opens_and_a_later_one_is_left_alone() {
    let cluster = Cluster::start(1);
    let path = cluster.nodes[0].scripts_dir().join(HISTORY);
    let sample = include_str!("history-v1.json");
    write(&path, sample);
    let node = &cluster.status()["nodes"][0];
    assert_eq!(node["history"][0]["hash"], "1111111111111111");
    assert_eq!(node["history"][0]["deployed_by"], "ci");
    assert_eq!(node["history"][1]["deployed_at"], serde_json::Value::Null);
    assert_eq!(
        node["notes"][0],
        "the deploy of 2222222222222222 is unfinished"
    );

    let build = Build::new(Release::First);
    write(
        cluster.nodes[0]
            .scripts_dir()
            .join("sample-2222222222222222"),
        "abandoned",
    );
    cluster.deploy(&build).exited(0);
    assert_eq!(cluster.binaries(), [build.hash.as_str()]);
    cluster
        .run("rollback all")
        .exited(1)
        .said("sample-1111111111111111 is missing");

    for (text, reason) in [
        (
            sample.replace("\"format_version\": 1", "\"format_version\": 2"),
            "update the kit",
        ),
        (sample[..100].to_owned(), "damaged JSON"),
    ] {
        write(&path, &text);
        cluster.deploy(&build).exited(1).said(HISTORY).said(reason);
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}
