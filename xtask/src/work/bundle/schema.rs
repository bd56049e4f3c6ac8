//! The protobuf messages that a function takes and returns, and the changes to them that break it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use clickhouse_udf_schema::MapsPlaces;
use serde::{Deserialize, Serialize};

/// The default is that nothing is known, as of an old build, of prost's types and of XML.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    /// The outermost messages in the arguments and in the result, in order.
    pub held: Vec<Held>,
    /// Those, and the messages and enums inside them, by their full names.
    pub definitions: BTreeMap<String, Definition>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    pub place: Place,
    pub message: String,
    pub form: Form,
    /// The schema ids that a decoder's lock has it under. They then say its indexes. `None` for any id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<BTreeSet<u32>>,
    /// Those of a decoder's `[confluent-maps]` that bear on it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub maps: MapsPlaces,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// Counted from 1.
    Argument(usize),
    Result,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Tuple,
    Bare,
    /// With the message indexes that are read. The first are written.
    Confluent(Vec<Vec<u32>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Definition {
    Fields(Vec<Field>),
    /// Of several names for one number, SQL shows the first.
    Values(Vec<Value>),
}

/// It is stored as a list, to which later builds have added.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Field(
    /// Its name.
    pub String,
    /// Its number.
    pub u32,
    /// Its type, such as `repeated sint64` or `map<string, shop.v1.Item>`.
    pub String,
    /// Its oneof, or an empty name. `None` if the build does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub Option<String>,
    /// Its key, where the function has it as JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub Option<String>,
);

type Value = (String, i32);

const REQUIRED: &str = "required ";

impl Schema {
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// What has taken the place of a message: the same message, or else the one at its position.
    fn successor(&self, old: &Self, position: usize) -> Option<&Held> {
        let held = &old.held[position];
        let is_there = |it: &&Held| it.place == held.place;
        let before = old.held[..position].iter().filter(is_there).count();
        let candidates = Vec::from_iter(self.held.iter().filter(is_there));
        let same = |it: &&Held| it.message == held.message;
        let is_new =
            |it: &&Held| !(old.held.iter()).any(|was| is_there(&was) && was.message == it.message);
        (candidates.iter().copied().find(|it| *it == held))
            .or_else(|| candidates.iter().copied().find(same))
            .or_else(|| candidates.get(before).copied().filter(is_new))
    }
}

/// A line for each change after which the same bytes, or the same SQL value, mean something else.
/// A field that is renamed or removed matters where it is a column, and there its SQL type tells.
pub fn breaking_changes(old: &Schema, new: &Schema) -> Vec<String> {
    let mut comparison = Comparison {
        old,
        new,
        waiting: Vec::new(),
        lines: Vec::new(),
    };
    for (position, held) in old.held.iter().enumerate() {
        if let Some(successor) = new.successor(old, position) {
            comparison.forms(held, successor);
            comparison.waiting.push(Pair {
                old: &held.message,
                new: &successor.message,
                is_written: held.place == Place::Result && held.form != Form::Tuple,
            });
        }
    }
    let mut compared = BTreeSet::new();
    while let Some(pair) = comparison.waiting.pop() {
        if compared.insert(pair) {
            comparison.definitions(pair);
        }
    }
    let mut seen = BTreeSet::new();
    comparison.lines.retain(|line| seen.insert(line.clone()));
    comparison.lines
}

struct Comparison<'a> {
    old: &'a Schema,
    new: &'a Schema,
    waiting: Vec<Pair<'a>>,
    lines: Vec<String>,
}

/// The names of a message or an enum in both builds. They differ if it was renamed, or its package was.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pair<'a> {
    old: &'a str,
    new: &'a str,
    /// The function returns it as bytes.
    is_written: bool,
}

impl<'a> Comparison<'a> {
    fn forms(&mut self, old: &Held, new: &Held) {
        let Held { place, message, .. } = old;
        let line = match (&old.form, &new.form) {
            (Form::Bare, Form::Confluent(_)) => format!("adds Confluent's header to {place}"),
            (Form::Confluent(_), Form::Bare) => format!("removes Confluent's header from {place}"),
            _ if (old.maps.iter()).any(|(scope, it)| new.maps.get(scope) != Some(it)) => {
                format!("changes where maps count in the Confluent indexes of {message}")
            }
            _ if old.ids.is_some() || new.ids.is_some() => {
                return self.lines.extend(ids_change(old, new));
            }
            (Form::Confluent(before), Form::Confluent(after)) => {
                let is_kept = match place {
                    Place::Argument(_) => before.iter().all(|it| after.contains(it)),
                    Place::Result => before.first() == after.first(),
                };
                if is_kept {
                    return;
                }
                let show = |all: &[Vec<u32>]| match all {
                    [] => "none that are certain".to_owned(),
                    _ => Vec::from_iter(all.iter().map(|it| format!("{it:?}"))).join(" or "),
                };
                format!(
                    "changes the Confluent indexes of {message} from {} to {}",
                    show(before),
                    show(after)
                )
            }
            _ => return,
        };
        self.lines.push(line);
    }

