//! A declaration as ClickHouse Cloud takes it.

use anyhow::Result;
use serde_json::json;

use super::{DETERMINISTIC, Declaration, LIMITS};
use crate::work::bundle::wire::Wire;

impl Declaration {
    /// The `udf.json` of a Cloud folder.
    pub fn cloud_json(&self) -> Result<String> {
        // Workers take arguments by position, so names that Cloud would refuse can be replaced.
        let keeps_names =
            (self.argument.iter()).all(|it| it.name.as_deref().is_some_and(cloud_accepts));
        let arguments = self.argument.iter().zip(1..).map(|(argument, position)| {
            let name = argument.name.clone().filter(|_| keeps_names);
            json!({"name": name.unwrap_or(format!("c{position}")), "type": argument.r#type})
        });
        let mut json = json!({
            "functionName": self.name,
            "type": self.r#type,
            "runtime": "native",
            "format": self.format,
            "arguments": Vec::from_iter(arguments),
            "returnType": self.return_type,
            "deterministic": self.other(DETERMINISTIC) == Some("1"),
            "sendChunkHeader": self.wire() == Some(Wire::Portable),
        });
        for (_, key) in LIMITS {
            if let Some(number) = self.other(key) {
                json[in_camel_case(key)] = number.parse::<u64>()?.into();
            }
        }
        Ok(serde_json::to_string_pretty(&json)? + "\n")
    }
}

pub fn cloud_accepts(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && (name.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn in_camel_case(key: &str) -> String {
    let words = key.split('_').enumerate().map(|(index, word)| match index {
        0 => word.to_owned(),
        _ => word[..1].to_uppercase() + &word[1..],
    });
    words.collect()
}
