//! How Superset reaches ClickHouse. Superset calls that a database.

use anyhow::{Context, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::Url;

use super::fields;

pub const PASSWORD_VARIABLE: &str = "SUPERSET_DATABASE_PASSWORD";
/// Superset shows this for a password, and asks for the real one when it imports it.
const MASK: &str = "XXXXXXXXXX";
/// clickhouse-connect's name for no database in particular.
const NO_DATABASE: &str = "__default__";
const EXPECTED: &str = "the database URI must be like clickhousedb://USER@HOST:PORT/DATABASE";

pub struct Connection {
    pub name: String,
    pub uuid: String,
    pub uri: DatabaseUri,
}

impl Connection {
    pub fn new(name: String, uri: DatabaseUri) -> Self {
        Self {
            uuid: fields::uuid(&[&name]),
            name,
            uri,
        }
    }
}

/// A SQLAlchemy URI without its password.
#[derive(Clone)]
pub struct DatabaseUri(Url);

impl DatabaseUri {
    pub fn parse(text: &str) -> Result<Self> {
        // The text is not repeated in these errors, since it may hold a password.
        let mut url = Url::parse(text).ok().context(EXPECTED)?;
        // SQLAlchemy takes a `/`, `?` or `#` to be part of a password, and a URL's parser doesn't.
        let is_cut_short = url.username().is_empty() && text.contains('@');
        let is_secret = |name: &str| {
            ["password", "token"]
                .iter()
                .any(|word| name.to_lowercase().contains(word))
        };
        ensure!(
            url.password().is_none_or(|password| password == MASK)
                && !is_cut_short
                && !url.query_pairs().any(|(name, _)| is_secret(&name)),
            "the database URI must not hold a password: Superset asks for it on import, \
             and --push takes it from {PASSWORD_VARIABLE}"
        );
        ensure!(
            url.scheme().starts_with("clickhouse") && url.has_host(),
            EXPECTED
        );
        url.set_password(None).ok().context(EXPECTED)?;
        Ok(Self(url))
    }

    pub fn database(&self) -> Option<String> {
        let name = decoded(self.0.path().trim_start_matches('/'));
        (!name.is_empty() && name != NO_DATABASE).then_some(name)
    }

    /// A user is taken to have a password.
    pub fn masked(&self) -> String {
        self.with_password((!self.0.username().is_empty()).then_some(MASK))
    }

    pub fn with_password(&self, password: Option<&str>) -> String {
        let mut url = self.0.clone();
        url.set_password(password.map(encoded).as_deref())
            .expect("it has a host");
        url.into()
    }

    /// Superset stores a URI in its own spelling.
    pub fn is_same_as(&self, stored: &str) -> bool {
        let parts = |url: &Url| {
            let mut query = Vec::from_iter(url.query_pairs().into_owned());
            query.sort();
            let host = url.host_str().unwrap_or_default();
            let names = [
                url.scheme(),
                url.username(),
                host,
                url.path().trim_start_matches('/'),
            ];
            (names.map(decoded), url.port(), query)
        };
        Url::parse(stored).is_ok_and(|stored| parts(&stored) == parts(&self.0))
    }
}

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_refused_wherever_it_is_and_never_repeated() {
        for text in [
            "clickhousedb://bi:hunter2@db/x",
            "clickhousedb://:hunter2@db/x",
            "clickhousedb://bi:12/hunter2@db/x",
            "clickhousedb://bi:12#hunter2@db/x",
            "clickhousedb://bi:/hunter2@db/x",
            "clickhousedb://bi:a/hunter2@db/x",
            "clickhousedb://bi@db/x?secure=true&Password=hunter2",
            "clickhousedb://db/x?access_token=hunter2",
            "bi:hunter2@db/x",
        ] {
            let error = DatabaseUri::parse(text).err().expect(text);
            assert!(!format!("{error:?}").contains("hunter2"), "{text}");
        }
    }

    #[test]
    fn a_uri_keeps_its_meaning_in_each_spelling() {
        let uri =
            DatabaseUri::parse("clickhousedb+connect://bi:XXXXXXXXXX@db:8443/my%20db?b=1&a=2")
                .unwrap();
        assert_eq!(uri.database().unwrap(), "my db");
        assert_eq!(
            uri.with_password(Some("p@/%41")),
            "clickhousedb+connect://bi:p%40%2F%2541@db:8443/my%20db?b=1&a=2"
        );
        assert!(uri.is_same_as("clickhousedb+connect://bi:XXXXXXXXXX@db:8443/my db?a=2&b=1"));
        assert!(!uri.is_same_as("clickhousedb+connect://bi@db:8123/my db?a=2&b=1"));

        let bare = DatabaseUri::parse("clickhousedb://db/__default__").unwrap();
        assert_eq!(
            (bare.database(), bare.masked().contains(MASK)),
            (None, false)
        );
    }
}
