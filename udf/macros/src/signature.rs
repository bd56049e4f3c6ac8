//! What each parameter of a `#[udf]` function is for.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, FnArg, GenericParam, Ident, Lifetime, LitStr, Pat, PatIdent, PatType, Result,
    ReturnType, Type, TypeImplTrait, TypeReference, parse_quote_spanned,
};

use crate::names;
use crate::options::Options;

/// The parameters, in order, and the result. Lifetimes in their types are left to inference.
pub struct Signature {
    pub state: Option<Held>,
    pub arguments: Vec<(LitStr, Held)>,
    /// The type behind a last `&mut` parameter, which takes the result.
    pub buffer: Option<Type>,
    pub result: Type,
}

/// A value that the generated code holds, and passes on after `borrow`: `&`, `&mut` or nothing.
pub struct Held {
    pub ty: Type,
    pub borrow: TokenStream,
}

impl Signature {
    pub fn parse(signature: &syn::Signature, options: &Options) -> Result<Self> {
        refuse_qualifiers(signature)?;
        let mut parameters: Vec<_> = signature
            .inputs
            .iter()
            .map(parameter)
            .collect::<Result<_>>()?;

        let state = match (
            &options.state,
            parameters.first().and_then(|first| reference(&first.ty)),
        ) {
            (None, _) => None,
            (Some(_), Some(reference)) => Some(lend(reference)),
            (Some(builder), None) => {
                return Err(Error::new_spanned(
                    builder,
                    "with `state`, the function's first parameter must be `&T` or `&mut T`, which receives it",
                ));
            }
        };
        parameters.drain(..usize::from(state.is_some()));

        let buffer = parameters.last().and_then(|last| reference(&last.ty));
        let buffer = buffer.filter(|last| last.mutability.is_some() && !options.batch);
        let buffer = buffer.map(|last| (*last.elem).clone());
        parameters.truncate(parameters.len() - usize::from(buffer.is_some()));

        if parameters.is_empty() {
            return Err(Error::new(
                signature.paren_token.span.join(),
                "ClickHouse sends nothing to a function without arguments, so the call would time out: \
                 add `_: u8`, and call it with 0",
            ));
        }
        let arguments = parameters.iter().enumerate().map(|(index, parameter)| {
            Ok((
                argument_name(&parameter.pat, index),
                argument(&parameter.ty, options.batch)?,
            ))
        });
        let arguments: Vec<_> = arguments.collect::<Result<_>>()?;
        names::refuse_repeats(arguments.iter().map(|(name, _)| name))?;

        let result = match (&signature.output, &buffer) {
            (ReturnType::Type(_, result), _) => concrete(result)?,
            (ReturnType::Default, Some(_)) => parse_quote_spanned!(signature.ident.span()=> ()),
            (ReturnType::Default, None) => {
                return Err(Error::new_spanned(
                    &signature.ident,
                    "a ClickHouse function needs a result: return a value, or write one into a last `&mut String` parameter",
                ));
            }
        };
        Ok(Self {
            state,
            arguments,
            buffer,
            result,
        })
    }
}

fn refuse_qualifiers(signature: &syn::Signature) -> Result<()> {
    let mut generics = signature.generics.params.iter();
    if let Some(generic) = generics.find(|generic| !matches!(generic, GenericParam::Lifetime(_))) {
        let message =
            "a ClickHouse function has one signature: write a #[udf] function for each type";
        return Err(Error::new_spanned(generic, message));
    }
    if let Some(token) = signature.asyncness {
        let message = "a ClickHouse function can't be async: keep a runtime as its `state`, and block on that";
        return Err(Error::new_spanned(token, message));
    }
    if let Some(token) = signature.unsafety {
        let message =
            "SQL can pass any value, so the function must be safe: move `unsafe` into its body";
        return Err(Error::new_spanned(token, message));
    }
    Ok(())
}

fn parameter(input: &FnArg) -> Result<PatType> {
    match input {
        FnArg::Typed(typed) => Ok(PatType {
            ty: Box::new(concrete(&typed.ty)?),
            ..typed.clone()
        }),
        FnArg::Receiver(receiver) => Err(Error::new_spanned(
            receiver,
            "a method can't be a ClickHouse function: write a free function, with #[udf(state = ...)] for its state",
        )),
    }
}

/// The type with `'_` for each of the function's lifetimes, so that it can be named outside it.
fn concrete(ty: &Type) -> Result<Type> {
    struct Eraser(Result<()>);
    impl VisitMut for Eraser {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident != "static" {
                lifetime.ident = Ident::new("_", lifetime.ident.span());
            }
        }

        fn visit_type_impl_trait_mut(&mut self, ty: &mut TypeImplTrait) {
            let message =
                "the SQL type comes from the Rust type, so name it in place of `impl Trait`";
            self.0 = Err(Error::new_spanned(ty, message));
        }
    }
    let (mut ty, mut eraser) = (ty.clone(), Eraser(Ok(())));
    eraser.visit_type_mut(&mut ty);
    eraser.0.map(|()| ty)
}

/// Sees through parentheses, and the invisible group around a `macro_rules!` fragment.
fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

fn reference(ty: &Type) -> Option<&TypeReference> {
    match bare(ty) {
        Type::Reference(reference) => Some(reference),
        _ => None,
    }
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(bare(ty), Type::Path(path) if path.path.is_ident(name))
}

/// Holds the owned form of what `reference` points to.
fn lend(reference: &TypeReference) -> Held {
    let span = reference.elem.span();
    let ty = match bare(&reference.elem) {
        Type::Slice(syn::TypeSlice { elem, .. }) => {
            parse_quote_spanned!(span=> ::std::vec::Vec<#elem>)
        }
        text if is_named(text, "str") => parse_quote_spanned!(span=> ::std::string::String),
        other => other.clone(),
    };
    let mutability = reference.mutability;
    Held {
        ty,
        borrow: quote!(&#mutability),
    }
}

fn argument(ty: &Type, batch: bool) -> Result<Held> {
    let by_value = Held {
        ty: ty.clone(),
        borrow: TokenStream::new(),
    };
    let Some(reference) = reference(ty) else {
        return Ok(by_value);
    };
    if reference.mutability.is_some() {
        return Err(Error::new_spanned(
            ty,
            "an argument can't be `&mut`: take it by value. Only the first parameter, with `state`, \
             and the last, as the result of a function that is not a batch, can be",
        ));
    }
    let is_string = match bare(&reference.elem) {
        Type::Slice(slice) => is_named(&slice.elem, "u8") && !batch,
        other => is_named(other, "str"),
    };
    Ok(if is_string { by_value } else { lend(reference) })
}

/// The one variable that the pattern binds, or else ClickHouse's own default of `c1`, `c2` and so on.
fn argument_name(pattern: &Pat, index: usize) -> LitStr {
    struct Bindings(Vec<LitStr>);
    impl VisitMut for Bindings {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            self.0.push(names::of(&binding.ident));
            visit_mut::visit_pat_ident_mut(self, binding);
        }
    }
    let mut bindings = Bindings(Vec::new());
    bindings.visit_pat_mut(&mut pattern.clone());
    match &bindings.0[..] {
        [only] => only.clone(),
        _ => LitStr::new(&format!("c{}", index + 1), pattern.span()),
    }
}
