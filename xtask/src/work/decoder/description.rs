//! What a decoder says of its functions, as the compiler does for a Rust binary.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::Result;
use clickhouse_udf_schema::plan::{Decoder, Framing, Operation, Plan, Signature};
use clickhouse_udf_schema::{Kind, Label, Schema, SqlType, Value, in_full, reachable};

use crate::work::bundle::executable::Description;
use crate::work::bundle::function::{Argument, Function};
use crate::work::bundle::schema::{self, Definition, Field, Form, Held, Place};
use crate::work::bundle::{helpers, sha256};

/// Raise it when a release gives other results for the same bytes, so that stored results are computed again.
const DECODING_REVISION: u32 = 1;
const ANY: &str = "google.protobuf.Any";

pub fn manifest(plan: &Plan) -> Result<Vec<u8>> {
    let (shapes, mut functions) = (plan.shapes(), Vec::new());
    for decoder in &plan.decoders {
        for &operation in &decoder.operations {
            let docs = docs(operation, &plan.schema.messages[decoder.message].name);
            functions.push(Function {
                version: Some(decoder.version.clone()),
                deterministic: plan.is_deterministic(decoder, operation),
                asks_registry: plan.asks_registry(decoder),
                schema: messages(plan, decoder, operation),
                ..function(decoder.signature(operation, &shapes), &docs)
            });
        }
    }
    let docs = "What any bytes seem to hold, as JSON: the framing, then field numbers and values.";
    functions.push(function(plan.inspect(), docs));

    let helper = |name, argument, sql_type, docs| {
        let (arguments, result) = (vec![(argument, sql_type)], SqlType::String);
        Function {
            deterministic: false,
            ..function(
                Signature {
                    name,
                    arguments,
                    result,
                },
                docs,
            )
        }
    };
    let stamped = functions.iter().map(|function| Function {
        name: helpers::stamped(&function.name),
        docs: "The function's result, with the version that computed it.".to_owned(),
        return_type: format!("Tuple(result {}, version String)", function.return_type),
        schema: schema::Schema::default(),
        ..function.clone()
    });
    let own = [
        helper(
            helpers::build(&plan.binary),
            "_",
            SqlType::Plain("UInt8", 1),
            "The hash of the build that answers.",
        ),
        helper(
            helpers::version(&plan.binary),
            "function",
            SqlType::String,
            "The version of a function's decoder.",
        ),
    ];
    let helpers = own.into_iter().chain(stamped).collect();
    Description::embed(&plan.binary, functions, helpers)
}

/// A digest of all that the decoder's results depend on. `of_lock` is the lock's part in that.
pub fn version(schema: &Schema, decoder: &Decoder, of_lock: &str) -> String {
    let mut held = held(schema, decoder.message);
    if held.iter().any(|it| schema.messages[*it].name == ANY) {
        held.extend((0..schema.messages.len()).filter(|it| !schema.messages[*it].is_selection));
    }
    // By name, since positions shift with any other message.
    let mut lines = BTreeSet::new();
    for message in held.iter().map(|it| &schema.messages[*it]) {
        let oneofs = Vec::from_iter(message.oneofs.iter().map(|it| &it.name));
        let mut line = format!("{} {:?} {oneofs:?}", message.name, message.chosen);
        for it in message.fields.iter().chain(&message.extensions) {
            let facts = (
                &it.name,
                &it.json_name,
                it.number,
                it.label,
                it.is_utf8,
                it.is_hidden,
            );
            let _ = write!(line, "{facts:?}{}", schema.type_name(it));
            if let Kind::Enum(position) = it.kind {
                let _ = write!(line, "{:?}", values(schema, position));
            }
        }
        lines.insert(line);
    }
    let framing = decoder.framing;
    let forms = [Place::Argument(1), Place::Result].map(|it| forms(schema, decoder, it));
    let all = format!("{DECODING_REVISION} {framing:?} {forms:?} {lines:?} {of_lock}");
    sha256(all.as_bytes())[..16].to_owned()
}

fn function(signature: Signature, docs: &str) -> Function {
    let argument = |(name, sql_type): (&str, SqlType)| Argument {
        name: name.to_owned(),
        type_name: sql_type.to_string(),
    };
    Function {
        name: signature.name,
        docs: docs.to_owned(),
        arguments: signature.arguments.into_iter().map(argument).collect(),
        return_type: signature.result.to_string(),
        deterministic: true,
        ..Function::default()
    }
}

