//! Brings together the source of what a kernel reaches.
//!
//! The items under one attribute are a [`package`]. Each has a macro of its [`name`], so rustc can be asked what a path
//! means, and each package a macro that carries it. A kernel [`walk`]s from its own package to all the others.

mod catalogue;
pub mod chain;
mod edition;
pub mod identity;
pub mod macros;
mod name;
mod package;
mod question;
mod walk;
mod wire;

use std::collections::BTreeSet;

use kernel_compiler::front::link::{
    IMPLS, Plan, Surroundings, Unit, UnitId, UnitKind, Unseen, passed_on,
};
use kernel_compiler::front::{item_ident, item_visibility};
use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Item, Visibility};

use self::edition::Edition;
use self::name::Standing;
use self::walk::Goal;
pub use self::wire::Wire;
use crate::discover::{self, Around, Place};
use crate::{args, by_example, configure, element, embed, nested, source};

/// What some items are, and where.
#[derive(Clone)]
pub struct Subject {
    kind: Kind,
    /// The name of the item or the module, an impl's keyword, or a kernel's path.
    path: TokenStream,
    place: Option<Place>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One device item.
    Item,
    /// The contents of a device module.
    Module,
    /// A kernel, or what names an instance of one.
    Kernel,
    /// A generic kernel, which travels to its instances as a device function would.
    GenericKernel,
}

impl Kind {
    const ALL: [Kind; 4] = [Kind::Item, Kind::Module, Kind::Kernel, Kind::GenericKernel];
}

wire::by_position!(Kind);
wire::by_fields!(Subject { kind, path, place } Place { file, offset });

impl Subject {
    pub fn new(kind: Kind, path: impl ToTokens, place: Option<Place>) -> Self {
        Subject { kind, path: path.into_token_stream(), place }
    }

    /// The code that stands beside the items.
    pub fn start(self, items: Vec<Item>) -> TokenStream {
        macros::fetch(&self, &items).unwrap_or_else(|| self.link(items))
    }

