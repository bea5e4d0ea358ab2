//! Implements `Element` for `#[repr(C)]` structs.

use kernel_compiler::front::Repr;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Item, Member, parse_quote};

use crate::source;

/// The impl holds only if each field is an element, so a struct that is not one can still be device code.
pub fn implement(item: &Item) -> Option<TokenStream> {
    let Item::Struct(item) = item else { return None };
    if !Repr::of(&item.attrs).suits_element() || item.generics.lifetimes().next().is_some() {
        return None;
    }
    let element = quote!(::kernel_runtime::Element);
    let (name, members) = (&item.ident, item.fields.members().collect::<Vec<_>>());
    let types: Vec<_> = item.fields.iter().map(|field| &field.ty).collect();
    let spelt = name.unraw().to_string();
    let names = members.iter().map(|member| match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    });
    let mut generics = item.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    // With `for<..>`, a bound that is false makes the impl not apply, instead of being an error.
    bounds.extend(
        types.iter().map(|ty| -> syn::WherePredicate { parse_quote!(for<'any> #ty: #element) }),
    );
    bounds
        .push(parse_quote!(for<'any> Self: ::core::marker::Send + ::core::marker::Sync + 'static));
    let (params, args, bounds) = generics.split_for_impl();
    // rustc's errors would list the runtime's own structs, some by their twin names.
    let unlisted = (source::crate_name() == Some("kernel_runtime"))
        .then(|| quote!(#[diagnostic::do_not_recommend]));
    Some(quote! {
        #[automatically_derived]
        #unlisted
        #[allow(unused, clippy::undocumented_unsafe_blocks)]
        unsafe impl #params #element for #name #args #bounds {
            const __PLAIN: bool = #(<#types as #element>::__PLAIN &&)*
                ::core::mem::size_of::<Self>() == 0 #(+ ::core::mem::size_of::<#types>())*;

            #[inline]
            fn layout() -> ::kernel_runtime::signature::Layout {
                ::kernel_runtime::__private::struct_layout::<Self>(#spelt, &[
                    #((#names, ::core::mem::offset_of!(Self, #members), <#types as #element>::layout()),)*
                ])
            }

            #[inline]
            fn encode(&self, bytes: &mut [u8]) {
                #(#element::encode(&self.#members, &mut bytes[::core::mem::offset_of!(Self, #members)..]);)*
            }

            #[inline]
            fn decode(bytes: &[u8]) -> Self {
                Self { #(#members: #element::decode(&bytes[::core::mem::offset_of!(Self, #members)..]),)* }
            }
        }
    })
}
