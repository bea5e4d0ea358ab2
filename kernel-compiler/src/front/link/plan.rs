//! Works out what the items of a package mention, and links them once rustc has said what that is.

use std::cell::RefCell;
use std::rc::Rc;

use proc_macro2::{Delimiter, Group, Span, TokenStream};
use quote::{ToTokens, quote};
use rustc_hash::FxHashMap;
use syn::Item;
use syn::visit::Visit;

use super::gather::{Gatherer, Mentions, Sibling};
use super::traits::Unnamed;
use super::{
    Lead, Link, Otherwise, Request, Role, Surroundings, UNDER_GLOB, UNNAMED, Unit, UnitId,
    UnitKind, guard, reserved,
};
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
    /// The other crates whose traits a glob may import.
    pub crates: Vec<String>,
    /// The modules of those that globs around the package import, as paths.
    pub modules: Vec<String>,
    /// The units that may use those.
    pub callers: Vec<Caller>,
}

/// A unit that may call the methods of other crates' traits.
pub struct Caller {
    /// Its position.
    pub unit: usize,
    /// What it mentions that may be members of traits.
    pub members: Vec<String>,
    /// The greatest role of those.
    pub role: Role,
    /// The modules that its blocks import by globs.
    pub globs: Vec<TokenStream>,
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

/// The names that an item imports, if it is a `use`.
pub fn imported_names(item: &Item) -> Vec<String> {
    Imports::of([item]).named.into_iter().map(|import| import.0).collect()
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
        surroundings: &dyn Surroundings,
    ) -> (Plan, Vec<&'i Item>) {
        let items = Vec::from_iter(all.iter().filter(|item| is_unit(item)));
        let declared = items.iter().enumerate();
        let declared = declared.filter_map(|(unit, item)| Declared::of(item, Some(unit))).collect();
        let mut scope = Scope::of_package(declared, Imports::of(all));
        let unnamed = Unnamed::new(&scope.imports, surroundings);
        let (uses, enums) =
            (all.iter().filter(|item| matches!(item, Item::Use(_))), &unnamed.enums);
        let imports = quote!(#(#uses)* #(use #enums::*;)*);
        scope.imports.globs.extend(enums.iter().cloned());
        let id = |(position, item): (usize, &&Item)| {
            let number = item_ident(item)
                .and_then(|ident| surroundings.number(&name(ident), is_value(item)));
            UnitId(first.0 + number.map_or(position as u64, u64::from))
        };
        let traits = items.iter().map(|item| member_names(item)).enumerate();
        let modules = Some(surroundings.modules()).filter(|known| !known.is_empty());
        let mut planner = Planner {
            plan: Plan { modules: unnamed.modules.clone(), ..Plan::default() },
            ids: items.iter().enumerate().map(id).collect(),
            krate,
            modules: modules.unwrap_or(vec![first]),
            imports,
            scope: Rc::new(scope),
            unnamed,
            traits: traits.filter(|each| !each.1.is_empty()).collect(),
            positions: FxHashMap::default(),
        };
        let leads = Leads { surroundings, known: RefCell::default() };
        (0..items.len()).for_each(|unit| planner.add(&items, unit, &leads));
        (planner.plan, items)
    }

    /// Asks whether another crate's trait is in scope, for each unit that mentions this member of it.
    pub fn ask_about_trait(&mut self, name: &str, member: &str) {
        for caller in
            self.callers.iter().filter(|caller| caller.members.iter().any(|it| it == member))
        {
            let bare = Request::new(&Path::parse(name, Span::call_site()), Otherwise::NoTrait);
            // A key with `::` does not put it in scope, which a block's glob does only for that block.
            let globbed =
                Request { key: format!("*::{name}"), globs: caller.globs.clone(), ..bare.clone() };
            for mut request in
                [bare, globbed].into_iter().take(1 + usize::from(!caller.globs.is_empty()))
            {
                let is_same = |it: &&mut Request| {
                    matches!(it.otherwise, Otherwise::NoTrait)
                        && it.key == request.key
                        && it.globs.is_empty()
                };
                request.askers.push((caller.unit, caller.role));
                match self.requests.iter_mut().find(is_same) {
                    Some(known) => known.askers.append(&mut request.askers),
                    None => self.requests.push(request),
                }
            }
        }
    }

    /// Puts another crate's trait in scope without a name, for each unit that mentions this member of it.
    pub fn import_trait(&mut self, id: UnitId, member: &str) -> Option<Role> {
        let callers =
            self.callers.iter().filter(|caller| caller.members.iter().any(|it| it == member));
        for &Caller { unit, role, .. } in callers.clone() {
            self.units[unit].links.push(Link { key: UNNAMED.into(), unit: id, role });
        }
        callers.map(|caller| caller.role).max()
    }

    /// Links the units to those that have answered each request.
    pub fn link(self, answers: &[Option<UnitId>]) -> Linked {
        let Plan { mut units, requests, parts, .. } = self;
        let (mut guards, mut is_guarded) = (TokenStream::new(), vec![false; requests.len()]);
        for (request, &answer) in requests.iter().zip(answers) {
            let (Some(answer), Request { key, globs, .. }) = (answer, request) else { continue };
            let is_written = !matches!(request.otherwise, Otherwise::NoTrait);
            let second =
                (!globs.is_empty() && !key.contains(':')).then(|| format!("{UNDER_GLOB}{key}"));
            for &(unit, role) in &request.askers {
                let keys = [key].into_iter().chain(&second);
                units[unit].links.extend(keys.map(|key| Link {
                    key: key.clone(),
                    unit: answer,
                    role,
                }));
            }
            if globs.len() > 1 && is_written {
                let first = request
                    .prefix
                    .clone()
                    .into_iter()
                    .find(|it| it.to_string() != "self" && it.to_string() != ":");
                guards.extend(guard::is_unambiguous(
                    globs,
                    first.unwrap_or(request.ident.clone().into()),
                ));
            }
        }
        // Host code may mean what it likes by a name.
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
                    guards.extend(guard::under(&requests[at].globs, guard.clone()));
                }
            }
        }
        Linked { units, guards }
    }
}

