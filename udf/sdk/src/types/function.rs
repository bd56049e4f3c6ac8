//! A function as `#[udf]` describes it, and what it asks of the host that runs it.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::sql_type::{Field, Type};
use super::streams::Stream;
use super::text::is_joined;
use crate::Error;

/// The names of the options that take a number.
pub(crate) const LIMITS: &[&str] = &clickhouse_udf_macros::limit_names!();

static ANSWER_IS_DUE: AtomicBool = AtomicBool::new(false);

/// Implemented by the empty struct that `#[udf]` declares under the function's own name.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a function marked with #[udf]")]
pub trait Udf {
    const FUNCTION: Function;
}

/// A function that an author marked with `#[udf]`.
pub struct Function {
    pub name: &'static str,
    pub docs: &'static str,
    pub arguments: &'static [Field],
    pub return_type: Type,
    pub options: Options,
    /// Builds the function's state, and lends the host its [`Step`].
    pub serve: fn(&mut dyn Host) -> Result<(), Error>,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub deterministic: bool,
    pub version: Option<&'static str>,
    /// Those of [`LIMITS`] that are set. The others are left to the server.
    pub limits: &'static [(&'static str, u32)],
}

impl Options {
    pub const DEFAULT: Self = Self {
        deterministic: false,
        version: None,
        limits: &[],
    };

    pub(crate) const fn limit(self, name: &str) -> Option<u32> {
        let mut limits = self.limits;
        while let [(candidate, number), rest @ ..] = limits {
            if is_joined(name, candidate, "") {
                return Some(*number);
            }
            limits = rest;
        }
        None
    }
}

/// Where a function runs.
pub trait Host {
    /// Passes rows to `step` for as long as there are any.
    fn serve(&mut self, pace: Pace, step: &mut Step<'_>) -> Result<(), Error>;
}

/// Computes at least one of the rows, and returns the row to go on from.
pub type Step<'f> =
    dyn FnMut(&mut [Stream<'_>], Range<usize>, &mut [Vec<u8>]) -> Result<usize, Error> + 'f;

/// How many rows a [`Step`] is given.
#[derive(Clone, Copy)]
pub enum Pace {
    /// As suits the host.
    Rows,
    /// The whole block, up to this many.
    Batches(usize),
}

/// Whether the host wants a [`Step`] to return with the results that it has so far.
#[inline(always)]
pub(crate) fn answer_is_due() -> bool {
    ANSWER_IS_DUE.load(Relaxed)
}

pub(crate) fn set_answer_due(is_due: bool) {
    ANSWER_IS_DUE.store(is_due, Relaxed);
}
