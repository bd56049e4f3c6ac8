//! `cargo xtask` compiles the kit without its features. This adds one when a command needs it.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Error, anyhow};

use crate::commands::ui;
use crate::system::feature::MissingFeature;
use crate::system::process;

const KIT: &str = env!("CARGO_PKG_NAME");
const PACKAGE_VARIABLE: &str = "CARGO_PKG_NAME";
const ATTEMPT_VARIABLE: &str = "CLICKHOUSE_UDF_ADDING";

/// Takes the arguments of a command that this kit lacks, `--help` among them.
#[derive(clap::Args)]
#[command(disable_help_flag = true, about = None, long_about = None)]
pub struct Absent {
    /// The command's --help lists them
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

/// If the error is for want of a feature, has cargo compile that and run the command again in this
/// process's place. A command asks for its feature first, so it has done nothing yet.
pub fn rerun_if_missing(error: Error) -> Error {
    let Some(&missing) = error.downcast_ref::<MissingFeature>() else {
        return error;
    };
    let feature = missing.name();
    let (what, or_else) = match missing {
        MissingFeature::Docker => ("the Docker driver", ", or use --engine embedded"),
        MissingFeature::EveryCommand => ("the other commands", ""),
    };
    // The process stays the same, so this tells a rerun that has not helped from a child's first try.
    let attempt = format!("{} {feature}", std::process::id());
    let is_first_try = env::var(ATTEMPT_VARIABLE).ok().as_ref() != Some(&attempt);
    let Some((cargo, package)) = started_by_cargo_run().filter(|_| is_first_try) else {
        return anyhow!("{error}: install it with its default features{or_else}");
    };
    ui::progress(format!("adding {what} to the kit"));
    // In the kit's own package, cargo would take its name for that of a dependency.
    let feature = match env::var(PACKAGE_VARIABLE).is_ok_and(|it| it == KIT) {
        true => feature.to_owned(),
        false => format!("{KIT}/{feature}"),
    };
    let arguments: [OsString; 7] = [
        "run".into(),
        "--manifest-path".into(),
        package.join("Cargo.toml").into(),
        "--no-default-features".into(),
        "--features".into(),
        feature.into(),
        "--".into(),
    ];
    let arguments = Vec::from_iter(arguments.into_iter().chain(env::args_os().skip(1)));
    process::become_command(process::cargo(cargo, &arguments).env(ATTEMPT_VARIABLE, attempt))
}

/// Cargo, and the directory of the package that it ran.
fn started_by_cargo_run() -> Option<(OsString, PathBuf)> {
    // The variables might be inherited, from another program that cargo ran.
    let package = env::var_os(PACKAGE_VARIABLE)?;
    let is_ours = package == KIT || env::current_exe().ok()?.ends_with(&package);
    let directory = env::var_os("CARGO_MANIFEST_DIR").filter(|_| is_ours)?;
    Some((env::var_os("CARGO")?, directory.into()))
}
