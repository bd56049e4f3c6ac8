use std::path::PathBuf;

use anyhow::Result;

use super::Outcome;
use crate::build::BinaryArgs;
use crate::project::Project;
use crate::ui;

/// Write the bundle: the binaries, their XML and a manifest
#[derive(clap::Args)]
pub struct Package {
    /// The directory to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The platform to build for [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    #[command(flatten)]
    binary: BinaryArgs,
}

impl Package {
    pub fn run(self, project: &Project) -> Result<Outcome> {
        let bundle = self.binary.bundle(project, self.target.as_deref())?;
        for part in bundle
            .parts()
            .iter()
            .filter(|part| part.is_dynamically_linked())
        {
            ui::warning(format!(
                "{} is linked dynamically: a server without its libraries cannot run it",
                part.entry.name
            ));
        }
        bundle.write_to(&self.out)?;
        let manifest = bundle.manifest();
        println!(
            "wrote build {} for {} to {}",
            manifest.hash,
            manifest.target,
            self.out.display()
        );
        Ok(Outcome::Success)
    }
}
