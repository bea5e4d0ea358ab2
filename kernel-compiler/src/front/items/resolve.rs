//! Finds the item that a path starts with.

use proc_macro2::Span;

use super::{DefId, Names, Origin, Program, Syntax};
use crate::front::error::{Error, Result};
use crate::front::library::library;
use crate::front::library::names::{self, Meaning, Position};
use crate::front::link::{Note, UNDER_GLOB};
use crate::front::syntax::name;
use crate::front::syntax::scope::{Imports, Lookup, Path};
use crate::front::ty::Head;

pub struct Resolution {
    pub resolved: Resolved,
    /// How many segments at the path's end are left for types to resolve, as `new` is in `Vec3::new`.
    pub unresolved: usize,
}

#[derive(Clone, Copy)]
pub enum Resolved {
    Def(DefId),
    Variant(DefId, usize),
    Primitive(Head),
    /// See [`Meaning::FloatConstant`].
    FloatConstant,
}

impl Program<'_> {
    pub fn resolve(&self, names: &Names, written: Path, position: Position) -> Result<Resolution> {
        let (span, written_len) = (written.span(), written.segments.len());
        let closed = (!written.global && names.scope.is_closed_to(written.name(0)))
            .then(|| written.prefix(1));
        let lookup = self.lookup(names, written, position);
        if let Some(name) = closed.filter(|name| {
            lookup.path().name(0) != name.name(0) || matches!(lookup, Lookup::Item(..))
        }) {
            let message = format!(
                "a kernel would take `{}` from outside this module; write its path in full",
                name.text()
            );
            return Err(Error::unsupported(span, message));
        }
        let (path, meaning) = match lookup {
            Lookup::Item(def, path) => return self.resolved(def, &path, 1, written_len),
            Lookup::Outside(path, imported) => {
                let meaning = match &names.origin {
                    Origin::Library(module) => Some(library_meaning(module, &path)),
                    Origin::User(_)
                        if names
                            .note(&path.prefix(path.item_len()).text())
                            .is_some_and(|it| !matches!(it, Note::Foreign(_))) =>
                    {
                        None
                    }
                    Origin::User(_) => names::builtin(&path, position, imported)
                        .map(|builtin| builtin.meaning)
                        .or_else(|| Some(Meaning::Item(names::last_resort(&path)?, 1))),
                };
                (path, meaning)
            }
        };
        let direct =
            |resolved, used| Ok(Resolution { resolved, unresolved: path.segments.len() - used });
        match meaning {
            Some(Meaning::Item(entry, used)) => {
                self.resolved(self.library_def(entry)?, &path, used, written_len)
            }
            Some(Meaning::Variant(entry)) => {
                self.resolved(self.library_def(entry)?, &path, 0, written_len)
            }
            Some(Meaning::Primitive(head)) => direct(Resolved::Primitive(head), 1),
            Some(Meaning::FloatConstant) => direct(Resolved::FloatConstant, path.segments.len()),
            Some(Meaning::Missing | Meaning::Module(_)) => match names::primitive_behind(&path) {
                // A built-in type has no associated types, so what follows one there is its module's.
                Some((head, used))
                    if path.segments.len() - used < written_len
                        && (position != Position::Type || used == path.segments.len()) =>
                {
                    direct(Resolved::Primitive(head), used)
                }
                _ => Err(Error::unsupported(span, missing(&path))),
            },
            None => Err(not_device(names, &path.prefix(path.item_len()).text(), span)),
        }
    }

    /// Follows imports, links and aliases.
    fn lookup(&self, names: &Names, path: Path, position: Position) -> Lookup<DefId> {
        let links = if let Origin::User(links) = &names.origin { &links[..] } else { &[] };
        let linked = |lookup| {
            let (Lookup::Outside(path, _), [_, ..]) = (&lookup, links) else { return lookup };
            let found = (2 - usize::from(path.global)..=path.item_len()).find_map(|len| {
                let key = path.prefix(len).text();
                links
                    .iter()
                    .find(|link| link.0 == key)
                    .map(|link| Lookup::Item(link.1, path.after(len - 1)))
            });
            found.unwrap_or(lookup)
        };
        let followed = |lookup| match linked(lookup) {
            Lookup::Outside(path, imported) => match names.alias(&path) {
                Some(meant) if meant.global || meant.name(0) == "crate" => {
                    linked(Lookup::Outside(meant, true))
                }
                Some(meant) => {
                    linked(names.scope.ancestors().last().unwrap_or(&names.scope).lookup(
                        meant,
                        position,
                        &|_, _, _| false,
                    ))
                }
                None => Lookup::Outside(path, imported),
            },
            item => item,
        };
        followed(names.scope.lookup(path, position, &|glob, name, is_in_block| match (
            glob,
            followed(glob.clone()),
        ) {
            _ if !is_in_block && names.note(name).is_some() => false,
            (Lookup::Outside(module, _), _) if is_in_block && module.is_users_module() => {
                let key = format!("{}::{name}", module.text());
                let is_it = |it: &str| {
                    it.strip_prefix(&key)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
                };
                names.notes().iter().any(|note| is_it(&note.0) && !matches!(note.1, Note::Missing))
                    || links.iter().any(|link| is_it(&link.0))
            }
            (_, Lookup::Item(def, _)) => self.variant_named(def, name).is_some(),
            (_, Lookup::Outside(..)) => names::glob_provides(glob.path(), name),
        }))
    }

    /// `def` is what the first `used` segments of `path` name.
    fn resolved(
        &self,
        id: DefId,
        path: &Path,
        used: usize,
        written_len: usize,
    ) -> Result<Resolution> {
        if let Syntax::Unsupported(message) = self.def(id).syntax {
            return Err(Error::unsupported(path.span(), message));
        }
        let unresolved = path.segments.len() - used;
        match self.variant_named(id, path.name(used)) {
            Some(variant) => Ok(Resolution {
                resolved: Resolved::Variant(id, variant),
                unresolved: unresolved - 1,
            }),
            None if unresolved < written_len => {
                Ok(Resolution { resolved: Resolved::Def(id), unresolved })
            }
            None => Err(Error::unsupported(
                path.span(),
                format!("cannot follow the import of `{}`; write the path in full", path.text()),
            )),
        }
    }

    pub fn variant_named(&self, def: DefId, wanted: &str) -> Option<usize> {
        match &self.def(def).syntax {
            Syntax::Adt(adt) => match &adt.data {
                syn::Data::Enum(data) => {
                    data.variants.iter().position(|variant| name(&variant.ident) == wanted)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The path by which code can be seen to have a trait in scope, if it can.
    pub fn trait_in_scope(&self, names: &Names, id: DefId) -> Option<Path> {
        let def = self.def(id);
        if def.is_library() && (names::in_prelude(&def.name) || names.library_module().is_some()) {
            return Some(Path::bare(&def.name));
        }
        self.trait_imported(names, id)
    }

    /// The same, without the prelude.
    pub fn trait_imported(&self, names: &Names, id: DefId) -> Option<Path> {
        let def = self.def(id);
        let own_name = || Path::bare(&def.name);
        let is_it = |path: &&Path| matches!(self.resolve(names, (*path).clone(), Position::Trait), Ok(Resolution { resolved: Resolved::Def(found), .. }) if found == id);
        names
            .scope
            .with_traits()
            .find_map(|scope| {
                let Imports { named, unnamed, globs, .. } = &scope.imports;
                let is_globbed = || {
                    def.is_library()
                        && !scope.binds(&def.name)
                        && globs.iter().any(|glob| names::glob_provides(glob, &def.name))
                };
                let declared = scope
                    .items
                    .iter()
                    .find(|it| it.item == id && !(it.is_linked && names.is_under_glob(&it.name)));
                declared
                    .map(|declared| Path::bare(&declared.name))
                    .or_else(|| {
                        named.iter().map(|import| &import.1).chain(unnamed).find(is_it).cloned()
                    })
                    .or_else(|| is_globbed().then(own_name))
            })
            .or_else(|| {
                let aliases = names
                    .notes()
                    .iter()
                    .filter(|it| matches!(it.1, Note::Alias(_)) && !it.0.contains(':'));
                aliases
                    .map(|it| Path::parse(&it.0, def.span))
                    .find(|path| !names.scope.is_closed_to(path.name(0)) && is_it(&path))
            })
    }
}

impl Names {
    pub(super) fn note(&self, key: &str) -> Option<&Note> {
        self.notes().iter().find(|note| note.0 == key).map(|note| &note.1)
    }

    /// Whether a linked name may mean its item only under a block's glob.
    fn is_under_glob(&self, name: &str) -> bool {
        matches!(&self.origin, Origin::User(links) if links.iter().any(|link| link.0.strip_prefix(UNDER_GLOB) == Some(name)))
    }

    /// What a path means, if it starts with an alias.
    fn alias(&self, path: &Path) -> Option<Path> {
        (1..=path.segments.len()).filter(|_| !self.notes().is_empty()).find_map(|len| {
            match self.note(&path.prefix(len).text())? {
                Note::Alias(meant) => {
                    Some(Path::parse(meant, path.span()).join(&path.segments[len..]))
                }
                _ => None,
            }
        })
    }
}

/// On the host a kernel's name means its launcher.
pub fn kernel_as_function(path: &str, span: Span) -> Error {
    let message = format!(
        "`{path}` is a kernel, which only the host can launch; move its body into a `#[device]` function"
    );
    Error::unsupported(span, message)
}

/// Why a kernel cannot use the item at a path.
fn not_device(names: &Names, path: &str, span: Span) -> Error {
    let message = match names.note(path) {
        Some(Note::Missing) => {
            return Error::ill_typed(span, format!("kernels cannot find `{path}`"));
        }
        Some(Note::Plain(place)) => {
            format!("`{path}` is not device code; put `#[device]` on it, at {place}")
        }
        Some(Note::Foreign(name)) => {
            format!(
                "`{path}` is not device code in the crate `{name}`; write a `#[device]` version of it"
            )
        }
        Some(Note::Kernel) => return kernel_as_function(path, span),
        Some(Note::Contested(module)) => format!(
            "a kernel cannot tell whether a macro or a `cfg` in `{module}` gives `{path}` another meaning; import the item from its own module"
        ),
        Some(Note::Device) => {
            return Error::ill_typed(
                span,
                format!("kernels cannot reach `{path}` by this name; write its path in full"),
            );
        }
        Some(Note::Alias(_)) | None => {
            format!("kernels know no `{path}`; if it is your own item, it needs `#[device]`")
        }
    };
    Error::unsupported(span, message)
}

fn library_meaning(module: &str, path: &Path) -> Meaning {
    let first = path.name(0);
    let as_module = || {
        (path.segments.len() > 1 && library().is_module(first))
            .then(|| names::descend(String::new(), path, 0, true))
    };
    names::primitive(path)
        .or_else(as_module)
        .or_else(|| {
            library()
                .item(module, first)
                .or_else(|| library().type_named(first))
                .or_else(|| library().item("intrinsics", first))
                .map(|entry| Meaning::Item(entry, 1))
        })
        .or_else(|| names::prelude_variant(first).map(Meaning::Variant))
        .unwrap_or(Meaning::Missing)
}

fn missing(path: &Path) -> String {
    let heap = ["Vec", "String", "Box", "Rc", "Arc", "collections"];
    let named =
        |names: &[&str]| path.segments.iter().any(|segment| names.contains(&segment.name.as_str()));
    let advice = match () {
        () if named(&heap) => return "kernels have no heap; use an array or a slice".into(),
        () if named(&["uninitialized"]) => "use `MaybeUninit`",
        () if named(&["RefCell", "UnsafeCell"]) => "use a `Cell`",
        () if named(&["OnceLock", "LazyLock", "LazyCell"]) => {
            "compute it in a `const`, or pass it in a buffer"
        }
        () => "write a `#[device]` version of it",
    };
    format!("`{}` is not available in kernels; {advice}", path.text())
}
