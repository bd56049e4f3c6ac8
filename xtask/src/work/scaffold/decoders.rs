//! Gives a project more decoders, each with its models, tests and sample rows.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clickhouse_udf_build::__private::is_descriptor_set;
use clickhouse_udf_schema::plan::{Decoder, Framing, Operation, Plan, error_element};
use clickhouse_udf_schema::{MapsPlaces, Schema};

use super::changes::Changes;
use super::message::{Example, gathering};
use super::places::{self, Places};
use super::settings::{self, SettingsText};
use super::templates::{DECODER_MODELS, DECODER_TEST, EXPAND_FIELDS, ProjectFile, fill};
use super::{Added, maps, obstacles, paths};
use crate::system::{files, notice};
use crate::work::bundle::Runtime;
use crate::work::decoder;
use crate::work::project::Project;
use crate::work::protos::{self, Protos};

pub struct WantedDecoders {
    /// The schemas to copy, if the project lacks the messages.
    pub proto: Option<PathBuf>,
    pub messages: Vec<String>,
    /// With none, a decoder that exists counts whatever its framing, and a new one has no framing.
    pub framing: Option<Framing>,
    pub maps: MapsPlaces,
    /// For a single message, in place of the usual name.
    pub name: Option<String>,
}

/// `flags` are those with which `new` would do the same job.
pub(super) fn ensure_is_a_project(project: &Project, flags: &str) -> Result<()> {
    ensure!(
        project.root.join(project.settings.file_name()).is_file(),
        "{} is in no project: start one with `new DIR {flags}`",
        project.root.display()
    );
    Ok(())
}

/// Overwrites nothing, and changes nothing if it fails.
pub fn add(project: &Project, wanted: &WantedDecoders) -> Result<Added> {
    ensure_is_a_project(project, "--proto PATH --message NAME")?;
    let changes = Changes::new();
    let names = write(&project.root, wanted, true, &changes)?;
    let files = changes.keep();
    Ok(Added {
        names,
        files,
        tables: None,
    })
}

/// The names that `--message` gave, without a leading dot. None may come twice.
pub(super) fn distinct_messages(given: &[String]) -> Result<Vec<&str>> {
    let mut messages = Vec::new();
    for message in given.iter().map(|it| it.trim_start_matches('.')) {
        ensure!(!messages.contains(&message), "{message} is given twice");
        messages.push(message);
    }
    Ok(messages)
}

/// Gives the decoders' names.
pub(super) fn write(
    root: &Path,
    wanted: &WantedDecoders,
    may_have_models: bool,
    changes: &Changes,
) -> Result<Vec<String>> {
    let project = Project::open(root)?;
    ensure!(
        project.settings.runtime == Runtime::Process,
        "a decoder runs only as a process, and this project's `runtime` is wasm: \
         `new --rust --proto PATH --message NAME` shows how to decode in Rust"
    );
    let messages = distinct_messages(&wanted.messages)?;
    ensure!(
        wanted.name.is_none() || messages.len() == 1,
        "--name is for a single --message"
    );
    let places = Places::of(&project, may_have_models)?;
    if let Some(given) = &wanted.proto {
        copy_schemas(&project, given, &messages, changes)?;
    }
    let schema = Protos::of(&project).as_one_schema()?;
    for message in &messages {
        ensure_has_fields(&schema, message, wanted.proto.as_deref())?;
    }

    let names = declare(&project, wanted, &messages, changes)?;
    let plan = maps::settled_plan(root, &wanted.maps, &names, &messages, changes)?;
    let mut written = Vec::new();
    for decoder in plan.decoders.iter().filter(|it| names.contains(&it.name)) {
        decoder::ensure_maps_matter(&wanted.maps, decoder.framing)?;
        written.extend(example_files(&plan, decoder, &places)?);
    }
    let taken = obstacles(root, paths(&written));
    ensure!(
        taken.is_empty(),
        "the project already has {taken}; nothing was changed. \
         For a further decoder of a message, pass --name"
    );
    match &places.dbt {
        Some(dbt) => {
            let macros = fill(EXPAND_FIELDS, &[("MACROS", &dbt.macros)]);
            written.extend(macros.into_iter().filter(|it| !root.join(&it.0).exists()));
        }
        None if may_have_models => notice::warning("there is no dbt project, so it got no models"),
        None => {}
    }
    for (path, content) in written {
        changes.create(&root.join(path), &content)?;
    }
    Ok(names)
}

