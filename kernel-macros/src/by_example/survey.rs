//! Tells whether an item needs the expander at all. Most do not, and this is all that they pay.

use kernel_compiler::front::standard_name;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::visit::{self, Visit};

use super::{arguments, conditions, hygiene, message};

pub fn needs_expansion(item: &syn::Item) -> bool {
    let mut survey = Survey(false);
    survey.visit_item(item);
    survey.0
}

struct Survey(bool);

impl Visit<'_> for Survey {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.0 |= conditions::is_conditional(attribute);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0 = self.0
            || !standard_name(call)
                .is_some_and(|name| arguments::takes_code(&name) && !message::is_verbatim(&name))
            || !is_plain(call.tokens.clone());
    }

    /// A macro around the function may have given two of its variables one name.
    fn visit_signature(&mut self, signature: &syn::Signature) {
        self.0 = self.0 || hygiene::is_from_outer_macro(signature.fn_token.span);
        visit::visit_signature(self, signature);
    }

    fn visit_item_const(&mut self, item: &syn::ItemConst) {
        self.0 = self.0 || hygiene::is_from_outer_macro(item.const_token.span);
        visit::visit_item_const(self, item);
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.0 = self.0 || hygiene::is_from_outer_macro(item.block.brace_token.span.join());
        visit::visit_item_fn(self, item);
    }
}

/// Whether there is no call, attribute or fragment.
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
            _ => true,
        }
    })
}
