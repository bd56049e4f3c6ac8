//! Just enough of SQL's lexical rules to tell code from quotations and comments.

#[derive(Debug, PartialEq)]
pub struct Statement<'a> {
    pub line: usize,
    pub sql: &'a str,
}

/// A whole quotation, or one character of other code.
pub struct Token<'a> {
    pub offset: usize,
    pub text: &'a str,
    /// A quotation or a comment that runs to the end. It is the server's to refuse.
    is_open: bool,
}

/// Leaves out blanks and comments.
pub fn tokens(sql: &str) -> impl Iterator<Item = Token<'_>> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = sql[offset..].trim_start();
            let start = sql.len() - rest.len();
            if let Some(length) = comment_length(rest) {
                offset = start + length;
                continue;
            }
            let length = token_length(rest, rest.chars().next()?);
            offset = start + length.unwrap_or(rest.len());
            return Some(Token {
                offset: start,
                text: &sql[start..offset],
                is_open: length.is_none(),
            });
        }
    })
}

/// The same, but a keyword or a bare name is one token.
pub fn words(sql: &str) -> impl Iterator<Item = Token<'_>> {
    let is_word = |token: &Token<'_>| {
        let is_letter = |character: char| character.is_alphanumeric() || character == '_';
        token.text.starts_with(is_letter)
    };
    let mut tokens = tokens(sql).peekable();
    std::iter::from_fn(move || {
        let first = tokens.next()?;
        let mut end = first.offset + first.text.len();
        while is_word(&first)
            && let Some(next) = tokens.next_if(|next| next.offset == end && is_word(next))
        {
            end += next.text.len();
        }
        Some(Token {
            text: &sql[first.offset..end],
            ..first
        })
    })
}

/// Splits at each `;` outside quotes and comments.
pub fn split(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    let (mut line, mut counted) = (1, 0);
    let mut tokens = tokens(text);
    while let Some(first) = tokens.find(|token| token.text != ";") {
        line += text[counted..first.offset].matches('\n').count();
        counted = first.offset;
        let rest = tokens.by_ref().take_while(|token| token.text != ";");
        let last = rest.last().unwrap_or(first);
        let sql = &text[counted..last.offset + last.text.len()];
        statements.push(Statement { line, sql });
    }
    statements
}

/// The length of the part that ends with the last `;`.
pub fn terminated_length(text: &str) -> usize {
    let last = tokens(text).filter(|token| token.text == ";").last();
    last.map_or(0, |token| token.offset + 1)
}

/// Whether a bracket, a quotation or a comment is still open.
pub fn is_unfinished(sql: &str) -> bool {
    let depths = tokens(sql).map(|token| match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => i64::from(token.is_open),
    });
    depths.sum::<i64>() > 0
}

fn comment_length(text: &str) -> Option<usize> {
    let line_comments = ["--", "//", "# ", "#!"];
    if line_comments.iter().any(|mark| text.starts_with(mark)) {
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

/// `None` for what is never closed.
fn token_length(text: &str, first: char) -> Option<usize> {
    match first {
        '\'' | '"' | '`' => {
            let mut characters = text.char_indices().skip(1);
            loop {
                match characters.next()? {
                    (position, character) if character == first => return Some(position + 1),
                    (_, '\\') => drop(characters.next()),
                    _ => {}
                }
            }
        }
        '$' => {
            let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
            let after_name = text[1..].trim_start_matches(is_word);
            let heredoc = after_name.strip_prefix('$').and_then(|body| {
                let mark = &text[..text.len() - body.len()];
                Some(body.find(mark)? + 2 * mark.len())
            });
            heredoc.or(Some(1))
        }
        _ if text.starts_with("/*") => None,
        _ => Some(first.len_utf8()),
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
        assert_eq!(&text[terminated_length(text)..], "\n# g;\nSELECT 3 // h;");
    }

    #[test]
    fn what_is_never_closed_goes_to_the_server() {
        for sql in ["SELECT 'a; b", "/* a; SELECT 1"] {
            assert_eq!(split(sql), [Statement { line: 1, sql }]);
        }
    }

    #[test]
    fn open_brackets_and_quotes_are_unfinished() {
        for sql in ["f(1,", "[{\"a\": 1}", "'it\\'s", "1 /* why"] {
            assert!(is_unfinished(sql), "{sql}");
        }
        for sql in ["f('(')", "1 -- (", "1)", ""] {
            assert!(!is_unfinished(sql), "{sql}");
        }
    }
}
