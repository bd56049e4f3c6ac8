//! Brings a dashboard and its charts up to date.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::change::{Change, Kind};
use super::layout;
use super::merge::Differences;
use crate::work::superset::api::{self, Api};
use crate::work::superset::dashboard::{Chart, Dashboard};
use crate::work::superset::fields::{self, RECORD};

const FILTERS: &str = "native_filter_configuration";
/// In a plan, the id of what is yet to be made.
const UNKNOWN: u64 = 0;

/// One pass over dashboards. A plan is a pass that doesn't write, since each step needs ids from the last.
pub struct Pass<'a> {
    pub api: &'a mut Api,
    /// By the UUIDs that the project gives them.
    pub dataset_ids: &'a BTreeMap<String, u64>,
    pub writes: bool,
    pub changes: Vec<Change>,
}

impl Pass<'_> {
    pub fn dashboard(&mut self, dashboard: &Dashboard) -> Result<()> {
        let found = self.api.find(&format!("dashboard/{}", dashboard.uuid))?;
        let is_new = found.is_none();
        let id = match &found {
            Some(found) => api::id(found)?,
            None => {
                let body = json!({ "dashboard_title": dashboard.title, "uuid": dashboard.uuid, "published": true });
                self.create(Kind::Dashboard, &dashboard.title, &body)?
            }
        };
        let chart = |chart: &Chart| {
            self.chart(chart, id)
                .with_context(|| format!("chart {:?}", chart.name()))
        };
        let chart_ids = dashboard
            .charts
            .iter()
            .map(chart)
            .collect::<Result<Vec<_>>>()?;

        let found = found.unwrap_or_default();
        let mut differences = Differences::default();
        let title = fields::object(&json!({ "dashboard_title": dashboard.title }));
        let mut body = json!(differences.merge("", &title, &Value::Null, &found, &[]));
        let old_position = fields::object(&found["position_json"]);
        let position = layout::position(dashboard, &chart_ids, &old_position, &mut differences);
        body["position_json"] = json!(position.to_string());
        let mut metadata = json!(fields::object(&found["json_metadata"]));
        let stated = dashboard.filters.iter().map(|filter| {
            filter.configuration("datasetId", json!(self.dataset_id(&filter.dataset_uuid)))
        });
        let filters = layout::filters(
            stated.collect(),
            fields::items(&metadata[FILTERS]),
            &mut differences,
        );
        if filters != fields::items(&metadata[FILTERS]) {
            metadata[FILTERS] = json!(filters);
            body["json_metadata"] = json!(metadata.to_string());
        }
        if differences.0.is_empty() {
            return Ok(());
        }
        if !is_new {
            self.changes.push(Change::update(
                Kind::Dashboard,
                &dashboard.title,
                differences,
            ));
        }
        if self.writes {
            // Superset shows a chart that is linked to a dashboard, even without a place there.
            for (_, component) in layout::dropped_charts(dashboard, &old_position) {
                self.unlink(fields::text(&component["meta"]["uuid"]), id)?;
            }
            self.api.update("dashboard", id, &body)?;
        }
        Ok(())
    }

    fn chart(&mut self, chart: &Chart, dashboard_id: u64) -> Result<u64> {
        let dataset_id = self.dataset_id(&chart.dataset_uuid);
        let mut stated = chart.fields.clone();
        stated.insert("datasource_id".into(), json!(dataset_id));
        let found = self.api.find(&format!("chart/{}", chart.uuid))?;
        let old = found.as_ref().unwrap_or(&Value::Null);
        let earlier = fields::object(&old["params"])
            .shift_remove(RECORD)
            .unwrap_or_default();

        let mut differences = Differences::default();
        let mut body = json!(differences.merge("", &stated, &earlier["fields"], old, &[]));
        let mut params =
            differences.merge_whole("params.", &chart.params, &earlier["params"], &old["params"]);
        params["datasource"] = json!(format!("{dataset_id}__table"));
        params[RECORD] = chart.record();
        let mut dashboards = linked_dashboards(old)?;
        if !dashboards.contains(&dashboard_id) {
            differences.note("linked to its dashboard".to_owned());
            dashboards.push(dashboard_id);
        }
        body["params"] = json!(params.to_string());
        body["dashboards"] = json!(dashboards);
        body["datasource_id"] = json!(dataset_id);
        body["datasource_type"] = json!("table");
        // It was made from the old params. Superset saves a new one when the chart is next opened.
        body["query_context"] = Value::Null;
        let Some(found) = &found else {
            body["uuid"] = json!(chart.uuid);
            return self.create(Kind::Chart, chart.name(), &body);
        };
        let id = api::id(found)?;
        if !differences.0.is_empty() {
            self.changes
                .push(Change::update(Kind::Chart, chart.name(), differences));
            if self.writes {
                self.api.update("chart", id, &body)?;
            }
        }
        Ok(id)
    }

    fn unlink(&mut self, chart_uuid: &str, dashboard_id: u64) -> Result<()> {
        let Some(chart) = self.api.find(&format!("chart/{chart_uuid}"))? else {
            return Ok(());
        };
        let mut dashboards = linked_dashboards(&chart)?;
        dashboards.retain(|id| *id != dashboard_id);
        self.api.update(
            "chart",
            api::id(&chart)?,
            &json!({ "dashboards": dashboards }),
        )
    }

    fn create(&mut self, kind: Kind, name: &str, body: &Value) -> Result<u64> {
        self.changes.push(Change::create(kind, name));
        match self.writes {
            true => self.api.create(kind.path(), body),
            false => Ok(UNKNOWN),
        }
    }

    fn dataset_id(&self, uuid: &str) -> u64 {
        self.dataset_ids.get(uuid).copied().unwrap_or(UNKNOWN)
    }
}

fn linked_dashboards(chart: &Value) -> Result<Vec<u64>> {
    fields::items(&chart["dashboards"])
        .iter()
        .map(api::id)
        .collect()
}
