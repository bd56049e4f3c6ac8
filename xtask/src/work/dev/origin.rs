//! Where the settings and schemas of each build come from.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clickhouse_udf_schema::MapsPlaces;
use clickhouse_udf_schema::plan::Framing;

use crate::system::files::{self, Scratch};
use crate::work::decoder;
use crate::work::project::{DecoderSettings, Project, Settings};
use crate::work::protos::Protos;
use crate::work::registry;
use crate::work::scaffold::gather_all;

/// As in `proto_inspect(bytes)`.
const BINARY: &str = "proto";

pub enum Origin {
    /// With its root.
    Project(PathBuf),
    /// A file or a directory of schemas, with no project. Every message gets a decoder with this framing.
    Schemas(PathBuf, Framing, MapsPlaces),
}

/// A project as it was at one moment.
pub struct Reading {
    pub project: Project,
    /// The files and directories that its decoders are made from.
    pub inputs: Vec<PathBuf>,
    _copies: Option<Scratch>,
}

impl Origin {
    pub(super) fn path(&self) -> &Path {
        let (Self::Project(path) | Self::Schemas(path, ..)) = self;
        path
    }

    pub fn read(&self) -> Result<Reading> {
        match self {
            Self::Project(root) => {
                let project = Project::open(root)?;
                let settings = &project.settings;
                let mut inputs = vec![root.join(settings.file_name()), root.join(registry::FILE)];
                let authorities = settings.registry.iter().flat_map(|it| &it.ca_file);
                inputs.extend(authorities.map(|it| root.join(it)));
                match &settings.proto_dirs {
                    _ if settings.decoders.is_empty() => {}
                    Some(directories) => inputs.extend(directories.iter().map(|it| root.join(it))),
                    None => inputs.push(root.clone()),
                }
                Ok(Reading {
                    inputs,
                    project,
                    _copies: None,
                })
            }
            Self::Schemas(path, framing, maps) => around_schemas(path, *framing, maps),
        }
    }
}

fn around_schemas(given: &Path, framing: Framing, maps: &MapsPlaces) -> Result<Reading> {
    decoder::ensure_maps_matter(maps, framing)?;
    let (copies, sources) = (Scratch::new()?, gather_all(given)?);
    let root = copies.path().to_owned();
    for (name, source) in &sources {
        files::replace(&root.join(name), &files::read(source)?, files::READABLE)?;
    }
    let mut settings = Settings::default();
    settings.name = Some(BINARY.to_owned());
    settings.proto_dirs = Some(vec![root.clone()]);
    settings.confluent_maps = maps.clone();
    let mut project = Project { root, settings };

    let schema = Protos::of(&project).as_one_schema()?;
    let own = schema.messages.iter().filter(|it| !it.is_built_in);
    let messages = Vec::from_iter(own.map(|it| it.name.as_str()));
    ensure!(!messages.is_empty(), "{} has no message", given.display());
    for (name, message) in std::iter::zip(decoder::free_names(&messages, BINARY, &[])?, messages) {
        project.settings.decoders.push(DecoderSettings {
            name: Some(name),
            message: Some(message.to_owned()),
            framing,
            ..DecoderSettings::default()
        });
    }
    Ok(Reading {
        project,
        inputs: sources.into_values().collect(),
        _copies: Some(copies),
    })
}
