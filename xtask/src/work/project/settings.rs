//! `clickhouse-udf.toml`, or `[workspace.metadata.clickhouse-udf]`. Every setting has a default, and paths start at the root.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clickhouse_udf_schema::MapsPlaces;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

use super::{DecoderSettings, NodeSet, RegistrySettings, read_manifest};
use crate::system::files;
use crate::work::bundle::Runtime;

pub const FILE: &str = "clickhouse-udf.toml";
const TABLE: &str = "clickhouse-udf";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// What stands for BINARY in the names of the decoders' helpers.
    pub name: Option<String>,
    #[serde(deserialize_with = "super::decoders::list")]
    pub decoders: Vec<DecoderSettings>,
    /// The SQL types that decoders give to messages, by the messages' names.
    #[serde(deserialize_with = "by_message")]
    pub types: BTreeMap<String, String>,
    /// Where messages are in their writers' files, if those have another order.
    #[serde(deserialize_with = "by_message")]
    pub confluent_indexes: BTreeMap<String, Vec<Vec<u32>>>,
    /// Where producers count a message's maps among its nested messages.
    #[serde(deserialize_with = "by_message")]
    pub confluent_maps: MapsPlaces,
    /// Where `schemas pull` takes schemas from.
    #[serde(skip)]
    pub registry: Option<RegistrySettings>,
    #[serde(rename = "registry")]
    unparsed_registry: Option<toml::Table>,
    /// The binaries that hold functions.
    pub binaries: Option<Vec<String>>,
    /// What to build when `--runtime` is not given.
    pub runtime: Runtime,
    /// Leaves names and line tables in the build, for backtraces and profilers.
    pub keep_symbols: bool,
    /// Runs `wasm-opt` on each module.
    pub wasm_opt: bool,
    /// The test server's values of the variables that functions declare.
    pub env: BTreeMap<String, String>,
    /// The version to test on when `--clickhouse` is not given.
    pub clickhouse: Option<String>,
    /// The oldest version that `package` and `xml` write for.
    pub oldest_clickhouse: Option<String>,
    /// XML files for the test server's `config.d`.
    pub server_config: Vec<PathBuf>,
    /// The directory of SQL tests.
    pub sql_tests: Option<PathBuf>,
    /// The directory that holds `dbt_project.yml`.
    pub dbt_dir: Option<PathBuf>,
    /// The interpreter of an environment with dbt, to use in place of the kit's own.
    pub dbt_python: Option<PathBuf>,
    /// The name of the generated profile, and of its target.
    pub dbt_profile: Option<String>,
    pub dbt_target: Option<String>,
    /// The database that dbt builds in.
    pub dbt_schema: Option<String>,
    /// Arguments for every `dbt build`.
    pub dbt_args: Vec<String>,
    /// ClickHouse settings for dbt's queries: the profile's `custom_settings`.
    pub dbt_settings: toml::Table,
    /// SQL files, or directories of them, that create the source tables.
    pub sources: Option<Vec<PathBuf>>,
    /// The directory of scenarios.
    pub scenarios: Option<PathBuf>,
    /// Directories of `.proto` files, from which their imports start.
    pub proto_dirs: Option<Vec<PathBuf>>,
    /// The sets of nodes to deploy to, by name.
    pub targets: BTreeMap<String, NodeSet>,
    #[serde(skip)]
    is_in_cargo_toml: bool,
}

#[derive(Deserialize)]
struct CargoManifest {
    workspace: Option<Section>,
    package: Option<Section>,
}

#[derive(Deserialize)]
struct Section {
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "clickhouse-udf")]
    settings: Option<Settings>,
    #[serde(flatten)]
    other_tools: toml::Table,
}

/// TOML reads a name with dots and no quotes as tables within each other.
fn by_message<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<BTreeMap<String, T>, D::Error> {
    let entry = |(name, value): (String, toml::Value)| match value {
        toml::Value::Table(_) => Err(format!(
            "write the whole name of a message in quotes, as in \"{name}.Message\" = ..."
        )),
        value => match value.try_into() {
            Ok(value) => Ok((name, value)),
            Err(error) => Err(format!("{name:?}: {}", error.message())),
        },
    };
    let entries = toml::Table::deserialize(deserializer)?
        .into_iter()
        .map(entry);
    entries.collect::<Result<_, _>>().map_err(D::Error::custom)
}

impl Settings {
    pub(super) fn read(root: &Path) -> Result<Self> {
        let mut settings = Self::parse(root)?;
        if let Some(registry) = settings.unparsed_registry.take() {
            let (table, file) = (settings.table_name("registry"), settings.file_name());
            let registry = RegistrySettings::parse(registry);
            settings.registry =
                Some(registry.with_context(|| format!("under [{table}] in {file}"))?);
        }
        Ok(settings)
    }

    fn parse(root: &Path) -> Result<Self> {
        let (path, in_cargo_toml) = (root.join(FILE), Self::in_cargo_toml(root)?);
        if !path.is_file() {
            return Ok(Self {
                is_in_cargo_toml: root.join("Cargo.toml").is_file(),
                ..in_cargo_toml.unwrap_or_default()
            });
        }
        ensure!(
            in_cargo_toml.is_none(),
            "there are settings both in {FILE} and under {TABLE} in Cargo.toml: keep them in one"
        );
        toml::from_str(&files::read_text(&path)?).with_context(|| path.display().to_string())
    }

    /// Where they are, or would be.
    pub fn file_name(&self) -> &'static str {
        if self.is_in_cargo_toml {
            "Cargo.toml"
        } else {
            FILE
        }
    }

    pub fn required_registry(&self) -> Result<&RegistrySettings> {
        self.registry.as_ref().with_context(|| {
            let (file, table) = (self.file_name(), self.table_name("registry"));
            format!("{file} names no registry: add [{table}], with `url` and `subjects`")
        })
    }

    /// What a table such as `targets.prod` is called there.
    pub fn table_name(&self, table: &str) -> String {
        match self.is_in_cargo_toml {
            true => format!("workspace.metadata.{TABLE}.{table}"),
            false => table.to_owned(),
        }
    }

    fn in_cargo_toml(root: &Path) -> Result<Option<Self>> {
        let Some(manifest) = read_manifest::<CargoManifest>(root)? else {
            return Ok(None);
        };
        let mut found = None;
        let sections = [manifest.workspace, manifest.package];
        for metadata in sections
            .into_iter()
            .flatten()
            .filter_map(|section| section.metadata)
        {
            // Cargo accepts any table here, so a slip in its name would drop every setting.
            let is_slip = |name: &&String| strsim::damerau_levenshtein(name, TABLE) <= 2;
            if let Some(name) = metadata.other_tools.keys().find(is_slip) {
                bail!("Cargo.toml has a metadata table {name:?}; did you mean {TABLE:?}?");
            }
            if let Some(settings) = metadata.settings
                && found.replace(settings).is_some()
            {
                bail!("Cargo.toml has {TABLE} settings under both [workspace] and [package]");
            }
        }
        Ok(found)
    }
}
