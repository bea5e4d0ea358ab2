//! Lexical scopes of items and imports. Linking and checking both look names up here, so they agree
//! on which are an item's own and which come from outside it.

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};

use super::name;
use crate::front::library::names::{self, Meaning, Position};

/// A path without its generic arguments.
#[derive(Clone)]
pub struct Path {
    /// Whether it starts with `::`.
    pub global: bool,
    pub segments: Vec<Segment>,
}

#[derive(Clone)]
pub struct Segment {
    pub name: String,
    pub ident: syn::Ident,
}

impl Segment {
    pub fn new(ident: &syn::Ident) -> Self {
        Segment { name: name(ident), ident: ident.clone() }
    }
}

impl Path {
    /// The first `len` segments of a path.
    pub fn new(path: &syn::Path, len: usize) -> Self {
        let segments = path.segments.iter().take(len).map(|segment| Segment::new(&segment.ident));
        Path { global: path.leading_colon.is_some(), segments: segments.collect() }
    }

    /// A name that the source does not have.
    pub fn bare(name: &str) -> Self {
        Path {
            global: false,
            segments: vec![Segment::new(&syn::Ident::new(name, Span::call_site()))],
        }
    }

    /// The inverse of [`Path::text`].
    pub fn parse(text: &str, span: Span) -> Self {
        let segment = |name: &str| Segment {
            name: name.into(),
            ident: Some(syn::Ident::new(name, span))
                .filter(|ident| {
                    matches!(name, "self" | "super" | "crate")
                        || (name != "gen"
                            && syn::parse2::<syn::Ident>(ident.to_token_stream()).is_ok())
                })
                .unwrap_or_else(|| syn::Ident::new_raw(name, span)),
        };
        Path {
            global: text.starts_with("::"),
            segments: text.trim_start_matches("::").split("::").map(segment).collect(),
        }
    }

    /// Whether, as the path of a glob, it is neither an enum's nor the library's.
    pub fn is_users_module(&self) -> bool {
        !super::is_capitalised(&self.last().name) && !names::is_library_module(self)
    }

    pub fn name(&self, index: usize) -> &str {
        self.segments.get(index).map_or("", |segment| &segment.name)
    }

    pub fn last(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    pub fn span(&self) -> Span {
        self.last().ident.span()
    }

    pub fn prefix(&self, len: usize) -> Path {
        Path { global: self.global, segments: self.segments[..len].to_vec() }
    }

    /// Without its first `len` segments.
    pub fn after(&self, len: usize) -> Path {
        Path { global: false, segments: self.segments[len..].to_vec() }
    }

    pub fn join(&self, rest: &[Segment]) -> Path {
        Path { global: self.global, segments: [&self.segments, rest].concat() }
    }

    /// How many segments name an item: up to the first that is capitalised, as in `geom::Vec3::new`.
    pub fn item_len(&self) -> usize {
        let capitalised =
            self.segments.iter().position(|segment| super::is_capitalised(&segment.name));
        capitalised.map_or(self.segments.len(), |index| index + 1)
    }

    pub fn text(&self) -> String {
        let names: Vec<&str> = self.segments.iter().map(|segment| segment.name.as_str()).collect();
        format!("{}{}", if self.global { "::" } else { "" }, names.join("::"))
    }
}

impl ToTokens for Path {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (global, idents) =
            (self.global.then(|| quote!(::)), self.segments.iter().map(|it| &it.ident));
        tokens.extend(quote!(#global #(#idents)::*));
    }
}

/// What the `use` declarations of one scope bring in.
#[derive(Clone, Default)]
pub struct Imports {
    pub named: Vec<(String, Path)>,
    /// The names among those that come by `path::{self}`, which brings no value.
    types: Vec<String>,
    /// `use path as _`.
    pub unnamed: Vec<Path>,
    pub globs: Vec<Path>,
}

impl Imports {
    pub fn of<'a>(items: impl IntoIterator<Item = &'a syn::Item>) -> Self {
        let mut imports = Imports::default();
        for item in items {
            if let syn::Item::Use(item) = item {
                imports.add(
                    &Path { global: item.leading_colon.is_some(), segments: Vec::new() },
                    &item.tree,
                );
            }
        }
        imports
    }

