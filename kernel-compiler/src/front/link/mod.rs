//! What an item needs from outside itself.
//!
//! A macro sees only its own item, so each `#[device]` item exports a macro of its name that carries
//! its source and that of all it reaches. This module says which of those macros to call, and what
//! rustc must confirm. `kernel-macros` makes the calls.

pub(super) mod decoy;
mod gather;
mod guard;
mod module;
mod nest;

use proc_macro2::{Group, TokenStream};
use quote::ToTokens;

pub use self::module::{Export, Plan, plan};
pub use self::nest::Nest;
use super::library::names::Position;
use super::syntax::scope::Path;
use super::syntax::{anonymous_params, is_capitalised};

/// The macro in a `#[device] mod` that carries its impls, for `use that_mod as _`.
pub const IMPLS: &str = "__device_impls";

/// The name of a function whose body names the instance of a generic kernel that is to be compiled.
pub const INSTANCE: &str = "__instance";

/// Tells one item from every other in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitId(pub u64);

impl UnitId {
    /// The id of the first item of its module. The low bits count a module's items.
    pub fn module(self) -> UnitId {
        UnitId(self.0 & !0xffff)
    }
}

/// An item as it travels.
#[derive(Clone)]
pub struct Unit {
    /// Its identity.
    pub id: UnitId,
    /// In braces: the `use` declarations of its module, then the item.
    pub source: Group,
    /// The item that each path leaving this one names.
    pub links: Vec<(String, UnitId)>,
    /// What can be told without parsing it.
    pub kind: UnitKind,
    /// The id under which its module's links are checked at run time, if it has any.
    pub checked_by: Option<UnitId>,
    /// An id that all the items of its crate share.
    pub krate: UnitId,
}

/// A kind of item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnitKind {
    /// A function without generic arguments.
    Function,
    /// A function with them.
    GenericFunction,
    /// A constant.
    Constant,
    /// A struct, enum or alias without generic arguments.
    Type,
    /// Anything else.
    Other,
}

impl UnitKind {
    /// Every kind.
    pub const ALL: [UnitKind; 5] =
        [Self::Function, Self::GenericFunction, Self::Constant, Self::Type, Self::Other];

    fn of(item: &syn::Item) -> UnitKind {
        use syn::{Item, ItemEnum, ItemStruct, ItemType};
        let is_plain =
            |generics: &syn::Generics| generics.lifetimes().count() == generics.params.len();
        match item {
            Item::Fn(item)
                if is_plain(&item.sig.generics) && anonymous_params(&item.sig).is_empty() =>
            {
                UnitKind::Function
            }
            Item::Fn(_) => UnitKind::GenericFunction,
            Item::Const(_) => UnitKind::Constant,
            Item::Static(item) if matches!(item.mutability, syn::StaticMutability::None) => {
                UnitKind::Constant
            }
            Item::Struct(ItemStruct { generics, .. })
            | Item::Enum(ItemEnum { generics, .. })
            | Item::Type(ItemType { generics, .. })
                if is_plain(generics) =>
            {
                UnitKind::Type
            }
            _ => UnitKind::Other,
        }
    }
}

/// A path to an item that is not in sight.
#[derive(Clone)]
pub struct Request {
    /// From where the request is made.
    path: Path,
    /// The path as [`Unit::links`] has it, which is as its own module wrote it.
    pub key: String,
    /// That module.
    pub module: UnitId,
    position: Position,
    /// If the path is taken to be the library's unless a device item answers to it, code that fails
    /// to compile if that is wrong.
    pub guess: Option<TokenStream>,
    /// The same for a name that is glam's if nothing answers to it, and so has to be asked.
    pub last_resort: Option<TokenStream>,
}

impl Request {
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

    /// Whether the path looks like a variable or a function, and nothing more.
    pub fn is_bare_value(&self) -> bool {
        self.is_bare()
            && self.position == Position::Value
            && self.guess.is_none()
            && !is_capitalised(self.path.name(0))
    }

    /// Whether the path is a lone name.
    pub fn is_bare(&self) -> bool {
        self.path.segments.len() == 1
    }
}
