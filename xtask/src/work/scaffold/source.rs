//! Where a project gets the kit and the SDK.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use reqwest::Url;
use toml::Value;

pub(super) const KIT: &str = env!("CARGO_PKG_NAME");
const SDK: &str = "clickhouse-udf-sdk";
const BUILD: &str = "clickhouse-udf-build";
const MACROS: &str = "clickhouse-udf-macros";
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");
const CRATES_IO: &str = "registry+https://github.com/rust-lang/crates.io-index";

pub enum KitSource {
    CratesIo,
    Git {
        url: String,
        rev: Option<String>,
    },
    /// A checkout, the kit's crate in one, or that crate unpacked beside the others.
    Path(PathBuf),
}

impl KitSource {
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
        let all = |source: String| lines([&source; 3]);
        match self {
            Self::CratesIo => Ok(all(format!("version = \"{VERSION}\""))),
            Self::Git { url, rev } => {
                let url = Value::from(url.as_str());
                Ok(all(match rev {
                    Some(rev) => format!("git = {url}, rev = {}", Value::from(rev.as_str())),
                    None => format!("git = {url}"),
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
    pub(super) fn parse(id: &str) -> Result<Self> {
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

/// The project's `xtask` asks for the kit's one feature when it needs it.
fn lines([kit, sdk, build]: [&String; 3]) -> String {
    format!(
        "{KIT} = {{ {kit}, default-features = false }}\n{SDK} = {{ {sdk} }}\n{BUILD} = {{ {build} }}"
    )
}

fn path_dependencies(directory: &Path) -> Option<String> {
    let directory = directory.canonicalize().ok()?;
    let source = |path: PathBuf| {
        let shown = Value::from(path.to_str()?);
        let exists = path.join("Cargo.toml").is_file();
        exists.then(|| format!("path = {shown}"))
    };
    let checkout = |root: &Path| {
        let [kit, sdk, build] =
            ["xtask", "udf/sdk", "udf/build"].map(|path| source(root.join(path)));
        Some(lines([&kit?, &sdk?, &build?]))
    };
    // The packaged crates ask the registry for each other.
    let unpacked = |root: &Path| {
        let [kit, sdk, build, macros] =
            [KIT, SDK, BUILD, MACROS].map(|name| source(root.join(format!("{name}-{VERSION}"))));
        let (build, macros) = (build?, macros?);
        Some(format!(
            "{}\n\n[patch.crates-io]\n{BUILD} = {{ {build} }}\n{MACROS} = {{ {macros} }}",
            lines([&kit?, &sdk?, &build])
        ))
    };
    let mut roots = directory.ancestors().take(2);
    roots.find_map(|root| checkout(root).or_else(|| unpacked(root)))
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
        assert_eq!(
            sdk_line(CRATES_IO),
            format!("{SDK} = {{ version = \"{VERSION}\" }}")
        );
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
