//! Finds in a function's own source what a WASM module lacks. Such code compiles for that target, and
//! then fails on each call.

use proc_macro2::{TokenStream, TokenTree};

/// The start of a path, what follows it (or anything), and what that uses.
const PATHS: [(&str, &str, &str); 14] = [
    ("fs", "", "files"),
    ("File", "open", "files"),
    ("File", "create", "files"),
    ("thread", "spawn", "threads"),
    ("thread", "scope", "threads"),
    ("thread", "Builder", "threads"),
    ("thread", "sleep", "the clock"),
    ("Instant", "now", "the clock"),
    ("SystemTime", "now", "the clock"),
    ("TcpStream", "", "the network"),
    ("UdpSocket", "", "the network"),
    ("process", "Command", "other processes"),
    ("env", "var", "environment variables"),
    ("env", "var_os", "environment variables"),
];

/// `None` also for source with a `cfg`, which may leave the call out of a module.
pub fn find(source: TokenStream) -> Option<&'static str> {
    let mut words = Vec::new();
    flatten(source, &mut words);
    if words.iter().any(|word| word == "cfg") {
        return None;
    }
    words.windows(4).find_map(|words| {
        let is_there = |(first, second, _): &&(&str, &str, &str)| {
            words[..3] == [*first, ":", ":"] && (second.is_empty() || words[3] == *second)
        };
        PATHS.iter().find(is_there).map(|(.., what)| *what)
    })
}

fn flatten(source: TokenStream, words: &mut Vec<String>) {
    for token in source {
        match token {
            TokenTree::Group(group) => flatten(group.stream(), words),
            other => words.push(other.to_string()),
        }
    }
}
