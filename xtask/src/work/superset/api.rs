//! Superset's REST API, as one user.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::blocking::multipart::{Form, Part};
use reqwest::blocking::{RequestBuilder, Response};
use reqwest::header::{CONTENT_TYPE, LOCATION, REFERER};
use reqwest::{Method, StatusCode, Url};
use serde_json::{Value, json};

use super::cookies::Cookies;
use super::fields;
use crate::system::http;

pub const USER_VARIABLE: &str = "SUPERSET_USERNAME";
pub const PASSWORD_VARIABLE: &str = "SUPERSET_PASSWORD";
const EXPECTED_URL: &str = "Superset's URL must be like https://HOST or http://HOST:PORT";
const TIMEOUT: Duration = Duration::from_secs(600);
const PAGE_SIZE: usize = 100;
/// In production, Superset by default takes 50 requests a second.
const TRIES_WHEN_LIMITED: usize = 10;

pub struct Api {
    http: reqwest::blocking::Client,
    url: Url,
    user: String,
    /// The body of the request that logs in.
    login: Value,
    access_token: Option<String>,
    csrf_token: Option<String>,
}

/// Superset answered, with an error.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub status: StatusCode,
    message: String,
}

impl Api {
    pub fn log_in(url: &str, user: &str, password: &str) -> Result<Self> {
        // The URL is not repeated in these errors, since it may hold a password.
        // Not by its parts: a `/` in a password would make the user's name the host.
        ensure!(
            !url.contains('@'),
            "Superset's URL must not hold a login: set {USER_VARIABLE} and {PASSWORD_VARIABLE}"
        );
        let url = Url::parse(&format!("{}/", url.trim_end_matches('/'))).context(EXPECTED_URL)?;
        ensure!(
            matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none(),
            EXPECTED_URL
        );
        let login = json!({ "username": user, "password": password, "provider": "db" });
        let mut api = Self {
            http: http::client_for(&url)
                // A build outlasts any idle connection.
                .pool_max_idle_per_host(0)
                // The CSRF token is valid only with its session's cookie.
                .cookie_provider(Arc::new(Cookies::default()))
                .build()?,
            url,
            user: user.to_owned(),
            login,
            access_token: None,
            csrf_token: None,
        };
        api.renew_login()?;
        Ok(api)
    }

    fn renew_login(&mut self) -> Result<()> {
        self.access_token = None;
        let login = self.login.clone();
        let answer = self.call(&Method::POST, "security/login", |request| {
            with_json(request, &login)
        });
        let answer = match answer {
            Err(error) if has_status(&error, StatusCode::UNAUTHORIZED) => bail!(
                "{} refuses the login of {:?}: check {USER_VARIABLE} and {PASSWORD_VARIABLE}",
                self.url,
                self.user
            ),
            other => other.with_context(|| format!("cannot log in to Superset at {}", self.url))?,
        };
        self.access_token = Some(fields::text(&answer["access_token"]).to_owned());
        Ok(())
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn user(&self) -> &str {
        &self.user
    }

    /// The `result` of a path such as `dataset/7`, if there is one that this user may see.
    pub fn find(&mut self, path: &str) -> Result<Option<Value>> {
        match self.call(&Method::GET, path, |request| request) {
            Err(error) if has_status(&error, StatusCode::NOT_FOUND) => Ok(None),
            answer => Ok(Some(answer?["result"].take())),
        }
    }

    /// Every page of a list. `query` names its `columns`, and may have `filters`.
    pub fn list(&mut self, kind: &str, mut query: Value) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        query["page_size"] = json!(PAGE_SIZE);
        for page in 0.. {
            query["page"] = json!(page);
            let answer = self.query(&format!("{kind}/"), &query)?;
            let page = fields::items(&answer["result"]);
            items.extend_from_slice(page);
            if page.is_empty() || items.len() as u64 >= answer["count"].as_u64().unwrap_or(0) {
                break;
            }
        }
        Ok(items)
    }

    pub fn may_write(&mut self, kind: &str) -> Result<bool> {
        let answer = self.query(
            &format!("{kind}/_info"),
            &json!({ "keys": ["permissions"] }),
        )?;
        Ok(fields::items(&answer["permissions"]).contains(&json!("can_write")))
    }

    /// The new object's id.
    pub fn create(&mut self, kind: &str, body: &Value) -> Result<u64> {
        let path = format!("{kind}/");
        id(&self.write(&Method::POST, &path, |request| with_json(request, body))?)
    }

    pub fn update(&mut self, kind: &str, id: u64, body: &Value) -> Result<()> {
        let path = format!("{kind}/{id}");
        self.write(&Method::PUT, &path, |request| with_json(request, body))
            .map(drop)
    }

