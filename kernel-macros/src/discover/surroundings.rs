//! Tells the linker what the files suggest of one package's paths.

use std::collections::BTreeSet;

use kernel_compiler::front::link::{Imported, Lead, Sure, Surroundings, UnitId, is_reserved};
use kernel_compiler::front::{is_capitalised, is_prelude_name};

use super::resolve::{Found, Resolver, Target};
use super::scope::{Binding, BindingKind, Mark, Namespace, ScopeId, ScopeKind};
use super::{Index, Place, index};
use crate::source;

/// The scopes around a package.
pub struct Around {
    index: &'static Index,
    place: Place,
    scope: ScopeId,
}

/// What a macro's path leads to.
#[derive(PartialEq)]
pub enum Callee {
    Device,
    /// Some other macro of the user's or of another crate's.
    Other,
    Unknown,
}

fn segments(path: &str) -> Vec<String> {
    path.split("::").map(|segment| segment.trim_start_matches('$').into()).collect()
}

/// See [`Surroundings::number`].
pub(super) fn number(
    index: &Index,
    scope: ScopeId,
    name: &str,
    namespace: Namespace,
) -> Option<u16> {
    let number = u16::try_from(index.item(scope, name, namespace)?.1.number?).ok();
    number.filter(|&number| number < 0x7ff0).map(|number| number + 0x8000)
}

fn lacks_attribute(index: &Index, scope: ScopeId, name: &str, namespace: Namespace) -> bool {
    index.item(scope, name, namespace).is_some_and(|it| it.1.has_bare_mark)
        && Resolver::new(index).path(scope, &["device".into()], Namespace::Macro).target
            == Target::Missing
}

/// Whether a glob may give a scope a device item's macro of some name.
fn may_hide_glob(index: &Index, scope: ScopeId, name: &str) -> bool {
    match Resolver::new(index).globbed(scope, name, Namespace::Either, scope) {
        Target::Item(scope, name) => {
            index.item(scope, &name, Namespace::Either).is_some_and(|it| it.1.mark != Mark::Plain)
        }
        target => !matches!(target, Target::Missing | Target::Module(_)),
    }
}

/// Whether a block's item has the name of a device item around it. Their macros are ambiguous as a glob's would be.
fn hides_outer_item(index: &Index, block: ScopeId, name: &str) -> bool {
    index.lexical(block).skip(1).any(|scope| {
        matches!(Resolver::new(index).member(scope, name, Namespace::Either, block), Target::Item(scope, name)
            if index.item(scope, &name, Namespace::Either).is_some_and(|it| it.1.mark != Mark::Plain))
    })
}

/// Whether one of the user's imports takes a name from a module in which it hides this item. rustc would call that
/// ambiguous if both had a macro of the name.
fn is_unnamed(index: &Index, scope: ScopeId, name: &str) -> bool {
    let (mut resolver, own) = (Resolver::new(index), Target::Item(scope, name.into()));
    let Some(importers) = index.importers.get(name).filter(|_| index.binders[name].len() > 1)
    else {
        return false;
    };
    importers.iter().any(|(importer, module)| {
        matches!(resolver.path(*importer, module, Namespace::Type).target, Target::Module(module)
            if index[module].names.contains_key(name)
                && resolver.globbed(module, name, Namespace::Either, *importer) == own
                && resolver.member(module, name, Namespace::Either, *importer) != own)
    })
}

/// Whether some scope has a plain item of a name, where a glob may bring another.
fn may_be_hidden(index: &Index, name: &str) -> bool {
    index.binders.get(name).into_iter().flatten().any(|&scope| {
        let is_plain =
            |it: &Binding| matches!(&it.kind, BindingKind::Item(it) if it.mark == Mark::Plain);
        index[scope].names[name].iter().any(is_plain)
            && !index[scope].globs.is_empty()
            && may_hide_glob(index, scope, name)
    })
}

