#![doc = include_str!("../README.md")]
#![deny(missing_docs)]
#![allow(clippy::needless_doctest_main)]

mod error;
mod rust;
#[allow(missing_docs)]
mod schema;

use std::path::{Path, PathBuf};
use std::{env, fs, process};

pub use error::Error;

/// What the kit shares with this crate. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::rust::names::{path_of, snake_case};
    pub use crate::schema::*;
}

/// Compiles every `.proto` file under `directory`, where imports start, into `proto.rs` in `OUT_DIR`.
///
/// A schema that can't be compiled fails the build, with its file and line.
pub fn compile(directory: impl AsRef<Path>) {
    Protos::new(directory).compile();
}

/// [`compile`], with options.
#[derive(Clone, Debug)]
#[must_use]
pub struct Protos {
    /// The first is compiled whole, and the others as far as it imports them.
    directories: Vec<PathBuf>,
    subsets: Vec<(String, String, Vec<String>)>,
    indexes: Vec<(String, Vec<u32>)>,
}

impl Protos {
    /// Every `.proto` file under `directory`, where imports start.
    pub fn new(directory: impl AsRef<Path>) -> Self {
        Self {
            directories: vec![directory.as_ref().to_owned()],
            subsets: Vec::new(),
            indexes: Vec::new(),
        }
    }

    /// Adds a directory in which to look for imports.
    pub fn imports_from(mut self, directory: impl AsRef<Path>) -> Self {
        self.directories.push(directory.as_ref().to_owned());
        self
    }

    /// Adds the message `name` to the package of `message`, with only these of its fields and oneofs.
    /// Decoding it passes over the others, which costs little.
    pub fn subset(mut self, name: &str, message: &str, fields: &[&str]) -> Self {
        let fields = fields.iter().map(|&field| field.to_owned()).collect();
        self.subsets
            .push((name.to_owned(), message.to_owned(), fields));
        self
    }

    /// States where `message` is in its writer's file, if that has another order than yours: `[1]` for
    /// the second message, and `[1, 0]` for the first one inside that.
    ///
    /// `Confluent<T>` then reads and writes these indexes in place of those in your file. If writers
    /// differ, call this once for each: all are read, and the first are written.
    pub fn confluent_indexes(mut self, message: &str, indexes: &[u32]) -> Self {
        self.indexes.push((message.to_owned(), indexes.to_vec()));
        self
    }

    /// Writes `proto.rs` in `OUT_DIR`, or fails the build.
    pub fn compile(self) {
        for directory in &self.directories {
            println!("cargo::rerun-if-changed={}", directory.display());
        }
        let written = self.to_rust().and_then(|code| {
            let out =
                env::var_os("OUT_DIR").ok_or_else(|| Error::new("call this from build.rs"))?;
            let path = Path::new(&out).join("proto.rs");
            fs::write(&path, code).map_err(|error| Error::in_file(&path, None, error))
        });
        if let Err(error) = written {
            println!("cargo::error={error}");
            process::exit(1);
        }
    }

    /// The code that [`compile`](Self::compile) writes.
    pub fn to_rust(&self) -> Result<String, Error> {
        let names = schema::files_under(&self.directories[0])?;
        let mut schema = schema::load(&names, &|name| schema::find_in(&self.directories, name))?;
        // First, since a subset has the indexes of its message.
        for (message, indexes) in &self.indexes {
            schema.state_indexes(message, indexes).map_err(Error::new)?;
        }
        schema.find_rivals();
        for (name, message, fields) in &self.subsets {
            schema
                .add_subset(name, message, fields)
                .map_err(Error::new)?;
        }
        Ok(rust::generate(&schema))
    }
}
