//! Which of a user's paths mean something in the library.
//!
//! The standard library exports no source, and the imports around an item cannot always be read. There, familiar names
//! are taken to have their familiar meaning. The expansion has rustc confirm each such guess.

use proc_macro2::Span;

use super::{Entry, EntryId, Kind, Target, library};
use crate::front::syntax::scope::Path;
use crate::front::ty::Head;

/// Where a path is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    Value,
    /// Before the braces of a struct or a variant, whose name is then a type's.
    Struct,
    Type,
    Trait,
}

impl Position {
    pub fn takes_variant(self) -> bool {
        matches!(self, Position::Value | Position::Struct)
    }
}

/// What a path that leaves the user's scopes leads to.
#[derive(Clone)]
pub enum Meaning {
    /// A library item, named by this many segments.
    Item(EntryId, usize),
    /// `Some`, `None`, `Ok` or `Err`, of this enum.
    Variant(EntryId),
    Module(String),
    /// The first segment is a built-in type.
    Primitive(Head),
    /// A bare `PI` or its kin, which may be either float type's.
    FloatConstant,
    /// Something of the standard library's that kernels lack.
    Missing,
}

/// A [`Meaning`], and what it rests on.
pub struct Builtin {
    pub meaning: Meaning,
    /// The module in which the first segment is assumed to live, as a path for rustc.
    pub assumed: Option<String>,
}

/// The standard prelude, by module.
const PRELUDE: &[(&str, &[&str])] = &[
    ("option", &["Option"]),
    ("result", &["Result"]),
    ("clone", &["Clone"]),
    ("marker", &["Copy", "Sized", "Send", "Sync", "Unpin"]),
    ("default", &["Default"]),
    ("cmp", &["PartialEq", "Eq", "PartialOrd", "Ord"]),
    ("convert", &["From", "Into", "TryFrom", "TryInto", "AsRef", "AsMut"]),
    (
        "iter",
        &[
            "Iterator",
            "IntoIterator",
            "DoubleEndedIterator",
            "ExactSizeIterator",
            "Extend",
            "FromIterator",
        ],
    ),
    ("ops", &["Fn", "FnMut", "FnOnce", "Drop"]),
    ("mem", &["drop", "size_of", "align_of", "size_of_val", "align_of_val"]),
];

/// The traits that it lacks before edition 2021.
pub const LATE_PRELUDE: &[&str] = &["FromIterator", "TryFrom", "TryInto"];

/// Types and functions that programs often import. Every trait is taken as familiar, too.
const FAMILIAR: &[(&str, &[&str])] = &[
    ("cmp", &["Ordering", "Reverse", "min", "max"]),
    ("convert", &["Infallible"]),
    ("hint", &["black_box", "unreachable_unchecked"]),
    ("mem", &["swap", "replace", "take", "transmute", "ManuallyDrop", "MaybeUninit"]),
    ("array", &["from_fn"]),
    ("iter", &["once", "repeat", "repeat_n", "repeat_with", "successors", "zip", "Peekable"]),
    (
        "num",
        &[
            "Wrapping",
            "Saturating",
            "NonZero",
            "NonZeroU8",
            "NonZeroU16",
            "NonZeroU32",
            "NonZeroU64",
            "NonZeroUsize",
            "NonZeroI8",
            "NonZeroI16",
            "NonZeroI32",
            "NonZeroI64",
            "NonZeroIsize",
            "ParseIntError",
            "TryFromIntError",
        ],
    ),
    ("ops", &["Range", "RangeInclusive", "RangeFrom", "RangeTo", "RangeFull", "ControlFlow"]),
    ("marker", &["PhantomData"]),
    ("math", &["Rounding"]),
    ("half", &["f16", "bf16"]),
    ("view", &["View", "ViewMut"]),
    ("atomic_float", &["AtomicBf16", "AtomicF16", "AtomicF32", "AtomicF64"]),
    (
        ATOMIC,
        &[
            "AtomicU32",
            "AtomicI32",
            "AtomicU64",
            "AtomicI64",
            "AtomicUsize",
            "AtomicIsize",
            "fence",
        ],
    ),
];

const ATOMIC: &str = "sync::atomic";

/// The variants of the atomics' `Ordering`, which tell it from `cmp`'s.
const MEMORY_ORDERINGS: &[&str] = &["Relaxed", "Release", "Acquire", "AcqRel", "SeqCst"];

const HEAP: &[&str] = &["Vec", "String", "Box", "ToString", "ToOwned"];

/// The library's modules that are `kernel_runtime`'s and not `core`'s.
const OURS: &[&str] = &["fast", "grid", "group", "loops", "math", "subgroup", "target"];

