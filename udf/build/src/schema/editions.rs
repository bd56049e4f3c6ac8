//! Edition 2023 as proto2, which the parser knows. Every line keeps its number.
//!
//! The two differ in little: an edition's singular fields have no label, and its reserved names no
//! quotes. What its features change, `features` reads from the options.

use std::path::Path;

use regex_lite::{Match, Regex};

use crate::Error;

const TOKEN: &str = r#"//[^\n]*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\w+|\S"#;
/// What a statement among fields starts with, if it is no field that needs a label.
const NO_LABEL: [&str; 11] = [
    "enum",
    "extend",
    "extensions",
    "message",
    "oneof",
    "option",
    "optional",
    "repeated",
    "required",
    "reserved",
    ";",
];

/// `None` for a file that names no edition.
pub fn as_proto2(path: &Path, text: &str) -> Result<Option<String>, Error> {
    let pattern = Regex::new(TOKEN).expect("the pattern is valid");
    let is_code =
        |token: &Match<'_>| !token.as_str().starts_with("//") && !token.as_str().starts_with("/*");
    let mut tokens = pattern.find_iter(text).filter(is_code).peekable();
    let Some(keyword) = tokens.next().filter(|first| first.as_str() == "edition") else {
        return Ok(None);
    };
    let edition = tokens.nth(1).unwrap_or(keyword);
    if edition.as_str().trim_matches(['"', '\'']) != "2023" {
        let message = format!(
            "edition {} is not supported, only edition 2023, proto2 and proto3",
            edition.as_str()
        );
        return Err(Error::at(path, text.as_bytes(), edition.start(), message));
    }

    let mut edits = vec![
        (keyword, "syntax".to_owned()),
        (edition, r#""proto2""#.to_owned()),
    ];
    // The keyword of each block that is open.
    let mut blocks = Vec::new();
    while let Some(first) = tokens.next() {
        let word = first.as_str();
        if word == "}" {
            blocks.pop();
            continue;
        }
        let is_map = word == "map" && tokens.peek().is_some_and(|next| next.as_str() == "<");
        if matches!(blocks.last(), Some(&("message" | "extend")))
            && !NO_LABEL.contains(&word)
            && !is_map
        {
            edits.push((first, format!("optional {word}")));
        }
        // A brace after `=` opens an option's value, and not a block.
        let (mut token, mut depth, mut has_value) = (Some(first), 0, false);
        while let Some(current) = token {
            match current.as_str() {
                ";" if depth == 0 => break,
                "{" if !has_value => {
                    blocks.push(word);
                    break;
                }
                "{" => depth += 1,
                "}" => depth -= 1,
                "=" => has_value = true,
                name if word == "reserved"
                    && current != first
                    && is_reserved_name(name, text, current) =>
                {
                    edits.push((current, format!("{name:?}")));
                }
                _ => {}
            }
            token = tokens.next();
        }
    }

    let (mut rewritten, mut copied) = (String::new(), 0);
    for (token, replacement) in edits {
        rewritten += &text[copied..token.start()];
        rewritten += &replacement;
        copied = token.end();
    }
    Ok(Some(rewritten + &text[copied..]))
}

/// As opposed to the words of `2 to max`.
fn is_reserved_name(word: &str, text: &str, token: Match<'_>) -> bool {
    let before = text[..token.start()].trim_end();
    let is_in_range =
        matches!(word, "to" | "max") && !before.ends_with(',') && !before.ends_with("reserved");
    word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') && !is_in_range
}
