//! The nested messages whose rows a decoder can't tell from another's, since a map or a group is beside them.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::Once;

use anyhow::{Result, ensure};
use clickhouse_udf_schema::plan::{Decoder, Framing, Plan};
use clickhouse_udf_schema::writers::Content;
use clickhouse_udf_schema::{MapsPlace, Message};

use crate::system::notice;

pub struct Ambiguity {
    message: String,
    rival: String,
}

impl Ambiguity {
    /// By the project's own file.
    pub fn of(message: &Message) -> Option<Self> {
        Some(Self {
            message: message.name.clone(),
            rival: message.rival.clone()?,
        })
    }

    /// The first among those of the decoder's messages that are meant.
    pub fn find(plan: &Plan, decoder: &Decoder, is_meant: impl Fn(&str) -> bool) -> Option<Self> {
        let alternatives = decoder.alternatives(&plan.schema).into_iter();
        let mut own = (alternatives.map(|it| it.1))
            .filter(|it| decoder.framing.has_schema_id() && is_meant(&it.name));
        if decoder.readings.is_none() {
            return own.find_map(Self::of);
        }
        let names = BTreeSet::from_iter(own.map(|it| &it.name));
        plan.writers.iter().find_map(|writer| {
            let Content::Protobuf(messages) = &writer.content else {
                return None;
            };
            let mut uncertain =
                (messages.iter()).filter(|it| it.0.is_wide() && names.contains(&it.1));
            uncertain.find_map(|(span, name)| {
                let (_, rival) =
                    (messages.iter()).find(|it| it.0.overlaps(span) && it.1 != *name)?;
                Some(Self {
                    message: name.clone(),
                    rival: rival.clone(),
                })
            })
        })
    }
}

impl Display for Ambiguity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, rival } = self;
        write!(
            formatter,
            "Confluent's header can have the same indexes for {message} and {rival}, \
             since a map or a group is declared beside them"
        )
    }
}

/// A line for each way to settle it, in the spelling of a setting or of a flag.
pub fn maps_choices(spell: impl Fn(&str) -> String) -> String {
    format!(
        "\n  {}  # the producers' .proto file has its maps and groups above those messages\
         \n  {}   # it has them below, or Java's serializer leaves them out",
        spell("first"),
        spell("last")
    )
}

pub fn ensure_maps_matter(chosen: Option<MapsPlace>, framing: Framing) -> Result<()> {
    ensure!(
        chosen.is_none() || framing.has_schema_id(),
        "--confluent-maps is about Confluent's header, so it needs --framing confluent"
    );
    Ok(())
}

/// One example, once, however often a command builds.
pub fn warn_of_ambiguity(plan: &Plan, settings_file: &str) {
    static WARNING: Once = Once::new();
    let mut decoders = plan.decoders.iter().filter(|_| plan.maps.is_none());
    let Some(ambiguity) = decoders.find_map(|it| Ambiguity::find(plan, it, |_| true)) else {
        return;
    };
    WARNING.call_once(|| {
        notice::warning(format!(
            "{ambiguity}. Such rows are errors until {settings_file} has one of these at its top:{}",
            maps_choices(|place| format!("confluent-maps = \"{place}\""))
        ));
    });
}