/// What `kernel_runtime`'s prelude has besides those.
const OUR_PRELUDE: &[&str] = &[
    "AtomicBf16",
    "AtomicF16",
    "AtomicF32",
    "AtomicF64",
    "Backend",
    "Buffer",
    "Device",
    "Float",
    "View",
    "ViewMut",
    "device",
    "kernel",
];

/// The library's modules for the crates of those names, each of which is there only with its feature.
const OPTIONAL: &[&str] = &["glam", "num_complex"];

/// The modules of glam's whose items are in its root too.
const GLAM_PARTS: &[&str] = &["bool", "f32", "f64", "i32", "prelude", "swizzles", "u32"];

/// The library's modules whose items are reached by their paths or their macros, and never guessed.
const EXPORTED: &[&str] = &["bounds", "image", "matrix", "packed"];

/// The library's modules that users cannot name.
const PRIVATE: &[&str] = &[
    "atomic_float",
    "bounds",
    "copies",
    "double",
    "image",
    "intrinsics",
    "matrix",
    "packed",
    "reduction",
    "single",
    "view",
    "wide",
];

fn module_of(table: &[(&'static str, &[&str])], name: &str) -> Option<&'static str> {
    table.iter().find(|row| row.1.contains(&name)).map(|row| row.0)
}

/// Whether a trait's methods can be called without importing it.
pub fn in_prelude(trait_name: &str) -> bool {
    module_of(PRELUDE, trait_name).is_some()
}

/// Whether the standard prelude has a name.
pub fn is_prelude_name(name: &str) -> bool {
    in_prelude(name) || HEAP.contains(&name) || prelude_variant(name).is_some()
}

/// Whether the library stands for a crate of this name.
pub fn is_library_crate(name: &str) -> bool {
    matches!(name, "core" | "std" | "half" | "kernel_runtime") || OPTIONAL.contains(&name)
}

/// The optional crate that one of the library's modules stands for, or for a part of.
pub fn optional_crate(module: &str) -> Option<&'static str> {
    OPTIONAL.iter().copied().find(|name| module.starts_with(name))
}

/// The item of `core` or `std` that an import names.
pub fn standard_item(import: &Path) -> Option<EntryId> {
    let is_standard = matches!(import.name(0), "core" | "std");
    match builtin(import, Position::Type, true).filter(|_| is_standard)?.meaning {
        Meaning::Item(entry, used) if used == import.segments.len() => Some(entry),
        _ => None,
    }
}

/// Whether `kernel_runtime`'s prelude has a module of this name.
pub fn is_prelude_module(name: &str) -> bool {
    OURS.contains(&name)
}

/// The real module that one of the library's stands for.
pub fn path_for_rustc(module: &str) -> String {
    match module {
        "half" => "::kernel_runtime::__private::half".into(),
        "atomic_float" | "view" => "::kernel_runtime::prelude".into(),
        "image" | "matrix" | "packed" => format!("::kernel_runtime::{module}"),
        _ if optional_crate(module).is_some() => format!("::kernel_runtime::{module}"),
        _ if OURS.contains(&module) => format!("::kernel_runtime::prelude::{module}"),
        _ => format!("::core::{module}"),
    }
}

/// The real item that one of the library's stands for, if users can name it.
pub fn public_path(module: &str, name: &str) -> Option<String> {
    let entry = library().entry(library().item(module, name)?);
    let is_passed_on = entry.kind == Kind::Type
        && (EXPORTED.contains(&module) || module_of(FAMILIAR, name) == Some(module));
    (entry.public && (is_passed_on || !PRIVATE.contains(&module)))
        .then(|| format!("{}::{name}", path_for_rustc(module)))
}

/// Whether a name is that of a constant of the built-in numbers, and not of a trait's.
pub fn is_own_constant(ty: &str, name: &str) -> bool {
    let mut owners = library().owners_of(name).map(|id| library().entry(id));
    let is_float = matches!(ty, "f32" | "f64");
    (is_float || matches!(name, "MIN" | "MAX" | "BITS"))
        && name.starts_with(char::is_uppercase)
        && owners.any(|it| {
            it.kind == Kind::Impl && it.members.iter().any(|it| it.name == name && it.public)
        })
}

/// Whether a type has inherent members, of which the library may lack some.
pub fn has_own_members(name: &str) -> bool {
    library().impls_of("").any(|id| {
        let entry = library().entry(id);
        matches!(entry.target, [Target::Named(target)] if *target == name)
            && entry.members.iter().any(|it| it.public)
    })
}

/// Follows a path from its segment `at`, starting in `module`.
pub fn descend(mut module: String, path: &Path, mut at: usize, private: bool) -> Meaning {
    while at < path.segments.len() {
        let name = path.name(at);
        let inner = if module.is_empty() { name.to_owned() } else { format!("{module}::{name}") };
        if library().is_module(&inner) && (private || !PRIVATE.contains(&&*inner)) {
            module = inner;
            at += 1;
            continue;
        }
        // The calls that `#[kernel]` writes for its options name an intrinsic by any module's path.
        let option = || library().item("intrinsics", name).filter(|_| name.starts_with("__"));
        return match library().item(&module, name).or_else(option) {
            Some(entry) if private || library().entry(entry).public => Meaning::Item(entry, at + 1),
            _ => Meaning::Missing,
        };
    }
    Meaning::Module(module)
}

/// The enum of a variant in the prelude.
pub fn prelude_variant(name: &str) -> Option<EntryId> {
    match name {
        "Some" | "None" => library().item("option", "Option"),
        "Ok" | "Err" => library().item("result", "Result"),
        _ => None,
    }
}

/// A path that starts with a built-in type, which may share its name with a module.
pub fn primitive(path: &Path) -> Option<Meaning> {
    let head = Head::named(path.name(0))?;
    Some(if path.name(1) == "consts" {
        descend(String::new(), path, 0, false)
    } else {
        Meaning::Primitive(head)
    })
}

/// The built-in type in a path of the standard library, and how many segments lead to it. After
/// `use std::f32`, what that module lacks is still the type's.
pub fn primitive_behind(path: &Path) -> Option<(Head, usize)> {
    let at = 1 + usize::from(path.name(1) == "primitive");
    let head = Head::named(path.name(at)).filter(|_| matches!(path.name(0), "core" | "std"))?;
    Some((head, at + 1))
}

/// What a user's path means, unless it is to be linked. `imported` says that the path comes from a
/// `use` in sight, so that its first segment is a module or a crate.
pub fn builtin(path: &Path, position: Position, imported: bool) -> Option<Builtin> {
    let certain = |meaning| Some(Builtin { meaning, assumed: None });
    let first = path.name(0);
    match first {
        "core" | "std" | "alloc" => return certain(descend(String::new(), path, 1, false)),
        "half" if path.segments.len() > 1 && matches!(path.name(1), "f16" | "bf16") => {
            return certain(descend("half".into(), path, 1, false));
        }
        // Programs have an `image` or a `Sampler` of their own, so these are never guessed.
        "kernel_runtime" if EXPORTED.contains(&path.name(1)) => {
            return certain(descend(path.name(1).into(), path, 2, false));
        }
        "kernel_runtime" if OPTIONAL.contains(&path.name(1)) => {
            return certain(in_optional(path, 1));
        }
        _ if OPTIONAL.contains(&first)
            && (path.segments.len() > 1 || imported)
            && library().is_module(first) =>
        {
            return certain(in_optional(path, 0));
        }
        "kernel_runtime" if library().item("bounds", path.name(1)).is_some() => {
            return certain(descend("bounds".into(), path, 1, false));
        }
        // These are ordinary device items.
        "kernel_runtime" if path.name(1) == "hopper" => return None,
        "kernel_runtime" => {
            let at = 1 + usize::from(path.name(1) == "prelude");
            let module = module_of(FAMILIAR, path.name(at));
            let module = module.filter(|it| matches!(*it, "half" | "atomic_float" | "view"));
            let module = module.unwrap_or(if path.name(at) == "Float" { "math" } else { "" });
            return certain(descend(module.into(), path, at, false));
        }
        _ if path.global => return None,
        _ => {}
    }
    if let Some(meaning) =
        primitive(path).filter(|_| position != Position::Value || path.segments.len() > 1)
    {
        return certain(meaning);
    }
    let assumed = |meaning, module: String| Some(Builtin { meaning, assumed: Some(module) });
    if let Some(entry) = prelude_variant(first).filter(|_| position.takes_variant()) {
        let entry_path =
            format!("::core::{}::{}", library().entry(entry).module, library().entry(entry).name);
        return assumed(Meaning::Variant(entry), entry_path);
    }
    if position == Position::Value && path.segments.len() == 1 && MEMORY_ORDERINGS.contains(&first)
    {
        let meaning = Meaning::Variant(library().item(ATOMIC, "Ordering")?);
        return assumed(meaning, format!("::core::{ATOMIC}::Ordering"));
    }
    if first == "Ordering" && MEMORY_ORDERINGS.contains(&path.name(1)) {
        return assumed(descend(ATOMIC.into(), path, 0, false), path_for_rustc(ATOMIC));
    }
    if first == "atomic" && path.segments.len() > 1 {
        let meaning = descend("sync".into(), path, 0, false);
        if !matches!(meaning, Meaning::Missing) {
            return assumed(meaning, path_for_rustc("sync"));
        }
    }
    if (path.segments.len() > 1 || imported) && library().is_module(first) {
        // A user's own `mod ops` is told apart by what is asked of it.
        let meaning = descend(String::new(), path, 0, false);
        if !matches!(meaning, Meaning::Missing) || (first == "fmt" && !imported) {
            let parent = if OURS.contains(&first) { "::kernel_runtime::prelude" } else { "::core" };
            return assumed(meaning, parent.into());
        }
    }
    if let Some(module) = module_of(PRELUDE, first).or_else(|| module_of(FAMILIAR, first)) {
        let meaning = descend(module.into(), path, 0, false);
        let is_function = matches!(meaning, Meaning::Item(entry, _) if library().entry(entry).kind == Kind::Value);
        return if is_function && path.segments.len() > 1 {
            None
        } else {
            assumed(meaning, path_for_rustc(module))
        };
    }
    if HEAP.contains(&first) {
        return certain(Meaning::Missing);
    }
    let constant = path.name(usize::from(first == "consts"));
    if position == Position::Value
        && constant == path.last().name
        && library().item("f64::consts", constant).is_some()
    {
        return certain(Meaning::FloatConstant);
    }
    let id = library().type_named(first)?;
    let entry = library().entry(id);
    let is_member = entry.members.iter().any(|member| member.name == path.name(1));
    // Programs often have a `Word` or an `Argument` of their own.
    let is_familiar = entry.public
        && !EXPORTED.contains(&entry.module)
        && (entry.module != "math" || first == "Float");
    if entry.kind == Kind::Trait && is_familiar && (position == Position::Trait || is_member) {
        return assumed(Meaning::Item(id, 1), path_for_rustc(entry.module));
    }
    None
}

/// Follows a path whose segment `at` is an optional crate.
fn in_optional(path: &Path, at: usize) -> Meaning {
    let is_part = path.name(at) == "glam"
        && GLAM_PARTS.contains(&path.name(at + 1))
        && path.segments.len() > at + 2;
    descend(path.name(at).into(), path, at + 1 + usize::from(is_part), false)
}

/// The item of an optional crate's that a bare name means if no device item has it. That is never guessed, since
/// programs have a `Vec3` or a `Complex` of their own.
pub fn last_resort(path: &Path) -> Option<EntryId> {
    let entry = OPTIONAL.iter().find_map(|module| library().item(module, path.name(0)))?;
    (library().entry(entry).public && path.item_len() == 1).then_some(entry)
}

/// Whether a glob import of a path outside the user's code brings in a name.
pub fn glob_provides(glob: &Path, name: &str) -> bool {
    let meaning = builtin(glob, Position::Type, true).map(|it| it.meaning);
    let Some(meaning) = meaning.or_else(|| Some(Meaning::Item(last_resort(glob)?, 1))) else {
        return false;
    };
    match meaning {
        // The prelude's names are known without it.
        Meaning::Module(module) if module.is_empty() => false,
        Meaning::Module(module) => {
            library().item(&module, name).is_some_and(|entry| library().entry(entry).public)
                || library().is_module(&format!("{module}::{name}"))
        }
        Meaning::Item(entry, _) => library().entry(entry).variants.contains(&name),
        _ => false,
    }
}

/// Whether a glob of a path into another crate imports a name, if the library can tell.
pub fn library_glob_provides(glob: &str, name: &str) -> Option<bool> {
    if glob == "kernel_runtime::prelude" {
        return Some(is_prelude_module(name) || OUR_PRELUDE.contains(&name));
    }
    let glob = Path::parse(&format!("::{glob}"), Span::call_site());
    glob_provides(&glob, name).then_some(true)
}

/// The library's traits that have a member, and that are in scope only if they are imported.
pub fn traits_to_import(member: &str) -> impl Iterator<Item = &'static str> {
    let owners = library().owners_of(member).map(|id| library().entry(id));
    let is_stable = |name| !matches!(name, "Try" | "FromResidual" | "SliceIndex");
    let has_value = move |it: &Entry| it.members.iter().any(|it| it.name == member && !it.is_type);
    owners
        .filter(move |it| {
            it.kind == Kind::Trait
                && it.public
                && !in_prelude(it.name)
                && is_stable(it.name)
                && has_value(it)
        })
        .map(|it| it.name)
}

/// Whether a path names a module of the standard library or of ours.
pub fn is_library_module(path: &Path) -> bool {
    builtin(path, Position::Type, true).is_some()
}
