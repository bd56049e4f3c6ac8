//! A message's comments, as the descriptions of a dbt model's columns.

use clickhouse_udf_build::__private::{Message, Schema};

/// The items of a model's `columns`, as indented in `schema.yml`.
pub fn columns(schema: &Schema, message: &Message, prefix: &str) -> String {
    let item = |column: clickhouse_udf_build::__private::Column| {
        let name = text(&format!("{prefix}{}", column.name));
        let description = match column.description.as_str() {
            "" => String::new(),
            description => format!("        description: {}\n", text(description)),
        };
        format!("      - name: {name}\n        quote: true\n{description}")
    };
    schema.columns(message).into_iter().map(item).collect()
}

/// A YAML string, in which dbt finds no Jinja to run.
pub fn text(text: &str) -> String {
    let inert = match ["{{", "{%", "{#"].iter().any(|start| text.contains(start)) {
        true => text.replace('{', "{{ '{' }}"),
        false => text.to_owned(),
    };
    // JSON is YAML, but for these, which YAML refuses or reads as line ends.
    let is_special = |it: char| {
        it.is_control() || matches!(it, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
    };
    let json = serde_json::Value::from(inert).to_string();
    let escape = |it: char| match is_special(it) {
        true => format!("\\u{:04x}", u32::from(it)),
        false => it.to_string(),
    };
    json.chars().map(escape).collect()
}
