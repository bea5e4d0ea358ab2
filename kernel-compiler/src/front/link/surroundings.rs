//! What the crate's files suggest of the scopes around a package, which its attribute cannot see.
//!
//! A suggestion that a path is host code can only lead to an error. rustc confirms the others, but for that of a trait
//! which is imported without a name.

use super::{UnitId, UnitKind};

/// Paths are given as text.
pub trait Surroundings {
    /// As [`Unit::modules`](super::Unit::modules), or none.
    fn modules(&self) -> Vec<UnitId>;
    /// What is added to the package's id for the item that it declares under a name. That is at least `0x8000`.
    fn number(&self, name: &str, is_value: bool) -> Option<u16>;
    /// Where a path in the package's scope leads.
    fn lead(&self, path: &str, is_value: bool) -> Lead;
    /// Whether a path leads to one of the crate's device enums, with a variant of this name.
    fn has_variant(&self, path: &str, name: &str) -> bool;
    /// The names that the crate's device traits with a member may have.
    fn traits_with(&self, member: &str) -> Vec<String>;
    /// The imports that may bring something which is not the crate's own.
    fn imported(&self) -> Option<&Imported>;
    /// Whether the name of a standard macro or derive means another.
    fn hides_macro(&self, name: &str) -> bool;
}

/// What a path's item is.
#[derive(Clone)]
pub enum Lead {
    /// One of the crate's device items.
    Device {
        /// How many segments name it.
        used: usize,
        /// The path to it in the last module on the way that has it by a glob.
        through: Option<String>,
        /// Whether the first segment should be imported from the module, since a prelude or a crate may have its
        /// name, or the item's is reserved.
        is_in_module: bool,
        /// Which it is, if that is known and the path may not lead to its macro.
        sure: Option<Sure>,
        /// Whether the path goes through a name that may hide a glob's, which makes an import of it ambiguous.
        hides_glob: bool,
        /// Whether its macro does without its name, as for a [reserved](super::is_reserved) one.
        is_reserved: bool,
    },
    /// An item without the attribute, at this file and line.
    Plain(String),
    /// A kernel.
    Kernel,
    /// A module.
    Module,
    /// The first `used` segments mean what another path does: one into another crate, or one to a variant.
    Elsewhere {
        /// How many.
        used: usize,
        /// That path.
        path: String,
        /// Whether an import on the way takes only a type, as `use Enum::{self}` does.
        loses_macro: bool,
    },
    /// What this other path means, where a `cfg` or a macro may hide a device item.
    Through(String),
    /// The same, in a module of this name to which no path leads from here.
    Contested(String),
    /// It cannot be told, and a plain item of that name may hide a glob's on the way. With the path past its imports.
    Doubtful(Option<String>),
    /// Nothing of that name is written or imported there.
    Missing,
    /// It cannot be told.
    Unknown,
}

/// A device item that is linked without a question, and confirmed afterwards.
#[derive(Clone)]
pub struct Sure {
    /// Its id.
    pub unit: UnitId,
    /// `Other` if that is not known.
    pub kind: UnitKind,
    /// The shortest way to it, if that is another path and the package may write it.
    pub home: Option<String>,
    /// Whether the path's first segment is found in the package's module, and not in a block.
    pub is_member: bool,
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

    fn number(&self, _: &str, _: bool) -> Option<u16> {
        None
    }

    fn lead(&self, _: &str, _: bool) -> Lead {
        Lead::Unknown
    }

    fn has_variant(&self, _: &str, _: &str) -> bool {
        false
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
