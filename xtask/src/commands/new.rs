use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clickhouse_udf_schema::plan::Framing;

use super::Outcome;
use super::framing::FramingFlag;
use super::maps_flag::MapsFlag;
use crate::commands::ui;
use crate::system::{invocation, wording};
use crate::work::project::RegistrySettings;
use crate::work::scaffold::{
    self, KitSource, LeftOut, Name, OwnMessage, RunningKit, WantedDecoders, WantedTopic,
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("schemas").args(["proto", "registry"]))]
#[command(mut_arg("confluent_maps", |it| it.requires("schemas")))]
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
    /// Decode messages of this .proto file, directory of them, or descriptor set, with no Rust
    #[arg(long, value_name = "PATH", requires = "message")]
    proto: Option<PathBuf>,
    /// The message to decode, such as pay.v1.PaymentEvent; repeat it for several
    #[arg(long, value_name = "NAME", requires = "schemas")]
    message: Vec<String>,
    /// What comes before each message's bytes [default: none]
    #[arg(long, value_enum, requires = "proto", conflicts_with = "registry")]
    framing: Option<FramingFlag>,
    #[command(flatten)]
    maps: MapsFlag,
    /// With --proto, write a Rust crate that decodes the message
    #[arg(long, conflicts_with = "registry")]
    rust: bool,
    /// Take a topic's schemas from this registry, and write its tables and a model for each message
    #[arg(long, value_name = "URL", requires_all = ["topic", "brokers"])]
    registry: Option<String>,
    /// The Kafka topic
    #[arg(long, requires = "registry")]
    topic: Option<String>,
    /// The brokers that production reads; tests never do
    #[arg(long, value_name = "HOST:PORT", requires = "registry")]
    brokers: Option<String>,
    /// The topic's subject; repeat it for several [default: TOPIC-value]
    #[arg(long, requires = "registry")]
    subject: Vec<String>,
    /// The certificate authorities to trust for the registry, as PEM
    #[arg(long, value_name = "FILE", requires = "registry")]
    ca_file: Option<PathBuf>,
}

impl New {
    pub fn run(self, kit: RunningKit) -> Result<Outcome> {
        let name = match &self.name {
            Some(name) => Name::new(name)?,
            None => Name::of_directory(&self.directory)?,
        };
        let source = match (&self.git, &self.path) {
            (Some(url), _) => KitSource::git(url)?,
            (_, Some(path)) => KitSource::Path(path.clone()),
            _ => kit.source()?,
        };
        match (&self.registry, &self.proto) {
            (Some(url), _) => self.write_topic(&name, &source, url)?,
            (_, Some(_)) if !self.rust => self.write_decoders(&name, &source)?,
            _ => self.write_crate(&name, &source)?,
        }
        println!("created {}. Next:\n", name.as_str());
        if self.directory != Path::new(".") {
            println!("    cd {}", wording::shell_word(&self.directory));
        }
        let kit = invocation::command();
        match self.proto.is_some() || self.registry.is_some() {
            true => println!("    {kit} test-dbt\n    {kit} dev --scenario sample"),
            false => println!("    {kit} test-sql\n    {kit} dev"),
        }
        Ok(Outcome::Success)
    }

    fn framing(&self) -> Framing {
        self.framing.map(Framing::from).unwrap_or_default()
    }

    fn write_decoders(&self, name: &Name, source: &KitSource) -> Result<()> {
        let wanted = WantedDecoders {
            proto: self.proto.clone(),
            messages: self.message.clone(),
            framing: Some(self.framing()),
            maps: self.maps.get()?,
            name: None,
        };
        warn_of(scaffold::create_with_decoders(
            &self.directory,
            name,
            source,
            &wanted,
        )?);
        scaffold::init_git(&self.directory);
        Ok(())
    }

    fn write_topic(&self, name: &Name, source: &KitSource, url: &str) -> Result<()> {
        let wanted = WantedTopic {
            topic: self.topic.clone().unwrap_or_default(),
            brokers: self.brokers.clone(),
            subjects: self.subject.clone(),
            messages: self.message.clone(),
            maps: self.maps.get()?,
        };
        let registry = RegistrySettings {
            url: url.to_owned(),
            subjects: wanted.subjects(),
            live: false,
            ca_file: self.ca_file.clone(),
        };
        let created = scaffold::create_with_topic(&self.directory, name, source, registry, &wanted);
        warn_of(created?);
        scaffold::init_git(&self.directory);
        Ok(())
    }

    fn write_crate(&self, name: &Name, source: &KitSource) -> Result<()> {
        ensure!(
            self.message.len() <= 1,
            "--rust takes one --message; `add` then gives the project decoders for the others"
        );
        let maps = self.maps.get()?;
        let message = self.proto.clone().zip(self.message.first().cloned());
        let message = message.map(|(path, name)| OwnMessage {
            path,
            name,
            framing: self.framing(),
            maps,
        });
        warn_of(scaffold::create(
            &self.directory,
            name,
            source,
            message.as_ref(),
        )?);
        scaffold::init_git(&self.directory);
        ui::progress("locking dependencies at the versions that the kit is tested with");
        scaffold::settle_lock_file(&self.directory);
        if source.is_local() {
            ui::warning(
                "Cargo.toml takes the kit and the SDK from this machine: \
                 give it a shared git URL before the workflow or a colleague builds the project",
            );
        }
        Ok(())
    }
}

fn warn_of(left_out: Vec<LeftOut>) {
    for LeftOut { taken, advice } in left_out {
        let advice = advice.replace('\n', "\n    ");
        ui::warning(format!("kept your {taken}; {advice}"));
    }
}
