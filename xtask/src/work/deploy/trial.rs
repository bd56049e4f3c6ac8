//! Has the server load and run a build under names that no query uses.
//!
//! That shows, before any switch, that it reads the config directory, accepts every type, finds the
//! executable and can run it, and that each state can be built. It needs no grant beyond those of
//! the switch, unlike the `executable` table function.

use anyhow::{Context, Result, anyhow, ensure};

use crate::work::bundle::{sql_function, xml};
use crate::work::node::build::Build;
use crate::work::node::disk::{Disk, Edit};
use crate::work::node::{Home, Node};
use crate::work::remote::NoAnswer;

const PREFIX: &str = "trial_";
/// No binary's name has a dot.
const FILE_SUFFIX: &str = ".trial";

/// What stands for a binary's name in the name of its trial's function file.
pub fn file(binary: &str) -> String {
    format!("clickhouse-udf.{binary}{FILE_SUFFIX}")
}

pub fn is_file(name: &str) -> bool {
    name.starts_with("clickhouse-udf.") && name.ends_with(FILE_SUFFIX)
}

/// The function that this one stands for, if it is of any run's trial.
pub fn real_name(name: &str) -> Option<&str> {
    let (run, function) = name.strip_prefix(PREFIX)?.split_once('_')?;
    (run.len() == 12 && hex::decode(run).is_ok()).then_some(function)
}

pub fn is_function(name: &str) -> bool {
    real_name(name).is_some()
}

/// Its function files stay for the switch to remove.
pub fn run(node: &Node, build: &Build) -> Result<()> {
    // New names on each run: a function that fails to reload keeps its old definition. They differ
    // by node too, so nodes that share their SQL functions can stage at once.
    let prefix = format!("{PREFIX}{}_", node.run);
    let alias = node.disk().map(|disk| disk.alias("")).unwrap_or_default();
    run_as(node, build.clone(), &prefix).map_err(|error| match error.is::<NoAnswer>() {
        true => error,
        false => anyhow!(
            format!("{error:#}")
                .replace(&prefix, "")
                .replace(&alias, "")
        ),
    })
}

fn run_as(node: &Node, mut build: Build, prefix: &str) -> Result<()> {
    let server = &node.server;
    for binary in &mut build.binaries {
        (binary.declarations.iter_mut()).for_each(|it| *it = it.clone().prefixed(prefix));
        let by_hand = binary
            .xml_by_hand
            .as_ref()
            .map(|it| xml::with_prefix(it, prefix));
        binary.xml_by_hand = by_hand
            .transpose()
            .with_context(|| format!("the XML of {}", binary.name))?;
    }
    let (expected, in_sql) = (build.expected(), build.sql_functions());
    let mut cannot_run = "the server cannot run the build".to_owned();
    if Home::of(&build) == Home::Files {
        let disk = node.disk()?;
        write_files(disk, &build)?;
        server.reload()?;
        cannot_run += &format!(
            "; is {} its user_scripts_path? If it is, and the server has filesystem_isolation, \
             make sure that the directory exists, and restart the server",
            disk.scripts_dir
        );
    }
    in_sql
        .iter()
        .try_for_each(|function| server.create(function))?;
    let owners = server.owners(&[])?;
    ensure!(
        Home::of(&build) == Home::Server || owners.loaded.iter().any(|it| it.starts_with(prefix)),
        "the server does not read {}/*_function.xml: see its user_defined_executable_functions_config",
        node.disk()?.config_dir
    );
    // A server that shares them may not list the SQL functions that it has just accepted.
    let mut added = owners.added();
    added.extend(in_sql.iter().map(|it| it.name.clone()));
    server.ensure_loaded(&expected.functions, &added)?;
    server
        .ensure_answers(&expected.answers)
        .context(cannot_run)?;
    server.ensure_can_start(build.declarations())?;
    (in_sql.iter().rev()).try_for_each(|it| server.execute(&sql_function::drop(&it.name)))
}

/// The kit's executables run under an alias, so that a copy in another directory cannot pass for them.
fn write_files(disk: &Disk, build: &Build) -> Result<()> {
    let names = Vec::from_iter(build.binaries.iter().map(|it| file(&it.name)));
    let mut edits = Vec::from_iter(build.executables().map(|(file, _)| Edit::Alias(file)));
    for (name, mut binary) in std::iter::zip(&names, build.binaries.clone()) {
        for declaration in binary
            .declarations
            .iter_mut()
            .filter(|_| binary.sha256.is_some())
        {
            declaration.executable = disk.alias(&declaration.executable);
        }
        edits.push(Edit::Xml(name, Some(binary.xml())));
    }
    disk.edit(edits)
}
