//! Give a type of your own a SQL type.
//!
//! ```sql
//! SELECT with_port('127.0.0.1:80', 443) -- 127.0.0.1:443
//! SELECT with_port('nowhere', 443) -- error: argument `endpoint`: invalid socket address
//! ```

use std::borrow::Borrow;
use std::net::SocketAddr;

use clickhouse_udf_sdk::{Argument, Error, Formatted, Output, udf};

struct Endpoint(SocketAddr);

impl<'a> Argument<'a> for Endpoint {
    type Sql = &'a str;

    fn from_sql(text: &str) -> Result<Self, Error> {
        text.parse().map(Self).map_err(Error::new)
    }
}

impl Output for Endpoint {
    type Sql = Formatted<SocketAddr>;

    fn to_sql(&self) -> Result<impl Borrow<Self::Sql>, Error> {
        Ok(Formatted(self.0))
    }
}

/// The same host on another port.
#[udf]
fn with_port(endpoint: Endpoint, port: u16) -> Endpoint {
    Endpoint(SocketAddr::new(endpoint.0.ip(), port))
}

clickhouse_udf_sdk::main!(with_port);
