//! The ways in which one scope can reach a name of another.

use super::tree::{Form, ScopeId};
use super::{Binding, Generator};

#[derive(Clone, Copy, PartialEq)]
enum Import {
    Named,
    Renamed,
    Glob,
    /// `as _`.
    Unnamed,
}

impl Generator {
    /// A path by which `user` means the binding.
    pub(super) fn refer(&mut self, user: ScopeId, binding: &Binding) -> String {
        if self.tree.lexical(user).contains(&binding.scope) {
            return binding.name.clone();
        }
        let binding = &self.relayed(user, binding);
        match self.random.below(8) {
            0 => format!("{}::{}", self.path(user, binding.scope), binding.name),
            1 => {
                let (path, alias) = (self.path(user, binding.scope), self.fresh("alias"));
                let scope = self.random.pick(&self.tree.lexical(user));
                let path = self.absolute_if_keyword(user, binding.scope, path);
                self.add_import(scope, format!("use {path} as {alias};"));
                format!("{alias}::{}", binding.name)
            }
            _ => self.import(user, binding, &[Import::Named, Import::Renamed, Import::Glob]),
        }
    }

    /// Lets `user` call the methods of a trait.
    pub(super) fn bring_into_scope(&mut self, user: ScopeId, binding: &Binding) {
        if !self.tree.lexical(user).contains(&binding.scope) {
            let binding = &self.relayed(user, binding);
            let ways = [Import::Named, Import::Renamed, Import::Glob, Import::Unnamed];
            self.import(user, binding, &ways);
        }
    }

    /// A path to a module.
    pub(super) fn path(&mut self, from: ScopeId, to: ScopeId) -> String {
        let relative = self.tree.relative_path(from, to).filter(|_| self.random.one_in(2));
        relative.unwrap_or_else(|| self.tree.absolute_path(from, to))
    }

    /// A path that ends in `self` or `super` cannot be imported.
    fn absolute_if_keyword(&self, from: ScopeId, to: ScopeId, path: String) -> String {
        if self.tree.is_within(from, to) { self.tree.absolute_path(from, to) } else { path }
    }

    pub(super) fn add_import(&mut self, scope: ScopeId, import: String) {
        if !self.tree[scope].imports.contains(&import) {
            self.tree[scope].imports.push(import);
        }
    }

    /// What stands before an item or an import in `scope`, for its audience to see it.
    pub(super) fn visibility(&self, scope: ScopeId, audience: Option<ScopeId>) -> String {
        match audience {
            None => "pub ".into(),
            Some(module) if self.tree[module].parent.is_none() => "pub(crate) ".into(),
            Some(module) if module == scope => String::new(),
            Some(module) if self.tree[scope].parent == Some(module) => "pub(super) ".into(),
            Some(module) => format!("pub(in {}) ", self.tree.absolute_path(scope, module)),
        }
    }

    /// A new module that sees the binding, and that `user` can name.
    pub(super) fn new_relay(&mut self, user: ScopeId, binding: &Binding) -> ScopeId {
        let roots = [self.tree.root(user), self.tree.root(binding.scope)];
        let outer = binding.audience.unwrap_or_else(|| self.random.pick(&roots));
        self.new_module(outer)
    }

    /// The binding, or what some modules that re-export it make of it.
    fn relayed(&mut self, user: ScopeId, binding: &Binding) -> Binding {
        if !self.random.one_in(4) {
            return binding.clone();
        }
        let relay = self.new_relay(user, binding);
        let way = self.random.pick(&[Import::Named, Import::Renamed, Import::Glob, Import::Glob]);
        let name =
            self.write_import(relay, binding, way, &self.visibility(relay, binding.audience));
        self.relayed(user, &Binding { scope: relay, name, audience: binding.audience })
    }

    /// Imports into `user`, a block around it, its module, or that one's parent for `use super::*` to pass on.
    fn import(&mut self, user: ScopeId, binding: &Binding, ways: &[Import]) -> String {
        let (mut seen, module) = (self.tree.lexical(user), self.tree.module(user));
        let mut scope = if self.random.one_in(2) { module } else { self.random.pick(&seen) };
        let sees = |&it: &ScopeId| binding.audience.is_none_or(|to| self.tree.is_within(it, to));
        if let Some(parent) = self.tree[module].parent.filter(sees)
            && parent != binding.scope
            && self.random.one_in(5)
        {
            self.add_import(module, "use super::*;".into());
            seen.push(parent);
            scope = parent;
        }
        let is_taken = seen.iter().any(|&it| self.tree[it].taken.contains(&binding.name));
        let way = match self.random.pick(ways) {
            Import::Named | Import::Glob if is_taken => Import::Renamed,
            // The language has no globs of the user's modules in device functions.
            Import::Glob if self.tree[scope].form == Form::Body => Import::Named,
            way => way,
        };
        let name = self.write_import(scope, binding, way, "");
        self.tree[module].taken.insert(name.clone());
        name
    }

    /// Gives the name that the binding then has in `scope`.
    fn write_import(&mut self, scope: ScopeId, of: &Binding, way: Import, prefix: &str) -> String {
        let name = match way {
            Import::Named | Import::Glob => of.name.clone(),
            Import::Renamed => self.fresh(of.name.split(char::is_numeric).next().unwrap_or("")),
            Import::Unnamed => "_".into(),
        };
        let tail = match way {
            Import::Named if self.random.one_in(4) => format!("{{{name}}}"),
            Import::Named => name.clone(),
            Import::Glob => "*".into(),
            Import::Renamed | Import::Unnamed => format!("{} as {name}", of.name),
        };
        let path = self.path(scope, of.scope);
        self.add_import(scope, format!("{prefix}use {path}::{tail};"));
        self.tree[scope].taken.insert(name.clone());
        name
    }
}
