//! Runs the Rust examples of the SDK's pages as doctests.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/functions.md")]
struct Functions;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/types.md")]
struct Types;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
