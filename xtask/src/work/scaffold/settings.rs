//! Adds to the text of the settings. Every line that is there stays as it is.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clickhouse_udf_schema::MapsPlace;
use clickhouse_udf_schema::plan::Framing;
use toml::de::{DeTable, DeValue};
use toml::{Spanned, Table, Value};

use super::changes::Changes;
use crate::system::files;
use crate::work::project::{DecoderSettings, Project, RegistrySettings};

pub struct SettingsText {
    path: PathBuf,
    text: String,
    /// Where the settings are, in a `Cargo.toml`.
    table: Option<&'static str>,
    line_end: &'static str,
}

impl SettingsText {
    pub fn read(project: &Project) -> Result<Self> {
        let path = project.root.join(project.settings.file_name());
        let text = String::from_utf8(files::read(&path)?)
            .with_context(|| format!("{} is not UTF-8", path.display()))?;
        Ok(Self {
            table: match path.ends_with("Cargo.toml") {
                true => Some(table_in_cargo_toml(&text.parse()?)),
                false => None,
            },
            line_end: if text.contains("\r\n") { "\r\n" } else { "\n" },
            path,
            text,
        })
    }

    pub fn save(&self, changes: &Changes) -> Result<()> {
        match files::read(&self.path)? == self.text.as_bytes() {
            true => Ok(()),
            false => changes.edit(&self.path, self.text.as_bytes()),
        }
    }

    /// Before the first decoder. Else the binary would be named for whatever directory the project
    /// is checked out to.
    pub fn name_the_binary(&mut self, project: &Project) -> Result<()> {
        if project.settings.name.is_some() || !project.settings.decoders.is_empty() {
            return Ok(());
        }
        let line = format!("name = {}", Value::from(binary_name(project)?));
        self.add_line(self.table, line)
    }

    pub fn add_maps_place(&mut self, scope: &str, place: MapsPlace) -> Result<()> {
        let line = format!("{} = {}", Value::from(scope), Value::try_from(place)?);
        self.add_line(Some(&format!("{}confluent-maps", self.prefix())), line)
    }

    /// At the start of this table, or of the top level.
    fn add_line(&mut self, table: Option<&str>, line: String) -> Result<()> {
        self.end_last_line();
        match start_of(&self.text, table) {
            Some(start) => {
                self.text.insert_str(start, &(line + self.line_end));
                Ok(())
            }
            None => self.append(&format!("\n[{}]\n{line}\n", table.unwrap_or_default())),
        }
    }

    pub fn add_registry(&mut self, registry: &RegistrySettings) -> Result<()> {
        let mut added = format!(
            "\n# The login comes from SCHEMA_REGISTRY_USER and SCHEMA_REGISTRY_PASSWORD.\n\
             [{}registry]\nurl = {}\nsubjects = {}\n",
            self.prefix(),
            Value::from(registry.url.as_str()),
            Value::from(registry.subjects.clone())
        );
        if let Some(path) = &registry.ca_file {
            added += &format!("ca-file = {}\n", Value::try_from(path)?);
        }
        self.append(&added)
    }

    /// `decodes` is the key `message` or `messages`, with its value.
    pub fn add_decoder(
        &mut self,
        name: &str,
        decodes: (&str, Value),
        framing: Framing,
    ) -> Result<()> {
        let (prefix, name, (key, value)) = (self.prefix(), Value::from(name), decodes);
        let mut added = format!("\n[[{prefix}decoders]]\nname = {name}\n{key} = {value}\n");
        if framing != Framing::None {
            added += &format!("framing = {}\n", Value::try_from(framing)?);
        }
        self.append(&added)
    }

    pub fn add_subject(&mut self, subject: &str) -> Result<()> {
        self.extend_list(subject, |it| it.get("registry")?.get_ref().get("subjects"))
    }

    /// To the `messages` of the decoder at this position.
    pub fn add_message(&mut self, decoder: usize, message: &str) -> Result<()> {
        self.extend_list(message, |it| {
            let decoder = it.get("decoders")?.get_ref().get(decoder)?;
            decoder.get_ref().get("messages")
        })
    }

    fn extend_list(
        &mut self,
        item: &str,
        find: impl for<'a, 'i> Fn(&'a DeValue<'i>) -> Option<&'a Spanned<DeValue<'i>>>,
    ) -> Result<()> {
        let file = DeValue::Table(DeTable::parse(&self.text)?.into_inner());
        let mut keys = self.table.into_iter().flat_map(|it| it.split('.'));
        let end = (keys.try_fold(&file, |table, key| Some(table.get(key)?.get_ref())))
            .and_then(|settings| Some(find(settings)?.get_ref().as_array()?.last()?.span().end))
            .with_context(|| format!("{} has no list for {item:?}", self.path.display()))?;
        (self.text).insert_str(end, &format!(", {}", Value::from(item)));
        Ok(())
    }

    fn prefix(&self) -> String {
        self.table.map(|it| format!("{it}.")).unwrap_or_default()
    }

    fn end_last_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text += self.line_end;
        }
    }

    fn append(&mut self, added: &str) -> Result<()> {
        self.end_last_line();
        self.text += &added.replace('\n', self.line_end);
        self.text.parse::<Table>().map(drop).map_err(|_| {
            anyhow!(
                "{} has its settings or its decoders inline, so no table can be added to them. \
                 Write them as tables, such as:\n{added}",
                self.path.display()
            )
        })
    }
}

/// That of the decoders' binary, also before the project has a decoder.
pub fn binary_name(project: &Project) -> Result<String> {
    let mut project = Project::open(&project.root)?;
    project.settings.decoders.push(DecoderSettings::default());
    Ok(project.decoder_name()?.unwrap_or_default())
}

fn table_in_cargo_toml(manifest: &Table) -> &'static str {
    let in_package = || {
        manifest
            .get("package")?
            .get("metadata")?
            .get("clickhouse-udf")
    };
    match manifest.contains_key("workspace") && in_package().is_none() {
        true => "workspace.metadata.clickhouse-udf",
        false => "package.metadata.clickhouse-udf",
    }
}

/// Where the keys of this table begin, or those of the top level.
fn start_of(text: &str, table: Option<&str>) -> Option<usize> {
    let Some(table) = table else {
        return Some(text.len() - text.trim_start_matches('\u{feff}').len());
    };
    let (header, mut end) = (format!("[{table}]"), 0);
    text.split_inclusive('\n').find_map(|line| {
        end += line.len();
        let plain = line.replace([' ', '\t', '"', '\''], "");
        plain.starts_with(&header).then_some(end)
    })
}
