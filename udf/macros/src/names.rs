//! The names that things have in SQL.

use std::collections::HashSet;

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Attribute, Error, Ident, LitStr, Result};

/// A name as written in Rust, without any `r#`.
pub fn of(ident: &Ident) -> LitStr {
    LitStr::new(&ident.unraw().to_string(), ident.span())
}

/// The name of a field or variant: that of `#[sql(name = "...")]`, or else its own.
pub fn of_member(ident: &Ident, attributes: &[Attribute]) -> Result<LitStr> {
    let mut name = of(ident);
    for attribute in sql_attributes(attributes) {
        attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("name") {
                return Err(option.error("unknown option; the only one is `name = \"...\"`"));
            }
            name = option.value()?.parse()?;
            Ok(())
        })?;
    }
    Ok(name)
}

/// Refuses `#[sql]` where it would be ignored.
pub fn refuse_rename(attributes: &[Attribute]) -> Result<()> {
    match sql_attributes(attributes).next() {
        Some(attribute) => Err(Error::new_spanned(
            attribute,
            "#[sql] belongs on a named field or a variant",
        )),
        None => Ok(()),
    }
}

fn sql_attributes(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("sql"))
}

pub fn refuse_repeats<'a>(names: impl IntoIterator<Item = &'a LitStr>) -> Result<()> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|name| !seen.insert(name.value())) {
        Some(name) => Err(Error::new(
            name.span(),
            format!("the SQL name `{}` is used twice: rename one", name.value()),
        )),
        None => Ok(()),
    }
}

/// A variable of the generated code, which can't hide or be hidden by one of the author's names.
pub fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// Whether it needs no quotes in SQL, on a command line or in a file's name.
pub fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && (name.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
