#![doc = include_str!("../README.md")]
//!
//! [`macro@udf`] lists a function's options, and [`Argument`] the types.
#![deny(missing_docs, clippy::undocumented_unsafe_blocks)]
// What only a host calls is unused on a target that has none.
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

#[cfg(not(any(unix, target_family = "wasm")))]
compile_error!("ClickHouse runs functions on Linux and macOS only; on Windows, build inside WSL");

mod codec;
mod hosts;
mod types;

#[cfg(fuzzing)]
#[doc(hidden)]
pub use codec::fuzzing;

/// Maps an enum without fields to `Enum8` or `Enum16`, as an argument and as a result.
///
/// The values are the discriminants: write them out if tables will store them.
/// `#[sql(name = "...")]` renames a variant.
///
/// ```
/// #[derive(clickhouse_udf_sdk::Enum)] // Enum8('plain' = 1, 'Secure' = 2)
/// enum Scheme {
///     #[sql(name = "plain")]
///     Insecure = 1,
///     Secure = 2,
/// }
/// ```
pub use clickhouse_udf_macros::Enum;
/// Maps a struct to a named `Tuple`, as an argument and as a result.
///
/// Fields may borrow, and `#[sql(name = "...")]` renames one. A tuple struct is an unnamed `Tuple`,
/// or with one field, that field's type.
///
/// ```
/// #[derive(clickhouse_udf_sdk::Record)] // Tuple(host String, port Nullable(UInt16))
/// struct Address<'a> {
///     #[sql(name = "host")]
///     name: &'a str,
///     port: Option<u16>,
/// }
/// ```
pub use clickhouse_udf_macros::Record;
#[doc = include_str!("udf.md")]
pub use clickhouse_udf_macros::udf;
pub use types::error::Error;
pub use types::messages::framing::{Confluent, Proto};
#[cfg(feature = "ethnum")]
pub use types::values::Decimal256;
pub use types::values::{
    Argument, Bytes, Date, Date32, DateTime, DateTime64, Decimal, Formatted, Output, Pairs,
};

/// Protobuf messages.
///
/// With the feature `protobuf`, each message that `clickhouse-udf-build` generates is an [`Argument`]
/// and an [`Output`]: a `Tuple` of its fields. [`Proto`] and [`Confluent`] hold one as bytes.
pub mod messages {
    /// A `google.protobuf.Value`.
    #[cfg(feature = "protobuf")]
    pub use serde_json::Value;

    #[cfg(feature = "protobuf")]
    pub use crate::types::messages::json::{ListValue, Struct};
    #[cfg(feature = "protobuf")]
    pub use crate::types::messages::time::{Duration, Timestamp};
    pub use crate::types::messages::traits::{Decode, Encode};
}

/// Makes `fn main` for a binary that serves the listed [`macro@udf`] functions.
///
/// ```no_run
/// mod text {
///     #[clickhouse_udf_sdk::udf]
///     pub fn shout(text: &str) -> String {
///         text.to_uppercase()
///     }
/// }
///
/// clickhouse_udf_sdk::main!(text::shout);
/// ```
///
/// The binary also serves three kinds of helper, where `BINARY` is its name with `_` for `-`:
///
/// | helper | returns |
/// | --- | --- |
/// | `BINARY_build(0)` | the hash of the build that answers |
/// | `BINARY_version('NAME')` | the `version` that the function declares, or else that hash |
/// | `NAME_stamped(...)` | `Tuple(result, version)`, both from the same process |
#[macro_export]
macro_rules! main {
    ($($function:path),+ $(,)?) => {
        // The compiler takes a manifest of many functions for an endless loop.
        #[allow(long_running_const_eval)]
        fn main() -> ::std::process::ExitCode {
            const __PROGRAM: $crate::__private::Program = $crate::__private::Program {
                binary: match ::std::option_env!("CARGO_BIN_NAME") {
                    ::std::option::Option::Some(name) => name,
                    ::std::option::Option::None => __CRATE,
                },
                prefix: __CRATE,
                functions: &[$(<$function as $crate::__private::Udf>::FUNCTION),+],
            };
            const __CRATE: &str = match ::std::option_env!("CARGO_CRATE_NAME") {
                ::std::option::Option::Some(name) => name,
                ::std::option::Option::None => "udf",
            };
            const _: () = if let ::std::option::Option::Some(problem) = __PROGRAM.problem(&mut [0; 1024]) {
                ::std::panic!("{}", problem)
            };
            static __MANIFEST: [u8; __PROGRAM.manifest_len()] = __PROGRAM.manifest();
            $crate::__private::main(&__PROGRAM, &__MANIFEST)
        }
    };
    () => {
        ::std::compile_error!("list the #[udf] functions to serve: main!(first, second)");
    };
}

/// What the macros expand to. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(unix)]
    pub use crate::hosts::process::main;
    pub use crate::types::forms::{
        Buffer, Column, ColumnResult, IntoState, Outcome, each_row, read_argument,
    };
    pub use crate::types::function::{Function, Host, Options, Pace, Udf};
    pub use crate::types::manifest::Program;
    pub use crate::types::sql_type::{Field, Type};
    pub use crate::types::streams::Stream;
    pub use crate::types::values::derived::{ArgumentField, OutputField, read_enum, write_enum};

    #[cfg(feature = "protobuf")]
    pub mod messages {
        pub use crate::types::messages::columns::*;
        pub use crate::types::messages::json::Json;
        pub use crate::types::messages::kinds::*;
        pub use crate::types::messages::reader::Reader;
        pub use crate::types::messages::repeated::*;
    }
}
