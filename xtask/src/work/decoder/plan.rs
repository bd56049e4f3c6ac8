//! From the settings to the decoders that they describe.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clickhouse_udf_schema::plan::{Decoder, Operation, Plan};
use clickhouse_udf_schema::{Chosen, Field, Kind, Label, Message, Oneof, Schema, Value};

use super::lock::{self, Locked};
use super::names::{self, Names, in_snake_case};
use super::{description, selection, types};
use crate::work::project::{DecoderSettings, Settings};
use crate::work::protos;

/// The oneof of a decoder with several `messages`.
const CHOICE: &str = "type";

pub fn compile(
    binary: String,
    mut schema: Schema,
    settings: &Settings,
    locked: Option<Locked>,
) -> Result<Plan> {
    for (message, type_name) in &settings.types {
        types::choose(&mut schema, message, type_name)
            .with_context(|| format!("{message:?} under [types]"))?;
    }
    schema.count_maps(&settings.confluent_maps);
    for (message, all) in &settings.confluent_indexes {
        find(&schema, message).context("under [confluent-indexes]")?;
        for indexes in all {
            (schema.state_indexes(message, indexes)).map_err(|error| anyhow!(error))?;
        }
    }
    schema.find_rivals();
    let (mut names, mut decoders) = (Names::of_binary(&binary), Vec::new());
    for (number, wanted) in one_for_each_message(&schema, &settings.decoders)? {
        let locked = locked.as_ref().filter(|_| lock::is_wanted_by(&wanted));
        let decoder = decoder(&mut schema, &mut names, &wanted, locked);
        decoders.push(decoder.with_context(|| format!("decoder {number}"))?);
    }
    for scope in settings.confluent_maps.keys() {
        if schema.messages.iter().all(|it| it.package != *scope) {
            find(&schema, scope).context("under [confluent-maps]")?;
        }
    }
    decoders.sort_by(|left, right| left.name.cmp(&right.name));
    let mut plan = Plan {
        binary,
        schema,
        decoders,
        writers: Vec::new(),
        live: None,
        maps: settings.confluent_maps.clone(),
    };
    let of_lock = match locked {
        Some(locked) => locked.complete(&mut plan)?,
        None => vec![String::new(); plan.decoders.len()],
    };
    for (decoder, of_lock) in std::iter::zip(&mut plan.decoders, of_lock) {
        decoder.version = description::version(&plan.schema, decoder, &of_lock);
    }
    Ok(plan)
}

/// Each with its number in the settings, in the order in which they get their names: those that
/// state one, and then the shorter first.
fn one_for_each_message(
    schema: &Schema,
    written: &[DecoderSettings],
) -> Result<Vec<(usize, DecoderSettings)>> {
    let mut all = Vec::new();
    for (number, settings) in (1..).zip(written) {
        let Some(package) = settings
            .message
            .as_ref()
            .and_then(|it| it.strip_suffix('*'))
        else {
            all.push((number, settings.clone()));
            continue;
        };
        ensure!(
            settings.name.is_none() && settings.fields.is_none(),
            "decoder {number}: `name` and `fields` are for one message, and {package}* stands for many"
        );
        let is_meant = |it: &&Message| {
            it.name == format!("{package}{}", it.short_name())
                && it.package == package.trim_end_matches('.')
        };
        let messages = Vec::from_iter(schema.messages.iter().filter(is_meant).map(|it| &it.name));
        let packages = BTreeSet::from_iter(
            schema
                .messages
                .iter()
                .filter(|it| !it.is_built_in)
                .map(|it| it.package.as_str()),
        );
        ensure!(
            !messages.is_empty(),
            "decoder {number}: no message is in the package {:?}; the schemas have {:?}",
            package.trim_end_matches('.'),
            Vec::from_iter(packages)
        );
        // A message's own entry takes the place of the package's.
        let has_own = |name: &String| {
            written
                .iter()
                .any(|it| it.name.is_none() && it.message.as_ref() == Some(name))
        };
        for message in messages.into_iter().filter(|it| !has_own(it)) {
            let message = Some(message.clone());
            all.push((
                number,
                DecoderSettings {
                    message,
                    ..settings.clone()
                },
            ));
        }
    }
    all.sort_by_cached_key(|(_, it)| {
        (
            it.name.is_none(),
            it.message.as_ref().map(|it| in_snake_case(it).len()),
        )
    });
    Ok(all)
}

fn decoder(
    schema: &mut Schema,
    names: &mut Names,
    settings: &DecoderSettings,
    locked: Option<&Locked>,
) -> Result<Decoder> {
    ensure!(
        settings.registry != Some(true) || settings.framing.has_schema_id(),
        "bare bytes have no id to look up: `registry` needs framing = \"confluent\""
    );
    for message in settings.message.iter().chain(&settings.messages) {
        locked.map_or(Ok(()), |it| it.ensure_not_dropped(schema, message))?;
    }
    let (mut message, name) = match (&settings.message, &settings.messages[..], &settings.name) {
        (Some(message), [], Some(name)) => (find(schema, message)?, name.clone()),
        (Some(message), [], None) => {
            let (name, short) = (names.for_message(message), in_snake_case(message));
            // Which of two such messages has the plain name must not be left to chance.
            names.ensure_no_decoder(&short)?;
            (find(schema, message)?, name)
        }
        (None, [_, ..], Some(name)) => (
            add_choice(schema, name, settings, locked.is_some())?,
            name.clone(),
        ),
        (None, [_, ..], None) => bail!("with `messages`, it needs a `name`"),
        (Some(_), ..) => bail!("it has both `message` and `messages`"),
        (None, ..) => bail!("it needs a `message`"),
    };
    names.take(
        &name,
        &format!("the decoder of {}", schema.messages[message].name),
    )?;
    if let Some(paths) = &settings.fields {
        message = selection::select(schema, message, paths).context("in `fields`")?;
    }
    let mut decoder = Decoder {
        name,
        message,
        is_choice: settings.message.is_none(),
        framing: settings.framing,
        operations: operations(schema, message, settings.functions.as_deref())?,
        readings: None,
        subjects: Vec::new(),
        version: String::new(),
    };
    decoder.readings = (locked.map(|it| it.readings(schema, &decoder))).transpose()?;
    Ok(decoder)
}

