//! Text that the kit keeps on a server whose files it can't reach, as a SQL function that returns it.
//! That needs no grant beyond those for the functions themselves, and a backup of those includes it.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::sql_function::SqlFunction;

/// Starts the name of each.
pub const PREFIX: &str = "clickhouse_udf_deploy_";

/// The note with the XML that a binary's WASM functions were made from.
pub fn declarations(binary: &str) -> String {
    format!("declarations_{binary}")
}

pub fn function(note: &str, text: &str) -> SqlFunction {
    SqlFunction {
        name: format!("{PREFIX}{note}"),
        definition: format!("AS () -> base64Decode('{}')", BASE64_STANDARD.encode(text)),
    }
}

/// The text in the `create_query` of such a function.
pub fn text(create_query: &str) -> Result<String> {
    let encoded = create_query
        .rsplit('\'')
        .nth(1)
        .context("it holds no text")?;
    Ok(String::from_utf8(BASE64_STANDARD.decode(encoded)?)?)
}
