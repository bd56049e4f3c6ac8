//! Asks a server what became of a bundle's functions. ClickHouse drops one without a word.

use anyhow::{Result, ensure};

use crate::work::bundle::Manifest;
use crate::work::sql;
use crate::work::sql::client::Client;

/// Those of the names that a built-in function has, in any spelling that the server accepts.
pub fn built_in_names(
    client: &Client,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<Vec<String>> {
    let names = sql::strings(names);
    let rows: Vec<(String,)> = client.rows(&format!(
        "SELECT DISTINCT arrayJoin(arrayFilter(
             ours -> ours = name OR (case_insensitive AND lower(ours) = lower(name)), {names})) AS taken
         FROM system.functions WHERE origin = 'System' ORDER BY taken"
    ))?;
    Ok(rows.into_iter().map(|(name,)| name).collect())
}

/// Every executable function that the server has loaded, from any file.
pub fn loaded_names(client: &Client) -> Result<Vec<String>> {
    let rows: Vec<(String,)> =
        client.rows("SELECT name FROM system.functions WHERE origin = 'ExecutableUserDefined'")?;
    Ok(rows.into_iter().map(|(name,)| name).collect())
}

pub fn ensure_no_built_in_name(client: &Client, manifest: &Manifest) -> Result<()> {
    let taken = built_in_names(client, manifest.registered().map(|function| &function.name))?;
    ensure!(
        taken.is_empty(),
        "ClickHouse has a built-in function named {}: rename yours, or give it #[udf(name = \"...\")]",
        taken.join(" and one named ")
    );
    Ok(())
}

/// Checks that every function is loaded, and that it is this build that answers.
pub fn ensure_serving(client: &Client, manifest: &Manifest) -> Result<()> {
    let loaded = loaded_names(client)?;
    let missing: Vec<&str> = manifest
        .registered()
        .filter(|function| !loaded.contains(&function.name))
        .map(|function| function.name.as_str())
        .collect();
    ensure!(
        missing.is_empty(),
        "ClickHouse did not load {}",
        missing.join(", ")
    );
    for binary in &manifest.binaries {
        let function = sql::identifier(&binary.build_function());
        let answer = client.text(&format!("SELECT {function}(0)"))?;
        ensure!(
            answer == binary.hash,
            "build {answer} of {} answers, not {}",
            binary.name,
            binary.hash
        );
    }
    Ok(())
}
