//! No cache outlives a switch. `adjust` adds 100,000 in the release `Grown`, and nothing before.

use std::fs::{self, File};

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, Setup};

use super::builds::{Build, Release};
use super::cluster::Cluster;
use crate::support::{Ran, run, wait_until};

fn builds() -> [Build; 2] {
    [Release::First, Release::Grown].map(|release| Build::of(release, &["sample-extra"]))
}

#[test]
#[ignore = "slow tier: only an older engine has this cache"]
fn a_filter_forgets_which_rows_the_old_build_rejected() {
    let setup = Setup::new("26.3").query_condition_cache();
    let cluster = Cluster::of(vec![setup.start().unwrap()]);
    let [first, second] = builds();
    cluster.deploy(&first).exited(0);
    cluster.sql(
        "CREATE TABLE t ENGINE = MergeTree ORDER BY k SETTINGS index_granularity = 10 \
         AS SELECT number AS k, number * 1000 AS x FROM numbers(1000)",
    );
    let found = || {
        let rows = cluster.sql(
            "SELECT x FROM t WHERE adjust(x) = 900000 \
             SETTINGS use_query_condition_cache = 1, max_block_size = 10",
        );
        let cached = "SELECT count() > 0 FROM system.query_condition_cache";
        assert_eq!(cluster.sql(cached), "1");
        rows
    };
    assert_eq!(found(), "900000");
    cluster.deploy(&second).exited(0);
    assert_eq!(found(), "800000");
    cluster.run("rollback all").exited(0);
    assert_eq!(found(), "900000");
}

/// The engine has no query cache in memory. It has the one on disk, which is dropped with it.
fn with_query_cache(directory: &std::path::Path) -> Cluster {
    let config = format!(
        "<clickhouse><filesystem_caches><results><path>{}/</path><max_size>200M</max_size>\
         </results></filesystem_caches><profiles><default>\
         <query_cache_on_disk_cache_name>results</query_cache_on_disk_cache_name>\
         <query_cache_ttl>3600</query_cache_ttl>\
         <query_cache_nondeterministic_function_handling>save\
         </query_cache_nondeterministic_function_handling>\
         </default></profiles></clickhouse>",
        directory.display()
    );
    Cluster::of(vec![
        Setup::new(DEFAULT_VERSION).xml(&config).start().unwrap(),
    ])
}

#[test]
#[ignore = "slow tier: many deploys"]
fn no_cached_result_is_the_old_builds_not_even_that_of_a_query_in_flight() {
    let directory = tempfile::tempdir().unwrap();
    let cluster = with_query_cache(directory.path());
    let caching = cluster.nodes[0].client().with("use_query_cache", 1);
    let cached = |sql: &str| caching.text(sql).unwrap();
    let [first, second] = builds();
    cluster.deploy(&first).exited(0);
    assert_eq!(cached("SELECT rand64()"), cached("SELECT rand64()"));
    assert_eq!(cached("SELECT adjust(1)"), "1");

    let held = cluster.hold_query(&caching, "adjust(n)");
    let stderr = cluster.path("stderr");
    let mut deploy = cluster.deploy_command(&second, "--wait 170");
    deploy.stdout(File::create(cluster.path("stdout")).unwrap());
    let mut deploy = deploy
        .stderr(File::create(&stderr).unwrap())
        .spawn()
        .unwrap();
    wait_until("the deploy waits for the query", || {
        assert_eq!(deploy.try_wait().unwrap(), None);
        (fs::read_to_string(&stderr).unwrap()).contains("waiting for the queries on n0")
    });
    assert_eq!(cached("SELECT adjust(1)"), "100001");
    let sql = held.sql.clone();
    assert_eq!(held.release(), "21");
    Ran::from(deploy.wait_with_output().unwrap()).exited(0);
    assert_eq!(cached(&sql), "100021");

    assert_eq!(cached("SELECT adjust(1)"), "100001");
    let held = cluster.hold_query(&caching.with("query_id", "slow"), "adjust(n + 1)");
    let ran = cluster.run("rollback all --wait 0").exited(0);
    ran.said(
        "may still cache the old build's results: slow. When they have ended, run SYSTEM DROP",
    );
    assert_eq!(cached("SELECT adjust(1)"), "1");
    assert_eq!(held.release(), "100022");
}

#[test]
fn a_deploy_waits_only_for_queries_that_can_have_used_its_functions() {
    let cluster = Cluster::start(1);
    let [first, second] = builds();
    cluster.deploy(&first).exited(0);
    for sql in [
        "CREATE TABLE aliased (k UInt64, a ALIAS adjust(k)) ENGINE = Memory",
        "CREATE VIEW indirect AS SELECT a FROM aliased",
        "CREATE VIEW unrelated AS SELECT 1 AS readjusted",
    ] {
        cluster.sql(sql);
    }
    let client = cluster.nodes[0].client().with("query_id", "slow");
    for (expression, is_waited_for) in [
        ("n + (SELECT readjusted FROM unrelated)", false),
        ("n + (SELECT count(a) FROM indirect)", true),
    ] {
        let held = cluster.hold_query(&client, expression);
        let build = if is_waited_for { &first } else { &second };
        let ran = cluster.deploy_with(build, "--wait 0").exited(0);
        held.release();
        assert_eq!(
            ran.stderr.contains("the old build's results: slow."),
            is_waited_for,
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn a_policy_for_a_whole_database_makes_a_deploy_wait_for_every_query() {
    // The embedded engine takes a policy only from its config, where `ON guarded.*` is a table with no name.
    let policy = r#"<clickhouse><users><reader><password>reader</password><profile>default</profile>
        <databases><guarded><table name=""><filter>adjust(k) > 0</filter></table></guarded></databases>
    </reader></users></clickhouse>"#;
    let setup = Setup::new(DEFAULT_VERSION).xml(policy);
    let cluster = Cluster::of(vec![setup.start().unwrap()]);
    let [first, second] = builds();
    cluster.deploy(&first).exited(0);
    let held = cluster.hold_query(&cluster.nodes[0].client().with("query_id", "slow"), "n");
    let ran = cluster.deploy_with(&second, "--wait 0").exited(0);
    held.release();
    ran.said("waiting for every running query, since a policy for a whole database")
        .said("the old build's results: slow.");
}

#[test]
fn a_deploy_that_waits_for_every_query_names_the_grant_that_it_lacks() {
    let grants = [
        "GRANT SYSTEM, SHOW COLUMNS ON *.*",
        "GRANT SELECT ON system.*",
        "REVOKE SELECT ON system.row_policies",
    ];
    let setup = Setup::new(DEFAULT_VERSION).user("deployer", "secret", &grants);
    let cluster = Cluster::of(vec![setup.start().unwrap()]);
    let [first, second] = builds();
    cluster.deploy(&first).exited(0);
    let held = cluster.hold_query(cluster.nodes[0].client(), "n");
    let mut deploy = cluster.deploy_command(&second, "--wait 0");
    let ran = run(deploy
        .env("CLICKHOUSE_USER", "deployer")
        .env("PASSWORD_0", "secret"))
    .exited(0);
    held.release();
    ran.said(
        "every running query, since deployer lacks the grants SELECT ON system.row_policies on",
    );
}
