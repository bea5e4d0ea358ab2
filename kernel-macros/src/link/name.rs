//! The macro that stands beside a device item under its name, so that `use` brings it along.

use kernel_compiler::front::link::{Unit, UnitId, UnitKind};
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Visibility;
use syn::ext::IdentExt;

use super::chain;
use super::walk::Package;
use super::wire::{self, Wire};

/// The key of a chain that asks what names mean.
pub const KEY: &str = "__device_name";

/// Names that rustc's own macros and attributes have. A device item of such a name exports its macro under
/// another, which `use` does not bring along.
const RESERVED: &[&str] = &[
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "allow",
    "assert",
    "assert_eq",
    "assert_ne",
    "bench",
    "cfg",
    "cfg_attr",
    "cold",
    "column",
    "concat",
    "coverage",
    "dbg",
    "debug_assert",
    "deny",
    "deprecated",
    "derive",
    "device",
    "doc",
    "env",
    "eprint",
    "eprintln",
    "expect",
    "feature",
    "file",
    "forbid",
    "format",
    "format_args",
    "ignore",
    "include",
    "inline",
    "kernel",
    "lang",
    "line",
    "link",
    "linkage",
    "marker",
    "matches",
    "naked",
    "optimize",
    "panic",
    "path",
    "print",
    "println",
    "repr",
    "sanitize",
    "stable",
    "stringify",
    "test",
    "todo",
    "try",
    "unimplemented",
    "unreachable",
    "unstable",
    "used",
    "vec",
    "warn",
    "write",
    "writeln",
];

/// The name under which an item's macro is exported.
pub fn macro_name(item: &Ident) -> Ident {
    match RESERVED.contains(&item.unraw().to_string().as_str()) {
        true => format_ident!("__write_the_full_path_of_{}", item, span = item.span()),
        false => item.clone(),
    }
}

/// What such a macro adds to a chain.
pub struct Answer {
    pub unit: UnitId,
    pub kind: UnitKind,
    /// See [`identity`](super::identity).
    pub has_twin: bool,
    pub package: Package,
}

wire::by_fields!(Answer { unit, kind, has_twin, package });

/// Defines the macro for a unit.
pub fn define(name: &Ident, visibility: &Visibility, unit: &Unit, has_twin: bool) -> TokenStream {
    // Under another crate's macro, only the user's own tokens make `$crate` mean the user's crate.
    let root = quote_spanned!(name.span()=> $crate);
    let package = Package { id: unit.id.package(), krate: unit.krate, root };
    let answer = Answer { unit: unit.id, kind: unit.kind, has_twin, package }.write();
    let own = format_ident!("__device_{}_{:x}", name.unraw(), unit.id.0);
    let rule = chain::rule(quote!($key:tt), quote!($key), answer.into());
    let id = unit.id.0;
    let confirmation = (unit.kind == UnitKind::Trait).then(|| quote!((#id) => {};));
    chain::define(&own, &macro_name(name), visibility.to_token_stream(), quote!(#rule #confirmation))
}
