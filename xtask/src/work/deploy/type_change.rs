//! Whether a type is still what its callers expect.

use std::cmp::Ordering;

use crate::work::sql::type_name::TypeName;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeChange {
    None,
    /// At any depth. ClickHouse converts named tuples by name, so it drops the new fields.
    FieldsAppended,
    Other,
}

pub fn between(old: &str, new: &str) -> TypeChange {
    compare(&TypeName::parse(old), &TypeName::parse(new))
}

fn compare(old: &TypeName, new: &TypeName) -> TypeChange {
    let is_record = old.family == "Tuple" && old.parameters.iter().all(|it| it.field.is_some());
    let own = match new.parameters.len().cmp(&old.parameters.len()) {
        _ if (&old.field, &old.family) != (&new.field, &new.family) => TypeChange::Other,
        Ordering::Equal => TypeChange::None,
        Ordering::Greater if is_record => TypeChange::FieldsAppended,
        _ => TypeChange::Other,
    };
    std::iter::zip(&old.parameters, &new.parameters)
        .map(|(old, new)| compare(old, new))
        .fold(own, Ord::max)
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