impl Around {
    /// Whether a glob may give the package's scope a macro of a name, if only its own again.
    pub fn may_hide_glob(&self, name: &str) -> bool {
        let scope = &self.index[self.scope];
        *scope.imports_itself.get_or_init(|| Resolver::new(self.index).imports_itself(self.scope))
            || may_hide_glob(self.index, self.scope, name)
    }

    /// See [`is_unnamed`].
    pub fn is_unnamed(&self, name: &str) -> bool {
        self.index.binders.contains_key(name) && is_unnamed(self.index, self.scope, name)
    }

    pub fn new(place: Place) -> Self {
        Around { index: index(), place, scope: index().scope_at(place) }
    }

    fn find(&self, path: &[String], namespace: Namespace) -> Found {
        Resolver::new(self.index).path(self.scope, path, namespace)
    }

    /// The path from the crate's root to a module's name, if this package may write that.
    fn absolute(&self, module: ScopeId, name: &str) -> Option<String> {
        let names = self
            .index
            .ancestors(module)
            .filter(|&it| it != ScopeId::ROOT)
            .map(|it| self.index[it].name.clone());
        let mut path = Vec::from_iter(names.chain(["crate".into()]));
        path.reverse();
        (self.find(&path, Namespace::Type).target == Target::Module(module)).then_some(())?;
        path.push(name.into());
        (self.find(&path, Namespace::Either).target != Target::Missing).then(|| path.join("::"))
    }

    /// A path from this package's module to some names inside another. It passes no more modules than it must, since a
    /// `cfg` on one leaves it in doubt.
    fn relative(&self, module: ScopeId, rest: &[String]) -> Option<String> {
        let (index, top) = (self.index, self.index.around_both(self.scope, module));
        let ups = index.modules(self.scope).take_while(|&it| it != top).count();
        let mut path = if ups == 0 { vec!["self".to_owned()] } else { vec!["super".into(); ups] };
        let down = Vec::from_iter(index.ancestors(module).take_while(|&it| it != top));
        path.extend(down.iter().rev().map(|&it| index[it].name.clone()));
        (self.find(&path, Namespace::Type).target == Target::Module(module)).then_some(())?;
        path.extend_from_slice(rest);
        (self.find(&path, Namespace::Either).target != Target::Missing).then(|| path.join("::"))
    }

    /// An import's path as this package can write it, and whether all of its modules are in sight.
    fn imported_path(&self, scope: ScopeId, path: &[String]) -> Option<(String, bool)> {
        let find =
            |len: usize| Resolver::new(self.index).path(scope, &path[..len], Namespace::Type);
        let known = (1..path.len()).rev().find_map(|len| match find(len).target {
            Target::Module(module) => Some((module, len)),
            _ => None,
        });
        let (module, len) = known.or_else(|| Some((find(1).scope?, 0)))?;
        Some((self.relative(module, &path[len..])?, len + 1 == path.len()))
    }

    /// What can be said of a path that leads out of sight.
    fn lead_out_of_sight(&self, path: &[String], resolver: &Resolver) -> Lead {
        let last = resolver.lost.map_or(path, |it| it.1).last();
        let imported = resolver.lost.and_then(|(scope, path)| self.imported_path(scope, path));
        if resolver.is_cut_short && last.is_some_and(|name| may_be_hidden(self.index, name)) {
            return Lead::Doubtful(imported.map(|it| it.0));
        }
        imported.filter(|it| it.1).map_or(Lead::Unknown, |it| Lead::Through(it.0))
    }

    /// An absolute path to the item that a scope declares, by way of any module that imports it.
    fn path_to(&self, scope: ScopeId, name: &str) -> Option<String> {
        let modules = [&scope].into_iter().chain(self.index.binders.get(name)?);
        let is_it = |path: &String| {
            self.find(&segments(path), Namespace::Either).target == Target::Item(scope, name.into())
        };
        modules.filter_map(|&module| self.absolute(module, name)).find(is_it)
    }

