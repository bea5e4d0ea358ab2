//! Tells whether an item needs the expander at all. Most do not, and this is all that they pay.

use kernel_compiler::front::standard_name;
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};

use super::{arguments, conditions, edition, hygiene, message};

pub fn needs_expansion(item: &syn::Item) -> bool {
    let mut survey = Survey(false);
    survey.visit_item(item);
    survey.0
}

struct Survey(bool);

impl Survey {
    /// A macro around the item may have given two variables, or two labels, one name.
    fn variable(&mut self, ident: &Ident) {
        self.0 = self.0 || hygiene::is_from_outer_macro(ident.span());
    }
}

impl Visit<'_> for Survey {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.0 |= conditions::is_conditional(attribute);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0 = self.0
            || !standard_name(call).is_some_and(|name| {
                arguments::takes_code(&name)
                    && !message::may_be_verbatim(&name, call)
                    && !message::quotes_condition(&name, call)
            })
            || !is_plain(call.tokens.clone());
    }

    fn visit_expr(&mut self, expr: &syn::Expr) {
        self.0 = self.0 || edition::changed_in_2021(expr).is_some();
        visit::visit_expr(self, expr);
    }

    fn visit_pat_ident(&mut self, pat: &syn::PatIdent) {
        self.variable(&pat.ident);
        visit::visit_pat_ident(self, pat);
    }

    fn visit_expr_path(&mut self, expr: &syn::ExprPath) {
        expr.path.get_ident().into_iter().for_each(|ident| self.variable(ident));
        visit::visit_expr_path(self, expr);
    }

    fn visit_lifetime(&mut self, label: &syn::Lifetime) {
        self.variable(&label.ident);
    }
}

/// Whether there is no call, attribute or fragment, and no word or format string of a macro around the item.
fn is_plain(tokens: TokenStream) -> bool {
    let mut after_word = false;
    tokens.into_iter().all(|token| {
        let follows_word = std::mem::replace(&mut after_word, matches!(token, TokenTree::Ident(_)));
        match token {
            TokenTree::Group(group) => {
                group.delimiter() != Delimiter::None && is_plain(group.stream())
            }
            TokenTree::Punct(punct) => match punct.as_char() {
                '!' => !follows_word || punct.spacing() == proc_macro2::Spacing::Joint,
                other => other != '#',
            },
            word => !hygiene::is_from_outer_macro(word.span()),
        }
    })
}
