//! Questions to a running ClickHouse. Only a call shows what a reload has loaded.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use chrono::DateTime;
use serde::de::DeserializeOwned;

use super::no_answer::NoAnswer;
use crate::work::bundle::sql_function::SqlFunction;
use crate::work::bundle::{Declaration, Wire};
use crate::work::engine::modules::{self, Stored};
use crate::work::engine::registration::{self, Owners};
use crate::work::sql;
use crate::work::sql::client::{Client, ServerError};
use crate::work::sql::code::Code;

/// For what is slow by nature: sending or compiling a module, and building a state.
const LONG_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Server {
    pub client: Client,
    /// The variables that the user and the password come from.
    pub login_variables: [String; 2],
}

/// What a server has when it serves a build.
#[derive(Clone, Debug, PartialEq)]
pub struct Expected {
    /// Of both kinds: executable, and made by SQL.
    pub functions: Vec<String>,
    /// Each `BINARY_build` with its answer.
    pub answers: Vec<(String, String)>,
}

/// The server is there, and does not know this user with this password.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoginRefused(String);

impl Server {
    /// Asks for a function that does not exist, since 24.8 has no `CHECK GRANT`. The server checks
    /// access first. It also rereads changed XML, as it does by itself every five seconds.
    pub fn ensure_may_reload(&self) -> Result<()> {
        match self.execute("SYSTEM RELOAD FUNCTION clickhouse_udf_access_check") {
            Err(error) if Code::BadArguments.matches(&error) => Ok(()),
            Err(error) if error.is::<ServerError>() => {
                bail!(
                    "the user {} cannot run SYSTEM RELOAD FUNCTION: {error}",
                    self.client.user()
                )
            }
            other => other,
        }
    }

    /// Whether it has `user_defined_zookeeper_path`, which no table shows. Such a server refuses
    /// `ON CLUSTER` with an error of its own, before it looks at the cluster or at any grant.
    pub fn shares_functions(&self) -> Result<bool> {
        let probe = "DROP FUNCTION IF EXISTS clickhouse_udf_no_function ON CLUSTER clickhouse_udf_no_cluster";
        let is_any =
            |error: &anyhow::Error, codes: &[Code]| codes.iter().any(|it| it.matches(error));
        let strict = (self.client).with("ignore_on_cluster_for_replicated_udf_queries", 0);
        let mut refusals = vec![Code::IncorrectQuery];
        let mut result = self.answered(strict.execute(probe));
        let is_fixed = [Code::Readonly, Code::SettingConstraintViolation];
        if result.as_ref().is_err_and(|error| is_any(error, &is_fixed)) {
            // The setting stays on, so a server that shares goes on to a plain DROP.
            refusals.push(Code::AccessDenied);
            result = self.execute(probe);
        }
        let is_busy = [
            Code::TimeoutExceeded,
            Code::QuotaExceeded,
            Code::TooManyQueries,
            Code::MemoryLimitExceeded,
        ];
        match result {
            Ok(()) => Ok(true),
            Err(error) if !error.is::<ServerError>() || is_any(&error, &is_busy) => Err(error),
            // What any other server says depends on its version and its config.
            Err(error) => Ok(is_any(&error, &refusals)),
        }
    }

    /// The server's verdict is ignored: it reports anyone's broken function, and not a lost file.
    pub fn reload(&self) -> Result<()> {
        self.reload_error("SYSTEM RELOAD FUNCTIONS").map(drop)
    }

    pub fn owners(&self, names: &[String]) -> Result<Owners> {
        self.answered(registration::owners(&self.client, names))
    }

    /// Calls a `BINARY_build`. Only a hash passes, since the answer goes into the history.
    pub fn build_answer(&self, function: &str) -> Result<String> {
        let sql = format!("SELECT {}(0)", sql::identifier(function));
        let answer = self.answered(self.client.text(&sql))?;
        ensure!(
            answer.len() == 16 && hex::decode(&answer).is_ok(),
            "{function} answers with no hash"
        );
        Ok(answer)
    }

    pub fn confirm(&self, expected: &Expected) -> Result<()> {
        self.ensure_loaded(&expected.functions, &self.owners(&[])?.added())?;
        self.ensure_answers(&expected.answers)
    }

    pub fn ensure_loaded(&self, functions: &[String], loaded: &BTreeSet<String>) -> Result<()> {
        let Some(missing) = functions.iter().find(|name| !loaded.contains(*name)) else {
            return Ok(());
        };
        let reason = self.reload_error(&format!(
            "SYSTEM RELOAD FUNCTION {}",
            sql::identifier(missing)
        ))?;
        bail!(
            "the server did not load {missing}: {}",
            reason.as_deref().unwrap_or("it gives no reason")
        )
    }

    pub fn ensure_answers(&self, answers: &[(String, String)]) -> Result<()> {
        for (function, hash) in answers {
            let answer = self.build_answer(function)?;
            ensure!(answer == *hash, "{function} answers {answer}, not {hash}");
        }
        Ok(())
    }

