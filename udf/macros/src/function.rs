//! `#[udf]`: leaves the function as it is, and describes it in an empty struct of the same name.
//! Types and functions have separate namespaces, so one `use` brings both to `main!`.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, ExprLit, Ident, ItemFn, Lit, LitStr, Result, Type};

use crate::names::{self, local};
use crate::options::Options;
use crate::signature::{Held, Signature};

/// With its suffixes, a name must fit a file name.
const MAX_NAME_BYTES: usize = 200;

pub fn expand(options: TokenStream, function: &ItemFn) -> TokenStream {
    let (visibility, ident) = (&function.vis, &function.sig.ident);
    if let Some(clash) = path_starting_with(ident, function.to_token_stream()) {
        let message = format!(
            "#[udf] declares a type called `{ident}`, which would hide this: rename the function, \
             and keep its SQL name with #[udf(name = \"{ident}\")]"
        );
        let error = Error::new(clash.span(), message).into_compile_error();
        return quote!(#function #error);
    }
    // After an error the struct is still declared, so that main! adds no second one.
    let description = describe(options, function).unwrap_or_else(Error::into_compile_error);
    quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility struct #ident {}

        impl ::clickhouse_udf_sdk::__private::Udf for #ident {
            const FUNCTION: ::clickhouse_udf_sdk::__private::Function = { #description };
        }
    }
}

