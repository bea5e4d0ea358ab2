//! Registers device items and their uses, so that a kernel's first launch can tell that each name means the
//! item that it was linked to. `kernel_runtime`'s `linkage` says why.

use kernel_compiler::front::link::{Unit, UnitId, UnitKind};
use proc_macro2::TokenStream;
use quote::quote;

fn identity(kind: UnitKind, path: &TokenStream) -> Option<TokenStream> {
    let private = quote!(::kernel_runtime::__private);
    match kind {
        UnitKind::Function => Some(quote!(#private::Identity::of_function(&#path))),
        UnitKind::Type => Some(quote!(#private::Identity::of_type::<#path>())),
        UnitKind::Constant => {
            Some(quote!({ use #private::Identify as _; (&#private::Constant(&#path)).identity() }))
        }
        UnitKind::GenericFunction | UnitKind::Other => None,
    }
}

fn register(registry_trait: TokenStream, id: UnitId, method: TokenStream) -> TokenStream {
    let id = id.0;
    quote! {
        #[allow(deprecated, unreachable_pub, unnameable_types, non_local_definitions, clippy::all, clippy::pedantic)]
        const _: () = {
            pub enum __Tag {}
            impl ::kernel_runtime::__private::#registry_trait<#id, __Tag> for ::kernel_runtime::__private::Registry {
                #[inline]
                #method
            }
        };
    }
}

/// Registers a device item.
pub fn define(unit: &Unit, name: &syn::Ident) -> Option<TokenStream> {
    let identity = identity(unit.kind, &quote!(#name))?;
    Some(register(
        quote!(Defines),
        unit.id,
        quote!(fn identity() -> ::kernel_runtime::__private::Identity { #identity }),
    ))
}

/// Registers the check of a module's paths, each given with its text and the item that answered to it.
pub fn check(module: UnitId, uses: &[(String, TokenStream, Unit)]) -> TokenStream {
    let checks = uses.iter().filter_map(|(text, path, unit)| {
        let (seen, id) = (identity(unit.kind, path)?, unit.id.0);
        let defined = quote!(<::kernel_runtime::__private::Registry as ::kernel_runtime::__private::Defines<#id, _>>::identity());
        Some(quote!(if #defined != #seen { return ::core::option::Option::Some(#text); }))
    });
    let method = quote!(fn mislinked() -> ::core::option::Option<&'static ::core::primitive::str> { #(#checks)* ::core::option::Option::None });
    register(quote!(Names), module, method)
}

/// The checks of all that a kernel reaches, as a list of functions.
pub fn checks(units: &[Unit]) -> TokenStream {
    let mut modules: Vec<u64> = units.iter().filter_map(|unit| Some(unit.checked_by?.0)).collect();
    modules.sort_unstable();
    modules.dedup();
    quote!(&[#(<::kernel_runtime::__private::Registry as ::kernel_runtime::__private::Names<#modules, _>>::mislinked),*])
}