    fn add(&mut self, prefix: &Path, tree: &syn::UseTree) {
        let extended = |ident: &syn::Ident| match ident == "self" && !prefix.segments.is_empty() {
            true => prefix.clone(),
            false => prefix.join(&[Segment::new(ident)]),
        };
        let mut import = |ident: &syn::Ident, name: String| {
            self.types.extend((ident == "self").then(|| name.clone()));
            self.named.push((name, extended(ident)));
        };
        match tree {
            syn::UseTree::Path(tree) => self.add(&extended(&tree.ident), &tree.tree),
            syn::UseTree::Name(tree) => {
                import(&tree.ident, extended(&tree.ident).last().name.clone())
            }
            syn::UseTree::Rename(tree) if tree.rename == "_" => {
                self.unnamed.push(extended(&tree.ident))
            }
            syn::UseTree::Rename(tree) => import(&tree.ident, name(&tree.rename)),
            syn::UseTree::Glob(_) if prefix.segments.is_empty() => {}
            syn::UseTree::Glob(_) => self.globs.push(prefix.clone()),
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.add(prefix, tree))
            }
        }
    }

    /// Whether a name that is imported may be a value's.
    fn may_be_value(&self, name: &String) -> bool {
        let types = self.types.iter().filter(|it| *it == name);
        types.count() < self.named.iter().filter(|it| it.0 == *name).count()
    }
}

/// A block that declares something, a module in one, or the module around an item. `T` stands for an item.
pub struct Scope<T> {
    /// That of a module in a block is the module around the item.
    pub parent: Option<Rc<Scope<T>>>,
    pub items: Vec<Declared<T>>,
    pub imports: Imports,
    modules: Vec<(String, Rc<Scope<T>>)>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Block,
    /// One with `use super::*`, or the outermost.
    OpenModule,
    ClosedModule,
}

pub struct Declared<T> {
    pub name: String,
    /// A struct without braces is both a value and a type.
    is_value: bool,
    is_type: bool,
    /// Whether it has a `pub` of any kind.
    is_exported: bool,
    /// Whether it is another package's, which rustc found by its bare name. `self::name` may mean something else.
    pub is_linked: bool,
    /// Of an enum.
    pub variants: Vec<String>,
    pub item: T,
}

impl<T> Declared<T> {
    pub fn new(name: String, syntax: &syn::Item, item: T) -> Self {
        let variants = match syntax {
            syn::Item::Enum(syntax) => {
                syntax.variants.iter().map(|variant| super::name(&variant.ident)).collect()
            }
            _ => Vec::new(),
        };
        let is_exported = !matches!(super::item_visibility(syntax), syn::Visibility::Inherited);
        let is_type = !super::is_value(syntax);
        let is_value =
            !is_type || matches!(syntax, syn::Item::Struct(it) if it.semi_token.is_some());
        Declared { name, is_value, is_type, is_exported, is_linked: false, variants, item }
    }

    /// The declaration of an item that has a name.
    pub fn of(syntax: &syn::Item, item: T) -> Option<Self> {
        Some(Declared::new(name(super::item_ident(syntax)?), syntax, item))
    }
}

/// Where a path leads, once imports are followed.
#[derive(Clone)]
pub enum Lookup<T> {
    /// The path's first segment is this item.
    Item(T, Path),
    /// Out of all the scopes. The flag tells whether it went through an import that we can see.
    Outside(Path, bool),
}

impl<T> Lookup<T> {
    pub fn path(&self) -> &Path {
        let (Lookup::Item(_, path) | Lookup::Outside(path, _)) = self;
        path
    }
}

/// Whether a glob of what it is given holds a name, and whether that glob is in a block.
pub type Provides<'a, T> = &'a dyn Fn(&Lookup<T>, &str, bool) -> bool;

/// An item of a block or of a module in it, and the scope that it stands in.
pub type Placed<'i, T> = (&'i syn::Item, Rc<Scope<T>>);

impl<T: Clone> Scope<T> {
    pub fn of_package(items: Vec<Declared<T>>, imports: Imports) -> Self {
        Scope { parent: None, items, imports, modules: Vec::new(), kind: Kind::OpenModule }
    }

