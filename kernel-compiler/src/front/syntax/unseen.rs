//! Refuses a block that may have items, or impls for its own, that checking it would not show.
//!
//! rustc cannot be asked about those, since a block's items have no name outside it, and its replica has only what we see.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, GenericArgument, Ident, Item, PathArguments, Type};

use super::attributes::{has_foreign_derive, has_macro};
use super::{block_items, item_attributes, item_ident, macros, mentions};
use crate::front::error::{Error, Result};

/// The standard macros that only the host has. None makes an item.
const HOST_MACROS: [&str; 9] = [
    "dbg",
    "format",
    "format_args",
    "include_bytes",
    "include_str",
    "module_path",
    "vec",
    "write",
    "writeln",
];

pub fn refuse(block: &Block) -> Result<()> {
    let own = with_modules(block);
    own.iter().try_for_each(|item| refuse_item(item))?;
    if !own.iter().any(|item| is_type_or_trait(item)) {
        return Ok(());
    }
    let mut search = Search { is_in_item: false, found: Ok(()) };
    search.visit_block(block);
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

fn is_type_or_trait(item: &Item) -> bool {
    matches!(item, Item::Struct(_) | Item::Enum(_) | Item::Trait(_))
}

/// The paths without which an impl cannot be used: its type's, its trait's and those of that trait's arguments.
fn subjects(item: &syn::ItemImpl) -> Vec<&syn::Path> {
    let (mut types, mut paths) = (vec![&*item.self_ty], Vec::new());
    if let Some((_, path, _)) = &item.trait_ {
        paths.push(path);
        if let PathArguments::AngleBracketed(list) =
            &path.segments[path.segments.len() - 1].arguments
        {
            types.extend(list.args.iter().filter_map(|arg| match arg {
                GenericArgument::Type(ty) => Some(ty),
                _ => None,
            }));
        }
    }
    // An alias may drop its arguments, so those of a type do not count.
    while let Some(ty) = types.pop() {
        match ty {
            Type::Path(syn::TypePath { qself: None, path }) => paths.push(path),
            Type::Array(syn::TypeArray { elem, .. })
            | Type::Group(syn::TypeGroup { elem, .. })
            | Type::Paren(syn::TypeParen { elem, .. })
            | Type::Reference(syn::TypeReference { elem, .. })
            | Type::Slice(syn::TypeSlice { elem, .. }) => types.push(elem),
            Type::Tuple(tuple) => types.extend(&tuple.elems),
            _ => {}
        }
    }
    paths
}

fn refuse_item(item: &Item) -> Result<()> {
    let message = match item_attributes(item) {
        _ if matches!(item, Item::ExternCrate(_) | Item::ForeignMod(_)) => {
            "kernels cannot see which names an `extern` item brings here; move it out of the function"
        }
        attrs if has_foreign_derive(attrs) => {
            "a derive that is not standard may write any item here, and kernels cannot see which; move this type out of the function"
        }
        attrs if has_macro(attrs) => {
            "an attribute macro may change this item, and kernels cannot see how; move it out of the function"
        }
        _ => return Ok(()),
    };
    Err(Error::unsupported(item_ident(item).map_or_else(|| item.span(), Ident::span), message))
}

/// Goes through all that is inside a block with types or traits of its own.
struct Search {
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
        for item in with_modules(block) {
            if self.found.is_ok() {
                self.found = refuse_item(item);
            }
        }
        // An impl is met only as its own block is checked, which may be too late for a type of an outer block.
        let items = block_items(&block.stmts);
        let own = items.clone().filter(|it| is_type_or_trait(it)).filter_map(item_ident);
        for item in items.clone() {
            let Item::Impl(item) = item else { continue };
            let is_param = |name: &Ident| item.generics.type_params().any(|it| it.ident == *name);
            let is_own = |path: &syn::Path| {
                let first = &path.segments[0].ident;
                !is_param(first) && own.clone().any(|name| name == first)
            };
            if !subjects(item).into_iter().any(is_own) {
                let message = "inside device code an impl must stand in the block that declares its type or its trait";
                self.refuse(item.impl_token.span, message);
            }
        }
        visit::visit_block(self, block);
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
