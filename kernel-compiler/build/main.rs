//! Writes the kernel library's table of contents, as the static that `src/front/library` describes.
//!
//! Done in the macro, this would cost each of a user's builds more than the optimiser does.

mod entry;
#[allow(dead_code)]
#[path = "../src/front/library/lang.rs"]
mod lang;
mod repeat;
mod swizzles;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use proc_macro2::TokenStream;
use syn::{Expr, Item, Stmt};

use self::entry::{Entry, Kind};

/// The positions of entries, by some name.
type Index = BTreeMap<String, Vec<usize>>;

#[derive(Default)]
struct Contents {
    entries: Vec<Entry>,
    modules: Index,
    named: Index,
    impls: Index,
    owners: Index,
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=library");
    let mut contents = Contents::default();
    for path in sources(Path::new("library"))? {
        let module = path.file_stem().unwrap_or_default().to_string_lossy();
        match &*module {
            "glam" if !cfg!(feature = "glam") => continue,
            "glam" => contents.add(&module, parse(&swizzles::source()).expect("it is Rust")),
            "num_complex" if !cfg!(feature = "num-complex") => continue,
            _ => {}
        }
        let files = if path.is_dir() { sources(&path)? } else { vec![path.clone()] };
        for file in files {
            let items = parse(&fs::read_to_string(&file)?);
            contents.add(&module, items.unwrap_or_else(|it| panic!("{}: {it}", file.display())));
        }
    }
    for (module, text) in kernel_core::SOURCES {
        contents.add(module, parse(text).expect("rustc has parsed it"));
    }
    let version = format!("const RUST_MINOR: u32 = {};", rust_minor()?);
    contents.add("str", parse(&version).expect("it is Rust"));
    for &(item, module, name) in lang::ITEMS {
        let is_there = contents.entries.iter().any(|entry| entry.lang() == Some(item));
        assert!(is_there || !contents.modules.contains_key(module), "no `{module}::{name}`");
    }

    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo names the output directory"));
    let variants = Vec::from_iter(contents.entries.iter().filter_map(Entry::intrinsic)).join(", ");
    let intrinsic =
        format!("#[derive(Clone, Copy, PartialEq)] pub enum Intrinsic {{ {variants} }}");
    fs::write(out.join("intrinsic.rs"), intrinsic)?;
    fs::write(out.join("library.rs"), contents.expression())
}

/// The 95 of Rust 1.95. A macro runs only in the compiler that built it, so this is the host code's too.
fn rust_minor() -> io::Result<u32> {
    let rustc = env::var_os("RUSTC").expect("Cargo names the compiler");
    let version = Command::new(rustc).arg("--version").output()?.stdout;
    let minor = String::from_utf8_lossy(&version).split('.').nth(1).and_then(|it| it.parse().ok());
    minor.ok_or_else(|| io::Error::other("`rustc --version` names no version"))
}

/// The Rust files and the directories in a directory, in order.
fn sources(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|it| it == "rs"));
    paths.sort();
    Ok(paths)
}

fn parse(text: &str) -> syn::Result<Vec<Item>> {
    let tokens = repeat::expand(&Vec::from_iter(text.parse::<TokenStream>()?))?;
    Ok(syn::parse2::<syn::File>(TokenStream::from_iter(tokens))?.items)
}

impl Contents {
    fn add(&mut self, module: &str, items: Vec<Item>) {
        self.modules.entry(module.into()).or_default();
        for item in items {
            match item {
                Item::Use(_) => {}
                Item::Mod(inner) => {
                    let items = inner.content.unwrap_or_default().1;
                    self.add(&format!("{module}::{}", inner.ident), items);
                }
                Item::Const(group) if group.ident == "_" => {
                    let Expr::Block(group) = *group.expr else { panic!("`const _` needs braces") };
                    let item = |stmt| if let Stmt::Item(item) = stmt { Some(item) } else { None };
                    self.add(module, group.block.stmts.into_iter().filter_map(item).collect());
                }
                item => self.add_entry(Entry::new(module, item)),
            }
        }
    }

    fn add_entry(&mut self, entry: Entry) {
        let id = self.entries.len();
        let index = if entry.kind == Kind::Impl { &mut self.impls } else { &mut self.named };
        index.entry(entry.name.clone()).or_default().push(id);
        if entry.kind == Kind::Trait || entry.name.is_empty() {
            for member in &entry.members {
                self.owners.entry(member.name.clone()).or_default().push(id);
            }
        }
        self.entries.push(entry);
    }

    fn expression(&self) -> String {
        let index = |index: &Index| -> String {
            index.iter().map(|(name, ids)| format!("({name:?}, &{ids:?}),\n")).collect()
        };
        let [modules, named, impls, owners] =
            [&self.modules, &self.named, &self.impls, &self.owners].map(index);
        let entries = String::from_iter(self.entries.iter().map(Entry::expression));
        format!(
            "Library {{ entries: &[{entries}], modules: &[{modules}], named: &[{named}], \
             impls: &[{impls}], owners: &[{owners}] }}"
        )
    }
}
