//! Has the server load and run a build under names that no query uses.
//!
//! That shows, before any switch, that it reads the config directory, accepts every type, finds the
//! executable and can run it. It needs no grant beyond reloading, unlike the `executable` table
//! function.

use anyhow::{Context, Result, anyhow, ensure};

use super::NoAnswer;
use super::disk::Edit;
use super::history::Build;
use super::node::Node;
use super::server::Expected;
use crate::work::bundle::declaration;

/// No binary's file has this name, because of the dot.
pub const FILE: &str = "clickhouse-udf.trial_function.xml";

pub fn run(node: &Node, build: &Build) -> Result<()> {
    let (disk, server) = (&node.disk, &node.server);
    // New names on each run: a function that fails to reload keeps its old definition.
    let prefix = format!("trial_{}_", disk.run);
    let mut functions = Vec::new();
    for binary in &build.binaries {
        let declared = declaration::parse(&binary.xml);
        functions.extend(declared.with_context(|| format!("the XML of {}", binary.name))?);
    }
    for function in &mut functions {
        function.name.insert_str(0, &prefix);
    }
    let xml = &declaration::render(functions)?;
    disk.edit(&[Edit::WriteConfig { name: FILE, xml }])?;
    server.reload()?;

    let loaded = server.loaded_names()?;
    let expected = Expected::of(build, &prefix);
    ensure!(
        expected.functions.iter().any(|name| loaded.contains(name)),
        "the server does not read {}/*_function.xml: \
         see its user_defined_executable_functions_config",
        disk.config_dir
    );
    let verdict = server.ensure_loaded(&expected.functions).and_then(|()| {
        server.ensure_answers(&expected.answers).with_context(|| {
            format!(
                "the server cannot run the build; is {} its user_scripts_path?",
                disk.scripts_dir
            )
        })
    });
    verdict.map_err(|error| match error.is::<NoAnswer>() {
        true => error,
        false => anyhow!(format!("{error:#}").replace(&prefix, "")),
    })
}
