//! An attribute's input, made safe to emit again and to pass through macros.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use kernel_compiler::front::limits;
use kernel_compiler::front::link::UnitId;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::Item;
use syn::visit_mut::VisitMut;

use crate::mend::{self, Mend};

/// What an item's tokens hold.
#[derive(Default)]
struct Survey {
    /// From a user's macro.
    fragment: bool,
    import: bool,
}

pub fn parse(tokens: TokenStream) -> syn::Result<Item> {
    let mut survey = Survey::default();
    survey.add(tokens.clone(), 0)?;
    let mut item = syn::parse2(if survey.fragment { mend::fragments(tokens) } else { tokens })?;
    if survey.fragment || survey.import {
        Mend.visit_item_mut(&mut item);
    }
    Ok(item)
}

impl Survey {
    fn add(&mut self, tokens: TokenStream, depth: usize) -> syn::Result<()> {
        for token in tokens {
            match token {
                TokenTree::Group(group) if depth == limits::BRACKETS => {
                    let message = format!(
                        "device code may nest brackets {} deep; move some of this into a function",
                        limits::BRACKETS
                    );
                    return Err(syn::Error::new(group.span_open(), message));
                }
                TokenTree::Group(group) => {
                    self.fragment |= group.delimiter() == Delimiter::None;
                    self.add(group.stream(), depth + 1)?;
                }
                TokenTree::Ident(ident) => self.import |= ident == "use",
                _ => {}
            }
        }
        Ok(())
    }
}

/// rustc's arguments.
pub fn arguments() -> &'static [String] {
    static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let expand =
            |argument: String| match argument.strip_prefix('@').map(std::fs::read_to_string) {
                Some(Ok(list)) => list.lines().map(String::from).collect(),
                _ => vec![argument],
            };
        std::env::args_os().map(|it| it.to_string_lossy().into_owned()).flat_map(expand).collect()
    });
    &ARGUMENTS
}

/// The values of one of rustc's options.
fn options(name: &str) -> impl Iterator<Item = &'static str> {
    let joined = arguments().iter().filter_map(move |it| it.strip_prefix(name)?.strip_prefix('='));
    arguments().windows(2).filter(move |pair| pair[0] == name).map(|pair| &*pair[1]).chain(joined)
}

/// The name of the crate being compiled.
pub fn crate_name() -> Option<&'static str> {
    options("--crate-name").next()
}

/// Whether a name is that of a crate that this one can use.
pub fn is_crate(name: &str) -> bool {
    static CRATES: LazyLock<Vec<&str>> = LazyLock::new(|| {
        let name = |option: &'static str| option.split('=').next()?.rsplit(':').next();
        options("--extern").filter_map(name).chain(["core", "std", "kernel_runtime"]).collect()
    });
    CRATES.contains(&name)
}

/// The edition of the crate being compiled.
pub fn edition() -> u32 {
    static EDITION: LazyLock<u32> =
        LazyLock::new(|| options("--edition").find_map(|it| it.parse().ok()).unwrap_or(2024));
    *EDITION
}

/// Whether rustc will stop before code generation, as under `cargo check`. Miri does so too, but runs the program.
pub fn is_check() -> bool {
    let kinds = || {
        options("--emit").flat_map(|kinds| kinds.split(',')).filter_map(|it| it.split('=').next())
    };
    std::env::var_os("MIRI_SYSROOT").is_none()
        && kinds().any(|kind| kind == "metadata")
        && kinds().all(|kind| matches!(kind, "metadata" | "dep-info"))
}

/// Whether rustc optimises for speed, without which a kernel's native code would be slower than the interpreter.
pub fn is_optimised() -> bool {
    let joined = arguments().iter().filter_map(|it| it.strip_prefix("-C"));
    let levels = options("-C").chain(joined).filter_map(|it| it.strip_prefix("opt-level="));
    matches!(levels.last(), Some("2" | "3"))
}

/// Whether an editor runs the macros. It needs only what they declare, and cannot follow a chain.
pub fn is_for_editor() -> bool {
    arguments().first().is_some_and(|program| program.contains("rust-analyzer"))
}

/// An id for the crate being compiled. Cargo gives each its own metadata.
pub fn crate_id() -> UnitId {
    static ID: LazyLock<UnitId> = LazyLock::new(|| {
        let mut hasher = DefaultHasher::new();
        let metadata = arguments().iter().map(String::as_str).filter(|it| it.contains("metadata="));
        options("--crate-name")
            .chain(options("--crate-type"))
            .chain(metadata)
            .for_each(|it| it.hash(&mut hasher));
        UnitId(hasher.finish())
    });
    *ID
}

/// The id of a package that something tells from the crate's others. It never reaches the compiled code.
pub fn id_of(distinction: impl Hash) -> UnitId {
    let mut hasher = DefaultHasher::new();
    (crate_id(), distinction).hash(&mut hasher);
    UnitId(hasher.finish()).package()
}

/// An id that nothing else has, in any crate. It stays the same while no other of this name is added before it.
pub fn fresh_id(name: &str) -> UnitId {
    static COUNTS: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());
    let mut counts = COUNTS.lock().unwrap_or_else(PoisonError::into_inner);
    id_of((name, *counts.entry(name.into()).and_modify(|count| *count += 1).or_default()))
}

/// Where to keep what the crate's next build can use again. A crate from a registry has no next build.
pub fn scratch_folder() -> Option<&'static str> {
    options("--out-dir").next().filter(|_| options("--cap-lints").next().is_none())
}

/// The files of the crates that bring these macros.
pub fn own_libraries() -> impl Iterator<Item = &'static str> {
    let externs = options("--extern").filter_map(|it| it.split_once('='));
    externs.filter(|(name, _)| matches!(*name, "kernel_runtime" | "kernel_macros")).map(|it| it.1)
}
