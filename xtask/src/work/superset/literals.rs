//! Strings that would not reach ClickHouse as they are written: Superset's parser takes `\x41`
//! for four characters, and its driver halves `%%`.

use std::ops::Range;

use anyhow::Result;

use crate::work::sql::client::Client;
use crate::work::sql::lexing;

/// The same SQL, with each such string in hex. The server says what it means.
pub fn protect(sql: &str, client: &Client) -> Result<String> {
    let (mut protected, mut end) = (String::new(), 0);
    for span in strings(sql) {
        let literal = &sql[span.clone()];
        if literal.contains("%%") || literal.contains("\\x") {
            let hex = client.text(&format!("SELECT hex({literal})"))?;
            protected += &format!("{} unhex('{hex}')", &sql[end..span.start]);
            end = span.end;
        }
    }
    Ok(protected + &sql[end..])
}

fn strings(sql: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for token in lexing::tokens(sql).filter(|token| token.text.starts_with('\'')) {
        let end = token.offset + token.text.len();
        match spans.last_mut() {
            // `'it''s'` is two tokens.
            Some(span) if span.end == token.offset => span.end = end,
            _ => spans.push(token.offset..end),
        }
    }
    spans
}
