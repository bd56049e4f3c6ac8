//! The Docker daemon and its images.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, bail};
use testcontainers::GenericImage;
use testcontainers::bollard::Docker;
use testcontainers::bollard::errors::Error;
use testcontainers::core::client::docker_client_instance;
use testcontainers::core::error::{ClientError, TestcontainersError};
use testcontainers::runners::AsyncRunner;
use tokio::runtime::Runtime;

use super::{ANSWER_TIMEOUT, named_daemon};
use crate::system::notice;
use crate::work::build;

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
        block_on(connect).map_err(|error| anyhow!("Docker does not answer ({})", cause(error)))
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
    use testcontainers::Image;

    use super::*;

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
