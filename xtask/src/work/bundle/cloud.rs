//! The folders that `clickhousectl cloud udf` uploads: one per function, for both processors.

use std::path::Path;

use anyhow::{Result, ensure};

use super::declaration::cloud_accepts;
use super::{Bundle, Function, Part};
use crate::system::{files, notice};

/// Rust's name for each processor, and the name of its folder.
pub const PROCESSORS: [(&str, &str); 2] = [("x86_64", "amd64"), ("aarch64", "arm64")];
/// Cloud passes `main` no arguments, so the SDK finds the words after `run` behind this, at the end.
const TRAILER: &[u8] = b"\0clickhouse-udf-main\0";

/// Writes `directory/NAME/` for each function, and gives their number. The bundles come in the
/// order of [`PROCESSORS`].
pub fn write(bundles: &[Bundle; 2], directory: &Path) -> Result<usize> {
    let [first, second] = bundles.each_ref().map(Bundle::manifest);
    let wires = |bundle: &Bundle| {
        bundle
            .parts()
            .iter()
            .map(Part::wire)
            .collect::<Result<Vec<_>>>()
    };
    ensure!(
        first.registered().eq(second.registered()) && wires(&bundles[0])? == wires(&bundles[1])?,
        "the builds for {} and {} have different functions",
        first.target,
        second.target
    );
    for Function { name, .. } in first.registered() {
        ensure!(
            cloud_accepts(name),
            "ClickHouse Cloud refuses the function name {name}: \
             it must be a letter followed by letters, digits and `_`"
        );
    }
    for function in first
        .functions
        .iter()
        .filter(|it| !it.parameters.is_empty())
    {
        let name = &function.name;
        notice::warning(format!(
            "{name} is left out: Cloud has no command line for its parameters"
        ));
    }
    // Only `deploy` and `status` call the check.
    let written = first
        .registered()
        .filter(|it| it.parameters.is_empty() && !it.is_self_check);
    let written = Vec::from_iter(written.map(|function| &function.name));
    for (bundle, (_, processor)) in bundles.iter().zip(PROCESSORS) {
        for part in bundle.parts() {
            for function in part
                .declarations()?
                .iter()
                .filter(|it| written.contains(&&it.name))
            {
                let folder = directory.join(&function.name);
                let main = [
                    &part.executable,
                    TRAILER,
                    function.run_arguments().as_bytes(),
                ]
                .concat();
                files::replace(
                    &folder.join(processor).join("main"),
                    &main,
                    files::EXECUTABLE,
                )?;
                let json = function.cloud_json()?;
                files::replace(&folder.join("udf.json"), json.as_bytes(), files::READABLE)?;
            }
        }
    }
    Ok(written.len())
}
