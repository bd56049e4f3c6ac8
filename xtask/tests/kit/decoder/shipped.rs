//! After the bundle, a decoder takes the road of any build.

use std::fs;

use clickhouse_udf_kit::testing::{DEFAULT_VERSION, TestServer, write_decoder};

use super::shop::{AN_ORDER, ORDER_FILE, SETTINGS, Shop};
use crate::support::run;

fn packaged_hash(shop: &Shop, directory: &str) -> String {
    let directory = shop.outside().join(directory);
    run(shop.kit("package --out bundle").current_dir(&directory)).exited(0);
    let manifest = fs::read(directory.join("bundle/manifest.json")).unwrap();
    let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
    manifest["hash"].as_str().unwrap().to_owned()
}

#[test]
fn the_same_inputs_give_the_same_hash_anywhere() {
    let [shop, twin] = [(); 2].map(|()| Shop::with(&["Order", "Refund"]));
    let hash = packaged_hash(&shop, "shop");
    fs::rename(twin.path(""), twin.outside().join("Checked Out")).unwrap();
    assert_eq!(packaged_hash(&twin, "Checked Out"), hash);
    shop.edit(ORDER_FILE, "bought", "has ordered");
    assert_eq!(packaged_hash(&shop, "shop"), hash);
    shop.edit(ORDER_FILE, "int64 cents", "sint64 cents");
    assert_ne!(packaged_hash(&shop, "shop"), hash);
}

#[test]
fn it_is_deployed_changed_and_rolled_back() {
    let shop = Shop::with(&["Order", "Refund"]);
    let server = TestServer::start(DEFAULT_VERSION, &[]).unwrap();
    let kit = |words| run(&mut shop.on(&server, words));
    let ask = |sql: &str| server.client().text(sql).unwrap();
    let versions =
        || ["order", "refund"].map(|it| ask(&format!("SELECT shop_version('try_{it}')")));

    kit("deploy").exited(0).said("add    try_order(");
    let (first, before) = (packaged_hash(&shop, "shop"), versions());
    kit("status").exited(0).said(&first);
    assert_eq!(
        ask(&format!(
            "WITH try_order_stamped({AN_ORDER}) AS it SELECT it.result.id, it.version"
        )),
        format!("a\t{}", before[0])
    );

    shop.edit(
        ORDER_FILE,
        "string id = 1;",
        "string id = 1; int32 rank = 9;",
    );
    let plan = kit("deploy").exited(0).said("rank Int32").stdout;
    assert!(!plan.contains("refund"), "{plan}");
    let rank = r"SELECT tupleElement(order('\x48\x07'), 'rank')";
    assert_eq!(ask(rank), "7");
    let after = versions();
    assert!(after[0] != before[0] && after[1] == before[1]);

    shop.edit(ORDER_FILE, "rank = 9", "rank = 10");
    let plan = kit("deploy").exited(1).said("--allow-breaking").stdout;
    let renumbered = "renumbers shop.v1.Order.rank from 9 to 10";
    assert_eq!(plan.matches(renumbered).count(), 1, "{plan}");
    assert_eq!(ask(rank), "7");

    kit("rollback --allow-breaking").exited(0);
    assert_eq!((ask("SELECT shop_build(0)"), versions()), (first, before));

    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    cloud::a_folder_answers(&shop, &server);
}

#[test]
fn a_build_that_was_installed_by_other_means_has_its_messages_compared() {
    let shop = Shop::with(&["Order"]);
    let first = write_decoder(&shop.path(""), &shop.outside().join("first")).unwrap();
    let server = TestServer::start(DEFAULT_VERSION, &[first]).unwrap();
    let kit = |words| run(&mut shop.on(&server, words));
    shop.edit(ORDER_FILE, "string id = 1;", "string id = 19;");
    kit("deploy")
        .exited(1)
        .said("renumbers shop.v1.Order.id from 1 to 19");
    kit("deploy --allow-breaking").exited(0);
    kit("rollback")
        .exited(0)
        .said("renumbers shop.v1.Order.id from 19 to 1");
}

