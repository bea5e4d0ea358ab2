//! Registers device items and their uses, so that a kernel's first launch can tell that each name means the
//! item that it was linked to. `kernel_runtime`'s `linkage` says why.
//!
//! A generic item or a trait has no identity at run time. It has a twin name instead, which any glob brings
//! along with its own, and rustc compares the two.

use kernel_compiler::front::link::{IMPLS, Unit, UnitId, UnitKind};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Visibility;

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

fn twin(unit: &Unit, span: Span) -> Ident {
    format_ident!("__HiddenByAnItemThatIsNotDevice_{:x}", unit.id.0, span = span)
}

/// Registers a device item.
pub fn define(unit: &Unit, name: &Ident) -> Option<TokenStream> {
    let identity = identity(unit.kind, &quote!(#name))?;
    Some(register(
        quote!(Defines),
        unit.id,
        quote!(fn identity() -> ::kernel_runtime::__private::Identity { #identity }),
    ))
}

/// Gives a twin name to an item that needs one. That takes an import, which rustc calls ambiguous if the item
/// hides another. So there is none for a lone type, which may hide a prelude's and has no path inside a function.
pub fn define_twin(
    unit: &Unit,
    name: &Ident,
    visibility: &Visibility,
    in_module: bool,
) -> Option<TokenStream> {
    let path = match unit.kind {
        _ if matches!(visibility, Visibility::Inherited) => return None,
        UnitKind::GenericFunction | UnitKind::Other if in_module => quote!(self::#name),
        UnitKind::GenericFunction => quote!(#name),
        _ => return None,
    };
    let twin = twin(unit, Span::call_site());
    Some(quote! {
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub, deprecated)]
        #visibility use #path as #twin;
    })
}

/// An import is ambiguous if a glob and an outer scope give its name to different items. Where no glob
/// brought the twin, none brought the item, and so nothing hides it.
fn compare_with_twin(path: &TokenStream, unit: &Unit) -> Option<TokenStream> {
    let mut module: syn::Path = syn::parse2(path.clone()).ok()?;
    let twin = twin(unit, module.segments.pop()?.value().ident.span());
    module.segments.pop_punct();
    // A module has to be renamed, or a name that its own glob brings could hide it.
    let (rename, module) =
        match module.segments.last().map(|last| last.ident.to_string()).as_deref() {
            None => (None, quote!(self)),
            Some("self" | "super" | "crate" | "$crate") => (None, quote!(#module)),
            Some(_) => (Some(quote!(use #module as __module;)), quote!(__module)),
        };
    Some(quote! {
        #[allow(unused_imports, deprecated, clippy::all, clippy::pedantic)]
        const _: () = { use #path as #twin; #rename { use #module::*; use #twin as _; } };
    })
}

/// Registers the check of a module's paths, each given with its text and the item that answered to it.
pub fn check(module: UnitId, uses: &[(String, TokenStream, Unit)]) -> TokenStream {
    let checks = uses.iter().filter_map(|(text, path, unit)| {
        let (seen, id) = (identity(unit.kind, path)?, unit.id.0);
        let defined = quote!(<::kernel_runtime::__private::Registry as ::kernel_runtime::__private::Defines<#id, _>>::identity());
        Some(quote!(if #defined != #seen { return ::core::option::Option::Some(#text); }))
    });
    let method = quote!(fn mislinked() -> ::core::option::Option<&'static ::core::primitive::str> { #(#checks)* ::core::option::Option::None });
    let twins = uses.iter().filter(|(_, path, unit)| {
        identity(unit.kind, path).is_none() && !path.to_string().ends_with(IMPLS)
    });
    let twins = twins.filter_map(|(_, path, unit)| compare_with_twin(path, unit));
    twins.chain([register(quote!(Names), module, method)]).collect()
}

/// The checks of all that a kernel reaches, as a list of functions.
pub fn checks(units: &[Unit]) -> TokenStream {
    let mut modules: Vec<u64> = units.iter().filter_map(|unit| Some(unit.checked_by?.0)).collect();
    modules.sort_unstable();
    modules.dedup();
    quote!(&[#(<::kernel_runtime::__private::Registry as ::kernel_runtime::__private::Names<#modules, _>>::mislinked),*])
}
