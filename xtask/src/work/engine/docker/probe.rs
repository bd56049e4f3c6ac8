//! What a kit without the driver can ask of Docker: whether it answers, and has an image.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use reqwest::Url;

use super::{ANSWER_TIMEOUT, named_daemon, no_answer};
use crate::system::feature::MissingFeature;

pub struct Daemon {
    /// `None` for a TCP address, which only the driver can reach.
    socket: Option<PathBuf>,
}

/// Only the driver can make one.
pub struct Image {
    pub target: String,
}

impl Daemon {
    pub fn connect() -> Result<Self> {
        let socket = match named_daemon()? {
            Some(address) => address.strip_prefix("unix://").map(PathBuf::from),
            None => Some(usual_socket()),
        };
        if let Some(socket) = &socket {
            status_of(socket, "/_ping")
                .map_err(|error| no_answer(&error, &format!("{error:#}")))?;
        }
        Ok(Self { socket })
    }

    pub fn has(&self, name: &str) -> Result<bool> {
        let socket = self.socket.as_ref().ok_or(MissingFeature::Docker)?;
        match status_of(socket, &format!("/images/{name}/json"))? {
            200 => Ok(true),
            404 => Ok(false),
            other => bail!("cannot look up the image {name}: Docker answers with status {other}"),
        }
    }

    pub fn find_or_pull(&self, _: &str) -> Result<Image> {
        Err(MissingFeature::Docker.into())
    }
}

/// The first that exists of those that testcontainers tries.
fn usual_socket() -> PathBuf {
    let system = PathBuf::from("/var/run/docker.sock");
    let users = [
        (dirs::runtime_dir(), ".docker/run/docker.sock"),
        (dirs::home_dir(), ".docker/run/docker.sock"),
        (dirs::home_dir(), ".docker/desktop/docker.sock"),
    ];
    let users = users.map(|(directory, socket)| Some(directory?.join(socket)));
    let mut sockets = [Some(system.clone())].into_iter().chain(users).flatten();
    sockets.find(|socket| socket.exists()).unwrap_or(system)
}

fn status_of(socket: &Path, path: &str) -> Result<u16> {
    let mut escaped = Url::parse("http://localhost")?;
    escaped.set_path(path);
    let mut stream = UnixStream::connect(socket).with_context(|| socket.display().to_string())?;
    stream.set_read_timeout(Some(ANSWER_TIMEOUT))?;
    stream.write_all(format!("GET {} HTTP/1.0\r\n\r\n", escaped.path()).as_bytes())?;
    let mut line = String::new();
    BufReader::new(stream).read_line(&mut line)?;
    let status = line.split(' ').nth(1).and_then(|code| code.parse().ok());
    status.with_context(|| format!("{} does not speak HTTP", socket.display()))
}
