//! The properties of Superset's objects, as a user writes them under `meta.superset`.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::system::wording;

/// The key, in a dataset's `extra` and a chart's `params`, that lists what the project has stated.
/// The next push tells by it what the project has dropped from what people have added.
pub const RECORD: &str = "clickhouse_udf";

pub type Fields = Map<String, Value>;
/// The keys that an object takes.
pub type Keys = [(&'static str, Kind)];

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Integer,
    /// With the value that Superset gives it by itself.
    Flag(bool),
    Mapping,
    List,
}

impl Kind {
    fn check(self, value: &Value) -> Result<()> {
        let (fits, wanted) = match self {
            Self::Text => (value.is_string(), "text"),
            Self::Integer => (value.is_i64(), "a whole number"),
            Self::Flag(_) => (value.is_boolean(), "true or false"),
            Self::Mapping => (value.is_object(), "a mapping"),
            Self::List => (value.is_array(), "a list"),
        };
        ensure!(fits, "expected {wanted}, not {value}");
        Ok(())
    }
}

/// What a node has under `meta.superset`, unless that is missing or `false`.
pub fn opted_in(meta: &Fields) -> Option<&Value> {
    meta.get("superset").filter(|value| **value != false)
}

/// A key that is left empty is left out.
pub fn read(value: &Value, keys: &Keys, required: &[&str]) -> Result<Fields> {
    let mut fields = match value {
        Value::Object(fields) => fields.clone(),
        Value::Null | Value::Bool(true) => Fields::new(),
        other => bail!("expected a mapping, not {other}"),
    };
    fields.retain(|_, value| !value.is_null() && *value != "");
    for (name, value) in &fields {
        let names = keys.iter().map(|(key, _)| *key);
        let Some((_, kind)) = keys.iter().find(|(key, _)| key == name) else {
            match wording::suggestion(name, names.clone()).as_str() {
                "" => bail!(
                    "there is no key {name:?}, only {}",
                    Vec::from_iter(names).join(", ")
                ),
                hint => bail!("there is no key {name:?}{hint}"),
            }
        };
        kind.check(value).with_context(|| name.clone())?;
    }
    if let Some(key) = required.iter().find(|key| !fields.contains_key(**key)) {
        bail!("{key} is missing");
    }
    Ok(fields)
}

/// Takes a list out of `fields`, and reads its items. The first required key names each.
pub fn take_list(
    fields: &mut Fields,
    list: &str,
    keys: &Keys,
    required: &[&str],
) -> Result<Vec<Fields>> {
    let mut items: Vec<Fields> = Vec::new();
    for (index, item) in self::items(&fields.shift_remove(list).unwrap_or_default())
        .iter()
        .enumerate()
    {
        let item =
            read(item, keys, required).with_context(|| format!("{list}, number {}", index + 1))?;
        let name = &item[required[0]];
        ensure!(
            items.iter().all(|other| other[required[0]] != *name),
            "{list} has {name} twice"
        );
        items.push(item);
    }
    Ok(items)
}

/// Nothing, unless it is a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Nothing, unless it is text.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// An object, or the JSON text of one, which is how Superset's API holds them. Else nothing.
pub fn object(value: &Value) -> Fields {
    match value {
        Value::Object(fields) => fields.clone(),
        other => serde_json::from_str(text(other)).unwrap_or_default(),
    }
}

/// Superset knows an object by its UUID, so the same names must always give the same one.
pub fn uuid(names: &[&str]) -> String {
    let mut bytes = Sha256::digest(["clickhouse-udf\0", &names.join("\0")].concat());
    // Version 8 is for UUIDs made in one's own way.
    bytes[6] = bytes[6] & 0x0f | 0x80;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16];
    groups.map(|group| hex::encode(&bytes[group])).join("-")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_fault_is_named_with_its_place() {
        let keys = [("name", Kind::Text), ("width", Kind::Integer)];
        for (list, message) in [
            (
                json!([{"nmae": "a"}]),
                r#"charts, number 1: there is no key "nmae"; did you mean "name"?"#,
            ),
            (
                json!([{"x": 1}]),
                r#"charts, number 1: there is no key "x", only name, width"#,
            ),
            (
                json!([{"name": "a"}, {"name": ""}]),
                "charts, number 2: name is missing",
            ),
            (
                json!([{"name": "a", "width": "6"}]),
                r#"charts, number 1: width: expected a whole number, not "6""#,
            ),
            (
                json!([{"name": "a"}, {"name": "a"}]),
                r#"charts has "a" twice"#,
            ),
            (
                json!(["a"]),
                r#"charts, number 1: expected a mapping, not "a""#,
            ),
        ] {
            let mut fields = object(&json!({ "charts": list }));
            let error = take_list(&mut fields, "charts", &keys, &["name"]).unwrap_err();
            assert_eq!(format!("{error:#}"), message);
        }
    }

    /// Else a new kit would not find what an old one pushed.
    #[test]
    fn a_uuid_stays_what_it_was() {
        assert_eq!(
            uuid(&["shop_prod", "model.shop.orders"]),
            "fa4b43e6-1ede-86f3-bc3d-5a07aa9543a2"
        );
    }
}
