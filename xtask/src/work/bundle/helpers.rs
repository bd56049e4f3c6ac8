//! The names of the functions that the SDK adds to an author's.

/// What follows a function's name in that of the helper which also gives its version.
pub const STAMPED: &str = "_stamped";
/// What follows a binary's name in that of the helper which gives a function's version.
pub const VERSION: &str = "_version";

/// `NAME_stamped`
pub fn stamped(function: &str) -> String {
    format!("{function}{STAMPED}")
}

/// `BINARY_build`
pub fn build(binary: &str) -> String {
    in_snake_case(binary) + "_build"
}

/// `BINARY_version`
pub fn version(binary: &str) -> String {
    in_snake_case(binary) + VERSION
}

/// `BINARY_inspect`, which a decoder has.
pub fn inspect(binary: &str) -> String {
    in_snake_case(binary) + "_inspect"
}

/// `BINARY_self_check`
pub fn self_check(binary: &str) -> String {
    in_snake_case(binary) + "_self_check"
}

/// `NAME_wasm`: the function in a module, which `NAME` calls with its arguments cast.
pub fn in_module(function: &str) -> String {
    format!("{function}_wasm")
}

/// `NAME`, if this is `NAME_wasm`.
#[cfg(feature = "every-command")]
pub fn front_of(function: &str) -> Option<&str> {
    function.strip_suffix(&in_module(""))
}

fn in_snake_case(binary: &str) -> String {
    binary.replace('-', "_")
}
