//! Keeps the user's edition on code that travels.
//!
//! All that a `macro_rules!` gives has the edition of its definition. So each of ours that gives the user's code is
//! written on one of the user's tokens.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote_spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{BinOp, Expr, ExprBinary, Item};

use super::macros;
use super::wire::Wire;
use crate::{by_example, source};

/// A span that has an edition.
#[derive(Clone, Copy)]
pub struct Edition(Span);

impl Edition {
    /// That of this crate.
    pub fn ours() -> Self {
        Edition(Span::call_site())
    }

    /// The one in which rustc is to read our copies of some items. Our own paths have no meaning in 2015.
    pub fn of(items: &[Item]) -> Self {
        let mut search = Search::default();
        if matches!(source::edition(), 2018 | 2021) {
            items.iter().for_each(|item| search.visit_item(item));
        }
        let found = search.let_chain.or(search.written).or(search.first);
        found.map_or_else(Edition::ours, Edition)
    }

    /// Defines a macro that gives code in this edition.
    pub fn define(self, name: &Ident, rules: TokenStream) -> TokenStream {
        quote_spanned!(self.0.located_at(Span::call_site())=> macro_rules! #name { #rules })
    }
}

impl Wire for Edition {
    fn write(&self) -> TokenTree {
        Ident::new("edition", self.0).into()
    }

    fn read(token: TokenTree) -> Option<Self> {
        Some(Edition(token.span()))
    }
}

/// Makes the name `gen` raw, since the guards repeat names on spans of our own edition, which reserves it.
pub fn escape_names(items: &mut [Item]) {
    if source::edition() < 2024 {
        items.iter_mut().for_each(|item| Escape.visit_item_mut(item));
    }
}

struct Escape;

impl VisitMut for Escape {
    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        if ident == "gen" {
            *ident = Ident::new_raw("gen", ident.span());
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        call.tokens = macros::replace(call.tokens.clone(), &|mut token| {
            if let TokenTree::Ident(word) = &mut token {
                Escape.visit_ident_mut(word);
            }
            token
        });
    }
}

/// Macros of other editions may have written some of an item.
#[derive(Default)]
struct Search {
    /// No edition before 2024 can read one.
    let_chain: Option<Span>,
    /// A word that no macro has written.
    written: Option<Span>,
    first: Option<Span>,
}

impl Visit<'_> for Search {
    fn visit_ident(&mut self, ident: &Ident) {
        self.first.get_or_insert(ident.span());
        if self.written.is_none() && !by_example::is_from_outer_macro(ident.span()) {
            self.written = Some(ident.span());
        }
    }

    fn visit_expr_binary(&mut self, binary: &ExprBinary) {
        if let (BinOp::And(_), Expr::Let(test), _) | (BinOp::And(_), _, Expr::Let(test)) =
            (binary.op, &*binary.left, &*binary.right)
            && source::edition() == 2021
        {
            self.let_chain = Some(test.let_token.span);
        }
        visit::visit_expr_binary(self, binary);
    }
}
