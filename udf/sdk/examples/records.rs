//! Return several values, borrowed from the argument.
//!
//! ```sql
//! SELECT split_link('https://example.com/a/b') -- ('Https','example.com',['a','b'])
//! SELECT split_link('http://example.com').host -- example.com
//! ```

use clickhouse_udf_sdk::{Enum, Record, udf};

#[derive(Enum)]
enum Scheme {
    Other = 0,
    Http = 1,
    Https = 2,
}

#[derive(Record)]
struct Link<'a> {
    scheme: Scheme,
    host: Option<&'a str>,
    path: Vec<&'a str>,
}

/// The parts of a URL.
#[udf(deterministic)]
fn split_link(url: &str) -> Link<'_> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let scheme = match scheme {
        "http" => Scheme::Http,
        "https" => Scheme::Https,
        _ => Scheme::Other,
    };
    let mut steps = rest.split('/');
    Link {
        scheme,
        host: steps.next().filter(|host| !host.is_empty()),
        path: steps.collect(),
    }
}

clickhouse_udf_sdk::main!(split_link);
