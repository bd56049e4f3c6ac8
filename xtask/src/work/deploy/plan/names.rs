//! A build takes no name that is someone else's.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};

use crate::work::bundle::manifest::xml_file_name;
use crate::work::bundle::sql_function;
use crate::work::deploy::observe::{InHome, Observed, Wanted, changes_runtime};
use crate::work::deploy::ownership::own_sql_functions;
use crate::work::node::build::Binary;

pub fn ensure_names_are_free(observed: &Observed, wanted: &Wanted, config_dir: &str) -> Result<()> {
    let (functions, names) = (&observed.functions, wanted.build.expected().functions);
    ensure!(
        observed.left.is_some() || !changes_runtime(functions, &wanted.build),
        "the other runtime has some of its functions: deploy a bundle, with --allow-downtime"
    );
    ensure!(
        functions.built_in.is_empty(),
        "ClickHouse has a built-in function named {}",
        Vec::from_iter(functions.built_in.iter().cloned()).join(" and one named ")
    );
    if observed.member.is_some() {
        ensure_shared_names_are_free(observed, wanted)?;
    }
    let owned = BTreeSet::from_iter(own_sql_functions(observed, wanted));
    if let Some(name) =
        (names.iter()).find(|it| functions.in_sql.contains_key(*it) && !owned.contains(*it))
    {
        bail!("{name} is already a SQL function, made by CREATE FUNCTION");
    }
    if let Some(files) = observed.files() {
        for other in files.others() {
            ensure_shares_no_name(files, other, wanted, config_dir)?;
        }
    }
    let own_files = Vec::from_iter(observed.files().into_iter().flat_map(InHome::installed));
    let mut loaded = names.iter().filter(|it| functions.loaded.contains(*it));
    if let Some(name) = loaded.find(|name| !own_files.iter().any(|it| it.declares(name))) {
        bail!(
            "the server has loaded {name} from another file: is {config_dir} the directory of its function files?"
        );
    }
    Ok(())
}

fn ensure_shared_names_are_free(observed: &Observed, wanted: &Wanted) -> Result<()> {
    let (functions, live) = (&observed.functions, observed.live_build().expected());
    let (recorded, names) = (observed.shapes(), wanted.build.expected().functions);
    for name in names.iter().filter(|it| functions.in_sql.contains_key(*it)) {
        // The other project's files may be on other nodes only.
        if let Some(other) = recorded.get(name.as_str())
            && !observed.own.binaries.contains(other.binary)
            && !live.functions.contains(name)
        {
            bail!(
                "{name} is a shared SQL function of the binary {:?}",
                other.binary
            );
        }
        // A server drops no function while it has loaded one of that name.
        ensure!(
            !wanted.build.declares(name) || !functions.loaded.contains(name),
            "the shared SQL function {name} hides the executable one: drop it on a node that has not loaded that"
        );
    }
    Ok(())
}

fn ensure_shares_no_name(
    files: &InHome,
    other: &Binary,
    wanted: &Wanted,
    config_dir: &str,
) -> Result<()> {
    for own in &wanted.build.binaries {
        let mut names = sql_function::callable_names(&own.declarations).into_iter();
        let Some(taken) = names.find(|it| other.declares(it)) else {
            continue;
        };
        let deployed =
            (files.contents.history).deployment(&BTreeSet::from([other.name.clone()]))?;
        let cause = match deployed.binaries().is_empty() {
            true => "that is this project's install by hand,".to_owned(),
            false => format!(
                "this project's name changed from {} to {}, change that back. Or keep the name, and",
                other.name, own.name
            ),
        };
        bail!(
            "{taken} belongs to {config_dir}/{}. If {cause} rename the file to {}, and the deploy takes it over",
            xml_file_name(&other.name),
            xml_file_name(&own.name)
        );
    }
    Ok(())
}