    /// The path to a name that a module may give to a plain item, if its globs surely give that to a device item.
    /// Fails with the module's name if this package cannot write the path.
    fn doubt(&self, scope: ScopeId, name: &str) -> Option<Result<String, String>> {
        let Target::Item(owner, item) =
            Resolver::new(self.index).globbed(scope, name, Namespace::Either, scope)
        else {
            return None;
        };
        let is_device = self.index.item(owner, &item, Namespace::Either)?.1.mark != Mark::Plain;
        is_device.then(|| self.absolute(scope, name).ok_or_else(|| self.index[scope].name.clone()))
    }

    /// A path to a variant. The import in this package's own scope has one that it may write.
    fn variant(&self, found: &Found, first: &str) -> Option<String> {
        let Target::Variant(scope, owner, variant) = &found.target else { return None };
        let mut bindings = found
            .scope
            .filter(|_| found.used == 1)
            .and_then(|it| self.index[it].names.get(first))
            .into_iter()
            .flatten();
        let written = bindings.find_map(|binding| match &binding.kind {
            BindingKind::Import { path, .. }
                if path.iter().nth_back(1).is_some_and(|it| is_capitalised(it)) =>
            {
                Some(path.join("::"))
            }
            _ => None,
        });
        self.path_to(*scope, owner).map(|owner| format!("{owner}::{variant}")).or(written)
    }

    /// Whether a macro's path is the name of one in textual scope, which no import can hide.
    pub fn is_textual(&self, path: &str) -> bool {
        self.index.macro_in_scope(path, self.place).is_some()
    }

    pub fn callee(&self, path: &str) -> Callee {
        let (index, path) = (self.index, segments(path));
        let name = &path[path.len() - 1];
        let textual = index.macro_in_scope(name, self.place).filter(|_| path.len() == 1);
        let is_device = match textual.map_or_else(
            || Resolver::new(index).import(self.scope, &path, Namespace::Macro),
            |it| Target::Macro(it.scope.start),
        ) {
            Target::Macro(place) => {
                index.macros.values().flatten().any(|it| it.scope.start == place && it.is_device)
            }
            // `use std::env` brings the macro too.
            Target::Foreign(path)
                if matches!(&*path[0], "core" | "std") && path.last() == Some(name) =>
            {
                return Callee::Unknown;
            }
            Target::Foreign(_) => false,
            Target::Unknown if path.len() == 1 && index.are_all_device_macros(name) => true,
            _ => return Callee::Unknown,
        };
        if is_device { Callee::Device } else { Callee::Other }
    }

    /// Whether some module passes on this package's item of a name by a glob, and hides it with another.
    pub fn is_contested(&self, name: &str) -> bool {
        let mut binders = self
            .index
            .binders
            .get(name)
            .into_iter()
            .flatten()
            .filter(|&&scope| scope != self.scope);
        let (mut resolver, own) =
            (Resolver::new(self.index), Target::Item(self.scope, name.into()));
        binders.any(|&scope| {
            let is_plain = match resolver.member(scope, name, Namespace::Either, ScopeId::ROOT) {
                Target::Item(scope, name) => self
                    .index
                    .item(scope, &name, Namespace::Either)
                    .is_some_and(|it| it.1.mark == Mark::Plain),
                target => !matches!(target, Target::Module(_) | Target::Missing),
            };
            is_plain && resolver.globbed(scope, name, Namespace::Either, ScopeId::ROOT) == own
        })
    }

