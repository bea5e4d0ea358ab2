//! Renames variables and labels, so that the compiler's plain lookup by name finds what hygiene does.
//!
//! A use means the nearest binding of the same name and context. On the way out past the definition of the macro
//! that wrote it, it takes the context that it had there. Each binding of its name that it passes is renamed.
//! All other words get their own spelling back, since items, fields, methods and generics have no hygiene.

use std::collections::HashSet;

use kernel_compiler::front::{is_path_pattern, item_ident, renamed};
use proc_macro2::Ident;
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Stmt, UseTree};

use super::arguments::Arguments;
use super::hygiene::{self, Context, Contexts, MacroId};
use super::stash::Stash;

/// What stands in a block where a macro was defined, until [`rename`] removes it.
pub fn definition_marker(MacroId(id): MacroId) -> Stmt {
    syn::parse_quote!(__definition! { #id })
}

fn marked_definition(stmt: &Stmt) -> Option<MacroId> {
    match stmt {
        Stmt::Macro(marker) if marker.mac.path.is_ident("__definition") => {
            marker.mac.parse_body::<syn::LitInt>().ok()?.base10_parse().ok().map(MacroId)
        }
        _ => None,
    }
}

pub fn rename(item: &mut Item, stash: &Stash, contexts: &Contexts) {
    let mut renamer = Renamer {
        stash,
        contexts,
        scope: Vec::new(),
        pattern: Pattern { start: 0, is_refutable: false },
        bindings: 0,
        in_the_way: HashSet::new(),
        is_writing: false,
    };
    renamer.visit_item_mut(item);
    (renamer.bindings, renamer.is_writing) = (0, true);
    renamer.visit_item_mut(item);
}

struct Renamer<'a> {
    stash: &'a Stash,
    contexts: &'a Contexts,
    /// Innermost last.
    scope: Vec<Entry>,
    pattern: Pattern,
    /// How many have been met. Each is known by its number.
    bindings: usize,
    in_the_way: HashSet<usize>,
    /// The first walk finds the bindings that are in the way, and the second writes the names.
    is_writing: bool,
}

/// The pattern or the list of parameters being visited.
#[derive(Clone, Copy)]
struct Pattern {
    /// Where its variables start in the scope.
    start: usize,
    is_refutable: bool,
}

enum Entry {
    Binding(Word, usize),
    Definition(MacroId),
    /// An item or an import of a block, which hides the variables outside that.
    Item(String),
}

struct Word {
    /// Without `r#`, and with the quote of a label.
    name: String,
    ident: Ident,
    context: Context,
}

impl Word {
    fn binds(&self, ident: &Ident, context: Context) -> bool {
        self.context == context && !hygiene::are_kept_apart(&self.ident, ident)
    }
}

impl Renamer<'_> {
    fn word(&self, prefix: &str, ident: &Ident) -> Word {
        let (ident, context) = self.stash.word(ident);
        Word {
            name: format!("{prefix}{}", ident.to_string().trim_start_matches("r#")),
            ident,
            context,
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let outer = self.scope.len();
        visit(self);
        self.scope.truncate(outer);
    }

    fn in_pattern(&mut self, is_refutable: bool, visit: impl FnOnce(&mut Self)) {
        let inner = Pattern { start: self.scope.len(), is_refutable };
        let outer = std::mem::replace(&mut self.pattern, inner);
        visit(self);
        self.pattern = outer;
    }

    fn bind(&mut self, prefix: &str, ident: &mut Ident, siblings: usize) {
        let (word, binding) = (self.word(prefix, ident), self.bindings);
        for entry in &self.scope[siblings..] {
            match entry {
                // The same variable in another alternative.
                &Entry::Binding(ref other, same)
                    if other.name == word.name && other.binds(&word.ident, word.context) =>
                {
                    return self.write(ident, Some(same));
                }
                _ => {}
            }
        }
        let is_namesake =
            |entry: &Entry| matches!(entry, Entry::Binding(other, _) if other.name == word.name);
        if self.scope[siblings..].iter().any(is_namesake) {
            self.in_the_way.insert(binding);
        }
        self.bindings += 1;
        self.scope.push(Entry::Binding(word, binding));
        self.write(ident, Some(binding));
    }

    fn mention(&mut self, prefix: &str, ident: &mut Ident) {
        let (mut word, mut found) = (self.word(prefix, ident), None);
        for entry in self.scope.iter().rev() {
            match entry {
                Entry::Binding(other, binding) if other.name == word.name => {
                    if other.binds(&word.ident, word.context) {
                        found = Some(*binding);
                        break;
                    }
                    self.in_the_way.insert(*binding);
                }
                Entry::Definition(id)
                    if let Some(mark) = self.contexts.mark(word.context)
                        && mark.definition == *id =>
                {
                    word.context = mark.parent
                }
                Entry::Item(name) if *name == word.name => break,
                _ => {}
            }
        }
        self.write(ident, found);
    }

    fn write(&self, ident: &mut Ident, binding: Option<usize>) {
        if self.is_writing {
            let written = self.stash.word(ident).0;
            *ident = match binding.filter(|binding| self.in_the_way.contains(binding)) {
                Some(binding) => renamed(&written, binding),
                None => written,
            };
        }
    }

    fn bind_label(&mut self, label: &mut Option<syn::Label>) {
        if let Some(label) = label {
            self.bind("'", &mut label.name.ident, self.scope.len());
        }
    }

    fn declare_item(&mut self, ident: &Ident) {
        self.scope.push(Entry::Item(self.stash.word(ident).0.unraw().to_string()));
    }

    fn declare_imports(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.declare_imports(&path.tree),
            UseTree::Name(name) => self.declare_item(&name.ident),
            UseTree::Rename(rename) => self.declare_item(&rename.rename),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.declare_imports(tree)),
            UseTree::Glob(_) => {}
        }
    }
}