    /// Has a new process do for each function what a worker does before its first row.
    pub fn ensure_can_start<'a>(&self, all: impl Iterator<Item = &'a Declaration>) -> Result<()> {
        for declaration in all {
            if let Some(query) = declaration.self_check() {
                (self.answered(self.client.with_timeout(LONG_TIMEOUT).execute(&query)))
                    .with_context(|| format!("{} cannot start", declaration.function.name))?;
            }
        }
        Ok(())
    }

    pub fn create(&self, function: &SqlFunction) -> Result<()> {
        self.answered(registration::execute_long(
            &self.client.with_timeout(LONG_TIMEOUT),
            &function.create(),
        ))
    }

    pub fn ensure_runs_modules(&self) -> Result<()> {
        self.answered(modules::obstacle(&self.client))?
            .map_or(Ok(()), |obstacle| bail!(obstacle))
    }

    pub fn modules(&self) -> Result<Vec<Stored>> {
        self.answered(modules::stored(&self.client))
    }

    pub fn replace_module(&self, file: &str, code: &[u8]) -> Result<()> {
        // A damaged one can't be overwritten.
        self.remove_module(file)?;
        self.answered(modules::upload(
            &self.client.with_timeout(LONG_TIMEOUT),
            file,
            code,
        ))
    }

    /// `false` if it is in use.
    pub fn remove_module(&self, file: &str) -> Result<bool> {
        self.answered(modules::remove(&self.client, file))
    }

    /// The best wire that this server can use, and its version.
    pub fn wire(&self) -> Result<(Wire, String)> {
        let version = self.answered(self.client.text("SELECT version()"))?;
        Ok((Wire::for_server(&version), version))
    }

    /// `None` where the server has no `CHECK GRANT`, or no such privilege.
    pub fn is_granted(&self, grant: &str) -> Result<Option<bool>> {
        match self.answered(self.client.text(&format!("CHECK GRANT {grant}"))) {
            Err(error) if Code::SyntaxError.matches(&error) => Ok(None),
            answer => Ok(Some(answer? == "1")),
        }
    }

    /// In milliseconds, by the server's clock.
    pub fn now(&self) -> Result<u64> {
        self.number("SELECT toUnixTimestamp64Milli(now64(3))")
    }

    /// Such as `2026-12-01 09:30:00`. It comes as a number, since it goes into the history.
    pub fn now_in_utc(&self) -> Result<String> {
        let now = DateTime::from_timestamp_secs((self.now()? / 1000).try_into()?);
        let now = now.context("the server's clock is out of range")?;
        Ok(now.naive_utc().to_string())
    }

    /// When the oldest running query, merge or mutation began. `now64` is read first, so this errs
    /// on the early side.
    pub fn oldest_query_start(&self) -> Result<Option<u64>> {
        let starts: Vec<(u64,)> = self.answered(self.client.rows(
            "SELECT toUnixTimestamp64Milli(now64(3)) - toInt64(ceil(elapsed * 1000)) FROM (
                 SELECT elapsed FROM system.processes WHERE query_id != queryID()
                 UNION ALL
                 SELECT elapsed FROM system.merges
             )",
        ))?;
        Ok(starts.into_iter().map(|(start,)| start).min())
    }

    /// A moment before the server started.
    pub fn start(&self) -> Result<u64> {
        self.number("SELECT toUnixTimestamp64Milli(now64(3)) - (uptime() + 1) * 1000")
    }

    pub fn execute(&self, sql: &str) -> Result<()> {
        self.answered(self.client.execute(sql))
    }

    pub fn rows<T: DeserializeOwned>(&self, sql: &str) -> Result<Vec<T>> {
        self.answered(self.client.rows(sql))
    }

    pub fn column(&self, sql: &str) -> Result<Vec<String>> {
        let rows: Vec<(String,)> = self.rows(sql)?;
        Ok(rows.into_iter().map(|(value,)| value).collect())
    }

    fn number(&self, sql: &str) -> Result<u64> {
        Ok(self.answered(self.client.text(sql))?.parse()?)
    }

    fn reload_error(&self, sql: &str) -> Result<Option<String>> {
        match self.execute(sql) {
            Ok(()) => Ok(None),
            Err(error) => Ok(Some(error.downcast::<ServerError>()?.message)),
        }
    }

    fn answered<T>(&self, result: Result<T>) -> Result<T> {
        let [user, password] = &self.login_variables;
        result.map_err(|error| match error.downcast_ref::<ServerError>() {
            None => NoAnswer(format!("{error:#}")).into(),
            Some(_)
                if [Code::AuthenticationFailed, Code::RequiredPassword]
                    .iter()
                    .any(|it| it.matches(&error)) =>
            {
                anyhow!(LoginRefused(format!(
                    "the server refuses the login of {}: check {user} and {password}",
                    self.client.user()
                )))
            }
            Some(_) => error,
        })
    }
}
