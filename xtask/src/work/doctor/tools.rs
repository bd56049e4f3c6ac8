//! What running and shipping the functions takes.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};

use super::remedies;
use super::system::System;
use crate::system::process::output_of;
use crate::system::python::interpreter::{self, Interpreter, SUPPORTED, VARIABLE};
use crate::work::engine::DEFAULT_VERSION;
use crate::work::engine::docker::{Daemon, official_image};

pub fn python(system: &System) -> Result<String> {
    let is_chosen = interpreter::chosen().is_some();
    let unset = format!("correct {VARIABLE}, or run `unset {VARIABLE}`");
    let python = Interpreter::find(SUPPORTED).map_err(|error| match is_chosen {
        true => anyhow!("{error:#}\n{unset}"),
        false => anyhow!("{error:#}\n{}", remedies::python(system)),
    })?;
    if python.pip_wheel.is_some() {
        return Ok(python.to_string());
    }
    let is_packaged = python.executable.starts_with("/usr/bin");
    let advice = match is_chosen && !is_packaged {
        true => unset,
        false => remedies::pip(system, python.release(), is_packaged),
    };
    bail!("{python} came without pip: {advice}")
}

pub fn docker(system: &System, clickhouse: Option<&str>) -> Result<String> {
    let daemon = Daemon::connect().map_err(|error| {
        let kind = error.downcast_ref().map(std::io::Error::kind);
        let advice = if which::which("docker").is_err() {
            remedies::docker(system)
        } else if kind == Some(std::io::ErrorKind::PermissionDenied) {
            remedies::docker_permission(system)
        } else if std::env::var_os("DOCKER_HOST").is_some() {
            "correct DOCKER_HOST, or run `unset DOCKER_HOST`".to_owned()
        } else {
            remedies::docker_daemon(system)
        };
        anyhow!("{error:#}\n{advice}")
    })?;
    let image = official_image(clickhouse.unwrap_or(DEFAULT_VERSION));
    Ok(match daemon.has(&image)? {
        true => format!("answers, and has {image}"),
        false => format!("answers; tests will use it after `docker pull {image}`"),
    })
}

pub fn nix(system: &System, directory: &Path) -> Result<String> {
    ensure!(
        which::which("nix").is_ok(),
        "nix is not on PATH: {}",
        remedies::nix(system)
    );
    let version = output_of(directory, "nix", &["--version"])?;
    let ask = [
        "eval",
        "--store",
        "dummy://",
        "--expr",
        "builtins ? getFlake",
    ];
    ensure!(
        output_of(directory, "nix", &ask).is_ok_and(|answer| answer == "true"),
        "{version} has flakes turned off: run `mkdir -p ~/.config/nix && \
         echo 'extra-experimental-features = nix-command flakes' >> ~/.config/nix/nix.conf`"
    );
    Ok(version)
}
