//! What the models, tests and sample rows of one message are made from.

use anyhow::Result;
use clickhouse_udf_schema::plan::Framing;
use clickhouse_udf_schema::{Message, Schema, in_full};
use serde_json::{Map, Value, json};

use super::sample;
use crate::work::protos::descriptions;
use crate::work::scaffold::templates::ProjectFile;

pub struct Example {
    function: String,
    /// The source's column that identifies a row.
    id: String,
    columns: Vec<String>,
    /// The sample, as a fixture has it.
    pub cell: Map<String, Value>,
    pub expected: Map<String, Value>,
    others: Vec<(&'static str, String)>,
}

impl Example {
    /// `locked_id` is of a version in the lock, which then gives the indexes.
    pub fn new(
        schema: &Schema,
        message: &Message,
        function: &str,
        framing: Framing,
        locked_id: Option<u32>,
    ) -> Result<Self> {
        let columns = Vec::from_iter(schema.columns(message).into_iter().map(|it| it.name));
        let mut cell = Map::from_iter([("@type".to_owned(), json!(message.name))]);
        if framing.has_schema_id() {
            cell.insert("@confluent".to_owned(), json!(locked_id.unwrap_or(1)));
            if let (None, Some(stated)) = (locked_id, message.stated_indexes.first()) {
                cell.insert("@indexes".to_owned(), json!(in_full(stated)));
            }
        }
        cell.extend(sample::fields(schema, message)?);
        let description = match message.comment.as_str() {
            "" => format!("A column for each field of {}.", message.name),
            comment => comment.to_owned(),
        };
        let if_header = |text: &str| String::from_iter(framing.has_header().then_some(text));
        Ok(Self {
            function: function.to_owned(),
            id: free_name("row_id", &columns),
            expected: sample::expected_columns(schema, message),
            others: vec![
                ("CELL", Value::from(cell.clone()).to_string()),
                ("COLUMNS", descriptions::columns(schema, message, "")),
                ("DECODED", free_name("decoded", &columns)),
                ("DESCRIPTION", descriptions::text(&description)),
                ("HEADER", if_header(", schema_id_header")),
                ("HEADER_COLUMN", if_header(", schema_id_header String")),
                (
                    "HEADER_TYPES",
                    if_header(", argument_types=['String', 'String']"),
                ),
                ("MESSAGE", message.name.clone()),
                ("NO_HEADER", if_header(", ''")),
            ],
            columns,
            cell,
        })
    }

    /// For a column of ours, which gives way to the message's.
    pub fn free_name(&self, name: &str) -> String {
        free_name(name, &self.columns)
    }

    /// For the templates' placeholders.
    pub fn values(&self) -> Vec<(&str, &str)> {
        let mut values = vec![("FUNCTION", self.function.as_str()), ("ID", &self.id)];
        values.extend(
            self.others
                .iter()
                .map(|(key, value)| (*key, value.as_str())),
        );
        values
    }

    /// What the two models hold after this step of a scenario.
    pub fn expected_rows(&self, step: &str) -> [ProjectFile; 2] {
        let row = |row_id: u32, columns: Map<String, Value>| {
            let id = (self.id.clone(), json!(row_id));
            format!("{}\n", Value::from_iter([id].into_iter().chain(columns)))
        };
        [
            ("fields", row(1, self.expected.clone())),
            ("errors", row(2, Map::new()) + &row(3, Map::new())),
        ]
        .map(|(model, rows)| {
            let path = format!("{step}/expected/{}_{model}.jsonl", self.function);
            (path, rows.into_bytes())
        })
    }
}

fn free_name(name: &str, taken: &[String]) -> String {
    let mut name = name.to_owned();
    while taken.contains(&name) {
        name.push('_');
    }
    name
}