    fn definitions(&mut self, pair: Pair<'a>) {
        match (
            self.old.definitions.get(pair.old),
            self.new.definitions.get(pair.new),
        ) {
            (Some(Definition::Fields(old)), Some(Definition::Fields(new))) => {
                self.fields(pair, old, new)
            }
            (Some(Definition::Values(old)), Some(Definition::Values(new))) => {
                let changes = old
                    .iter()
                    .filter_map(|it| value_change(pair.old, it, old, new));
                self.lines.extend(changes);
            }
            (Some(_), Some(_)) => self.lines.push(format!(
                "swaps an enum and a message, {} for {}",
                pair.old, pair.new
            )),
            _ => {}
        }
    }

    fn fields(&mut self, pair: Pair<'a>, old: &'a [Field], new: &'a [Field]) {
        let message = pair.old;
        let is_added = |field: &Field| old.iter().all(|it| it.0 != field.0);
        for field @ Field(name, number, type_name, _, key) in old {
            let renamed = || new.iter().find(|it| it.1 == *number && is_added(it));
            let Some(successor @ Field(_, new_number, new_type, _, new_key)) =
                new.iter().find(|it| it.0 == *name).or_else(renamed)
            else {
                if pair.is_written {
                    self.lines
                        .push(format!("no longer writes {message}.{name}"));
                } else if key.is_some() {
                    self.lines
                        .push(format!("removes {message}.{name} from the JSON"));
                }
                continue;
            };
            let moved = oneof_change((field, old), (successor, new));
            self.lines
                .extend(moved.map(|it| format!("moves {message}.{name} {it}")));
            if let (Some(key), Some(new_key)) = (key, new_key)
                && key != new_key
            {
                self.lines.push(format!(
                    "changes the JSON key of {message}.{name} from {key:?} to {new_key:?}"
                ));
            }
            if new_number != number {
                self.lines.push(format!(
                    "renumbers {message}.{name} from {number} to {new_number}"
                ));
            }
            if !self.keeps_type(type_name, new_type, pair.is_written) {
                self.lines.push(format!(
                    "retypes {message}.{name} from {type_name} to {new_type}"
                ));
            }
        }
        for field @ Field(name, number, type_name, ..) in new {
            if type_name.starts_with(REQUIRED)
                && is_added(field)
                && old.iter().all(|it| it.1 != *number)
            {
                self.lines
                    .push(format!("adds the required field {message}.{name}"));
            }
        }
    }

    /// A message or an enum is compared later, by its content and not by its name.
    fn keeps_type(&mut self, before: &'a str, after: &'a str, is_written: bool) -> bool {
        let ((old_label, old), (new_label, new)) = (split_type(before), split_type(after));
        let is_defined =
            self.old.definitions.contains_key(old) && self.new.definitions.contains_key(new);
        if is_defined {
            self.waiting.push(Pair {
                old,
                new,
                is_written,
            });
        }
        let is_relaxed = old_label.strip_prefix(REQUIRED) == Some(new_label);
        (is_defined || old == new) && (old_label == new_label || is_relaxed)
    }
}

/// Where a build has a lock, a message may move in its file, and ids may be added.
fn ids_change(old: &Held, new: &Held) -> Option<String> {
    let message = &old.message;
    Some(match (&old.ids, &new.ids) {
        (Some(before), Some(after)) => {
            let lost = Vec::from_iter(before.difference(after).map(u32::to_string));
            let ids = match lost.len() {
                0 => return None,
                1 => "id",
                _ => "ids",
            };
            format!(
                "no longer has {message} under the schema {ids} {}",
                lost.join(", ")
            )
        }
        (None, _) => format!("takes {message} only under the schema ids of schemas.lock"),
        (_, None) => format!("no longer checks the schema ids of {message}"),
    })
}

