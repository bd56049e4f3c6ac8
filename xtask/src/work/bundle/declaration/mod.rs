//! What a server is told about a function: written as XML or as Cloud's JSON, and read back from XML,
//! which may come from an older kit or from a person. `sql_function` writes the part that is SQL.
//!
//! The XML holds all of it, in elements that ClickHouse ignores where it has none of its own. So a
//! node's files and history say which SQL functions belong to a build.

mod cloud;
mod signature;
mod xml;

use serde::{Deserialize, Serialize};

pub use cloud::cloud_accepts;
pub use xml::{parse, parse_or_nothing, render, rewire};

use super::manifest::{Aggregate, Function, Stage};
use super::wire::Wire;
use super::{helpers, module};
use crate::work::sql;

const DETERMINISTIC: &str = "deterministic";
const WASM_TYPE: &str = "wasm";
const PARAMETER_FLAG: &str = " --parameter ";
/// The kit's own elements. Lists in them are separated by spaces.
const DEADLINE: &str = "deadline_ms";
const ENV: &str = "env";
const CHECKED_BY: &str = "checked_by";
const AGGREGATE: &str = "aggregate";
const STAGE: &str = "aggregate_stage";
const OPTIONAL: &str = "optional_arguments";
const ORDER_BY: &str = "order_by";
/// With a deadline the server waits this much longer, so that it is the worker who says why it stops.
const GRACE_MS: u64 = 10_000;

