//! Works out what each item of a module must carry. A lone item is a module of one.
//!
//! An item carries only what it reaches, so that two modules can use each other.

use std::ops::Range;
use std::rc::Rc;

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote};
use syn::Item;
use syn::visit::Visit;

use super::gather::{Gatherer, Mentions, Sibling};
use super::nest::{Nest, Target};
use super::{Request, Unit, UnitId, UnitKind};
use crate::front::error::Error;
use crate::front::syntax::scope::{Declared, Imports, Path, Scope};
use crate::front::syntax::{is_capitalised, is_value, item_ident, name};

/// Traits whose impls are for the host alone, and may mention anything.
const HOST_TRAITS: [&str; 5] = ["Debug", "Display", "Error", "LowerHex", "Binary"];

/// Traits whose impls are often for the host, and are taken to be if they name an item outside the module.
const MOSTLY_HOST_TRAITS: [&str; 2] = ["FromStr", "Hash"];

/// How to link the items of a [`Nest`].
pub struct Plan {
    /// What cannot be linked.
    pub errors: Vec<Error>,
    parts: Vec<Part>,
    /// Each item that is device code, module after module, linked to those in the nest that it names.
    units: Vec<Unit>,
    reaches: Vec<Vec<usize>>,
    /// What each needs from outside, and the path to that from the outermost module.
    requests: Vec<Vec<(Request, Path)>>,
}

/// One module's share of a plan.
struct Part {
    id: UnitId,
    scope: Rc<Scope<Sibling>>,
    /// The `use` declarations behind that scope.
    imports: TokenStream,
    units: Range<usize>,
    /// For each of those, its position among the module's items.
    positions: Vec<usize>,
    /// Those of the modules inside it too.
    impls: Vec<usize>,
    guards: TokenStream,
}

/// What some code mentions, divided by whether that is in the nest.
#[derive(Default)]
struct Uses {
    /// Each path that stays inside, and the unit that it names.
    links: Vec<(String, usize)>,
    /// The impls that it brings by `use that_mod as _`.
    impls: Vec<usize>,
    requests: Vec<(Request, Path)>,
}

impl Uses {
    fn add(&mut self, other: &Uses) {
        self.links.extend_from_slice(&other.links);
        self.impls.extend_from_slice(&other.impls);
        self.requests.extend_from_slice(&other.requests);
    }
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
    let mentions = Gatherer::gather(UnitId(0), &scope, |gatherer| gatherer.visit_item(item));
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

/// Plans the linking of a module's items, and of the [`Nest`] inside it. Their ids count up from `first`. See
/// [`Unit::krate`].
pub fn plan(outermost: &[Item], first: UnitId, krate: UnitId) -> Plan {
    let (nest, mut parts, mut items) = (&Nest::new(outermost), Vec::new(), Vec::new());
    for (module, all) in nest.modules().enumerate() {
        let positions: Vec<usize> =
            (0..all.len()).filter(|&at| !is_for_host(&all[at], all)).collect();
        let units = items.len()..items.len() + positions.len();
        items.extend(positions.iter().map(|&position| &all[position]));
        let declared =
            units.clone().filter_map(|unit| Declared::of(items[unit], Some(unit))).collect();
        let inherited = nest.inherited_imports(module);
        let uses = inherited.iter().chain(all).filter(|item| matches!(item, Item::Use(_)));
        let scope =
            Rc::new(Scope { parent: None, items: declared, imports: Imports::of(uses.clone()) });
        let imports = uses.map(ToTokens::to_token_stream).collect();
        let id = UnitId(first.0.wrapping_add((module as u64) << 40));
        let impls: Vec<usize> =
            units.clone().filter(|&unit| matches!(items[unit], Item::Impl(_))).collect();
        parts.push(Part {
            id,
            scope,
            imports,
            units,
            positions,
            impls: Vec::new(),
            guards: TokenStream::new(),
        });
        let outer = parts.iter_mut().enumerate().filter(|part| nest.encloses(part.0, module));
        outer.for_each(|(_, part)| part.impls.extend(&impls));
    }
    let (reaches, requests) = (vec![Vec::new(); items.len()], Vec::new());
    let mut plan = Plan { errors: Vec::new(), parts, units: Vec::new(), reaches, requests };
    for module in 0..plan.parts.len() {
        plan.add_module(nest, module, &items, krate);
    }
    plan.reaches.iter_mut().for_each(|reached| reached.sort_unstable());
    plan
}

impl Part {
    fn gather(&self, visit: impl FnOnce(&mut Gatherer)) -> Mentions {
        Gatherer::gather(self.id, &self.scope, visit)
    }

