//! What the kit appends to the decoder's executable, and the functions that follow from it.
//!
//! ```text
//! the executable | the plan, as JSON | the manifest | the lengths of those two, as little-endian u64 | MAGIC
//! ```

use serde::{Deserialize, Serialize};

use crate::indexes::{MapsPlaces, scopes};
use crate::model::{Field, Message, Scalar, Schema};
use crate::shapes::Shapes;
use crate::sql_type::SqlType;
use crate::writers::{Reading, Writer};

/// Only a kit of the decoder's own version can write what it reads.
pub const MAGIC: &str = concat!("\0clickhouse-udf-plan ", env!("CARGO_PKG_VERSION"), "\0");
pub const FOOTER_BYTES: usize = 16 + MAGIC.len();
/// Where it is set and not empty, no worker asks a registry.
pub const OFFLINE_VARIABLE: &str = "CLICKHOUSE_UDF_REGISTRY_OFFLINE";

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub binary: String,
    pub schema: Schema,
    pub decoders: Vec<Decoder>,
    /// The schemas of the project's lock, if a decoder checks ids.
    pub writers: Vec<Writer>,
    pub live: Option<Live>,
    pub maps: MapsPlaces,
}

/// Where a worker asks about an id that the plan lacks. Credentials come from its environment.
#[derive(Serialize, Deserialize)]
pub struct Live {
    pub url: String,
    /// The certificates to trust, as PEM.
    pub authorities: Option<String>,
    /// As JSON. A worker fetches only what it lacks.
    pub lock: String,
}

#[derive(Serialize, Deserialize)]
pub struct Decoder {
    pub name: String,
    pub message: usize,
    /// The message only holds a oneof of several, and the framing says which of them a row is.
    pub is_choice: bool,
    pub framing: Framing,
    pub operations: Vec<Operation>,
    /// Where the plan's writers have its messages. `None` if it takes any id.
    pub readings: Option<Vec<Reading>>,
    /// With `live`, where to look for an id, in this order.
    pub subjects: Vec<String>,
    /// It changes when the decoder's results may, and not with the other decoders.
    pub version: String,
}

/// What comes before a message's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    #[default]
    None,
    Confluent,
    /// The same may come in a Kafka header, which is then the second argument.
    ConfluentHeader,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Decode,
    Try,
    Error,
    Json,
    Encode,
}

pub struct Signature {
    pub name: String,
    pub arguments: Vec<(&'static str, SqlType)>,
    pub result: SqlType,
}

impl Plan {
    /// `BINARY_inspect`
    pub fn inspect(&self) -> Signature {
        Signature {
            name: self.binary.replace('-', "_") + "_inspect",
            arguments: vec![bytes()],
            result: SqlType::String,
        }
    }

    pub fn shapes(&self) -> Shapes<'_> {
        Shapes::of(&self.schema, self.decoders.iter().map(|it| it.message))
    }

    /// The highest id under which the decoder reads this message, if it checks ids.
    pub fn newest_id(&self, decoder: &Decoder, message: &str) -> Option<u32> {
        let alternatives = decoder.alternatives(&self.schema);
        let readings = decoder.readings.iter().flatten();
        let own = readings.filter(|it| alternatives[it.alternative].1.name == message);
        own.map(|it| it.id).max()
    }

    /// Those of `maps` that bear on this message.
    pub fn maps_around(&self, message: &str) -> MapsPlaces {
        let stated = scopes(message).filter_map(|it| Some((it.to_owned(), *self.maps.get(it)?)));
        stated.collect()
    }

    pub fn asks_registry(&self, decoder: &Decoder) -> bool {
        self.live.is_some() && decoder.readings.is_some()
    }

    /// An id that the registry lacks may be there later, so no cache may keep such a row's reason.
    /// To encode with that id fails the query, which none keeps.
    pub fn is_deterministic(&self, decoder: &Decoder, operation: Operation) -> bool {
        !self.asks_registry(decoder) || operation == Operation::Encode
    }
}

impl Framing {
    pub fn has_schema_id(self) -> bool {
        self != Self::None
    }

    /// Whether the functions that read a message take a Kafka header after it.
    pub fn has_header(self) -> bool {
        self == Self::ConfluentHeader
    }
}

impl Operation {
    pub const ALL: [Self; 5] = [
        Self::Decode,
        Self::Try,
        Self::Error,
        Self::Json,
        Self::Encode,
    ];

    pub fn function(self, decoder: &str) -> String {
        match self {
            Self::Decode => decoder.to_owned(),
            Self::Try => format!("try_{decoder}"),
            Self::Error => format!("{decoder}_error"),
            Self::Json => format!("{decoder}_json"),
            Self::Encode => format!("{decoder}_encode"),
        }
    }
}

impl Decoder {
    /// The messages that a row can be. In a choice, each comes with its member.
    pub fn alternatives<'a>(&self, schema: &'a Schema) -> Vec<(Option<&'a Field>, &'a Message)> {
        let own = &schema.messages[self.message];
        if !self.is_choice {
            return vec![(None, own)];
        }
        let members = own.fields.iter();
        (members.filter_map(|it| Some((Some(it), &schema.messages[it.kind.message()?])))).collect()
    }

    /// Those of its message's `Tuple`.
    pub fn elements(&self, shapes: &Shapes<'_>) -> Vec<(String, SqlType)> {
        let shape = shapes.roots.get(&self.message);
        shape.map_or_else(Vec::new, |shape| shapes.elements(*shape))
    }

    pub fn signature(&self, operation: Operation, shapes: &Shapes<'_>) -> Signature {
        let (mut arguments, reason) = (vec![bytes()], SqlType::String.or_null());
        if self.framing.has_header() {
            arguments.push(("header", SqlType::String.or_null()));
        }
        let result = match operation {
            Operation::Decode => SqlType::Tuple(self.elements(shapes)),
            Operation::Try => {
                let mut elements = self.elements(shapes);
                elements.push((error_element(&elements), reason));
                SqlType::Tuple(elements)
            }
            Operation::Error => reason,
            Operation::Json => SqlType::String,
            Operation::Encode => {
                arguments = vec![("message", SqlType::Tuple(self.elements(shapes)))];
                if self.framing.has_schema_id() {
                    arguments.insert(0, ("schema_id", SqlType::of(Scalar::Uint32)));
                }
                SqlType::String
            }
        };
        Signature {
            name: operation.function(&self.name),
            arguments,
            result,
        }
    }
}

/// `_error`, which gives way to a field of that name.
pub fn error_element(elements: &[(String, SqlType)]) -> String {
    let mut name = "_error".to_owned();
    while elements.iter().any(|(taken, _)| *taken == name) {
        name.push('_');
    }
    name
}

/// NULL is how a table stores a tombstone.
fn bytes() -> (&'static str, SqlType) {
    ("bytes", SqlType::String.or_null())
}
