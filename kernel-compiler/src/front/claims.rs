//! What the check of a user's body took for granted, since code out of our sight could make it false.
//!
//! [`confirm`](super::confirm) has rustc assert each of these. No kernel compiles with a body for which it has not.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use syn::Ident;

use super::items::DefId;
use super::syntax::macros::Expansion;
use super::syntax::scope::Path;
use super::ty::{Mutability, Ty};

/// A node of a body's syntax, by its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site(*const ());

impl Site {
    /// Of no node.
    pub const NONE: Site = Site(std::ptr::null());

    pub fn of<T>(node: &T) -> Site {
        Site(std::ptr::from_ref(node).cast())
    }

    /// Where an expression is coerced. Its own address may be that of its first part.
    pub fn around(expr: &syn::Expr) -> Site {
        Site(Site::of(expr).0.wrapping_byte_add(1))
    }
}

#[derive(Default)]
pub struct Claims {
    /// In the order of checking.
    pub sites: Vec<(Site, Claim)>,
    pub absences: Vec<Absence>,
    /// Whether impls may have decided a type. A kernel may see more of them than the body's own crate has, and so
    /// claim less.
    pub has_choices: bool,
    /// These hold the sites inside each macro's call.
    pub expansions: FxHashMap<Site, Rc<Expansion>>,
    /// The items of each block, other than its imports.
    pub items: FxHashMap<Site, Vec<DefId>>,
}

/// What rustc makes of an expression.
pub enum Claim {
    /// The type that inference gives a literal or a bare `PI`.
    Literal(Ty),
    /// How a method is found.
    Method {
        /// Nothing takes `self` in these ways, nor in an earlier one at the same step.
        passed: Vec<Attempt>,
        chosen: Attempt,
        doubts: Vec<Doubt>,
    },
    /// How `Type::member` is found.
    Member(Vec<Doubt>),
    /// How a reference is coerced, to a type that an impl has decided. With no borrow, a function becomes a pointer.
    Coercion(Attempt),
}

/// A way to pass a receiver for `self`, or a reference for another.
#[derive(Hash)]
pub struct Attempt {
    pub derefs: usize,
    /// Whether an array then becomes a slice.
    pub unsizes: bool,
    pub borrow: Option<Mutability>,
    /// Those that the resulting type starts with.
    pub references: Vec<Mutability>,
}

/// Why rustc might pass over the member that we chose.
pub enum Doubt {
    /// Its trait cannot be seen to be in scope.
    Scope(DefId),
    /// It is an inherent one or a bound's that may be private, or whose impl has a bound that the solver takes on trust.
    Inherent,
    /// It is a function of a built-in type, and a module may have that type's name.
    Module,
    /// An impl of its trait has such a bound.
    Trait(Path),
    /// This type might have a member of its own, before that of the trait at this path. Bounds on its arguments keep it
    /// from being written elsewhere.
    Own(Ty, Path),
    /// Its trait, at this path, is in scope for this type only by an import without a name.
    Unnamed(Ty, Path),
}

/// Something that a type does not have.
pub struct Absence {
    pub ty: Ty,
    pub lacks: Lacked,
    /// Has the span of the code that depends on it.
    pub name: Ident,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lacked {
    /// An inherent member of the name.
    Member,
    /// An impl of the standard trait of the name, with any arguments.
    Impl,
    /// An impl in place of one that asks for the standard trait of the name, since the type has that trait.
    Rival,
    /// The rule of editions before 2021, by which a call passes over an array's own `into_iter`.
    OldRule,
    /// `#[no_implicit_prelude]`, which takes the prelude's traits out of scope.
    PreludeBan,
    /// A member of the name from another trait, in place of this one's, which is imported without a name.
    Namesake(DefId),
}

impl Claims {
    pub fn is_empty(&self) -> bool {
        self.sites.is_empty() && self.absences.is_empty() && !self.has_choices
    }

    pub fn types_mut(&mut self) -> impl Iterator<Item = &mut Ty> {
        let in_sites = self.sites.iter_mut().filter_map(|(_, claim)| match claim {
            Claim::Literal(ty) => Some(ty),
            Claim::Coercion(_) => None,
            Claim::Method { doubts, .. } | Claim::Member(doubts) => {
                doubts.iter_mut().find_map(|doubt| match doubt {
                    Doubt::Own(ty, _) => Some(ty),
                    _ => None,
                })
            }
        });
        in_sites.chain(self.absences.iter_mut().map(|absence| &mut absence.ty))
    }
}
