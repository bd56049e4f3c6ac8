mod input;
mod prompt;

use std::path::PathBuf;

use anyhow::Result;

use super::binary_args::BuildArgs;
use super::engine_args::EngineArgs;
use super::framing::FramingFlag;
use super::maps_flag::MapsFlag;
use super::{Outcome, access, ui};
use crate::system::files::Scratch;
use crate::work::dev::{Origin, Reloader};
use crate::work::project::Project;
use crate::work::testing::scenario;

/// Run a ClickHouse with the functions and a SQL prompt, reloading on save
#[derive(clap::Args)]
#[command(mut_arg("confluent_maps", |it| it.requires("proto")))]
pub struct Dev {
    /// The HTTP port, on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Create the source tables and load this scenario's data
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// With no project: decode every message of this .proto file, directory or descriptor set
    #[arg(long, value_name = "PATH", conflicts_with_all = ["scenario", "prebuilt"])]
    proto: Option<PathBuf>,
    /// With --proto, what comes before each message's bytes [default: none]
    #[arg(long, value_enum, requires = "proto")]
    framing: Option<FramingFlag>,
    #[command(flatten)]
    maps: MapsFlag,
    #[command(flatten)]
    binary: BuildArgs,
    #[command(flatten)]
    engine: EngineArgs,
}

impl Dev {
    pub fn run(self, find_project: impl FnOnce() -> Result<Project>) -> Result<Outcome> {
        let origin = match self.proto {
            Some(path) => Origin::Schemas(
                path,
                self.framing.map(Into::into).unwrap_or_default(),
                self.maps.get()?,
            ),
            None => Origin::Project(find_project()?.root),
        };
        let engine = self.engine.choose(&origin.read()?.project)?;
        let engine = engine.on_port(self.port.unwrap_or(0));
        let binaries = self.binary.get();
        let reloader = Reloader::new(&origin, &binaries, engine.target())?;
        let server = engine.start(reloader.bundle())?;
        let manifest = reloader.bundle().manifest();
        if let Some(name) = &self.scenario {
            scenario::load_data(
                reloader.project(),
                server.client(),
                server.kafka(),
                &manifest.functions,
                name,
            )?;
        }

        let credentials = Scratch::new()?;
        print!("{}", access::instructions(&server, &credentials)?);
        for function in &manifest.functions {
            println!("  {}", function.signature());
        }
        ui::progress(format!("serving build {}", manifest.hash));
        prompt::serve(&server, reloader).map_err(|error| server.explain(error))
    }
}
