//! The files of a project that decodes one of the user's messages.

mod example;
pub mod gathering;
mod sample;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clickhouse_udf_build::__private::{load, path_of, snake_case};
use clickhouse_udf_schema::plan::Framing;
use clickhouse_udf_schema::{MapsPlaces, Schema, in_full};

pub use example::Example;

use super::maps;
use super::templates::{AROUND_A_MESSAGE, ProjectFile, STATED_INDEXES, fill};
use crate::system::files;
use crate::work::bundle::helpers;
use crate::work::decoder::{Ambiguity, ensure_maps_matter};
use crate::work::protos;
use crate::work::sql::names::is_reserved;

/// What `src/main.rs` needs under these names.
const RUST_NAMES: [&str; 6] = ["Confluent", "Error", "Option", "Proto", "Result", "String"];
/// What `src/main.rs` has a use for.
const OTHER_NAMES: [&str; 2] = ["main", "proto"];

pub struct OwnMessage {
    /// A `.proto` file, or a directory of them.
    pub path: PathBuf,
    pub name: String,
    pub framing: Framing,
    pub maps: MapsPlaces,
}

impl OwnMessage {
    pub(super) fn files(&self, binary: &str) -> Result<Vec<ProjectFile>> {
        ensure_maps_matter(&self.maps, self.framing)?;
        let name = self.name.trim_start_matches('.');
        let sources = gathering::gather(&self.path, &[name])?;
        ensure!(
            sources.keys().all(|name| name.ends_with(".proto")),
            "--rust needs .proto files, and {} is a descriptor set",
            self.path.display()
        );
        let mut schema = load(&Vec::from_iter(sources.keys().cloned()), &|name| {
            sources.get(name).cloned()
        })?;
        let position = schema
            .find(name)
            .filter(|it| !schema.messages[*it].is_built_in)
            .with_context(|| {
                let hint = protos::suggestion(name, [&schema].into_iter());
                format!("{} has no message {name:?}{hint}", self.path.display())
            })?;
        let stated = self.state_indexes(&mut schema, position)?;
        let message = &schema.messages[position];
        ensure!(!message.fields.is_empty(), "{name} has no fields to decode");

        let identifier = function_name(message.short_name(), binary);
        let function = identifier.trim_start_matches("r#");
        let (path, rust_type) = import(path_of(&schema, position));
        let (imports, framing, inner) = match self.framing {
            Framing::None => ("Error, Proto", "Proto", "0"),
            Framing::Confluent => ("Confluent, Error", "Confluent", "message"),
            Framing::ConfluentHeader => {
                anyhow::bail!("only a decoder reads an id in a Kafka header: leave out --rust")
            }
        };
        let example = Example::new(&schema, message, function, self.framing, None)?;
        let mut values = example.values();
        values.extend([
            ("FRAMING", framing),
            ("IDENTIFIER", &identifier),
            ("IMPORTS", imports),
            ("INNER", inner),
            ("PATH", &path),
            ("TYPE", &rust_type),
        ]);
        let mut written = fill(AROUND_A_MESSAGE, &values);
        if let Some(indexes) = &stated {
            values.push(("INDEXES", indexes));
            written.extend(fill(STATED_INDEXES, &values));
        }
        written.extend(example.expected_rows("dbt/scenarios/sample/01-received"));
        for (name, path) in &sources {
            written.push((format!("proto/{name}"), files::read(path)?));
        }
        Ok(written)
    }

    /// For `build.rs`, where maps make them uncertain. Generated Rust reads no settings.
    fn state_indexes(&self, schema: &mut Schema, position: usize) -> Result<Option<String>> {
        if !self.framing.has_schema_id() || !schema.messages[position].is_beside_a_map() {
            return Ok(None);
        }
        schema.count_maps(&self.maps);
        schema.find_rivals();
        let message = &schema.messages[position];
        maps::ensure_settled(Ambiguity::of(message, &self.maps).as_slice())?;
        let (name, indexes) = (message.name.clone(), in_full(&message.indexes).to_vec());
        (schema.state_indexes(&name, &indexes)).map_err(|error| anyhow!(error))?;
        Ok(Some(format!("{indexes:?}")))
    }
}

/// As a Rust identifier. A name that is taken gets `_message`.
fn function_name(message: &str, binary: &str) -> String {
    let identifier = snake_case(message);
    let name = identifier.trim_start_matches("r#");
    let is_taken = is_reserved(name)
        || OTHER_NAMES.contains(&name)
        || [helpers::build(binary), helpers::version(binary)]
            .iter()
            .any(|taken| taken == name);
    // Only a word that Rust reserves ends in `_`.
    match is_taken || name.ends_with('_') {
        true => format!("{}_message", name.trim_end_matches('_')),
        false => identifier,
    }
}

/// What follows `use proto::`, and the name that it gives the type.
fn import(path: String) -> (String, String) {
    let name = path.rsplit("::").next().unwrap_or_default().to_owned();
    match RUST_NAMES.contains(&name.as_str()) {
        true => (format!("{path} as {name}Message"), format!("{name}Message")),
        false => (path, name),
    }
}
