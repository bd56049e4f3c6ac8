//! SQL over HTTP or HTTPS: a URL with credentials is all that the kit knows of a running server.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::Url;
use reqwest::blocking::Body;
use serde::de::DeserializeOwned;

use crate::system::http;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const EXPECTED_URL: &str = "the server's URL must be like http://HOST:PORT or https://HOST:PORT";
const EXCEPTION_HEADER: &str = "X-ClickHouse-Exception-Code";
const STACK_TRACE: &str =
    ", Stack trace (when copying this message, always include the lines below):";

/// The server answered, with an error. Any other error of a [`Client`] is about reaching it.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ServerError {
    /// ClickHouse's number for it, where it came as the answer to a request.
    pub code: Option<u32>,
    pub message: String,
}

impl ServerError {
    /// Without the frames of ClickHouse's stack, which it puts in the middle of a function's error.
    pub fn new(text: &str) -> Self {
        let is_frame = |line: &&str| {
            line.split_once(". ")
                .is_some_and(|(number, _)| number.parse::<u8>().is_ok())
        };
        let mut parts = text.split(STACK_TRACE);
        let mut message = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let rest = part
                .lines()
                .skip_while(|line| line.is_empty() || is_frame(line));
            message.push_str(&Vec::from_iter(rest).join("\n"));
        }
        Self {
            code: None,
            message,
        }
    }
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::blocking::Client,
    url: Url,
    user: String,
    password: String,
    parameters: Vec<(String, String)>,
    timeout: Duration,
}

impl Client {
    pub fn new(url: &str, user: &str, password: &str) -> Result<Self> {
        // The URL is not repeated in these errors, since it may hold a password.
        let url = Url::parse(url).context(EXPECTED_URL)?;
        ensure!(matches!(url.scheme(), "http" | "https"), EXPECTED_URL);
        ensure!(
            url.password().is_none() && !url.query_pairs().any(|(name, _)| name == "password"),
            "the server's URL must not hold a password"
        );
        // A server closes idle connections, which would fail the request that reuses one.
        let http = http::client_for(&url).pool_idle_timeout(Duration::from_secs(2));
        Ok(Self {
            http: http.build()?,
            url,
            user: user.to_owned(),
            password: password.to_owned(),
            parameters: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
        })
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn user(&self) -> &str {
        &self.user
    }

    pub fn password(&self) -> &str {
        &self.password
    }

    /// A client that also sends this setting or HTTP parameter, such as `session_id`.
    #[must_use]
    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut client = self.clone();
        client.parameters.retain(|(existing, _)| existing != name);
        client.parameters.push((name.to_owned(), value.to_string()));
        client
    }

    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            timeout,
            ..self.clone()
        }
    }

    pub fn execute(&self, sql: &str) -> Result<()> {
        self.bytes(sql).map(drop)
    }

    /// The result as it came: TabSeparated, unless the query or `default_format` says otherwise.
    pub fn bytes(&self, sql: &str) -> Result<Vec<u8>> {
        self.send(sql.to_owned().into())
    }

    /// The result without its last line end.
    pub fn text(&self, sql: &str) -> Result<String> {
        let bytes = self.bytes(sql)?;
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
    }

    /// Each row as a tuple, such as `(String, u64)` or `(String,)`.
    pub fn rows<T: DeserializeOwned>(&self, sql: &str) -> Result<Vec<T>> {
        let text = self
            .with("default_format", "JSONCompactEachRow")
            .with("output_format_json_quote_64bit_integers", 0)
            .text(sql)?;
        text.lines()
            .map(|line| {
                serde_json::from_str(line).with_context(|| format!("unexpected row {line}"))
            })
            .collect()
    }

    /// Such as `26.11.1.2`.
    pub fn version(&self) -> Result<String> {
        self.text("SELECT version()")
    }

    /// Runs `INSERT INTO t FORMAT f` with these rows, which may be a stream.
    pub fn insert(&self, statement: &str, rows: impl Into<Body>) -> Result<()> {
        self.with("query", statement).send(rows.into()).map(drop)
    }

    fn send(&self, body: Body) -> Result<Vec<u8>> {
        let unreachable = |error: reqwest::Error| {
            let cause = anyhow!(error).root_cause().to_string();
            anyhow!("no answer from {}: {cause}", self.url)
        };
        let response = self
            .http
            .post(self.url.clone())
            .basic_auth(&self.user, Some(&self.password))
            // Else a query that fails after its first rows has status 200.
            .query(&[("wait_end_of_query", "1")])
            .query(&[("http_write_exception_in_output_format", "0")])
            .query(&self.parameters)
            .timeout(self.timeout)
            .body(body)
            .send()
            .map_err(unreachable)?;
        let status = response.status();
        let code = response.headers().get(EXCEPTION_HEADER);
        let is_exception = code.is_some();
        let code = code.and_then(|code| code.to_str().ok()?.parse().ok());
        let body = response.bytes().map_err(unreachable)?;
        if status.is_success() && !is_exception {
            return Ok(body.into());
        }
        let message = String::from_utf8_lossy(&body).trim().to_owned();
        ensure!(is_exception, "{} answered {status}: {message}", self.url);
        Err(ServerError {
            code,
            ..ServerError::new(&message)
        }
        .into())
    }
}
