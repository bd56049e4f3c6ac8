//! `#[derive(Enum)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Result};

use crate::names::{self, local};

pub fn expand(item: &DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    let Data::Enum(data) = &item.data else {
        return Err(Error::new_spanned(
            name,
            "only an enum can be an Enum: for a struct, derive Record",
        ));
    };
    if data.variants.is_empty() {
        return Err(Error::new_spanned(
            name,
            "an Enum needs at least one variant",
        ));
    }
    if let Some(variant) = data
        .variants
        .iter()
        .find(|variant| !matches!(variant.fields, Fields::Unit))
    {
        let message =
            "a ClickHouse Enum holds no data: put it in a Record, beside an Enum for the kind";
        return Err(Error::new_spanned(&variant.fields, message));
    }
    names::refuse_rename(&item.attrs)?;
    let labels = data
        .variants
        .iter()
        .map(|variant| names::of_member(&variant.ident, &variant.attrs));
    let labels: Vec<_> = labels.collect::<Result<_>>()?;
    names::refuse_repeats(&labels)?;
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();

    let (sdk, private) = (
        quote!(::clickhouse_udf_sdk),
        quote!(::clickhouse_udf_sdk::__private),
    );
    let [streams, row, value] = ["streams", "row", "value"].map(local);
    let unknown = format!("{name} has no variant with the value {{}}");
    Ok(quote! {
        #[automatically_derived]
        impl<'__block> #sdk::Argument<'__block> for #name {
            type Sql = Self;
            const TYPE: #private::Type = <Self as #sdk::Output>::TYPE;

            fn from_sql(#value: Self) -> ::std::result::Result<Self, #sdk::Error> {
                ::std::result::Result::Ok(#value)
            }

            #[inline]
            fn read_sql(
                #streams: &mut [#private::Stream<'__block>],
                #row: usize,
            ) -> ::std::result::Result<Self, #sdk::Error> {
                match #private::read_enum::<Self>(#streams, #row) {
                    #(#value if #value == #name::#variants as i64 => ::std::result::Result::Ok(#name::#variants),)*
                    #value => ::std::result::Result::Err(#sdk::Error::new(::std::format_args!(#unknown, #value))),
                }
            }
        }

        #[automatically_derived]
        impl #sdk::Output for #name {
            type Sql = Self;
            const TYPE: #private::Type = #private::Type::Enum(&[#((#labels, #name::#variants as i64)),*]);

            fn to_sql(&self) -> ::std::result::Result<impl ::std::borrow::Borrow<Self>, #sdk::Error> {
                ::std::result::Result::Ok(self)
            }

            #[inline]
            fn write_sql(&self, #streams: &mut [::std::vec::Vec<u8>]) -> ::std::result::Result<(), #sdk::Error> {
                let #value = match self { #(#name::#variants => #name::#variants as i64,)* };
                #private::write_enum::<Self>(#value, #streams);
                ::std::result::Result::Ok(())
            }
        }
    })
}
