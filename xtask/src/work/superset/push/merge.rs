//! What to change in an object so that it has what the project states, and keeps what people added.

use serde_json::{Value, json};

use crate::system::wording;
use crate::work::superset::fields::{self, Fields, Keys, Kind};

/// The differences in one object, in words.
#[derive(Default)]
pub struct Differences(pub Vec<String>);

impl Differences {
    pub fn note(&mut self, line: String) {
        self.0.push(line);
    }

    /// The keys to set, with their values. `earlier` lists the keys that the last push stated.
    pub fn merge(
        &mut self,
        place: &str,
        stated: &Fields,
        earlier: &Value,
        found: &Value,
        keys: &Keys,
    ) -> Fields {
        let dropped = fields::items(earlier).iter().map(fields::text);
        let dropped = dropped.filter(|key| !stated.contains_key(*key));
        let dropped = dropped.map(|key| (key.to_owned(), unset(key, keys)));
        let mut changes = Fields::new();
        for (key, value) in stated.clone().into_iter().chain(dropped) {
            let old = match &found[&key] {
                old if *old == "" && value != "" => &Value::Null,
                old @ Value::String(_) if value.is_object() => &json!(fields::object(old)),
                old => old,
            };
            if *old != value {
                self.note(difference(&format!("{place}{key}"), old, &value));
                changes.insert(key, value);
            }
        }
        changes
    }

    /// The same for an object that Superset holds as text, and takes only whole.
    pub fn merge_whole(
        &mut self,
        place: &str,
        stated: &Fields,
        earlier: &Value,
        found: &Value,
    ) -> Value {
        let mut whole = fields::object(found);
        for (key, value) in self.merge(place, stated, earlier, &json!(whole), &[]) {
            match value {
                Value::Null => whole.shift_remove(&key),
                value => whole.insert(key, value),
            };
        }
        Value::Object(whole)
    }
}

/// What Superset has for a key that no one set.
fn unset(key: &str, keys: &Keys) -> Value {
    match keys.iter().find(|(name, _)| *name == key) {
        Some((_, Kind::Flag(default))) => json!(default),
        Some(("offset", _)) => json!(0),
        _ => Value::Null,
    }
}

fn difference(place: &str, old: &Value, new: &Value) -> String {
    let [old_text, new_text] = [old, new].map(fields::text);
    if !old_text.contains('\n') && !new_text.contains('\n') {
        return format!("{place}: {old} -> {new}");
    }
    let diff = wording::diff(
        &format!("{old_text}\n"),
        &format!("{new_text}\n"),
        "Superset",
        "dbt",
    );
    format!("{place}:\n{}", diff.trim_end())
}
