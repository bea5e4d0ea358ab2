//! The modules and kernels inside a `#[device] mod`.
//!
//! The outermost module links the whole [`Nest`], perhaps only after rustc has evaluated its `cfg`. So each
//! module inside calls a macro, by which its share of the code is delivered later.

use kernel_compiler::front::link::Nest;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Item, ItemMacro, ItemMod, parse_quote};

use crate::source;

/// How the name of a macro that delivers code starts.
const DELIVERY: &str = "__device_share_";

/// Takes items as those of a device module, and gives our copy of them.
pub fn adopt(items: &mut [Item]) -> Vec<Item> {
    let has_modules =
        items.iter().any(|item| matches!(item, Item::Mod(module) if !is_tests(module)));
    let as_one = has_modules && Nest::new(&copy(items, true)).is_closed();
    Adopter { as_one, macros: Vec::new(), modules: 0 }.adopt(items, 0);
    copy(items, as_one)
}

/// Some items, without the content of the modules that are not to be linked with them.
fn copy(items: &[Item], as_one: bool) -> Vec<Item> {
    let each = |item: &Item| match item {
        Item::Mod(module) => Item::Mod(ItemMod {
            attrs: module
                .attrs
                .iter()
                .filter(|attr| attr.path().is_ident("cfg") || attr.path().is_ident("macro_use"))
                .cloned()
                .collect(),
            vis: module.vis.clone(),
            ident: module.ident.clone(),
            content: Some(match &module.content {
                Some((brace, items)) if as_one && !is_tests(module) => (*brace, copy(items, true)),
                _ => Default::default(),
            }),
            semi: None,
            ..*module
        }),
        _ => item.clone(),
    };
    items.iter().map(each).collect()
}

struct Adopter {
    /// Otherwise each module inside is a device module of its own.
    as_one: bool,
    /// The definitions in textual scope.
    macros: Vec<ItemMacro>,
    modules: usize,
}

impl Adopter {
    fn adopt(&mut self, items: &mut [Item], depth: usize) {
        let traits = imports_of_traits(items);
        for item in items {
            let attrs = match item {
                Item::Macro(definition) if definition.ident.is_some() => {
                    // Its only user may be lent a copy.
                    definition.attrs.push(parse_quote!(#[allow(unused_macros)]));
                    self.macros.push(definition.clone());
                    continue;
                }
                Item::Mod(module) if !is_tests(module) => {
                    self.adopt_module(module, depth + 1);
                    continue;
                }
                Item::Fn(function) => {
                    if has_attribute(&function.attrs, "kernel") {
                        let lent = self.lend(&function.block).into_iter().chain(traits.clone());
                        function.block.stmts.splice(..0, lent.map(syn::Stmt::Item));
                    }
                    &mut function.attrs
                }
                Item::Const(item) => &mut item.attrs,
                Item::Static(item) => &mut item.attrs,
                Item::Struct(item) => &mut item.attrs,
                Item::Enum(item) => &mut item.attrs,
                Item::Trait(item) => &mut item.attrs,
                Item::Type(item) => &mut item.attrs,
                Item::Impl(item) => &mut item.attrs,
                _ => continue,
            };
            remove_device(attrs);
        }
    }

    fn adopt_module(&mut self, module: &mut ItemMod, depth: usize) {
        remove_device(&mut module.attrs);
        let lent = if self.as_one { Vec::new() } else { self.lend(module) };
        let in_scope = if shares_macros(module) { usize::MAX } else { self.macros.len() };
        let Some((_, items)) = &mut module.content else { return };
        if self.as_one {
            self.adopt(items, depth);
            self.macros.truncate(in_scope);
            self.modules += 1;
            let id = source::fresh_id(&self.modules.to_string());
            let (outward, name) = (outward(depth), format_ident!("{DELIVERY}{:x}", id.0));
            items.push(parse_quote!(#outward #name! {}));
        } else {
            items.splice(..0, lent);
            module.attrs.push(parse_quote!(#[::kernel_runtime::prelude::device]));
        }
    }

    /// Copies of the macros that some code calls, since its own attribute will see nothing around it.
    fn lend(&self, code: &impl ToTokens) -> Vec<Item> {
        let (mut users, mut is_lent) = (Vec::new(), vec![false; self.macros.len()]);
        if !self.macros.is_empty() {
            users.push(code.to_token_stream());
        }
        while let Some(user) = users.pop() {
            for token in user {
                match token {
                    TokenTree::Group(group) => users.push(group.stream()),
                    TokenTree::Ident(word) => {
                        let named =
                            self.macros.iter().rposition(|it| it.ident.as_ref() == Some(&word));
                        if let Some(index) = named.filter(|&index| !is_lent[index]) {
                            is_lent[index] = true;
                            users.push(self.macros[index].mac.tokens.clone());
                        }
                    }
                    _ => {}
                }
            }
        }
        let lent = self.macros.iter().zip(is_lent).filter(|each| each.1);
        lent.map(|(definition, _)| {
            let mut definition = definition.clone();
            definition.attrs.retain(|attr| !attr.path().is_ident("macro_export"));
            Item::Macro(definition)
        })
        .collect()
    }
}

/// What puts a module's traits in sight of the kernels in it.
fn imports_of_traits(items: &[Item]) -> Vec<Item> {
    let import = |item: &Item| {
        let Item::Trait(syn::ItemTrait { attrs, ident, .. }) = item else { return None };
        let conditions = attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        Some(parse_quote!(#(#conditions)* use self::#ident as _;))
    };
    items.iter().filter_map(import).collect()
}

/// Whether a module's macros stay in scope after it.
pub fn shares_macros(module: &ItemMod) -> bool {
    has_attribute(&module.attrs, "macro_use")
}

/// Leaves out the kernels, which link themselves. Tells whether there is any, or a module that may hold one.
pub fn remove_kernels(items: &mut Vec<Item>) -> bool {
    let before = items.len();
    items.retain(
        |item| !matches!(item, Item::Fn(function) if has_attribute(&function.attrs, "kernel")),
    );
    let mut found = items.len() < before;
    for item in items {
        if let Item::Mod(ItemMod { content: Some((_, items)), .. }) = item {
            remove_kernels(items);
            found = true;
        }
    }
    found
}

/// The path from a module at this depth to the outermost.
pub fn outward(depth: usize) -> TokenStream {
    (0..depth).map(|_| quote!(super::)).collect()
}

/// Defines the macro that the module with these items calls. One that a macro wrote calls none.
pub fn deliver(items: &[Item], code: TokenStream) -> TokenStream {
    let Some(Item::Macro(call)) = items.last() else { return TokenStream::new() };
    let name = call.mac.path.segments.last().map(|last| &last.ident);
    let Some(name) = name.filter(|name| name.to_string().starts_with(DELIVERY)) else {
        return TokenStream::new();
    };
    quote!(::kernel_runtime::__define_share! { #name #code })
}

fn is_tests(module: &ItemMod) -> bool {
    let text = |attr: &Attribute| attr.to_token_stream().to_string().replace(' ', "");
    module.attrs.iter().any(|attr| text(attr) == "#[cfg(test)]")
}

fn has_attribute(attrs: &[Attribute], name: &str) -> bool {
    attrs.iter().any(|attr| attr.path().segments.last().is_some_and(|last| last.ident == name))
}

fn remove_device(attrs: &mut Vec<Attribute>) {
    attrs.retain(|attr| !has_attribute(std::slice::from_ref(attr), "device"));
}