    /// The scope of a block's items, and all of those but its imports and modules. `declare` is given each one's
    /// position among them.
    pub fn of_block<'i>(
        items: impl Iterator<Item = &'i syn::Item> + Clone,
        parent: &Rc<Self>,
        declare: &mut dyn FnMut(usize) -> T,
    ) -> (Rc<Self>, Vec<Placed<'i, T>>) {
        let (mut placed, mut modules) = (Vec::new(), Vec::new());
        let mut new = |items: Vec<&'i syn::Item>, parent: &Rc<Self>, modules, kind| {
            let own = items
                .iter()
                .copied()
                .filter(|item| !matches!(item, syn::Item::Use(_) | syn::Item::Mod(_)));
            let declared = own
                .clone()
                .enumerate()
                .filter_map(|(at, item)| Declared::of(item, declare(placed.len() + at)));
            let mut imports = Imports::of(items.iter().copied());
            let is_open = kind != Kind::Block
                && imports.globs.extract_if(.., |it| it.text() == "super").count() > 0;
            let kind = if is_open { Kind::OpenModule } else { kind };
            let scope = Rc::new(Scope {
                parent: Some(parent.clone()),
                items: declared.collect(),
                imports,
                modules,
                kind,
            });
            placed.extend(own.map(|item| (item, scope.clone())));
            scope
        };
        for item in items.clone() {
            if let syn::Item::Mod(syn::ItemMod { ident, content: Some((_, inner)), .. }) = item {
                let around = std::iter::successors(Some(parent), |it| it.parent.as_ref())
                    .find(|it| it.kind != Kind::Block);
                modules.push((
                    name(ident),
                    new(
                        inner.iter().collect(),
                        around.unwrap_or(parent),
                        Vec::new(),
                        Kind::ClosedModule,
                    ),
                ));
            }
        }
        (new(items.collect(), parent, modules, Kind::Block), placed)
    }

    /// This scope, then those around it.
    pub fn ancestors(&self) -> impl Iterator<Item = &Scope<T>> {
        std::iter::successors(Some(self), |scope| scope.parent.as_deref())
    }

    /// Those whose traits are in scope here.
    pub fn with_traits(&self) -> impl Iterator<Item = &Scope<T>> {
        std::iter::successors(Some(self), |scope| {
            scope.parent.as_deref().filter(|_| scope.kind != Kind::ClosedModule)
        })
    }

    /// Whether the module around the item imports a path without a name.
    pub fn imports_around(&self, path: &Path) -> bool {
        let module = self.ancestors().last().unwrap_or(self);
        module.imports.unnamed.iter().any(|it| it.text() == path.text())
    }

    /// Whether it is a module in a block.
    pub fn is_inner_module(&self) -> bool {
        self.kind != Kind::Block && self.parent.is_some()
    }

    /// How many scopes are around it.
    pub fn depth(&self) -> usize {
        self.ancestors().count() - 1
    }

    pub fn module(&self, name: &str) -> Option<&Rc<Self>> {
        self.modules.iter().find(|module| module.0 == name).map(|module| &module.1)
    }

    /// Whether it has a name otherwise than by a glob.
    pub fn binds(&self, name: &str) -> bool {
        self.items.iter().any(|item| item.name == name)
            || self.imports.named.iter().any(|import| import.0 == name)
            || self.module(name).is_some()
    }

    /// The names by which it may hide the variables around it.
    pub fn values(&self) -> impl Iterator<Item = &String> {
        let is_module = |path: &Path| {
            names::is_library_crate(path.name(0))
                && names::builtin(path, Position::Type, true)
                    .is_some_and(|it| matches!(it.meaning, Meaning::Module(_)))
        };
        let imports = self
            .imports
            .named
            .iter()
            .filter(move |it| !is_module(&it.1) && self.imports.may_be_value(&it.0));
        let items = self.items.iter().filter(|item| item.is_value);
        items.map(|item| &item.name).chain(imports.map(|import| &import.0))
    }

    /// Whether one of the blocks around has one of those.
    pub fn has_value_in_blocks(&self, name: &str) -> bool {
        self.ancestors().take(self.depth()).flat_map(Scope::values).any(|value| value == name)
    }

    /// Whether code outside it can name one of its items so.
    fn exports(&self, name: &str) -> bool {
        self.items.iter().any(|item| item.name == name && item.is_exported)
    }

    /// Whether a bare name would have to leave a module in a block, and so can only be a crate's or the prelude's.
    pub fn is_closed_to(&self, name: &str) -> bool {
        let mut scopes = self
            .ancestors()
            .take_while(|scope| !scope.binds(name) && scope.imports.globs.is_empty());
        !matches!(name, "self" | "super" | "crate")
            && scopes.any(|scope| scope.kind == Kind::ClosedModule)
    }

    /// What its globs import from, but for the modules in blocks.
    pub fn globs(&self) -> impl Iterator<Item = Lookup<T>> {
        let globs = self.imports.globs.iter().filter(|glob| self.local_module(glob).is_none());
        globs.map(|glob| self.lookup(glob.clone(), Position::Type, &|_, _, _| false))
    }

    /// Whether a glob of a module in a block gives it a name.
    pub fn has_by_local_glob(&self, name: &str) -> bool {
        self.imports
            .globs
            .iter()
            .any(|glob| self.local_module(glob).is_some_and(|module| module.exports(name)))
    }

    /// The module in a block that a path names.
    fn local_module(&self, path: &Path) -> Option<&Rc<Self>> {
        let is_bare = !path.global && path.segments.len() == 1;
        self.ancestors().find(|scope| is_bare && scope.binds(path.name(0)))?.module(path.name(0))
    }

    /// Follows a path. Where a scope has only a type for a value's name, or the reverse, that is given and must be
    /// refused: rustc would look further, but could not be asked what it finds.
    pub fn lookup(&self, path: Path, position: Position, provides: Provides<T>) -> Lookup<T> {
        self.follow(path, position, provides, &mut Vec::new())
    }

    /// `open` holds the imports being followed, which cannot refer to themselves.
    fn follow<'a>(
        &'a self,
        mut path: Path,
        position: Position,
        provides: Provides<T>,
        open: &mut Vec<&'a Path>,
    ) -> Lookup<T> {
        if path.global {
            return Lookup::Outside(path, true);
        }
        let module = self.ancestors().find(|scope| scope.kind != Kind::Block).unwrap_or(self);
        if let Some(outer) = module.parent.as_ref().filter(|_| path.name(0) == "super") {
            path.segments[0] =
                Segment::new(&syn::Ident::new("self", path.segments[0].ident.span()));
            path.segments.drain(..usize::from(path.name(1) == "super"));
            return outer.follow(path, position, provides, open);
        }
        let in_module = path.name(0) == "self" && path.segments.len() > 1;
        let first = usize::from(in_module);
        for scope in if in_module { module } else { self }.ancestors() {
            let name = path.name(first);
            let is_whole = path.segments.len() == first + 1;
            let is_value = is_whole && position == Position::Value;
            let mut items =
                scope.items.iter().filter(|it| it.name == name && !(in_module && it.is_linked));
            let found = |it: &Declared<T>| Lookup::Item(it.item.clone(), path.after(first));
            if let Some(item) =
                items.clone().find(|it| if is_value { it.is_value } else { it.is_type })
            {
                return found(item);
            }
            if let Some(module) = scope.module(name).filter(|_| !is_whole) {
                return module.follow(path.after(first + 1), position, provides, open);
            }
            let is_closed = |import: &Path, open: &[&Path]| {
                !open.iter().any(|other| std::ptr::eq(*other, import))
            };
            if let Some((_, import)) = scope
                .imports
                .named
                .iter()
                .find(|import| import.0 == name && is_closed(&import.1, open))
                .filter(|import| !is_value || scope.imports.may_be_value(&import.0))
            {
                open.push(import);
                return scope.follow(
                    import.join(&path.segments[first + 1..]),
                    position,
                    provides,
                    open,
                );
            }
            for glob in &scope.imports.globs {
                if is_closed(glob, open) {
                    // A glob's own path is not sought in globs, which would take factorial time.
                    let globs = scope.ancestors().flat_map(|scope| &scope.imports.globs);
                    let mut shut = open.iter().copied().chain(globs).collect();
                    let source = scope.follow(glob.clone(), Position::Type, provides, &mut shut);
                    let local = scope.local_module(glob);
                    if local.map_or_else(
                        || provides(&source, name, scope.parent.is_some()),
                        |it| it.exports(name),
                    ) {
                        open.push(glob);
                        return scope.follow(
                            glob.join(&path.segments[first..]),
                            position,
                            provides,
                            open,
                        );
                    }
                }
            }
            if let Some(item) = items.next().filter(|_| is_whole) {
                return found(item);
            }
        }
        Lookup::Outside(path, !open.is_empty())
    }
}
