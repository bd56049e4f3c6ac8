//! The Rust type of a field, which each part of the generated code needs.

use super::graph::Graph;
use super::names::{Names, Path};
use crate::schema::{Field, Kind, Label, Scalar, Schema, WellKnown};

pub const SDK_MESSAGES: &str = "::clickhouse_udf_sdk::messages";
/// How deep the module of the implementations is.
pub const IMPLEMENTATIONS: usize = 1;

pub struct Context<'a> {
    pub schema: &'a Schema,
    pub graph: Graph,
    pub names: Names,
}

/// Where a field's value is.
pub struct Access {
    /// The struct's field, such as `self.name`.
    pub own: String,
    /// The path of a member's variant, or nothing.
    pub variant: String,
}

impl Access {
    /// A field with presence, as an `Option<&T>`.
    pub fn borrowed(&self) -> String {
        let Self { own, variant } = self;
        match variant.is_empty() {
            true => format!("{own}.as_ref()"),
            false => {
                format!("match &{own} {{ Some({variant}(member)) => Some(member), _ => None }}")
            }
        }
    }
}

impl<'a> Context<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            graph: Graph::of(schema),
            names: Names::of(schema),
        }
    }

    /// The field at `index` of the message in `variable`.
    pub fn access(&self, variable: &str, owner: usize, index: usize) -> Access {
        let names = &self.names.messages[owner];
        let (own, variant) = match self.schema.messages[owner].fields[index].label {
            Label::Member(oneof) => {
                let (own, path) = &names.oneofs[oneof];
                (
                    own,
                    format!(
                        "{}::{}",
                        seen_from(IMPLEMENTATIONS, path),
                        names.fields[index]
                    ),
                )
            }
            _ => (&names.fields[index], String::new()),
        };
        let own = format!("{variable}.{own}");
        Access { own, variant }
    }

    pub fn is_boxed(&self, owner: usize, field: &Field) -> bool {
        let inner = self
            .schema
            .record(field.kind)
            .filter(|_| field.label.has_presence());
        inner.is_some_and(|inner| self.graph.is_boxed(owner, inner))
    }

    /// The type of one of the field's values, as a module at this depth names it.
    pub fn value_type(&self, owner: usize, field: &Field, depth: usize) -> String {
        let plain = match (field.kind, self.schema.well_known(field.kind)) {
            (Kind::Scalar(scalar), _) | (_, Some(WellKnown::Wrapper(scalar))) => {
                scalar_type(scalar).to_owned()
            }
            (Kind::Enum(_), _) => "i32".to_owned(),
            (_, Some(WellKnown::Timestamp)) => format!("{SDK_MESSAGES}::Timestamp"),
            (_, Some(WellKnown::Duration)) => format!("{SDK_MESSAGES}::Duration"),
            (_, Some(WellKnown::Struct)) => format!("{SDK_MESSAGES}::Struct"),
            (_, Some(WellKnown::Value)) => format!("{SDK_MESSAGES}::Value"),
            (_, Some(WellKnown::ListValue)) => format!("{SDK_MESSAGES}::ListValue"),
            (Kind::Message(inner) | Kind::Group(inner), None) => {
                seen_from(depth, &self.names.messages[inner].path)
            }
        };
        match self.is_boxed(owner, field) {
            true => format!("::std::boxed::Box<{plain}>"),
            false => plain,
        }
    }
}

pub fn seen_from(depth: usize, path: &Path) -> String {
    "super::".repeat(depth) + &path.join("::")
}

pub fn scalar_type(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::Int32 | Scalar::Sint32 | Scalar::Sfixed32 => "i32",
        Scalar::Int64 | Scalar::Sint64 | Scalar::Sfixed64 => "i64",
        Scalar::Uint32 | Scalar::Fixed32 => "u32",
        Scalar::Uint64 | Scalar::Fixed64 => "u64",
        Scalar::Float => "f32",
        Scalar::Double => "f64",
        Scalar::String => "::std::string::String",
        Scalar::Bytes => "::std::vec::Vec<u8>",
    }
}
