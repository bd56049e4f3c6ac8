use std::path::PathBuf;

use anyhow::Result;

use super::Outcome;
use super::binary_args::BuildArgs;
use super::oldest::OldestArgs;
use crate::commands::ui;
use crate::work::bundle::{Bundle, Wire, cloud};
use crate::work::project::Project;

/// Write the bundle: the binaries, their XML and a manifest
#[derive(clap::Args)]
pub struct Package {
    /// The directory to write to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The platform to build for, such as aarch64-unknown-linux-gnu [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Write a folder per function for ClickHouse Cloud instead, with x86_64 and aarch64 builds
    #[arg(long, conflicts_with_all = ["target", "runtime"])]
    cloud: bool,
    #[command(flatten)]
    oldest: OldestArgs,
    #[command(flatten)]
    binary: BuildArgs,
}

impl Package {
    pub fn run(self, project: &Project) -> Result<Outcome> {
        let wire = self.oldest.wire(project)?;
        let written = if self.cloud {
            self.write_cloud_folders(project, wire)?
        } else {
            self.write_bundle(project, wire)?
        };
        println!("wrote {written} to {}", self.out.display());
        Ok(Outcome::Success)
    }

    fn write_bundle(&self, project: &Project, wire: Wire) -> Result<String> {
        let bundle = self
            .binary
            .get()
            .bundle(project, self.target.as_deref())?
            .on_wire(wire)?;
        warn_of_dynamic_linking(&bundle);
        bundle.write_to(&self.out)?;
        let manifest = bundle.manifest();
        Ok(format!("build {} for {}", manifest.hash, manifest.target))
    }

    fn write_cloud_folders(&self, project: &Project, wire: Wire) -> Result<String> {
        let processors = cloud::PROCESSORS.map(|(processor, _)| processor);
        let [first, second] = self.binary.get().linux_bundles(project, processors)?;
        let bundles = [first.on_wire(wire)?, second.on_wire(wire)?];
        bundles.iter().for_each(warn_of_dynamic_linking);
        let count = cloud::write(&bundles, &self.out)?;
        Ok(format!("{count} functions for ClickHouse Cloud"))
    }
}

fn warn_of_dynamic_linking(bundle: &Bundle) {
    for part in bundle.parts() {
        if part.is_dynamically_linked() {
            ui::warning(format!(
                "{} is linked dynamically: a server without its libraries cannot run it",
                part.entry.name
            ));
        }
    }
}
