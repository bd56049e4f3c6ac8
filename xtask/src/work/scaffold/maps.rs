//! `--confluent-maps`. A message whose indexes are uncertain gets no decoder without it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clickhouse_udf_schema::MapsPlaces;
use clickhouse_udf_schema::plan::Plan;
use toml::Value;

use super::changes::Changes;
use super::settings::SettingsText;
use crate::work::decoder::{self, Ambiguity};
use crate::work::project::Project;

/// Writes `chosen` into the settings, and gives the plan if that settles these `messages` of these `decoders`.
pub fn settled_plan(
    root: &Path,
    chosen: &MapsPlaces,
    decoders: &[String],
    messages: &[&str],
    changes: &Changes,
) -> Result<Plan> {
    if !chosen.is_empty() {
        record(&Project::open(root)?, chosen, changes)?;
    }
    let project = Project::open(root)?;
    let plan = decoder::plan(&project)?.context("the settings have no decoder")?;
    let own = (plan.decoders.iter()).filter(|it| decoders.contains(&it.name));
    let ambiguities = own.flat_map(|it| Ambiguity::all(&plan, it, |name| messages.contains(&name)));
    ensure_settled(&Vec::from_iter(ambiguities))?;
    decoder::warn_of_ambiguity(&plan, &project);
    Ok(plan)
}

fn record(project: &Project, chosen: &MapsPlaces, changes: &Changes) -> Result<()> {
    let mut text = SettingsText::read(project)?;
    for (scope, place) in chosen {
        match project.settings.confluent_maps.get(scope) {
            Some(present) => ensure!(
                present == place,
                "{} has {scope:?} = {} under [confluent-maps]; nothing was changed. \
                 Correct it there, or leave it out here",
                project.settings.file_name(),
                Value::try_from(present)?
            ),
            None => text.add_maps_place(scope, *place)?,
        }
    }
    text.save(changes)
}

pub fn ensure_settled(ambiguities: &[Ambiguity]) -> Result<()> {
    if let Some(ambiguity) = ambiguities.iter().find(|it| it.scopes.is_empty()) {
        bail!("{ambiguity}; nothing was changed. Choose other messages with --message");
    }
    let Some(ambiguity) = ambiguities.first() else {
        return Ok(());
    };
    let scopes = ambiguities.iter().flat_map(|it| &it.scopes);
    let others = BTreeSet::from_iter(scopes.filter(|it| **it != ambiguity.scopes[0]));
    bail!(
        "{ambiguity}; nothing was changed. If no row is that message, choose others with --message. \
         Else look at the producers' own file, since a registry may print it in another order, and {}{}",
        ambiguity.ask_for_the_flag(),
        String::from_iter(others.iter().map(|it| format!("\nand one for {it} too")))
    )
}
