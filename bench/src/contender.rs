//! The ways to write a function, and how each is declared to the server.

use clap::ValueEnum;
use serde::Serialize;

use crate::case::Case;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Contender {
    /// A plain `#[udf]` function
    Sdk,
    /// A `#[udf]` function that writes into a `&mut String`
    SdkInto,
    /// `cat` in Native format, which only returns the argument
    Cat,
    /// The same with pipes as large as the SDK's, on the engines that can set them
    CatWide,
    /// Hand-written Rust in RowBinary format
    RowBinary,
    /// Hand-written Rust in TabSeparated format
    TabSeparated,
    /// Python in TabSeparated format
    Python,
}

#[derive(Serialize)]
pub struct Declaration {
    name: String,
    r#type: &'static str,
    command: String,
    execute_direct: u8,
    format: &'static str,
    send_chunk_header: u8,
    command_pipe_capacity: u32,
    argument: Argument,
    return_name: &'static str,
    return_type: String,
    stderr_reaction: &'static str,
}

#[derive(Serialize)]
struct Argument {
    name: &'static str,
    r#type: &'static str,
}

impl Contender {
    pub fn title(self) -> &'static str {
        match self {
            Self::Sdk => "SDK",
            Self::SdkInto => "SDK, `&mut String`",
            Self::Cat => "`cat`",
            Self::CatWide => "`cat`, 1 MiB pipes",
            Self::RowBinary => "Rust, RowBinary",
            Self::TabSeparated => "Rust, TabSeparated",
            Self::Python => "Python",
        }
    }

    pub fn enters(self, case: Case) -> bool {
        self != Self::SdkInto || case == Case::Strings
    }

    pub fn only_echoes(self) -> bool {
        matches!(self, Self::Cat | Self::CatWide)
    }

    /// The SQL name of its function for `case`.
    pub fn function(self, case: Case) -> String {
        match (self, case) {
            (Self::Sdk, Case::Numbers) => "plus_one".into(),
            (Self::Sdk, Case::Strings) => "upper_case".into(),
            (Self::Sdk, Case::Nested) => "parse_request".into(),
            (Self::Sdk, Case::Wall) => "wall_summary".into(),
            (Self::SdkInto, _) => "upper_case_into".into(),
            _ => format!("{}_{}", case.name(), self as u8),
        }
    }

    /// `None` for the SDK's functions, which the kit declares. `scripts` is a quoted directory.
    pub fn declare(self, case: Case, result_type: &str, scripts: &str) -> Option<Declaration> {
        let by_hand = |format| {
            (
                format,
                format!("{scripts}/by-hand {format} {}", case.name()),
            )
        };
        let (format, command) = match self {
            Self::Sdk | Self::SdkInto => return None,
            Self::Cat | Self::CatWide => ("Native", "cat".to_owned()),
            Self::RowBinary => by_hand("RowBinary"),
            Self::TabSeparated => by_hand("TabSeparated"),
            Self::Python => (
                "TabSeparated",
                format!("python3 {scripts}/functions.py {}", case.name()),
            ),
        };
        let return_type = if self.only_echoes() {
            case.argument_type()
        } else {
            result_type
        };
        Some(Declaration {
            name: self.function(case),
            r#type: "executable_pool",
            command: format!("exec {command}"),
            execute_direct: 0,
            format,
            send_chunk_header: matches!(self, Self::RowBinary | Self::TabSeparated).into(),
            command_pipe_capacity: if self == Self::CatWide { 1 << 20 } else { 0 },
            argument: Argument {
                name: "x",
                r#type: case.argument_type(),
            },
            return_name: "x",
            return_type: return_type.to_owned(),
            stderr_reaction: "throw",
        })
    }
}