fn copy_schemas(
    project: &Project,
    given: &Path,
    messages: &[&str],
    changes: &Changes,
) -> Result<()> {
    let is_inside = given
        .canonicalize()
        .is_ok_and(|it| it.starts_with(&project.root));
    let has_all = |schema: Schema| messages.iter().all(|it| schema.find(it).is_some());
    if is_inside && Protos::of(project).as_one_schema().is_ok_and(has_all) {
        return Ok(());
    }
    let directory = places::for_schemas(project)?;
    for (name, source) in gathering::gather(given, messages)? {
        ensure!(
            project.settings.proto_dirs.is_some() || !is_descriptor_set(&source),
            "a descriptor set counts only under the setting `proto-dirs`: add proto-dirs = [\"proto\"] to {}",
            project.settings.file_name()
        );
        let (path, content) = (directory.join(name), files::read(&source)?);
        match fs::read(&path) {
            Ok(present) => ensure!(
                present == content,
                "{} differs from {}; nothing was changed. Copy it over the project's if that is what you want",
                source.display(),
                project.relative(&path).display()
            ),
            Err(_) => changes.create(&path, &content)?,
        }
    }
    Ok(())
}

fn ensure_has_fields(schema: &Schema, name: &str, given: Option<&Path>) -> Result<()> {
    let message = schema.find(name).map(|it| &schema.messages[it]);
    let message = message.filter(|it| !it.is_built_in).with_context(|| {
        let hint = protos::suggestion(name, [schema].into_iter());
        match given {
            Some(given) => format!("{} has no message {name:?}{hint}", given.display()),
            None if hint.is_empty() => format!(
                "the project's schemas have no message {name:?}: say where it is with --proto PATH"
            ),
            None => format!("the project's schemas have no message {name:?}{hint}"),
        }
    })?;
    ensure!(!message.fields.is_empty(), "{name} has no fields to decode");
    Ok(())
}

/// Adds to the settings those that they don't describe yet, and gives the names of all.
fn declare(
    project: &Project,
    wanted: &WantedDecoders,
    messages: &[&str],
    changes: &Changes,
) -> Result<Vec<String>> {
    let plan = decoder::plan(project)?;
    let present = plan.iter().flat_map(|plan| {
        (plan.decoders.iter()).map(|decoder| (decoder, &plan.schema.messages[decoder.message]))
    });
    let (mut names, mut missing) = (Vec::new(), Vec::new());
    for &name in messages {
        let found = present.clone().find(|(decoder, message)| {
            message.name == name
                && !message.is_selection
                && wanted.framing.is_none_or(|it| it == decoder.framing)
                && decoder.operations.contains(&Operation::Try)
                && wanted.name.as_ref().is_none_or(|it| *it == decoder.name)
        });
        match found {
            Some((decoder, _)) => names.push(decoder.name.clone()),
            None => missing.push(name),
        }
    }
    let binary = settings::binary_name(project)?;
    let taken = Vec::from_iter(present.map(|(decoder, _)| decoder.name.as_str()));
    let new_names = match &wanted.name {
        Some(_) if missing.is_empty() => Vec::new(),
        Some(name) => vec![decoder::checked_name(name, &binary, &taken)?],
        None => decoder::free_names(&missing, &binary, &taken)?,
    };
    let mut text = SettingsText::read(project)?;
    text.name_the_binary(project)?;
    for (name, message) in new_names.iter().zip(missing) {
        let framing = wanted.framing.unwrap_or_default();
        text.add_decoder(name, ("message", message.into()), framing)?;
    }
    text.save(changes)?;
    names.extend(new_names);
    Ok(names)
}

fn example_files(plan: &Plan, decoder: &Decoder, places: &Places) -> Result<Vec<ProjectFile>> {
    let message = &plan.schema.messages[decoder.message];
    let id = plan.newest_id(decoder, &message.name);
    let example = Example::new(&plan.schema, message, &decoder.name, decoder.framing, id)?;
    let error = error_element(&decoder.elements(&plan.shapes()));
    let mut values = example.values();
    values.extend([("ERROR", error.as_str()), ("TESTS", &places.sql_tests)]);
    let mut written = fill(DECODER_TEST, &values);
    if let Some(dbt) = &places.dbt {
        values.extend([
            ("MODELS", dbt.models.as_str()),
            ("SOURCES", &dbt.sources),
            ("STEP", &dbt.step),
        ]);
        written.extend(fill(DECODER_MODELS, &values));
        written.extend(example.expected_rows(&dbt.step));
    }
    Ok(written)
}
