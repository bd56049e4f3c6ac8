use anyhow::Result;

use super::Outcome;
use crate::work::deploy::{self, SelectionArgs, TargetArgs};
use crate::work::project::Project;

/// Show which build each server runs; exits 1 when they differ or one is down
#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    nodes: TargetArgs,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: SelectionArgs,
}

impl Status {
    pub fn run(self, project: &Project) -> Result<Outcome> {
        let nodes = self.nodes.nodes(project)?;
        let status = deploy::Status::of(&nodes, &self.selection.resolve(project));
        match self.json {
            true => println!("{}", serde_json::to_string_pretty(&status)?),
            false => print!("{status}"),
        }
        Ok(match status.ok {
            true => Outcome::Success,
            false => Outcome::Failure,
        })
    }
}
