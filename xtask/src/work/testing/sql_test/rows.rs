//! A result as the lines of a test file.
//!
//! The format lets any run of blanks separate values, so that a file can be aligned and survives an
//! editor. Whatever that would hide in a value is written as `\xNN`.

use std::fmt::Write;

const NULL: &str = "NULL";
const EMPTY: &str = "(empty)";

pub fn from_tab_separated(result: &[u8]) -> Vec<String> {
    let row = |line: &[u8]| {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let values: Vec<String> = line.split(|byte| *byte == b'\t').map(value).collect();
        let row = values.join("\t");
        match is_syntax(&row) {
            true => escape_first(&row),
            false => row,
        }
    };
    let lines = result.split_inclusive(|byte| *byte == b'\n');
    lines.map(row).collect()
}

/// The form in which rows are compared.
pub fn normalized(row: &str) -> String {
    row.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether this line, inside a record, shows that the next record has begun.
pub fn is_syntax(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().take(2).collect();
    match words[..] {
        ["----"] | ["statement", "ok" | "error"] | ["query", "error"] => true,
        // Only the usual letters, since SQL can have a line such as `query AS text`.
        ["query", letters] => letters.chars().all(|letter| "ITR".contains(letter)),
        _ => false,
    }
}

fn value(bytes: &[u8]) -> String {
    match bytes {
        b"\\N" => return NULL.to_owned(),
        b"" => return EMPTY.to_owned(),
        _ => {}
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid();
        for (offset, character) in valid.char_indices() {
            let is_visible = match character {
                ' ' => !text.is_empty() && !text.ends_with(' ') && offset + 1 < valid.len(),
                _ => !character.is_whitespace() && !character.is_control(),
            };
            if is_visible {
                text.push(character);
            } else {
                escape(character.encode_utf8(&mut [0; 4]).as_bytes(), &mut text);
            }
        }
        escape(chunk.invalid(), &mut text);
    }
    match text.as_str() {
        NULL | EMPTY => escape_first(&text),
        _ => text,
    }
}

fn escape_first(ascii: &str) -> String {
    let mut text = String::new();
    escape(&ascii.as_bytes()[..1], &mut text);
    text + &ascii[1..]
}

fn escape(bytes: &[u8], text: &mut String) {
    for byte in bytes {
        let _ = write!(text, "\\x{byte:02x}");
    }
}
