use anyhow::{Context, Result};

use super::Outcome;
use super::binary_args::BinaryArgs;
use crate::system::{files, wording};
use crate::work::bundle::function_xml;
use crate::work::project::Project;

const FILE_NAME: &str = "clickhouse_function.xml";

/// Write each binary's committed clickhouse_function.xml, for installs by hand
#[derive(clap::Args)]
pub struct Xml {
    /// Change nothing, and fail with a diff when a file is stale
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    binary: BinaryArgs,
}

impl Xml {
    pub fn run(self, project: &Project) -> Result<Outcome> {
        let bundle = self.binary.get().bundle(project, None)?;
        let mut directories = Vec::new();
        for binary in &bundle.manifest().binaries {
            let source = project.source_of(&binary.name)?;
            directories.push((source.package_dir, binary.name.as_str()));
        }
        directories.sort();

        let mut outcome = Outcome::Success;
        for package in directories.chunk_by(|left, right| left.0 == right.0) {
            let functions = bundle
                .manifest()
                .registered()
                .filter(|function| package.iter().any(|(_, name)| *name == function.binary));
            let fresh = function_xml::render(functions, |function| function.binary.clone())?;
            let path = package[0].0.join(FILE_NAME);
            let shown = project.relative(&path).display();
            let committed = match path.exists() {
                true => files::read_text(&path)?,
                false => String::new(),
            };
            if committed == fresh {
                println!("{shown} is up to date");
            } else if self.check {
                print!(
                    "{}",
                    wording::diff(&committed, &fresh, "committed", "generated")
                );
                let state = if path.exists() { "stale" } else { "missing" };
                println!("{shown} is {state}: run `xml` without --check");
                outcome = Outcome::Failure;
            } else {
                files::replace(&path, fresh.as_bytes(), files::READABLE)
                    .context("cannot update the function XML")?;
                println!("wrote {shown}");
            }
        }
        Ok(outcome)
    }
}
