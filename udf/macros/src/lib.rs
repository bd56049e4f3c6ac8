#![doc = include_str!("../README.md")]
#![deny(missing_docs)]

mod enumeration;
mod function;
mod names;
mod options;
mod record;
mod signature;

use proc_macro::TokenStream;
use syn::{DeriveInput, ItemFn, parse_macro_input};

/// Use it through `clickhouse-udf-sdk`.
#[proc_macro_attribute]
pub fn udf(options: TokenStream, item: TokenStream) -> TokenStream {
    function::expand(options.into(), &parse_macro_input!(item as ItemFn)).into()
}

/// Use it through `clickhouse-udf-sdk`.
#[proc_macro_derive(Record, attributes(sql))]
pub fn derive_record(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    record::expand(&item)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Use it through `clickhouse-udf-sdk`.
#[proc_macro_derive(Enum, attributes(sql))]
pub fn derive_enum(item: TokenStream) -> TokenStream {
    let item = parse_macro_input!(item as DeriveInput);
    enumeration::expand(&item)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// The names of the options that take a number, so that the SDK needs no list of its own.
#[doc(hidden)]
#[proc_macro]
pub fn limit_names(_: TokenStream) -> TokenStream {
    let names = options::LIMITS;
    quote::quote!([#(#names),*]).into()
}
