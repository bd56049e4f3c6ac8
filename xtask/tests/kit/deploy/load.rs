//! Switching under continuous queries and inserts.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use clickhouse_udf_kit::testing::{self, Client, Setup, TestServer};

use super::builds::{Build, Release};
use super::cluster::{Cluster, other_versions};
use crate::support::{for_long_runs, wait_until};

const ROWS_PER_INSERT: u64 = 100;
/// Without it the load takes both cores, and a long test takes several times as long.
const BREATHER: Duration = Duration::from_millis(150);
const LONGEST_LOAD: Duration = Duration::from_secs(900);

/// Ends the load, also when the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

fn repeat(stop: &AtomicBool, pause: Duration, mut work: impl FnMut(u64)) -> u64 {
    let (start, mut count) = (Instant::now(), 0);
    while !stop.load(Ordering::Relaxed) && start.elapsed() < LONGEST_LOAD {
        work(count);
        count += 1;
        std::thread::sleep(pause);
    }
    count
}

/// Runs these statements over and over during `work`, and gives the errors that they met.
pub fn failures_during(client: &Client, statements: &[&str], work: impl FnOnce()) -> Vec<String> {
    let (stop, mut failures) = (AtomicBool::new(false), Vec::new());
    let rounds = AtomicU64::new(0);
    let await_round = || {
        let before = rounds.load(Ordering::Relaxed);
        wait_until("the load has gone on", || {
            rounds.load(Ordering::Relaxed) > before
        });
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            repeat(&stop, Duration::from_millis(50), |_| {
                let errors = statements
                    .iter()
                    .filter_map(|sql| client.execute(sql).err());
                failures.extend(errors.map(|it| it.to_string()));
                rounds.fetch_add(1, Ordering::Relaxed);
            })
        });
        let _stopping = Stop(&stop);
        await_round();
        work();
        await_round();
    });
    failures
}

/// One call over many blocks, which gives the build that answered them all.
fn query(client: &Client) -> String {
    let sql = "SELECT groupUniqArray(answer.2), countIf(answer.1 != number * 2) \
               FROM (SELECT number, double_stamped(number) AS answer FROM numbers_mt(5000)) \
               SETTINGS max_block_size = 250, max_threads = 2";
    let (mut builds, wrong) = client.rows::<(Vec<String>, u64)>(sql).unwrap().remove(0);
    assert_eq!((builds.len(), wrong), (1, 0), "{builds:?}");
    builds.remove(0)
}

/// The executables of the processes that the server has started.
fn workers(server: u32) -> BTreeSet<String> {
    let is_child = |process: &fs::DirEntry| {
        fs::read_to_string(process.path().join("status"))
            .is_ok_and(|status| status.contains(&format!("\nPPid:\t{server}\n")))
    };
    (fs::read_dir("/proc").unwrap().flatten().filter(is_child))
        .map(|process| fs::read_link(process.path().join("exe")).unwrap_or("a zombie".into()))
        .map(|path| path.file_name().unwrap().to_string_lossy().into_owned())
        .collect()
}

fn switch_under_load(version: &str, switches: usize, pause: Duration) {
    let cluster = Cluster::of_version(version);
    let client = cluster.nodes[0].client();
    let mut stack = vec![Build::new(Release::First)];
    cluster.deploy(&stack[0]).exited(0);
    cluster.sql("CREATE TABLE input (n UInt64) ENGINE = Null");
    cluster.sql(
        "CREATE MATERIALIZED VIEW stored ENGINE = MergeTree ORDER BY n \
         AS SELECT n, div_ten_stamped(n) AS answer FROM input",
    );

    let stop = AtomicBool::new(false);
    let xml = cluster.nodes[0].functions_dir().join("sample_function.xml");
    let (mut moments, mut mtimes) = (Vec::new(), Vec::new());
    let (seen, queries, inserts) = std::thread::scope(|scope| {
        let queries = scope.spawn(|| {
            let mut seen = BTreeSet::new();
            let count = repeat(&stop, pause, |_| seen.extend([query(client)]));
            (seen, count)
        });
        let inserts = scope.spawn(|| {
            repeat(&stop, pause, |count| {
                let range = format!("{}, {ROWS_PER_INSERT}", count * ROWS_PER_INSERT);
                let insert = format!("INSERT INTO input SELECT * FROM numbers({range})");
                client.execute(&insert).unwrap();
            })
        });
        let stopping = Stop(&stop);
        for switch in 0..switches {
            // Three steps forward and two back, to and fro across an appended field.
            if switch % 5 < 3 {
                stack.push(Build::new([Release::Grown, Release::First][switch % 2]));
                cluster
                    .deploy_with(stack.last().unwrap(), "--allow-breaking")
                    .exited(0);
            } else {
                stack.pop();
                cluster.run("rollback all --allow-breaking").exited(0);
            }
            moments.push(Instant::now());
            mtimes.push(fs::metadata(&xml).unwrap().mtime());
            assert_eq!(query(client), stack.last().unwrap().hash);
        }
        drop(stopping);
        let (seen, queries) = queries.join().unwrap();
        (seen, queries, inserts.join().unwrap())
    });

    let rows = inserts * ROWS_PER_INSERT;
    let stored =
        "SELECT count(), uniqExact(n), countIf(answer.1.1 * 10 + answer.1.2 = n) FROM stored";
    assert_eq!(cluster.sql(stored), format!("{rows}\t{rows}\t{rows}"));
    assert!(seen.len() > 1 && cluster.sql("SELECT uniqExact(answer.2) > 1 FROM stored") == "1");
    let current = BTreeSet::from([stack.last().unwrap().file_name()]);
    wait_until("the old workers are gone", || {
        workers(cluster.nodes[0].process_id()) == current
    });
    cluster.assert_tidy();
    // However many switches fall within a second, the server can tell their files apart.
    assert!(
        mtimes.is_sorted_by(|earlier, later| earlier < later),
        "{mtimes:?}"
    );

    let in_a_second = |start: &Instant| {
        let second = *start..*start + Duration::from_secs(1);
        moments
            .iter()
            .filter(|moment| second.contains(*moment))
            .count()
    };
    println!(
        "{version}: {switches} switches, up to {} in a second, under {queries} queries and {inserts} inserts",
        moments.iter().map(in_a_second).max().unwrap()
    );
}

