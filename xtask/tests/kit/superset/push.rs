//! `--push`, beside people who work in the same Superset.

use reqwest::Method;
use serde_json::{Value, json};

use super::instance::Admin;
use super::{Shop, production, superset};
use crate::support::{Ran, run};

const MODEL: &str =
    "select id, label, day from shop.things where {{ clickhouse_udf.dashboard_filter('label') }}";
const FIRST: &str = "
models:
  - name: stock
    description: First.
    config: {meta: {superset: {cache_timeout: 60, metrics: [
      {metric_name: n, expression: count(), d3format: d},
      {metric_name: top, expression: max(id), currency: {symbol: EUR, symbolPosition: prefix}, extra: {a: 1}},
      {metric_name: gone, expression: min(id)}]}}}
exposures:
  - {name: shelf, type: dashboard, owner: {name: Shop}, config: {meta: {superset: {
      filters: [{model: stock, column: label}, {model: stock, column: id}],
      charts: [{slice_name: Kept, model: stock, viz_type: table, params: {metrics: [n], row_limit: 5}},
               {slice_name: Dropped, model: stock, viz_type: table}]}}}}";
const SECOND: &str = "
models:
  - name: stock
    description: Second.
    config: {meta: {superset: {metrics: [
      {metric_name: n, expression: uniqExact(id)},
      {metric_name: top, expression: max(id), currency: {symbol: EUR, symbolPosition: prefix}, extra: {a: 2}}]}}}
  - {name: copied, config: {meta: {superset: {}}}}
exposures:
  - {name: shelf, label: Shelf, type: dashboard, owner: {name: Shop}, config: {meta: {superset: {
      filters: [{model: stock, column: label, name: Label}],
      charts: [{slice_name: Kept, model: stock, viz_type: table, params: {metrics: [top]}},
               {slice_name: New, model: copied, viz_type: table}]}}}}";

fn names(items: &Value, key: &str) -> Vec<String> {
    let items = items.as_array().unwrap().iter();
    let mut names = Vec::from_iter(items.map(|item| item[key].as_str().unwrap().to_owned()));
    names.sort();
    names
}

fn named<'a>(items: &'a Value, key: &str, name: &str) -> &'a Value {
    items
        .as_array()
        .unwrap()
        .iter()
        .find(|item| item[key] == name)
        .unwrap()
}

fn parsed(text: &Value) -> Value {
    serde_json::from_str(text.as_str().unwrap()).unwrap()
}

#[track_caller]
fn without_passwords(ran: Ran) -> Ran {
    for password in [&superset().password, production().password()] {
        assert!(!ran.stdout.contains(password) && !ran.stderr.contains(password));
    }
    ran
}

/// Adds a column, a metric, a chart on the dashboard, and a dataset, and alters the connection.
/// Gives the dashboard's path.
fn work_in_superset(admin: &Admin<'_>) -> String {
    let send = |method, path: &str, body: Value| admin.send(method, path, &body).unwrap();
    let stock = admin.dataset("people", "stock").unwrap();
    let kept = |list: &str, keys: &[&str]| -> Vec<Value> {
        let pick = |item: &Value| keys.iter().map(|key| (*key, item[key].clone())).collect();
        stock[list].as_array().unwrap().iter().map(pick).collect()
    };
    let mut columns = kept("columns", &["id", "column_name"]);
    let id = columns
        .iter_mut()
        .find(|column| column["column_name"] == "id");
    id.unwrap()["verbose_name"] = json!("Number");
    columns.push(json!({ "column_name": "twice", "expression": "id * 2" }));
    let mut metrics = kept("metrics", &["id", "metric_name", "expression"]);
    metrics.push(json!({ "metric_name": "theirs", "expression": "sum(id)" }));
    let mut extra = parsed(&stock["extra"]);
    extra["warning_markdown"] = json!("Careful");
    let body = json!({ "columns": columns, "metrics": metrics, "always_filter_main_dttm": true, "extra": extra.to_string() });
    send(Method::PUT, &format!("dataset/{}", stock["id"]), body);

    let port = production().url().port().unwrap();
    let moved = json!({ "sqlalchemy_uri": format!("clickhousedb://default:XXXXXXXXXX@127.0.0.1:{port}/system") });
    send(
        Method::PUT,
        &format!("database/{}", stock["database"]["id"]),
        moved,
    );
    let copied = json!({ "database": stock["database"]["id"], "schema": "shop", "table_name": "copied", "sql": "select 1 as x" });
    send(Method::POST, "dataset/", copied);

    let id = &admin
        .search("dashboard", "dashboard_title", "shelf")
        .unwrap()[0]["id"];
    let chart = json!({
        "slice_name": "Theirs", "viz_type": "table", "params": "{}", "dashboards": [id],
        "datasource_id": stock["id"], "datasource_type": "table",
    });
    let chart = send(Method::POST, "chart/", chart);
    let path = format!("dashboard/{id}");
    let mut position = parsed(&admin.get(&path).unwrap()["position_json"]);
    position["CHART-x"] = json!({ "id": "CHART-x", "type": "CHART", "children": [], "meta": { "chartId": chart["id"] } });
    position["ROW-udf-1"]["children"]
        .as_array_mut()
        .unwrap()
        .push(json!("CHART-x"));
    send(
        Method::PUT,
        &path,
        json!({ "position_json": position.to_string() }),
    );
    path
}

