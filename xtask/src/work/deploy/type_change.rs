//! Whether a type is still what its callers expect.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeChange {
    None,
    /// At any depth. ClickHouse converts named tuples by name, so it drops the new fields.
    FieldsAppended,
    Other,
}

pub fn between(old: &str, new: &str) -> TypeChange {
    let ((old_head, old_items), (new_head, new_items)) = (split(old), split(new));
    let is_named = |item: &&str| split(item).0.len() > 1;
    let is_record = old_head.last() == Some(&"Tuple") && old_items.iter().all(is_named);
    let own = if old_head != new_head {
        TypeChange::Other
    } else if new_items.len() == old_items.len() {
        TypeChange::None
    } else if new_items.len() > old_items.len() && is_record {
        TypeChange::FieldsAppended
    } else {
        TypeChange::Other
    };
    std::iter::zip(old_items, new_items)
        .map(|(old, new)| between(old, new))
        .fold(own, Ord::max)
}

/// `at Map(String, UInt8)` is the words `at` and `Map`, and the items `String` and `UInt8`.
fn split(text: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut words, mut items) = (Vec::new(), Vec::new());
    let (mut start, mut depth) = (0, 0_usize);
    let (mut quote, mut is_escaped) = (None, false);
    for (position, character) in text.char_indices() {
        if let Some(mark) = quote {
            if character == mark && !is_escaped {
                quote = None;
            }
            is_escaped = character == '\\' && !is_escaped;
            continue;
        }
        let ended = match (character, depth) {
            ('(' | ' ' | '\t' | '\r' | '\n', 0) => Some(&mut words),
            (',' | ')', 1) => Some(&mut items),
            _ => None,
        };
        if let Some(ended) = ended {
            ended.push(&text[start..position]);
            start = position + 1;
        }
        match character {
            '\'' | '`' | '"' => quote = Some(character),
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    words.push(&text[start..]);
    words.retain(|word| !word.is_empty());
    (words, items)
}

#[cfg(test)]
mod tests {
    use super::TypeChange::{FieldsAppended, None, Other};
    use super::between;

    #[test]
    fn only_named_fields_at_the_end_are_appended() {
        for (old, new, expected) in [
            ("UInt8", "UInt8", None),
            ("Map(String,UInt8)", " Map( String,\n UInt8 )", None),
            ("UInt8", "UInt16", Other),
            ("UInt8", "Nullable(UInt8)", Other),
            ("Tuple(a UInt8)", "Tuple(a UInt8, b String)", FieldsAppended),
            (
                "Tuple(`a, b` Date)",
                "Tuple(`a, b` Date, c Date)",
                FieldsAppended,
            ),
            (
                "Array(Tuple(a Date))",
                "Array(Tuple(a Date, b Date))",
                FieldsAppended,
            ),
            (
                "Tuple(r Tuple(a Date), v Date)",
                "Tuple(r Tuple(a Date, b Date), v Date)",
                FieldsAppended,
            ),
            ("Tuple(a UInt8)", "Tuple(b String, a UInt8)", Other),
            ("Tuple(a UInt8)", "Tuple(b UInt8)", Other),
            ("Tuple(a UInt8)", "Tuple(a UInt16, b String)", Other),
            ("Tuple(a UInt8, b String)", "Tuple(a UInt8)", Other),
            (
                "Tuple(Decimal(9, 2))",
                "Tuple(Decimal(9, 2), String)",
                Other,
            ),
            ("Enum8('a' = 1)", "Enum8('a' = 1, 'b' = 2)", Other),
            ("Enum8('a  b' = 1)", "Enum8('a b' = 1)", Other),
            (
                r"Tuple(e Enum8('\')' = 1))",
                r"Tuple(e Enum8('\')' = 1), f Date)",
                FieldsAppended,
            ),
        ] {
            assert_eq!(between(old, new), expected, "{old} to {new}");
        }
    }
}
