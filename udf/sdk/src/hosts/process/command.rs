//! The command line of a binary made by `main!`, and what each name serves.

use std::hint::black_box;
use std::io::{self, Write};
use std::process::ExitCode;

use super::declared::Declared;
use super::executable::{build_hash, trailer};
use super::worker::{self, Worker};
use crate::types::error::fail;
use crate::types::forms::each_row;
use crate::types::function::{Function, Host, Pace};
use crate::types::manifest::{Entry, MARKER, Program};
use crate::{Argument, Error, Output};

/// The body of the `fn main` that `main!` makes.
pub fn main(program: &Program, manifest: &'static [u8]) -> ExitCode {
    dispatch(program, manifest).unwrap_or_else(|error| {
        // In one piece, since the server may report only the first write.
        let _ = io::stderr().write_all(format!("{}: {error}\n", program.binary).as_bytes());
        ExitCode::from(2)
    })
}

fn dispatch(program: &Program, manifest: &'static [u8]) -> Result<ExitCode, Error> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    match words.iter().map(|word| &**word).collect::<Vec<_>>()[..] {
        // Without black_box, the optimizer could keep the JSON and drop the marker before it.
        ["describe"] => print(&black_box(manifest)[MARKER.len()..manifest.len() - 1]),
        ["run", name, ref options @ ..] => run(program, name, Declared::by_xml(options)?),
        ["help" | "--help" | "-h"] => print(usage(program).as_bytes()),
        [] => match trailer()?.split_whitespace().collect::<Vec<_>>()[..] {
            [name, ref options @ ..] => run(program, name, Declared::parse(options)?),
            [] => fail!("no command\n\n{}", usage(program)),
        },
        _ => fail!(
            "unknown command `{}`\n\n{}",
            words.join(" "),
            usage(program)
        ),
    }
}

fn print(text: &[u8]) -> Result<ExitCode, Error> {
    io::stdout()
        .write_all(&[text, b"\n"].concat())
        .map_err(Error::new)?;
    Ok(ExitCode::SUCCESS)
}

fn usage(program: &Program) -> String {
    format!(
        "Usage: {0} describe             print the functions as JSON\n       \
         {0} run NAME [OPTIONS]   serve one to ClickHouse, as its generated XML says\n\n\
         Functions: {1}",
        program.binary,
        names(program)
    )
}

fn names(program: &Program) -> String {
    let names: Vec<_> = program
        .functions
        .iter()
        .map(|function| function.name)
        .collect();
    names.join(", ")
}

fn unknown(program: &Program, name: &str) -> Error {
    Error::new(format_args!(
        "no function `{name}` in this build, which has {}",
        names(program)
    ))
}

fn run(program: &Program, name: &str, declared: Declared<'_>) -> Result<ExitCode, Error> {
    let entry = program
        .find(name, 0)
        .ok_or_else(|| unknown(program, name))?;
    worker::run(name, declared.wire, entry, |worker| {
        declared.check(entry)?;
        serve(worker, program, entry)
    })
}

fn serve(worker: &mut Worker, program: &Program, entry: Entry) -> Result<(), Error> {
    match entry {
        Entry::Plain(function) => (function.serve)(worker),
        Entry::Stamped(function) => {
            worker.stamp(version(function)?);
            (function.serve)(worker)
        }
        Entry::Build => serve_build(worker),
        Entry::Version => serve_version(worker, program),
    }
}

fn version(function: &Function) -> Result<&'static str, Error> {
    function.options.version.map_or_else(build_hash, Ok)
}

fn serve_build(worker: &mut Worker) -> Result<(), Error> {
    let hash = build_hash()?;
    worker.serve(Pace::Rows, &mut |input, rows, output| {
        each_row(input, rows, output, |_, _, output| hash.write_sql(output))
    })
}

fn serve_version(worker: &mut Worker, program: &Program) -> Result<(), Error> {
    worker.serve(Pace::Rows, &mut |input, rows, output| {
        each_row(input, rows, output, |input, row, output| {
            let name = <&str>::read_sql(input, row)?;
            let function = program
                .functions
                .iter()
                .find(|function| function.name == name);
            version(function.ok_or_else(|| unknown(program, name))?)?.write_sql(output)
        })
    })
}
