//! Refuses a block that may have items, or impls for its own, that checking it would not show.
//!
//! rustc cannot be asked about those, since a block's items have no name outside it, and its replica has only what we see.

use proc_macro2::Span;
use quote::quote;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Item};

use super::attributes::{has_foreign_derive, has_macro};
use super::scope::Imports;
use super::{block_items, item_attributes, item_ident, macros, mentions, name};
use crate::front::error::{Error, Result};

/// The standard macros that only the host has. None makes an item.
const HOST_MACROS: [&str; 10] = [
    "dbg",
    "format",
    "format_args",
    "include_bytes",
    "include_str",
    "module_path",
    "cfg",
    "vec",
    "write",
    "writeln",
];

pub fn refuse(block: &Block) -> Result<()> {
    let own = with_modules(block);
    own.iter().try_for_each(|item| refuse_attributes(item))?;
    let names = types_and_traits(&own);
    if names.is_empty() {
        return Ok(());
    }
    let mut search = Search { names, is_in_item: false, found: Ok(()) };
    search.names.extend(other_names(&own));
    visit::visit_block(&mut search, block);
    search.found
}

/// A block's items, and those of its modules.
fn with_modules(block: &Block) -> Vec<&Item> {
    let mut items = Vec::from_iter(block_items(&block.stmts));
    let mut next = 0;
    while let Some(&item) = items.get(next) {
        if let Item::Mod(syn::ItemMod { content: Some((_, inner)), .. }) = item {
            items.extend(inner);
        }
        next += 1;
    }
    items
}

fn types_and_traits(items: &[&Item]) -> Vec<String> {
    let own =
        items.iter().filter(|it| matches!(it, Item::Struct(_) | Item::Enum(_) | Item::Trait(_)));
    own.filter_map(|item| item_ident(item)).map(name).collect()
}

/// Those of aliases and of imports under another name, which may stand for anything.
fn other_names(items: &[&Item]) -> Vec<String> {
    let aliases = items.iter().filter(|item| matches!(item, Item::Type(_)));
    let imports = Imports::of(items.iter().copied()).named.into_iter();
    let renamed = imports.filter(|(name, path)| *name != path.last().name).map(|it| it.0);
    aliases.filter_map(|item| item_ident(item)).map(name).chain(renamed).collect()
}

fn refuse_attributes(item: &Item) -> Result<()> {
    let message = match item_attributes(item) {
        attrs if has_foreign_derive(attrs) => {
            "a derive that is not standard may write any item here, and kernels cannot see which; move this type out of the function"
        }
        attrs if has_macro(attrs) => {
            "an attribute macro may change this item, and kernels cannot see how; move it out of the function"
        }
        _ => return Ok(()),
    };
    Err(Error::unsupported(item_ident(item).map_or_else(|| item.span(), syn::Ident::span), message))
}

/// Goes through all that is inside a block with types or traits of its own.
struct Search {
    /// What may mean one of those.
    names: Vec<String>,
    /// Whether this code is checked only if it is used.
    is_in_item: bool,
    found: Result<()>,
}

impl Search {
    fn refuse(&mut self, span: Span, message: &str) {
        if self.found.is_ok() {
            self.found = Err(Error::unsupported(span, message));
        }
    }
}

impl Visit<'_> for Search {
    fn visit_item(&mut self, item: &Item) {
        let outer = std::mem::replace(&mut self.is_in_item, true);
        if !matches!(item, Item::Macro(it) if it.ident.is_some()) {
            visit::visit_item(self, item);
        }
        self.is_in_item = outer;
    }

    fn visit_block(&mut self, block: &Block) {
        let (items, outer) = (with_modules(block), self.names.clone());
        let inner = types_and_traits(&items);
        self.names.retain(|name| !inner.contains(name));
        self.names.extend(other_names(&items));
        for &item in &items {
            if self.found.is_ok() {
                self.found = refuse_attributes(item);
            }
            if let Item::Impl(syn::ItemImpl { impl_token, self_ty, trait_, .. }) = item
                && let trait_ = trait_.as_ref().map(|it| &it.1)
                && let header = quote!(#self_ty #trait_)
                && mentions(header.clone(), &self.names)
                && !mentions(header, &inner)
            {
                let message = "kernels cannot see this impl wherever it applies; move it into the block that declares its type or its trait";
                self.refuse(impl_token.span, message);
            }
        }
        visit::visit_block(self, block);
        self.names = outer;
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let is_known = || {
            macros::standard_name(call).is_some_and(|name| HOST_MACROS.contains(&&*name))
                || macros::expand(call).is_ok()
        };
        if (self.is_in_item && !is_known()) || mentions(call.tokens.clone(), &["impl".into()]) {
            let message = "this macro may write an impl for a type or a trait of the function's, and kernels cannot see it; \
                           mark the macro `#[device]`, or move those out of the function";
            self.refuse(macros::span(call), message);
        }
    }
}
