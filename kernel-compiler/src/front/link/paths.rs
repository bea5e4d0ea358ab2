//! Decides what to ask rustc, and what to have it confirm, about each path that an item mentions.

use std::cell::RefCell;
use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::gather::{Gatherer, Sibling};
use super::{IMPLS, Lead, Note, Otherwise, Request, Sure, guard, reserved};
use crate::front::library::names::{self, Meaning, Position};
use crate::front::syntax::scope::{Lookup, Path, Scope, Segment};
use crate::front::syntax::{is_capitalised, name};
use crate::front::ty::Head;

/// A path that has left the package's scopes.
struct Outside {
    path: Path,
    position: Position,
    /// Whether it went through an import, so that its first segment is a module or a crate.
    is_imported: bool,
    /// The globs of blocks that may have its first segment.
    globs: Vec<Path>,
}

/// The globs that a lookup goes past.
#[derive(Default)]
struct Globs {
    /// They may have the name.
    unknown: Vec<Path>,
    /// The crate's files say that they lack it.
    lacking: Vec<Path>,
}

impl Gatherer<'_> {
    pub(super) fn path(&mut self, path: Path, position: Position) {
        let first = &path.segments[0];
        if first.name == "Self" || (first.name == "self" && path.segments.len() == 1) {
            return;
        }
        let (first, is_value) =
            (first.clone(), position == Position::Value && path.segments.len() == 1);
        let globs =
            if path.global { Globs::default() } else { self.passed_globs(&first.name, is_value) };
        // A constant parameter may stand among the types of `Tile<N>`, but no type parameter is a value.
        let means = |(name, kind): &(String, Position)| {
            *name == first.name && !(is_value && *kind == Position::Type)
        };
        if self.generics.iter().any(means) {
            return self.confirm_unhidden(&first.ident, is_value, 0);
        }
        let provided = RefCell::new(Vec::new());
        let lookup = self.scope.lookup(path, position, &|glob, name, is_in_block| {
            let provides = self.provides(glob, name, is_in_block);
            provided
                .borrow_mut()
                .extend((provides && !is_in_block).then(|| (glob.path().clone(), name.to_owned())));
            provides
        });
        // A macro that we cannot see may write an item that hides the glob's.
        for (glob, _) in provided.take().into_iter().filter(|it| it.1 == first.name) {
            let is_declared = self.is_declared(&first.name);
            self.confirm(format!("*{}", first.name), &first.ident, || match is_declared {
                true => guard::value_comes_from(glob, &first.ident),
                false => guard::comes_from(glob, &first.ident),
            });
        }
        match lookup {
            Lookup::Item(sibling, _) => {
                self.found.siblings.extend(sibling.map(|it| (it, self.role)));
                self.confirm_lacking(
                    &[globs.unknown, globs.lacking].concat(),
                    &first.ident,
                    is_value,
                );
            }
            Lookup::Outside(path, is_imported) => {
                let Globs { mut unknown, lacking } = globs;
                self.confirm_lacking(&lacking, &first.ident, is_value);
                if path.global || path.name(0) != first.name {
                    self.confirm_lacking(&unknown, &first.ident, is_value);
                    let is_value = position == Position::Value && path.segments.len() == 1;
                    unknown = self.passed_globs(path.name(0), is_value).unknown;
                    unknown.retain(Path::is_users_module);
                }
                // A module may have a built-in type's name, and leave the type in sight.
                if !unknown.is_empty() && !is_built_in(path.name(0)) {
                    let (name, key) = (
                        &path.segments[0].ident,
                        unknown.iter().map(Path::text).collect::<String>(),
                    );
                    self.confirm(format!("{key}?{name}"), name, || {
                        guard::is_unambiguous(&unknown, name)
                    });
                }
                // What the module lacks is sought in the type of its new name, and we would take that of its old one.
                if let Some((behind, 2)) = names::primitive_behind(&path)
                    && Head::named(&first.name).is_some_and(|written| written != behind)
                {
                    let message = "in a kernel one built-in type's module cannot have another's name; rename the import";
                    self.refuse(format!("module {}", first.name), &first.ident, message);
                }
                if path.name(0) == "$crate" {
                    self.confirm_crate(&path);
                }
                self.outside(Outside { path, position, is_imported, globs: unknown });
            }
        }
    }

    /// Whether one of the package's items has a name. A glob may still give that in the other namespace.
    fn is_declared(&self, name: &str) -> bool {
        self.scope.ancestors().last().is_some_and(|it| it.items.iter().any(|it| it.name == name))
    }

    /// Whether a glob can be seen to import a name.
    fn provides(&self, glob: &Lookup<Sibling>, name: &str, is_in_block: bool) -> bool {
        match glob {
            Lookup::Outside(glob, _) if is_in_block && glob.is_users_module() => {
                self.has_item(glob, name, true) == Some(true)
                    || self.has_item(glob, name, false) == Some(true)
            }
            Lookup::Outside(glob, _) => {
                names::glob_provides(glob, name)
                    || (is_in_block && self.leads.surroundings.has_variant(&glob.text(), name))
            }
            // The module may have an item of a variant's name.
            Lookup::Item(..)
                if !is_in_block
                    && !self.is_declared(name)
                    && matches!(
                        self.leads.of(name, true),
                        Lead::Device { .. } | Lead::Plain(_)
                    ) =>
            {
                false
            }
            Lookup::Item(_, path) => {
                let mut items = self.scope.ancestors().flat_map(|scope| &scope.items);
                items
                    .find(|item| item.name == path.name(0))
                    .is_some_and(|item| item.variants.iter().any(|variant| variant == name))
            }
        }
    }

    /// Whether a module has a name, if the crate's files tell.
    fn has_item(&self, module: &Path, name: &str, is_value: bool) -> Option<bool> {
        match self.leads.of(&format!("{}::{name}", module.text()), is_value) {
            Lead::Missing => Some(false),
            Lead::Elsewhere { used, .. } if used <= module.segments.len() => None,
            Lead::Unknown | Lead::Through(_) | Lead::Doubtful(_) => None,
            _ => Some(true),
        }
    }

    /// The globs of blocks that a name is sought in, and cannot be seen to be in.
    fn passed_globs(&self, name: &str, is_value: bool) -> Globs {
        let mut passed = Globs::default();
        if !self.has_globs || matches!(name, "self" | "super" | "crate" | "$crate") {
            return passed;
        }
        for scope in self.scope.ancestors().take(self.scope.depth()) {
            if scope.binds(name)
                || scope.has_by_local_glob(name)
                || scope.globs().any(|it| self.provides(&it, name, true))
            {
                break;
            }
            for glob in scope.globs() {
                let Lookup::Outside(glob, _) = glob else { continue };
                let is_lacking =
                    glob.is_users_module() && self.has_item(&glob, name, is_value).is_some();
                if is_lacking { &mut passed.lacking } else { &mut passed.unknown }.push(glob);
            }
        }
        passed
    }

    /// Has rustc confirm that no glob hides a variable or a generic parameter, which was declared at this depth.
    pub(super) fn confirm_unhidden(&mut self, ident: &syn::Ident, is_value: bool, depth: usize) {
        let (scope, name) = (self.scope.clone(), name(ident));
        for scope in
            scope.ancestors().take(scope.depth().saturating_sub(depth)).filter(|_| name != "self")
        {
            let mut is_hidden = scope.has_by_local_glob(&name);
            for glob in scope.globs() {
                match glob {
                    Lookup::Outside(glob, _) => self.confirm_lacking(&[glob], ident, is_value),
                    Lookup::Item(..) => is_hidden |= self.provides(&glob, &name, true),
                }
            }
            if is_hidden {
                let message =
                    format!("in a kernel a glob cannot hide `{name}`; rename one of them");
                self.refuse(format!("hidden {name}"), ident, message);
            }
        }
    }

    /// Has rustc confirm that a lone name in a pattern binds, whatever the blocks around declare or import. The skeleton
    /// of the variables asks the scopes outside those, but not under the old spelling of one that `is_renamed`.
    pub(super) fn confirm_binding(&mut self, ident: &syn::Ident, is_renamed: bool) {
        let (scope, name) = (self.scope.clone(), name(ident));
        let (mut globs, mut imports, mut is_item) = (Vec::new(), Vec::new(), false);
        for block in scope.ancestors().take(scope.depth()) {
            for glob in block.globs() {
                match glob {
                    Lookup::Item(None, _) => is_item |= self.pattern_names.contains(&name),
                    Lookup::Item(_, path) | Lookup::Outside(path, _) => globs.push(path),
                }
            }
            if block.binds(&name) || block.has_by_local_glob(&name) {
                let bare = Path { global: false, segments: vec![Segment::new(ident)] };
                match block.lookup(bare, Position::Value, &|_, _, _| false) {
                    Lookup::Item(None, path) => {
                        is_item |= self.pattern_names.contains(&path.last().name)
                    }
                    Lookup::Item(_, path) | Lookup::Outside(path, _) => imports.push(path),
                }
            }
        }
        if is_item {
            self.refuse_variable(ident);
        } else if is_renamed || !globs.is_empty() || !imports.is_empty() {
            let key = String::from_iter(globs.iter().chain(&imports).map(|it| it.text() + " "));
            self.confirm(format!("{key}let {name}"), ident, || {
                guard::binds(&globs, &imports, ident)
            });
        }
    }

    /// Refuses a variable whose pattern may name one of a block's items.
    pub(super) fn refuse_variable(&mut self, ident: &syn::Ident) {
        let message = format!(
            "a kernel cannot tell this variable from the item `{ident}`; rename one of them"
        );
        self.refuse(format!("variable {ident}"), ident, message);
    }

    /// Has rustc confirm that some globs do not hide what we take a name to mean.
    fn confirm_lacking(&mut self, globs: &[Path], ident: &syn::Ident, is_value: bool) {
        for glob in globs {
            self.confirm(format!("{}::*{ident} {is_value}", glob.text()), ident, || {
                guard::lacks(glob, ident, is_value)
            });
        }
    }

    fn outside(&mut self, mut outside: Outside) {
        let Outside { path, position, .. } = &outside;
        let item = path.prefix(path.item_len());
        let is_value = *position == Position::Value && item.segments.len() == path.segments.len();
        let lead = if path.global { Lead::Unknown } else { self.leads.of(&item.text(), is_value) };
        let mut request = Request::new(&item, Otherwise::Host);
        match lead {
            // A glob may have what the module lacks, or hide it.
            Lead::Missing | Lead::Plain(_) | Lead::Contested(_)
                if outside.globs.iter().any(|it| !names::is_library_module(it)) => {}
            Lead::Plain(place) => {
                self.note(&item, Note::Plain(place));
                return self.host(*position);
            }
            Lead::Kernel => {
                self.note(&item, Note::Kernel);
                return self.ask(request, &outside);
            }
            Lead::Contested(module) => {
                self.note(&item, Note::Contested(module));
                return self.host(*position);
            }
            Lead::Through(other) => {
                request.through = Some(Path::parse(&other, item.span()).into_token_stream())
            }
            Lead::Doubtful(other) => request.doubt(other),
            Lead::Device { used, sure, through, hides_glob, is_reserved, is_in_module } => {
                let item = item.prefix(used);
                request = Request { hides_glob, ..Request::new(&item, Otherwise::Host) };
                request.through =
                    through.map(|other| Path::parse(&other, item.span()).into_token_stream());
                if is_in_module && outside.globs.is_empty() {
                    request.prefix = [quote!(self::), request.prefix].into_iter().collect();
                }
                self.note(&item, Note::Device);
                request.is_reserved = is_reserved;
                if let Some(sure) =
                    sure.filter(|_| outside.globs.iter().all(names::is_library_module))
                {
                    request.otherwise = self.surely(&item, sure, hides_glob);
                }
                return self.ask(request, &outside);
            }
            Lead::Elsewhere { used, path: target, loses_macro } if !is_built_in(path.name(0)) => {
                if !self.follow_alias(&mut outside, (used, &target), loses_macro, &mut request) {
                    return;
                }
            }
            Lead::Missing if self.is_nowhere(&outside) => {
                self.note(&item, Note::Missing);
                return self.host(*position);
            }
            Lead::Elsewhere { .. } | Lead::Missing | Lead::Module | Lead::Unknown => {}
        }
        self.guess(request, &outside);
    }

    /// Takes a path to mean the item that it seems to, and has rustc confirm that.
    fn surely(&mut self, path: &Path, sure: Sure, hides_glob: bool) -> Otherwise {
        let written =
            if sure.is_member { Path::bare("self").join(&path.segments) } else { path.clone() };
        let home = sure.home.map(|home| Path::parse(&home, path.span()));
        if let Some(guard) = home.and_then(|home| guard::same_unit(&home, &written, hides_glob)) {
            self.confirm(format!("={}", path.text()), &path.last().ident, || guard);
        }
        Otherwise::SurelyUnit(sure.unit, sure.kind)
    }

    /// Has rustc confirm that a path which starts with `$crate` means what the last one of the same text does.
    fn confirm_crate(&mut self, path: &Path) {
        let (text, own) = (path.prefix(path.item_len()).text(), &path.segments[0].ident);
        if let Some(last) = self.crates.insert(text, own.clone()) {
            let key = format!("{:?} {:?}", last.span(), own.span());
            self.confirm(key, own, || guard::same_crate(&last, path));
        }
    }

    /// Whether a path that nothing in the crate's files binds cannot be the library's either.
    fn is_nowhere(&self, Outside { path, position, is_imported, .. }: &Outside) -> bool {
        names::builtin(path, *position, *is_imported).is_none()
            && self.enum_globs().next().is_none()
    }

    /// Takes a path's first `used` segments to mean `target`, and tells whether anything is left to ask.
    fn follow_alias(
        &mut self,
        outside: &mut Outside,
        (used, target): (usize, &str),
        loses_macro: bool,
        request: &mut Request,
    ) -> bool {
        let (written, target) =
            (outside.path.prefix(used), Path::parse(target, outside.path.span()));
        let whole = target.join(&outside.path.segments[used..]);
        let (item, builtin) =
            (whole.prefix(whole.item_len()), names::builtin(&whole, outside.position, true));
        let is_library = target.global && builtin.is_some();
        let is_other = written.text() != target.text().trim_start_matches(':');
        let is_variant = target.item_len() < target.segments.len();
        let is_alias = is_other
            && (is_library
                || is_variant
                || loses_macro
                || reserved::is_reserved(&item.last().name));
        if !is_library && target.global {
            let asked =
                if is_alias { &item } else { &outside.path.prefix(outside.path.item_len()) };
            self.note(asked, Note::Foreign(target.name(0).into()));
        }
        if !is_alias {
            request.through = is_other.then(|| item.to_token_stream());
            return true;
        }
        self.note(&written, Note::Alias(target.text()));
        if builtin.is_some_and(|builtin| is_library && is_missing(&whole, &builtin.meaning)) {
            // The import may be in another namespace than a glob's device item.
            match outside.path.segments.len() {
                1 => self.ask(request.clone(), outside),
                _ => self.host(outside.position),
            }
            return false;
        }
        if !reserved::is_reserved(&written.last().name) {
            let guard = || guard::under(&outside.globs, guard::same_item(&target, &written));
            self.confirm(format!("={}", written.text()), &written.last().ident, guard);
        }
        *request = Request::new(&item, Otherwise::Host);
        *outside = Outside {
            path: whole,
            position: outside.position,
            is_imported: true,
            globs: Vec::new(),
        };
        true
    }

    /// Asks about a path, and takes it to be the library's if no device item answers and that has such a name.
    fn guess(&mut self, mut request: Request, outside: &Outside) {
        let Outside { path, position, is_imported, globs } = outside;
        let is_bare = request.prefix.is_empty();
        // Until the enum has been fetched, any name that looks like a variant may be one of a glob's.
        let is_lone_capital =
            position.takes_variant() && path.segments.len() == 1 && is_capitalised(path.name(0));
        request.otherwise = match names::builtin(path, *position, *is_imported) {
            // It may be the user's own.
            Some(builtin) if is_missing(path, &builtin.meaning) && is_bare => Otherwise::Host,
            Some(builtin) if is_missing(path, &builtin.meaning) => return self.host(*position),
            Some(builtin) => match guard::familiar(path, &builtin) {
                Some(guard) if is_bare => Otherwise::Library(guard),
                Some(guard) => Otherwise::SurelyLibrary(guard),
                None if path.global => return,
                None if is_built_in(path.name(0))
                    && path.segments.len() == 3
                    && path.name(1) == "consts" =>
                {
                    let key = format!("{} {}", path.text(), globs.len());
                    return self.confirm(key, &path.last().ident, || {
                        guard::under(globs, guard::float_constant(path))
                    });
                }
                None => {
                    let first = &path.segments[0].ident;
                    let constant = (path.segments.len() == 2
                        && names::is_own_constant(path.name(0), path.name(1)))
                    .then(|| &path.last().ident);
                    let key = format!(
                        "{first}::{} {}",
                        constant.map(ToString::to_string).unwrap_or_default(),
                        globs.len()
                    );
                    return self.confirm(key, first, || {
                        guard::under(globs, guard::built_in(first, constant))
                    });
                }
            },
            None if is_lone_capital && !is_imported && self.enum_globs().next().is_some() => {
                // The guards stand outside the blocks.
                let outermost = self.enum_globs().filter(|it| it.0.parent.is_none());
                Otherwise::Library(
                    outermost.map(|it| guard::comes_from(it.1, &request.ident)).collect(),
                )
            }
            None => match names::last_resort(path) {
                Some(entry) => Otherwise::Library(guard::optional(path, entry)),
                None => Otherwise::Host,
            },
        };
        self.ask(request, outside);
    }

    fn ask(&mut self, mut request: Request, outside: &Outside) {
        request.globs = outside.globs.iter().map(ToTokens::to_token_stream).collect();
        // Only by `self::` may an import reach a device module that hides one of the prelude's.
        if !outside.is_imported
            && outside.globs.is_empty()
            && request
                .prefix
                .clone()
                .into_iter()
                .next()
                .is_some_and(|first| first.to_string() != "self")
            && names::is_prelude_module(outside.path.name(0))
        {
            request.prefix = [quote!(self::), request.prefix].into_iter().collect();
        }
        // A trait that is host code is an error only if a kernel needs it, so its part may still be device code.
        match outside.position == Position::Trait && matches!(request.otherwise, Otherwise::Host) {
            true => self.outside_parts(|this| this.request(request)),
            false => self.request(request),
        }
    }

    /// Notes that a path is surely host code.
    fn host(&mut self, position: Position) {
        if position != Position::Trait {
            self.part = None;
        }
    }

    fn note(&mut self, path: &Path, note: Note) {
        let key = path.text();
        if !self.found.notes.iter().any(|known| known.0 == key) {
            self.found.notes.push((key, note));
        }
    }

    /// Has rustc confirm something about a name, if any part that mentions it may be device code.
    pub(super) fn confirm(
        &mut self,
        key: String,
        ident: &syn::Ident,
        guard: impl FnOnce() -> TokenStream,
    ) {
        if !self.repeat_request(&key) {
            let path = Path { global: false, segments: vec![Segment::new(ident)] };
            self.request(Request { key, ..Request::new(&path, Otherwise::SurelyLibrary(guard())) });
        }
    }

    /// Reports an error, if any part that mentions the name may be device code.
    pub(super) fn refuse(&mut self, key: String, ident: &syn::Ident, message: impl Display) {
        self.confirm(key, ident, || syn::Error::new(ident.span(), message).into_compile_error());
    }

    /// The globs in scope that import the variants of one of the user's enums, which is out of sight.
    fn enum_globs(&self) -> impl Iterator<Item = (&Scope<Sibling>, &Path)> {
        let globs = self
            .scope
            .ancestors()
            .flat_map(|scope| scope.imports.globs.iter().map(move |it| (scope, it)));
        globs.filter(|&(_, glob)| {
            is_capitalised(&glob.last().name)
                && matches!(
                    self.scope.lookup(glob.clone(), Position::Type, &|_, _, _| false),
                    Lookup::Outside(..)
                )
                && names::builtin(glob, Position::Type, true).is_none()
        })
    }

    /// Takes in what an import brings without being named again: a trait, or a module's impls.
    pub(super) fn import(&mut self, path: &Path) {
        let (mut path, mut position) = (path.clone(), Position::Trait);
        if !is_capitalised(&path.last().name) {
            // Kernels find the impls in their own crate's files.
            if !matches!(
                self.leads.of(&path.text(), false),
                Lead::Elsewhere { .. } | Lead::Unknown | Lead::Through(_) | Lead::Doubtful(_)
            ) {
                return;
            }
            path.segments.push(Segment::new(&syn::Ident::new(IMPLS, path.span())));
            position = Position::Value;
        }
        self.outside_parts(|this| this.path(path, position));
    }

    /// Links a name that the source does not use as a path, if it may be a device function's.
    pub(super) fn maybe_function(&mut self, ident: &syn::Ident) {
        let path = Path { global: false, segments: vec![Segment::new(ident)] };
        match self.leads.of(path.name(0), true) {
            Lead::Plain(_) | Lead::Contested(_) | Lead::Kernel | Lead::Module | Lead::Missing => {}
            Lead::Unknown if self.leads.surroundings.hides_macro(path.name(0)) => {}
            _ => self.outside_parts(|this| this.path(path, Position::Value)),
        }
    }

    /// Asks about a path that the source does not have, but whose methods it may call if that is a trait in scope.
    pub(super) fn maybe_trait(&mut self, path: Path) {
        let mut request = Request::new(&path, Otherwise::NoTrait);
        match if path.global { Lead::Unknown } else { self.leads.of(&request.key, false) } {
            Lead::Plain(_) | Lead::Contested(_) | Lead::Kernel | Lead::Module | Lead::Missing => {
                return;
            }
            Lead::Elsewhere { path: target, .. }
                if names::is_library_module(&Path::parse(&target, path.span())) =>
            {
                return self.part(|this| this.path(path, Position::Trait));
            }
            Lead::Device { sure: Some(sure), hides_glob, .. } => {
                self.part(|this| request.otherwise = this.surely(&path, sure, hides_glob))
            }
            Lead::Doubtful(other) => request.doubt(other),
            Lead::Device { hides_glob, .. } => request.hides_glob = hides_glob,
            Lead::Through(other) | Lead::Elsewhere { path: other, .. } => {
                request.through = Some(Path::parse(&other, path.span()).into_token_stream())
            }
            Lead::Unknown => {}
        }
        self.outside_parts(|this| this.request(request));
    }
}

/// An import that has a built-in type's name cannot be confirmed.
fn is_built_in(name: &str) -> bool {
    Head::named(name).is_some() || matches!(name, "f16" | "f128")
}

fn is_missing(path: &Path, meaning: &Meaning) -> bool {
    matches!(meaning, Meaning::Missing) && names::primitive_behind(path).is_none()
}