#[test]
fn a_plan_names_what_the_types_do_not_show() {
    let shop = Shop::with(&["Order", "Refund"]);
    let server = TestServer::start(DEFAULT_VERSION, &[]).unwrap();
    let deploy = || run(&mut shop.on(&server, "deploy"));
    let line = "message Line { string sku = 1; }";
    let oneof = "message Line { oneof item { string sku = 1; string ean = 2; } }";
    shop.edit(ORDER_FILE, line, oneof);
    shop.append(SETTINGS, "\n[types]\n\"common.Day\" = \"JSON\"\n");
    deploy().exited(0);
    let refusal = |file: &str, old: &str, new: &str| {
        shop.edit(file, old, new);
        let ran = deploy().exited(1);
        shop.edit(file, new, old);
        ran
    };

    refusal(
        ORDER_FILE,
        "string ean = 2; }",
        "} optional string ean = 2;",
    )
    .said("moves shop.v1.Order.Line.ean out of the oneof item");
    refusal(ORDER_FILE, "id = 1;", "id = 1 [json_name = 'key'];")
        .said(r#"changes the JSON key of shop.v1.Order.id from "id" to "key""#)
        .said("changes order_json, used by");
    refusal("proto/common/money.proto", "year", "full_year")
        .said(r#"common.Day.year from "year" to "fullYear""#)
        .said("changes refund, refund_json, try_refund, used by");

    for view in [
        format!("round_trip AS SELECT order_encode(order({AN_ORDER})) AS bytes"),
        "unnamed AS SELECT order_encode(('a', tuple(1), true, [], NULL)) AS bytes".to_owned(),
    ] {
        server
            .client()
            .execute(&format!("CREATE VIEW {view}"))
            .unwrap();
    }
    refusal(ORDER_FILE, "at = 4;", "at = 4; string note = 5;")
        .said("would be too short, is passed in default.unnamed\n");

    shop.edit(SETTINGS, "name = \"shop\"", "name = \"store\"");
    (deploy().exited(1).said("name changed from shop to store"))
        .said("rename the file to store_function.xml");
    let xml = |name: &str| server.functions_dir().join(format!("{name}_function.xml"));
    fs::rename(xml("shop"), xml("store")).unwrap();
    run(&mut shop.on(&server, "deploy --allow-breaking")).exited(0);
    run(&mut shop.on(&server, "status")).exited(0);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod cloud {
    use std::path::Path;
    use std::process::Command;

    use clickhouse_udf_kit::testing::bare_decoder;
    use serde_json::Value;

    use super::*;
    use crate::support::write;

    /// Where an ELF file names its processor, and Arm's number there.
    const MACHINE: (usize, u8) = (18, 183);

    /// The kit is laid out as in an archive. Its decoder for Arm is only marked as one, and is not run.
    fn package(shop: &Shop, out: &Path) {
        let installed = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let path = |name: &str| installed.path().join(name);
        fs::hard_link(env!("CARGO_BIN_EXE_cargo-udf"), path("cargo-udf")).unwrap();
        let mut decoder = bare_decoder(None).unwrap();
        write(path("clickhouse-udf-decoder-x86_64-linux"), &decoder);
        decoder[MACHINE.0] = MACHINE.1;
        write(path("clickhouse-udf-decoder-aarch64-linux"), &decoder);
        run(Command::new(path("cargo-udf"))
            .args(["package", "--cloud", "--out"])
            .arg(out)
            .current_dir(shop.path(""))
            .env_remove("CLICKHOUSE_UDF_DECODER"))
        .exited(0);
    }

    pub fn a_folder_answers(shop: &Shop, server: &TestServer) {
        let out = server.scripts_dir().join("cloud");
        package(shop, &out);
        let for_arm = fs::read(out.join("order_json/arm64/main")).unwrap();
        assert_eq!(for_arm[MACHINE.0], MACHINE.1);
        let udf = fs::read(out.join("order_json/udf.json")).unwrap();
        let udf: Value = serde_json::from_slice(&udf).unwrap();
        let text = |pointer| udf.pointer(pointer).unwrap().as_str().unwrap();
        let xml = format!(
            "<functions><function><name>in_cloud</name><command>cloud/order_json/amd64/main</command>
             <type>{}</type><format>{}</format><return_type>{}</return_type>
             <argument><name>{}</name><type>{}</type></argument>
             <send_chunk_header>{}</send_chunk_header></function></functions>",
            text("/type"),
            text("/format"),
            text("/returnType"),
            text("/arguments/0/name"),
            text("/arguments/0/type"),
            udf["sendChunkHeader"]
        );
        write(server.functions_dir().join("cloud_function.xml"), xml);
        server.client().execute("SYSTEM RELOAD FUNCTIONS").unwrap();
        let answer = (server.client()).text(&format!("SELECT in_cloud({AN_ORDER})"));
        assert_eq!(answer.unwrap(), r#"{"id":"a"}"#);
    }
}
