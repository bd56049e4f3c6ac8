//! What a function needs before its first row: its state, and its variables.

use std::fs;

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, Setup};

use super::builds::{Build, Release};
use super::cluster::{Cluster, HISTORY, Project};
use crate::support::{run, write};

const NEEDY: &[&str] = &["sample-needy"];

#[test]
fn a_missing_variable_or_state_stops_a_deploy_and_shows_in_status() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("a-secret-place");
    let with_variable =
        Setup::new(DEFAULT_VERSION).variable("GREETING_FILE", file.to_str().unwrap());
    let setups = [with_variable, Setup::new(DEFAULT_VERSION)];
    let cluster = Cluster::of(setups.map(|setup| setup.start().unwrap()).into());
    let build = Build::of(Release::First, NEEDY);

    // The deployer's own variables are not the node's.
    run(cluster
        .deploy_command(&build, "")
        .env("GREETING_FILE", "/dev/null"))
    .exited(1)
    .said("node n0: greet cannot start")
    .said("can't build the state: No such file")
    .said("node n1: greet cannot start")
    .said("the server's environment lacks GREETING_FILE")
    .said("n0 was not switched");

    write(&file, "Hello");
    let deployed = cluster
        .deploy_with(&build, "--skip n1")
        .exited(0)
        .said("add    times(factor)(number UInt64)");
    assert_eq!(
        cluster.sql("SELECT greet('you'), times(2)(21)"),
        "Hello you\t42"
    );
    cluster.run("status all --skip n1").exited(0);
    let node = &cluster.nodes[0];
    let stored = [
        node.scripts_dir().join(HISTORY),
        node.functions_dir().join("sample-needy_function.xml"),
    ];
    let stored = stored
        .map(|path| fs::read_to_string(path).unwrap())
        .concat();
    assert!(stored.contains("GREETING_FILE"));
    assert!(
        ![stored, deployed.stdout, deployed.stderr, node.log()]
            .concat()
            .contains("a-secret-place")
    );

    // The worker that is running still answers.
    fs::remove_file(&file).unwrap();
    assert_eq!(cluster.sql("SELECT greet('you')"), "Hello you");
    cluster
        .run("status all --skip n1")
        .exited(1)
        .said("greet cannot start");
    cluster
        .deploy_with(&build, "--skip n1")
        .exited(1)
        .said("greet cannot start");
}

#[test]
fn tests_take_variables_from_the_settings_and_never_from_the_shell() {
    let project = Project::new();
    write(project.path("ours"), "Hello");
    write(project.path("theirs"), "Howdy");
    write(
        project.path("tests/sql/greet.slt"),
        "query\nSELECT greet('you'), total(number) FROM numbers(4)\n----\nHello you\t6\n",
    );
    let build = Build::of(Release::First, &["sample-needy", "sample-stats"]);
    let test = || {
        let mut command = project.kit("test-sql --engine embedded");
        for binary in fs::read_dir(build.path().join("user_scripts")).unwrap() {
            command.arg("--prebuilt").arg(binary.unwrap().path());
        }
        run(command.env("GREETING_FILE", project.path("theirs")))
    };
    test()
        .exited(2)
        .said("greet needs the variable GREETING_FILE, which tests take only from the settings");
    let settings = format!(
        "[workspace.metadata.clickhouse-udf]\nenv.GREETING_FILE = {:?}\n",
        project.path("ours")
    );
    write(project.path("Cargo.toml"), settings);
    test().exited(0).said("1 passed");
}
