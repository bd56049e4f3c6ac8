//! `[registry]` in the settings.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clickhouse_udf_registry::context_of;
use reqwest::Url;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;

use crate::system::{files, wording};

const KEYS: [&str; 4] = ["url", "subjects", "live", "ca-file"];
const USE_VARIABLES: &str =
    "set SCHEMA_REGISTRY_USER and SCHEMA_REGISTRY_PASSWORD, or SCHEMA_REGISTRY_TOKEN";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct RegistrySettings {
    pub url: String,
    pub subjects: Vec<String>,
    /// A worker asks the registry about an id that its build lacks.
    #[serde(default)]
    pub live: bool,
    /// The authorities to trust for the registry, in place of the system's.
    pub ca_file: Option<PathBuf>,
}

impl RegistrySettings {
    /// Not as part of the file, whose errors quote their line. That might hold a password.
    pub(super) fn parse(table: toml::Table) -> Result<Self> {
        if let Some(key) = table.keys().find(|it| !KEYS.contains(&it.as_str())) {
            let hint = match wording::suggestion(key, KEYS) {
                hint if hint.is_empty() => format!(". For credentials, {USE_VARIABLES}"),
                hint => hint,
            };
            bail!(
                "there is no setting {key:?}, only {}{hint}",
                KEYS.join(", ")
            );
        }
        ensure!(
            table.get("url").is_some_and(|it| it.is_str()),
            "`url` must be the registry's address, in quotes"
        );
        let settings: Self = table.try_into()?;
        settings.check()?;
        Ok(settings)
    }

    /// Its errors never repeat the URL.
    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.url.contains('@'),
            "the registry's URL has credentials in it, and settings get committed: \
             take them out, and {USE_VARIABLES}"
        );
        let url = self.address()?;
        ensure!(
            url.query().is_none() && url.fragment().is_none(),
            "the registry's URL cannot have a `?` or a `#`. For credentials, {USE_VARIABLES}"
        );
        ensure!(
            self.ca_file.is_none() || url.scheme() == "https",
            "`ca-file` has no use unless the registry's URL starts with https://"
        );
        let Some(first) = self.subjects.first() else {
            bail!("`subjects` is empty: a topic's subject is usually TOPIC-value");
        };
        for subject in &self.subjects {
            ensure!(!subject.trim().is_empty(), "a subject's name is empty");
            ensure!(
                context_of(subject) == context_of(first),
                "the subjects {first:?} and {subject:?} are in two contexts, where one id may \
                 mean two schemas: give each context a project of its own"
            );
        }
        Ok(())
    }

    pub fn address(&self) -> Result<Url> {
        let is_one = self
            .url
            .bytes()
            .all(|it| it.is_ascii_graphic() && it != b',');
        let is_http = self.url.starts_with("https://") || self.url.starts_with("http://");
        (Url::parse(&self.url).ok().filter(|_| is_one && is_http))
            .context("the registry's URL must be one address that starts with https:// or http://")
    }

    /// The certificates of `ca-file` as PEM, without anything else that is in that file.
    pub fn ca(&self, root: &Path) -> Result<Option<String>> {
        const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
        const END: &str = "-----END CERTIFICATE-----";
        let Some(name) = &self.ca_file else {
            return Ok(None);
        };
        let bytes = files::read(&root.join(name)).context("in the setting `ca-file`")?;
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let blocks = text
            .split(BEGIN)
            .skip(1)
            .filter_map(|it| it.split_once(END));
        let pem = String::from_iter(blocks.map(|(block, _)| format!("{BEGIN}{block}{END}\n")));
        ensure!(
            !pem.is_empty() && CertificateDer::pem_slice_iter(pem.as_bytes()).all(|it| it.is_ok()),
            "in the setting `ca-file`: {} is not a certificate in the PEM format",
            name.display()
        );
        Ok(Some(pem))
    }
}
