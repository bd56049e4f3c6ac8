//! Engines with the conformance binary loaded.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use clickhouse_udf_kit::testing::{self, Client, DEFAULT_VERSION, TestServer};
use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_conformance");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
}

fn engine_of(version: &str) -> &'static Client {
    static SERVERS: LazyLock<HashMap<&str, OnceLock<TestServer>>> = LazyLock::new(|| {
        testing::versions()
            .map(|version| (version, OnceLock::new()))
            .collect()
    });
    SERVERS[version]
        .get_or_init(|| TestServer::start(version, &[BINARY.into()]).unwrap())
        .client()
}

pub fn engine() -> &'static Client {
    engine_of(DEFAULT_VERSION)
}

pub fn older_engines() -> impl Iterator<Item = (&'static str, &'static Client)> {
    let older = testing::versions().filter(|version| *version != DEFAULT_VERSION);
    older.map(|version| (version, engine_of(version)))
}

pub fn manifest() -> &'static Value {
    static MANIFEST: LazyLock<Value> = LazyLock::new(|| {
        serde_json::from_slice(
            &Command::new(BINARY)
                .arg("describe")
                .output()
                .unwrap()
                .stdout,
        )
        .unwrap()
    });
    &MANIFEST
}

pub fn functions() -> impl Iterator<Item = &'static Value> {
    manifest()["functions"].as_array().unwrap().iter()
}

/// Each `NAME` that has an `echo_NAME` and a `show_NAME`, with its SQL type.
pub fn echoed_types() -> impl Iterator<Item = (&'static str, &'static str)> {
    functions().filter_map(|function| {
        let name = function["name"].as_str()?.strip_prefix("echo_")?;
        Some((name, function["return_type"].as_str()?))
    })
}

/// Checks `SELECT query`, with the result unescaped.
#[track_caller]
pub fn gives(client: &Client, query: &str, expected: &str) {
    let result = client
        .with("default_format", "TabSeparatedRaw")
        .text(&format!("SELECT {query}"));
    assert_eq!(result.unwrap(), expected, "SELECT {query}");
}

/// Checks that `SELECT query` fails with this in its message.
#[track_caller]
pub fn fails(client: &Client, query: &str, expected: &str) {
    let message = client
        .text(&format!("SELECT {query}"))
        .expect_err(query)
        .to_string();
    assert!(
        message.contains(expected),
        "SELECT {query}\nno {expected:?} in: {message}"
    );
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
