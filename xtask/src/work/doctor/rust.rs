//! What building the functions takes.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::how_to_get;
use crate::system::process::output_of;
use crate::work::build::{Cargo, Cross, Rustc, linux_target};
use crate::work::bundle::cloud;

const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");

pub fn toolchain(directory: &Path) -> Result<String> {
    ensure!(
        Cargo::find().is_some(),
        "cargo is not on PATH: run `curl --proto =https -sSf https://sh.rustup.rs | sh`"
    );
    let version = output_of(directory, "rustc", &["--version"])
        .map_err(|error| anyhow!("{error:#}\nrun `rustup default stable`"))?;
    ensure!(
        release(&version) >= release(OLDEST_RUST),
        "{version} is older than {OLDEST_RUST}: run `rustup update`"
    );
    Ok(version)
}

pub fn linker(directory: &Path) -> Result<String> {
    let advice = || {
        how_to_get(
            "xcode-select --install",
            "gcc libc6-dev",
            "gcc glibc-static",
        )
    };
    let cc =
        (which::which("cc").ok()).with_context(|| format!("cc is not on PATH: {}", advice()))?;
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        // The compiler repeats the name of a library that it cannot find.
        let libc = output_of(directory, &cc, &["-print-file-name=libc.a"])?;
        ensure!(
            Path::new(&libc).is_absolute(),
            "there is no static C library to link the functions with: {}",
            advice()
        );
    }
    Ok(cc.display().to_string())
}

/// Each Linux platform other than this machine's. Without Rust there is nothing to say.
pub fn cross_targets(directory: &Path) -> Vec<(String, Result<String>)> {
    let Ok(rustc) = Rustc::ask(directory) else {
        return Vec::new();
    };
    let check = |target: &str| {
        let gaps = [
            (rustc.ensure_has_target(target).err()).map(|error| error.to_string()),
            Cross::new(&rustc.host, target)?.and_then(|cross| cross.missing_linker()),
        ];
        let gaps: Vec<String> = gaps.into_iter().flatten().collect();
        ensure!(gaps.is_empty(), gaps.join("\n"));
        Ok(format!("ready for --target {target}"))
    };
    (cloud::PROCESSORS.iter())
        .map(|(processor, _)| (processor, linux_target(processor)))
        .filter(|(_, target)| *target != rustc.host)
        .map(|(processor, target)| (processor.to_string(), check(&target)))
        .collect()
}

/// The first two numbers in the text.
fn release(version: &str) -> Vec<u32> {
    let numbers = version.split(|character: char| !character.is_ascii_digit());
    numbers.flat_map(str::parse).take(2).collect()
}
