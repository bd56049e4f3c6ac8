use anyhow::{Context, Result};

use crate::work::bundle::Wire;
use crate::work::project::Project;

/// For files that are written without a server to ask.
#[derive(clap::Args)]
pub struct OldestArgs {
    /// The oldest ClickHouse that must run it. From 26.7 on, functions use a faster format
    #[arg(long, value_name = "VERSION")]
    oldest_clickhouse: Option<String>,
}

impl OldestArgs {
    pub fn wire(&self, project: &Project) -> Result<Wire> {
        match &self.oldest_clickhouse {
            Some(version) => Wire::for_oldest(Some(version)).context("--oldest-clickhouse"),
            None => Wire::for_oldest(project.settings.oldest_clickhouse.as_deref())
                .context("the setting oldest-clickhouse"),
        }
    }
}