/// The options that take a number, as `#[udf(...)]` names them and as the server does.
const LIMITS: [(&str, &str); 4] = [
    ("pool_size", "pool_size"),
    ("read_timeout_ms", "command_read_timeout"),
    ("write_timeout_ms", "command_write_timeout"),
    ("max_execution_time_s", "max_command_execution_time"),
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declaration {
    pub name: String,
    r#type: String,
    command: String,
    format: String,
    pub argument: Vec<Argument>,
    pub return_type: String,
    /// Every other element, with its text.
    others: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Argument {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub r#type: String,
}

impl Declaration {
    /// `executable` is the file under `user_scripts_path` that serves the function.
    pub fn new(function: &Function, executable: &str, wire: Wire) -> Self {
        let arguments = function.arguments.iter().map(|argument| Argument {
            name: Some(argument.name.clone()),
            r#type: argument.type_name.clone(),
        });
        let mut others = vec![
            // Its default differs between versions, and only `throw` shows an error to the client.
            ("stderr_reaction".to_owned(), "throw".to_owned()),
            (
                DETERMINISTIC.to_owned(),
                u8::from(function.deterministic).to_string(),
            ),
        ];
        others.extend(LIMITS.iter().filter_map(|&(option, key)| {
            Some((
                key.to_owned(),
                function.effective_limit(option)?.to_string(),
            ))
        }));
        others.extend(own_elements(function));
        let is_wasm = module::is_file(executable);
        let mut declaration = Self {
            name: function.name.clone(),
            r#type: match function.parameters.is_empty() && !function.is_self_check {
                _ if is_wasm => WASM_TYPE,
                true => "executable_pool",
                // A pool takes no parameters, and could answer a check from what it read long ago.
                false => "executable",
            }
            .to_owned(),
            command: format!("{executable} run {}", function.name),
            format: Wire::Fast.format().to_owned(),
            argument: arguments.collect(),
            return_type: function.return_type.clone(),
            others,
        };
        // The server also fills in a placeholder that an earlier value holds, so no text should.
        for (name, position) in function.parameters.iter().zip(1..) {
            declaration.command +=
                &format!("{PARAMETER_FLAG}{name} {{clickhouse_udf_parameter_{position}:String}}");
        }
        if !is_wasm {
            declaration.set_wire(wire);
        }
        declaration
    }

    /// The same, with this before each name that it takes or refers to.
    #[must_use]
    pub fn prefixed(mut self, prefix: &str) -> Self {
        self.name.insert_str(0, prefix);
        for (key, text) in &mut self.others {
            if key == AGGREGATE || key == CHECKED_BY {
                text.insert_str(0, prefix);
            }
        }
        self
    }

    /// The file of its module, if it runs inside the server.
    pub fn module_file(&self) -> Option<&str> {
        let file = self.command.split(' ').next();
        file.filter(|_| self.r#type == WASM_TYPE)
    }

    pub fn parameters(&self) -> Vec<&str> {
        let flags = self.command.split(PARAMETER_FLAG).skip(1);
        flags.filter_map(|flag| flag.split(' ').next()).collect()
    }

    pub fn aggregate(&self) -> Option<Aggregate> {
        let list = |key| {
            self.other(key)
                .unwrap_or_default()
                .split_whitespace()
                .map(str::to_owned)
                .collect()
        };
        let stage = self.other(STAGE)?;
        Some(Aggregate {
            name: self.other(AGGREGATE)?.to_owned(),
            stage: Stage::NAMES.iter().find(|(_, name)| *name == stage)?.0,
            optional: list(OPTIONAL),
            order_by: list(ORDER_BY),
        })
    }

    /// The query that fails unless a new worker could start.
    pub fn self_check(&self) -> Option<String> {
        let name = self.run_arguments().split(' ').next()?;
        Some(format!(
            "SELECT {}({})",
            sql::identifier(self.other(CHECKED_BY)?),
            sql::string(name)
        ))
    }

    pub fn is_deterministic(&self) -> bool {
        (self.other(DETERMINISTIC)).is_some_and(|value| !["0", "false"].contains(&value))
    }

    /// The command, and apart from it the parameters at its end.
    fn split_command(&self) -> (&str, &str) {
        (self.command).split_at(
            self.command
                .find(PARAMETER_FLAG)
                .unwrap_or(self.command.len()),
        )
    }

    fn set_wire(&mut self, wire: Wire) {
        let old_option = self.wire().and_then(Wire::option);
        (self.others).retain(|(key, _)| old_option.is_none_or(|(old, _)| old != key));
        (self.others).extend(
            wire.option()
                .map(|(key, text)| (key.to_owned(), text.to_owned())),
        );
        self.format = wire.format().to_owned();
        let parameters = self.split_command().1.to_owned();
        self.command
            .truncate(self.command.find(" --").unwrap_or(self.command.len()));
        if wire != Wire::Released {
            self.command += &format!(" --types {}{}", self.fingerprint(), wire.flag());
        }
        self.command += &parameters;
    }

    /// Lets a worker refuse XML from a build with other types. FNV-1a, as the SDK computes it.
    fn fingerprint(&self) -> String {
        let names =
            (self.argument.iter().map(|argument| &argument.r#type)).chain([&self.return_type]);
        let bytes = names.flat_map(|name| name.bytes().chain(*b";"));
        let hash = bytes.fold(0x811c_9dc5_u32, |hash, byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
        format!("{hash:08x}")
    }

    /// `None` for a format or a command that the kit never writes.
    pub fn wire(&self) -> Option<Wire> {
        [Wire::Fast, Wire::Portable, Wire::Released]
            .into_iter()
            .find(|wire| {
                self.format == wire.format() && self.split_command().0.ends_with(wire.flag())
            })
    }

    /// The words after `run`.
    pub fn run_arguments(&self) -> &str {
        self.command
            .split_once(" run ")
            .map_or("", |(_, words)| words)
    }

    /// What `#[udf(...)]` sets, by the XML's names.
    pub fn options(&self) -> Vec<(&'static str, &str)> {
        let limits = LIMITS.map(|(_, key)| (key, self.other(key).unwrap_or("default")));
        [
            &[(DETERMINISTIC, self.other(DETERMINISTIC).unwrap_or("0"))],
            &limits[..],
            &[DEADLINE, ENV, ORDER_BY].map(|key| (key, self.other(key).unwrap_or("none"))),
        ]
        .concat()
    }

    fn other(&self, key: &str) -> Option<&str> {
        let found = self.others.iter().find(|(name, _)| name == key);
        found.map(|(_, text)| text.as_str())
    }
}

impl Function {
    /// A deadline implies both timeouts.
    pub(super) fn effective_limit(&self, option: &str) -> Option<u64> {
        let deadline = self
            .limit(DEADLINE)
            .filter(|_| option.ends_with("_timeout_ms"));
        self.limit(option).or(deadline.map(|it| it + GRACE_MS))
    }
}

fn own_elements(function: &Function) -> impl Iterator<Item = (String, String)> {
    let deadline = function.limit(DEADLINE).map(|number| number.to_string());
    let check = function
        .is_checked
        .then(|| helpers::self_check(&function.binary));
    let mut elements = vec![
        (DEADLINE, deadline.unwrap_or_default()),
        (ENV, function.env.join(" ")),
        (CHECKED_BY, check.unwrap_or_default()),
    ];
    if let Some(aggregate) = &function.aggregate {
        elements.extend([
            (AGGREGATE, aggregate.name.clone()),
            (STAGE, Stage::NAMES[aggregate.stage as usize].1.to_owned()),
            (OPTIONAL, aggregate.optional.join(" ")),
            (ORDER_BY, aggregate.order_by.join(" ")),
        ]);
    }
    (elements.into_iter().filter(|(_, text)| !text.is_empty()))
        .map(|(key, text)| (key.to_owned(), text))
}
