//! The zip that Superset imports. The same assets give the same bytes.

use std::collections::BTreeSet;
use std::io::{Cursor, Write};

use anyhow::Result;
use serde_json::{Value, json};
use zip::write::{SimpleFileOptions, ZipWriter};

use super::assets::Assets;
use super::connection::Connection;
use super::dashboard::Dashboard;
use super::dataset::Dataset;
use super::fields::{self, RECORD};

/// Of Superset's format.
const VERSION: &str = "1.0.0";

/// A directory, a name for people, and an object that has a `uuid`.
type File<'a> = (&'static str, &'a str, Value);

pub fn of_all(assets: &Assets) -> Result<Vec<u8>> {
    let mut files = with_connection(
        &assets.connection,
        &assets.connection.uuid,
        &assets.datasets,
    );
    files.extend(assets.dashboards.iter().flat_map(with_charts));
    zip(files)
}

/// For a connection that Superset has under this UUID.
pub fn of_datasets(connection: &Connection, uuid: &str, datasets: &[&Dataset]) -> Result<Vec<u8>> {
    zip(with_connection(connection, uuid, datasets.iter().copied()))
}

fn with_connection<'a>(
    connection: &'a Connection,
    uuid: &str,
    datasets: impl IntoIterator<Item = &'a Dataset>,
) -> Vec<File<'a>> {
    let database = json!({
        "database_name": connection.name,
        "uuid": uuid,
        "sqlalchemy_uri": connection.uri.masked(),
        "expose_in_sqllab": true,
        "allow_csv_upload": false,
        "extra": {},
    });
    let mut files = vec![("databases", connection.name.as_str(), database)];
    for dataset in datasets {
        let mut file = json!(dataset.fields);
        let is_time = |column: &&fields::Fields| column.get("is_dttm") == Some(&json!(true));
        if let (Value::Null, Some(first)) =
            (&file["main_dttm_col"], dataset.columns.iter().find(is_time))
        {
            file["main_dttm_col"] = first["column_name"].clone();
        }
        file["uuid"] = json!(dataset.uuid);
        file["database_uuid"] = json!(uuid);
        file["columns"] = json!(dataset.columns);
        file["metrics"] = json!(dataset.metrics);
        file["extra"] = json!(dataset.extra);
        file["extra"][RECORD] = dataset.record();
        files.push(("datasets", dataset.name(), file));
    }
    files
}

fn with_charts(dashboard: &Dashboard) -> Vec<File<'_>> {
    let filters = dashboard.filters.iter();
    let filters = filters.map(|it| it.configuration("datasetUuid", json!(it.dataset_uuid)));
    // An import replaces these with the real ones.
    let chart_ids = Vec::from_iter((1..).take(dashboard.charts.len()));
    let file = json!({
        "dashboard_title": dashboard.title,
        "uuid": dashboard.uuid,
        "published": true,
        "position": dashboard.position(&chart_ids),
        "metadata": { "native_filter_configuration": Vec::from_iter(filters) },
    });
    let mut files = vec![("dashboards", dashboard.name.as_str(), file)];
    for chart in &dashboard.charts {
        let mut file = json!(chart.fields);
        file["uuid"] = json!(chart.uuid);
        file["dataset_uuid"] = json!(chart.dataset_uuid);
        file["params"] = json!(chart.params);
        file["params"][RECORD] = chart.record();
        files.push(("charts", chart.name(), file));
    }
    files
}

fn zip(files: Vec<File<'_>>) -> Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
    let mut paths = BTreeSet::new();
    // With no `type` there, the importers of datasets and of dashboards both take it.
    zip.start_file("superset/metadata.yaml", options)?;
    zip.write_all(yaml(&json!({ "version": VERSION })).as_bytes())?;
    for (directory, name, mut file) in files {
        // Superset passes over a file whose name starts with `_` or `.`.
        let name = name.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_");
        let mut path = format!("{directory}/{}", name.trim_start_matches('_'));
        if path.ends_with('/') || !paths.insert(path.clone()) {
            path += fields::text(&file["uuid"]);
        }
        file["version"] = json!(VERSION);
        zip.start_file(format!("superset/{path}.yaml"), options)?;
        zip.write_all(yaml(&file).as_bytes())?;
    }
    Ok(zip.finish()?.into_inner())
}

/// JSON is YAML, but for the characters that YAML refuses or takes for a line's end.
fn yaml(value: &Value) -> String {
    let mut text = String::new();
    for character in format!("{value:#}\n").chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}' => {
                text += &format!("\\u{:04x}", u32::from(character));
            }
            other => text.push(other),
        }
    }
    text
}
