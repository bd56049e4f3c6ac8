//! Where this kit came from, which is where a new project gets the kit and the SDK.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use reqwest::Url;
use serde::Deserialize;
use toml::Value;

use crate::system::files;

const KIT: &str = env!("CARGO_PKG_NAME");
const SDK: &str = "clickhouse-udf-sdk";
const MACROS: &str = "clickhouse-udf-macros";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES_IO: &str = "registry+https://github.com/rust-lang/crates.io-index";

pub enum KitSource {
    CratesIo,
    Git {
        url: String,
        rev: Option<String>,
    },
    /// A checkout, the kit's crate in one, or that crate unpacked beside the other two.
    Path(PathBuf),
}

impl KitSource {
    /// Cargo doesn't tell a crate its source, but it writes it down when it installs or locks one.
    pub fn of_this_program() -> Result<Self> {
        if let Some(id) = installed_from().or_else(locked_from) {
            return Self::parse(&id);
        }
        Ok(Self::Path(env!("CARGO_MANIFEST_DIR").into()))
    }

    /// A repository, at the commit that follows a `#`, if one does.
    pub fn git(url: &str) -> Result<Self> {
        let mut url = Url::parse(url)
            .context("cargo needs a repository's URL to start with https://, ssh:// or file://")?;
        let rev = url.fragment().map(str::to_owned);
        url.set_fragment(None);
        url.set_query(None);
        // The project's files get committed.
        let _ = url.set_password(None);
        if url.scheme().starts_with("http") {
            let _ = url.set_username("");
        }
        Ok(Self::Git {
            url: url.into(),
            rev,
        })
    }

    /// Whether only this machine has it.
    pub fn is_local(&self) -> bool {
        match self {
            Self::CratesIo => false,
            Self::Git { url, .. } => url.starts_with("file:"),
            Self::Path(_) => true,
        }
    }

    /// The lines under `[workspace.dependencies]`.
    pub(super) fn dependencies(&self) -> Result<String> {
        let both = |source: String| format!("{KIT} = {source}\n{SDK} = {source}");
        match self {
            Self::CratesIo => Ok(both(Value::from(VERSION).to_string())),
            Self::Git { url, rev } => {
                let url = Value::from(url.as_str());
                Ok(both(match rev {
                    Some(rev) => format!("{{ git = {url}, rev = {} }}", Value::from(rev.as_str())),
                    None => format!("{{ git = {url} }}"),
                }))
            }
            Self::Path(directory) => path_dependencies(directory).with_context(|| {
                format!(
                    "the source of the kit and the SDK is not at {}: \
                     say where it is with --git URL or --path DIR",
                    directory.display()
                )
            }),
        }
    }

    /// Reads one of cargo's source ids, such as `git+URL?branch=main#COMMIT`.
    fn parse(id: &str) -> Result<Self> {
        match id.split_once('+') {
            _ if id == CRATES_IO => Ok(Self::CratesIo),
            Some(("git", url)) => Self::git(url),
            Some(("path", url)) => {
                let path = Url::parse(url)?.to_file_path().ok();
                Ok(Self::Path(
                    path.with_context(|| format!("{url} is not a path"))?,
                ))
            }
            _ => bail!("this kit is from {id}: say where projects get it, with --git or --path"),
        }
    }
}

fn path_dependencies(directory: &Path) -> Option<String> {
    let directory = directory.canonicalize().ok()?;
    let line = |name: &str, path: PathBuf| {
        let shown = Value::from(path.to_str()?);
        let exists = path.join("Cargo.toml").is_file();
        exists.then(|| format!("{name} = {{ path = {shown} }}"))
    };
    let checkout = |root: &Path| {
        let kit = line(KIT, root.join("xtask"))?;
        Some(format!("{kit}\n{}", line(SDK, root.join("udf/sdk"))?))
    };
    // The packaged SDK asks the registry for its macros.
    let unpacked = |root: &Path| {
        let [kit, sdk, macros] =
            [KIT, SDK, MACROS].map(|name| line(name, root.join(format!("{name}-{VERSION}"))));
        Some(format!(
            "{}\n{}\n\n[patch.crates-io]\n{}",
            kit?, sdk?, macros?
        ))
    };
    let mut roots = directory.ancestors().take(2);
    roots.find_map(|root| checkout(root).or_else(|| unpacked(root)))
}

/// From the list that `cargo install` keeps beside `bin/`, by `NAME VERSION (SOURCE)`.
fn installed_from() -> Option<String> {
    #[derive(Deserialize)]
    struct Installed {
        v1: BTreeMap<String, Vec<String>>,
    }
    let program = std::env::current_exe().ok()?.canonicalize().ok()?;
    let list = files::read_text(&program.ancestors().nth(2)?.join(".crates.toml")).ok()?;
    let prefix = format!("{KIT} {VERSION} (");
    let Installed { v1 } = toml::from_str(&list).ok()?;
    let id = v1.keys().find_map(|key| key.strip_prefix(&prefix))?;
    Some(id.strip_suffix(')')?.to_owned())
}

/// From the lock file of the project whose `cargo xtask` this is.
fn locked_from() -> Option<String> {
    let xtask = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR")?);
    let read = |directory: &Path| files::read_text(&directory.join("Cargo.lock")).ok();
    let lock: toml::Table = toml::from_str(&xtask.ancestors().find_map(read)?).ok()?;
    let is_kit = |package: &&Value| package.get("name").and_then(Value::as_str) == Some(KIT);
    let kit = lock.get("package")?.as_array()?.iter().find(is_kit)?;
    Some(kit.get("source")?.as_str()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sdk_line(id: &str) -> String {
        let lines = KitSource::parse(id).unwrap().dependencies().unwrap();
        lines.lines().nth(1).unwrap().to_owned()
    }

    #[test]
    fn a_published_kit_gives_its_version() {
        assert_eq!(sdk_line(CRATES_IO), format!("{SDK} = \"{VERSION}\""));
    }

    #[test]
    fn a_git_source_gives_its_commit_and_no_credentials() {
        assert_eq!(
            sdk_line("git+https://me:secret@git.example/kit?branch=next#0123abc"),
            format!("{SDK} = {{ git = \"https://git.example/kit\", rev = \"0123abc\" }}")
        );
        assert!(
            sdk_line("git+ssh://git@git.example/kit#0123abc").contains("ssh://git@git.example")
        );
    }
}
