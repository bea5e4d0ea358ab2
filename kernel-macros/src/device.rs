//! `#[device]`.

use kernel_compiler::front::item_ident;
use kernel_compiler::front::link::{self, IMPLS, UnitId};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Item, Visibility};

use crate::chain::{self, Goal};
use crate::source::{self, Source};
use crate::{by_example, configure, element, identity, report};

pub fn attribute(args: TokenStream, tokens: TokenStream) -> TokenStream {
    expand(&args, tokens.clone())
        .unwrap_or_else(|error| [error.into_compile_error(), tokens].into_iter().collect())
}

fn expand(args: &TokenStream, tokens: TokenStream) -> syn::Result<TokenStream> {
    if !args.is_empty() {
        return Err(syn::Error::new_spanned(args, "`#[device]` takes no arguments"));
    }
    let Source { mut item, is_conditional } = Source::parse(tokens)?;
    let linked = |items, role| {
        if is_conditional { configure::defer(role, items) } else { link(items, role == "Module") }
    };
    let refuse = |span, message| Err(syn::Error::new(span, message));
    match &mut item {
        Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) => {
            items.iter_mut().for_each(adopt);
            let code = linked(items.iter().map(without_submodule_content).collect(), "Module");
            items.push(Item::Verbatim(code));
            Ok(item.into_token_stream())
        }
        Item::Fn(function) if function.sig.receiver().is_some() => {
            refuse(function.sig.ident.span(), IN_A_MODULE)
        }
        Item::Impl(item) => refuse(item.impl_token.span, IN_A_MODULE),
        Item::Fn(_)
        | Item::Const(_)
        | Item::Static(_)
        | Item::Struct(_)
        | Item::Enum(_)
        | Item::Trait(_)
        | Item::Type(_) => {
            let code = linked(vec![item.clone()], "Item");
            Ok(quote!(#item #code))
        }
        _ => refuse(
            Span::call_site(),
            "`#[device]` goes on a `fn`, `const`, `static`, `struct`, `enum`, `trait`, `type` or inline `mod`",
        ),
    }
}

const IN_A_MODULE: &str =
    "an `impl` travels with its module; put it and its type in a `#[device] mod name { .. }`";

fn has_attribute(attrs: &[syn::Attribute], name: &str) -> bool {
    attrs.iter().any(|attr| attr.path().segments.last().is_some_and(|last| last.ident == name))
}

/// Takes an item as part of a device module: it needs no attribute, unless it is a module itself.
fn adopt(item: &mut Item) {
    let attrs = match item {
        Item::Mod(module) => {
            let is_tests = module
                .attrs
                .iter()
                .any(|attr| attr.to_token_stream().to_string().replace(' ', "") == "#[cfg(test)]");
            if !is_tests && !has_attribute(&module.attrs, "device") {
                module.attrs.push(syn::parse_quote!(#[::kernel_runtime::prelude::device]));
            }
            return;
        }
        Item::Fn(item) => &mut item.attrs,
        Item::Const(item) => &mut item.attrs,
        Item::Static(item) => &mut item.attrs,
        Item::Struct(item) => &mut item.attrs,
        Item::Enum(item) => &mut item.attrs,
        Item::Trait(item) => &mut item.attrs,
        Item::Type(item) => &mut item.attrs,
        Item::Impl(item) => &mut item.attrs,
        _ => return,
    };
    attrs.retain(|attr| !has_attribute(std::slice::from_ref(attr), "device"));
}

fn without_submodule_content(item: &Item) -> Item {
    match item {
        Item::Mod(syn::ItemMod { ident, .. }) => syn::parse_quote!(mod #ident {}),
        _ => item.clone(),
    }
}

fn visibility(item: &Item) -> &Visibility {
    match item {
        Item::Fn(item) => &item.vis,
        Item::Const(item) => &item.vis,
        Item::Static(item) => &item.vis,
        Item::Struct(item) => &item.vis,
        Item::Enum(item) => &item.vis,
        Item::Trait(item) => &item.vis,
        Item::Type(item) => &item.vis,
        _ => &Visibility::Inherited,
    }
}

/// The code that stands beside device items: their macros, guards and `Element` impls.
pub fn link(mut items: Vec<Item>, is_module: bool) -> TokenStream {
    let is_kernel = |item: &Item| matches!(item, Item::Fn(function) if has_attribute(&function.attrs, "kernel"));
    // A module's private items need macros only if something inside it has a chain of its own.
    let exports_all =
        !is_module || items.iter().any(|item| matches!(item, Item::Mod(_)) || is_kernel(item));
    items.retain(|item| !(is_module && is_kernel(item)));
    let expanded = by_example::expand(&mut items);
    let id = source::fresh_id("");
    let plan = link::plan(&items, id, source::crate_id());
    let mut code: TokenStream = plan
        .errors
        .iter()
        .map(report::error)
        .chain([plan.guards.clone(), plan.guesses()])
        .collect();
    code.extend(expanded.err().map(syn::Error::into_compile_error));
    let job_id = |position: usize| UnitId(id.0.wrapping_add((position as u64) << 16));
    for (position, item) in items.iter().enumerate() {
        code.extend(element::implement(item));
        let visibility = visibility(item);
        if let Some(ident) =
            item_ident(item).filter(|_| exports_all || !matches!(visibility, Visibility::Inherited))
            && let Some(export) = plan.export(position)
        {
            let (name, visibility) =
                (chain::macro_name(ident).into_token_stream(), visibility.to_token_stream());
            let goal = if is_module {
                Goal::Export { name, visibility }
            } else {
                Goal::ExportAndVerify { name, visibility }
            };
            code.extend(identity::define(&export.units[0], ident));
            code.extend(chain::start(goal, job_id(position), export));
        }
    }
    if is_module {
        let goal = Goal::Export {
            name: format_ident!("{IMPLS}").into_token_stream(),
            visibility: quote!(pub),
        };
        code.extend(chain::start(goal, job_id(items.len()), plan.export_impls()));
        code.extend(chain::start(Goal::Verify, job_id(items.len() + 1), plan.export_all()));
    }
    code
}
