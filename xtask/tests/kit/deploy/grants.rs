//! The grants of `docs/deploying.md`, under ClickHouse's own access control.

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, Setup};

use super::builds::{Build, Release};
use super::cluster::Cluster;
use crate::support::{Ran, code_blocks, run};

/// What the manual of the first release asked for.
const EARLIER: [&str; 4] = [
    "GRANT SYSTEM RELOAD FUNCTION ON *.*",
    "GRANT SHOW TABLES ON *.*",
    "GRANT SELECT ON system.processes",
    "GRANT SELECT ON system.merges",
];
/// As in a server's stock `config.xml`.
pub const STRICT: &str = "<clickhouse><access_control_improvements>\
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>\
    </access_control_improvements></clickhouse>";

fn warnings(ran: &Ran) -> String {
    let lines = ran
        .stderr
        .lines()
        .filter(|line| line.starts_with("warning"));
    Vec::from_iter(lines).join("\n")
}

#[test]
#[ignore = "slow tier: many deploys"]
fn the_documented_grants_are_enough_and_each_missing_one_is_named() {
    let grant = |line: &str| line.split_once(" TO ").unwrap().0.to_owned();
    let documented = Vec::from_iter(
        code_blocks("docs/deploying.md", "sql")[0]
            .lines()
            .map(grant),
    );
    let setup = (Setup::new(DEFAULT_VERSION).xml(STRICT))
        .user("deployer", "secret", &documented)
        .user("earlier", "secret", &EARLIER)
        .user("reloader", "secret", &documented[..1])
        .user("blind", "secret", &documented[..3])
        .user("viewer", "secret", &["GRANT SHOW DATABASES ON default.*"]);
    let cluster = Cluster::of(vec![setup.start().unwrap()]);
    let as_user = |user: &str, words: &str, build: Option<&Build>| {
        let mut command = build.map_or(cluster.kit(words), |it| cluster.deploy_command(it, words));
        run(command
            .env("CLICKHOUSE_USER", user)
            .env("PASSWORD_0", "secret"))
    };
    let assert_serves = |build: &Build| {
        let status = as_user("viewer", "status all", None).exited(0).stdout;
        assert!(
            status.starts_with(&format!("n0  {}", build.hash)),
            "{status}"
        );
    };
    let both = ["sample", "sample-extra"];
    let [first, second] = [Release::First, Release::Grown].map(|it| Build::of(it, &both));

    let ran = as_user("viewer", "", Some(&first)).exited(1);
    ran.said("cannot run SYSTEM RELOAD FUNCTION")
        .said("ACCESS_DENIED");
    assert!(cluster.snapshot().is_empty());

    assert_eq!(
        warnings(&as_user("deployer", "", Some(&first)).exited(0)),
        ""
    );
    cluster.sql("CREATE VIEW tens AS SELECT div_ten(1)");
    let ran = as_user("deployer", "", Some(&second)).exited(0);
    assert_eq!(warnings(&ran.said("used by default.tens")), "");
    let ran = as_user("deployer", "rollback all --allow-breaking", None).exited(0);
    assert_eq!(warnings(&ran), "");
    assert_serves(&first);

    let ran = as_user("earlier", "", Some(&second)).exited(0);
    let (beforehand, afterwards) = ran.stderr.split_once("staging on").unwrap();
    for warning in [
        "earlier lacks the grant SYSTEM DROP QUERY CONDITION CACHE ON *.*, so a WHERE that",
        "earlier lacks the grant SYSTEM DROP QUERY CACHE ON *.*, so queries with use_query_cache",
        "may not see every caller, for want of the grants SHOW COLUMNS ON *.*, SELECT ON system.row_",
    ] {
        assert!(beforehand.contains(warning), "{beforehand}");
    }
    assert!(
        afterwards.contains("keeps its old binaries"),
        "{afterwards}"
    );
    assert_serves(&second);

    let ran = as_user("blind", "rollback all --dry-run", None).exited(0);
    ran.said("blind lacks the grant SELECT ON system.processes, so a query that runs across");
    as_user("reloader", "rollback all", None).exited(0);
    assert_serves(&first);
}
