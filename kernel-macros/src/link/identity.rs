//! Registers device items and their uses, so that a kernel's first launch can tell that each name means the
//! item that it was linked to. `kernel_runtime`'s `linkage` says why.
//!
//! A generic item, a trait or a constant has no sure identity at run time. It has a twin name instead, which any glob brings
//! along with its own, and rustc compares the two. An import by name leaves the twin behind, so another crate's item is
//! also compared with the one at its home.
//!
//! A trait's twin stands in a module, its *holder*. Were the glob to bring the twin itself, the trait would stay in scope
//! where another item hides it.

use std::collections::BTreeSet;

use kernel_compiler::front::link::{
    Request, Unit, UnitId, UnitKind, is_at_home, is_importable, register,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::Visibility;

use super::name::Answer;
use crate::source;

fn identity(kind: UnitKind, path: &TokenStream) -> Option<TokenStream> {
    let private = quote!(::kernel_runtime::__private);
    match kind {
        UnitKind::Function => Some(quote!(#private::Identity::of_function(&#path))),
        UnitKind::Type => Some(quote!(#private::Identity::of_type::<#path>())),
        UnitKind::Constant => {
            Some(quote!({ use #private::Identify as _; (&#private::Constant(&#path)).identity() }))
        }
        UnitKind::GenericFunction | UnitKind::Trait | UnitKind::Other => None,
    }
}

/// Whether that tells an item of this kind from every other.
pub fn is_sure(kind: UnitKind) -> bool {
    matches!(kind, UnitKind::Function | UnitKind::Type)
}

fn twin(unit: UnitId, span: Span) -> Ident {
    format_ident!("__HiddenByAnItemThatIsNotDevice_{:x}", unit.0, span = span)
}

fn holder(unit: UnitId, span: Span) -> Ident {
    format_ident!("__hidden_by_an_item_that_is_not_device_{:x}", unit.0, span = span)
}

/// Registers a device item.
pub fn define(unit: &Unit, name: &Ident) -> Option<TokenStream> {
    let identity = identity(unit.kind, &quote!(#name))?;
    Some(register(
        quote!(Defines),
        unit.id,
        quote!(#[inline] fn identity() -> ::kernel_runtime::__private::Identity { #identity }),
    ))
}

/// Gives a twin name to an item of a module. If its macro may hide a glob's, a path to it would be ambiguous, and it
/// is imported by way of another glob.
pub fn define_twin(
    unit: &Unit,
    name: &Ident,
    visibility: &Visibility,
    may_hide: bool,
) -> TokenStream {
    let twin = twin(unit.id, Span::call_site());
    let module = if may_hide {
        format_ident!("__device_mirror_{:x}", unit.id.0)
    } else {
        format_ident!("self")
    };
    let mirror = may_hide.then(|| {
        quote! {
            #[allow(unused_imports, unreachable_pub, clippy::wildcard_imports)]
            mod #module { pub use super::*; }
        }
    });
    let definition = match unit.kind {
        UnitKind::Trait => {
            let (holder, inner) = (holder(unit.id, Span::call_site()), from_child(visibility));
            let module = may_hide.then(|| quote!(#module::));
            quote!(#visibility mod #holder { #inner use super::#module #name as #twin; })
        }
        _ => quote!(#visibility use #module::#name as #twin;),
    };
    quote! {
        #mirror
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub, deprecated)]
        #definition
    }
}

/// A visibility as a module inside this one writes it.
fn from_child(visibility: &Visibility) -> TokenStream {
    match visibility {
        Visibility::Inherited => quote!(pub(super)),
        Visibility::Restricted(syn::VisRestricted { path, .. })
            if matches!(&*path.segments[0].ident.to_string(), "self" | "super") =>
        {
            let modules = path.segments.iter().filter(|it| it.ident != "self");
            quote!(pub(in super #(::#modules)*))
        }
        _ => quote!(#visibility),
    }
}

/// An import is ambiguous if a glob and an outer scope give its name to different items. Where no glob
/// brought the twin, none brought the item, and so nothing hides it there.
fn compare_with_twin(path: TokenStream, request: &Request, answer: &Answer) -> Option<TokenStream> {
    let (mut module, globs) = (syn::parse2::<syn::Path>(path.clone()).ok()?, &request.globs);
    module.segments.pop();
    module.segments.pop_punct();
    // A module has to be renamed, or a name that its own glob brings could hide it.
    let (rename, module) =
        match module.segments.last().map(|last| last.ident.to_string()).as_deref() {
            None => (None, quote!(self)),
            Some("self" | "super" | "crate" | "$crate") => (None, quote!(#module)),
            Some(_) => (Some(quote!(use #module as __module;)), quote!(__module)),
        };
    let twin = twin(answer.unit, request.ident.span());
    let mut comparison = quote!(use #twin as _;);
    if answer.kind == UnitKind::Trait {
        // With no holder the import finds only a function, and leaves the empty module in sight.
        let holder = holder(answer.unit, Span::call_site());
        let opened = quote!({ use #holder as __holder; { use __holder::*; #comparison } });
        comparison = quote!({ mod __holder {} use ::core::mem::drop as #holder; #opened });
    }
    Some(quote! {
        #[allow(unused_imports, deprecated, clippy::all, clippy::pedantic)]
        const _: () = { #(use #globs::*;)* use #path as #twin; #rename { #(use #globs::*;)* use #module::*; #comparison } };
    })
}

/// Registers the check of a package's paths, each given with the item that answered to it.
pub fn check(package: UnitId, uses: &[(&Request, Answer)]) -> TokenStream {
    let (mut checks, mut twins) = (TokenStream::new(), TokenStream::new());
    for (request, answer) in uses {
        let (Request { key, prefix, ident, globs, through, .. }, id) = (request, answer.unit.0);
        let seen = identity(answer.kind, &quote!(#prefix #ident));
        if let Some(seen) = &seen {
            let defined = quote!(<::kernel_runtime::__private::Registry as ::kernel_runtime::__private::Defines<#id, _>>::identity());
            checks.extend(quote!(if #defined != { #(use #globs::*;)* #seen } { return ::core::option::Option::Some(#key); }));
        }
        let is_importable = !request.hides_glob && (!prefix.is_empty() || is_importable(key));
        // A path through modules that are out of sight may be private, so it is the last resort.
        let is_last_resort = request.is_doubtful && seen.is_none() && answer.has_twin;
        let through = through.clone().filter(|_| is_last_resort || !request.is_doubtful);
        if answer.has_twin {
            let paths = is_importable.then(|| quote!(#prefix #ident)).into_iter().chain(through);
            twins.extend(paths.filter_map(|path| compare_with_twin(path, request, answer)));
        }
        if !answer.home.is_empty() && is_importable && answer.package.krate != source::crate_id() {
            let root = &answer.package.root;
            twins.extend(is_at_home(root, &answer.home, request));
        }
        if is_last_resort || answer.is_contested && answer.package.krate != source::crate_id() {
            twins.extend(demand_twin(request, answer));
        }
    }
    let method = quote!(#[inline] fn mislinked() -> ::core::option::Option<&'static ::core::primitive::str> { #checks ::core::option::Option::None });
    twins.extend(register(quote!(Names), package, method));
    twins
}

/// A module may hide the item, and we cannot see whether the path leads through that one. So the twin must
/// have come along.
fn demand_twin(request: &Request, answer: &Answer) -> TokenStream {
    let Request { prefix, ident, through, globs, .. } = request;
    let twin = match answer.kind {
        UnitKind::Trait => holder(answer.unit, ident.span()),
        _ => twin(answer.unit, ident.span()),
    };
    let mut path: syn::Path = syn::parse2(through.clone().unwrap_or(quote!(#prefix #ident)))
        .unwrap_or(twin.clone().into());
    path.segments.last_mut().into_iter().for_each(|last| last.ident = twin.clone());
    quote!(#[allow(unused_imports)] const _: () = { #(use #globs::*;)* use #path as _; };)
}

/// The checks of all that a kernel reaches, as a list of functions.
pub fn checks(units: &[Unit]) -> TokenStream {
    let checked = units.iter().filter(|unit| unit.is_checked);
    let packages = BTreeSet::from_iter(checked.map(|unit| unit.id.package().0)).into_iter();
    quote!(&[#(<::kernel_runtime::__private::Registry as ::kernel_runtime::__private::Names<#packages, _>>::mislinked),*])
}