fn find(schema: &Schema, name: &str) -> Result<usize> {
    schema.find(name.trim_start_matches('.')).with_context(|| {
        let hint = protos::suggestion(name, [schema].into_iter());
        format!("the project's schemas have no message {name:?}{hint}")
    })
}

/// Whether a row that was written as `written` can be read as `read`, where there is no lock.
fn takes_for(written: &Message, read: &Message) -> bool {
    let is_by_span = written.stated_indexes.is_empty() && written.file != read.file;
    let can_write = |indexes: &Vec<u32>| {
        written.confluent_indexes().contains(indexes)
            || is_by_span && written.span.contains(indexes)
    };
    read.rival.is_none() && read.confluent_indexes().iter().any(can_write)
}

/// A message that holds nothing but a oneof of the decoder's `messages`.
fn add_choice(
    schema: &mut Schema,
    name: &str,
    settings: &DecoderSettings,
    checks_ids: bool,
) -> Result<usize> {
    ensure!(
        settings.framing.has_schema_id(),
        "bare bytes don't say which of the `messages` they are: it needs framing = \"confluent\""
    );
    let (mut fields, mut earlier) = (Vec::<Field>::new(), Vec::<&Message>::new());
    for (number, name) in (1..).zip(&settings.messages) {
        let position = find(schema, name)?;
        let message = &schema.messages[position];
        let is_confusable =
            |other: &&&Message| takes_for(message, other) || takes_for(other, message);
        if let Some(other) = earlier.iter().filter(|_| !checks_ids).find(is_confusable) {
            bail!(
                "{} and {name} can have the same place in their files, so Confluent's header doesn't tell them apart \
                 without the ids of a [registry]",
                other.name
            );
        }
        ensure!(
            earlier.iter().all(|it| it.name != message.name),
            "{name} is in `messages` twice"
        );
        // An earlier member keeps its name, so that one can be added.
        let is_free = |it: &String| it != CHOICE && fields.iter().all(|field| field.name != *it);
        let member = (names::endings(&message.name).into_iter())
            .chain((2..).map(|number| format!("{}_{number}", in_snake_case(name))))
            .find(is_free)
            .unwrap_or_default();
        fields.push(Field::new(
            &member,
            number,
            Label::Member(0),
            Kind::Message(position),
        ));
        earlier.push(message);
    }
    let (oneof, comment) = (CHOICE.to_owned(), String::new());
    schema.messages.push(Message {
        name: name.to_owned(),
        fields,
        oneofs: vec![Oneof {
            name: oneof,
            comment,
        }],
        ..Message::default()
    });
    Ok(schema.messages.len() - 1)
}

fn operations(
    schema: &Schema,
    message: usize,
    asked: Option<&[Operation]>,
) -> Result<Vec<Operation>> {
    ensure!(asked != Some(&[]), "`functions` is empty");
    let mut operations = Vec::new();
    for operation in Operation::ALL
        .into_iter()
        .filter(|it| asked.is_none_or(|all| all.contains(it)))
    {
        match (obstacle(schema, message, operation), asked) {
            (None, _) => operations.push(operation),
            (Some(reason), Some(_)) => {
                bail!("it can't have {}: {reason}", operation.function("NAME"))
            }
            (Some(_), None) => {}
        }
    }
    Ok(operations)
}

fn obstacle(schema: &Schema, position: usize, operation: Operation) -> Option<String> {
    let message = &schema.messages[position];
    if matches!(operation, Operation::Decode | Operation::Encode) && message.fields.is_empty() {
        return Some(format!(
            "{} has no fields, and a Tuple needs one",
            message.name
        ));
    }
    if operation != Operation::Encode {
        return None;
    }
    if message.is_selection {
        return Some("with `fields`, it would leave out the others".to_owned());
    }
    let fields = |message: usize| schema.messages[message].fields.iter();
    let tuples = clickhouse_udf_schema::reachable(position, |it| {
        fields(it).filter_map(|it| schema.record_in(it))
    });
    let lossy = tuples
        .into_iter()
        .chain([position])
        .flat_map(fields)
        .find(|field| {
            let is_chosen = |it: usize| schema.messages[it].chosen == Some(Chosen::Json);
            schema.pair(field).is_some()
                || matches!(schema.value(field), Value::Json(it) if is_chosen(it))
        })?;
    Some(format!(
        "[types] makes the field {} a Map or JSON, which is only decoded",
        lossy.name
    ))
}
