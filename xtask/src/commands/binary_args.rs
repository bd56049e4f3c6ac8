//! The flags of every command that needs the function binaries.

use std::path::PathBuf;

use crate::work::build::Binaries;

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
        }
    }
}