    /// A path after the crate's name by which other crates can surely name this package's item of a name.
    pub fn public_path(&self, name: &str) -> Option<String> {
        let (index, own) = (self.index, Target::Item(self.scope, name.into()));
        // Whatever `cfg` the item or a module around it has holds by now.
        let has = |scope: ScopeId, name: &str, is_around: bool| {
            matches!(index[scope].names.get(name).map(|it| &it[..]),
                Some([only]) if only.visibility.is_public && (is_around || !only.is_doubtful))
        };
        let is_public = |module: ScopeId| {
            index.ancestors(module).all(|inner| {
                let is_around = index.ancestors(self.scope).any(|it| it == inner);
                index[inner].kind == ScopeKind::Module
                    && index[inner].parent.is_none_or(|it| has(it, &index[inner].name, is_around))
            })
        };
        let passes_on = |module: ScopeId| {
            let mut resolver = Resolver::new(index);
            if index[module].names.contains_key(name) {
                return has(module, name, false)
                    && resolver.member(module, name, Namespace::Either, module) == own;
            }
            resolver.globs(module, module).iter().any(|(glob, source)| {
                glob.visibility.is_public
                    && !glob.is_doubtful
                    && *source == Target::Module(self.scope)
            }) && resolver.member(module, name, Namespace::Either, module) == own
        };
        (has(self.scope, name, true) && index.is_single(self.place.file)).then_some(())?;
        let module = Some(self.scope).filter(|&it| is_public(it));
        let module =
            module.or_else(|| index.all_modules().find(|&it| is_public(it) && passes_on(it)))?;
        let names = index.ancestors(module).filter(|&it| it != ScopeId::ROOT);
        Some(names.fold(name.into(), |path, it| format!("{}::{path}", index[it].name)))
    }

    fn find_imported(&self) -> Imported {
        let (index, mut resolver, mut imported) =
            (self.index, Resolver::new(self.index), Imported::default());
        let lexical = Vec::from_iter(index.lexical(self.scope));
        let mut open = Vec::from_iter(lexical.iter().map(|&scope| (scope, self.scope)));
        let mut seen = BTreeSet::new();
        let foreign = |path: &[String]| format!("::{}", path.join("::"));
        while let Some((scope, viewer)) = open.pop() {
            let is_own = lexical.contains(&scope);
            for (name, bindings) in index[scope].names.iter().filter(|it| is_capitalised(it.0)) {
                let imports =
                    bindings.iter().filter(|it| matches!(it.kind, BindingKind::Import { .. }));
                if imports.clone().any(|it| index.sees(viewer, it.visibility)) {
                    match self.find(std::slice::from_ref(name), Namespace::Type).target {
                        Target::Foreign(path) => {
                            imported.named.push((name.clone(), foreign(&path)))
                        }
                        Target::Unknown => imported.named.push((name.clone(), name.clone())),
                        _ => {}
                    }
                }
            }
            for import in index[scope]
                .unnamed
                .iter()
                .filter(|it| !it.is_doubtful && index.sees(viewer, it.visibility))
            {
                imported.unnamed.extend(
                    match resolver.import(scope, &import.path, Namespace::Type) {
                        Target::Foreign(path) => Some(foreign(&path)),
                        _ if is_own => Some(import.path.join("::")),
                        Target::Item(scope, name) => self.path_to(scope, &name),
                        _ => None,
                    },
                );
            }
            for (glob, source) in
                resolver.globs(scope, viewer).into_iter().filter(|it| !it.0.is_doubtful)
            {
                match source {
                    Target::Module(module) => {
                        let next = (module, index.around_both(viewer, scope));
                        open.extend(
                            (!lexical.contains(&module) && seen.insert(next)).then_some(next),
                        );
                    }
                    Target::Foreign(path) => imported.globs.push(foreign(&path)),
                    _ if is_own && glob.path.last().is_some_and(|it| is_capitalised(it)) => {
                        imported.globs.push(glob.path.join("::"))
                    }
                    _ => {}
                }
            }
        }
        imported
    }
}

impl Surroundings for Around {
    fn modules(&self) -> Vec<UnitId> {
        self.index.modules(self.scope).map(|scope| self.index.ids.modules[&scope]).collect()
    }

    fn number(&self, name: &str, is_value: bool) -> Option<u16> {
        number(
            self.index,
            self.scope,
            name,
            if is_value { Namespace::Value } else { Namespace::Type },
        )
    }

