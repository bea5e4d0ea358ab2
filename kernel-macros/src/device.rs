//! `#[device]`.

use kernel_compiler::front::{UNSEEN_MACRO, has_macro, item_ident};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::Item;
use syn::visit_mut::VisitMut;

use crate::link::{Kind, Subject, macros};
use crate::{discover, nested, source};

pub fn attribute(args: TokenStream, tokens: TokenStream) -> TokenStream {
    expand(&args, tokens.clone()).unwrap_or_else(|error| {
        [error.into_compile_error(), empty_package(&tokens), tokens].into_iter().collect()
    })
}

/// What stands in for an item that has an error, since other packages may wait for it.
fn empty_package(tokens: &TokenStream) -> TokenStream {
    let mut words = tokens.clone().into_iter().filter_map(|token| match token {
        TokenTree::Ident(word) => Some((discover::index().place(&word, tokens)?, word)),
        _ => None,
    });
    let found = words.next().filter(|it| !discover::index().is_member(it.0));
    found
        .map(|(place, word)| Subject::new(Kind::Item, word, Some(place)).link(Vec::new()))
        .unwrap_or_default()
}

fn expand(args: &TokenStream, tokens: TokenStream) -> syn::Result<TokenStream> {
    if !args.is_empty() {
        return Err(syn::Error::new_spanned(args, "`#[device]` takes no arguments"));
    }
    let mut item = source::parse(tokens.clone())?;
    AlwaysUsed.visit_item_mut(&mut item);
    let place = |anchor: &Ident| discover::index().place(anchor, &tokens);
    let anchor = match &mut item {
        Item::Mod(module) if has_macro(&module.attrs) => {
            return Err(syn::Error::new(module.ident.span(), UNSEEN_MACRO));
        }
        Item::Mod(syn::ItemMod { ident, content: Some((_, items)), .. }) => {
            let code = Subject::new(Kind::Module, &ident, place(ident)).start(nested::adopt(items));
            items.push(Item::Verbatim(code));
            return Ok(item.into_token_stream());
        }
        Item::Macro(definition) if definition.ident.is_some() => {
            macros::export(definition);
            return Ok(item.into_token_stream());
        }
        Item::Impl(item) => Some(Ident::new_raw("impl", item.impl_token.span)),
        Item::Mod(_) => None,
        item => item_ident(item).cloned(),
    };
    let anchor = anchor.ok_or_else(|| syn::Error::new(Span::call_site(), WHERE_IT_GOES))?;
    let place = place(&anchor);
    let has_receiver = matches!(&item, Item::Fn(function) if function.sig.receiver().is_some());
    if has_receiver || place.is_some_and(|place| discover::index().is_member(place)) {
        return Err(syn::Error::new(
            anchor.span(),
            "put `#[device]` on the whole `impl` or `trait`, not on one member",
        ));
    }
    let code = Subject::new(Kind::Item, anchor, place).start(vec![item.clone()]);
    Ok(quote!(#item #code))
}

/// Makes `#[expect(dead_code)]` an `allow`, since the code beside an item uses it.
struct AlwaysUsed;

impl VisitMut for AlwaysUsed {
    fn visit_block_mut(&mut self, _: &mut syn::Block) {}

    fn visit_meta_list_mut(&mut self, list: &mut syn::MetaList) {
        let is_dead =
            |lint| matches!(lint, TokenTree::Ident(it) if it == "dead_code" || it == "unused");
        if list.path.is_ident("expect") && list.tokens.clone().into_iter().any(is_dead) {
            list.path = syn::parse_quote!(allow);
        }
    }
}

const WHERE_IT_GOES: &str = "`#[device]` goes on a `fn`, `const`, `static`, `struct`, `enum`, `trait`, `type`, `impl`, \
     `macro_rules!` or inline `mod`";
