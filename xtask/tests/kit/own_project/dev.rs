//! `dev`, following a project's source.

use std::fs;

use super::Home;
use crate::dev_session::DevSession;

#[test]
#[ignore = "slow tier: builds a project several times"]
fn a_save_swaps_the_functions_and_keeps_the_data() {
    let home = Home::with_kit("dev");
    home.shell(".", "cargo udf new reloaded");
    let edit = |file: &str, old: &str, new: &str| {
        let path = home.path("reloaded").join(file);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{text}");
        // In one step, so that no build sees half a file.
        fs::write(home.path("saved"), text.replace(old, new)).unwrap();
        fs::rename(home.path("saved"), path).unwrap();
    };
    // Builds here, where waiting for other tests' builds has no deadline.
    home.shell("reloaded", "cargo udf package --out bundle");
    let mut command = home.command("reloaded", "cargo");
    command.args(["udf", "dev", "--scenario", "orders"]);
    let mut dev = DevSession::start(command);
    let client = dev.client();
    let total = "SELECT 'total ' || toString(sum(order_total(raw_value))) FROM shop.orders";
    assert_eq!(client.text(total).unwrap(), "total 1900");

    edit("src/main.rs", "try_fold(0,", "try_fold(postage(),");
    dev.expect("cannot find function `postage`")
        .expect("keeps serving");
    assert_eq!(client.text(total).unwrap(), "total 1900");

    let more = "fn postage() -> u64 { println!(\"adding postage\"); 500 }
                #[udf] fn twice(number: u32) -> u64 { 2 * u64::from(number) }
                clickhouse_udf_sdk::main!(twice, ";
    edit("src/main.rs", "clickhouse_udf_sdk::main!(", more);
    dev.expect("serving build")
        .expect("+ twice(number UInt32) -> UInt64");
    assert_eq!(client.text(total).unwrap(), "total 2400");
    dev.expect("[order_total] adding postage");

    // The stored rows have no field 4, and the statement must wait for the build that reads it.
    edit("proto/shop/v1/order.proto", "cents = 3", "cents = 4");
    dev.send(&format!("{total};\n")).expect("total 500");
    dev.close_input().exited(0);
    assert!(!dev.output().contains("is unchanged"));
}