fn describe(options: TokenStream, function: &ItemFn) -> Result<TokenStream> {
    let options = Options::parse(options)?;
    let signature = Signature::parse(&function.sig, &options)?;
    let name = sql_name(&options, &function.sig.ident)?;
    let docs = docs(function);
    let (declared, limits) = (&options.declared, &options.limits);

    let (argument_trait, result_trait) = if options.batch {
        (quote!(__private::Column), quote!(__private::ColumnResult))
    } else {
        (quote!(Argument), quote!(Output))
    };
    let arguments = signature.arguments.iter().map(|(name, held)| {
        let sql_type = checked_type(&held.ty, &argument_trait);
        quote!(::clickhouse_udf_sdk::__private::Field { name: #name, sql_type: #sql_type })
    });
    let return_type = checked_type(
        signature.buffer.as_ref().unwrap_or(&signature.result),
        &result_trait,
    );
    let serve = serve(&function.sig.ident, &signature, &options);
    Ok(quote! {
        #[allow(clippy::needless_update)]
        ::clickhouse_udf_sdk::__private::Function {
            name: #name,
            docs: ::std::concat!(#(#docs, "\n"),*),
            arguments: &[#(#arguments),*],
            return_type: #return_type,
            options: ::clickhouse_udf_sdk::__private::Options {
                #(#declared,)*
                limits: &[#(#limits),*],
                ..::clickhouse_udf_sdk::__private::Options::DEFAULT
            },
            serve: #serve,
        }
    })
}

/// The SQL type of `ty`, with a compile error at `ty` if ClickHouse would refuse it.
fn checked_type(ty: &Type, mapping: &TokenStream) -> TokenStream {
    let mapping = mapping.clone().into_iter().map(|mut token| {
        token.set_span(ty.span());
        token
    });
    let mapping: TokenStream = mapping.collect();
    quote_spanned! {ty.span()=> {
        const SQL_TYPE: ::clickhouse_udf_sdk::__private::Type = {
            let __type = <#ty as ::clickhouse_udf_sdk::#mapping>::TYPE;
            if let ::std::option::Option::Some(__problem) = __type.problem() {
                ::std::panic!("{}", __problem)
            }
            __type
        };
        SQL_TYPE
    }}
}

/// The closure that builds the state and hands the host its loop.
fn serve(function: &Ident, signature: &Signature, options: &Options) -> TokenStream {
    let [host, state, buffer, input, output, row, rows] =
        ["host", "state", "buffer", "input", "output", "row", "rows"].map(local);
    let private = quote!(::clickhouse_udf_sdk::__private);
    let (mut build_state, mut reads, mut passed) = (None, Vec::new(), Vec::new());

    if let (Some(builder), Some(Held { ty, borrow })) = (&options.state, &signature.state) {
        let built = quote_spanned!(builder.span()=> (#builder)());
        build_state = Some(quote! {
            #[allow(unused_mut, clippy::redundant_closure_call)]
            let mut #state = #private::IntoState::<#ty>::into_state(#built)?;
        });
        passed.push(quote!(#borrow #state));
    }
    for (index, (name, Held { ty, borrow })) in signature.arguments.iter().enumerate() {
        let value = local(&format!("argument{index}"));
        reads.push(if options.batch {
            quote!(let #value = <#ty as #private::Column>::read_sql(&mut #input, #rows.clone(), #name)?;)
        } else {
            quote!(let #value = #private::read_argument::<#ty>(&mut #input, #row, #name)?;)
        });
        passed.push(quote!(#borrow #value));
    }

    let result = &signature.result;
    let by_row = |body| {
        quote! {
            #private::each_row(#input, #rows, #output, |mut #input, #row, #output| { #(#reads)* #body })
        }
    };
    let step = if options.batch {
        quote! {
            let mut #input = #input;
            #(#reads)*
            <#result as #private::ColumnResult>::write_sql(#function(#(#passed),*), #rows, #output)
        }
    } else if let Some(ty) = &signature.buffer {
        let each_row = by_row(quote! {
            <#ty as #private::Buffer>::clear(&mut #buffer);
            <#result as #private::Outcome>::check(#function(#(#passed,)* &mut #buffer))?;
            <#ty as ::clickhouse_udf_sdk::Output>::write_sql(&#buffer, #output)
        });
        quote!(let mut #buffer = <#ty as ::std::default::Default>::default(); #each_row)
    } else {
        by_row(
            quote!(<#result as ::clickhouse_udf_sdk::Output>::write_sql(&#function(#(#passed),*), #output)),
        )
    };
    let pace = match (&options.max_rows, options.batch) {
        (Some(max_rows), _) => quote!(Batches(#max_rows)),
        (None, true) => quote!(Batches(usize::MAX)),
        (None, false) => quote!(Rows),
    };
    quote! {
        |#host| {
            #build_state
            #host.serve(#private::Pace::#pace, &mut |#input, #rows, #output| { #step })
        }
    }
}

/// The name goes into SQL, a command line and file names, all without quotes.
fn sql_name(options: &Options, function: &Ident) -> Result<LitStr> {
    let name = options.name.clone().unwrap_or_else(|| names::of(function));
    let text = name.value();
    if text.starts_with(|first: char| !first.is_ascii_digit())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && text.len() <= MAX_NAME_BYTES
    {
        return Ok(name);
    }
    Err(Error::new(
        name.span(),
        format!(
            "a SQL name is 1 to {MAX_NAME_BYTES} ASCII letters, digits and underscores, and doesn't start \
             with a digit: set one with #[udf(name = \"...\")]"
        ),
    ))
}

/// The lines of the doc comment, without the space after `///`.
fn docs(function: &ItemFn) -> Vec<TokenStream> {
    let pairs = function
        .attrs
        .iter()
        .filter_map(|attribute| attribute.meta.require_name_value().ok());
    let lines = pairs
        .filter(|pair| pair.path.is_ident("doc"))
        .map(|pair| match &pair.value {
            Expr::Lit(ExprLit {
                lit: Lit::Str(line),
                ..
            }) => {
                let line = line.value();
                line.strip_prefix(' ').unwrap_or(&line).to_token_stream()
            }
            included => included.to_token_stream(),
        });
    lines.collect()
}

/// Finds `name::item` in `tokens`, where `name` must be a crate or a module.
fn path_starting_with(name: &Ident, tokens: TokenStream) -> Option<Ident> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let is_separator = |tokens: &[TokenTree]| matches!(tokens, [TokenTree::Punct(a), TokenTree::Punct(b)] if a.as_char() == ':' && b.as_char() == ':');
    tokens
        .iter()
        .enumerate()
        .find_map(|(at, token)| match token {
            TokenTree::Group(group) => path_starting_with(name, group.stream()),
            TokenTree::Ident(ident)
                if ident == name
                    && matches!(
                        tokens.get(at + 3),
                        Some(TokenTree::Ident(_) | TokenTree::Group(_))
                    )
                    && is_separator(&tokens[at + 1..at + 3])
                    && !is_separator(&tokens[at.saturating_sub(2)..at]) =>
            {
                Some(ident.clone())
            }
            _ => None,
        })
}