#[test]
#[ignore = "slow tier: needs Superset"]
fn a_push_updates_what_the_project_states_and_keeps_what_people_added() {
    let shop = Shop::new(&[("models/stock.sql", MODEL), ("models/stock.yml", FIRST)]);
    without_passwords(run(&mut shop.push("people")))
        .exited(0)
        .said("create database people\ncreate dataset stock\ncreate dashboard shelf\n");
    let admin = superset().admin().unwrap();
    let path = work_in_superset(&admin);
    let state = || {
        let mut dataset = admin.dataset("people", "stock").unwrap();
        let mut dashboard = admin.get(&path).unwrap();
        for object in [&mut dataset, &mut dashboard] {
            object
                .as_object_mut()
                .unwrap()
                .retain(|key, _| !key.ends_with("humanized"));
        }
        (dataset, dashboard)
    };

    let before = (
        state(),
        admin.dataset("people", "copied").unwrap()["id"].take(),
    );
    shop.write("models/stock.yml", SECOND);
    shop.write("models/stock.sql", &MODEL.replace("day", "price"));
    shop.write(
        "models/copied.sql",
        "{{ config(materialized='ephemeral') }} select 2 as x",
    );
    let planned = run(shop.push("people").arg("--dry-run"))
        .exited(0)
        .said("update dataset stock\n  description: \"First.\" -> \"Second.\"\n")
        .said("\n    +select id, label, price from")
        .said("\n  metric gone: removed\n")
        .said("update database people\n")
        .said("create chart New\n");
    run(&mut shop.push_as("viewer", &superset().url, "people"))
        .exited(2)
        .said("the user \"viewer\" lacks the permission");
    assert_eq!(state(), before.0);
    assert_eq!(
        run(&mut shop.push("people")).exited(0).stdout,
        planned.stdout
    );

    let (stock, dashboard) = state();
    assert_eq!(
        names(&stock["columns"], "column_name"),
        ["id", "label", "price", "twice"]
    );
    assert_eq!(
        named(&stock["columns"], "column_name", "id")["verbose_name"],
        "Number"
    );
    assert_eq!(
        names(&stock["metrics"], "metric_name"),
        ["n", "theirs", "top"]
    );
    assert_eq!(
        named(&stock["metrics"], "metric_name", "n")["d3format"],
        Value::Null
    );
    assert_eq!(stock["cache_timeout"], Value::Null);
    assert_eq!(stock["main_dttm_col"], Value::Null, "its column is gone");
    assert_eq!(stock["always_filter_main_dttm"], true);
    assert_eq!(parsed(&stock["extra"])["warning_markdown"], "Careful");
    let filters = json!([{ "col": "label", "op": "==", "val": "b" }]);
    let query = json!({ "columns": ["twice"], "metrics": ["theirs", "n"], "filters": filters });
    assert_eq!(
        admin.chart_data(&stock, &[query]).unwrap(),
        [json!([{ "twice": 6, "theirs": 3, "n": 1 }])]
    );
    let copied = admin.dataset("people", "copied").unwrap();
    assert_eq!(
        (&copied["id"], &copied["sql"]),
        (&before.1, &json!("select 2 as x"))
    );

    let charts = admin.get(&format!("{path}/charts")).unwrap();
    assert_eq!(names(&charts, "slice_name"), ["Kept", "New", "Theirs"]);
    let kept = &named(&charts, "slice_name", "Kept")["form_data"];
    assert_eq!(
        (&kept["metrics"], kept.get("row_limit")),
        (&json!(["top"]), None)
    );
    let position = parsed(&dashboard["position_json"]);
    let rows = position["GRID_ID"]["children"].as_array().unwrap().iter();
    let cells = rows.flat_map(|row| {
        position[row.as_str().unwrap()]["children"]
            .as_array()
            .unwrap()
    });
    assert_eq!(
        Vec::from_iter(cells.map(|cell| &position[cell.as_str().unwrap()]["meta"]["chartId"])),
        ["Kept", "Theirs", "New"].map(|name| &named(&charts, "slice_name", name)["id"])
    );
    let filters = &parsed(&dashboard["json_metadata"])["native_filter_configuration"];
    assert_eq!(names(filters, "name"), ["Label"]);
    assert_eq!(
        admin
            .search("chart", "slice_name", "Dropped")
            .unwrap()
            .len(),
        1
    );

    assert_eq!(
        run(&mut shop.push("people")).exited(0).stdout,
        "nothing to change\n"
    );
    assert_eq!(state(), (stock, dashboard));
}

