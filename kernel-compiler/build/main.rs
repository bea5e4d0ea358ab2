//! Writes the kernel library's table of contents, as the static that `src/front/library` describes.
//!
//! Done in the macro, this would cost each of a user's builds more than the optimiser does.

mod cut;
#[allow(dead_code)]
#[path = "../src/front/library/lang.rs"]
mod lang;
mod repeat;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use cut::Piece;

/// The positions of entries, by some name.
type Index = BTreeMap<String, Vec<usize>>;

#[derive(Default)]
struct Contents {
    /// An expression for each.
    entries: Vec<String>,
    modules: Index,
    named: Index,
    impls: Index,
    owners: Index,
    intrinsics: Vec<String>,
    lang_items: Vec<lang::Lang>,
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=library");
    let mut contents = Contents::default();
    for path in sources(Path::new("library"))? {
        let module = path.file_stem().unwrap_or_default().to_string_lossy();
        if module == "glam" && !cfg!(feature = "glam") {
            continue;
        }
        let files = if path.is_dir() { sources(&path)? } else { vec![path.clone()] };
        for file in files {
            contents.add_module(&module, &fs::read_to_string(file)?, 0);
        }
    }
    for (module, text) in kernel_core::SOURCES {
        contents.add_module(module, text, 0);
    }
    for (item, module, name) in lang::ITEMS {
        let is_left_out = !contents.modules.contains_key(*module);
        assert!(is_left_out || contents.lang_items.contains(item), "no `{module}::{name}`");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo names the output directory"));
    let variants = contents.intrinsics.join(", ");
    let intrinsic =
        format!("#[derive(Clone, Copy, PartialEq)] pub enum Intrinsic {{ {variants} }}");
    fs::write(out.join("intrinsic.rs"), intrinsic)?;
    fs::write(out.join("library.rs"), contents.expression())
}

/// The Rust files and the directories in a directory, in order.
fn sources(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|it| it == "rs"));
    paths.sort();
    Ok(paths)
}

impl Contents {
    fn add_module(&mut self, module: &str, text: &str, indent: usize) {
        self.modules.entry(module.into()).or_default();
        for piece in cut::pieces(&text.replace("\r\n", "\n"), indent) {
            if let Some(copies) = repeat::copies(piece.text) {
                copies.iter().for_each(|copy| self.add_module(module, copy, indent));
                continue;
            }
            match cut::declaration(piece.line) {
                (_, "use", _) => {}
                (_, "const", "_") => self.add_module(module, piece.braced().1, indent + 4),
                (_, "mod", name) => {
                    self.add_module(&format!("{module}::{name}"), piece.braced().1, indent + 4);
                }
                _ => self.add_item(module, &piece, indent),
            }
        }
    }

    fn add_item(&mut self, module: &str, piece: &Piece, indent: usize) {
        let id = self.entries.len();
        let (public, keyword, name) = cut::declaration(piece.line);
        let (kind, (name, target)) = match keyword {
            "struct" | "enum" | "type" => ("Type", (name, Vec::new())),
            "trait" => ("Trait", (name, Vec::new())),
            "impl" => ("Impl", cut::impl_header(piece.braced().0)),
            _ => ("Value", (name, Vec::new())),
        };
        let index = if kind == "Impl" { &mut self.impls } else { &mut self.named };
        index.entry(name.into()).or_default().push(id);
        let body = if let "Trait" | "Impl" = kind { piece.braced().1 } else { "" };
        let mut members = String::new();
        for member in cut::pieces(body, indent + 4) {
            let (public, keyword, member_name) = cut::declaration(member.line);
            if kind == "Trait" || name.is_empty() {
                self.owners.entry(member_name.into()).or_default().push(id);
            }
            let (is_type, public) = (keyword == "type", public || !name.is_empty());
            let _ = writeln!(
                members,
                "Member {{ name: {member_name:?}, is_type: {is_type}, public: {public}, text: {} }},",
                text(&member)
            );
        }
        let target: String = target.iter().map(|part| format!("Target::{part},")).collect();
        let is_it = |row: &&(_, &str, &str)| kind != "Impl" && (row.1, row.2) == (module, name);
        let lang = lang::ITEMS.iter().find(is_it).map(|row| row.0);
        self.lang_items.extend(lang);
        let lang = lang.map_or("None".into(), |lang| format!("Some(Lang::{lang:?})"));
        let intrinsic = (module == "intrinsics").then(|| camel_case(name));
        self.intrinsics.extend(intrinsic.clone());
        let intrinsic = intrinsic.map_or("None".into(), |it| format!("Some(Intrinsic::{it})"));
        self.entries.push(format!(
            "Entry {{ module: {module:?}, kind: Kind::{kind}, name: {name:?}, target: &[{target}], \
             public: {public}, lang: {lang}, intrinsic: {intrinsic}, text: {}, members: &[{members}] }}",
            text(piece)
        ));
    }

    fn expression(&self) -> String {
        let index = |index: &Index| -> String {
            index.iter().map(|(name, ids)| format!("({name:?}, &{ids:?}),\n")).collect()
        };
        let [modules, named, impls, owners] =
            [&self.modules, &self.named, &self.impls, &self.owners].map(index);
        format!(
            "Library {{ entries: &[{}], modules: &[{modules}], named: &[{named}], impls: &[{impls}], \
             owners: &[{owners}] }}",
            self.entries.join(",\n")
        )
    }
}

fn camel_case(name: &str) -> String {
    let words = name.split('_').filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

/// An expression for a piece's `Text`.
fn text(piece: &Piece) -> String {
    match cut::declaration(piece.line).1 {
        "fn" => {
            let (signature, body) = piece.function();
            let attributes = &piece.text[..piece.text.len() - piece.line.len()];
            let never_inline = attributes.contains("#[inline(never)]");
            format!(
                "Text::Function {{ signature: {signature:?}, body: {body:?}, never_inline: {never_inline} }}"
            )
        }
        "trait" | "impl" => format!("Text::Whole({:?})", format!("{}{{}}", piece.braced().0)),
        _ => format!("Text::Whole({:?})", piece.text),
    }
}
