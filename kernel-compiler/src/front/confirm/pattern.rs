//! Asserts the types of the literals in patterns, which can hold no expression.
//!
//! For `Some(0) | None`, the value is first matched against `Some(__literal_0 @ 0)`, and the variable's type is asserted.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Pat, parse_quote};

use super::{assertion, at};
use crate::front::syntax::mentions;
use crate::front::ty::Ty;

const PREFIX: &str = "__literal_";

/// The literals of one pattern that have been given variables.
#[derive(Default)]
pub struct Literals(Vec<(Ident, TokenStream)>);

impl Literals {
    /// `pat` is a literal or a range.
    pub fn bind(&mut self, pat: &mut Pat, span: Span, ty: &Ty) {
        let variable = format_ident!("{PREFIX}{}", self.0.len(), span = at(span));
        *pat = parse_quote!((#variable @ (#pat)));
        self.0.push((variable.clone(), assertion::literal(variable, span, ty)));
    }

    /// Takes the variables out of the whole pattern again, and gives an arm for each.
    pub fn into_arms(self, whole: &mut Pat) -> TokenStream {
        let arm = |(variable, assertion): &(Ident, TokenStream)| {
            let mut pat = whole.clone();
            Keep(vec![variable.to_string()]).visit_pat_mut(&mut pat);
            quote!(#pat => { #assertion; })
        };
        let arms = self.0.iter().map(arm).collect();
        Keep(Vec::new()).visit_pat_mut(whole);
        arms
    }
}

/// Has some arms match a value before its own patterns do.
pub fn try_first(value: &mut Expr, arms: TokenStream) {
    if !arms.is_empty() {
        *value = Expr::Verbatim(quote! {
            (*{ let __matched = &(#value); match *__matched { #arms _ => {} } __matched })
        });
    }
}

/// Leaves only the variable of this name, if any, and the alternatives that bind it.
struct Keep(Vec<String>);

impl VisitMut for Keep {
    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        let is_kept = |pat: &Pat| !self.0.is_empty() && mentions(pat.to_token_stream(), &self.0);
        let part = match &*pat {
            Pat::Or(or) => or.cases.iter().find(|case| is_kept(case)),
            // Another variable around it would borrow the same.
            Pat::Ident(it) if it.ident.to_string().starts_with(PREFIX) != is_kept(pat) => {
                it.subpat.as_ref().map(|sub| &*sub.1)
            }
            _ => None,
        };
        match part.cloned() {
            Some(part) => {
                *pat = part;
                self.visit_pat_mut(pat);
            }
            None => visit_mut::visit_pat_mut(self, pat),
        }
    }
}
