//! The kit's memory does not grow with a fixture.

use std::fs;
use std::process::Stdio;

use super::shop::Shop;
use crate::support::{Ran, wait_until};

/// Loads this many megabytes, and gives the kit's peak memory in MiB.
fn peak_while_loading(megabytes: usize) -> u64 {
    let shop = Shop::new();
    let sku = "x".repeat(930);
    let row = |id| {
        format!(
            r#"{{"id":{id},"payload":{{"@type":"shop.v1.Order","items":[{{"sku":"{sku}"}}]}}}}"#
        ) + "\n"
    };
    let rows = megabytes * 1000;
    shop.step(
        "large",
        "shop.orders.jsonl",
        (0..rows).map(row).collect::<String>(),
    );
    shop.query(
        "large",
        "SELECT uniqExact(id) AS ids, count() AS rows FROM shop.orders WHERE length(payload) = 936",
        format!(r#"{{"ids":{rows},"rows":{rows}}}"#),
    );

    let mut command = shop.command();
    let mut kit = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut peak_kib = 0;
    wait_until("the fixture is loaded", || {
        let status = fs::read_to_string(format!("/proc/{}/status", kit.id())).unwrap();
        if let Some((_, rest)) = status.split_once("VmHWM:") {
            peak_kib = rest.split_whitespace().next().unwrap().parse().unwrap();
        }
        kit.try_wait().unwrap().is_some()
    });
    Ran::from(kit.wait_with_output().unwrap())
        .exited(0)
        .said("into shop.orders: 50%");
    peak_kib >> 10
}

#[test]
#[ignore = "slow tier: loads 100 MB"]
fn a_100_mb_fixture_loads_with_progress_in_the_memory_of_a_small_one() {
    let (small, large) = (peak_while_loading(20), peak_while_loading(100));
    println!("peak memory: {small} MiB for 20 MB, {large} MiB for 100 MB");
    assert!(
        large <= small + 24,
        "{small} MiB for 20 MB, {large} MiB for 100 MB"
    );
}