#[test]
#[ignore = "slow tier: many deploys"]
fn switches_under_load_fail_no_query_and_lose_no_row() {
    switch_under_load(testing::DEFAULT_VERSION, 5, Duration::ZERO);
}

#[test]
#[ignore = "slow tier: twenty switches, or as many as CLICKHOUSE_UDF_SWITCHES says"]
fn many_switches_under_load() {
    let switches = std::env::var("CLICKHOUSE_UDF_SWITCHES").map_or(20, |it| it.parse().unwrap());
    switch_under_load(testing::DEFAULT_VERSION, switches, BREATHER);
}

#[test]
#[ignore = "slow tier: the other engines"]
fn switches_under_load_on_older_engines() {
    (for_long_runs(other_versions()).into_iter())
        .for_each(|version| switch_under_load(version, 5, BREATHER));
}

#[test]
#[ignore = "slow tier: two engines under load"]
fn a_distributed_query_never_fails_across_deploys_and_rollbacks() {
    let setups = [testing::DEFAULT_VERSION; 2].map(Setup::new);
    let cluster = Cluster::of(TestServer::cluster("both", setups).unwrap());
    let builds = [Release::First, Release::Grown, Release::First].map(Build::new);
    cluster.deploy(&builds[0]).exited(0);
    // The builds that answered, one for each shard.
    let ask = |initiator: usize| {
        let sql = "SELECT groupUniqArray(double_stamped(number).2), count(), \
                       countIf(double(number) != number * 2 OR div_ten(number).1 != intDiv(number, 10)) \
                   FROM cluster('both', numbers(2000)) GROUP BY shardNum() ORDER BY shardNum() \
                   SETTINGS max_block_size = 250";
        let client = cluster.nodes[initiator].client();
        let shards = client.rows::<(Vec<String>, u64, u64)>(sql).unwrap();
        Vec::from_iter(shards.into_iter().map(|(mut builds, rows, wrong)| {
            assert_eq!((builds.len(), rows, wrong), (1, 2000, 0), "{builds:?}");
            builds.remove(0)
        }))
    };
    // A switch waits for the load, so that queries meet each state in between.
    let hook = r#"if [ -n "$is_switch" ]; then touch wanted; while [ -e wanted ]; do sleep 0.05; done; fi"#;
    cluster.hook(hook);

    let stop = AtomicBool::new(false);
    let (seen, queries) = std::thread::scope(|scope| {
        let load = scope.spawn(|| {
            // Else a failed query would leave the deploy waiting.
            let _unhook = Unhook(&cluster);
            let mut seen = BTreeSet::new();
            let count = repeat(&stop, BREATHER, |_| {
                let is_wanted = cluster.path("wanted").exists();
                seen.extend([ask(0), ask(1)]);
                if is_wanted {
                    fs::remove_file(cluster.path("wanted")).unwrap();
                }
            });
            (seen, count * 2)
        });
        let stopping = Stop(&stop);
        for build in &builds[1..] {
            cluster.deploy_with(build, "--allow-breaking").exited(0);
            assert_eq!(ask(0), [build.hash.as_str(); 2]);
        }
        for build in [&builds[1], &builds[0]] {
            cluster.run("rollback all").exited(0);
            assert_eq!(ask(1), [build.hash.as_str(); 2]);
        }
        drop(stopping);
        load.join().unwrap()
    });
    let mixed = seen.iter().filter(|shards| shards[0] != shards[1]).count();
    assert!(mixed >= 4, "{seen:?}");
    cluster.assert_tidy();
    println!("4 switches of 2 nodes, under {queries} distributed queries");
}

struct Unhook<'a>(&'a Cluster);

impl Drop for Unhook<'_> {
    fn drop(&mut self) {
        self.0.hook("");
        let _ = fs::remove_file(self.0.path("wanted"));
    }
}
