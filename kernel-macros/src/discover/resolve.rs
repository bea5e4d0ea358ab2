//! Follows a path through the scopes as they are written, by Rust's rules.

use std::collections::BTreeSet;

use kernel_compiler::front::{is_capitalised, library_glob_provides};

use super::scope::{Binding, BindingKind, Import, Item, Namespace, ScopeId};
use super::{Index, Place};
use crate::source;

/// How many imports a path may go through.
const MAX_IMPORTS: usize = 64;

/// What a name leads to.
#[derive(Clone, PartialEq)]
pub enum Target {
    Module(ScopeId),
    /// The item that a scope declares under a name.
    Item(ScopeId, String),
    /// Such an enum's variant.
    Variant(ScopeId, String, String),
    /// The `macro_rules!` whose name is here.
    Macro(Place),
    /// A path that starts with another crate.
    Foreign(Vec<String>),
    /// It depends on a `cfg`, a macro or another crate.
    Unknown,
    Missing,
}

/// Where a path has led.
pub struct Found {
    pub target: Target,
    /// How many of its segments that took. The others are left to a type.
    pub used: usize,
    /// The scope that has its first segment.
    pub scope: Option<ScopeId>,
}

/// One search.
pub struct Resolver<'a> {
    index: &'a Index,
    /// The imports being followed, which cannot lead through themselves.
    open: Vec<&'a [String]>,
    /// The scopes, with globs, in which a written name has been found, and that name.
    pub passed: Vec<(ScopeId, String)>,
    /// The same for a name that a `cfg` or a macro might give to another item than a glob does.
    pub doubted: Vec<(ScopeId, String)>,
    /// Whether an import has taken only a type, and left its macro behind.
    pub loses_macro: bool,
    /// The last import of the item whose own path leads out of sight, and its scope.
    pub lost: Option<(ScopeId, &'a [String])>,
    /// Whether the search has stopped at a module or an import of this crate that it cannot follow.
    pub is_cut_short: bool,
}

impl<'a> Resolver<'a> {
    pub fn new(index: &'a Index) -> Self {
        Resolver {
            index,
            open: Vec::new(),
            passed: Vec::new(),
            doubted: Vec::new(),
            loses_macro: false,
            lost: None,
            is_cut_short: false,
        }
    }

    /// A path that is written at a place in a scope. `namespace` is that of its last segment.
    pub fn path(&mut self, scope: ScopeId, path: &[String], namespace: Namespace) -> Found {
        let index = self.index;
        let namespace = |at: usize| match path.get(at) {
            _ if at + 1 == path.len() && namespace == Namespace::Macro => namespace,
            Some(name) if is_capitalised(name) => Namespace::Either,
            _ if at + 1 == path.len() => namespace,
            _ => Namespace::Type,
        };
        let module =
            |scope, up| index.modules(scope).nth(up).map_or(Target::Unknown, Target::Module);
        let (mut target, first) = match path.first().map_or("crate", |first| first) {
            "" => (Target::Foreign(Vec::new()), None),
            "crate" => (Target::Module(ScopeId::ROOT), None),
            "self" => (module(scope, 0), None),
            "super" => (module(scope, 1), None),
            first => self.bare(scope, first, namespace(0)),
        };
        let mut used = 1;
        while let Some(name) = path.get(used) {
            target = match target {
                Target::Module(inner) if name == "super" => module(inner, 1),
                Target::Module(inner) => self.member(inner, name, namespace(used), scope),
                _ => break,
            };
            used += 1;
        }
        Found { target, used, scope: first }
    }

