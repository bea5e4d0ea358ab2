//! Writes `NameArgs`, which the host passes for a struct `Name` that holds slices or views.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::VisitMut;
use syn::{Fields, GenericParam, Item, ItemStruct, Lifetime};

use crate::discover::{self, Place};
use crate::parameter::{self, Passing, Position};
use crate::{element, instance};

/// The code has bounds that fail for a struct which a kernel cannot take, so that one can still be device code. A struct gets
/// none if the name is taken: among its `neighbours`, or around its place.
pub fn define(item: &Item, neighbours: &[Item], place: Option<Place>) -> Option<TokenStream> {
    let Item::Struct(original) = item else { return None };
    let lifetime = &original.generics.lifetimes().next()?.lifetime;
    let name = format_ident!("{}Args", original.ident.unraw());
    let is_taken =
        neighbours.iter().any(|it| kernel_compiler::front::item_ident(it) == Some(&name))
            || discover::index().binds(&name.to_string(), place);
    let is_self = Ident::new("Self", name.span());
    if is_taken
        || !original.fields.iter().any(|it| parameter::borrows(&it.ty))
        || mentions(original.to_token_stream(), &[&is_self])
    {
        return None;
    }

    // rustc cannot choose between two bounds that differ only in lifetimes, so the host's struct has one.
    let mut unified = original.clone();
    OneLifetime(Vec::from_iter(original.generics.lifetimes().map(|it| &it.lifetime)))
        .visit_item_struct_mut(&mut unified);
    let ItemStruct { vis, ident, fields, mut generics, .. } = unified;
    let others = instance::without_lifetimes(&generics).params;
    generics.params = [GenericParam::Lifetime(syn::LifetimeParam::new(lifetime.clone()))]
        .into_iter()
        .chain(others)
        .collect();
    let (params, args, own) = generics.split_for_impl();

    let passings = fields
        .iter()
        .zip(fields.members())
        .map(|(field, member)| Passing::of(&field.ty, &quote!(__args.#member), Position::Inside));
    let passings = Vec::from_iter(passings);
    let (own, types) =
        (own.iter().flat_map(|it| &it.predicates), generics.type_params().map(|it| &it.ident));
    let (bounded, bounds): (Vec<_>, Vec<_>) =
        passings.iter().flat_map(|it| it.bounds.clone()).unzip();
    let bounds = quote!(#(#own,)* #(#types: #lifetime,)* #(for<'any> #bounded: #bounds,)*);
    let members = fields.iter().zip(&passings).map(
        |(syn::Field { attrs, vis, ident, colon_token, .. }, Passing { host, .. })| {
            let docs = attrs.iter().filter(|attr| attr.path().is_ident("doc"));
            quote!(#(#docs)* #vis #ident #colon_token #host)
        },
    );
    let body = match fields {
        Fields::Named(_) => quote!(where #bounds { #(#members),* }),
        _ => quote!((#(#members),*) where #bounds;),
    };
    let (hosts, packs): (Vec<_>, Vec<_>) = passings.iter().map(|it| (&it.host, &it.pack)).unzip();
    let copies = quote!(#bounds #(for<'any> #hosts: ::core::marker::Copy,)*);
    let (all_params, all_args, all_bounds) = original.generics.split_for_impl();
    let all_bounds = all_bounds.iter().flat_map(|it| &it.predicates);
    let (doc, attrs) = (
        format!("What the host passes for a kernel's `{}`.", ident.unraw()),
        element::attributes(),
    );
    Some(quote! {
        #[doc = #doc]
        #[allow(dead_code, deprecated, missing_docs, missing_debug_implementations, private_bounds, private_interfaces)]
        #[allow(nonstandard_style, unreachable_pub, explicit_outlives_requirements, clippy::all, clippy::pedantic)]
        #vis struct #name #generics #body

        #attrs
        impl #params ::core::clone::Clone for #name #args where #copies {
            fn clone(&self) -> Self {
                *self
            }
        }

        #attrs
        impl #params ::core::marker::Copy for #name #args where #copies {}

        #attrs
        impl #all_params ::kernel_runtime::Parameter for #ident #all_args where #(#all_bounds,)* #bounds {
            type Args = #name #args;

            #[inline]
            fn __pass(__args: #name #args, __arguments: ::kernel_runtime::__private::Arguments) -> ::kernel_runtime::__private::Arguments {
                #(let __arguments = #packs;)*
                __arguments
            }
        }
    })
}

/// Whether some code has any of these words.
pub fn mentions(tokens: TokenStream, words: &[&Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => words.contains(&&ident),
        TokenTree::Group(group) => mentions(group.stream(), words),
        _ => false,
    })
}

/// Makes each of some lifetimes the first.
struct OneLifetime<'a>(Vec<&'a Lifetime>);

impl VisitMut for OneLifetime<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.contains(&&*lifetime) {
            lifetime.clone_from(self.0[0]);
        }
    }
}
