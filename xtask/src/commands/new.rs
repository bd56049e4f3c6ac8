use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Outcome;
use crate::commands::ui;
use crate::system::wording;
use crate::work::scaffold::{self, KitSource, LeftOut, Name, RunningKit};

/// Start a project: a function, its tests, a dbt model, a workflow and a flake
#[derive(clap::Args)]
pub struct New {
    /// The directory to make, or `.`; its last part names the project
    #[arg(value_name = "NAME")]
    directory: PathBuf,
    /// Another name for the package and its binary
    #[arg(long)]
    name: Option<String>,
    /// Depend on the kit and the SDK in this repository [default: where this kit came from]
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// Depend on the kit and the SDK in this checkout
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
}

impl New {
    pub fn run(self, kit: RunningKit) -> Result<Outcome> {
        let name = match &self.name {
            Some(name) => Name::new(name)?,
            None => Name::of_directory(&self.directory)?,
        };
        let source = match (self.git, self.path) {
            (Some(url), _) => KitSource::git(&url)?,
            (_, Some(path)) => KitSource::Path(path),
            _ => kit.source()?,
        };
        for LeftOut { taken, advice } in scaffold::create(&self.directory, &name, &source)? {
            ui::warning(format!(
                "kept your {taken}; {}",
                advice.replace('\n', "\n    ")
            ));
        }
        scaffold::init_git(&self.directory);
        ui::progress("locking dependencies at the versions that the kit is tested with");
        scaffold::settle_lock_file(&self.directory);
        if source.is_local() {
            ui::warning(
                "Cargo.toml takes the kit and the SDK from this machine: \
                 give it a shared git URL before the workflow or a colleague builds the project",
            );
        }
        println!("created {}. Next:\n", name.as_str());
        if self.directory != Path::new(".") {
            println!("    cd {}", wording::shell_word(&self.directory));
        }
        println!("    cargo udf test-sql\n    cargo udf dev");
        Ok(Outcome::Success)
    }
}
