//! Puts a `macro_rules!` where a call finds it.

use super::Generator;
use super::tree::{Form, Item, Marking, ScopeId};
use crate::crates::scenarios::first_word;

impl Generator {
    /// Defines a scenario's own macro, from its name and its rules.
    pub(super) fn device_macro(&mut self, user: ScopeId, definition: &str) {
        let (module, (name, rules)) = (self.tree.module(user), first_word(definition));
        let scope = match self.random.below(3) {
            0 => {
                let tail = self.random.pick(&[name, "*"]);
                self.exporting_module(module, name, tail, Marking::Device)
            }
            _ => self.textual_scope(module, Marking::Device),
        };
        self.define_macro(scope, name, rules, Marking::Device);
    }

    /// Defines a macro that may hide another of its name, and says how.
    pub(super) fn rival_macro(
        &mut self,
        user: ScopeId,
        definition: &str,
        marking: Marking,
    ) -> &str {
        let (module, (name, rules)) = (self.tree.module(user), first_word(definition));
        let is_standard = !name.contains(char::is_numeric);
        if is_standard && self.random.one_in(3) {
            let own = self.fresh("other");
            let scope = self.exporting_module(module, &own, &format!("{own} as {name}"), marking);
            self.define_macro(scope, &own, rules, marking);
            return "imported";
        }
        let scope = match self.tree[user].parent {
            Some(block) if !self.tree[block].form.is_module() && self.random.one_in(2) => block,
            _ => self.textual_scope(module, marking),
        };
        self.define_macro(scope, name, rules, marking);
        "defined"
    }

    fn define_macro(&mut self, scope: ScopeId, name: &str, rules: &str, marking: Marking) {
        let text = format!("macro_rules! {name} {rules}");
        self.tree[scope].macros.push(Item { text, marking });
    }

    /// A scope whose macros `module` sees without an import.
    fn textual_scope(&mut self, module: ScopeId, marking: Marking) -> ScopeId {
        let tree = &self.tree;
        let fits = |&it: &ScopeId| marking == Marking::Device || tree[it].form != Form::Device;
        let scope = self.random.pick(&Vec::from_iter(tree.outwards(module).filter(fits)));
        if tree[scope].form == Form::Device || !self.random.one_in(3) {
            return scope;
        }
        let name = self.fresh("macros");
        self.tree.add(Some(scope), name, Form::MacroUse)
    }

    /// A new module that exports the macro of a name, from which `user` imports `tail`.
    fn exporting_module(&mut self, user: ScopeId, name: &str, tail: &str, of: Marking) -> ScopeId {
        let root = self.tree.root(user);
        let module = match of {
            Marking::Device => self.new_module(root),
            Marking::Plain => {
                let name = self.fresh("macros");
                self.tree.add(Some(root), name, Form::File)
            }
        };
        self.add_import(module, format!("pub(crate) use {name};"));
        let path = self.path(user, module);
        self.add_import(user, format!("use {path}::{tail};"));
        module
    }
}
