//! The macro by which a crate tells others the names of its device traits. A glob brings a trait into scope without
//! naming it, and only a crate's own files can be read.

use kernel_compiler::front::link::UnitId;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};

use super::chain::{self, Step};
use super::name;
use super::walk::Package;
use super::wire::{self, Wire};
use crate::discover::{self, Place};
use crate::source;

/// Each crate's has another name, or a module that passes on two crates by globs would get a warning.
fn macro_name(krate: &str) -> Ident {
    format_ident!("__device_traits_of_{krate}")
}

/// What a crate says of its traits.
pub struct Catalogue {
    /// Each member of a trait, and a name of that trait.
    pub names: Vec<(String, String)>,
    pub unnamed: Vec<Unnamed>,
}

/// A member of a trait that a module passes on with `pub use Trait as _`.
pub struct Unnamed {
    /// Its path after the crate's name, with `::` before each segment.
    pub module: String,
    pub member: String,
    pub unit: UnitId,
    pub package: Package,
}

wire::by_fields!(Catalogue { names, unnamed } Unnamed { module, member, unit, package });

/// Defines it, if the package at a place is the one to. `span` is that of one of the user's tokens.
pub fn define(place: Place, span: Span) -> Option<TokenStream> {
    let (index, krate, root) =
        (discover::index(), source::crate_id(), quote_spanned!(span=> $crate));
    let names = index.catalogue(place)?;
    let unnamed = index.unnamed_traits(place).into_iter().map(|(module, member, unit)| Unnamed {
        module,
        member,
        unit,
        package: Package { id: unit.package(), krate, root: root.clone() },
    });
    let entries = Catalogue { names, unnamed: unnamed.collect() };
    let name = macro_name(source::crate_name().unwrap_or_default());
    let rule = chain::rule(quote!($key:tt), quote!($key), entries.write().into());
    Some(quote! {
        #[macro_export]
        #[doc(hidden)]
        #[allow(non_local_definitions)]
        macro_rules! #name { #rule }
    })
}

/// Calls the macros of some crates, if they have one, and then takes a step. The code is a block.
pub fn ask(crates: &[String], id: UnitId, state: TokenTree) -> TokenStream {
    let names = Vec::from_iter(crates.iter().map(|krate| macro_name(krate)));
    let aliases: Vec<Ident> =
        (0..crates.len()).map(|position| format_ident!("__catalogue_{position}")).collect();
    let crates = crates.iter().map(|name| format_ident!("r#{name}"));
    let calls = aliases.iter().map(|alias| quote!(#alias)).collect();
    let calls = chain::call(calls, name::KEY, UnitId(id.0 + 0xffff), (Step::Ask, state));
    // The import of a type lets that of the name succeed without a macro.
    quote!({
        #(use ::kernel_runtime::__private::absent as #aliases;)*
        mod __crates { #(pub mod #aliases { pub use ::#crates::*; pub use ::core::ops::RangeFull as #names; })* }
        { #(use __crates::#aliases::#names as #aliases;)* { #calls } }
    })
}
