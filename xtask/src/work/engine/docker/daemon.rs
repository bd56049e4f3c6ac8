//! The Docker daemon and its images.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use testcontainers::GenericImage;
use testcontainers::bollard::Docker;
use testcontainers::bollard::errors::Error;
use testcontainers::bollard::query_parameters::RemoveContainerOptions;
use testcontainers::core::client::docker_client_instance;
use testcontainers::core::error::{ClientError, TestcontainersError};
use testcontainers::runners::AsyncRunner;
use tokio::runtime::Runtime;

use super::{ANSWER_TIMEOUT, named_daemon, no_answer};
use crate::system::notice;
use crate::work::build;

const REMOVAL_TRIES: u32 = 10;
const REMOVAL_PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone)]
pub struct Daemon(pub(super) Docker);

/// An image that the daemon has.
pub struct Image {
    pub name: String,
    /// The triple to build for, so that a binary runs in it.
    pub target: String,
    pub(super) daemon: Daemon,
}

impl Daemon {
    pub fn connect() -> Result<Self> {
        named_daemon()?;
        let connect = async {
            let docker = docker_client_instance().await?;
            tokio::time::timeout(ANSWER_TIMEOUT, docker.ping()).await??;
            Ok(Self(docker))
        };
        block_on(connect).map_err(|error| no_answer(&error, &error.root_cause().to_string()))
    }

    /// Never pulls.
    pub fn has(&self, name: &str) -> Result<bool> {
        Ok(self.find(name)?.is_some())
    }

    fn find(&self, name: &str) -> Result<Option<Image>> {
        let details = match block_on(self.0.inspect_image(name)) {
            Err(Error::DockerResponseServerError {
                status_code: 404, ..
            }) => return Ok(None),
            other => other.with_context(|| format!("cannot look up the image {name}"))?,
        };
        let processor = match details.architecture.as_deref().unwrap_or_default() {
            "amd64" => "x86_64",
            "arm64" => "aarch64",
            other => bail!("the image {name} is for {other}, not for amd64 or arm64"),
        };
        Ok(Some(Image {
            name: name.to_owned(),
            target: build::linux_target(processor),
            daemon: self.clone(),
        }))
    }

    pub fn find_or_pull(&self, name: &str) -> Result<Image> {
        if let Some(image) = self.find(name)? {
            return Ok(image);
        }
        notice::progress(format!("pulling {name}"));
        let _activity = notice::activity();
        if let Err(error) = block_on(reference(name).pull_image()) {
            let reason = match error {
                TestcontainersError::Client(ClientError::PullImage { err, .. }) => {
                    cause(err.into())
                }
                other => cause(other.into()),
            };
            bail!(
                "Docker does not have the image {name} and cannot pull it ({reason}): \
                 check --clickhouse and --image, or use --engine embedded"
            );
        }
        self.find(name)?
            .with_context(|| format!("{name} is gone again after its pull"))
    }

    /// Removes a container with its volumes: the image declares the data directory as one.
    ///
    /// That can fail while a file is being read from it, as the log is once the server has stopped.
    pub(super) fn remove(&self, container: &str) -> Result<()> {
        let options = RemoveContainerOptions {
            force: true,
            v: true,
            link: false,
        };
        let mut tries = 1;
        loop {
            match block_on(self.0.remove_container(container, Some(options.clone()))) {
                Ok(())
                | Err(Error::DockerResponseServerError {
                    status_code: 404, ..
                }) => return Ok(()),
                Err(Error::DockerResponseServerError { .. }) if tries < REMOVAL_TRIES => tries += 1,
                Err(error) => bail!(
                    "Docker kept a container ({}): run `docker rm -fv {container}`",
                    cause(error.into())
                ),
            }
            std::thread::sleep(REMOVAL_PAUSE);
        }
    }
}

/// Docker's client is asynchronous, and nothing else in the kit is.
pub(super) fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Runtime::new().expect("the system can start a thread"));
    RUNTIME.block_on(future)
}

/// The client's errors repeat their causes, several levels deep.
pub(super) fn cause(error: anyhow::Error) -> String {
    error.root_cause().to_string()
}

/// testcontainers wants a name in two parts, which it joins with a colon.
pub(super) fn reference(name: &str) -> GenericImage {
    match name.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => GenericImage::new(repository, tag),
        _ => GenericImage::new(name, "latest"),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use testcontainers::Image;
    use testcontainers::bollard::API_DEFAULT_VERSION;

    use super::*;

    /// The daemon is a stand-in, which gives these statuses in turn, and takes nothing but a removal.
    fn removal_with(statuses: &'static [u16]) -> Result<()> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for status in statuses {
                let mut connection = listener.accept().unwrap().0;
                let lines = BufReader::new(&connection).lines().map(Result::unwrap);
                let request = String::from_iter(lines.take_while(|it| !it.is_empty()));
                assert!(request.starts_with("DELETE ") && request.contains("/containers/ours?"));
                let body = if *status == 204 { "" } else { "busy" };
                write!(connection, "HTTP/1.0 {status} -\r\n\r\n{body}").unwrap();
            }
        });
        Daemon(Docker::connect_with_http(&url, 60, API_DEFAULT_VERSION)?).remove("ours")
    }

    #[test]
    fn a_removal_is_tried_until_the_container_is_gone() {
        removal_with(&[500, 409, 204]).unwrap();
        removal_with(&[500, 404]).unwrap();
        let kept = removal_with(&[500; REMOVAL_TRIES as usize]).unwrap_err();
        assert!(
            kept.to_string().contains("busy): run `docker rm -fv ours`"),
            "{kept}"
        );
    }

    #[test]
    fn a_name_survives_being_split() {
        for (name, joined) in [
            ("a/b:26.3-alpine", "a/b:26.3-alpine"),
            ("a/b", "a/b:latest"),
            ("localhost:5000/b", "localhost:5000/b:latest"),
            ("a/b:1@sha256:00ff", "a/b:1@sha256:00ff"),
        ] {
            let image = reference(name);
            assert_eq!(format!("{}:{}", image.name(), image.tag()), joined);
        }
    }
}
