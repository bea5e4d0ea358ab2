//! Has rustc confirm the edition of the tokens that a macro around the item wrote, where that matters.
//!
//! We read all code in the edition of the crate being compiled. rustc reads each token in that of the crate that wrote
//! it, which a span does not tell.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Expr, Pat};

use super::arguments::Arguments;
use super::rules::Rules;
use super::token::{self, Token};
use super::{hygiene, template};
use crate::source;

/// The edition that changed a rule.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    In2021 = 2021,
    In2024 = 2024,
}

impl Change {
    fn applies(self) -> bool {
        source::edition() >= self as u32
    }

    /// The nearest edition on its other side from the crate's.
    fn other_side(self) -> u32 {
        self as u32 - if self.applies() { 3 } else { 0 }
    }
}

/// A token of each expansion that is taken to be on the crate's side of a change.
#[derive(Default)]
pub struct Editions(BTreeMap<(Option<u32>, Change), Span>);

impl Editions {
    pub fn assume(&mut self, span: Span, change: Change) {
        if hygiene::is_from_outer_macro(span) {
            self.0.entry((hygiene::outer_context(span), change)).or_insert(span);
        }
    }

    /// Assumes the edition of a definition's `pat`s and `expr`s, if another would make something else of a call.
    pub fn assume_for_call(&mut self, definition: &[Token], arguments: &[Token], made: &[Token]) {
        if find(arguments, &|token| token.is_any(&["|", "_", "const"])).is_empty() {
            return;
        }
        let specifiers = find(definition, &|token| {
            token.is_any(&["pat", "expr"]) && hygiene::is_from_outer_macro(token.span)
        });
        let expand = |edition| {
            let rules = Rules::parse(definition, edition)?;
            let (template, captures) = rules.select(arguments).ok()?;
            template::transcribe(template, &captures, &mut |context| context).ok()
        };
        let text = |tokens: &[Token]| token::plain(tokens).to_string();
        for change in [Change::In2021, Change::In2024] {
            if !specifiers.is_empty()
                && expand(change.other_side()).is_some_and(|other| text(&other) != text(made))
            {
                specifiers.iter().for_each(|&span| self.assume(span, change));
            }
        }
    }

    /// Code that compiles only if all that was assumed holds. What a fragment matches shows its specifier's edition.
    pub fn guards(&self) -> TokenStream {
        let guard = |(&(_, change), &span): (&(_, Change), &Span)| {
            let (fragment, input) = match change {
                Change::In2021 => (quote_spanned!(span=> $it:pat), quote!(0 | 1)),
                Change::In2024 => (quote_spanned!(span=> $it:expr), quote!(_)),
            };
            let message = format!(
                "a kernel would read this as in edition {}, but a macro of another edition wrote it; write out what that macro makes",
                source::edition()
            );
            let error = syn::Error::new(Span::call_site().located_at(span), message);
            let error = Some(error.into_compile_error());
            let [new, old] = if change.applies() { [None, error] } else { [error, None] };
            quote! {
                #[allow(unused_macro_rules, rust_2021_compatibility, rust_2024_compatibility)]
                const _: () = {
                    macro_rules! edition { (#fragment) => { #new }; ($($any:tt)*) => { #old }; }
                    edition! { #input }
                };
            }
        };
        self.0.iter().map(guard).collect()
    }
}

impl Visit<'_> for Editions {
    fn visit_expr(&mut self, expr: &Expr) {
        changed_in_2021(expr).into_iter().for_each(|span| self.assume(span, Change::In2021));
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        match Arguments::of(call) {
            Some(Ok(Arguments::Values(values))) => {
                values.iter().for_each(|(_, value)| self.visit_expr(value))
            }
            Some(Ok(Arguments::Match(value, arm))) => {
                self.visit_expr(&value);
                self.visit_arm(&arm);
            }
            _ => {}
        }
    }
}

/// The token whose edition may decide what an expression does, if a macro around the item wrote that.
pub fn changed_in_2021(expr: &Expr) -> Option<Span> {
    let outer = |span| hygiene::is_from_outer_macro(span).then_some(span);
    match expr {
        Expr::MethodCall(call) if call.method.unraw() == "into_iter" => outer(call.method.span()),
        Expr::Closure(closure) => outer(closure.or1_token.span).filter(|_| {
            let mut parts = Parts(false);
            parts.visit_expr(&closure.body);
            parts.0
        }),
        _ => None,
    }
}

/// Whether some code may use only a part of a variable.
struct Parts(bool);

impl Visit<'_> for Parts {
    fn visit_expr(&mut self, expr: &Expr) {
        self.0 |= matches!(expr, Expr::Field(_) | Expr::Struct(_) | Expr::Assign(_));
        visit::visit_expr(self, expr);
    }

    fn visit_pat(&mut self, pat: &Pat) {
        self.0 |= !matches!(pat, Pat::Ident(_) | Pat::Type(_));
        visit::visit_pat(self, pat);
    }

    fn visit_macro(&mut self, _: &syn::Macro) {
        self.0 = true;
    }
}

/// Where the wanted tokens are, at any depth.
fn find(tokens: &[Token], is_wanted: &impl Fn(&Token) -> bool) -> Vec<Span> {
    let each = |token: &Token| match token.inner() {
        Some(inner) => find(inner, is_wanted),
        None => Vec::from_iter(is_wanted(token).then_some(token.span)),
    };
    tokens.iter().flat_map(each).collect()
}
