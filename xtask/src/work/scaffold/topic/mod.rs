//! The road from a Kafka topic to typed tables: its schemas, its decoder, its tables and its models.

mod files;
mod wanted;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clickhouse_udf_registry::Version;
use clickhouse_udf_schema::plan::Framing;
use clickhouse_udf_schema::{Schema, scopes};

pub use wanted::WantedTopic;

use super::changes::Changes;
use super::decoders::ensure_is_a_project;
use super::places::Places;
use super::settings::SettingsText;
use super::templates::{self, ProjectFile};
use super::{Added, maps, obstacles, paths};
use crate::system::{self, notice};
use crate::work::bundle::Runtime;
use crate::work::project::Project;
use crate::work::protos::Protos;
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

    let messages = pull(&project, wanted, old_messages, changes)?;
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

/// Gives the messages that are to have models.
fn pull(
    project: &Project,
    wanted: &WantedTopic,
    old_messages: &[String],
    changes: &Changes,
) -> Result<Vec<String>> {
    let (root, settings) = (&project.root, &project.settings);
    let mut registry = settings.required_registry()?.clone();
    let is_as_before = wanted.subjects.is_empty() && !old_messages.is_empty();
    let subjects = match is_as_before {
        true => subjects_with(project, &wanted.subjects(), old_messages)?,
        false => wanted.subjects(),
    };
    let mut text = SettingsText::read(project)?;
    for subject in &subjects {
        if !registry.subjects.contains(subject) {
            registry.subjects.push(subject.clone());
            text.add_subject(subject)?;
        }
    }
    text.save(changes)?;

    let proto_dirs = settings.proto_dirs.as_deref().unwrap_or_default();
    let pulled = registry::pull(root, &registry, proto_dirs, registry::TIMEOUT)?;
    pulled.warnings.iter().for_each(notice::warning);
    for (path, text) in &pulled.files {
        match root.join(path) {
            path if path.exists() => changes.edit(&path, text.as_bytes())?,
            path => changes.create(&path, text.as_bytes())?,
        }
    }
    (pulled.stale.iter()).try_for_each(|path| changes.remove(&root.join(path)))?;

    let schema = Protos::of(project).as_one_schema()?;
    let mut messages = wanted.messages()?;
    if messages.is_empty() {
        let chosen = if is_as_before { old_messages } else { &[] };
        for subject in &subjects {
            let candidates = registry::messages_of(&pulled.lock, subject)?;
            let mut wanted = chosen_or_newer(candidates, chosen);
            wanted.retain(|it| !messages.contains(it));
            messages.extend(wanted);
        }
        let parts = nested_parts(&schema);
        // One that the newest version has dropped is in no file.
        messages.retain(|it| schema.find(it).is_some());
        messages.retain(|it| chosen.contains(it) || !parts.contains(it.as_str()));
    }
    ensure!(
        !messages.is_empty(),
        "{} has no message to add",
        subjects.join(" or ")
    );
    Ok(messages)
}

/// The nested messages that are there for another's field, or only to hold types.
fn nested_parts(schema: &Schema) -> BTreeSet<&str> {
    let mut parts = BTreeSet::new();
    for (position, message) in schema.messages.iter().enumerate() {
        let fields = message.fields.iter().chain(&message.extensions);
        parts.extend((fields.filter_map(|it| it.kind.message())).filter(|it| *it != position));
    }
    let names = schema.messages.iter().map(|it| &it.name);
    let names = names.chain(schema.enums.iter().map(|it| &it.name));
    let holders = names.filter_map(|it| schema.find(scopes(it).next()?));
    parts.extend(holders.filter(|it| schema.messages[*it].fields.is_empty()));
    let nested =
        (parts.into_iter().map(|it| &schema.messages[it])).filter(|it| it.levels.len() > 1);
    nested.map(|it| it.name.as_str()).collect()
}

/// Of a subject's messages. Once some are chosen, the others of their age were left out on purpose.
fn chosen_or_newer(mut all: Vec<(String, &Version)>, chosen: &[String]) -> Vec<String> {
    if !chosen.is_empty() {
        let firsts = all.iter().filter(|it| chosen.contains(&it.0));
        let seen = Vec::from_iter(firsts.chain(all.first()).map(|it| it.1));
        // A registry reuses an id for a schema of another subject, and a number after a delete.
        let is_newer = |first: &Version| {
            seen.iter().all(|it| first.version > it.version)
                || seen.iter().all(|it| first.id > it.id)
        };
        all.retain(|(name, first)| is_newer(first) || chosen.contains(name));
    }
    all.into_iter().map(|it| it.0).collect()
}

/// The usual subjects that the project pulls, then others with a message that those lack. Another
/// topic's own come last.
fn subjects_with(project: &Project, usual: &[String], messages: &[String]) -> Result<Vec<String>> {
    let is_of_a_topic = |subject: &String| {
        let decoder = subject.strip_suffix("-value").map(wanted::decoder_of);
        decoder.is_some()
            && project
                .settings
                .decoders
                .iter()
                .any(|it| it.name == decoder)
    };
    let pulled = project.settings.required_registry()?.subjects.iter();
    let (own, others): (Vec<_>, Vec<_>) = pulled.partition(|it| usual.contains(it));
    let (of_topics, unclaimed) = others.into_iter().partition(|it| is_of_a_topic(it));
    let lock = registry::read_lock(&project.root)?.unwrap_or_default();
    let (mut subjects, mut lacking) = (Vec::new(), messages.to_vec());
    for candidates in [own, unclaimed, of_topics] {
        let mut found = Vec::new();
        for subject in candidates {
            let names = Vec::from_iter(
                registry::messages_of(&lock, subject)?
                    .into_iter()
                    .map(|it| it.0),
            );
            if usual.contains(subject) || names.iter().any(|it| lacking.contains(it)) {
                subjects.push(subject.clone());
                found.extend(names);
            }
        }
        lacking.retain(|it| !found.contains(it));
    }
    ensure!(
        !subjects.is_empty(),
        "name the topic's subjects with --subject"
    );
    Ok(subjects)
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
