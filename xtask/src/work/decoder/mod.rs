//! Makes a project's decoder: the ready-made executable, with the project's schemas and settings appended.

mod ambiguity;
mod description;
mod lock;
mod names;
mod plan;
mod selection;
mod types;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use clickhouse_udf_schema::Schema;
use clickhouse_udf_schema::plan::{MAGIC, Plan};

pub use ambiguity::{Ambiguity, ensure_maps_matter, warn_of_ambiguity};
pub use names::{checked_name, free_names};

use crate::system::notice;
use crate::work::project::Project;
use crate::work::protos::Protos;

/// How many of the fields that stay bytes a notice names.
const NAMED_FIELDS: usize = 5;

/// The settings and the schemas, checked against each other. `None` for a project without decoders.
pub fn plan(project: &Project) -> Result<Option<Plan>> {
    let Some(binary) = project.decoder_name()? else {
        return Ok(None);
    };
    let schema = Protos::of(project).as_one_schema()?;
    let locked = lock::Locked::of(project)?;
    let plan = plan::compile(binary, schema, &project.settings, locked);
    plan.map(Some).with_context(|| project.settings.file_name())
}

/// The message as SQL has it from the decoder of this name, or from one of this message.
/// `None` if it is for Rust to decode.
pub fn decoded_message(project: &Project, name: &str) -> Result<Option<(Schema, usize)>> {
    let Some(plan) = plan(project)? else {
        return Ok(None);
    };
    let whole = plan.schema.find(name);
    let mut decoders = plan.decoders.iter();
    let message = match decoders.find(|it| it.name == name || Some(it.message) == whole) {
        Some(decoder) => Some(decoder.message),
        None if project.has_only_decoders()? => whole,
        None => None,
    };
    Ok(message.map(|it| (plan.schema, it)))
}

/// The same executable and plan give the same bytes.
pub fn assemble(mut executable: Vec<u8>, plan: &Plan) -> Result<Vec<u8>> {
    let parts = [serde_json::to_vec(plan)?, description::manifest(plan)?];
    executable.extend(parts.iter().flatten());
    executable.extend(parts.iter().flat_map(|it| (it.len() as u64).to_le_bytes()));
    executable.extend(MAGIC.as_bytes());
    Ok(executable)
}

/// Each notice is given once, however often a command builds.
pub fn name_fields_left_as_bytes(plan: &Plan) {
    static SAID: Mutex<BTreeSet<(String, Vec<String>)>> = Mutex::new(BTreeSet::new());
    let mut said = SAID.lock().unwrap_or_else(PoisonError::into_inner);
    let shapes = plan.shapes();
    for decoder in &plan.decoders {
        let shape = shapes.roots.get(&decoder.message);
        let mut paths = shape.map_or_else(Vec::new, |it| shapes.left_as_bytes(*it));
        paths.sort_by_key(|path| path.matches('.').count());
        let more = paths.len().saturating_sub(NAMED_FIELDS);
        paths.truncate(NAMED_FIELDS);
        paths.extend((more > 0).then(|| format!("{more} more")));
        if !paths.is_empty() && said.insert((decoder.name.clone(), paths.clone())) {
            notice::progress(format!(
                "{} leaves as bytes (recursive or too large): {}",
                decoder.name,
                paths.join(", ")
            ));
        }
    }
}
