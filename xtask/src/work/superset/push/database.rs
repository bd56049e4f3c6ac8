//! Finds, makes or updates Superset's connection to ClickHouse.

use anyhow::{Context, Result, anyhow};
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::change::{Change, Kind};
use super::merge::Differences;
use crate::system::notice;
use crate::work::superset::api::{self, Api};
use crate::work::superset::connection::{self, Connection, PASSWORD_VARIABLE};
use crate::work::superset::fields;

/// The connection as Superset has it.
pub struct Database {
    /// `None` until it is made.
    pub id: Option<u64>,
    pub uuid: String,
    has_moved: bool,
}

impl Database {
    /// A connection of this name that people made is used as it is.
    pub fn find(api: &mut Api, connection: &Connection, changes: &mut Vec<Change>) -> Result<Self> {
        let query = json!({ "columns": ["id", "uuid", "database_name"], "order_column": "database_name", "order_direction": "asc" });
        let all = api.list("database", query)?;
        let by = |key: &str, value: &str| all.iter().find(|it| it[key] == value);
        let mut database = Self {
            id: None,
            uuid: connection.uuid.clone(),
            has_moved: false,
        };
        let Some(found) = by("uuid", &connection.uuid).or(by("database_name", &connection.name))
        else {
            changes.push(Change::create(Kind::Database, &connection.name));
            return Ok(database);
        };
        let id = api::id(found)?;
        (database.id, database.uuid) = (Some(id), fields::text(&found["uuid"]).to_owned());
        let details = match api.find(&format!("database/{id}/connection")) {
            // Only a user who may change it may see it.
            Err(error) if api::has_status(&error, StatusCode::FORBIDDEN) => None,
            details => details?,
        };
        let stored = details
            .as_ref()
            .map(|it| fields::text(&it["sqlalchemy_uri"]));
        if let Some(stored) = stored.filter(|stored| !connection.uri.is_same_as(stored)) {
            // Its query may hold a secret that Superset doesn't mask.
            let stored = stored.split('?').next().unwrap_or_default();
            database.has_moved = database.uuid == connection.uuid;
            if database.has_moved {
                let line = format!("sqlalchemy_uri: {stored} -> {}", connection.uri.masked());
                changes.push(Change::update(
                    Kind::Database,
                    &connection.name,
                    Differences(vec![line]),
                ));
            } else {
                notice::warning(format!(
                    "the database {} was made in Superset, and keeps its own URI, {stored}",
                    connection.name
                ));
            }
        }
        Ok(database)
    }

    /// Superset tries the connection before it saves it.
    pub fn write(
        &mut self,
        api: &mut Api,
        connection: &Connection,
        password: Option<&str>,
    ) -> Result<u64> {
        let uri = match (password, self.id) {
            // Superset keeps the password that it has.
            (None, Some(_)) => connection.uri.masked(),
            _ => connection.uri.with_password(password),
        };
        let mut body = json!({ "sqlalchemy_uri": uri });
        let written = match self.id {
            Some(id) if self.has_moved => api.update("database", id, &body).map(|()| id),
            Some(id) => Ok(id),
            None => {
                body["database_name"] = Value::from(connection.name.as_str());
                body["uuid"] = Value::from(self.uuid.as_str());
                api.create("database", &body)
            }
        };
        let id = written.map_err(|error| without(password, &error)).with_context(|| {
            let (name, uri) = (&connection.name, connection.uri.with_password(None));
            let state = if password.is_some() { "is taken from" } else { "would be taken from" };
            format!("cannot save the database {name} as {uri}, whose password {state} {PASSWORD_VARIABLE}")
        })?;
        Ok(*self.id.insert(id))
    }
}

/// Superset may quote the URI.
fn without(password: Option<&str>, error: &anyhow::Error) -> anyhow::Error {
    let spellings = password
        .into_iter()
        .flat_map(|it| [connection::encoded(it), it.to_owned()]);
    anyhow!(spellings.fold(format!("{error:#}"), |text, spelling| {
        text.replace(&spelling, "***")
    }))
}
