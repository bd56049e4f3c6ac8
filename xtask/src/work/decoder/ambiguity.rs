//! The nested messages whose rows a decoder can't tell from another's, for want of `confluent-maps`.

use std::collections::BTreeSet;
use std::sync::Once;

use clickhouse_udf_schema::plan::{Decoder, Plan};
use clickhouse_udf_schema::writers::Content;

use crate::system::notice;

/// One example, once, however often a command builds.
pub fn warn(plan: &Plan, settings_file: &str) {
    static WARNING: Once = Once::new();
    let mut framed =
        (plan.decoders.iter()).filter(|it| it.framing.has_schema_id() && plan.maps.is_none());
    let Some((name, other)) = framed.find_map(|it| example(plan, it)) else {
        return;
    };
    WARNING.call_once(|| {
        notice::warning(format!(
            "Confluent's header can have the same indexes for {name} and {other}, since a map or a group \
             is declared beside them. Such rows are errors until {settings_file} has one of these at its top:\n  \
             confluent-maps = \"first\"  # the producers' .proto file has its maps and groups above those messages\n  \
             confluent-maps = \"last\"   # it has them below, or Java's serializer leaves them out"
        ));
    });
}

fn example<'a>(plan: &'a Plan, decoder: &Decoder) -> Option<(&'a str, &'a str)> {
    let mut own = decoder
        .alternatives(&plan.schema)
        .into_iter()
        .map(|it| it.1);
    if decoder.readings.is_none() {
        return own.find_map(|it| Some((it.name.as_str(), it.rival.as_deref()?)));
    }
    let names = BTreeSet::from_iter(own.map(|it| &it.name));
    plan.writers.iter().find_map(|writer| {
        let Content::Protobuf(messages) = &writer.content else {
            return None;
        };
        let mut uncertain = messages
            .iter()
            .filter(|it| it.0.is_wide() && names.contains(&it.1));
        uncertain.find_map(|(span, name)| {
            let other = messages
                .iter()
                .find(|it| it.0.overlaps(span) && it.1 != *name)?;
            Some((name.as_str(), other.1.as_str()))
        })
    })
}
