//! `--runtime wasm`, with the wall's functions.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use clickhouse_udf_kit::testing::{self, Bundle, DEFAULT_VERSION, Setup, TestServer};

use crate::deploy::builds::Release;
use crate::support::{kit, repository, run, wall_binary, wall_module, write};

#[test]
#[ignore = "slow tier: needs the WASM target"]
fn every_sql_test_and_scenario_passes() {
    for (command, version) in [
        ("test-sql", DEFAULT_VERSION),
        ("test-dbt", DEFAULT_VERSION),
        ("test-dbt", "26.7"),
    ] {
        run(kit(repository())
            .args([
                command,
                "--runtime",
                "wasm",
                "--engine",
                "embedded",
                "--clickhouse",
                version,
                "--prebuilt",
            ])
            .arg(wall_module()))
        .exited(0)
        .said(" passed, 0 failed");
    }
}

#[test]
#[ignore = "slow tier: needs the WASM target"]
fn large_values_fit_the_memory_and_give_what_a_process_gives() {
    let design = |segments: usize, salt: usize| {
        let segment = |at: usize| {
            let (x, base) = (at % 1000 * 3000, at / 1000 * 1000);
            serde_json::json!({
                "id": format!("s{at}"), "name": format!("Segment {at} of {salt}"), "bond": "BOND_FLEMISH",
                "path": [{"x_mm": x}, {"x_mm": x + 2000 + salt}, {"x_mm": x + 2000, "y_mm": 900}],
                "base_mm": base, "height_mm": 1000, "joint_mm": 10, "brick_defs": ["waal"],
            })
        };
        let cell = serde_json::json!({
            "@type": "wall.v1.WallDesign",
            "brick_defs": [{"name": "waal", "length_mm": 210, "width_mm": 100, "height_mm": 50}],
            "segments": Vec::from_iter((0..segments).map(segment)),
        });
        testing::encode_cells(repository(), &[&cell.to_string()])
            .unwrap()
            .remove(0)
            .unwrap()
    };
    let (street, ordinary) = (
        design(10_000, 0),
        format!("[{}, {}]", design(20, 1), design(10, 2)),
    );
    let answers = |version: &str, binary: &std::path::Path| {
        let server = TestServer::start(version, &[binary.to_owned()]).unwrap();
        let client = server.client().with("max_query_size", 10 << 20);
        // One block each.
        [format!("SELECT {street} AS bytes"), format!("SELECT {ordinary}[1 + number % 2] AS bytes FROM numbers(10000)")].map(|rows| {
            let digest = "sum(length(s.id)), sum(cityHash64(s)), sum(cityHash64(wall_segment_volumes(bytes)))";
            client.text(&format!("SELECT {digest} FROM (SELECT bytes, wall_summary(bytes) AS s FROM ({rows}))")).unwrap()
        })
    };
    let expected = answers(DEFAULT_VERSION, wall_binary());
    assert!(
        expected[0].starts_with("10000\t") && expected[1].starts_with("150000\t"),
        "{expected:?}"
    );
    for version in [DEFAULT_VERSION, "26.7"] {
        assert_eq!(answers(version, wall_module()), expected, "{version}");
    }
}

#[test]
#[ignore = "slow tier: needs the WASM target"]
fn a_bundle_is_the_same_from_its_own_module_and_replaces_a_process() {
    let directory = tempfile::tempdir().unwrap();
    let package = |binary: &std::path::Path| {
        run(kit(directory.path())
            .args(["package", "--out", "out", "--prebuilt"])
            .arg(binary))
        .exited(0)
    };
    let out = directory.path().join("out");
    package(wall_binary());
    package(wall_module()).said("for wasm32-unknown-unknown");
    let manifest = Bundle::open(&out).unwrap().manifest().clone();
    assert!(
        out.join("clickhouse-udf_functions.sql").exists()
            && !out.join("clickhouse-udf_function.xml").exists()
    );
    let server = Setup::new(DEFAULT_VERSION).modules().start().unwrap();
    for statement in fs::read_to_string(out.join("clickhouse-udf_functions.sql"))
        .unwrap()
        .split_terminator(";\n")
    {
        server.client().execute(statement).unwrap();
    }
    assert_eq!(
        server
            .client()
            .text("SELECT clickhouse_udf_build(0)")
            .unwrap(),
        manifest.hash
    );
    package(&out.join(format!("modules/clickhouse-udf-{}.wasm", manifest.hash)));
    assert_eq!(Bundle::open(&out).unwrap().manifest(), &manifest);
    package(wall_binary());
    assert!(
        !out.join("clickhouse-udf_functions.sql").exists() && !out.join("startup.xml").exists()
    );
}

#[test]
#[ignore = "slow tier: needs the WASM target"]
fn what_a_module_cannot_do_is_refused_by_function() {
    let directory = tempfile::tempdir().unwrap();
    write(
        directory.path().join("needy.wasm"),
        Release::First.binary("sample-needy", true),
    );
    run(kit(directory.path()).args(["package", "--out", "out", "--prebuilt", "needy.wasm"]))
        .exited(2)
        .said("greet: it needs the variable GREETING_FILE")
        .said("file_size: it uses files")
        .said("times: it has the parameter `factor`")
        .said("in_a_thread: it uses threads")
        .said("hurried: it has `deadline_ms`");
    run(kit(repository())
        .args([
            "test-sql",
            "--engine",
            "embedded",
            "--clickhouse",
            "26.3",
            "--prebuilt",
        ])
        .arg(wall_module()))
    .exited(2)
    .said("need ClickHouse 26.7 or later");
}

#[test]
fn a_missing_target_is_named_with_its_remedy() {
    let directory = tempfile::tempdir().unwrap();
    let rustc = directory.path().join("rustc");
    // The real compiler, with no target in its directory.
    write(
        &rustc,
        "#!/bin/sh\n[ \"$2\" = sysroot ] && dirname \"$0\" || exec rustc \"$@\"\n",
    );
    fs::set_permissions(&rustc, Permissions::from_mode(0o755)).unwrap();
    for words in [
        &["package", "--runtime", "wasm", "--out", "unused"][..],
        &["doctor"],
    ] {
        run(kit(repository()).args(words).env("RUSTC", &rustc))
            .said("`rustup target add wasm32-unknown-unknown`");
    }
}
