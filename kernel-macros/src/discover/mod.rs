//! Reads the crate's files, to find what no macro can see: impls, imports, traits in scope, and plain items.
//!
//! These are only hints of what to ask rustc, and of what to tell the user. What another crate's macro writes is missed,
//! which for a lone impl is an error. The files do not change while rustc runs, so they are read once.

mod attributes;
mod imports;
mod lex;
mod made;
mod resolve;
mod scan;
mod scope;
mod surroundings;
mod traits;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use kernel_compiler::front::link::UnitId;
use proc_macro2::{Ident, TokenStream};
use syn::ext::IdentExt;

use self::resolve::{Found, Resolver, Target};
use self::scope::{Namespace, Scope, ScopeId, ScopeKind};
pub use self::surroundings::{Around, Callee};
use crate::source;

/// What is known of the crate's module tree.
#[derive(Default)]
pub struct Index {
    files: Vec<File>,
    /// The crate's root comes first.
    scopes: Vec<Scope>,
    /// The names that `extern crate` gives.
    crates: BTreeSet<String>,
    /// The scopes that bind each name.
    binders: BTreeMap<String, Vec<ScopeId>>,
    /// The scopes that import each name from a module, and that module's path.
    importers: BTreeMap<String, Vec<(ScopeId, Vec<String>)>>,
    /// The items that have an attribute of ours, or are modules in one that has.
    marked: BTreeSet<Place>,
    /// Each package that can be found, by the place of its `impl` or its name, and the `cfg` predicates around it.
    packages: BTreeMap<Place, Vec<String>>,
    /// Their ids, and those of the modules.
    ids: Ids,
    /// The packages with an impl whose header has a word, and where that is declared if it is beside them.
    impls: BTreeMap<String, BTreeSet<(Place, Option<Place>)>>,
    /// The names that imports and aliases give to each name.
    renames: BTreeMap<String, BTreeSet<String>>,
    /// The structs and aliases that have a lifetime parameter.
    borrowers: BTreeSet<(ScopeId, String)>,
    /// The device traits that have each member, each with its package.
    traits: BTreeMap<String, BTreeSet<(String, Place)>>,
    /// The package that tells other crates of those.
    keeper: OnceLock<Option<Place>>,
    /// The `macro_rules!` of each name, in the order of the source.
    macros: BTreeMap<String, Vec<Macro>>,
    /// The items that those have written, by a [digest](made::digest).
    made: BTreeMap<u64, Vec<Place>>,
}

/// Ids that most edits leave as they are, so that the [cache](crate::cache) and rustc's own still serve.
#[derive(Default)]
struct Ids {
    packages: BTreeMap<Place, UnitId>,
    modules: BTreeMap<ScopeId, UnitId>,
}

impl Ids {
    fn of(index: &Index) -> Ids {
        let mut counts = BTreeMap::<_, usize>::new();
        let packages = index.packages.keys().map(|&place| {
            let name = (index.files[place.file].path.file_name(), index.word_at(place));
            (place, source::id_of((name, *counts.entry(name).and_modify(|n| *n += 1).or_default())))
        });
        let modules =
            index.all_modules().zip(0_usize..).map(|(scope, n)| (scope, source::id_of(n)));
        Ids { packages: packages.collect(), modules: modules.collect() }
    }
}

struct Macro {
    /// From its name to the end of its textual scope.
    scope: Range<Place>,
    /// The bytes of its rules.
    rules: Range<usize>,
    is_device: bool,
    is_conditional: bool,
    words: BTreeSet<String>,
}

/// A file, or what a macro's call expands to.
struct File {
    path: PathBuf,
    text: String,
    /// An expansion has none.
    line_starts: Vec<usize>,
    /// The bytes of each scope, outer ones first.
    scopes: Vec<(Range<usize>, ScopeId)>,
    /// Where it is declared as a module, included or called.
    parent: Option<Place>,
    /// Of an expansion.
    call_end: Option<usize>,
}

/// A byte of a file.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: usize,
    pub offset: usize,
}

/// A package that holds impls, if it is compiled at all.
pub struct Impl {
    pub package: UnitId,
    /// The arguments of a `cfg(all(..))`.
    pub conditions: TokenStream,
}

pub fn index() -> &'static Index {
    static INDEX: OnceLock<Index> = OnceLock::new();
    INDEX.get_or_init(|| {
        let mut index = Index::default();
        if let Some(root) = source::arguments().iter().find(|it| it.ends_with(".rs")) {
            let calls = scan::root(&mut index, root.as_ref());
            made::expand_all(&mut index, calls);
            index.ids = Ids::of(&index);
        }
        index
    })
}

impl Index {
    /// Where an item stands, given its name or its `impl`, unless its file is no module of the crate or is several.
    pub fn place(&self, anchor: &Ident, item: &TokenStream) -> Option<Place> {
        match self.written_at(anchor).filter(|place| self.marked.contains(place)) {
            None if !self.made.is_empty() => self.place_of_made(item),
            place => place,
        }
    }

    /// A word that a macro has made up stands nowhere.
    fn written_at(&self, word: &Ident) -> Option<Place> {
        let span = word.span().unwrap();
        let path = span.local_file()?.canonicalize().ok()?;
        let mut files = (0..self.files.len()).filter(|&file| self.files[file].is(&path));
        let file = files.next().filter(|_| files.next().is_none())?;
        let File { text, line_starts, .. } = &self.files[file];
        let start = *line_starts.get(span.line().checked_sub(1)?)?;
        let offset = start + text[start..].char_indices().nth(span.column().checked_sub(1)?)?.0;
        Some(Place { file, offset }).filter(|&place| word.unraw() == self.word_at(place))
    }

