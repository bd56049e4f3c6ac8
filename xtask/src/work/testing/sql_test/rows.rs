//! A result as the lines of a test file.
//!
//! The format lets a run of blanks separate values, so that a file can be aligned and survives an
//! editor. Whatever that would hide in a value is written as `\xNN`.

use std::collections::BTreeMap;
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

pub struct ExpectedRows {
    pub rows: Vec<String>,
    pub any_order: bool,
    /// How many column letters the record has.
    pub letters: usize,
}

impl ExpectedRows {
    /// The rows with a tab between values. One that stands for an actual row is spelled as that is.
    pub fn spelled_like(&self, actual: &[String]) -> Vec<String> {
        let mut by_words: BTreeMap<String, Vec<&String>> = BTreeMap::new();
        for row in actual.iter().rev() {
            by_words.entry(words(row)).or_default().push(row);
        }
        let mut spelled: Vec<String> = self.rows.iter().map(|row| with_tabs(row)).collect();
        let mut order: Vec<usize> = (0..spelled.len()).collect();
        if self.any_order {
            // A row with fewer marked gaps fits more rows, so it chooses later.
            order.sort_by_key(|index| std::cmp::Reverse(spelled[*index].matches('\t').count()));
        }
        for index in order {
            let written = &self.rows[index];
            if let Some(rows) = by_words.get_mut(&words(written))
                && let Some(found) = rows.iter().rposition(|row| self.fits(written, row))
            {
                spelled[index].clone_from(rows.remove(found));
            }
        }
        spelled
    }

    /// For rows of the same words. A tab or several spaces are always a gap between values. One
    /// space may be too, but in a row with tabs only if the letters ask for that many values.
    fn fits(&self, written: &str, actual: &str) -> bool {
        let marked = with_tabs(written);
        let takes_spaces =
            !written.trim().contains('\t') || self.letters == actual.split('\t').count();
        std::iter::zip(marked.bytes(), actual.bytes())
            .all(|(written, actual)| written == actual || (written == b' ' && takes_spaces))
    }
}

fn words(row: &str) -> String {
    row.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Every run of blanks but a lone space becomes one tab.
fn with_tabs(row: &str) -> String {
    let row = row.replace(|blank: char| blank.is_whitespace() && blank != ' ', "  ");
    let values = row.split("  ").map(str::trim);
    Vec::from_iter(values.filter(|value| !value.is_empty())).join("\t")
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
