//! Turns scopes into files.

use super::tree::{BINARY, Form, Item, LIBRARY, Marking, ScopeId, Tree};
use crate::crates::program::File;

pub fn files(tree: &Tree) -> Vec<File> {
    let mut printer = Printer { tree, files: Vec::new() };
    for (root, directory) in [(BINARY, "binary"), (LIBRARY, "library")] {
        printer.declaration(root, directory);
    }
    let library = format!("library/{}/mod.rs", tree[LIBRARY].name);
    printer.files.retain(|file| !(file.path == library && file.text.is_empty()));
    printer.files.reverse();
    printer.files
}

struct Printer<'a> {
    tree: &'a Tree,
    files: Vec<File>,
}

impl Printer<'_> {
    /// The lines that stand for a scope in its parent, whose modules' files are in `directory`.
    fn declaration(&mut self, id: ScopeId, directory: &str) -> Vec<String> {
        let (scope, name) = (&self.tree[id], &self.tree[id].name);
        let own = format!("{directory}/{name}");
        let contents = self.contents(id, &own);
        let is_in_device = scope.parent.is_some_and(|it| self.tree[it].form == Form::Device);
        let (open, close) = match scope.form {
            Form::File | Form::Directory => {
                let path = own + if scope.form == Form::File { ".rs" } else { "/mod.rs" };
                let text = contents.into_iter().map(|line| line + "\n").collect();
                self.files.push(File { path, text });
                return vec![format!("pub mod {name};")];
            }
            Form::Device if !is_in_device => (format!("#[device] pub mod {name} {{"), "}"),
            Form::Device | Form::Inline => (format!("pub mod {name} {{"), "}"),
            Form::MacroUse => (format!("#[macro_use] mod {name} {{"), "}"),
            Form::Block => ("const _: () = {".into(), "};"),
            Form::Report => ("pub fn report() {".into(), "}"),
            Form::Body => return Vec::new(),
        };
        let indented = contents.iter().map(|line| format!("    {line}"));
        [open].into_iter().chain(indented).chain([close.into()]).collect()
    }

    fn contents(&mut self, id: ScopeId, directory: &str) -> Vec<String> {
        let (tree, scope) = (self.tree, &self.tree[id]);
        let item = |item: &Item| match item.marking {
            Marking::Device if scope.form != Form::Device => format!("#[device] {}", item.text),
            _ => item.text.clone(),
        };
        let (mut early, mut late) = (Vec::new(), Vec::new());
        for child in tree.ids().filter(|&child| tree[child].parent == Some(id)) {
            let lines = if tree[child].form == Form::MacroUse { &mut early } else { &mut late };
            lines.extend(self.declaration(child, directory));
        }
        let mut lines = early;
        lines.extend(scope.macros.iter().map(item));
        lines.extend(scope.imports.iter().cloned());
        lines.extend(scope.items.iter().map(item));
        lines.extend(late);
        let has_attribute =
            |line: &String| line.contains("#[device]") || line.contains("#[kernel]");
        if scope.form.is_module() && lines.iter().any(has_attribute) {
            lines.insert(0, "use kernel_runtime::prelude::*;".into());
        }
        lines
    }
}
