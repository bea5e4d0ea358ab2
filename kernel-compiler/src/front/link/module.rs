//! Works out what each item of a module must carry. A lone item is a module of one.
//!
//! An item carries only what it reaches, so that two modules can use each other.

use std::rc::Rc;

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote};
use syn::Item;
use syn::visit::Visit;

use super::gather::{Gatherer, Mentions};
use super::{Request, Unit, UnitId, UnitKind};
use crate::front::error::Error;
use crate::front::syntax::scope::{Declared, Imports, Scope};
use crate::front::syntax::{is_capitalised, is_value, item_ident, name};

/// Traits whose impls are for the host alone, and may mention anything.
const HOST_TRAITS: [&str; 5] = ["Debug", "Display", "Error", "LowerHex", "Binary"];

/// Traits whose impls are often for the host, and are taken to be if they name an item outside the module.
const MOSTLY_HOST_TRAITS: [&str; 2] = ["FromStr", "Hash"];

/// How to link a module's items.
pub struct Plan {
    /// Each item of the module that is device code, linked to its siblings.
    pub units: Vec<Unit>,
    /// Code that compiles only if rustc agrees with us, besides the requests' guesses.
    pub guards: TokenStream,
    /// What cannot be linked.
    pub errors: Vec<Error>,
    /// For each unit, its position among the items given.
    positions: Vec<usize>,
    reaches: Vec<Vec<usize>>,
    requests: Vec<Vec<Request>>,
    impls: Vec<usize>,
}

/// What one macro carries.
pub struct Export {
    /// The item, then the siblings that it reaches.
    pub units: Vec<Unit>,
    /// What those need from outside the module.
    pub requests: Vec<Request>,
}

fn is_for_host(item: &Item, module: &[Item]) -> bool {
    match item {
        Item::Fn(item) => item.attrs.iter().any(|attr| attr.path().is_ident("test")),
        Item::Impl(syn::ItemImpl { trait_: Some((_, path, _)), .. }) => {
            let implemented =
                path.segments.last().map(|last| name(&last.ident)).unwrap_or_default();
            HOST_TRAITS.contains(&&*implemented)
                || (MOSTLY_HOST_TRAITS.contains(&&*implemented) && leaves_module(item, module))
        }
        Item::Impl(_) => false,
        _ => item_ident(item).is_none_or(|ident| ident == "_"),
    }
}

fn leaves_module(item: &Item, module: &[Item]) -> bool {
    let items = module.iter().filter_map(|item| Declared::of(item, None)).collect();
    let scope = Rc::new(Scope { parent: None, items, imports: Imports::of(module) });
    let mentions = Gatherer::gather(&scope, |gatherer| gatherer.visit_item(item));
    !mentions.errors.is_empty() || mentions.requests.iter().any(|request| request.guess.is_none())
}

fn member_names(item: &Item) -> Vec<String> {
    let Item::Trait(item) = item else { return Vec::new() };
    let idents = item.items.iter().filter_map(|member| match member {
        syn::TraitItem::Fn(member) => Some(&member.sig.ident),
        syn::TraitItem::Const(member) => Some(&member.ident),
        _ => None,
    });
    idents.map(name).collect()
}