impl VisitMut for Renamer<'_> {
    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        self.write(ident, None);
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        let outer = std::mem::take(&mut self.scope);
        visit_mut::visit_item_mut(self, item);
        self.scope = outer;
    }

    fn visit_impl_item_mut(&mut self, item: &mut syn::ImplItem) {
        self.scoped(|this| visit_mut::visit_impl_item_mut(this, item));
    }

    fn visit_trait_item_mut(&mut self, item: &mut syn::TraitItem) {
        self.scoped(|this| visit_mut::visit_trait_item_mut(this, item));
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        self.in_pattern(false, |this| visit_mut::visit_signature_mut(this, signature));
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let outer = self.scope.len();
        for stmt in &block.stmts {
            match stmt {
                Stmt::Item(Item::Use(import)) => self.declare_imports(&import.tree),
                Stmt::Item(item @ (Item::Fn(_) | Item::Const(_) | Item::Static(_))) => {
                    item_ident(item).into_iter().for_each(|ident| self.declare_item(ident))
                }
                Stmt::Item(Item::Struct(item)) if item.semi_token.is_some() => {
                    self.declare_item(&item.ident)
                }
                _ => {}
            }
        }
        block.stmts.retain_mut(|stmt| {
            let definition = marked_definition(stmt);
            self.scope.extend(definition.map(Entry::Definition));
            self.visit_stmt_mut(stmt);
            definition.is_none() || !self.is_writing
        });
        self.scope.truncate(outer);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        let is_refutable = local.init.as_ref().is_some_and(|init| init.diverge.is_some());
        self.in_pattern(is_refutable, |this| this.visit_pat_mut(&mut local.pat));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| this.in_pattern(true, |this| visit_mut::visit_arm_mut(this, arm)));
    }

    fn visit_pat_or_mut(&mut self, pat: &mut syn::PatOr) {
        let outer = std::mem::replace(&mut self.pattern.is_refutable, true);
        visit_mut::visit_pat_or_mut(self, pat);
        self.pattern.is_refutable = outer;
    }

    fn visit_pat_ident_mut(&mut self, pat: &mut syn::PatIdent) {
        let written = syn::PatIdent { ident: self.stash.word(&pat.ident).0, ..pat.clone() };
        match is_path_pattern(&written, self.pattern.is_refutable) {
            true => self.visit_ident_mut(&mut pat.ident),
            false => self.bind("", &mut pat.ident, self.pattern.start),
        }
        pat.subpat.iter_mut().for_each(|(_, sub)| self.visit_pat_mut(sub));
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Path(path) if path.qself.is_none() && path.path.get_ident().is_some() => {
                self.mention("", &mut path.path.segments[0].ident)
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.in_pattern(true, |this| this.visit_pat_mut(&mut test.pat));
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, other)| self.visit_expr_mut(other));
            }
            Expr::ForLoop(repeat) => self.scoped(|this| {
                this.visit_expr_mut(&mut repeat.expr);
                this.in_pattern(false, |this| this.visit_pat_mut(&mut repeat.pat));
                this.bind_label(&mut repeat.label);
                this.visit_block_mut(&mut repeat.body);
            }),
            Expr::While(repeat) => self.scoped(|this| {
                this.bind_label(&mut repeat.label);
                this.visit_expr_mut(&mut repeat.cond);
                this.visit_block_mut(&mut repeat.body);
            }),
            Expr::Loop(syn::ExprLoop { label, body: block, .. })
            | Expr::Block(syn::ExprBlock { label, block, .. }) => self.scoped(|this| {
                this.bind_label(label);
                this.visit_block_mut(block);
            }),
            Expr::Break(jump) => {
                jump.label.iter_mut().for_each(|label| self.mention("'", &mut label.ident));
                jump.expr.iter_mut().for_each(|value| self.visit_expr_mut(value));
            }
            Expr::Continue(jump) => {
                jump.label.iter_mut().for_each(|label| self.mention("'", &mut label.ident))
            }
            Expr::Closure(closure) => self.scoped(|this| {
                this.in_pattern(false, |this| visit_mut::visit_expr_closure_mut(this, closure))
            }),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    /// In `Point { x }` the variable may be renamed, and the field is not.
    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_pat_mut(self, field);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if let Some(Ok(mut arguments)) = Arguments::of(call) {
            arguments.visit(self);
            call.tokens = arguments.into_tokens();
        }
    }
}
