//! Has rustc evaluate the `cfg` inside an item.
//!
//! An attribute sees them unevaluated, but a derive does not. So the items go round once more, inside the
//! discriminant of an enum that is then discarded.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, ItemMacro, Stmt, StmtMacro, parse_quote};

use crate::{device, kernel};

/// Emits `items` for [`resume`]. `role` is `Kernel`, `Item` or `Module`.
pub fn defer(role: &str, mut items: Vec<Item>) -> TokenStream {
    items.iter_mut().for_each(|item| CfgMacro.visit_item_mut(item));
    let role = quote::format_ident!("{role}");
    quote! {
        #[derive(::kernel_runtime::__private::Configured)]
        #[::kernel_runtime::__private::discard]
        enum #role { Items = { #(#items)* } }
    }
}

pub fn resume(input: TokenStream) -> syn::Result<TokenStream> {
    let carrier: syn::ItemEnum =
        syn::parse2(input.clone()).or_else(|_| syn::parse2(without_stray_commas(input)))?;
    let Some((_, Expr::Block(block))) =
        carrier.variants.into_iter().find_map(|variant| variant.discriminant)
    else {
        return Err(syn::Error::new(
            carrier.ident.span(),
            "this derive is internal to `kernel_runtime`",
        ));
    };
    let items = block.block.stmts.into_iter().filter_map(|stmt| match stmt {
        Stmt::Item(item) => Some(item),
        // In a block, a call that makes items is read as a statement.
        Stmt::Macro(StmtMacro { attrs, mac, semi_token }) => {
            Some(Item::Macro(ItemMacro { attrs, ident: None, mac, semi_token }))
        }
        _ => None,
    });
    let items: Vec<Item> = items.collect();
    Ok(match (carrier.ident.to_string().as_str(), &items[..]) {
        ("Kernel", [Item::Fn(function)]) => kernel::link(&function.sig.ident.clone().into(), items),
        (role, _) => device::link(items, role == "Module"),
    })
}

/// rustc leaves the comma of a parameter that it strips.
fn without_stray_commas(tokens: TokenStream) -> TokenStream {
    let mut is_stray = true;
    let keep = |token| {
        let is_comma = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ',');
        let was_stray = std::mem::replace(&mut is_stray, is_comma);
        match token {
            TokenTree::Group(group) => {
                let mut mended =
                    Group::new(group.delimiter(), without_stray_commas(group.stream()));
                mended.set_span(group.span());
                Some(mended.into())
            }
            _ => (!(is_comma && was_stray)).then_some(token),
        }
    };
    tokens.into_iter().filter_map::<TokenTree, _>(keep).collect()
}

/// Turns `cfg!` into attributes.
struct CfgMacro;

impl VisitMut for CfgMacro {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Macro(call)
                if call.mac.path.segments.last().is_some_and(|last| last.ident == "cfg") =>
            {
                let condition = &call.mac.tokens;
                *expr = parse_quote!(
                    ({
                        #[cfg(all(#condition))]
                        let holds = true;
                        #[cfg(not(all(#condition)))]
                        let holds = false;
                        holds
                    })
                );
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
