//! An expected error, and the part of a server's message that it is held against.

use std::fmt;

use anyhow::{Context, Result};
use regex_lite::Regex;

const FUNCTION_MESSAGES: [&str; 2] = [
    "Executable generates stderr:",
    "WebAssembly UDF terminated with error:",
];
/// Where ClickHouse starts to repeat the query after a function's own message, which is free text.
const ECHOES_AFTER_FUNCTION: [&str; 3] =
    [": while executing 'FUNCTION ", ": In scope ", "(in query: "];
const OTHER_ECHOES: [&str; 9] = [
    " In scope ",
    " in scope ",
    ". In query",
    " in query ",
    "(query: ",
    ": While processing ",
    " while processing query: ",
    " while processing: ",
    ": failed at position ",
];
/// Where it has more to say after that.
const RESUMPTIONS: [&str; 3] = [
    ": while pushing to view ",
    ". Expected one of: ",
    ". Maybe you meant",
];

pub enum ExpectedError {
    Pattern(Regex),
    /// A part of the message. The whole is never the same twice: it names temporary paths.
    Text(String),
}

impl ExpectedError {
    pub fn pattern(text: &str) -> Result<Self> {
        let pattern = Regex::new(text).with_context(|| {
            format!("bad error {text:?}; it is a regular expression, so write `\\(` for `(`")
        });
        pattern.map(Self::Pattern)
    }

    pub fn matches(&self, reason: &str) -> bool {
        match self {
            Self::Pattern(pattern) => pattern.is_match(reason),
            Self::Text(text) => reason.contains(text),
        }
    }
}

impl fmt::Display for ExpectedError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pattern(pattern) => pattern.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// The message without ClickHouse's copy of the query, in which any expected text might be found.
pub fn reason(message: &str) -> String {
    let (own, others) = (FUNCTION_MESSAGES.iter())
        .find_map(|mark| message.split_once(mark))
        .unwrap_or((message, ""));
    let first = |text: &str, marks: &[&str]| marks.iter().filter_map(|mark| text.find(mark)).min();
    let starts = [
        first(own, &OTHER_ECHOES),
        first(own, &ECHOES_AFTER_FUNCTION),
        first(others, &ECHOES_AFTER_FUNCTION).map(|start| message.len() - others.len() + start),
    ];
    let Some(start) = starts.into_iter().flatten().min() else {
        return message.to_owned();
    };
    let (before, echo) = message.split_at(start);
    let resumptions = RESUMPTIONS.iter().filter_map(|mark| echo.rfind(mark));
    let end = resumptions.min().or_else(|| code_name_start(echo));
    before.trim_end_matches(['.', ':']).to_owned() + &echo[end.unwrap_or(echo.len())..]
}

/// Of the last `. (UNKNOWN_FUNCTION)` or its like.
fn code_name_start(text: &str) -> Option<usize> {
    let mut starts = text.rmatch_indices(". (").map(|(start, _)| start);
    starts.find(|start| {
        let (name, _) = text[start + 3..].split_once(')').unwrap_or_default();
        !name.is_empty() && !name.contains(char::is_lowercase)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_functions_own_words_stay_and_its_arguments_go() {
        let message = "Executable generates stderr: f: no order in scope 3: while executing \
                       'FUNCTION f('too long' :: 0) -> f('too long') UInt8 : 1'. \
                       (UNSUPPORTED_METHOD) (version 26.11.1.1)";
        assert_eq!(
            reason(message),
            "Executable generates stderr: f: no order in scope 3. \
             (UNSUPPORTED_METHOD) (version 26.11.1.1)"
        );
        let from_module = "WebAssembly UDF terminated with error: f: none in scope 3: In scope SELECT f('x'). (WASM_ERROR)";
        assert!(reason(from_module).ends_with("f: none in scope 3. (WASM_ERROR)"));
    }
}
