//! The nested messages whose indexes in Confluent's header depend on where a writer counts maps and groups.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::Once;

use anyhow::{Result, ensure};
use clickhouse_udf_schema::plan::{Decoder, Framing, Plan};
use clickhouse_udf_schema::writers::Content;
use clickhouse_udf_schema::{MapsPlaces, Message, Span};

use crate::system::notice;
use crate::work::project::Project;

pub struct Ambiguity {
    message: String,
    /// What `[confluent-maps]` lacks. With none, it is a group among groups, which nothing settles.
    pub scopes: Vec<String>,
}

impl Ambiguity {
    fn new(message: &str, span: &Span, maps: &MapsPlaces) -> Self {
        let scopes = span.wide_scopes(message);
        Self {
            message: message.to_owned(),
            scopes: (scopes
                .filter(|it| !maps.contains_key(*it))
                .map(str::to_owned))
            .collect(),
        }
    }

    /// By the project's own file.
    pub fn of(message: &Message, maps: &MapsPlaces) -> Option<Self> {
        let found = Self::new(&message.name, &message.span, maps);
        let is_real = message.rival.is_some() || !found.scopes.is_empty();
        (is_real && message.stated_indexes.is_empty()).then_some(found)
    }

    /// Of those of the decoder's messages that are meant. With a lock, one for each version.
    pub fn all(plan: &Plan, decoder: &Decoder, is_meant: impl Fn(&str) -> bool) -> Vec<Self> {
        let alternatives = decoder.alternatives(&plan.schema).into_iter();
        let own = (alternatives.map(|it| it.1))
            .filter(|it| decoder.framing.has_schema_id() && is_meant(&it.name));
        if decoder.readings.is_none() {
            return own.filter_map(|it| Self::of(it, &plan.maps)).collect();
        }
        let (names, mut all) = (BTreeSet::from_iter(own.map(|it| &it.name)), Vec::new());
        for writer in &plan.writers {
            let Content::Protobuf(messages) = &writer.content else {
                continue;
            };
            for (span, name) in messages {
                let is_rival = |it: &(Span, String)| it.0.overlaps(span) && it.1 != *name;
                if span.is_wide() && names.contains(name) && messages.iter().any(is_rival) {
                    all.push(Self::new(name, span, &plan.maps));
                }
            }
        }
        all
    }

    /// For the first of `scopes`.
    pub fn ask_for_the_flag(&self) -> String {
        let choices = choices(|place| format!("--confluent-maps {}={place}", self.scopes[0]));
        format!("pass one of these:{choices}")
    }
}

impl Display for Ambiguity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = &self.message;
        match self.scopes.first() {
            Some(scope) => write!(
                formatter,
                "Confluent's header names {message} by its position, which depends on where \
                 its producers declare the maps and groups of {scope:?}"
            ),
            None => write!(
                formatter,
                "Confluent's header names {message} by its position, and the order of groups \
                 among themselves can't be known"
            ),
        }
    }
}

/// A line for each way to settle it, in the spelling of a setting or of a flag.
fn choices(spell: impl Fn(&str) -> String) -> String {
    format!(
        "\n  {}  # the producers' .proto file has them above the nested messages\
         \n  {}   # it has them below, or Java's serializer leaves them out",
        spell("first"),
        spell("last")
    )
}

pub fn ensure_maps_matter(chosen: &MapsPlaces, framing: Framing) -> Result<()> {
    ensure!(
        chosen.is_empty() || framing.has_schema_id(),
        "--confluent-maps is about Confluent's header, so it needs --framing confluent"
    );
    Ok(())
}

/// One example, once, however often a command builds.
pub fn warn_of_ambiguity(plan: &Plan, project: &Project) {
    static WARNING: Once = Once::new();
    let mut all = (plan.decoders.iter()).flat_map(|it| Ambiguity::all(plan, it, |_| true));
    let Some(ambiguity) = all.find(|it| !it.scopes.is_empty()) else {
        return;
    };
    let (file, scope) = (project.settings.file_name(), &ambiguity.scopes[0]);
    let remedy = match project.root.join(file).exists() {
        true => format!(
            "{file} has one of these under [{}]:{}",
            project.settings.table_name("confluent-maps"),
            choices(|place| format!("{scope:?} = {place:?}"))
        ),
        false => format!("you {}", ambiguity.ask_for_the_flag()),
    };
    WARNING.call_once(|| {
        notice::warning(format!(
            "{ambiguity}. Its rows may be errors until {remedy}"
        ))
    });
}