    /// Creates the datasets of a zip, and overwrites none.
    pub fn import_datasets(&mut self, zip: &[u8]) -> Result<()> {
        self.write(&Method::POST, "dataset/import/", |request| {
            let file = Part::bytes(zip.to_vec()).file_name("datasets.zip");
            request.multipart(Form::new().part("formData", file))
        })
        .map(drop)
    }

    /// The API doesn't tell, but the login page does, unless it leads straight to another site's.
    pub fn feature_flag(&self, name: &str) -> Result<Option<bool>> {
        let page = self.send(self.http.get(self.url.join("login/")?))?.text()?;
        let pattern = format!(r#"\b{name}(?:"|&#34;|&quot;):\s*(true|false)"#);
        let found = regex_lite::Regex::new(&pattern)?.captures(&page);
        Ok(found.map(|found| &found[1] == "true"))
    }

    fn query(&mut self, path: &str, query: &Value) -> Result<Value> {
        self.call(&Method::GET, path, |request| {
            request.query(&[("q", query.to_string())])
        })
    }

    fn write(
        &mut self,
        method: &Method,
        path: &str,
        with_body: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value> {
        if self.csrf_token.is_none() {
            let token = self.find("security/csrf_token/")?.unwrap_or_default();
            self.csrf_token = Some(fields::text(&token).to_owned());
        }
        let token = self.csrf_token.clone().unwrap_or_default();
        self.call(method, path, |request| {
            with_body(request.header("X-CSRFToken", &token))
        })
    }

    fn call(
        &mut self,
        method: &Method,
        path: &str,
        finish: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Value> {
        let url = self.url.join(&format!("api/v1/{path}"))?;
        let mut tries = 0;
        loop {
            let mut request = self.http.request(method.clone(), url.clone());
            if let Some(token) = &self.access_token {
                request = request.bearer_auth(token);
            }
            let response = self.send(finish(request))?;
            tries += 1;
            match response.status() {
                StatusCode::TOO_MANY_REQUESTS if tries < TRIES_WHEN_LIMITED => {
                    std::thread::sleep(Duration::from_secs(1));
                }
                // A token lasts 15 minutes, which a first build of the functions may outlast.
                StatusCode::UNAUTHORIZED if tries == 1 && self.access_token.is_some() => {
                    self.renew_login()?;
                }
                _ => return self.read(response, method, path),
            }
        }
    }

    fn send(&self, request: RequestBuilder) -> Result<Response> {
        request
            // Over HTTPS, the CSRF check wants it.
            .header(REFERER, self.url.as_str())
            .timeout(TIMEOUT)
            .send()
            .map_err(|error| {
                anyhow!(
                    "no answer from {}: {}",
                    self.url,
                    anyhow!(error).root_cause()
                )
            })
    }

    fn read(&self, response: Response, method: &Method, path: &str) -> Result<Value> {
        let status = response.status();
        let location = response.headers().get(LOCATION).cloned();
        let answer: Option<Value> = serde_json::from_slice(&response.bytes()?).ok();
        let request = format!("{method} /api/v1/{path}");
        let message = match (answer, location) {
            (Some(answer), _) if status.is_success() => return Ok(answer),
            (_, Some(location)) => format!("{request} is redirected to {location:?}"),
            (None, _) => format!("{request} gave {status}, and no answer of Superset's API"),
            (Some(_), _) if status == StatusCode::FORBIDDEN => format!(
                "the user {:?} lacks the permission for {request}: that takes a role that allows it, \
                 and only an owner or an admin may change what exists",
                self.user
            ),
            (Some(answer), _) => format!("{request} gave {status}: {}", complaint(&answer)),
        };
        Err(Refusal { status, message }.into())
    }
}

fn with_json(request: RequestBuilder, body: &Value) -> RequestBuilder {
    request
        .header(CONTENT_TYPE, "application/json")
        .body(body.to_string())
}

pub fn id(object: &Value) -> Result<u64> {
    object["id"].as_u64().context("Superset's answer has no id")
}

pub fn has_status(error: &anyhow::Error, status: StatusCode) -> bool {
    error
        .downcast_ref::<Refusal>()
        .is_some_and(|refusal| refusal.status == status)
}

/// Superset has two forms of error. In the newer, the details are beside an explanation of its code.
fn complaint(answer: &Value) -> String {
    let plain = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let errors = fields::items(&answer["errors"]).iter().map(|error| {
        let mut details = fields::object(&error["extra"]);
        details.retain(|key, _| !["issue_codes", "payload"].contains(&key.as_str()));
        match details.is_empty() {
            true => plain(&error["message"]),
            false => format!("{} {}", plain(&error["message"]), json!(details)),
        }
    });
    match Vec::from_iter(errors).join("; ") {
        errors if errors.is_empty() => plain(answer.get("message").unwrap_or(answer)),
        errors => errors,
    }
}