/// Each field comes with all of its message. A oneof may get another name.
fn oneof_change(
    (field, old): (&Field, &[Field]),
    (successor, new): (&Field, &[Field]),
) -> Option<String> {
    let members = |oneof: &str, fields: &[Field], others: &[Field]| {
        let numbers = fields
            .iter()
            .filter(|it| it.3.as_deref() == Some(oneof))
            .map(|it| it.1);
        BTreeSet::from_iter(numbers.filter(|number| others.iter().any(|it| it.1 == *number)))
    };
    match (field.3.as_deref()?, successor.3.as_deref()?) {
        (before, after) if before == after => None,
        (before, "") => Some(format!("out of the oneof {before}")),
        ("", after) => Some(format!("into the oneof {after}")),
        (before, after) => (members(before, old, new) != members(after, new, old))
            .then(|| format!("from the oneof {before} to {after}")),
    }
}

/// What comes before the type of one value, and that type.
fn split_type(type_name: &str) -> (&str, &str) {
    let type_name = type_name.trim_end_matches('>');
    type_name.split_at(type_name.rfind(' ').map_or(0, |space| space + 1))
}

fn value_change(
    enumeration: &str,
    (name, number): &Value,
    old: &[Value],
    new: &[Value],
) -> Option<String> {
    let shown = |values: &[Value]| {
        values
            .iter()
            .find(|it| it.1 == *number)
            .map(|it| it.0.clone())
    };
    let is_shown = shown(old).as_ref() == Some(name);
    Some(match (new.iter().find(|it| it.0 == *name), shown(new)) {
        (Some((_, moved)), _) if moved != number => {
            format!("renumbers {enumeration}.{name} from {number} to {moved}")
        }
        (_, Some(renamed)) if is_shown && renamed != *name => {
            format!("renames the value {number} of {enumeration} from {name} to {renamed}")
        }
        (Some(_), _) => return None,
        (None, _) => format!("removes the value {name} of {enumeration}"),
    })
}

