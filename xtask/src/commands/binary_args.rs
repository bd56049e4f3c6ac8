//! The flags of every command that needs the function binaries.

use std::path::PathBuf;

use crate::work::build::Binaries;
use crate::work::bundle::Runtime;

#[derive(clap::Args)]
pub struct BinaryArgs {
    /// Use this binary instead of building; repeat it for several
    #[arg(long, value_name = "PATH")]
    prebuilt: Vec<PathBuf>,
}

impl BinaryArgs {
    pub fn get(&self) -> Binaries {
        Binaries {
            prebuilt: self.prebuilt.clone(),
            runtime: None,
        }
    }
}

/// For the commands that can take either runtime.
#[derive(clap::Args)]
pub struct BuildArgs {
    #[command(flatten)]
    binary: BinaryArgs,
    /// Where the functions run [default: the setting `runtime`, else process]
    #[arg(long, value_enum)]
    runtime: Option<RuntimeFlag>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RuntimeFlag {
    /// In workers that the server starts
    Process,
    /// Inside ClickHouse 26.7 or later, as a WASM module
    Wasm,
}

impl BuildArgs {
    pub fn get(&self) -> Binaries {
        self.binary.get().on(self.runtime.map(|flag| match flag {
            RuntimeFlag::Process => Runtime::Process,
            RuntimeFlag::Wasm => Runtime::Wasm,
        }))
    }
}
