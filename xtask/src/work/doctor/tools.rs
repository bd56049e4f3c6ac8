//! What running and shipping the functions takes.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::how_to_get;
use crate::system::process::output_of;
use crate::system::python;
use crate::work::engine::DEFAULT_VERSION;
use crate::work::engine::docker::{Daemon, official_image};

pub fn python(directory: &Path) -> Result<String> {
    let advice = || how_to_get("brew install python@3.13", "python3-venv", "python3.13");
    let python = python::find_interpreter().map_err(|error| anyhow!("{error}\n{}", advice()))?;
    let version = output_of(directory, &python, &["--version"])?;
    ensure!(
        output_of(directory, &python, &["-I", "-c", "import ensurepip, venv"]).is_ok(),
        "{version} cannot make virtual environments: {}",
        advice()
    );
    Ok(format!("{version} ({})", python.display()))
}

pub fn docker(clickhouse: Option<&str>) -> Result<String> {
    let daemon = Daemon::connect().map_err(|error| {
        let error = format!("{error:#}");
        let advice = if which::which("docker").is_err() {
            let cask = "brew install --cask docker-desktop";
            how_to_get(cask, "docker.io", "moby-engine")
        } else if std::env::var_os("DOCKER_HOST").is_some() {
            "correct DOCKER_HOST, or run `unset DOCKER_HOST`".to_owned()
        } else if cfg!(target_os = "macos") {
            "run `open -a Docker`".to_owned()
        } else if error.contains("Permission denied") {
            "run `sudo usermod -aG docker $USER`, and log in again".to_owned()
        } else {
            "run `sudo systemctl start docker`".to_owned()
        };
        anyhow!("{error}\n{advice}")
    })?;
    let image = official_image(clickhouse.unwrap_or(DEFAULT_VERSION));
    Ok(match daemon.has(&image)? {
        true => format!("answers, and has {image}"),
        false => format!("answers; tests will use it after `docker pull {image}`"),
    })
}

pub fn nix(directory: &Path) -> Result<String> {
    ensure!(
        which::which("nix").is_ok(),
        "nix is not on PATH: run `curl --proto =https -sSfL https://nixos.org/nix/install | sh`"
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
