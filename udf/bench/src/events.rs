//! The messages of `contenders/proto/events.proto`, in SQL's terms.

pub const SCHEMA: &str = include_str!("../contenders/proto/events.proto");

/// A field's name, its type, and its value in row `number`.
type Field = (String, &'static str, String);

pub struct Case {
    pub title: &'static str,
    pub message: &'static str,
    pub decoder: &'static str,
    /// The function of generated Rust.
    pub generated: &'static str,
    pub fields: Vec<Field>,
    /// The positions of the fields that the query reads.
    pub wanted: Vec<usize>,
    /// In hex, as Confluent's header has them, if the case is also measured with that framing.
    pub indexes: Option<&'static str>,
}

impl Case {
    fn new(
        title: &'static str,
        message: &'static str,
        [decoder, generated]: [&'static str; 2],
        fields: Vec<Field>,
    ) -> Self {
        let wanted = Vec::from_iter(0..fields.len());
        Self {
            title,
            message,
            decoder,
            generated,
            fields,
            wanted,
            indexes: None,
        }
    }

    pub fn wanted(&self) -> impl Iterator<Item = &Field> {
        self.wanted.iter().map(|position| &self.fields[*position])
    }

    /// A subquery with a column for each field.
    pub fn values(&self, rows: u64) -> String {
        let values = (self.fields.iter())
            .map(|(name, kind, value)| format!("CAST({value} AS {kind}) AS {name}"));
        let values = Vec::from_iter(values).join(", ");
        format!("(SELECT {values} FROM numbers({rows}))")
    }

    /// A query for each message's bytes, as `x`. It needs the setting `format_schema`.
    pub fn encoded(&self, rows: u64) -> String {
        // The format puts a length of one or two bytes before each message.
        format!(
            "SELECT x FROM (SELECT formatRow('Protobuf', *) AS d, substring(d, if(d < '\\x80', 2, 3)) AS x FROM {})",
            self.values(rows)
        )
    }

    pub fn python(&self) -> String {
        format!("python_{}", self.decoder)
    }

    pub fn floor(&self) -> String {
        format!("floor_{}", self.decoder)
    }

    pub fn floor_with_header(&self) -> String {
        format!("floor_{}_in_header", self.decoder)
    }

    /// For the wanted columns, from the messages in `source`.
    pub fn query(&self, function: &str, source: &str) -> String {
        self.select(&format!("{function}(x)"), source)
    }

    pub fn select(&self, call: &str, source: &str) -> String {
        let columns = Vec::from_iter(self.wanted().map(|(name, ..)| format!("r.{name}")));
        let columns = columns.join(", ");
        format!("SELECT {columns} FROM (SELECT {call} AS r FROM {source})")
    }

    /// As in a table's definition.
    pub fn structure(&self) -> String {
        let columns = self
            .wanted()
            .map(|(name, kind, _)| format!("{name} {kind}"));
        Vec::from_iter(columns).join(", ")
    }
}

fn text(length: u32) -> String {
    format!("left(hex(SHA256(toString(number + {length}))), {length})")
}

fn field(name: &str, kind: &'static str, value: &str) -> Field {
    (name.to_owned(), kind, value.to_owned())
}

pub fn all() -> [Case; 4] {
    let texts = [
        ("id", 32),
        ("customer", 18),
        ("merchant", 18),
        ("currency", 3),
        ("description", 44),
        ("country", 2),
        ("reference", 24),
    ];
    let mut flat = Vec::from_iter(texts.map(|(name, length)| field(name, "String", &text(length))));
    flat.extend([
        field("amount", "Int64", "intHash32(number) % 100000"),
        field("fee", "Int64", "number % 500"),
        field("created_ms", "UInt64", "1800000000000 + number"),
        field("attempt", "UInt32", "number % 4"),
        field("rate", "Float64", "1 + number % 100 / 8"),
        field("score", "Float64", "1 + number % 7 / 4"),
        field("is_live", "Bool", "number % 9 != 0"),
    ]);
    let customer = format!("({}, {}, ({}, {}))", text(18), text(22), text(10), text(2));
    let lines = format!(
        "arrayMap(i -> ({}, i + 1, number % 9999), range(2 + number % 3))",
        text(12)
    );
    let nested = vec![
        field("id", "String", &text(32)),
        field("created_ms", "UInt64", "1800000000000 + number"),
        field(
            "customer",
            "Tuple(id String, email String, address Tuple(town String, country String))",
            &customer,
        ),
        field(
            "lines",
            "Array(Tuple(item String, count UInt32, price Int64))",
            &lines,
        ),
        field(
            "tags",
            "Array(String)",
            &format!("[{}, {}, {}]", text(6), text(9), text(11)),
        ),
    ];
    let wide = || {
        let kinds = [
            ("String", text(4)),
            ("Int64", "number % 100".to_owned()),
            ("Float64", "number % 2 / 4".to_owned()),
            ("UInt32", "number % 90".to_owned()),
            ("Bool", "number % 3 = 0".to_owned()),
        ];
        let fields = (1..=50).zip(kinds.iter().cycle());
        fields
            .map(|(number, (kind, value))| field(&format!("f{number}"), kind, value))
            .collect()
    };
    let two_of = |case| Case {
        wanted: vec![0, 26],
        ..case
    };
    [
        Case {
            indexes: Some("00"),
            ..Case::new("flat, 14 fields", "Flat", ["flat", "decode_flat"], flat)
        },
        Case {
            indexes: Some("0202"),
            ..Case::new(
                "nested",
                "Nested",
                ["nested_message", "decode_nested"],
                nested,
            )
        },
        Case::new("flat, 50 fields", "Wide", ["wide", "decode_wide"], wide()),
        two_of(Case::new(
            "2 of 50 fields",
            "Wide",
            ["narrow", "decode_narrow"],
            wide(),
        )),
    ]
}
