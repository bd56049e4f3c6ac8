//! `--confluent-maps`. A message whose indexes are uncertain gets no decoder without it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clickhouse_udf_schema::plan::Plan;
use clickhouse_udf_schema::{MapsPlace, Message};
use toml::Value;

use super::changes::Changes;
use super::settings::SettingsText;
use crate::work::decoder::{self, Ambiguity, ask_for_the_flag};
use crate::work::project::Project;

/// The project's plan, once its settings have the choice for these `messages` of these `decoders`.
pub fn settled_plan(
    root: &Path,
    chosen: Option<MapsPlace>,
    decoders: &[String],
    messages: &[&str],
    changes: &Changes,
) -> Result<Plan> {
    let project = Project::open(root)?;
    let plan = decoder::plan(&project)?.context("the settings have no decoder")?;
    let own = (plan.decoders.iter()).filter(|it| decoders.contains(&it.name));
    let ambiguities = own.flat_map(|it| Ambiguity::all(&plan, it, |name| messages.contains(&name)));
    let ambiguities = Vec::from_iter(ambiguities);
    if let Some(chosen) = chosen {
        for (scope, present) in messages.iter().flat_map(|it| plan.maps_around(it)) {
            ensure!(
                present == chosen,
                "{} has {scope:?} = {} under [confluent-maps]; nothing was changed. \
                 Correct it there, or leave out --confluent-maps",
                project.settings.file_name(),
                Value::try_from(present)?
            );
        }
        let scopes = BTreeSet::from_iter(ambiguities.iter().flat_map(|it| &it.scopes));
        let is_concerned = |it: &Message| it.is_beside_a_map() && messages.contains(&&*it.name);
        ensure!(
            !scopes.is_empty() || plan.schema.messages.iter().any(is_concerned),
            "--confluent-maps has no use for {}: it is for a message that is nested beside a map",
            messages.join(", ")
        );
        if !scopes.is_empty() {
            let mut text = SettingsText::read(&project)?;
            for scope in scopes {
                text.add_maps_place(scope, chosen)?;
            }
            text.save(changes)?;
            return settled_plan(root, None, decoders, messages, changes);
        }
    }
    ensure_settled(ambiguities.first())?;
    decoder::warn_of_ambiguity(&plan, &project);
    Ok(plan)
}

pub fn ensure_settled(ambiguity: Option<&Ambiguity>) -> Result<()> {
    match ambiguity {
        None => Ok(()),
        Some(ambiguity) if ambiguity.scopes.is_empty() => {
            bail!("{ambiguity}; nothing was changed. Choose other messages with --message")
        }
        Some(ambiguity) => bail!(
            "{ambiguity}; nothing was changed. Look at the producers' own file, \
             since a registry may print it in another order, and {}",
            ask_for_the_flag()
        ),
    }
}
