//! The road from a Kafka topic to typed tables: its schemas, its decoder, its tables and its models.

mod files;
mod pulling;
mod wanted;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clickhouse_udf_schema::plan::Framing;

pub use wanted::WantedTopic;

use super::changes::Changes;
use super::decoders::ensure_is_a_project;
use super::places::Places;
use super::settings::SettingsText;
use super::templates::{self, ProjectFile};
use super::{Added, maps, obstacles, paths};
use crate::system;
use crate::work::bundle::Runtime;
use crate::work::project::Project;
use crate::work::registry;
use files::Road;

/// Gives a project what it lacks of the topic. It changes nothing if it fails.
pub fn add_topic(project: &Project, wanted: &WantedTopic) -> Result<Added> {
    ensure_is_a_project(project, "--registry URL --topic NAME --brokers HOST:PORT")?;
    let changes = Changes::new();
    let names = write(&project.root, wanted, &changes)?;
    let files = changes.keep();
    let name = format!("{}.sql", wanted.base_name());
    let tables = files.iter().find(|it| it.ends_with(&name)).cloned();
    Ok(Added {
        names,
        files,
        tables,
    })
}

/// Gives the names of the messages' new models.
pub(super) fn write(root: &Path, wanted: &WantedTopic, changes: &Changes) -> Result<Vec<String>> {
    wanted.check()?;
    let project = Project::open(root)?;
    ensure!(
        project.settings.runtime == Runtime::Process,
        "a decoder runs only as a process, and this project's `runtime` is wasm"
    );
    let places = Places::of(&project, true)?;
    let dbt = (places.dbt.as_ref()).context("a topic's models need a dbt project")?;
    let (base, function) = (wanted.base_name(), wanted.decoder_name());
    let mut decoders = project.settings.decoders.iter();
    let present = decoders.find(|it| it.name.as_ref() == Some(&function));
    let (is_new, old_messages) = (
        present.is_none(),
        present.map_or(&[][..], |it| &it.messages),
    );
    match is_new {
        true => ensure!(
            wanted.brokers.is_some(),
            "the project has no decoder {function}, so the topic is new: pass --brokers HOST:PORT"
        ),
        false => ensure!(
            wanted.brokers.is_none(),
            "the project has the topic's decoder {function} already: \
             leave out --brokers, and change them in {}/{base}.sql. \
             If that is another topic with a like name, this one needs a project of its own",
            dbt.sources
        ),
    }

    let messages = pulling::pull(&project, wanted, old_messages, changes)?;
    declare(&Project::open(root)?, &function, &messages, changes)?;
    let to_settle =
        (messages.iter()).filter(|it| !wanted.messages.is_empty() || !old_messages.contains(it));
    let to_settle = Vec::from_iter(to_settle.map(String::as_str));
    let decoders = std::slice::from_ref(&function);
    let plan = maps::settled_plan(root, &wanted.maps, decoders, &to_settle, changes)?;
    let road = Road::new(&plan, &function, base, &places, dbt)?;
    let lock = registry::read_lock(root)?.unwrap_or_default();

    let (mut names, mut written) = (Vec::new(), Vec::new());
    for message in &messages {
        let model = road.model_of(message)?;
        let mut files = road.files_of(message, &lock)?;
        if old_messages.contains(message) {
            // A model that the user has deleted comes back only by its message's name.
            if wanted.messages.is_empty() || root.join(&files[0].0).exists() {
                continue;
            }
            files.retain(|(path, _)| !root.join(path).exists());
        }
        written.extend(files);
        names.push(model);
    }
    if is_new {
        written.extend(road.shared_files(wanted, &messages[0])?);
        written.extend(package(&project)?);
    }
    let taken = obstacles(root, paths(&written));
    ensure!(
        taken.is_empty(),
        "the project already has {taken}; nothing was changed"
    );
    for (path, content) in written {
        changes.create(&root.join(path), &content)?;
    }
    Ok(names)
}

fn declare(project: &Project, name: &str, messages: &[String], changes: &Changes) -> Result<()> {
    let mut text = SettingsText::read(project)?;
    let mut decoders = project.settings.decoders.iter().enumerate();
    match decoders.find(|(_, it)| it.name.as_deref() == Some(name)) {
        Some((position, decoder)) => {
            ensure!(
                decoder.message.is_none(),
                "the project has a decoder {name} that is not a topic's: give it another name"
            );
            for message in messages.iter().filter(|it| !decoder.messages.contains(it)) {
                text.add_message(position, message)?;
            }
        }
        None => {
            text.name_the_binary(project)?;
            let messages = ("messages", messages.to_vec().into());
            text.add_decoder(name, messages, Framing::ConfluentHeader)?;
        }
    }
    text.save(changes)
}

/// The dbt package, unless the project takes it already.
fn package(project: &Project) -> Result<Vec<ProjectFile>> {
    let dbt = project.dbt_dir();
    let lists = ["packages.yml", "dependencies.yml"].map(|name| dbt.join(name));
    let Some(list) = lists.iter().find(|path| path.exists()) else {
        let directory = project.relative(&dbt).to_string_lossy();
        return Ok(templates::dbt_package(&directory));
    };
    ensure!(
        system::files::read_text(list)?.contains("clickhouse_udf"),
        "a topic's models need the dbt package clickhouse_udf: add it to {}, \
         as the manual's page \"Stored results\" shows",
        project.relative(list).display()
    );
    Ok(Vec::new())
}
