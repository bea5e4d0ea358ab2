//! The macro that stands beside a device item under its name, so that `use` brings it along.

use kernel_compiler::front::link::{Unit, UnitId, UnitKind, is_reserved};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Visibility;
use syn::ext::IdentExt;

use super::chain;
use super::edition::Edition;
use super::walk::Package;
use super::wire::{self, Wire};

/// The key of a chain that asks what names mean.
pub const KEY: &str = "__device_name";

/// The name under which an item's macro is exported.
pub fn macro_name(item: &Ident, is_reserved: bool) -> Ident {
    if is_reserved {
        format_ident!("__device_name_{}", item, span = item.span())
    } else {
        item.clone()
    }
}

/// What such a macro adds to a chain.
pub struct Answer {
    pub unit: UnitId,
    pub kind: UnitKind,
    /// See [`identity`](super::identity).
    pub has_twin: bool,
    /// Whether one of its crate's modules imports it by a glob and hides it.
    pub is_contested: bool,
    /// See [`Standing::home`].
    pub home: String,
    pub package: Package,
}

wire::by_fields!(Answer { unit, kind, has_twin, is_contested, home, package });

/// How an item stands among others of its name.
#[derive(Default)]
pub struct Standing {
    pub has_twin: bool,
    pub is_contested: bool,
    /// Whether its macro must do without that name.
    pub is_unnamed: bool,
    /// A path by which other crates can name it, after that of its crate. It is empty if none is needed or known.
    pub home: String,
}

/// Defines the macro for a unit.
pub fn define(
    name: &Ident,
    visibility: &Visibility,
    unit: &Unit,
    standing: Standing,
) -> TokenStream {
    let Standing { has_twin, is_contested, is_unnamed, home } = standing;
    // Under another crate's macro, only the user's own tokens make `$crate` mean the user's crate.
    let root = quote_spanned!(name.span()=> $crate);
    let package = Package { id: unit.id.package(), krate: unit.krate, root };
    let answer =
        Answer { unit: unit.id, kind: unit.kind, has_twin, is_contested, home, package }.write();
    let own = format_ident!("__device_{}_{:x}", name.unraw(), unit.id.0);
    let rule = chain::rule(quote!($key:tt), quote!($key), answer.into());
    let id = unit.id.0;
    let confirmation = (unit.kind == UnitKind::Trait).then(|| quote!((#id) => {};));
    chain::define(
        &own,
        &macro_name(name, is_unnamed || is_reserved(&name.unraw().to_string())),
        visibility.to_token_stream(),
        quote!(#rule #confirmation),
        Edition::ours(),
    )
}
