//! Which subjects a topic has, and which of their messages get models.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use clickhouse_udf_registry::Version;
use clickhouse_udf_schema::{Schema, scopes};

use super::wanted::{self, WantedTopic};
use crate::system::notice;
use crate::work::project::Project;
use crate::work::protos::Protos;
use crate::work::registry;
use crate::work::scaffold::changes::Changes;
use crate::work::scaffold::settings::SettingsText;

/// Gives the messages that are to have models.
pub fn pull(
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

    let mut messages = wanted.messages()?;
    if messages.is_empty() {
        let schema = Protos::of(project).as_one_schema()?;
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
