//! Chooses modules, and puts items there.

use super::Generator;
use super::tree::{Form, Item, LIBRARY, Marking, ScopeId};

impl Generator {
    /// A module, old or new, that is `outer` or inside it.
    pub(super) fn somewhere(&mut self, outer: ScopeId) -> ScopeId {
        if self.random.one_in(3) { self.new_module(outer) } else { self.old_module(outer) }
    }

    /// The same, but seldom a device module, where only a macro can write a plain item.
    pub(super) fn somewhere_for(&mut self, outer: ScopeId, marking: Marking) -> ScopeId {
        let module = self.somewhere(outer);
        if marking == Marking::Device || self.random.one_in(4) {
            return module;
        }
        let mut around = self.tree.outwards(module).filter(|&it| self.tree.is_within(it, outer));
        around.find(|&it| self.tree[it].form != Form::Device).unwrap_or(module)
    }

    fn old_module(&mut self, outer: ScopeId) -> ScopeId {
        let tree = &self.tree;
        let is_open = |id: ScopeId| tree[id].form.is_module() && tree[id].form != Form::MacroUse;
        let modules = tree.ids().filter(|&id| is_open(id) && tree.is_within(id, outer));
        self.random.pick(&Vec::from_iter(modules))
    }

    pub(super) fn new_module(&mut self, outer: ScopeId) -> ScopeId {
        let parent = if self.random.one_in(2) { outer } else { self.old_module(outer) };
        let forms =
            [Form::File, Form::File, Form::Directory, Form::Inline, Form::Device, Form::Device];
        let form = match self.tree[parent].form {
            Form::Device => Form::Device,
            _ => self.random.pick(&forms),
        };
        let name = self.fresh("m");
        self.tree.add(Some(parent), name, form)
    }

    /// The root of a crate that `user` can name: its own, or the library.
    pub(super) fn crate_for(&mut self, user: ScopeId) -> ScopeId {
        self.random.pick(&[self.tree.root(user), LIBRARY])
    }

    /// Adds an item. A macro writes some plain ones, and all those in device modules.
    pub(super) fn put(&mut self, scope: ScopeId, text: String, marking: Marking) {
        let is_by_macro = marking == Marking::Plain
            && (self.tree[scope].form == Form::Device || self.random.one_in(6));
        let text = if is_by_macro { self.macro_that_writes(scope, &text) } else { text };
        let items = &mut self.tree[scope].items;
        items.insert(self.random.between(0, items.len()), Item { text, marking });
    }

    /// Defines a plain macro, and gives the call of it that makes an item.
    fn macro_that_writes(&mut self, scope: ScopeId, item: &str) -> String {
        let name = self.fresh("write");
        let (rule, call) = match self.random.one_in(2) {
            true => (format!("() => {{ {item} }}"), format!("{name}!();")),
            false => ("($($it:item)*) => { $($it)* }".into(), format!("{name}! {{ {item} }}")),
        };
        let (root, text) = (self.tree.root(scope), format!("macro_rules! {name} {{ {rule}; }}"));
        self.tree[root].macros.push(Item { text, marking: Marking::Plain });
        call
    }
}