    fn lead(&self, path: &str, is_value: bool) -> Lead {
        let (index, path) = (self.index, segments(path));
        let namespace = if is_value { Namespace::Value } else { Namespace::Type };
        let mut resolver = Resolver::new(index);
        let found = resolver.path(self.scope, &path, namespace);
        let used = found.used;
        match &found.target {
            Target::Item(scope, name) => {
                let namespace = if is_capitalised(name) {
                    Namespace::Either
                } else if used < path.len() {
                    Namespace::Type
                } else {
                    namespace
                };
                let Some((binding, item)) = index.item(*scope, name, namespace) else {
                    return Lead::Unknown;
                };
                match item.mark {
                    // rustc will say that its attribute is not imported.
                    Mark::Device(_) if lacks_attribute(index, *scope, name, namespace) => {
                        Lead::Missing
                    }
                    Mark::Device(package) => {
                        // A path to a macro that hides a glob's is ambiguous.
                        let mut passed = std::mem::take(&mut resolver.passed).into_iter();
                        let hides_glob = passed
                            .any(|(scope, name)| may_hide_glob(index, scope, &name))
                            || hides_outer_item(index, *scope, name);
                        let is_reserved = is_reserved(name) || is_unnamed(index, *scope, name);
                        let is_unasked = hides_glob || is_reserved || resolver.loses_macro;
                        let package = index
                            .package_at(package)
                            .filter(|_| is_unasked && index.is_single(package.file));
                        let number = number(index, *scope, name, namespace);
                        let is_member =
                            found.scope.is_some_and(|it| index[it].kind == ScopeKind::Module);
                        let sure = package.zip(number).map(|(package, number)| Sure {
                            unit: UnitId(package.0 + u64::from(number)),
                            kind: item.kind,
                            home: (used > 1 || found.scope != Some(*scope))
                                .then(|| {
                                    self.relative(*scope, std::slice::from_ref(name))
                                        .or_else(|| self.path_to(*scope, name))
                                })
                                .flatten(),
                            is_member,
                        });
                        let last = resolver
                            .doubted
                            .iter()
                            .rfind(|it| found.scope != Some(it.0) || it.1 != path[0]);
                        let last = last.filter(|_| !hides_glob && used == path.len());
                        let is_outer = source::is_crate(&path[0]) || is_prelude_name(&path[0]);
                        Lead::Device {
                            used,
                            sure,
                            through: last.and_then(|(scope, name)| self.absolute(*scope, name)),
                            hides_glob,
                            is_reserved,
                            is_in_module: is_member
                                && if is_reserved { used > 1 } else { is_outer },
                        }
                    }
                    Mark::Plain => Lead::Plain(index.show(binding.place)),
                    Mark::Kernel => Lead::Kernel,
                }
            }
            Target::Variant(..) => self
                .variant(&found, &path[0])
                .map_or(Lead::Unknown, |path| Lead::Elsewhere { used, path, loses_macro: false }),
            Target::Foreign(path) => Lead::Elsewhere {
                used,
                path: format!("::{}", path.join("::")),
                loses_macro: resolver.loses_macro,
            },
            Target::Missing => Lead::Missing,
            Target::Module(_) => Lead::Module,
            Target::Macro(_) | Target::Unknown => {
                let (last, is_whole) = (&path[path.len() - 1], used == path.len());
                let doubted = resolver
                    .doubted
                    .iter()
                    .filter(|it| is_whole && (found.scope != Some(it.0) || it.1 != *last));
                match doubted.filter_map(|(scope, name)| self.doubt(*scope, name)).next_back() {
                    Some(Ok(path)) => Lead::Through(path),
                    Some(Err(module)) => Lead::Contested(module),
                    None => self.lead_out_of_sight(&path, &resolver),
                }
            }
        }
    }

    fn has_variant(&self, path: &str, name: &str) -> bool {
        let Target::Item(scope, owner) = self.find(&segments(path), Namespace::Type).target else {
            return false;
        };
        self.index.item(scope, &owner, Namespace::Type).is_some_and(|(_, item)| {
            matches!(item.mark, Mark::Device(_)) && item.variants.iter().any(|it| it == name)
        })
    }

    fn traits_with(&self, member: &str) -> Vec<String> {
        self.index.traits_with(member).into_iter().collect()
    }

    fn hides_macro(&self, name: &str) -> bool {
        self.callee(name) != Callee::Unknown
    }

    fn imported(&self) -> Option<&Imported> {
        Some(self.index[self.scope].imported.get_or_init(|| self.find_imported()))
    }
}