#[test]
#[ignore = "slow tier: needs Superset"]
fn what_stops_a_push_is_named_and_nothing_is_changed() {
    let model = format!("{{{{ config(meta={{'superset': {{}}}}) }}}} {MODEL}");
    let shop = Shop::new(&[("models/stock.sql", &model)]);
    let (url, name) = (&superset().url, "refused");
    let refused = |command: &mut std::process::Command, complaint: &str| {
        let ran = without_passwords(run(command)).exited(2).said(complaint);
        assert!(!ran.stderr.contains("hunter"), "{}", ran.stderr);
    };
    refused(
        shop.push(name).env_remove("SUPERSET_PASSWORD"),
        "needs SUPERSET_USERNAME and SUPERSET_PASSWORD",
    );
    refused(
        shop.push(name).env("SUPERSET_PASSWORD", "hunter2"),
        "refuses the login of \"admin\"",
    );
    refused(
        &mut shop.push_as("admin", &format!("{url}/elsewhere"), name),
        "cannot log in to Superset",
    );
    refused(
        &mut shop.push_as("admin", &superset().plain_url, name),
        "template processing is off",
    );
    refused(
        &mut shop.push_as("analyst", url, name),
        "lacks the permission \"can write on Database\"",
    );
    refused(
        shop.push(name)
            .env("SUPERSET_DATABASE_PASSWORD", "hunter@2"),
        "cannot save the database refused",
    );
    let databases = superset()
        .admin()
        .unwrap()
        .search("database", "database_name", name);
    assert_eq!(databases.unwrap(), [Value::Null; 0]);
}

#[test]
#[ignore = "slow tier: needs Superset"]
fn more_datasets_than_a_page_go_to_a_connection_that_someone_else_made() {
    let admin = superset().admin().unwrap();
    let (port, password) = (production().url().port().unwrap(), production().password());
    let uri = format!("clickhousedb://default:{password}@127.0.0.1:{port}/shop");
    let database = json!({ "database_name": "many", "sqlalchemy_uri": uri });
    admin.send(Method::POST, "database/", &database).unwrap();
    let project =
        "name: shop\nprofile: shop\nmodels: {+materialized: ephemeral, +meta: {superset: {}}}";
    let shop = Shop::new(&[("dbt_project.yml", project)]);
    for number in 180..203 {
        shop.write(
            &format!("models/m{number}.sql"),
            &format!("select {number} as x"),
        );
    }
    // None of them is a template.
    let push = || run(&mut shop.push_as("analyst", &superset().plain_url, "many")).exited(0);
    assert_eq!(push().stdout.lines().count(), 23);
    let page = admin.get("dataset/?q=(page_size:100)").unwrap();
    assert_eq!(page.as_array().unwrap().len(), 10, "this Superset's limit");

    shop.write("models/m202.sql", "select 7 as x");
    std::fs::remove_file(shop.0.path().join("dbt/models/m201.sql")).unwrap();
    assert_eq!(
        push().said("the dataset m201 has no model any more").stdout,
        "update dataset m202\n  sql: \"select 202 as x\" -> \"select 7 as x\"\n"
    );
    assert_eq!(
        admin.dataset("many", "m202").unwrap()["sql"],
        "select 7 as x"
    );
}