/// Plans the linking of a module's items. Their ids count up from `first`. See [`Unit::krate`].
pub fn plan(all: &[Item], first: UnitId, krate: UnitId) -> Plan {
    let (positions, items): (Vec<usize>, Vec<&Item>) =
        all.iter().enumerate().filter(|(_, item)| !is_for_host(item, all)).unzip();
    let declared = items
        .iter()
        .enumerate()
        .filter_map(|(index, item)| Declared::of(item, Some(index)))
        .collect();
    let scope = Rc::new(Scope { parent: None, items: declared, imports: Imports::of(all) });
    let mut mentions: Vec<Mentions> = items
        .iter()
        .map(|item| Gatherer::gather(&scope, |gatherer| gatherer.visit_item(item)))
        .collect();

    // Traits and impls are used without being named, so all code takes in those that the module imports.
    let imports = &scope.imports;
    let ambient = Gatherer::gather(&scope, |gatherer| {
        let is_trait = |name: &String| {
            is_capitalised(name)
                && name.contains(char::is_lowercase)
                && !mentions.iter().any(|each| each.non_traits.contains(name))
        };
        let traits =
            imports.named.iter().filter(|import| is_trait(&import.0)).map(|import| &import.1);
        let enums = imports.globs.iter().filter(|glob| is_capitalised(&glob.last().name));
        traits.chain(&imports.unnamed).chain(enums).for_each(|path| gatherer.import(path));
    });
    let mut reaches: Vec<Vec<usize>> = mentions.iter().map(|each| each.siblings.clone()).collect();
    let (mut impls, mut unattached) = (Vec::new(), Vec::new());
    for (index, item) in items.iter().enumerate() {
        if let Item::Impl(item) = item {
            let header = Item::Impl(header_of(item));
            let owners = Gatherer::gather(&scope, |gatherer| gatherer.visit_item(&header)).siblings;
            owners.iter().for_each(|&owner| reaches[owner].push(index));
            unattached.extend(
                owners
                    .iter()
                    .all(|&owner| {
                        !matches!(items[owner], Item::Struct(_) | Item::Enum(_) | Item::Trait(_))
                    })
                    .then_some(index),
            );
            impls.push(index);
        }
    }
    let traits: Vec<(usize, Vec<String>)> = items
        .iter()
        .map(|item| member_names(item))
        .enumerate()
        .filter(|each| !each.1.is_empty())
        .collect();
    for (index, item) in items.iter().enumerate() {
        if is_value(item) || matches!(item, Item::Impl(_) | Item::Trait(_)) {
            let own = &mut mentions[index];
            let used = traits
                .iter()
                .filter(|(_, members)| members.iter().any(|member| own.members.contains(member)));
            reaches[index].extend(
                used.map(|each| each.0).chain(unattached.iter().chain(&ambient.siblings).copied()),
            );
            own.requests.extend(ambient.requests.iter().cloned());
        }
    }

    let uses: TokenStream = all
        .iter()
        .filter(|item| matches!(item, Item::Use(_)))
        .map(ToTokens::to_token_stream)
        .collect();
    let checked_by = mentions
        .iter()
        .any(|each| each.requests.iter().any(|request| request.guess.is_none()))
        .then_some(first);
    let id = |index: usize| UnitId(first.0.wrapping_add(index as u64));
    let units = items.iter().zip(&mut reaches).enumerate().map(|(index, (item, reached))| {
        reached.sort_unstable();
        reached.dedup();
        let links = reached
            .iter()
            .filter_map(|&sibling| Some((name(item_ident(items[sibling])?), id(sibling))))
            .collect();
        Unit {
            id: id(index),
            source: Group::new(Delimiter::Brace, quote!(#uses #item)),
            links,
            kind: UnitKind::of(item),
            checked_by,
            krate,
        }
    });
    let mut plan = Plan {
        units: units.collect(),
        guards: TokenStream::new(),
        errors: Vec::new(),
        positions,
        reaches,
        requests: Vec::new(),
        impls,
    };
    for each in mentions {
        plan.guards.extend(each.guards);
        plan.errors.extend(each.errors);
        plan.requests.push(each.requests);
    }
    plan
}

/// An impl without its members and its bounds.
fn header_of(item: &syn::ItemImpl) -> syn::ItemImpl {
    let names = item.generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Type(param) => Some(&param.ident),
        syn::GenericParam::Const(param) => Some(&param.ident),
        syn::GenericParam::Lifetime(_) => None,
    });
    let (ty, implemented) = (&item.self_ty, item.trait_.iter().map(|(_, path, _)| path));
    syn::parse_quote!(impl<#(#names),*> #(#implemented for)* #ty {})
}

impl Plan {
    /// What the item at a position must carry, if it is device code.
    pub fn export(&self, position: usize) -> Option<Export> {
        Some(self.closure(vec![self.positions.binary_search(&position).ok()?]))
    }

    /// What `use this_mod as _` must bring.
    pub fn export_impls(&self) -> Export {
        self.closure(self.impls.clone())
    }

    /// Every item, and all that they need.
    pub fn export_all(&self) -> Export {
        self.closure((0..self.units.len()).collect())
    }

    /// The guess of each request that has one.
    pub fn guesses(&self) -> TokenStream {
        distinct(self.requests.iter().flatten())
            .into_iter()
            .filter_map(|request| request.guess)
            .collect()
    }

    fn closure(&self, mut reached: Vec<usize>) -> Export {
        let (mut seen, mut next) = (vec![false; self.units.len()], 0);
        reached.iter().for_each(|&index| seen[index] = true);
        while let Some(&index) = reached.get(next) {
            reached.extend(
                self.reaches[index]
                    .iter()
                    .filter(|&&other| !std::mem::replace(&mut seen[other], true)),
            );
            next += 1;
        }
        let requests = distinct(reached.iter().flat_map(|&index| &self.requests[index]));
        Export { units: reached.iter().map(|&index| self.units[index].clone()).collect(), requests }
    }
}

fn distinct<'a>(requests: impl Iterator<Item = &'a Request>) -> Vec<Request> {
    let mut seen = rustc_hash::FxHashSet::default();
    requests.filter(|request| seen.insert(request.key())).cloned().collect()
}
