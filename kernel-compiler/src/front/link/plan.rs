//! Works out what the items of a package mention, and links them once rustc has said what that is.

use std::rc::Rc;

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote};
use rustc_hash::FxHashMap;
use syn::Item;
use syn::visit::Visit;

use super::gather::{Gatherer, Mentions, Sibling};
use super::hints::{Hints, Surroundings};
use super::{Link, Otherwise, Request, Role, Unit, UnitId, UnitKind, guard};
use crate::front::library::names::{self, is_library_module};
use crate::front::syntax::scope::{Declared, Imports, Path, Scope};
use crate::front::syntax::{is_capitalised, is_value, item_ident, name};

/// A package whose units are linked only to each other.
#[derive(Default)]
pub struct Plan {
    /// Its items that can be device code.
    pub units: Vec<Unit>,
    /// The paths that leave it.
    pub requests: Vec<Request>,
    /// Its functions, and what is left of each item without them.
    pub parts: Vec<Part>,
}

/// A piece of code that a kernel cannot use unless it can use every path in it.
#[derive(Clone, Default)]
pub struct Part {
    /// By position.
    pub requests: Vec<usize>,
    /// Code that compiles only if rustc reads it as we do, besides that of its requests.
    pub guards: TokenStream,
}

/// A package whose requests have been answered.
pub struct Linked {
    /// As in its plan.
    pub units: Vec<Unit>,
    /// Code for the package's scope that compiles only if rustc agrees with what was taken for granted.
    pub guards: TokenStream,
}

