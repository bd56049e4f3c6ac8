//! `--confluent-maps MESSAGE=PLACE`, which stands for a line of that setting.

use anyhow::{Result, bail, ensure};
use clickhouse_udf_schema::{MapsPlace, MapsPlaces};

#[derive(clap::Args)]
pub struct MapsFlag {
    /// Whether the producers' .proto file has this message's maps above its nested messages or below
    #[arg(long, value_name = "MESSAGE=first|last", value_parser = parse)]
    confluent_maps: Vec<(String, MapsPlace)>,
}

impl MapsFlag {
    pub fn get(&self) -> Result<MapsPlaces> {
        let mut places = MapsPlaces::new();
        for (scope, place) in &self.confluent_maps {
            let is_new = places.insert(scope.clone(), *place).is_none();
            ensure!(is_new, "--confluent-maps has {scope} twice");
        }
        Ok(places)
    }
}

fn parse(text: &str) -> Result<(String, MapsPlace)> {
    let (scope, place) = match text.split_once('=') {
        Some((scope, "first")) => (scope, MapsPlace::First),
        Some((scope, "last")) => (scope, MapsPlace::Last),
        _ => bail!("name the message that has the map, as in pay.v1.Account=first or =last"),
    };
    Ok((scope.trim_start_matches('.').to_owned(), place))
}