    /// The whole of an import's path, which may end in a variant.
    pub fn import(&mut self, scope: ScopeId, path: &'a [String], namespace: Namespace) -> Target {
        if self.open.len() > MAX_IMPORTS {
            return Target::Unknown;
        }
        self.open.push(path);
        let Found { target, used, .. } = self.path(scope, path, namespace);
        self.open.pop();
        match (target, path.get(used..).unwrap_or_default()) {
            (target, []) => target,
            (Target::Missing, [variant]) if matches!(&*path[0], "Option" | "Result") => {
                Target::Foreign(vec![
                    "core".into(),
                    path[0].to_lowercase(),
                    path[0].clone(),
                    variant.clone(),
                ])
            }
            (Target::Missing, _) if !is_capitalised(&path[0]) => Target::Missing,
            (Target::Item(scope, name), [variant]) => Target::Variant(scope, name, variant.clone()),
            (Target::Foreign(prefix), rest) => Target::Foreign([&prefix, rest].concat()),
            _ => Target::Unknown,
        }
    }

    fn is_open(&self, import: &[String]) -> bool {
        self.open.iter().any(|open| std::ptr::eq(*open, import))
    }

    /// A path's first segment, and the scope that has it.
    fn bare(
        &mut self,
        viewer: ScopeId,
        name: &str,
        namespace: Namespace,
    ) -> (Target, Option<ScopeId>) {
        let is_crate = namespace == Namespace::Type
            && (source::is_crate(name) || self.index.crates.contains(name));
        for scope in self.index.lexical(viewer) {
            // rustc would call an import ambiguous if a glob gave it a crate's name.
            let found = match is_crate && !self.open.is_empty() {
                true => self.written(scope, name, namespace, viewer).unwrap_or(Target::Missing),
                false => self.member(scope, name, namespace, viewer),
            };
            if found != Target::Missing
                && !(is_crate
                    && found == Target::Unknown
                    && !self.index[scope].names.contains_key(name))
            {
                return (found, Some(scope));
            }
        }
        (if is_crate { Target::Foreign(vec![name.into()]) } else { Target::Missing }, None)
    }

    /// What a scope has under a name, for code in `viewer`.
    pub fn member(
        &mut self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        viewer: ScopeId,
    ) -> Target {
        self.written(scope, name, namespace, viewer).unwrap_or_else(|| {
            let found = self.globbed(scope, name, namespace, viewer);
            self.doubted.extend(matches!(found, Target::Item(..)).then(|| (scope, name.into())));
            found
        })
    }

    /// The same, of what hides a scope's globs.
    fn written(
        &mut self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        viewer: ScopeId,
    ) -> Option<Target> {
        let (index, mut found) = (self.index, None);
        for binding in index[scope].names.get(name).into_iter().flatten() {
            let target = match &binding.kind {
                BindingKind::Item(item) if item.namespace.overlaps(namespace) => {
                    Target::Item(scope, name.into())
                }
                BindingKind::Module(module) if namespace.overlaps(Namespace::Type) => {
                    Target::Module(*module)
                }
                BindingKind::Macro if namespace == Namespace::Macro => Target::Macro(binding.place),
                BindingKind::Import { path, is_type_only } if !self.is_open(path) => {
                    match &path[..] {
                        [name]
                            if namespace == Namespace::Macro
                                && let Some(it) = index.macro_in_scope(name, binding.place) =>
                        {
                            Target::Macro(it.scope.start)
                        }
                        _ => {
                            self.loses_macro |= *is_type_only && is_capitalised(name);
                            let target = self.import(scope, path, namespace);
                            let is_item = namespace != Namespace::Type && !binding.is_doubtful;
                            if is_item && target == Target::Unknown {
                                self.lost.get_or_insert((scope, path));
                            }
                            target
                        }
                    }
                }
                _ => continue,
            };
            // Another crate's item may be in another namespace.
            let is_weak = matches!(target, Target::Foreign(_) | Target::Unknown);
            if target == Target::Missing || (is_weak && found.is_some()) {
                continue;
            }
            if binding.is_doubtful {
                self.is_cut_short = true;
                self.doubted.push((scope, name.into()));
                return Some(Target::Unknown);
            }
            found =
                Some(if index.sees(viewer, binding.visibility) { target } else { Target::Missing });
        }
        if matches!(found, Some(Target::Item(..))) && !index[scope].globs.is_empty() {
            self.passed.push((scope, name.into()));
        }
        if found.is_none()
            && index[scope].macro_words.contains(name)
            && namespace != Namespace::Macro
        {
            self.doubted.push((scope, name.into()));
            return Some(Target::Unknown);
        }
        found
    }

