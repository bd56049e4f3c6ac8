//! What a plan says of a build as a whole.

use anyhow::Result;

use crate::work::bundle::{Host, Runtime};
use crate::work::deploy::observe::Observed;
use crate::work::node::Home;
use crate::work::node::build::Build;
use crate::work::remote::{Callers, Server};
use crate::work::sql::calls::Clause;

const NATIVE_NOTE: &str = "warning: this build uses the Native format, so calls from clients such as \
    clickhouse-connect (dbt, Superset) and clickhouse-go (Grafana) hang or fail. \
    Build it again with the current SDK and kit, and deploy that";

pub fn host_note(observed: &Observed, before: &Build, after: &Build) -> Option<String> {
    if observed.left.is_some() {
        let runtime = match observed.own.home {
            Home::Server => Runtime::Wasm,
            Home::Files => Runtime::Process,
        };
        return Some(format!(
            "the runtime becomes {runtime}, and the history starts anew: the way back is a deploy of the old bundle"
        ));
    }
    if after.uses(Host::NativeWorker) {
        return Some(NATIVE_NOTE.to_owned());
    }
    let wire = |build: &Build| match build.declarations().next()?.host {
        Host::Worker(wire) => Some(wire.to_string()),
        Host::NativeWorker => Some("Native".to_owned()),
        Host::Module | Host::Foreign => None,
    };
    let (old, new) = (wire(before)?, wire(after)?);
    (old != new).then(|| format!("the wire becomes {new}, was {old}"))
}

/// A module that was installed by its script has no file to read its messages from.
pub fn messages_note(observed: &Observed, before: &Build, after: &Build) -> Option<String> {
    let live = observed.live_home();
    let is_recorded = |binary| live.deployment.recorded(binary).is_some();
    if live.home == Home::Files || live.installed().all(is_recorded) {
        return None;
    }
    let has_none = |name: &str| {
        before
            .functions()
            .any(|it| it.name == name && it.schema.is_empty())
    };
    let mut functions = after.functions().filter(|it| !it.schema.is_empty());
    let name = &functions.find(|it| has_none(&it.name))?.name;
    Some(format!(
        "warning: the running build doesn't say which protobuf messages {name} has, so a change in them is not found"
    ))
}

/// A server loads its tables before its executable functions.
pub fn key_note(server: &Server, after: &Build) -> Result<Option<String>> {
    let processes = after.declarations().filter(|it| it.host != Host::Module);
    let (tables, _) = Callers::in_tables(server, processes, &[Clause::Key])?;
    Ok((!tables.is_empty()).then(|| {
        format!(
            "warning: a key, an index or a TTL calls a function in {}, so after a restart the server may \
             fail to load that table. Store the result in a MATERIALIZED column, and use the column there",
            tables.join(", ")
        )
    }))
}
