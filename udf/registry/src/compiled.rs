//! A lock's versions as schemas. A build and a live worker both start from these.

use clickhouse_udf_build::__private::load_texts;
use clickhouse_udf_schema::MapsPlaces;
use clickhouse_udf_schema::writers::{self, Content, OWN_FILE};

use crate::{Format, Lock, Version, context_of};

impl Lock {
    /// The versions whose ids a row can have: first those of its own subjects, each subject's in order.
    pub fn compile(&self, maps: &MapsPlaces) -> Vec<writers::Version> {
        let context = self.subjects.first().map_or("", |it| context_of(it));
        let mut versions = Vec::from_iter(&self.versions);
        versions.retain(|it| context_of(&it.subject) == context);
        versions.sort_by_key(|it| (!self.subjects.contains(&it.subject), it.key()));
        versions
            .into_iter()
            .map(|it| self.compile_one(it, maps))
            .collect()
    }

    fn compile_one(&self, version: &Version, maps: &MapsPlaces) -> writers::Version {
        let content = match version.format {
            Format::Protobuf => {
                let mut texts = self.imports(version);
                texts.insert(OWN_FILE, &version.text);
                match load_texts(OWN_FILE, &texts) {
                    Ok(mut schema) => {
                        schema.count_maps(maps);
                        Content::Protobuf(schema)
                    }
                    Err(error) => Content::Unreadable(error.to_string()),
                }
            }
            other => Content::Foreign(other.to_string()),
        };
        writers::Version {
            subject: version.subject.clone(),
            number: version.version,
            id: version.id,
            guid: version.guid.map(|it| it.0),
            content,
        }
    }
}
