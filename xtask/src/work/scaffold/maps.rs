//! `--confluent-maps`. A message that can't be told from its neighbour gets no sample, which would fail.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use clickhouse_udf_schema::MapsPlace;
use clickhouse_udf_schema::plan::Plan;
use toml::Value;

use super::changes::Changes;
use super::settings::SettingsText;
use crate::work::decoder::{self, Ambiguity, maps_choices};
use crate::work::project::Project;

/// Writes the choice into the settings.
pub fn record(root: &Path, chosen: Option<MapsPlace>, changes: &Changes) -> Result<()> {
    let Some(chosen) = chosen else {
        return Ok(());
    };
    let project = Project::open(root)?;
    if let Some(present) = project.settings.confluent_maps {
        ensure!(
            present == chosen,
            "{} has confluent-maps = {}, which holds for all its decoders; nothing was changed. \
             Correct it there, or give a message whose producers differ a project of its own",
            project.settings.file_name(),
            Value::try_from(present)?
        );
        return Ok(());
    }
    let mut text = SettingsText::read(&project)?;
    text.add_setting("confluent-maps", Value::try_from(chosen)?)?;
    text.save(changes)
}

/// For the `messages` that these `decoders` are to get samples of.
pub fn ensure_told_apart(
    root: &Path,
    plan: &Plan,
    chosen: Option<MapsPlace>,
    decoders: &[String],
    messages: &[&str],
) -> Result<()> {
    let find = |plan: &Plan| {
        let mut own = plan
            .decoders
            .iter()
            .filter(|it| decoders.contains(&it.name));
        own.find_map(|it| Ambiguity::find(plan, it, |name| messages.contains(&name)))
    };
    if plan.maps == chosen || messages.is_empty() {
        return ensure_settled(find(plan), chosen);
    }
    // The setting was chosen for other messages, and a wrong one takes these for their neighbours.
    let mut project = Project::open(root)?;
    project.settings.confluent_maps = None;
    (project.settings.decoders)
        .retain(|it| it.name.as_ref().is_none_or(|name| decoders.contains(name)));
    ensure_settled(decoder::plan(&project)?.and_then(|it| find(&it)), None)
}

pub fn ensure_settled(ambiguity: Option<Ambiguity>, chosen: Option<MapsPlace>) -> Result<()> {
    match (ambiguity, chosen) {
        (None, _) => Ok(()),
        (Some(ambiguity), None) => bail!(
            "{ambiguity}; nothing was changed. Look at the producers' own file, \
             since a registry may print it in another order, and pass one of these:{}",
            maps_choices(|place| format!("--confluent-maps {place}"))
        ),
        (Some(ambiguity), Some(_)) => bail!(
            "{ambiguity}; nothing was changed. --confluent-maps doesn't settle the order of \
             groups among themselves, so leave that message out"
        ),
    }
}
