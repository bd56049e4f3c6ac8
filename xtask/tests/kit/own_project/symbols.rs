//! The setting `keep-symbols`.

use std::fs;

use clickhouse_udf_kit::testing::{self, DEFAULT_VERSION, Setup};

use super::Home;
use crate::support::write;

const SOURCE: &str = "#[inline(never)]
fn inner(number: u8) -> u8 { 100 / number }
#[clickhouse_udf_sdk::udf]
fn outer(number: u8) -> u8 { inner(number) + 1 }
clickhouse_udf_sdk::main!(outer);";

#[test]
#[ignore = "slow tier: builds a project"]
fn a_panic_is_traced_through_its_callers() {
    let home = Home::with_kit("symbols");
    home.shell(".", "cargo udf new traced");
    write(home.path("traced/src/main.rs"), SOURCE);
    let table = "[workspace.metadata.clickhouse-udf]\n";
    let manifest = fs::read_to_string(home.path("traced/Cargo.toml")).unwrap();
    write(
        home.path("traced/Cargo.toml"),
        manifest.replace(table, &format!("{table}keep-symbols = true\n")),
    );
    home.shell(
        "traced",
        "cargo udf package --out bundle && mv bundle/user_scripts/* binary",
    );

    let setup = Setup::new(DEFAULT_VERSION).binaries(&[home.path("traced/binary")]);
    let server = setup.variable("RUST_BACKTRACE", "1").start().unwrap();
    let error = server
        .client()
        .text("SELECT outer(0)")
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("outer: panicked at src/main.rs:2:"),
        "{error}"
    );
    let log = &testing::printed(server.client()).unwrap()["outer"];
    assert!(
        log.contains("outer\n") && log.contains("src/main.rs:4:"),
        "{log}"
    );
}