    /// What a scope's globs bring under a name. If two bring different items, rustc objects.
    pub fn globbed(
        &mut self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        viewer: ScopeId,
    ) -> Target {
        let (index, mut otherwise) = (self.index, Target::Missing);
        let (mut open, mut seen, first) = (vec![(scope, viewer, false)], BTreeSet::new(), scope);
        while let Some((scope, viewer, is_doubtful)) = open.pop() {
            if index[scope].is_open {
                otherwise = Target::Unknown;
            }
            for (glob, source) in self.globs(scope, viewer) {
                let is_doubtful = is_doubtful || glob.is_doubtful;
                let viewer = index.around_both(viewer, scope);
                self.is_cut_short |= is_doubtful || source == Target::Unknown;
                let found = match source {
                    Target::Module(module) if module != first && seen.insert((module, viewer)) => {
                        self.written(module, name, namespace, viewer).unwrap_or_else(|| {
                            open.push((module, viewer, is_doubtful));
                            Target::Missing
                        })
                    }
                    Target::Item(scope, owner)
                        if index
                            .item(scope, &owner, Namespace::Type)
                            .is_some_and(|it| it.1.variants.iter().any(|it| it == name)) =>
                    {
                        Target::Variant(scope, owner, name.into())
                    }
                    Target::Foreign(path) => match library_glob_provides(&path.join("::"), name) {
                        Some(true) => Target::Foreign([path, vec![name.into()]].concat()),
                        Some(false) => Target::Missing,
                        None => Target::Unknown,
                    },
                    Target::Module(_) | Target::Item(..) => Target::Missing,
                    _ => Target::Unknown,
                };
                match found {
                    Target::Missing => {}
                    Target::Unknown => otherwise = Target::Unknown,
                    _ if is_doubtful => otherwise = Target::Unknown,
                    _ => return found,
                }
            }
        }
        otherwise
    }

    /// Whether a scope's globs lead back to it.
    pub fn imports_itself(&mut self, own: ScopeId) -> bool {
        let (mut open, mut seen) = (vec![own], BTreeSet::new());
        while let Some(scope) = open.pop() {
            let modules = self
                .globs(scope, own)
                .into_iter()
                .filter_map(|it| if let Target::Module(it) = it.1 { Some(it) } else { None });
            open.extend(modules.filter(|&module| seen.insert(module)));
        }
        seen.contains(&own)
    }

    /// The globs of a scope that code in `viewer` can see, each with what it imports from.
    pub fn globs(&mut self, scope: ScopeId, viewer: ScopeId) -> Vec<(&'a Import, Target)> {
        let (index, mut found) = (self.index, Vec::new());
        for (glob, known) in &index[scope].globs {
            if index.sees(viewer, glob.visibility) && !self.is_open(&glob.path) {
                let (passed, doubted, lost) = (self.passed.len(), self.doubted.len(), self.lost);
                let source = known
                    .get()
                    .cloned()
                    .unwrap_or_else(|| self.import(scope, &glob.path, Namespace::Type));
                self.passed.truncate(passed);
                self.doubted.truncate(doubted);
                self.lost = lost;
                // A search that has passed over some imports may have failed for that reason.
                if self.open.is_empty() || !matches!(source, Target::Unknown | Target::Missing) {
                    known.get_or_init(|| source.clone());
                }
                found.push((glob, source));
            }
        }
        found
    }
}

impl Index {
    /// The item that a scope declares under a name.
    pub(super) fn item(
        &self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
    ) -> Option<(&Binding, &Item)> {
        self[scope].names.get(name)?.iter().find_map(|binding| match &binding.kind {
            BindingKind::Item(item) if item.namespace.overlaps(namespace) => Some((binding, item)),
            _ => None,
        })
    }
}
