//! Keeps a macro's variables and labels apart from its caller's.
//!
//! Every lower-case word of a template is marked with the number of its expansion. Once all is expanded, a
//! mark stays only on a variable or label that the same expansion binds.

use std::collections::HashSet;

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use syn::visit_mut::{self, VisitMut};

const MARK: &str = "__in_macro_";

/// Words that syn or our compiler knows by their text.
fn is_special(ident: &Ident) -> bool {
    syn::parse2::<Ident>(TokenTree::from(ident.clone()).into()).is_err()
        || ident == "macro_rules"
        || ident == "raw"
        || ident == "union"
}

pub fn mark(ident: &Ident, expansion: usize) -> Ident {
    let name = ident.to_string();
    match name.starts_with(char::is_uppercase) || name.starts_with("r#") || is_special(ident) {
        true => ident.clone(),
        false => Ident::new(&format!("{name}{MARK}{expansion}"), ident.span()),
    }
}

/// A word as it was written, and the expansion that marked it last.
pub fn unmarked(ident: &Ident) -> (String, Option<usize>) {
    let name = ident.to_string();
    (
        name.split(MARK).next().unwrap_or_default().into(),
        name.rsplit_once(MARK).and_then(|parts| parts.1.parse().ok()),
    )
}

/// Source text as it was written.
pub fn without_marks(text: &str) -> String {
    let mut parts = text.split(MARK);
    let first = parts.next().into_iter();
    first.chain(parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()))).collect()
}

/// Removes the marks that no binding has.
pub struct Unmark<'a> {
    /// Variables and labels, with their marks.
    pub bound: &'a HashSet<String>,
    /// Each variable that lost its mark, and so means what it meant where the macro was defined.
    pub free: Vec<(Ident, usize)>,
}

impl Unmark<'_> {
    fn variable(&mut self, ident: &mut Ident) {
        if !self.bound.contains(&ident.to_string()) {
            let expansion = unmarked(ident).1;
            self.visit_ident_mut(ident);
            self.free.extend(expansion.map(|expansion| (ident.clone(), expansion)));
        }
    }

    /// The arguments of a standard macro.
    fn tokens(&mut self, tokens: TokenStream) -> TokenStream {
        let mut after_dot = false;
        let each = |mut token: TokenTree| {
            match &mut token {
                TokenTree::Ident(ident) if after_dot => self.visit_ident_mut(ident),
                TokenTree::Ident(ident) => self.variable(ident),
                TokenTree::Group(group) => {
                    *group = Group::new(group.delimiter(), self.tokens(group.stream()))
                }
                _ => {}
            }
            after_dot =
                !after_dot && matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '.');
            token
        };
        tokens.into_iter().map(each).collect()
    }
}

impl VisitMut for Unmark<'_> {
    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        if let (name, Some(_)) = unmarked(ident) {
            *ident = Ident::new(&name, ident.span());
        }
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        match expr.path.get_ident() {
            Some(_) if expr.qself.is_none() => self.variable(&mut expr.path.segments[0].ident),
            _ => visit_mut::visit_expr_path_mut(self, expr),
        }
    }

    fn visit_pat_ident_mut(&mut self, pat: &mut syn::PatIdent) {
        pat.subpat.iter_mut().for_each(|(_, sub)| self.visit_pat_mut(sub));
    }

    /// Lifetimes mean nothing to us, so only a label's mark matters.
    fn visit_lifetime_mut(&mut self, _: &mut syn::Lifetime) {}

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token.get_or_insert_default();
        visit_mut::visit_field_pat_mut(self, field);
    }

    fn visit_macro_mut(&mut self, mac: &mut syn::Macro) {
        self.visit_path_mut(&mut mac.path);
        mac.tokens = self.tokens(std::mem::take(&mut mac.tokens));
    }

    fn visit_meta_list_mut(&mut self, list: &mut syn::MetaList) {
        self.visit_path_mut(&mut list.path);
        list.tokens = self.tokens(std::mem::take(&mut list.tokens));
    }
}
