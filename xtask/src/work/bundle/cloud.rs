//! The folders that `clickhousectl cloud udf` uploads: one per function, for both processors.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::system::files;
use crate::work::bundle::{Bundle, Function};

/// Rust's name for each processor, and the name of its folder.
pub const PROCESSORS: [(&str, &str); 2] = [("x86_64", "amd64"), ("aarch64", "arm64")];
/// Cloud passes `main` no arguments, so the SDK finds its function's name after this, at the end.
const TRAILER: &[u8] = b"\0clickhouse-udf-main\0";

/// `udf.json`
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Definition<'a> {
    function_name: &'a str,
    r#type: &'static str,
    runtime: &'static str,
    format: &'static str,
    arguments: Vec<Argument<'a>>,
    return_type: &'a str,
    deterministic: bool,
    send_chunk_header: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pool_size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command_read_timeout: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command_write_timeout: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_command_execution_time: Option<u64>,
}

#[derive(Serialize)]
struct Argument<'a> {
    name: String,
    r#type: &'a str,
}

/// Writes `directory/NAME/` for each function, and gives their number. The bundles come in the
/// order of [`PROCESSORS`].
pub fn write(bundles: &[Bundle; 2], directory: &Path) -> Result<usize> {
    let [first, second] = bundles.each_ref().map(Bundle::manifest);
    ensure!(
        first.registered().eq(second.registered()),
        "the builds for {} and {} have different functions",
        first.target,
        second.target
    );
    for Function { name, .. } in first.registered() {
        ensure!(
            is_accepted(name),
            "ClickHouse Cloud refuses the function name {name}: \
             it must be a letter followed by letters, digits and `_`"
        );
    }
    for function in first.registered() {
        let folder = directory.join(&function.name);
        for (bundle, (_, processor)) in bundles.iter().zip(PROCESSORS) {
            let mut parts = bundle.parts().iter();
            let part = parts.find(|part| part.entry.name == function.binary);
            let executable = &part
                .expect("a function's binary is in its bundle")
                .executable;
            let main = [executable, TRAILER, function.name.as_bytes()].concat();
            files::replace(
                &folder.join(processor).join("main"),
                &main,
                files::EXECUTABLE,
            )?;
        }
        let json = serde_json::to_string_pretty(&definition(function))? + "\n";
        files::replace(&folder.join("udf.json"), json.as_bytes(), files::READABLE)?;
    }
    Ok(first.registered().count())
}

fn definition(function: &Function) -> Definition<'_> {
    // Workers take arguments by position, so names that Cloud would refuse can be replaced.
    let keep_names = (function.arguments.iter()).all(|argument| is_accepted(&argument.name));
    let arguments = function
        .arguments
        .iter()
        .zip(1..)
        .map(|(argument, position)| Argument {
            name: match keep_names {
                true => argument.name.clone(),
                false => format!("c{position}"),
            },
            r#type: &argument.type_name,
        });
    Definition {
        function_name: &function.name,
        r#type: "executable_pool",
        runtime: "native",
        format: "Native",
        arguments: arguments.collect(),
        return_type: &function.return_type,
        deterministic: function.deterministic,
        send_chunk_header: false,
        pool_size: function.pool_size,
        command_read_timeout: function.read_timeout_ms,
        command_write_timeout: function.write_timeout_ms,
        max_command_execution_time: function.max_execution_time_s,
    }
}

fn is_accepted(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