    fn word_at(&self, place: Place) -> &str {
        let rest = self.files[place.file].text[place.offset..].trim_start_matches("r#");
        rest.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default()
    }

    /// Whether no other module has the same file.
    fn is_single(&self, file: usize) -> bool {
        let path = &self.files[file].path;
        self.files.iter().filter(|other| other.is(path)).count() == 1
    }

    /// A file and a line, for the user.
    fn show(&self, place: Place) -> String {
        let File { path, line_starts, parent, .. } = &self.files[place.file];
        match (line_starts.partition_point(|&start| start <= place.offset), parent) {
            (0, Some(call)) => self.show(*call),
            (line, _) => format!("{}:{line}", path.file_name().unwrap_or_default().display()),
        }
    }

    fn scope_at(&self, place: Place) -> ScopeId {
        let mut scopes = self.files[place.file].scopes.iter();
        scopes.rfind(|(bytes, _)| bytes.contains(&place.offset)).map_or(ScopeId::ROOT, |it| it.1)
    }

    /// Whether an item is a member of an impl or a trait.
    pub fn is_member(&self, place: Place) -> bool {
        self[self.scope_at(place)].kind == ScopeKind::Members
    }

    /// Whether an item stands in a module, and not in a block.
    pub fn is_in_module(&self, place: Place) -> bool {
        self[self.scope_at(place)].kind == ScopeKind::Module
    }

    /// The id of a package that others can find.
    pub fn package_at(&self, place: Place) -> Option<UnitId> {
        self.ids.packages.get(&place).copied()
    }

    /// The first of the packages that are sure to stand in one module with the one at a place, if it is such. For that
    /// first one, the others too.
    pub fn neighbours(&self, place: Place) -> Option<Vec<UnitId>> {
        let certain = &self[self.scope_at(place)].certain;
        let count = if *certain.first()? == place { certain.len() } else { 1 };
        certain
            .contains(&place)
            .then(|| certain[..count].iter().map(|&it| self.package_at(it)).collect())?
    }

    /// Some names, and all that imports and aliases make of them.
    fn with_renames(&self, mut open: Vec<String>) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        while let Some(name) = open.pop() {
            if names.insert(name.clone()) {
                open.extend(self.renames.get(&name).into_iter().flatten().cloned());
            }
        }
        names
    }

    /// The other packages than `own`, which stands at a place, whose impls may be for its types or traits of these names.
    pub fn impls_for<'a>(
        &self,
        owners: impl Iterator<Item = &'a Ident>,
        own: UnitId,
        place: Option<Place>,
    ) -> Vec<Impl> {
        let names = self.with_renames(owners.map(|it| it.unraw().to_string()).collect());
        let impls = names.iter().filter_map(|name| self.impls.get(name)).flatten();
        let places = BTreeSet::from_iter(
            impls
                .filter(|it| it.1.zip(place).is_none_or(|(declared, own)| declared == own))
                .map(|it| it.0),
        );
        let found =
            places.into_iter().filter(|place| self.is_single(place.file)).filter_map(|place| {
                let package = self.package_at(place).filter(|&package| package != own)?;
                Some(Impl { package, conditions: self.packages[&place].join(",").parse().ok()? })
            });
        found.collect()
    }

    /// If a path surely leads to a type of this crate, whether that has a lifetime parameter, which its users may leave out.
    pub fn has_lifetime(&self, path: &syn::Path) -> Option<bool> {
        let last = &path.segments.last()?.ident;
        self.binders.get(&last.unraw().to_string())?;
        let segments = Vec::from_iter(path.segments.iter().map(|it| it.ident.unraw().to_string()));
        let scope = self.scope_at(self.written_at(last)?);
        match Resolver::new(self).path(scope, &segments, Namespace::Type) {
            Found { target: Target::Item(scope, name), used, .. } if used == segments.len() => {
                Some(self.borrowers.contains(&(scope, name)))
            }
            _ => None,
        }
    }

    /// Whether the scope around a place declares or imports a name. With no place, whether any does.
    pub fn binds(&self, name: &str, place: Option<Place>) -> bool {
        self.binders
            .get(name)
            .is_some_and(|scopes| place.is_none_or(|place| scopes.contains(&self.scope_at(place))))
    }

    pub fn has_device_macros(&self) -> bool {
        self.macros.values().flatten().any(|it| it.is_device)
    }

    /// Whether the crate has macros of a name, and none that is not a device macro.
    pub fn are_all_device_macros(&self, name: &str) -> bool {
        self.macros.get(name).is_some_and(|all| all.iter().all(|it| it.is_device))
    }

    pub fn knows_macro(&self, definition: &syn::ItemMacro) -> bool {
        let Some(name) = &definition.ident else { return false };
        let mut known = self.macros.get(&name.unraw().to_string()).into_iter().flatten();
        self.written_at(name).is_some_and(|place| known.any(|it| it.scope.start == place))
    }

    /// The `macro_rules!` of a name whose textual scope holds a place.
    fn macro_in_scope(&self, name: &str, place: Place) -> Option<&Macro> {
        let (all, here) = (self.macros.get(name)?, self.order(place));
        all.iter()
            .rfind(|it| (self.order(it.scope.start)..self.order(it.scope.end)).contains(&here))
    }

    /// Sorts places as they would stand if each module were written where it is declared.
    fn order(&self, place: Place) -> Vec<usize> {
        let mut order = self.files[place.file].parent.map(|it| self.order(it)).unwrap_or_default();
        order.push(place.offset);
        order
    }
}

impl File {
    /// Whether it is the file at a canonical path, and no expansion in that.
    fn is(&self, path: &std::path::Path) -> bool {
        !self.line_starts.is_empty() && self.path.as_os_str() == path.as_os_str()
    }
}
