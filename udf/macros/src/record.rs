//! `#[derive(Record)]`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, LitStr, Result, parse_quote};

use crate::names::{self, local};

pub fn expand(item: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &item.data else {
        let message = "only a struct can be a Record: for an enum without fields, derive Enum";
        return Err(Error::new_spanned(&item.ident, message));
    };
    if data.fields.is_empty() {
        return Err(Error::new_spanned(
            &item.ident,
            "a Record needs at least one field",
        ));
    }
    names::refuse_rename(&item.attrs)?;
    let labels = labels(&data.fields)?;
    let members: Vec<_> = data.fields.members().collect();
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let indexes: Vec<_> = (0..types.len()).collect();

    let (sdk, private) = (
        quote!(::clickhouse_udf_sdk),
        quote!(::clickhouse_udf_sdk::__private),
    );
    let as_arguments: Vec<_> = indexes
        .iter()
        .map(|at| quote!(#private::ArgumentField<'__block, #at>))
        .collect();
    let as_outputs: Vec<_> = indexes
        .iter()
        .map(|at| quote!(#private::OutputField<#at>))
        .collect();
    let sql_type = |mappings: &[TokenStream]| match &data.fields {
        Fields::Unnamed(_) if types.len() == 1 => quote!(#(<#types as #mappings>::TYPE)*),
        Fields::Unnamed(_) => quote! {
            #private::Type::Tuple(&[#(#private::Field { name: "", sql_type: <#types as #mappings>::TYPE }),*])
        },
        _ => quote! {
            #private::Type::Tuple(&[#(#private::Field { name: #labels, sql_type: <#types as #mappings>::TYPE }),*])
        },
    };
    let (argument_type, output_type) = (sql_type(&as_arguments), sql_type(&as_outputs));

    let name = &item.ident;
    let (output_generics, type_generics, bounds) = item.generics.split_for_impl();
    let bounds: Vec<_> = bounds
        .iter()
        .flat_map(|bounds| &bounds.predicates)
        .collect();
    let mut argument_generics = item.generics.clone();
    argument_generics.params.insert(0, parse_quote!('__block));
    let (argument_generics, _, _) = argument_generics.split_for_impl();
    let [streams, row, value] = ["streams", "row", "value"].map(local);
    Ok(quote! {
        #[automatically_derived]
        impl #argument_generics #sdk::Argument<'__block> for #name #type_generics
        where #(#bounds,)* #(#types: #as_arguments,)*
        {
            type Sql = Self;
            const TYPE: #private::Type = #argument_type;

            fn from_sql(#value: Self) -> ::std::result::Result<Self, #sdk::Error> {
                ::std::result::Result::Ok(#value)
            }

            #[inline]
            fn read_sql(
                mut #streams: &mut [#private::Stream<'__block>],
                #row: usize,
            ) -> ::std::result::Result<Self, #sdk::Error> {
                ::std::result::Result::Ok(Self {
                    #(#members: <#types as #as_arguments>::read_sql(&mut #streams, #row, #labels)?,)*
                })
            }
        }

        // `for<..>` puts off the check of each bound until the record is used as a result.
        #[automatically_derived]
        impl #output_generics #sdk::Output for #name #type_generics
        where #(#bounds,)* #(for<'__later> #types: #as_outputs,)*
        {
            type Sql = Self;
            const TYPE: #private::Type = #output_type;

            fn to_sql(&self) -> ::std::result::Result<impl ::std::borrow::Borrow<Self>, #sdk::Error> {
                ::std::result::Result::Ok(self)
            }

            #[inline]
            fn write_sql(&self, mut #streams: &mut [::std::vec::Vec<u8>]) -> ::std::result::Result<(), #sdk::Error> {
                #(<#types as #as_outputs>::write_sql(&self.#members, &mut #streams, #labels)?;)*
                ::std::result::Result::Ok(())
            }
        }
    })
}

/// Each field's SQL name, or its position as SQL counts it.
fn labels(fields: &Fields) -> Result<Vec<LitStr>> {
    let labels = fields.iter().zip(1..).map(|(field, position): (_, usize)| {
        let Some(ident) = &field.ident else {
            names::refuse_rename(&field.attrs)?;
            return Ok(LitStr::new(&position.to_string(), Span::call_site()));
        };
        let name = names::of_member(ident, &field.attrs)?;
        if name.value().is_empty() || name.value() == "null" {
            let message =
                "ClickHouse refuses this name in a Tuple: set another with #[sql(name = \"...\")]";
            return Err(Error::new(name.span(), message));
        }
        Ok(name)
    });
    let labels: Vec<_> = labels.collect::<Result<_>>()?;
    names::refuse_repeats(&labels)?;
    Ok(labels)
}
