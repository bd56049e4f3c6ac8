//! What the kit keeps on a server for its WASM functions: their declarations, the history, the lock,
//! and the marks of deploys that have begun.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::history::History;
use super::server::Server;
use crate::work::bundle::{note, sql_function};
use crate::work::sql;

pub const HISTORY: &str = "history";
pub const LOCK: &str = "lock";
const BEGUN: &str = "begun_";

/// Each one's text, by its name.
pub struct Notes(BTreeMap<String, String>);

impl Notes {
    pub fn read(server: &Server) -> Result<Self> {
        let rows: Vec<(String, String)> = server.rows(&format!(
            "SELECT name, create_query FROM system.functions WHERE startsWith(name, {}) AND position(create_query, 'base64Decode(') > 0",
            sql::string(note::PREFIX)
        ))?;
        let parse = |(name, query): (String, String)| {
            let text = note::text(&query).with_context(|| format!("the function {name}"))?;
            Ok((name[note::PREFIX.len()..].to_owned(), text))
        };
        rows.into_iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn history(&self) -> Result<Option<History>> {
        let history = self.get(HISTORY).map(History::parse).transpose();
        history.with_context(|| format!("the function {}{HISTORY}", note::PREFIX))
    }

    /// Each binary that runs as a module, with its XML.
    pub fn declarations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.starting_with(note::declarations(""))
    }

    pub fn begun(&self) -> impl Iterator<Item = &str> {
        self.starting_with(mark("")).map(|(binary, _)| binary)
    }

    fn starting_with(&self, start: String) -> impl Iterator<Item = (&str, &str)> {
        (self.0.iter())
            .filter_map(move |(name, text)| Some((name.strip_prefix(&start)?, text.as_str())))
    }
}

pub fn mark(binary: &str) -> String {
    format!("{BEGUN}{binary}")
}

pub fn write(server: &Server, name: &str, text: &str) -> Result<()> {
    server.create(&note::function(name, text))
}

pub fn remove(server: &Server, name: &str) -> Result<()> {
    server.execute(&sql_function::drop(&format!("{}{name}", note::PREFIX)))
}