    /// What code may use without naming it: the impls and enums that the module imports, and its imported traits.
    fn ambient(&self, mentions: &[Mentions]) -> [Mentions; 2] {
        let imports = &self.scope.imports;
        let is_trait = |name: &String| {
            is_capitalised(name)
                && name.contains(char::is_lowercase)
                && !mentions.iter().any(|each| each.non_traits.contains(name))
        };
        let traits =
            imports.named.iter().filter(|import| is_trait(&import.0)).map(|import| &import.1);
        let enums = imports.globs.iter().filter(|glob| is_capitalised(&glob.last().name));
        [
            self.gather(|gatherer| {
                imports.unnamed.iter().chain(enums).for_each(|path| gatherer.import(path))
            }),
            self.gather(|gatherer| traits.for_each(|path| gatherer.import(path))),
        ]
    }

    /// The unit of the item at a position, if that is device code.
    fn unit_at(&self, position: usize) -> Option<usize> {
        Some(self.units.start + self.positions.binary_search(&position).ok()?)
    }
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
    /// `items` are those of every unit.
    fn add_module(&mut self, nest: &Nest, module: usize, items: &[&Item], krate: UnitId) {
        let (part, units) = (&self.parts[module], self.parts[module].units.clone());
        let mentions: Vec<Mentions> = units
            .clone()
            .map(|unit| part.gather(|gatherer| gatherer.visit_item(items[unit])))
            .collect();
        let [mut ambient, imported_traits] =
            part.ambient(&mentions).map(|each| self.divide(nest, module, items, &each));
        ambient.impls.extend(self.attach_impls(nest, module, items));
        let traits: Vec<(usize, Vec<String>)> = items
            .iter()
            .map(|item| member_names(item))
            .enumerate()
            .filter(|each| !each.1.is_empty())
            .collect();
        let imports = self.parts[module].imports.clone();
        for (unit, mentions) in units.clone().zip(mentions) {
            let (item, mut uses) = (items[unit], self.divide(nest, module, items, &mentions));
            if is_value(item) || matches!(item, Item::Impl(_) | Item::Trait(_)) {
                for (other, members) in &traits {
                    if members.iter().any(|member| mentions.members.contains(member)) {
                        self.reaches[unit].push(*other);
                        // Another module's trait may be out of scope.
                        uses.links.extend(link(items, *other).filter(|_| units.contains(other)));
                    }
                }
                uses.add(&ambient);
                // A trait may well use this module's constants and plain functions, which must not wait for it.
                if !mentions.members.is_empty() {
                    uses.add(&imported_traits);
                }
            }
            uses.links.sort_unstable();
            uses.links.dedup();
            self.reaches[unit].extend(uses.links.iter().map(|link| link.1).chain(uses.impls));
            self.units.push(Unit {
                id: self.id(unit),
                source: Group::new(Delimiter::Brace, quote!(#imports #item)),
                links: uses.links.into_iter().map(|(path, unit)| (path, self.id(unit))).collect(),
                kind: UnitKind::of(item),
                checked_by: None,
                krate,
            });
            self.requests.push(uses.requests);
            self.parts[module].guards.extend(mentions.guards);
            self.errors.extend(mentions.errors);
        }
        if self.requests[units.clone()].iter().flatten().any(|each| each.0.guess.is_none()) {
            let id = self.parts[module].id;
            self.units[units].iter_mut().for_each(|unit| unit.checked_by = Some(id));
        }
    }

    fn divide(&self, nest: &Nest, module: usize, items: &[&Item], mentions: &Mentions) -> Uses {
        let links = mentions.siblings.iter().filter_map(|&unit| link(items, unit)).collect();
        let mut uses = Uses { links, ..Uses::default() };
        for request in &mentions.requests {
            let target = match self.parts.len() {
                1 => Target::Outside(request.path.clone()),
                _ => nest.resolve(module, &request.path),
            };
            match target {
                Target::Item { module, position } => uses.links.extend(
                    self.parts[module].unit_at(position).map(|unit| (request.key.clone(), unit)),
                ),
                Target::Impls(module) => uses.impls.extend(&self.parts[module].impls),
                Target::Outside(path) => uses.requests.push((request.clone(), path)),
            }
        }
        uses
    }

    /// Has each impl of a module travel with its type and its trait. Gives those that have neither in the nest.
    fn attach_impls(&mut self, nest: &Nest, module: usize, items: &[&Item]) -> Vec<usize> {
        let mut unattached = Vec::new();
        for unit in self.parts[module].units.clone() {
            let Item::Impl(item) = items[unit] else { continue };
            let header = Item::Impl(header_of(item));
            let header = self.parts[module].gather(|gatherer| gatherer.visit_item(&header));
            let owners = self.divide(nest, module, items, &header).links;
            owners.iter().for_each(|owner| self.reaches[owner.1].push(unit));
            if !owners.iter().any(|owner| {
                matches!(items[owner.1], Item::Struct(_) | Item::Enum(_) | Item::Trait(_))
            }) {
                unattached.push(unit);
            }
        }
        unattached
    }

    fn id(&self, unit: usize) -> UnitId {
        let part = &self.parts[self.parts.partition_point(|part| part.units.end <= unit)];
        UnitId(part.id.0 + (unit - part.units.start) as u64)
    }

    /// What the item at a position of the outermost module must carry, if it is device code.
    pub fn export(&self, position: usize) -> Option<Export> {
        self.export_from(0, position)
    }

    /// The same for any module. The outermost one still makes the requests.
    pub fn export_from(&self, module: usize, position: usize) -> Option<Export> {
        Some(self.export_units(vec![self.parts[module].unit_at(position)?]))
    }

    /// The same for what `use that_mod as _` must bring.
    pub fn export_impls(&self, module: usize) -> Export {
        self.export_units(self.parts[module].impls.clone())
    }

    fn export_units(&self, roots: Vec<usize>) -> Export {
        let reached = self.closure(roots);
        let requests = distinct(reached.iter().flat_map(|&unit| &self.requests[unit]));
        Export {
            units: reached.iter().map(|&unit| self.units[unit].clone()).collect(),
            requests: requests
                .map(|(request, path)| Request { path: path.clone(), ..request.clone() })
                .collect(),
        }
    }

    /// Every item of a module, then those that they reach, with the requests that the module itself makes.
    pub fn export_all(&self, module: usize) -> Export {
        let reached = self.closure(self.parts[module].units.clone().collect());
        Export {
            units: reached.iter().map(|&unit| self.units[unit].clone()).collect(),
            requests: self.own_requests(module).cloned().collect(),
        }
    }

    /// Code for a module that compiles only if rustc agrees with us, besides its [guesses](Self::guesses).
    pub fn guards(&self, module: usize) -> TokenStream {
        self.parts[module].guards.clone()
    }

    /// The guess of each of a module's requests that has one.
    pub fn guesses(&self, module: usize) -> TokenStream {
        self.own_requests(module).filter_map(|request| request.guess.clone()).collect()
    }

    fn own_requests(&self, module: usize) -> impl Iterator<Item = &Request> {
        distinct(self.requests[self.parts[module].units.clone()].iter().flatten())
            .map(|each| &each.0)
    }

    fn closure(&self, mut reached: Vec<usize>) -> Vec<usize> {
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
        reached
    }
}

/// A link to a unit by its own name.
fn link(items: &[&Item], unit: usize) -> Option<(String, usize)> {
    Some((name(item_ident(items[unit])?), unit))
}

fn distinct<'a>(
    requests: impl Iterator<Item = &'a (Request, Path)>,
) -> impl Iterator<Item = &'a (Request, Path)> {
    let mut seen = rustc_hash::FxHashSet::default();
    requests.filter(move |(request, _)| seen.insert((request.module, &request.key)))
}