impl Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(position) => write!(formatter, "argument {position}"),
            Self::Result => formatter.write_str("the result"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Schema, breaking_changes};

    const SHOP: &str = r#"{
        "held": [{"place": {"argument": 1}, "message": "shop.v1.Order", "form": {"confluent": [[0]]}}],
        "definitions": {
            "shop.v1.Order": {"fields": [
                ["id", 1, "required string"], ["amount", 2, "int64"], ["status", 3, "shop.v1.Status"],
                ["items", 4, "map<string, shop.v1.Item>"]
            ]},
            "shop.v1.Item": {"fields": [["count", 1, "uint32"], ["parts", 2, "repeated shop.v1.Item"]]},
            "shop.v1.Status": {"values": [["OPEN", 0], ["PAID", 1], ["DONE", 1]]}
        }
    }"#;

    fn changes(text: &str, edits: &[(&str, &str)]) -> Vec<String> {
        let edited = edits.iter().fold(text.to_owned(), |text, (from, to)| {
            assert!(text.contains(from), "{from}");
            text.replace(from, to)
        });
        let [old, new] = [text, &edited].map(|it| serde_json::from_str::<Schema>(it).unwrap());
        breaking_changes(&old, &new)
    }

    #[test]
    fn each_breaking_change_has_its_line() {
        for (from, to, line) in [
            (
                r#""amount", 2"#,
                r#""amount", 5"#,
                "renumbers shop.v1.Order.amount from 2 to 5",
            ),
            (
                r#""count", 1"#,
                r#""count", 3"#,
                "renumbers shop.v1.Item.count from 1 to 3",
            ),
            (
                "int64",
                "sint64",
                "retypes shop.v1.Order.amount from int64 to sint64",
            ),
            (
                "int64",
                "required int64",
                "retypes shop.v1.Order.amount from int64 to required int64",
            ),
            (
                r#""amount", 2, "int64""#,
                r#""note", 2, "string""#,
                "retypes shop.v1.Order.amount from int64 to string",
            ),
            (
                "repeated shop",
                "shop",
                "retypes shop.v1.Item.parts from repeated shop.v1.Item to shop.v1.Item",
            ),
            (
                r#"["id","#,
                r#"["at", 9, "required int64"], ["id","#,
                "adds the required field shop.v1.Order.at",
            ),
            (
                "PAID",
                "SETTLED",
                "renames the value 1 of shop.v1.Status from PAID to SETTLED",
            ),
            (
                r#"["PAID""#,
                r#"["SETTLED", 1], ["PAID""#,
                "renames the value 1 of shop.v1.Status from PAID to SETTLED",
            ),
            (
                r#""OPEN", 0"#,
                r#""OPEN", 2"#,
                "renumbers shop.v1.Status.OPEN from 0 to 2",
            ),
            (
                r#", ["DONE", 1]"#,
                "",
                "removes the value DONE of shop.v1.Status",
            ),
            (
                "[[0]]",
                "[[1, 0]]",
                "changes the Confluent indexes of shop.v1.Order from [0] to [1, 0]",
            ),
            (
                r#"{"confluent": [[0]]}"#,
                r#""bare""#,
                "removes Confluent's header from argument 1",
            ),
        ] {
            assert_eq!(changes(SHOP, &[(from, to)]), [line]);
        }
    }

    #[test]
    fn what_reads_the_same_bytes_alike_is_harmless() {
        for edit in [
            (r#"["id","#, r#"["note", 9, "string"], ["id","#),
            (
                r#"["DONE", 1]"#,
                r#"["DONE", 1], ["CLOSED", 1], ["LOST", 2]"#,
            ),
            ("amount", "cents"),
            (r#"["amount", 2, "int64"],"#, ""),
            ("required string", "string"),
            ("shop.v1", "shop.v2"),
            ("[[0]]", "[[1], [0]]"),
        ] {
            assert_eq!(changes(SHOP, &[edit]), [""; 0], "{edit:?}");
        }
    }

    #[test]
    fn oneofs_and_json_keys_are_compared_where_both_builds_state_them() {
        let pay = r#"{
            "held": [{"place": {"argument": 1}, "message": "Pay", "form": "bare"}],
            "definitions": {"Pay": {"fields": [
                ["user_id", 1, "string", "", "userId"], ["card", 2, "string", "how"],
                ["iban", 3, "string", "how"], ["shop", 4, "bool", "where"]
            ]}}
        }"#;
        let iban = r#"3, "string", "how""#;
        for (from, to, lines) in [
            (
                iban,
                r#"3, "string", """#,
                "moves Pay.iban out of the oneof how",
            ),
            (
                r#""", "userId""#,
                r#""how", "userId""#,
                "moves Pay.user_id into the oneof how",
            ),
            (
                iban,
                r#"3, "string", "where""#,
                "moves Pay.iban from the oneof how to where",
            ),
            (
                "userId",
                "uid",
                r#"changes the JSON key of Pay.user_id from "userId" to "uid""#,
            ),
            (
                r#"["user_id", 1, "string", "", "userId"],"#,
                "",
                "removes Pay.user_id from the JSON",
            ),
            ("how", "method", ""),
            ("user_id", "user", ""),
        ] {
            assert_eq!(changes(pay, &[(from, to)]).join("; "), lines);
        }
        let earlier = pay
            .replace(r#", "", "userId""#, "")
            .replace(r#", "how""#, "");
        let [earlier, pay] = [&earlier, pay].map(|it| serde_json::from_str::<Schema>(it).unwrap());
        assert!(breaking_changes(&earlier, &pay).is_empty());
        assert!(breaking_changes(&pay, &earlier).is_empty());
    }

    #[test]
    fn with_a_lock_ids_may_come_and_must_not_go() {
        let (own, locked) = ("[[0]]}", r#"[]}, "ids": [3, 7]"#);
        assert_eq!(
            changes(SHOP, &[(own, locked)]),
            ["takes shop.v1.Order only under the schema ids of schemas.lock"]
        );
        for (from, to, lines) in [
            ("[3, 7]", "[3, 7, 8]", ""),
            (
                "[3, 7]",
                "[3, 8]",
                "no longer has shop.v1.Order under the schema id 7",
            ),
            (
                locked,
                own,
                "no longer checks the schema ids of shop.v1.Order",
            ),
        ] {
            assert_eq!(
                changes(&SHOP.replace(own, locked), &[(from, to)]).join("; "),
                lines
            );
        }
    }

    #[test]
    fn a_renamed_message_is_still_compared() {
        let edits = [("shop.v1", "shop.v2"), (r#""count", 1"#, r#""count", 3"#)];
        assert_eq!(
            changes(SHOP, &edits),
            ["renumbers shop.v1.Item.count from 1 to 3"]
        );
    }

    #[test]
    fn bytes_that_are_returned_keep_their_fields_and_their_header() {
        let returned = SHOP.replace(r#"{"argument": 1}"#, r#""result""#);
        let edits = [(r#"["count", 1, "uint32"],"#, ""), ("[[0]]", "[[1], [0]]")];
        assert_eq!(
            changes(&returned, &edits),
            [
                "changes the Confluent indexes of shop.v1.Order from [0] to [1] or [0]",
                "no longer writes shop.v1.Item.count"
            ]
        );
    }

    #[test]
    fn a_build_of_which_nothing_is_known_has_no_changes() {
        let shop: Schema = serde_json::from_str(SHOP).unwrap();
        assert!(breaking_changes(&Schema::default(), &shop).is_empty());
        assert!(breaking_changes(&shop, &Schema::default()).is_empty());
    }
}
