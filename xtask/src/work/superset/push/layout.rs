//! The places of a dashboard's charts, and its filters, beside those that people added.

use serde_json::{Value, json};

use super::merge::Differences;
use crate::work::superset::dashboard::{self, Dashboard, GRID, OURS, ROOT};
use crate::work::superset::fields::{self, Fields};

/// The layout is the project's until people add to it. From then on, no chart is moved.
pub fn position(
    dashboard: &Dashboard,
    chart_ids: &[u64],
    found: &Fields,
    differences: &mut Differences,
) -> Value {
    for (_, component) in dropped_charts(dashboard, found) {
        differences.note(format!(
            "chart {}: taken off",
            component["meta"]["sliceName"]
        ));
    }
    let is_peoples = |(id, component): (&String, &Value)| {
        component.is_object() && !id.contains(OURS) && !id.ends_with("_ID")
    };
    if !found.iter().any(is_peoples) {
        let stated = dashboard.position(chart_ids);
        if outline(&fields::object(&stated)) == outline(found) {
            return json!(found);
        }
        differences.note("the layout".to_owned());
        return stated;
    }

    let mut position = found.clone();
    for (id, _) in dropped_charts(dashboard, found) {
        remove(&mut position, id);
    }
    let mut position = Value::Object(position);
    for (chart, id) in dashboard.charts.iter().zip(chart_ids) {
        // One that was deleted in Superset, and so made again, has left its place behind.
        let is_stale = |component: &&mut Value| component["meta"]["chartId"] != *id;
        if let Some(component) = position.get_mut(chart.component_id()).filter(is_stale) {
            component["meta"]["chartId"] = json!(id);
        } else if !found
            .values()
            .any(|component| component["meta"]["chartId"] == *id)
        {
            let parents = first_page(found);
            let row = dashboard::add_row(&mut position, &parents);
            chart.add_to(&mut position, &row, *id);
        } else {
            continue;
        }
        differences.note(format!("chart {:?}: put on", chart.name()));
    }
    position
}

/// The components of charts that the project no longer has, with their ids.
pub fn dropped_charts<'a>(
    dashboard: &'a Dashboard,
    found: &'a Fields,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    found.iter().filter(|(id, component)| {
        let is_stated = dashboard
            .charts
            .iter()
            .any(|chart| chart.component_id() == **id);
        component["type"] == "CHART" && id.contains(OURS) && !is_stated
    })
}

/// People may set a filter's default value and its scope, so only its name and column are stated.
pub fn filters(stated: Vec<Value>, found: &[Value], differences: &mut Differences) -> Vec<Value> {
    let mut filters = Vec::new();
    for old in found {
        let place = format!("filter {}: ", old["name"]);
        match stated.iter().find(|new| new["id"] == old["id"]) {
            Some(new) => {
                let own =
                    fields::object(&json!({ "name": new["name"], "targets": new["targets"] }));
                filters.push(differences.merge_whole(&place, &own, &Value::Null, old));
            }
            None if fields::text(&old["id"]).contains(OURS) => differences.note(place + "removed"),
            None => filters.push(old.clone()),
        }
    }
    for new in stated {
        if !found.iter().any(|old| old["id"] == new["id"]) {
            differences.note(format!("filter {}: added", new["name"]));
            filters.push(new);
        }
    }
    filters
}

/// What the project states of a layout. Superset adds more when someone saves it.
fn outline(position: &Fields) -> Fields {
    let stated = position
        .iter()
        .filter(|(id, _)| id.contains(OURS) || *id == GRID);
    let entry = |(id, it): (&String, &Value)| {
        let meta = ["chartId", "width", "height"].map(|key| &it["meta"][key]);
        (id.clone(), json!([it["children"], meta]))
    };
    stated.map(entry).collect()
}

/// Also a row of the project's that is then empty.
fn remove(position: &mut Fields, id: &str) {
    position.shift_remove(id);
    let emptied = position.iter_mut().find_map(|(parent, component)| {
        let children = component.get_mut("children")?.as_array_mut()?;
        children.remove(children.iter().position(|child| child == id)?);
        (children.is_empty() && parent.contains(OURS)).then(|| parent.clone())
    });
    if let Some(row) = emptied {
        remove(position, &row);
    }
}

/// The way to where rows are shown: the grid, or the first tab where tabs have taken its place.
fn first_page(position: &Fields) -> Vec<&str> {
    let first_child = |id: &str| position.get(id).and_then(|it| it["children"][0].as_str());
    match first_child(ROOT)
        .filter(|id| *id != GRID)
        .and_then(|tabs| Some((tabs, first_child(tabs)?)))
    {
        Some((tabs, tab)) => vec![ROOT, tabs, tab],
        None => vec![ROOT, GRID],
    }
}
