//! Finds the function calls in SQL. In doubt it finds one: a caller that is missed breaks unwarned.

use super::lexing;

/// Words that are followed by a name and a bracket which are no call.
const NAMING_WORDS: [&str; 2] = ["INDEX", "PROJECTION"];
/// Words after which a query starts a new list of expressions.
const CLAUSE_WORDS: [&str; 10] = [
    "BY", "FROM", "HAVING", "JOIN", "ON", "PREWHERE", "SELECT", "UNION", "WHERE", "WITH",
];
/// Of strings inside strings. Anyone who may create a view could nest them until the memory ends.
const DEEPEST_STRING: usize = 16;

/// The part of a table's definition that a call is in.
#[derive(Clone, Copy, PartialEq)]
pub enum Clause {
    /// A key, an index or a TTL.
    Key,
    Projection,
    Other,
}

pub struct Call {
    pub function: String,
    /// The first argument, if it is a string. Under WASM that is inside a cast.
    pub text_argument: Option<String>,
    pub clause: Clause,
}

/// Also those inside strings.
pub fn calls(sql: &str) -> Vec<Call> {
    (with_strings(sql).iter().flat_map(|it| own_calls(it))).collect()
}

/// The SQL, and the text of each string in it, which is SQL in a dictionary's source and in some settings.
pub fn with_strings(sql: &str) -> Vec<String> {
    let (mut all, mut start) = (vec![sql.to_owned()], 0);
    for _ in 0..DEEPEST_STRING {
        let mut strings = Vec::new();
        for text in &all[start..] {
            let mut last = "";
            for word in lexing::words(text) {
                strings.extend(string(word.text).filter(|_| last != "COMMENT"));
                last = word.text;
            }
        }
        start = all.len();
        all.extend(strings);
    }
    all
}

fn own_calls(sql: &str) -> Vec<Call> {
    let words = Vec::from_iter(lexing::words(sql).map(|word| word.text));
    let (mut found, mut clause) = (Vec::new(), Clause::Other);
    for (position, word) in words.iter().enumerate() {
        let (before, after) = (&words[..position], &words[position + 1..]);
        clause = match *word {
            "INDEX" | "ENGINE" | "TTL" => Clause::Key,
            "PROJECTION" => Clause::Projection,
            "DEFAULT" | "MATERIALIZED" | "ALIAS" | "EPHEMERAL" | "CONSTRAINT" => Clause::Other,
            _ => clause,
        };
        if let Some(function) = name(word).filter(|_| is_called(before, after)) {
            found.push(Call {
                function,
                text_argument: match after {
                    [_, "accurateCast", "(", word, ..] | [_, word, ..] => string(word),
                    _ => None,
                },
                clause,
            });
        }
    }
    found
}

/// Whether the name stands as a whole word anywhere in the SQL.
pub fn mentions(sql: &str, name: &str) -> bool {
    let is_letter = |character: char| character.is_alphanumeric() || character == '_';
    let is_whole = |(at, _)| {
        let (before, after): (&str, &str) = (&sql[..at], &sql[at + name.len()..]);
        let ends_escape = before.chars().nth_back(1) == Some('\\');
        (ends_escape || !before.ends_with(is_letter)) && !after.starts_with(is_letter)
    };
    sql.match_indices(name).any(is_whole)
}

pub(super) fn starts_clause(word: &str) -> bool {
    CLAUSE_WORDS.iter().any(|it| word.eq_ignore_ascii_case(it))
}

pub(super) fn is_called(before: &[&str], after: &[&str]) -> bool {
    let is_apply = |word: &str| word.eq_ignore_ascii_case("APPLY");
    match (before, after) {
        ([.., "."], _) => false,
        ([.., word], _) if NAMING_WORDS.contains(word) => false,
        (_, ["(", ..]) => true,
        ([.., word] | [.., word, "("], _) if is_apply(word) => true,
        // A bare name can stand for a lambda, as in `arrayMap(f, xs)`.
        ([.., outer, "("], [",", ..]) => outer.starts_with("array") || outer.starts_with("map"),
        _ => false,
    }
}

pub(super) fn name(word: &str) -> Option<String> {
    match word.chars().next()? {
        mark @ ('`' | '"') => Some(unquoted(word, mark)),
        first => (first.is_alphanumeric() || first == '_').then(|| word.to_owned()),
    }
}

pub(super) fn string(word: &str) -> Option<String> {
    if word.starts_with('\'') {
        return Some(unquoted(word, '\''));
    }
    let (tag, rest) = word.strip_prefix('$')?.split_once('$')?;
    Some(rest.strip_suffix(&format!("${tag}$"))?.to_owned())
}

fn unquoted(word: &str, mark: char) -> String {
    let body = &word[1..];
    let mut characters = body.strip_suffix(mark).unwrap_or(body).chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        text.extend(match character {
            '\\' => characters.next().map(|escaped| match escaped {
                'n' => '\n',
                // No other control character ends a comment, and none is part of a name.
                '0' | 'a' | 'b' | 'e' | 'f' | 'r' | 't' | 'v' => ' ',
                'x' => {
                    let digits = String::from_iter(characters.by_ref().take(2));
                    u8::from_str_radix(&digits, 16).map_or(' ', char::from)
                }
                other => other,
            }),
            other => Some(other),
        });
    }
    text
}

#[cfg(test)]
mod tests {
    use super::calls;

    fn calls_half(sql: &str) -> bool {
        calls(sql).iter().any(|call| call.function == "half")
    }

    #[test]
    fn a_call_is_found_however_it_is_spelled() {
        for sql in [
            "half(2)",
            "SELECT 1+`half` /* of */ (2)",
            r"QUERY 'SELECT\nhalf(2)'",
            r"QUERY 'SELECT\thalf\r\n(2)'",
            r"QUERY 'SELECT -- it\'s\nhalf(2)'",
            r#"QUERY 'SELECT "h\\x61lf"(2)'"#,
            r"QUERY 'SELECT 1 SETTINGS additional_result_filter = \'\\nhalf(2)\''",
            "SETTINGS additional_result_filter = $f$half(2)$f$",
            "SELECT * APPLY half",
            "SELECT * apply(half)",
            "SELECT arrayMap(half, xs)",
        ] {
            assert!(calls_half(sql), "{sql}");
        }
    }

    #[test]
    fn strings_may_nest_to_any_depth() {
        let tags = (0..20_000).map(|it| format!(" $t{it}$ "));
        let nested = String::from_iter(tags.clone().chain(tags.rev()));
        assert!(calls_half(&format!("SELECT {nested}, half(2)")));
    }

    #[test]
    fn other_uses_of_the_name_are_no_calls() {
        for sql in [
            "SELECT behalf(2), half_of(2), HALF(2), 1 AS half, plus(half, 1)",
            "CREATE TABLE default.half (`half(2)` UInt8, INDEX half (x) TYPE minmax)",
            "CREATE VIEW v COMMENT 'was half(2)' AS SELECT 1",
            r"QUERY 'SELECT 1 /* half(2) */ -- half(2)'",
            "SELECT '', '\\'', '`', '$', 'é",
        ] {
            assert!(!calls_half(sql), "{sql}");
        }
    }
}