/// What the surroundings have said of each path.
pub struct Leads<'a> {
    pub surroundings: &'a dyn Surroundings,
    known: RefCell<FxHashMap<(String, bool), Lead>>,
}

impl Leads<'_> {
    pub fn of(&self, path: &str, is_value: bool) -> Lead {
        let mut known = self.known.borrow_mut();
        known
            .entry((path.into(), is_value))
            .or_insert_with(|| self.surroundings.lead(path, is_value))
            .clone()
    }

    /// Whether the package is in the crate's files.
    pub fn is_seen(&self) -> bool {
        self.surroundings.imported().is_some()
    }
}

struct Planner {
    plan: Plan,
    /// Of each unit.
    ids: Vec<UnitId>,
    krate: UnitId,
    modules: Vec<UnitId>,
    /// The package's `use` declarations.
    imports: TokenStream,
    scope: Rc<Scope<Sibling>>,
    unnamed: Unnamed,
    /// The members of each unit that is a trait.
    traits: Vec<(usize, Vec<String>)>,
    /// Of each request, by its key.
    positions: FxHashMap<String, usize>,
}

impl Planner {
    fn add(&mut self, items: &[&Item], unit: usize, leads: &Leads) {
        let (item, scope) = (items[unit], self.scope.clone());
        let mut mentions = Gatherer::gather(&scope, leads, |gatherer| {
            gatherer.visit_item(item);
            // Code may use these without naming them.
            if is_value(item) || matches!(item, Item::Impl(_) | Item::Trait(_)) {
                let Imports { unnamed, globs, .. } = &scope.imports;
                let enums = globs.iter().filter(|glob| is_capitalised(&glob.last().name));
                unnamed.iter().chain(enums).for_each(|path| gatherer.import(path));
            }
            if !gatherer.found.members.is_empty() {
                gatherer.traits(&self.unnamed);
            }
        });
        let mut imports = self.imports.clone();
        if !mentions.members.is_empty() {
            self.add_traits(&mut mentions, unit, leads);
            let unnamed = &self.unnamed.traits;
            imports.extend(quote!(#(use #unnamed as _;)*));
        }
        let Mentions { mut siblings, requests, notes, parts, .. } = mentions;

        let positions = Vec::from_iter(
            requests.into_iter().map(|(request, role)| self.request(request, unit, role)),
        );
        self.plan.parts.extend(parts.into_iter().map(|Part { requests, guards }| Part {
            requests: requests.into_iter().map(|at| positions[at]).collect(),
            guards,
        }));
        siblings.sort_unstable_by_key(|&(sibling, role)| (sibling, std::cmp::Reverse(role)));
        siblings.dedup_by_key(|sibling| sibling.0);
        let link = |&(other, role): &(usize, Role)| {
            Some(Link { key: name(item_ident(items[other])?), unit: self.ids[other], role })
        };
        self.plan.units.push(Unit {
            id: self.ids[unit],
            source: Group::new(Delimiter::Brace, quote!(#imports #item)),
            links: siblings.iter().filter_map(link).collect(),
            notes,
            kind: UnitKind::of(item),
            is_checked: false,
            is_kernel: false,
            is_before_2021: false,
            krate: self.krate,
            modules: self.modules.clone(),
        });
    }

    /// Adds the package's own traits that have a member that is mentioned, and the crates that may have others.
    fn add_traits(&mut self, mentions: &mut Mentions, unit: usize, leads: &Leads) {
        for (other, members) in &self.traits {
            if members.iter().any(|member| mentions.members.contains(member)) {
                mentions.siblings.push((*other, mentions.member_role));
            }
        }
        let in_blocks =
            mentions.globs.iter().filter_map(|glob| match leads.of(&glob.text(), false) {
                Lead::Elsewhere { path, .. } => {
                    Some(path.strip_prefix("::")?.split("::").next()?.to_owned())
                }
                _ => None,
            });
        let around = self
            .unnamed
            .modules
            .iter()
            .filter_map(|path| path.split("::").next().map(String::from));
        let crates = Vec::from_iter(in_blocks.chain(around));
        if !crates.is_empty() {
            let mut members = Vec::from_iter(mentions.members.iter().cloned());
            members.sort_unstable();
            let globs = mentions.globs.iter().map(|glob| quote!(#glob)).collect();
            self.plan.callers.push(Caller { unit, members, role: mentions.member_role, globs });
            self.plan.crates.extend(crates);
            self.plan.crates.sort_unstable();
            self.plan.crates.dedup();
        }
    }

    /// Gives the request's position in the plan.
    fn request(&mut self, request: Request, unit: usize, role: Role) -> usize {
        let requests = &mut self.plan.requests;
        // A name that may be a trait is asked in another way than one that the source has.
        let key = match request.otherwise {
            Otherwise::NoTrait => format!("{}?", request.key),
            // Each unit's may be another crate.
            _ if request.key.starts_with("$crate") => format!("{} {unit}", request.key),
            _ => request.key.clone(),
        };
        let key = request.globs.iter().fold(key, |key, glob| format!("{key} {glob}"));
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
            hides_glob: false,
            is_reserved: reserved::is_reserved(&path.last().name),
            globs: Vec::new(),
            through: None,
            is_doubtful: false,
            otherwise,
            askers: Vec::new(),
        }
    }

    /// See [`Lead::Doubtful`].
    pub(super) fn doubt(&mut self, other: Option<String>) {
        self.through =
            other.map(|other| Path::parse(&other, self.ident.span()).into_token_stream());
        self.is_doubtful = true;
    }

    pub(super) fn add_globs(&mut self, globs: Vec<TokenStream>) {
        for glob in globs {
            if !self.globs.iter().any(|known| known.to_string() == glob.to_string()) {
                self.globs.push(glob);
            }
        }
    }
}
