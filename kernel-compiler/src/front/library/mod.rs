//! The kernel library's table of contents, which the build script writes. `library/README.md` has the
//! rules that it relies on.
//!
//! Parsing the whole library would take seconds in a macro, so it is cut into items, members and bodies,
//! and each piece is parsed when a kernel first needs it.

#[cfg(all(test, feature = "glam"))]
mod coverage;
mod lang;
pub mod names;

use std::cmp::Ordering;

use kernel_ir::{Id, id};

pub use self::lang::{Lang, Method};

id! { pub struct EntryId }

// `enum Intrinsic`, with a variant for each function of the module `intrinsics`.
include!(concat!(env!("OUT_DIR"), "/intrinsic.rs"));

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A function or a constant.
    Value,
    Type,
    Trait,
    Impl,
}

/// An item of the library.
pub struct Entry {
    pub module: &'static str,
    pub kind: Kind,
    /// For an impl, its trait's name or nothing.
    pub name: &'static str,
    /// For an impl, its type: any references, then what is behind them.
    pub target: &'static [Target],
    pub public: bool,
    pub lang: Option<Lang>,
    pub intrinsic: Option<Intrinsic>,
    /// That of a trait or an impl leaves out its members.
    pub text: Text,
    pub members: &'static [Member],
    /// An enum's.
    pub variants: &'static [&'static str],
}

impl Entry {
    /// Whether a type or a function has parameters.
    pub fn is_generic(&self) -> bool {
        let (Text::Function { signature: text, .. } | Text::Whole(text)) = self.text;
        text.contains(&format!("{} <", self.name))
    }
}

/// What can be told of an impl's type without parsing it.
#[derive(Clone, Copy)]
pub enum Target {
    Shared,
    Mutable,
    /// An array or a slice.
    Sequence,
    Tuple,
    Named(&'static str),
    /// A parameter bounded by `Int`.
    Integer,
    /// A parameter bounded by `Ieee`.
    Float,
    Any,
}

pub struct Member {
    pub name: &'static str,
    pub is_type: bool,
    pub public: bool,
    pub text: Text,
}

/// The source of an item or a member.
#[derive(Clone, Copy)]
pub enum Text {
    /// Most functions are only looked at, and never inlined. `body` is empty if there is none.
    Function {
        signature: &'static str,
        body: &'static str,
        never_inline: bool,
    },
    Whole(&'static str),
}

pub struct Library {
    entries: &'static [Entry],
    modules: Index,
    named: Index,
    /// By trait.
    impls: Index,
    /// Traits and inherent impls, by the names of their members.
    owners: Index,
}

/// The positions of entries, in the order of some name.
type Index = &'static [(&'static str, &'static [u32])];

/// Unoptimised, this is several times quicker than the standard binary search.
fn find(index: Index, name: &str) -> Option<&'static [u32]> {
    let (mut low, mut high) = (0, index.len());
    while low < high {
        let middle = (low + high) / 2;
        match index[middle].0.cmp(name) {
            Ordering::Less => low = middle + 1,
            Ordering::Equal => return Some(index[middle].1),
            Ordering::Greater => high = middle,
        }
    }
    None
}

fn ids(index: Index, name: &str) -> impl Iterator<Item = EntryId> + use<> {
    find(index, name).unwrap_or_default().iter().map(|&at| EntryId::new(at as usize))
}

pub fn library() -> &'static Library {
    static LIBRARY: Library = include!(concat!(env!("OUT_DIR"), "/library.rs"));
    &LIBRARY
}

impl Library {
    pub fn entry(&self, id: EntryId) -> &'static Entry {
        &self.entries[id.index()]
    }

    #[cfg(test)]
    pub fn entries(&self) -> impl Iterator<Item = (EntryId, &'static Entry)> {
        self.entries.iter().enumerate().map(|(at, entry)| (EntryId::new(at), entry))
    }

    pub fn is_module(&self, path: &str) -> bool {
        find(self.modules, path).is_some()
    }

    pub fn item(&self, module: &str, name: &str) -> Option<EntryId> {
        ids(self.named, name).find(|&id| self.entry(id).module == module)
    }

    /// The type or trait that a bare name means in the library's own code.
    pub fn type_named(&self, name: &str) -> Option<EntryId> {
        ids(self.named, name).find(|&id| self.entry(id).kind != Kind::Value)
    }

    pub fn impls_of(&self, trait_name: &str) -> impl Iterator<Item = EntryId> {
        ids(self.impls, trait_name)
    }

    pub fn owners_of(&self, member: &str) -> impl Iterator<Item = EntryId> {
        ids(self.owners, member)
    }
}
