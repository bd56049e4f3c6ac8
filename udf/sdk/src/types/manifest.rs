//! What a binary says about its functions. All of it is computed by the compiler and stored in the
//! file, so that the kit can read a binary that it can't run.

use super::function::{Function, LIMITS, Options};
use super::sql_type::{Field, Type};
use super::text::{Text, is_joined};

pub(crate) const MARKER: &str = "\0clickhouse-udf-manifest\0";

/// The functions that `main!` lists.
pub struct Program {
    pub binary: &'static str,
    /// The binary's name in snake case, which starts the names of its own helpers.
    pub prefix: &'static str,
    pub functions: &'static [Function],
}

/// Something that a binary serves under a SQL name.
#[derive(Clone, Copy)]
pub(crate) enum Entry {
    Plain(&'static Function),
    Stamped(&'static Function),
    Build,
    Version,
}

impl Entry {
    pub const fn arguments(self) -> &'static [Field] {
        match self {
            Self::Plain(function) | Self::Stamped(function) => function.arguments,
            Self::Build => &[Field {
                name: "_",
                sql_type: <u8 as crate::Output>::TYPE,
            }],
            Self::Version => &[Field {
                name: "function",
                sql_type: Type::String,
            }],
        }
    }

    pub const fn options(self) -> Options {
        match self {
            Self::Plain(function) | Self::Stamped(function) => function.options,
            Self::Build | Self::Version => Options::DEFAULT,
        }
    }

    /// The type of what the function itself returns, without a stamp.
    pub const fn result(self) -> Type {
        match self {
            Self::Plain(function) | Self::Stamped(function) => function.return_type,
            Self::Build | Self::Version => Type::String,
        }
    }

    /// The text before and after the name of [`Self::result`] in the SQL return type.
    const fn around_result(self) -> (&'static str, &'static str) {
        match self {
            Self::Stamped(_) => ("Tuple(result ", ", version String)"),
            _ => ("", ""),
        }
    }

    pub fn return_type_name(self) -> String {
        let (before, after) = self.around_result();
        format!("{before}{}{after}", self.result())
    }

    const fn docs(self) -> &'static str {
        match self {
            Self::Plain(function) => function.docs,
            Self::Stamped(_) => "The function's result, with the version that computed it.",
            Self::Build => "The hash of the build that answers.",
            Self::Version => "The version that a function declares, or else the hash of the build.",
        }
    }
}

impl Program {
    const fn entries(&self) -> usize {
        self.functions.len() * 2 + 2
    }

    /// The author's functions come first, then the helpers.
    const fn entry(&self, index: usize) -> Entry {
        match index.checked_sub(self.functions.len()) {
            None => Entry::Plain(&self.functions[index]),
            Some(0) => Entry::Build,
            Some(1) => Entry::Version,
            Some(helper) => Entry::Stamped(&self.functions[helper - 2]),
        }
    }

    /// An entry's name, as a stem and a suffix.
    const fn name(&self, entry: Entry) -> (&'static str, &'static str) {
        match entry {
            Entry::Plain(function) => (function.name, ""),
            Entry::Stamped(function) => (function.name, "_stamped"),
            Entry::Build => (self.prefix, "_build"),
            Entry::Version => (self.prefix, "_version"),
        }
    }

    /// The first entry from index `from` on that is called `name`.
    pub(crate) const fn find(&self, name: &str, mut from: usize) -> Option<Entry> {
        while from < self.entries() {
            let (stem, suffix) = self.name(self.entry(from));
            if is_joined(name, stem, suffix) {
                return Some(self.entry(from));
            }
            from += 1;
        }
        None
    }

    /// Reports a name that is used twice, with `buffer` as room for the message.
    pub const fn problem<'a>(&self, buffer: &'a mut [u8]) -> Option<&'a str> {
        let mut index = 0;
        while index < self.functions.len() {
            let name = self.functions[index].name;
            index += 1;
            let Some(other) = self.find(name, index) else {
                continue;
            };
            let mut text = Text::new(buffer);
            text.push("the SQL name `").push(name).push(match other {
                Entry::Plain(_) => "` is used twice: list each function once, or rename one",
                _ => "` belongs to a helper that main! adds: rename the function",
            });
            text.push(" with #[udf(name = \"...\")]");
            return Some(text.finish());
        }
        None
    }

    pub const fn manifest_len(&self) -> usize {
        let mut counter = Text::new(&mut []);
        self.render(&mut counter);
        counter.len()
    }

    /// [`MARKER`], the JSON, and a zero byte.
    pub const fn manifest<const LEN: usize>(&self) -> [u8; LEN] {
        let mut bytes = [0; LEN];
        self.render(&mut Text::new(&mut bytes));
        bytes
    }

    const fn render(&self, text: &mut Text<'_>) {
        text.push(MARKER)
            .push(r#"{"format_version":1,"binary":"#)
            .json_string(self.binary)
            .push(r#","wires":["fast","portable"]"#);
        let mut index = 0;
        while index < self.entries() {
            text.push(match index {
                0 => r#","functions":["#,
                _ if index == self.functions.len() => r#"],"helpers":["#,
                _ => ",",
            });
            self.render_entry(self.entry(index), text);
            index += 1;
        }
        text.push("]}\0");
    }

    const fn render_entry(&self, entry: Entry, text: &mut Text<'_>) {
        let (stem, suffix) = self.name(entry);
        text.push(r#"{"name":"#)
            .json_quote()
            .push(stem)
            .push(suffix)
            .json_quote();
        text.push(r#","docs":"#)
            .json_string(entry.docs().trim_ascii());

        text.push(r#","arguments":["#);
        let mut arguments = entry.arguments();
        while let [argument, rest @ ..] = arguments {
            text.push(r#"{"name":"#).json_string(argument.name);
            argument
                .sql_type
                .render(text.push(r#","type":"#).json_quote());
            text.json_quote()
                .push(if rest.is_empty() { "}" } else { "}," });
            arguments = rest;
        }

        let (before, after) = entry.around_result();
        entry
            .result()
            .render(text.push(r#"],"return_type":"#).json_quote().push(before));
        text.push(after).json_quote();

        let options = entry.options();
        text.push(r#","deterministic":"#);
        text.push(if options.deterministic {
            "true"
        } else {
            "false"
        })
        .push(r#","version":"#);
        match options.version {
            Some(version) => text.json_string(version),
            None => text.push("null"),
        };
        let mut limits = LIMITS;
        while let [name, rest @ ..] = limits {
            text.push(",").json_string(name).push(":");
            match options.limit(name) {
                Some(number) => text.number(number as i64),
                None => text.push("null"),
            };
            limits = rest;
        }
        text.push("}");
    }
}
