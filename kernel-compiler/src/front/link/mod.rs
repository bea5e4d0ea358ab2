//! What an item needs from outside itself.
//!
//! A macro sees only its own item, so each `#[device]` item exports a macro of its name that carries
//! its source and that of all it reaches. This module says which of those macros to call, and what
//! rustc must confirm. `kernel-macros` makes the calls.

mod gather;
mod guard;
mod module;

use proc_macro2::{Group, TokenStream};
use quote::ToTokens;

pub use self::module::{Export, Plan, plan};
use super::syntax::scope::Path;

/// The macro in a `#[device] mod` that carries its impls, for `use that_mod as _`.
pub const IMPLS: &str = "__device_impls";

/// Tells one item from every other in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitId(pub u64);

/// An item as it travels.
#[derive(Clone)]
pub struct Unit {
    /// Its identity.
    pub id: UnitId,
    /// In braces: the `use` declarations of its module, then the item.
    pub source: Group,
    /// The item that each path leaving this one names.
    pub links: Vec<(String, UnitId)>,
}

/// A path to an item that is not in sight.
#[derive(Clone)]
pub struct Request {
    path: Path,
    /// If the path is taken to be the library's unless a device item answers to it, code that fails
    /// to compile if that is wrong.
    pub guess: Option<TokenStream>,
}

impl Request {
    /// The path, as [`Unit::links`] has it.
    pub fn key(&self) -> String {
        self.path.text()
    }

    /// The item's name, on the user's token.
    pub fn ident(&self) -> &syn::Ident {
        &self.path.last().ident
    }

    /// The path up to the name, with its `::`.
    pub fn prefix(&self) -> TokenStream {
        let (global, modules) = (
            self.path.global.then(<syn::Token![::]>::default),
            &self.path.segments[..self.path.segments.len() - 1],
        );
        let modules = modules.iter().map(|segment| segment.ident.to_token_stream());
        quote::quote!(#global #(#modules ::)*)
    }

    /// Whether the path is a lone name.
    pub fn is_bare(&self) -> bool {
        self.path.segments.len() == 1
    }
}
