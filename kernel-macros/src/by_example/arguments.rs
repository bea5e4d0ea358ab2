//! The arguments of the standard macros, which syn leaves as tokens.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Expr, Macro, Pat, Token};

use super::hygiene;

/// Shows a visitor the expressions and patterns in a call that has other calls inside it.
pub fn visit(visitor: &mut impl VisitMut, call: &mut Macro) {
    let Some(last) = call.path.segments.last() else { return };
    let name = hygiene::unmarked(&last.ident).0;
    if name == "stringify" || !has_call(call.tokens.clone()) {
        return;
    }
    let visit_each = |input: ParseStream| {
        let (mut tokens, mut position) = (TokenStream::new(), 0);
        while !input.is_empty() {
            if position == 1 && name == "matches" {
                let mut pattern = Pat::parse_multi_with_leading_vert(input)?;
                visitor.visit_pat_mut(&mut pattern);
                pattern.to_tokens(&mut tokens);
                input.parse::<Option<Token![if]>>()?.to_tokens(&mut tokens);
            } else {
                let mut value: Expr = input.parse()?;
                visitor.visit_expr_mut(&mut value);
                value.to_tokens(&mut tokens);
            }
            input.parse::<Option<Token![,]>>()?.to_tokens(&mut tokens);
            position += 1;
        }
        Ok(tokens)
    };
    if let Ok(tokens) = visit_each.parse2(call.tokens.clone()) {
        call.tokens = tokens;
    }
}

/// Whether there is a `name!`.
fn has_call(tokens: TokenStream) -> bool {
    let mut after_name = false;
    tokens.into_iter().any(|token| {
        let follows = std::mem::replace(&mut after_name, matches!(token, TokenTree::Ident(_)));
        match token {
            TokenTree::Group(group) => has_call(group.stream()),
            TokenTree::Punct(punct) => follows && punct.as_char() == '!',
            _ => false,
        }
    })
}
