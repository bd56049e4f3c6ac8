//! The flags of the commands that start a ClickHouse.

use anyhow::Result;

use crate::work::engine::{Choice, Engine, Preference};
use crate::work::project::Project;

#[derive(Clone, clap::Args)]
pub struct EngineArgs {
    /// How to run ClickHouse
    #[arg(long, value_enum, default_value_t = EngineFlag::Auto)]
    engine: EngineFlag,
    /// The ClickHouse version; embedded has 24.8, 25.8, 26.3, 26.7 and 26.11 [default: 26.11]
    #[arg(long, value_name = "VERSION")]
    clickhouse: Option<String>,
    /// Run this image instead of clickhouse/clickhouse-server:VERSION; implies --engine docker
    #[arg(long, value_name = "IMAGE")]
    image: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum EngineFlag {
    /// docker when the daemon answers and already has the image, else embedded
    Auto,
    /// The official image, pulled when absent
    Docker,
    /// ClickHouse's in-process build, installed on first use
    Embedded,
    /// The `clickhouse` executable on PATH
    Binary,
}

impl EngineArgs {
    pub fn choose(&self, project: &Project) -> Result<Engine> {
        let choice = Choice {
            engine: match self.engine {
                EngineFlag::Auto => Preference::Auto,
                EngineFlag::Docker => Preference::Docker,
                EngineFlag::Embedded => Preference::Embedded,
                EngineFlag::Binary => Preference::Binary,
            },
            clickhouse: self.clickhouse.clone(),
            image: self.image.clone(),
        };
        choice.resolve(project)
    }
}