fn is_unit(item: &Item) -> bool {
    match item {
        Item::Fn(item) => !item.attrs.iter().any(|attr| attr.path().is_ident("test")),
        Item::Impl(_) => true,
        _ => item_ident(item).is_some_and(|ident| ident != "_"),
    }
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

/// Whether a module's items hold a glob import.
pub fn has_glob(items: &[Item]) -> bool {
    !Imports::of(items).globs.is_empty()
}

/// The standard library's items that a module's imports pass on to other modules, each as a `use` of its own.
pub fn passed_on(items: &[Item]) -> Vec<(syn::Ident, &syn::Visibility, TokenStream)> {
    let has_modules = items.iter().any(|item| matches!(item, Item::Mod(_)));
    let mut found = Vec::new();
    for item in items {
        let Item::Use(syn::ItemUse { vis, .. }) = item else { continue };
        for (name, path) in Imports::of([item]).named {
            let bare = Path::bare(&name);
            // Two globs may bring one familiar item, which must not then be ambiguous.
            let is_needed = match vis {
                syn::Visibility::Inherited => has_modules,
                _ => !is_library_module(&bare),
            };
            if is_needed && names::standard_item(&path).is_some() {
                let ident = &bare.last().ident;
                found.push((ident.clone(), vis, guard::import(&path, ident)));
            }
        }
    }
    found
}

impl Plan {
    /// Plans a module's items, or a lone one. Their ids count up from `first`. Also gives each unit's item.
    pub fn new<'i>(
        all: &'i [Item],
        [first, krate]: [UnitId; 2],
        surroundings: &Surroundings,
    ) -> (Plan, Vec<&'i Item>) {
        let items = Vec::from_iter(all.iter().filter(|item| is_unit(item)));
        let declared = items.iter().enumerate();
        let declared = declared.filter_map(|(unit, item)| Declared::of(item, Some(unit))).collect();
        let mut scope = Scope { parent: None, items: declared, imports: Imports::of(all) };
        let Hints { named, enums, traits: imported_traits } = surroundings.hints(&scope);
        let own_imports = scope.imports.named.len();
        let uses = all.iter().filter(|item| matches!(item, Item::Use(_)));
        let uses =
            uses.map(ToTokens::to_token_stream).chain(enums.iter().map(|it| quote!(use #it::*;)));
        let imports = uses.collect();
        scope.imports.named.extend(named);
        scope.imports.globs.extend(enums);
        let traits = items.iter().map(|item| member_names(item)).enumerate();
        let mut planner = Planner {
            plan: Plan::default(),
            first,
            krate,
            imports,
            scope: Rc::new(scope),
            own_imports,
            imported_traits,
            traits: traits.filter(|each| !each.1.is_empty()).collect(),
            positions: FxHashMap::default(),
        };
        (0..items.len()).for_each(|unit| planner.add(&items, unit, surroundings));
        (planner.plan, items)
    }

    /// Links the units to those that have answered each request.
    pub fn link(self, answers: &[Option<UnitId>]) -> Linked {
        let Plan { mut units, requests, parts } = self;
        for (request, &answer) in requests.iter().zip(answers) {
            let Some(answer) = answer else { continue };
            for &(unit, role) in &request.askers {
                units[unit].links.push(Link { key: request.key.clone(), unit: answer, role });
            }
        }
        // Host code may mean what it likes by a name.
        let (mut guards, mut is_guarded) = (TokenStream::new(), vec![false; requests.len()]);
        for part in parts {
            let open = part.requests.iter().filter(|&&at| answers[at].is_none());
            if open.clone().any(|&at| matches!(requests[at].otherwise, Otherwise::Host)) {
                continue;
            }
            guards.extend(part.guards);
            for &at in open.filter(|&&at| !std::mem::replace(&mut is_guarded[at], true)) {
                if let Otherwise::Library(guard) | Otherwise::SurelyLibrary(guard) =
                    &requests[at].otherwise
                {
                    guards.extend(guard.clone());
                }
            }
        }
        Linked { units, guards }
    }
}

struct Planner {
    plan: Plan,
    first: UnitId,
    krate: UnitId,
    /// The package's `use` declarations.
    imports: TokenStream,
    scope: Rc<Scope<Sibling>>,
    /// How many of that scope's named imports are the package's own. The others are hints.
    own_imports: usize,
    imported_traits: Imports,
    /// The members of each unit that is a trait.
    traits: Vec<(usize, Vec<String>)>,
    /// Of each request, by its key.
    positions: FxHashMap<String, usize>,
}

impl Planner {
    fn id(&self, unit: usize) -> UnitId {
        UnitId(self.first.0 + unit as u64)
    }

    fn add(&mut self, items: &[&Item], unit: usize, surroundings: &Surroundings) {
        let (item, scope) = (items[unit], self.scope.clone());
        let guessed = &scope.imports.named[self.own_imports..];
        let mut mentions = Gatherer::gather(&scope, guessed, |gatherer| {
            gatherer.visit_item(item);
            // Code may use these without naming them.
            if is_value(item) || matches!(item, Item::Impl(_) | Item::Trait(_)) {
                let Imports { unnamed, globs, .. } = &scope.imports;
                let enums = globs.iter().filter(|glob| is_capitalised(&glob.last().name));
                unnamed.iter().chain(enums).for_each(|path| gatherer.import(path));
            }
        });
        let mut imports = self.imports.clone();
        if !mentions.members.is_empty() {
            self.add_traits(&mut mentions, surroundings);
            let unnamed = &self.imported_traits.unnamed;
            imports.extend(quote!(#(use #unnamed as _;)*));
        }
        let Mentions { mut siblings, requests, parts, .. } = mentions;

        let mut positions = Vec::new();
        for (request, role) in requests {
            let import = guessed.iter().find(|import| import.0 == request.key);
            imports.extend(import.map(|(_, path)| guard::import(path, &request.ident)));
            positions.push(self.request(request, unit, role));
        }
        self.plan.parts.extend(parts.into_iter().map(|Part { requests, guards }| Part {
            requests: requests.into_iter().map(|at| positions[at]).collect(),
            guards,
        }));
        siblings.sort_unstable_by_key(|&(sibling, role)| (sibling, std::cmp::Reverse(role)));
        siblings.dedup_by_key(|sibling| sibling.0);
        let link = |&(other, role): &(usize, Role)| {
            Some(Link { key: name(item_ident(items[other])?), unit: self.id(other), role })
        };
        self.plan.units.push(Unit {
            id: self.id(unit),
            source: Group::new(Delimiter::Brace, quote!(#imports #item)),
            links: siblings.iter().filter_map(link).collect(),
            kind: UnitKind::of(item),
            is_checked: false,
            krate: self.krate,
            modules: match &surroundings.modules[..] {
                [] => vec![self.first],
                known => known.to_vec(),
            },
        });
    }

    /// Adds the traits that may be in scope, and may have a member that is mentioned.
    fn add_traits(&self, mentions: &mut Mentions, surroundings: &Surroundings) {
        for (other, members) in &self.traits {
            if members.iter().any(|member| mentions.members.contains(member)) {
                mentions.siblings.push((*other, mentions.member_role));
            }
        }
        let imported = self.imported_traits.named.iter().map(|import| import.0.clone());
        let declared =
            mentions.members.iter().flat_map(|member| (surroundings.traits_with)(member));
        let mut names = Vec::from_iter(imported.chain(declared));
        names.retain(|name| !self.scope.items.iter().any(|item| item.name == *name));
        names.sort_unstable();
        names.dedup();
        let named = names.iter().map(|name| Path::bare(name));
        for path in named.chain(self.imported_traits.unnamed.iter().cloned()) {
            let request = Request::new(&path, Otherwise::NoTrait);
            if !mentions.requests.iter().any(|(other, _)| other.key == request.key) {
                mentions.requests.push((request, mentions.member_role));
            }
        }
    }

    /// Gives the request's position in the plan.
    fn request(&mut self, request: Request, unit: usize, role: Role) -> usize {
        let requests = &mut self.plan.requests;
        // A name that may be a trait is asked in another way than one that the source has.
        let key = match request.otherwise {
            Otherwise::NoTrait => format!("{}?", request.key),
            _ => request.key.clone(),
        };
        let at = *self.positions.entry(key).or_insert_with(|| {
            requests.push(request);
            requests.len() - 1
        });
        requests[at].askers.push((unit, role));
        at
    }
}

impl Request {
    pub(super) fn new(path: &Path, otherwise: Otherwise) -> Request {
        let (global, modules) =
            (path.global.then(|| quote!(::)), &path.segments[..path.segments.len() - 1]);
        let modules = modules.iter().map(|segment| &segment.ident);
        Request {
            key: path.text(),
            prefix: quote!(#global #(#modules ::)*),
            ident: path.last().ident.clone(),
            otherwise,
            askers: Vec::new(),
        }
    }
}
