//! Reads function XML. What a node has may come from an older kit, or from a person.

use anyhow::Result;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename = "functions")]
struct Document {
    #[serde(default)]
    function: Vec<Declaration>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Declaration {
    pub name: String,
    r#type: String,
    command: String,
    format: String,
    pub argument: Vec<Argument>,
    pub return_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    execute_direct: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stderr_reaction: Option<String>,
    #[serde(skip_serializing)]
    deterministic: Option<String>,
    #[serde(skip_serializing)]
    pool_size: Option<String>,
    #[serde(skip_serializing)]
    command_read_timeout: Option<String>,
    #[serde(skip_serializing)]
    command_write_timeout: Option<String>,
    #[serde(skip_serializing)]
    max_command_execution_time: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Argument {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    pub r#type: String,
}

pub fn parse(xml: &str) -> Result<Vec<Declaration>> {
    let document: Document = quick_xml::de::from_str(xml.trim_start_matches('\u{feff}'))?;
    Ok(document.function)
}

/// As ClickHouse sees it: a malformed file declares nothing.
pub fn parse_or_nothing(xml: &str) -> Vec<Declaration> {
    parse(xml).unwrap_or_default()
}

/// The same functions under other names.
pub fn with_prefix(mut functions: Vec<Declaration>, prefix: &str) -> Result<String> {
    for function in &mut functions {
        function.name.insert_str(0, prefix);
    }
    crate::system::xml::document(&Document {
        function: functions,
    })
}

impl Declaration {
    pub fn signature(&self) -> String {
        let arguments: Vec<String> = self
            .argument
            .iter()
            .map(|Argument { name, r#type }| match name {
                Some(name) => format!("{name} {type}"),
                None => r#type.clone(),
            })
            .collect();
        let (name, result) = (&self.name, &self.return_type);
        format!("{name}({}) -> {result}", arguments.join(", "))
    }

    /// What `#[udf(...)]` sets, by the XML's names.
    pub fn options(&self) -> [(&'static str, &str); 5] {
        [
            ("deterministic", &self.deterministic, "0"),
            ("pool_size", &self.pool_size, "default"),
            (
                "command_read_timeout",
                &self.command_read_timeout,
                "default",
            ),
            (
                "command_write_timeout",
                &self.command_write_timeout,
                "default",
            ),
            (
                "max_command_execution_time",
                &self.max_command_execution_time,
                "default",
            ),
        ]
        .map(|(name, value, unset)| (name, value.as_deref().unwrap_or(unset)))
    }
}
