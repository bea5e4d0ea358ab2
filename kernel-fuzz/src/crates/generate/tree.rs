//! The scopes of a program, and the paths between them.

use std::collections::BTreeSet;
use std::iter;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, PartialEq)]
pub struct ScopeId(usize);

/// The program's module in each crate.
pub const LIBRARY: ScopeId = ScopeId(0);
pub const BINARY: ScopeId = ScopeId(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// A module in `name.rs`.
    File,
    /// A module in `name/mod.rs`.
    Directory,
    Inline,
    /// `#[device] mod`, or a module inside one.
    Device,
    /// `#[macro_use] mod`, which stands before its parent's items.
    MacroUse,
    /// `const _: () = { .. };`.
    Block,
    /// The body of the host function `report`.
    Report,
    /// The body of a device function. It has imports alone, which go into that function's text.
    Body,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Marking {
    Device,
    Plain,
}

pub struct Item {
    pub text: String,
    pub marking: Marking,
}

pub struct Scope {
    pub name: String,
    pub form: Form,
    pub parent: Option<ScopeId>,
    /// They come first, so they are in scope in all the rest.
    pub macros: Vec<Item>,
    pub imports: Vec<String>,
    pub items: Vec<Item>,
    /// The names that mean something here already.
    pub taken: BTreeSet<String>,
}

pub struct Tree(Vec<Scope>);

impl Form {
    pub fn is_module(self) -> bool {
        !matches!(self, Form::Block | Form::Report | Form::Body)
    }
}

impl Tree {
    pub fn new(seed: u64) -> Tree {
        let mut tree = Tree(Vec::new());
        for _ in [LIBRARY, BINARY] {
            tree.add(None, format!("p{seed}"), Form::Directory);
        }
        tree
    }

    pub fn add(&mut self, parent: Option<ScopeId>, name: String, form: Form) -> ScopeId {
        let (macros, imports, items, taken) = Default::default();
        self.0.push(Scope { name, form, parent, macros, imports, items, taken });
        ScopeId(self.0.len() - 1)
    }

    pub fn ids(&self) -> impl Iterator<Item = ScopeId> {
        (0..self.0.len()).map(ScopeId)
    }

    /// A scope, and those around it.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    pub fn is_within(&self, scope: ScopeId, outer: ScopeId) -> bool {
        self.outwards(scope).any(|it| it == outer)
    }

    pub fn root(&self, scope: ScopeId) -> ScopeId {
        if self.is_within(scope, LIBRARY) { LIBRARY } else { BINARY }
    }

    /// The scopes whose names are seen from one: the blocks around it, and last their module.
    pub fn lexical(&self, scope: ScopeId) -> Vec<ScopeId> {
        let blocks = self.outwards(scope).take_while(|&it| !self[it].form.is_module()).count();
        self.outwards(scope).take(blocks + 1).collect()
    }

    pub fn module(&self, scope: ScopeId) -> ScopeId {
        self.outwards(scope).find(|&it| self[it].form.is_module()).expect("a root is a module")
    }

    pub fn absolute_path(&self, from: ScopeId, to: ScopeId) -> String {
        let krate = if self.root(from) == self.root(to) { "crate" } else { "library" };
        self.descend(krate.into(), None, to)
    }

    /// A path that starts with `self` or `super`, if the two are in one crate.
    pub fn relative_path(&self, from: ScopeId, to: ScopeId) -> Option<String> {
        let mut around = self.outwards(self.module(from)).enumerate();
        let (steps, shared) = around.find(|&(_, outer)| self.is_within(to, outer))?;
        let start = if steps == 0 { "self".into() } else { vec!["super"; steps].join("::") };
        Some(self.descend(start, Some(shared), to))
    }

    fn descend(&self, start: String, from: Option<ScopeId>, to: ScopeId) -> String {
        let steps = Vec::from_iter(self.outwards(to).take_while(|&it| Some(it) != from));
        steps.iter().rfold(start, |path, &step| path + "::" + &self[step].name)
    }
}

impl Index<ScopeId> for Tree {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.0[id.0]
    }
}

impl IndexMut<ScopeId> for Tree {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.0[id.0]
    }
}
