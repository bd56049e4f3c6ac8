//! ClickHouse in a container, through testcontainers.
//!
//! That driver is a large part of the kit's compile time, so it is behind the feature `docker`.
//! Without it the kit can still ask the daemon what it has, and the rest gives `MissingFeature`.

#[cfg(feature = "docker")]
mod container;
#[cfg(feature = "docker")]
mod daemon;
#[cfg(not(feature = "docker"))]
mod probe;

use std::io;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Result, ensure};
use reqwest::Url;

#[cfg(feature = "docker")]
pub use daemon::{Daemon, Image};
#[cfg(not(feature = "docker"))]
pub use probe::{Daemon, Image};

use super::config::ServerConfig;
use super::server::Instance;
use crate::work::sql::client::Client;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

/// Keeps the kind of the system's error, by which `doctor` chooses its advice.
fn no_answer(error: &anyhow::Error, reason: &str) -> anyhow::Error {
    let cause = error.root_cause().downcast_ref::<io::Error>();
    let kind = cause.map_or(io::ErrorKind::Other, io::Error::kind);
    io::Error::new(kind, format!("Docker does not answer ({reason})")).into()
}

pub fn official_image(version: &str) -> String {
    format!("clickhouse/clickhouse-server:{version}")
}

#[cfg(feature = "docker")]
pub fn start(image: &Image, config: &ServerConfig) -> Result<(Box<dyn Instance>, Client)> {
    let (container, client) = container::Container::start(image, config)?;
    Ok((Box::new(container), client))
}

#[cfg(not(feature = "docker"))]
pub fn start(_: &Image, _: &ServerConfig) -> Result<(Box<dyn Instance>, Client)> {
    Err(crate::system::feature::MissingFeature::Docker.into())
}

/// The address in `DOCKER_HOST`, which must be on this machine.
fn named_daemon() -> Result<Option<String>> {
    let address = std::env::var("DOCKER_HOST").ok();
    ensure!(
        !address.as_deref().is_some_and(is_elsewhere),
        "DOCKER_HOST names another machine, whose loopback ports are out of reach"
    );
    Ok(address)
}

fn is_elsewhere(address: &str) -> bool {
    let is_loopback = |host: &str| {
        let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || ip.is_ok_and(|ip| ip.is_loopback())
    };
    Url::parse(address).is_ok_and(|url| url.host_str().is_some_and(|host| !is_loopback(host)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_daemon_on_this_machine_will_do() {
        for here in [
            "unix:///run/docker.sock",
            "tcp://127.0.0.1:2375",
            "tcp://localhost:2375",
            "tcp://[::1]:2375",
        ] {
            assert!(!is_elsewhere(here), "{here}");
        }
        assert!(is_elsewhere("tcp://builder.example:2375"));
        assert!(is_elsewhere("ssh://me@builder.example"));
    }
}
