//! Brings together the source of what a kernel reaches.
//!
//! The items under one attribute are a [`package`]. Each has a macro of its [`name`], so rustc can be asked what a path
//! means, and each package a macro that carries it. A kernel [`walk`]s from its own package to all the others.

pub mod chain;
pub mod identity;
pub mod macros;
mod name;
mod package;
mod walk;
mod wire;

use kernel_compiler::front::link::{
    IMPLS, Plan, Surroundings, Unit, UnitId, UnitKind, has_glob, passed_on,
};
use kernel_compiler::front::{item_ident, item_visibility};
use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Item, Visibility};

use self::walk::Goal;
use self::wire::Reader;
pub use self::wire::Wire;
use crate::{by_example, configure, discover, element, embed, nested, source};

/// What some items are.
pub enum Subject {
    /// One device item, which stands where this token does.
    Item(Ident),
    /// The contents of the device module of this name.
    Module(Ident),
    /// The same, inside another.
    Nested(Ident),
    /// The kernel at this path, or what names an instance there.
    Kernel(syn::Path),
}

impl Wire for Subject {
    fn write(&self) -> TokenTree {
        let (kind, tokens): (usize, _) = match self {
            Subject::Item(token) => (0, token.to_token_stream()),
            Subject::Module(name) => (1, name.to_token_stream()),
            Subject::Nested(name) => (2, name.to_token_stream()),
            Subject::Kernel(path) => (3, path.to_token_stream()),
        };
        wire::list([kind.write(), tokens.write()])
    }

    fn read(token: TokenTree) -> Option<Self> {
        let mut reader = Reader::open(token)?;
        let (kind, tokens): (usize, TokenStream) = (reader.read()?, reader.read()?);
        match kind {
            0 => syn::parse2(tokens).ok().map(Subject::Item),
            1 => syn::parse2(tokens).ok().map(Subject::Module),
            2 => syn::parse2(tokens).ok().map(Subject::Nested),
            _ => syn::parse2(tokens).ok().map(Subject::Kernel),
        }
    }
}

impl Subject {
    fn is_module(&self) -> bool {
        matches!(self, Subject::Module(_) | Subject::Nested(_))
    }

    /// The token that tells where it stands.
    fn anchor(&self) -> &Ident {
        match self {
            Subject::Item(anchor) | Subject::Module(anchor) | Subject::Nested(anchor) => anchor,
            Subject::Kernel(path) => &path.segments[0].ident,
        }
    }

    /// The code that stands beside the items.
    pub fn start(self, items: Vec<Item>) -> TokenStream {
        macros::fetch(&self, &items).unwrap_or_else(|| self.link(items))
    }

    /// The same, once the items start with the definitions of the macros that they call.
    pub fn link(self, mut items: Vec<Item>) -> TokenStream {
        if by_example::expand(&mut items).is_err() {
            return configure::defer(&self, items);
        }
        let mut code = TokenStream::from_iter(items.iter().filter_map(element::implement));
        let goal = match &self {
            Subject::Item(_) | Subject::Module(_) | Subject::Nested(_) => Goal::Verify,
            Subject::Kernel(path) if source::is_for_editor() => return embed::stub(path),
            Subject::Kernel(path) => Goal::Compile(path.to_token_stream()),
        };
        if source::is_for_editor() {
            return code;
        }
        // A module's private items need macros only if something inside it is linked by itself.
        let is_module = self.is_module();
        let names_all = !is_module || nested::remove_kernels(&mut items);

        let (index, anchor) = (discover::index(), self.anchor());
        let place = index.place(anchor);
        let id = match (&goal, place.and_then(|place| index.package_at(place))) {
            (Goal::Compile(path), _) => source::fresh_id(&path.to_string()),
            (Goal::Verify, Some(id)) => id,
            (Goal::Verify, None) if !is_module && matches!(items[..], [Item::Impl(_)]) => {
                return syn::Error::new(anchor.span(), OUT_OF_SIGHT).into_compile_error();
            }
            (Goal::Verify, None) => source::fresh_id(""),
        };
        let (imports, inherited) =
            place.map(|place| index.imports_around(place)).unwrap_or_default();
        let surroundings = Surroundings {
            imports,
            inherited,
            modules: place.map(|place| index.modules_around(place)).unwrap_or_default(),
            traits_with: &|member| index.traits_with(member),
        };
        let (mut plan, units) = Plan::new(&items, [id, source::crate_id()], &surroundings);
        if let Goal::Compile(_) = goal {
            return package::start(id, plan, Vec::new(), goal, &[id]);
        }
        let has_glob = has_glob(&items);
        for (item, unit) in units.iter().zip(&plan.units) {
            let visibility = item_visibility(item);
            let is_named = names_all || !matches!(visibility, Visibility::Inherited);
            if let Some(ident) = item_ident(item).filter(|_| is_named) {
                let twin = identity::define_twin(unit, item, &self, has_glob);
                code.extend(name::define(ident, visibility, unit, twin.is_some()));
                code.extend(identity::define(unit, ident).into_iter().chain(twin));
            }
        }
        if is_module {
            code.extend(name_module(anchor, &items, id, &mut plan.units));
        }
        let owners = units.iter().filter(|item| {
            matches!(item, Item::Struct(_) | Item::Enum(_) | Item::Trait(_) | Item::Type(_))
        });
        let impls = index.impls_for(owners.filter_map(|item| item_ident(item)), id, place);
        let neighbours =
            place.and_then(|place| index.neighbours(place)).unwrap_or_else(|| vec![id]);
        code.extend(package::start(id, plan, impls, goal, &neighbours));
        code
    }
}

const OUT_OF_SIGHT: &str = "kernels could not find this impl, as they find only a plain `#[device]` in the crate's module \
     files, outside any macro; put it in the `#[device] mod` of its type or its trait";

/// The macros of a module that are no item's: one for each import that it passes on, which becomes a unit, and one
/// for its impls.
fn name_module(module: &Ident, items: &[Item], id: UnitId, units: &mut Vec<Unit>) -> TokenStream {
    let mut code = TokenStream::new();
    for (name, visibility, import) in passed_on(items) {
        let unit = bare_unit(UnitId(id.0 + units.len() as u64), import);
        code.extend(name::define(&name, visibility, &unit, false));
        units.push(unit);
    }
    let (name, whole) =
        (Ident::new(IMPLS, module.span()), bare_unit(UnitId(id.0 + 0xffff), TokenStream::new()));
    code.extend(name::define(&name, &syn::parse_quote!(pub), &whole, false));
    code
}

fn bare_unit(id: UnitId, source: TokenStream) -> Unit {
    Unit {
        id,
        source: Group::new(Delimiter::Brace, source),
        links: Vec::new(),
        kind: UnitKind::Other,
        is_checked: false,
        krate: source::crate_id(),
        modules: vec![id],
    }
}

/// Gives each of a library module's items a macro, as if it were a device item, so that rustc finds what
/// its name means and no guess is needed. The input is the module and then the items.
pub fn export_library(input: TokenStream) -> TokenStream {
    let mut names = input.into_iter().filter_map(Ident::read);
    let (module, first) = (names.next(), source::fresh_id(""));
    let (mut code, mut units) = (TokenStream::new(), Vec::new());
    for (id, name) in (first.0..).map(UnitId).zip(names) {
        let unit = bare_unit(id, quote!(use #module::#name;));
        code.extend(name::define(&name, &syn::parse_quote!(pub), &unit, false));
        units.push(unit);
    }
    code.extend(package::define(first, units.write(), Default::default(), Default::default()));
    code
}