fn docs(operation: Operation, message: &str) -> String {
    match operation {
        Operation::Decode => {
            format!("The fields of {message}. Bytes that don't decode fail the query.")
        }
        Operation::Try => {
            format!("The fields of {message}, or their defaults with the reason in _error.")
        }
        Operation::Error => format!("Why the bytes don't decode as {message}, or NULL if they do."),
        Operation::Json => format!("{message} in protobuf's JSON mapping."),
        Operation::Encode => format!("The bytes of {message}."),
    }
}

/// The message, and those in it at any depth.
fn held(schema: &Schema, message: usize) -> BTreeSet<usize> {
    let mut held = reachable(message, |it| {
        let fields = schema.messages[it]
            .fields
            .iter()
            .chain(&schema.messages[it].extensions);
        fields
            .filter(|it| !it.is_hidden)
            .filter_map(|it| it.kind.message())
    });
    held.insert(message);
    held
}

/// Each message that a row can be, with its framing.
fn forms(schema: &Schema, decoder: &Decoder, place: Place) -> Vec<(String, Form)> {
    let messages = decoder
        .alternatives(schema)
        .into_iter()
        .map(|(_, message)| {
            let form = match decoder.framing {
                Framing::None => Form::Bare,
                // With a lock, a message's place in the project's file counts for nothing.
                _ if decoder.readings.is_some() => Form::Confluent(Vec::new()),
                _ if message.rival.is_some() && place != Place::Result => {
                    Form::Confluent(Vec::new())
                }
                Framing::Confluent | Framing::ConfluentHeader => {
                    let all = message.confluent_indexes().iter();
                    Form::Confluent(all.map(|it| in_full(it).to_vec()).collect())
                }
            };
            (message.name.clone(), form)
        });
    messages.collect()
}

/// From this a deploy finds the changes that no SQL type shows.
fn messages(plan: &Plan, decoder: &Decoder, operation: Operation) -> schema::Schema {
    let schema = &plan.schema;
    let place = match operation {
        Operation::Encode => Place::Result,
        _ => Place::Argument(1),
    };
    let mut described = schema::Schema::default();
    for (alternative, (message, form)) in forms(schema, decoder, place).into_iter().enumerate() {
        let ids = decoder.readings.as_ref().map(|readings| {
            let own = readings.iter().filter(|it| it.alternative == alternative);
            own.map(|it| it.id).collect()
        });
        let maps = match form {
            Form::Confluent(_) => plan.maps_around(&message),
            _ => Default::default(),
        };
        described.held.push(Held {
            place,
            message,
            form,
            ids,
            maps,
        });
    }
    let mut messages = Vec::from_iter(
        held(schema, decoder.message)
            .into_iter()
            .map(|it| &schema.messages[it]),
    );
    messages.retain(|it| it.well_known().is_none());
    let in_json = in_json(schema, decoder, operation);
    for message in messages {
        // Two selections of one message have its name.
        let mut fields = match described.definitions.remove(&message.name) {
            Some(Definition::Fields(fields)) => BTreeSet::from_iter(fields),
            _ => BTreeSet::new(),
        };
        for field in message.fields.iter().filter(|it| !it.is_hidden) {
            let oneof = match field.label {
                Label::Member(oneof) => message.oneofs[oneof].name.clone(),
                _ => String::new(),
            };
            fields.insert(Field(
                field.name.clone(),
                field.number,
                schema.type_name(field),
                Some(oneof),
                in_json
                    .contains(&message.name)
                    .then(|| field.json_name.clone()),
            ));
            if let Kind::Enum(position) = field.kind {
                let name = schema.enums[position].name.clone();
                (described.definitions).insert(name, Definition::Values(values(schema, position)));
            }
        }
        (described.definitions).insert(
            message.name.clone(),
            Definition::Fields(Vec::from_iter(fields)),
        );
    }
    described
}

/// The names of the messages that the function has as JSON.
fn in_json<'a>(
    schema: &'a Schema,
    decoder: &Decoder,
    operation: Operation,
) -> BTreeSet<&'a String> {
    let outermost = match operation {
        Operation::Json => vec![decoder.message],
        Operation::Error | Operation::Encode => Vec::new(),
        Operation::Decode | Operation::Try => {
            let messages = held(schema, decoder.message).into_iter();
            let fields = messages.flat_map(|it| &schema.messages[it].fields);
            let as_json = fields.filter_map(|field| match schema.value(field) {
                Value::Json(message) | Value::Text(message) if !field.is_hidden => Some(message),
                _ => None,
            });
            as_json.collect()
        }
    };
    let all = outermost.into_iter().flat_map(|it| held(schema, it));
    all.map(|it| &schema.messages[it].name).collect()
}

fn values(schema: &Schema, enumeration: usize) -> Vec<(String, i32)> {
    let values = schema.enums[enumeration].values.iter();
    values
        .map(|(name, number, _)| (name.clone(), *number))
        .collect()
}
