//! The modules, kernels and macros inside a `#[device] mod`. Each of the first two is linked by itself.

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{Attribute, Item, ItemMacro, ItemMod, parse_quote};

use crate::discover;
use crate::link::macros;

/// Takes items as those of a device module, and gives our copy of them.
pub fn adopt(items: &mut [Item]) -> Vec<Item> {
    let (traits, mut scope) = (imports_of_traits(items), Macros::default());
    let mut own = Vec::new();
    for item in items {
        match item {
            Item::Macro(definition) if definition.ident.is_some() => {
                // Its only user may be lent a copy.
                definition.attrs.push(parse_quote!(#[allow(unused_macros)]));
                scope.macros.push(definition.clone());
                own.push(definition.clone().into());
                remove_device(&mut definition.attrs);
                macros::export(definition);
                continue;
            }
            Item::Mod(module) => {
                own.push(outline(module).into());
                if !is_tests(module) {
                    scope.adopt_module(module);
                }
                continue;
            }
            Item::Fn(function) => {
                if has_attribute(&function.attrs, "kernel") {
                    let lent = scope.lend(&function.block).into_iter().chain(traits.clone());
                    function.block.stmts.splice(..0, lent.map(syn::Stmt::Item));
                }
                remove_device(&mut function.attrs);
            }
            Item::Const(item) => remove_device(&mut item.attrs),
            Item::Static(item) => remove_device(&mut item.attrs),
            Item::Struct(item) => remove_device(&mut item.attrs),
            Item::Enum(item) => remove_device(&mut item.attrs),
            Item::Trait(item) => remove_device(&mut item.attrs),
            Item::Type(item) => remove_device(&mut item.attrs),
            Item::Impl(item) => remove_device(&mut item.attrs),
            _ => {}
        }
        own.push(item.clone());
    }
    own
}

/// A module with nothing in it but the macros that stay in scope after it.
fn outline(module: &ItemMod) -> ItemMod {
    let shared = module.content.iter().flat_map(|it| &it.1).filter(|_| shares_macros(module));
    let shared = shared.filter_map(|item| match item {
        Item::Macro(definition) if definition.ident.is_some() => Some(item.clone()),
        Item::Mod(inner) => Some(outline(inner).into()),
        _ => None,
    });
    let is_kept =
        |attr: &&Attribute| attr.path().is_ident("cfg") || attr.path().is_ident("macro_use");
    ItemMod {
        attrs: module.attrs.iter().filter(is_kept).cloned().collect(),
        vis: module.vis.clone(),
        ident: module.ident.clone(),
        content: Some((Default::default(), shared.collect())),
        semi: None,
        ..*module
    }
}

/// The definitions in textual scope.
#[derive(Default)]
struct Macros {
    macros: Vec<ItemMacro>,
}

impl Macros {
    fn adopt_module(&mut self, module: &mut ItemMod) {
        remove_device(&mut module.attrs);
        let lent = self.lend(module);
        self.add_shared(outline(module));
        if let Some((_, items)) = &mut module.content {
            items.splice(..0, lent);
            module.attrs.push(parse_quote!(#[::kernel_runtime::prelude::device]));
        }
    }

    fn add_shared(&mut self, outline: ItemMod) {
        for item in outline.content.into_iter().flat_map(|content| content.1) {
            match item {
                Item::Macro(definition) => self.macros.push(definition),
                Item::Mod(inner) => self.add_shared(inner),
                _ => {}
            }
        }
    }

    /// Copies of the macros that some code calls, unless it will find them itself, as it does where no macro holds the module.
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
                        if let Some(index) = named.filter(|&index| !is_lent[index])
                            && !discover::index().knows_macro(&self.macros[index])
                        {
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
            remove_device(&mut definition.attrs);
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
    items.len() < before || items.iter().any(|item| matches!(item, Item::Mod(_)))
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
