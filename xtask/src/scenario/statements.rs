//! Runs a file of SQL. The HTTP interface takes one statement at a time.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;

use crate::client::Client;
use crate::problem::Problem;
use crate::{files, fixture};

#[derive(Debug, PartialEq)]
pub struct Statement<'a> {
    pub line: usize,
    pub sql: &'a str,
}

pub fn run_file(client: &Client, path: &Path) -> Result<()> {
    static SESSIONS: AtomicU64 = AtomicU64::new(0);
    let text = files::read_text(path).map_err(|error| Problem::new(path, None, error))?;
    // A session, so that `SET` and `USE` last to the end of the file.
    let session = format!("sql-file-{}", SESSIONS.fetch_add(1, Ordering::Relaxed));
    let client = fixture::inserting(client).with("session_id", session);
    for Statement { line, sql } in split(&text) {
        client
            .execute(sql)
            .map_err(|error| Problem::if_refused(path, Some(line), error))?;
    }
    Ok(())
}

/// Splits at each `;` outside quotes and comments.
pub fn split(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    // The offset and line of the statement's first token, and the end of its last.
    let mut start = None;
    let mut end = 0;
    let (mut position, mut line) = (0, 1);
    loop {
        let rest = &text[position..];
        let comment = comment_length(rest);
        let length = comment.unwrap_or_else(|| token_length(rest));
        if rest.is_empty() || rest.starts_with(';') {
            statements.extend(start.take().map(|(start, line)| Statement {
                line,
                sql: &text[start..end],
            }));
        } else if comment.is_none() && !rest.starts_with(char::is_whitespace) {
            start.get_or_insert((position, line));
            end = position + length;
        }
        if rest.is_empty() {
            return statements;
        }
        line += rest[..length].matches('\n').count();
        position += length;
    }
}

/// `None` also for a comment that never ends, which is the server's to refuse.
fn comment_length(text: &str) -> Option<usize> {
    if ["--", "//", "# ", "#!"]
        .iter()
        .any(|mark| text.starts_with(mark))
    {
        return Some(text.find('\n').unwrap_or(text.len()));
    }
    let mut rest = text.strip_prefix("/*")?.as_bytes();
    let mut depth = 1;
    while depth > 0 {
        (depth, rest) = match rest {
            [b'/', b'*', rest @ ..] => (depth + 1, rest),
            [b'*', b'/', rest @ ..] => (depth - 1, rest),
            [_, rest @ ..] => (depth, rest),
            [] => return None,
        };
    }
    Some(text.len() - rest.len())
}

fn token_length(text: &str) -> usize {
    let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let mut characters = text.char_indices();
    match characters.next() {
        Some((_, mark @ ('\'' | '"' | '`'))) => {
            while let Some((position, character)) = characters.next() {
                if character == mark {
                    return position + 1;
                } else if character == '\\' {
                    characters.next();
                }
            }
            text.len()
        }
        Some((_, '$')) => {
            let after_name = text[1..].trim_start_matches(is_word);
            let heredoc = after_name.strip_prefix('$').and_then(|body| {
                let mark = &text[..text.len() - body.len()];
                Some(body.find(mark)? + 2 * mark.len())
            });
            heredoc.unwrap_or(1)
        }
        Some(_) if text.starts_with("/*") => text.len(),
        Some((_, character)) => character.len_utf8(),
        None => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_semicolon_in_quotes_or_a_comment_ends_nothing() {
        let text = "-- it's; a note\nSELECT 'a;''\\';', `b;`, \"é;\" -- c;\n;;\n\
                    /* d; /* e; */ f; */ SELECT /* ; */ $x$;$$;$x$;\n# g;\nSELECT 3 // h;";
        let found: Vec<_> = split(text).iter().map(|s| (s.line, s.sql)).collect();
        assert_eq!(
            found,
            [
                (2, "SELECT 'a;''\\';', `b;`, \"é;\""),
                (4, "SELECT /* ; */ $x$;$$;$x$"),
                (6, "SELECT 3")
            ]
        );
    }

    #[test]
    fn what_is_never_closed_goes_to_the_server() {
        for sql in ["SELECT 'a; b", "/* a; SELECT 1"] {
            assert_eq!(split(sql), [Statement { line: 1, sql }]);
        }
    }
}
