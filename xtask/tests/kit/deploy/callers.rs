//! The plan names whatever stored SQL calls a function that goes.

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, Setup};

use super::builds::{Build, Release};
use super::cluster::{Cluster, other_versions};

const ACCESS: &str = r"<clickhouse>
    <profiles><filtered><additional_result_filter>adjust(1) > 0</additional_result_filter></filtered></profiles>
    <users><reader><password>reader</password><networks><ip>::/0</ip></networks><profile>default</profile>
        <databases><default><plain><filter>adjust(k) > 0</filter></plain></default></databases>
    </reader></users></clickhouse>";

fn dictionary(name: &str, column: &str, source: &str) -> String {
    format!(
        "CREATE DICTIONARY {name} (k UInt64, v UInt64 {column}) PRIMARY KEY k \
         SOURCE(CLICKHOUSE({source})) LAYOUT(FLAT()) LIFETIME(0)"
    )
}

fn table(name: &str, more: &str, clauses: &str) -> String {
    format!("CREATE TABLE {name} (k UInt64, d Date{more}) ENGINE = MergeTree ORDER BY k {clauses}")
}

/// Who the plan says uses `adjust`, after these statements.
fn callers(cluster: &Cluster, statements: &[String]) -> Vec<String> {
    let both = Build::of(Release::First, &["sample", "sample-extra"]);
    cluster.deploy(&both).exited(0);
    for statement in statements {
        cluster.sql(statement);
    }
    let ran = cluster.deploy(&Build::new(Release::First)).exited(1);
    // Behind the front, `default` may not read policies and profiles.
    let sees_all = cluster.nodes[0].tcp_port().is_some();
    assert!(
        !(sees_all && ran.stderr.contains("warning")),
        "{}",
        ran.stderr
    );
    let (_, change) = ran.stdout.split_once("remove adjust(").unwrap();
    let line = change.lines().nth(2).unwrap().trim();
    let names = line.strip_prefix("used by ").unwrap().split(", ");
    names.map(|name| name.replace("default.", "")).collect()
}

#[test]
fn a_caller_is_found_wherever_sql_is_stored() {
    let setup = Setup::new(DEFAULT_VERSION).xml(ACCESS);
    let cluster = Cluster::of(vec![setup.start().unwrap()]);
    let view = |name: &str, query: &str| format!("CREATE VIEW {name} AS SELECT {query}");
    let statements = [
        table("plain", "", ""),
        dictionary("d_break", "", "QUERY 'SELECT 1 AS k,\nadjust(2) AS v'"),
        dictionary(
            "d_comment",
            "",
            "QUERY 'SELECT 1, -- it''s\r\n\tadjust /* ( */ (2)'",
        ),
        dictionary("d_quoted", "", r#"TABLE 'plain' WHERE '"adjust"(k) > 0'"#),
        dictionary("d_column", "EXPRESSION adjust(k)", "TABLE 'plain'"),
        table("t_alias", ", a ALIAS adjust(k)", ""),
        table("t_constraint", ", CONSTRAINT c CHECK adjust(k) > 0", ""),
        table("t_index", ", INDEX i adjust(k) TYPE minmax", ""),
        table(
            "t_projection",
            ", PROJECTION p (SELECT adjust(k) ORDER BY k)",
            "",
        ),
        table("t_ttl", "", "TTL d + adjust(k)"),
        view("v_apply", "* APPLY adjust FROM numbers(1)"),
        view("v_lambda", "arrayMap(adjust, [toUInt64(1)])"),
        view("v_parameter", "adjust(number) FROM numbers({n:UInt8})"),
        view(
            "v_setting",
            "k FROM plain SETTINGS additional_table_filters = {'plain': 'adjust(k)'}",
        ),
        "CREATE HANDLER served URL '/served' AS SELECT adjust(1)".to_owned(),
        "INSERT INTO plain VALUES (1, 1)".to_owned(),
        "SYSTEM STOP MERGES plain".to_owned(),
        "ALTER TABLE plain DELETE WHERE adjust(k) = 5 SETTINGS mutations_sync = 0".to_owned(),
        // None of these is a caller.
        table(
            "adjust",
            ", INDEX adjust (k) TYPE minmax",
            "COMMENT 'was adjust(k)'",
        ),
        dictionary(
            "no_call",
            "",
            "QUERY 'SELECT 1 AS adjust, readjust(2) -- adjust(2)'",
        ),
    ];
    assert_eq!(
        callers(&cluster, &statements),
        [
            "a mutation of plain",
            "d_break",
            "d_column",
            "d_comment",
            "d_quoted",
            "t_alias",
            "t_constraint",
            "t_index",
            "t_projection",
            "t_ttl",
            "v_apply",
            "v_lambda",
            "v_parameter",
            "v_setting",
            "handler served",
            "row policy reader ON plain",
            "the settings of filtered",
        ]
    );
}

#[test]
#[ignore = "slow tier: every engine version"]
fn every_version_can_be_searched() {
    for version in other_versions() {
        let statements = [dictionary("d", "", "QUERY 'SELECT 1,\nadjust(2)'")];
        let found = callers(&Cluster::of_version(version), &statements);
        assert_eq!(found, ["d"], "{version}");
    }
}
