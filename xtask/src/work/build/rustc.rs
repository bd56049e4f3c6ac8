//! What the compiler that cargo will run says about itself.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::system::process::output_of;

pub struct Rustc {
    /// The triple that it builds for by default.
    pub host: String,
    commit: String,
    sysroot: PathBuf,
}

impl Rustc {
    /// The directory matters: a `rust-toolchain.toml` picks the compiler.
    pub fn ask(directory: &Path) -> Result<Self> {
        Self::at(
            &std::env::var_os("RUSTC").unwrap_or("rustc".into()),
            directory,
        )
    }

    pub fn at(program: &OsStr, directory: &Path) -> Result<Self> {
        let version = output_of(directory, program, &["--version", "--verbose"])?;
        let field = |name: &str| {
            let value = version.lines().find_map(|line| line.strip_prefix(name));
            value.map(str::to_owned)
        };
        Ok(Self {
            host: field("host: ").context("`rustc --version --verbose` names no host")?,
            commit: field("commit-hash: ").unwrap_or_default(),
            sysroot: output_of(directory, program, &["--print", "sysroot"])?.into(),
        })
    }

    pub fn ensure_has_target(&self, target: &str) -> Result<()> {
        ensure!(
            self.sysroot.join("lib/rustlib").join(target).is_dir(),
            "this Rust cannot build for {target} yet: run `rustup target add {target}`"
        );
        Ok(())
    }

    /// Where `rust-src` would be, and what panic messages call that place without it.
    pub fn library_sources(&self) -> (PathBuf, String) {
        let installed = self.sysroot.join("lib/rustlib/src/rust");
        (installed, format!("/rustc/{}", self.commit))
    }
}
