//! Makes a name mean another item than a glob, an outer scope or the standard library gives it.

use super::tree::{Form, Marking, ScopeId};
use super::{Binding, Generator};

/// An item that takes the name of another.
pub struct Hider {
    /// Where the item is to be defined.
    pub definition: Binding,
    /// The name that it takes.
    pub binding: Binding,
    /// For reports.
    pub place: String,
}

impl Generator {
    /// Hides a device item from `user`. One with impls cannot stand in a block, where no path leads.
    pub(super) fn hide(
        &mut self,
        user: ScopeId,
        hidden: &Binding,
        has_impls: bool,
        marking: Marking,
    ) -> Hider {
        let module = self.tree.module(user);
        let mut scope = self.random.pick(&self.tree.lexical(user));
        let is_unfit = scope == hidden.scope
            || self.tree[scope].form == Form::Body
                && (marking == Marking::Device || self.random.one_in(2));
        if is_unfit && module != hidden.scope {
            scope = module;
        }
        if scope == hidden.scope || is_unfit && module == hidden.scope || self.random.one_in(3) {
            scope = self.new_relay(user, hidden);
        }
        let is_relay = !self.tree.lexical(user).contains(&scope);
        let prefix = if is_relay { self.visibility(scope, hidden.audience) } else { String::new() };
        let outer = self.tree.module(scope);
        if outer != hidden.scope {
            let path = self.path(outer, hidden.scope);
            self.add_import(outer, format!("{prefix}use {path}::*;"));
            self.tree[outer].taken.insert(hidden.name.clone());
        }
        let place = match self.tree[scope].form {
            Form::Body => "a function",
            Form::Block | Form::Report => "a block",
            _ if self.tree.root(scope) != self.tree.root(user) => "the library",
            _ if is_relay => "a re-exporting module",
            _ => "the user's module",
        };
        let binding = Binding { scope, ..hidden.clone() };
        let is_block = !self.tree[scope].form.is_module();
        let (definition, how) = self.supply(&binding, &prefix, !(is_block && has_impls), is_block);
        Hider { definition, binding, place: format!("{how} in {place}") }
    }

    /// Hides a standard name from `user`.
    pub(super) fn shadow(&mut self, user: ScopeId, name: &str) -> Hider {
        let scopes = self.tree.lexical(user).into_iter();
        let scopes = Vec::from_iter(scopes.filter(|&it| self.tree[it].form != Form::Body));
        let binding =
            Binding { scope: self.random.pick(&scopes), name: name.into(), audience: None };
        let (definition, how) = self.supply(&binding, "", true, true);
        let place = if self.tree[binding.scope].form.is_module() { "module" } else { "block" };
        Hider { definition, binding, place: format!("{how} in a {place}") }
    }

    /// Chooses where the item of a binding is defined, imports it from there, and says how.
    fn supply(
        &mut self,
        binding: &Binding,
        prefix: &str,
        may_define: bool,
        may_glob: bool,
    ) -> (Binding, &'static str) {
        let (scope, form) = (binding.scope, self.tree[binding.scope].form);
        self.tree[scope].taken.insert(binding.name.clone());
        if may_define && form != Form::Body && !self.random.one_in(3) {
            return (binding.clone(), "defined");
        }
        let source = self.new_module(binding.audience.unwrap_or(self.tree.root(scope)));
        let (tail, how) = match may_glob && !self.random.one_in(3) {
            true => ("*", "by a glob"),
            false => (binding.name.as_str(), "imported"),
        };
        let path = self.path(scope, source);
        self.add_import(scope, format!("{prefix}use {path}::{tail};"));
        (Binding { scope: source, ..binding.clone() }, how)
    }
}