    /// The same, once the items start with the definitions of the macros that they call.
    pub fn link(self, mut items: Vec<Item>) -> TokenStream {
        let Ok(editions) = by_example::expand(&mut items) else {
            return configure::defer(&self, items);
        };
        edition::escape_names(&mut items);
        let mut code = TokenStream::from_iter(items.iter().filter_map(element::implement));
        code.extend(items.iter().filter_map(|item| {
            args::define(item, &items, self.place.filter(|_| self.kind != Kind::Module))
        }));
        if source::is_for_editor() {
            code.extend(
                syn::parse2(self.path)
                    .ok()
                    .filter(|_| self.kind == Kind::Kernel)
                    .map(|it| embed::stub(&it)),
            );
            return code;
        }
        code.extend(editions);
        // A module's private items need macros only if something inside it is linked by itself.
        let (is_module, Subject { place, path, .. }) = (self.kind == Kind::Module, &self);
        let names_all = !is_module || nested::remove_kernels(&mut items);

        let (index, around) = (discover::index(), place.map(Around::new));
        let id = match place.and_then(|place| index.package_at(place)) {
            _ if self.kind == Kind::Kernel => source::fresh_id(&path.to_string()),
            Some(id) => id,
            None if !is_module && matches!(items[..], [Item::Impl(_)]) => {
                return syn::Error::new_spanned(path, OUT_OF_SIGHT).into_compile_error();
            }
            None => source::fresh_id(""),
        };
        let surroundings = around.as_ref().map_or(&Unseen as &dyn Surroundings, |it| it);
        let (mut plan, units) = Plan::new(&items, [id, source::crate_id()], surroundings);
        for unit in &mut plan.units {
            unit.is_kernel = matches!(self.kind, Kind::Kernel | Kind::GenericKernel);
            unit.is_before_2021 = source::edition() < 2021;
        }
        let edition = Edition::of(&items);
        if self.kind == Kind::Kernel {
            code.extend(package::start(
                id,
                plan,
                Vec::new(),
                Goal::Compile(self.path),
                &[id],
                edition,
            ));
            return code;
        }
        let is_in_module = is_module || place.is_some_and(|place| index.is_in_module(place));
        let has_globs = items.iter().any(|item| {
            matches!(item, Item::Use(_)) && item.to_token_stream().to_string().contains('*')
        });
        let mut named = BTreeSet::new();
        for (item, unit) in units.iter().zip(&plan.units) {
            let visibility = item_visibility(item);
            let is_named = names_all || !matches!(visibility, Visibility::Inherited);
            if let Some(ident) = item_ident(item).filter(|_| is_named) {
                let (text, around) = (ident.unraw().to_string(), around.as_ref());
                let standing = Standing {
                    has_twin: is_in_module,
                    is_contested: around.is_some_and(|it| it.is_contested(&text)),
                    is_unnamed: around.is_some_and(|it| it.is_unnamed(&text)),
                    home: around
                        .filter(|_| !identity::is_sure(unit.kind))
                        .and_then(|it| it.public_path(&text))
                        .unwrap_or_default(),
                };
                let may_hide = around.map_or(has_globs, |it| it.may_hide_glob(&text));
                // A type and a function may share a name, and their macros cannot.
                code.extend(
                    named.insert(text).then(|| name::define(ident, visibility, unit, standing)),
                );
                code.extend(identity::define(unit, ident));
                code.extend(
                    is_in_module.then(|| identity::define_twin(unit, ident, visibility, may_hide)),
                );
            }
        }
        if is_module {
            code.extend(name_module(path.span(), &items, id, &mut plan.units));
        }
        code.extend(place.and_then(|place| catalogue::define(place, path.span())));
        let owners = units.iter().filter(|item| {
            matches!(item, Item::Struct(_) | Item::Enum(_) | Item::Trait(_) | Item::Type(_))
        });
        let impls = index.impls_for(owners.filter_map(|item| item_ident(item)), id, *place);
        let neighbours = place.filter(|_| !is_module).and_then(|place| index.neighbours(place));
        let neighbours = neighbours.unwrap_or_else(|| vec![id]);
        code.extend(package::start(id, plan, impls, Goal::Verify, &neighbours, edition));
        code
    }
}

const OUT_OF_SIGHT: &str = "kernels cannot find an impl that another crate's macro writes, that stands in two places \
     with the same tokens, or whose attribute is renamed; put it in the `#[device] mod` of its type or its trait";

/// The macros of a module that are no item's: one for each import that it passes on, which becomes a unit, and one
/// for its impls.
fn name_module(span: Span, items: &[Item], id: UnitId, units: &mut Vec<Unit>) -> TokenStream {
    let mut code = TokenStream::new();
    for (name, visibility, import) in passed_on(items) {
        let unit = bare_unit(UnitId(id.0 + units.len() as u64), import);
        code.extend(name::define(&name, visibility, &unit, Standing::default()));
        units.push(unit);
    }
    let (name, whole) =
        (Ident::new(IMPLS, span), bare_unit(UnitId(id.0 + 0xffff), TokenStream::new()));
    code.extend(name::define(&name, &syn::parse_quote!(pub), &whole, Standing::default()));
    code
}

fn bare_unit(id: UnitId, source: TokenStream) -> Unit {
    Unit {
        id,
        source: Group::new(Delimiter::Brace, source),
        links: Vec::new(),
        notes: Vec::new(),
        kind: UnitKind::Other,
        is_checked: false,
        is_kernel: false,
        is_before_2021: false,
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
        code.extend(name::define(&name, &syn::parse_quote!(pub), &unit, Standing::default()));
        units.push(unit);
    }
    code.extend(package::define(
        first,
        units.write(),
        Default::default(),
        Default::default(),
        Edition::ours(),
    ));
    code
}
