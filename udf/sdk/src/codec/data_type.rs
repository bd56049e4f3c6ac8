//! Types as the headers of blocks give them.

use crate::types::sql_type::{Type, decimal_width};

/// A parsed type name, without what has no bearing on the values, such as a time zone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum DataType {
    Scalar(Scalar),
    Nullable(Box<DataType>),
    /// Also a `Map`, which is an array of unnamed pairs.
    Array(Box<DataType>),
    /// An unnamed element has an empty name.
    Tuple(Vec<(Vec<u8>, DataType)>),
}

/// A type with one stream.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Scalar {
    /// The type of `NULL`, and of the items of `[]`.
    Nothing,
    Bool,
    Integer {
        signed: bool,
        width: usize,
    },
    Float32,
    Float64,
    Decimal {
        precision: u8,
        scale: u8,
    },
    String,
    FixedString(usize),
    /// The variants are sorted by value.
    Enum {
        width: usize,
        variants: Vec<(i16, Vec<u8>)>,
    },
    Date,
    Date32,
    DateTime,
    DateTime64(u8),
    Uuid,
    Ipv4,
    Ipv6,
}

impl Scalar {
    /// The bytes that each value takes, unless that varies.
    pub fn width(&self) -> Option<usize> {
        Some(match *self {
            Self::String => return None,
            Self::Nothing | Self::Bool => 1,
            Self::Date => 2,
            Self::Float32 | Self::Date32 | Self::DateTime | Self::Ipv4 => 4,
            Self::Float64 | Self::DateTime64(_) => 8,
            Self::Uuid | Self::Ipv6 => 16,
            Self::Decimal { precision, .. } => decimal_width(precision),
            Self::Integer { width, .. } | Self::FixedString(width) | Self::Enum { width, .. } => {
                width
            }
        })
    }
}

impl DataType {
    pub fn of(declared: Type) -> Self {
        Self::parse(declared.to_string().as_bytes()).expect("#[udf] checked the type")
    }

    pub fn streams(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Nullable(inner) | Self::Array(inner) => 1 + inner.streams(),
            Self::Tuple(elements) => elements.iter().map(|(_, element)| element.streams()).sum(),
        }
    }
}
