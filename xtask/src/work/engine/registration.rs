//! Asks a server what became of a bundle's functions. ClickHouse drops one without a word.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::work::bundle::Manifest;
use crate::work::sql;
use crate::work::sql::client::Client;

/// Who has which function names on a server.
#[derive(Default)]
pub struct Owners {
    /// Those of the names asked about that a built-in has, in any spelling that the server accepts.
    pub built_in: BTreeSet<String>,
    /// All that `CREATE FUNCTION` made.
    pub in_sql: BTreeSet<String>,
    /// All executable functions, from any file.
    pub loaded: BTreeSet<String>,
}

/// In one query, since the server renders every function's documentation for each.
pub fn owners(client: &Client, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Owners> {
    let names = sql::strings(names);
    let rows: Vec<(String, String)> = client.rows(&format!(
        "SELECT toString(origin), arrayJoin(if(origin != 'System', [name], arrayFilter(
             ours -> ours = name OR (case_insensitive AND lower(ours) = lower(name)), {names})))
         FROM system.functions"
    ))?;
    let mut owners = Owners::default();
    for (origin, name) in rows {
        match origin.as_str() {
            "System" => owners.built_in.insert(name),
            "ExecutableUserDefined" => owners.loaded.insert(name),
            _ => owners.in_sql.insert(name),
        };
    }
    Ok(owners)
}

pub fn ensure_no_built_in_name(client: &Client, manifest: &Manifest) -> Result<()> {
    let taken = owners(client, manifest.registered().map(|function| &function.name))?.built_in;
    ensure!(
        taken.is_empty(),
        "ClickHouse has a built-in function named {}: rename yours, or give it #[udf(name = \"...\")]",
        Vec::from_iter(taken).join(" and one named ")
    );
    Ok(())
}

/// Checks that every function is loaded, and that it is this build that answers.
pub fn ensure_serving(client: &Client, manifest: &Manifest) -> Result<()> {
    let loaded = owners(client, [""; 0])?.loaded;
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
