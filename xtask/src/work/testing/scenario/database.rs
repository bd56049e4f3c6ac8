//! The state that every scenario starts from: the source tables, empty, and nothing else.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{listing, statements};
use crate::work::project::Project;
use crate::work::sql;
use crate::work::sql::client::Client;
use crate::work::testing::fixture::Table;

pub fn create_sources(project: &Project, client: &Client) -> Result<()> {
    for path in source_files(project)? {
        statements::run_file(client, &path)?;
    }
    // Only these: on dbt's own tables, a stop would hang its deletes and other mutations.
    Table::all(client)?
        .iter()
        .try_for_each(|table| table.stop_merges(client))
}

/// Drops every database, table and SQL function, then creates the sources again.
pub fn reset(project: &Project, client: &Client) -> Result<()> {
    let dropping = client.with("check_table_dependencies", 0);
    for database in Table::databases(client)? {
        if database != "default" {
            dropping.execute(&format!("DROP DATABASE {}", sql::identifier(&database)))?;
        }
    }
    for table in Table::all(client)? {
        let is_dictionary = client.text(&format!("EXISTS DICTIONARY {}", table.sql()))? == "1";
        let kind = if is_dictionary { "DICTIONARY" } else { "TABLE" };
        dropping.execute(&format!("DROP {kind} IF EXISTS {}", table.sql()))?;
    }
    let functions: Vec<(String,)> =
        client.rows("SELECT name FROM system.functions WHERE origin = 'SQLUserDefined'")?;
    for (name,) in functions {
        client.execute(&format!("DROP FUNCTION {}", sql::identifier(&name)))?;
    }
    create_sources(project, client)
}

fn source_files(project: &Project) -> Result<Vec<PathBuf>> {
    let places: Vec<PathBuf> = match &project.settings.sources {
        Some(paths) => paths.iter().map(|path| project.root.join(path)).collect(),
        None => {
            Vec::from_iter(Some(project.dbt_dir().join("sources")).filter(|path| path.exists()))
        }
    };
    let mut files = Vec::new();
    for place in places {
        ensure!(
            place.exists(),
            "in the setting `sources`: there is no {}",
            project.relative(&place).display()
        );
        if place.is_dir() {
            let entries = listing::entries(&place)?.into_iter();
            files.extend(entries.filter(|path| listing::has_extension(path, "sql")));
        } else {
            files.push(place);
        }
    }
    Ok(files)
}
