//! What the crate's files suggest of the scopes around a package, which its attribute cannot see.
//!
//! A suggestion that a path is host code can only lead to an error. rustc confirms each of the others.

use super::UnitId;

/// Paths are given as text.
pub trait Surroundings {
    /// As [`Unit::modules`](super::Unit::modules), or none.
    fn modules(&self) -> Vec<UnitId>;
    /// Where a path in the package's scope leads.
    fn lead(&self, path: &str, is_value: bool) -> Lead;
    /// The names that the crate's device traits with a member may have.
    fn traits_with(&self, member: &str) -> Vec<String>;
    /// The imports that may bring something which is not the crate's own.
    fn imported(&self) -> Option<&Imported>;
    /// Whether the name of a standard macro means another.
    fn hides_macro(&self, name: &str) -> bool;
}

/// What a path's item is.
#[derive(Clone)]
pub enum Lead {
    /// One of the crate's device items.
    Device {
        /// As it is declared.
        name: String,
        /// If it can be found.
        package: Option<UnitId>,
        /// Whether the first segment is the module's own name, and a glob there may have it too.
        hides_glob: bool,
    },
    /// An item without the attribute, at this file and line.
    Plain(String),
    /// A kernel.
    Kernel,
    /// A module.
    Module,
    /// The first `used` segments mean what another path does: one into another crate, or one to a variant or to
    /// what a macro writes.
    Elsewhere {
        /// How many.
        used: usize,
        /// That path.
        path: String,
    },
    /// Nothing of that name is written or imported there.
    Missing,
    /// It cannot be told.
    Unknown,
}

/// See [`Surroundings::imported`].
#[derive(Default)]
pub struct Imported {
    /// The capitalised names that lead into other crates, each with its path.
    pub named: Vec<(String, String)>,
    /// `use path as _`.
    pub unnamed: Vec<String>,
    /// The globs of enums, and of other crates' modules.
    pub globs: Vec<String>,
}

/// The surroundings of a package that is in none of the files.
pub struct Unseen;

impl Surroundings for Unseen {
    fn modules(&self) -> Vec<UnitId> {
        Vec::new()
    }

    fn lead(&self, _: &str, _: bool) -> Lead {
        Lead::Unknown
    }

    fn traits_with(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn imported(&self) -> Option<&Imported> {
        None
    }

    fn hides_macro(&self, _: &str) -> bool {
        false
    }
}
