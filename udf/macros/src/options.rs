//! What is written inside `#[udf(...)]`.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::{Error, Expr, LitInt, LitStr, Result};

/// The options that take a number, and go into the manifest under these names.
pub const LIMITS: [&str; 4] = [
    "pool_size",
    "read_timeout_ms",
    "write_timeout_ms",
    "max_execution_time_s",
];

#[derive(Default)]
pub struct Options {
    pub name: Option<LitStr>,
    pub state: Option<Expr>,
    pub batch: bool,
    pub max_rows: Option<LitInt>,
    /// Fields of the SDK's `Options`, which go into the manifest.
    pub declared: Vec<TokenStream>,
    /// Those of [`LIMITS`] that are set, as pairs of a name and a number.
    pub limits: Vec<TokenStream>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let (mut options, mut seen) = (Self::default(), HashSet::new());
        let parser = syn::meta::parser(|option| {
            let key = option.path.to_token_stream().to_string();
            if !seen.insert(key.clone()) {
                return Err(option.error(format!("`{key}` is given twice")));
            }
            options.set(&key, &option)
        });
        parser.parse2(tokens)?;
        if let (Some(max_rows), false) = (&options.max_rows, options.batch) {
            return Err(Error::new_spanned(
                max_rows,
                "`max_rows` limits a batch: add `batch`",
            ));
        }
        Ok(options)
    }

    fn set(&mut self, key: &str, option: &ParseNestedMeta<'_>) -> Result<()> {
        let field = &option.path;
        match key {
            "batch" | "deterministic" if option.input.peek(syn::Token![=]) => {
                return Err(option.error(format!(
                    "`{key}` takes no value: write it alone, or leave it out"
                )));
            }
            "batch" => self.batch = true,
            "deterministic" => self.declared.push(quote!(#field: true)),
            "name" => self.name = Some(option.value()?.parse()?),
            "state" => self.state = Some(option.value()?.parse()?),
            "max_rows" => self.max_rows = Some(positive(option)?),
            "version" => {
                let version: Expr = option.value()?.parse()?;
                self.declared
                    .push(quote!(#field: ::std::option::Option::Some(#version)));
            }
            _ if LIMITS.contains(&key) => {
                let number = positive(option)?;
                self.limits.push(quote!((#key, #number)));
            }
            _ => {
                return Err(option.error(format!(
                    "unknown option `{key}`; the options are name, version, deterministic, {}, \
                     state, batch and max_rows",
                    LIMITS.join(", ")
                )));
            }
        }
        Ok(())
    }
}

fn positive(option: &ParseNestedMeta<'_>) -> Result<LitInt> {
    let number: LitInt = option.value()?.parse()?;
    match number.base10_parse::<u32>() {
        Ok(1..) => Ok(number),
        _ => Err(Error::new_spanned(
            number,
            "expected a number from 1 to 4294967295",
        )),
    }
}
