use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Outcome;
use crate::commands::ui;
use crate::system::wording;
use crate::work::scaffold::{self, Framing, KitSource, LeftOut, Name, OwnMessage, RunningKit};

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
    /// Make the project around your own .proto file, or directory of them
    #[arg(long, value_name = "PATH", requires = "message")]
    proto: Option<PathBuf>,
    /// The message to decode, such as pay.v1.PaymentEvent
    #[arg(long, value_name = "NAME", requires = "proto")]
    message: Option<String>,
    /// What comes before each message's bytes [default: none]
    #[arg(long, value_enum, requires = "proto")]
    framing: Option<FramingFlag>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FramingFlag {
    /// The bytes are the message alone
    None,
    /// The header that Confluent's serializers write to Kafka
    Confluent,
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
        let framing = match self.framing {
            Some(FramingFlag::Confluent) => Framing::Confluent,
            Some(FramingFlag::None) | None => Framing::Bare,
        };
        let message = (self.proto.zip(self.message)).map(|(path, name)| OwnMessage {
            path,
            name,
            framing,
        });
        for LeftOut { taken, advice } in
            scaffold::create(&self.directory, &name, &source, message.as_ref())?
        {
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
        match message {
            Some(_) => println!("    cargo udf test-dbt\n    cargo udf dev --scenario sample"),
            None => println!("    cargo udf test-sql\n    cargo udf dev"),
        }
        Ok(Outcome::Success)
    }
}
