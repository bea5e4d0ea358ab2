//! The names that a module or a block is written to have.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use kernel_compiler::front::link::{Imported, UnitKind};

use super::resolve::Target;
use super::{Index, Place};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeId(pub usize);

impl ScopeId {
    pub const ROOT: ScopeId = ScopeId(0);
}

#[derive(Default)]
pub struct Scope {
    pub kind: ScopeKind,
    /// A module's.
    pub name: String,
    /// The scope that it is written in.
    pub parent: Option<ScopeId>,
    pub names: BTreeMap<String, Vec<Binding>>,
    /// How many device items those have.
    pub device_items: usize,
    /// Each with what it leads to, once that is known.
    pub globs: Vec<(Import, OnceLock<Target>)>,
    /// `use path as _`.
    pub unnamed: Vec<Import>,
    /// The words in the calls of macros that we have not expanded. Any may be the name of an item.
    pub macro_words: BTreeSet<String>,
    /// Whether a macro may write an item of any other name.
    pub is_open: bool,
    /// A module's lone device items that no `cfg` and no other macro can remove.
    pub certain: Vec<Place>,
    pub imports_itself: OnceLock<bool>,
    pub imported: OnceLock<Imported>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ScopeKind {
    Module,
    #[default]
    Block,
    /// The braces of an impl or a trait.
    Members,
}

pub struct Binding {
    pub place: Place,
    pub visibility: Visibility,
    /// Whether a `cfg` or a macro may remove or change it.
    pub is_doubtful: bool,
    pub kind: BindingKind,
}

pub enum BindingKind {
    Item(Item),
    Module(ScopeId),
    Import {
        path: Vec<String>,
        /// Whether it ends in `self`.
        is_type_only: bool,
    },
    /// A `macro_rules!` that is exported.
    Macro,
}

pub struct Item {
    pub namespace: Namespace,
    pub mark: Mark,
    /// `Other` where its tokens do not tell.
    pub kind: UnitKind,
    /// Whether its attribute needs an import.
    pub has_bare_mark: bool,
    /// For a device item, how many its scope had before it. Host code does not count, so that editing that changes no id.
    pub number: Option<usize>,
    /// An enum's.
    pub variants: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Plain,
    /// Of the package at this place.
    Device(Place),
    Kernel,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Namespace {
    Type,
    Value,
    /// A type or a value, as a capitalised name may be.
    Either,
    Macro,
}

impl Namespace {
    pub fn overlaps(self, other: Namespace) -> bool {
        match (self, other) {
            (Namespace::Macro, _) | (_, Namespace::Macro) => self == other,
            _ => self == other || self == Namespace::Either || other == Namespace::Either,
        }
    }
}

/// An import that binds no name.
pub struct Import {
    /// It starts with an empty segment if it starts with `::`.
    pub path: Vec<String>,
    pub visibility: Visibility,
    pub is_doubtful: bool,
}

/// Where a name can be used.
#[derive(Clone, Copy, Default)]
pub struct Visibility {
    /// A module.
    pub within: ScopeId,
    /// Whether other crates can too.
    pub is_public: bool,
}

impl std::ops::Index<ScopeId> for Index {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }
}

impl Index {
    /// A scope, and then those that it is written in.
    pub(super) fn ancestors(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// The modules among those.
    pub(super) fn modules(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        self.ancestors(scope).filter(|&scope| self[scope].kind == ScopeKind::Module)
    }

    pub(super) fn all_modules(&self) -> impl Iterator<Item = ScopeId> {
        (0..self.scopes.len()).map(ScopeId).filter(|&scope| self[scope].kind == ScopeKind::Module)
    }

    /// The scopes in which a bare name is sought, as far as the module.
    pub(super) fn lexical(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        let blocks = self.ancestors(scope).take_while(|&it| self[it].kind != ScopeKind::Module);
        blocks.filter(|&it| self[it].kind == ScopeKind::Block).chain(self.modules(scope).take(1))
    }

    pub(super) fn sees(&self, viewer: ScopeId, visibility: Visibility) -> bool {
        visibility.within == ScopeId::ROOT
            || self.ancestors(viewer).any(|scope| scope == visibility.within)
    }

    /// The innermost module around two scopes. It sees just what both do, and a glob passes on only what it sees.
    pub(super) fn around_both(&self, one: ScopeId, other: ScopeId) -> ScopeId {
        self.modules(one)
            .find(|&it| self.modules(other).any(|other| other == it))
            .unwrap_or_default()
    }

    /// The bindings of a module's name, in the scope that declares it.
    pub(super) fn namesakes(&self, module: ScopeId) -> &[Binding] {
        let parent = self[module].parent.map(|parent| &self[parent].names);
        parent.and_then(|names| names.get(&self[module].name)).map_or(&[], |bindings| bindings)
    }

    pub(super) fn bind(&mut self, scope: ScopeId, name: &str, binding: Binding) {
        self.binders.entry(name.into()).or_default().push(scope);
        let is_counted = matches!(binding.kind, BindingKind::Item(Item { number: Some(_), .. }));
        self.scopes[scope.0].device_items += usize::from(is_counted);
        self.scopes[scope.0].names.entry(name.into()).or_default().push(binding);
    }
}
