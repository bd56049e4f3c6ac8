use std::time::Duration;

use anyhow::Result;

use super::{Outcome, ui};
use crate::system::invocation;
use crate::work::project::Project;
use crate::work::{decoder, registry};

#[derive(clap::Args)]
pub struct Schemas {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Pull(Pull),
}

/// Write every version of the subjects to schemas.lock, and the newest as .proto files
#[derive(clap::Args)]
struct Pull {
    /// Change nothing, and exit with 1 if a pull would change something
    #[arg(long)]
    check: bool,
    /// How long to wait for each answer
    #[arg(
        long,
        value_name = "SECONDS",
        default_value_t = registry::TIMEOUT.as_secs(),
        value_parser = clap::value_parser!(u64).range(1..=3600)
    )]
    timeout: u64,
}

impl Schemas {
    pub fn run(self, project: &Project) -> Result<Outcome> {
        let Action::Pull(pull) = self.action;
        pull.run(project)
    }
}

impl Pull {
    fn run(self, project: &Project) -> Result<Outcome> {
        let (root, settings) = (&project.root, &project.settings);
        let wanted = settings.required_registry()?;
        let proto_dirs = settings.proto_dirs.as_deref().unwrap_or_default();
        let timeout = Duration::from_secs(self.timeout);
        let pulled = registry::pull(root, wanted, proto_dirs, timeout)?;
        pulled.warnings.iter().for_each(ui::warning);
        if pulled.changes_nothing() {
            println!("{} is up to date", registry::FILE);
            return Ok(Outcome::Success);
        }

        let (write, remove) = match self.check {
            true => ("would write", "would remove"),
            false => pulled.write(root).map(|()| ("wrote", "removed"))?,
        };
        for version in &pulled.added {
            println!("new: {version}");
        }
        for path in pulled.files.keys() {
            println!("{write} {}", path.display());
        }
        for path in &pulled.stale {
            println!("{remove} {}", path.display());
        }
        if !self.check {
            match decoder::plan(project) {
                Ok(Some(plan)) => decoder::warn_of_ambiguity(&plan, project),
                Ok(None) => {}
                Err(error) => ui::warning(format!("the decoders do not build now: {error:#}")),
            }
            return Ok(Outcome::Success);
        }
        let kit = invocation::command();
        println!("the project is behind the registry: run `{kit} schemas pull`");
        Ok(Outcome::Failure)
    }
}
