//! Reads glam's source, and lists what of its public API the library lacks.
//!
//! `confirm/tests.rs` checks the converse: that the library has nothing which glam lacks.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{env, fs};

use kernel_ir::Source;
use quote::{ToTokens, quote};
use syn::{Attribute, FnArg, ImplItem, Item, Signature, TraitItem, Type, Visibility};

use super::{Entry, Kind, Target, Text, library, names};
use crate::front::items::Program;
use crate::front::solve::Solver;
use crate::front::ty::{Head, Mutability, Predicate, Ty};

/// Parts of the names of all that is missing.
const EXPECTED: &[&str] = &[
    // These describe the host's instructions.
    "::USES_",
    "__m128",
    "32x4_t",
    // The fields that these lead to are the types' own in the library.
    "Deref for Vec",
    "DerefMut for Vec",
    "Deref for Quat",
    "DerefMut for Quat",
    "Deref for Mat2",
    "DerefMut for Mat2",
];

/// The features of glam's that `kernel-runtime` turns on.
const FEATURES: &[&str] = &["f64", "i32", "u32"];

fn program() -> Program<'static> {
    let nowhere = &|_| Source { file: String::new(), line: 1, column: 1 };
    Program::new(nowhere, crate::front::lower::evaluate)
}

/// The files that rustc read for the latest release of glam in the lock file, each with its path in `src`.
fn sources() -> Vec<(PathBuf, String)> {
    let lock = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../Cargo.lock")).unwrap();
    let (_, latest) = lock.rsplit_once("name = \"glam\"\nversion = \"").unwrap();
    let folder = format!("glam-{}/src/", latest.split('"').next().unwrap());
    let deps = fs::read_dir(env::current_exe().unwrap().parent().unwrap()).unwrap();
    let lists = deps.map(|file| file.unwrap().path()).filter(|path| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("glam-") && name.ends_with(".d")
    });
    let mut lists = lists.map(|path| fs::read_to_string(path).unwrap());
    let list =
        lists.find(|list| list.contains(&folder)).expect("Cargo keeps rustc's list of files");
    let files = list.lines().filter_map(|line| line.strip_suffix(".rs:"));
    let each = |file: &str| {
        let path = PathBuf::from(format!("{}.rs", file.replace("\\ ", " ")));
        Some((path, file.split_once(&folder)?.1.to_owned()))
    };
    files.filter_map(each).collect()
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn is_enabled(attributes: &[Attribute]) -> bool {
    let conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    let mut features = conditions.filter_map(|it| it.parse_args::<syn::MetaNameValue>().ok());
    features.all(|it| FEATURES.contains(&it.value.to_token_stream().to_string().trim_matches('"')))
}

fn text(tokens: impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace(' ', "").replace("crate::", "")
}

/// The types that a function takes and gives, in an impl for `owner`.
fn shape(signature: &Signature, owner: &str) -> String {
    let inputs = signature.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => &receiver.ty,
        FnArg::Typed(typed) => &typed.ty,
    });
    let output = &signature.output;
    text(quote!((#(#inputs),*) #output)).replace("Self", owner)
}

fn has_shape(own: Text, signature: &Signature, owner: &str) -> bool {
    let Text::Function { signature: own, .. } = own else { return false };
    shape(&syn::parse_str(own).unwrap(), owner) == shape(signature, owner)
}

/// The members of a name in a type's own impls, or in a trait.
fn members(owner: &str, name: &str) -> Vec<Text> {
    let is_owner = |entry: &&Entry| match entry.target {
        [Target::Named(target)] => *target == owner,
        _ => entry.name == owner,
    };
    let owners = library().owners_of(name).map(|id| library().entry(id)).filter(is_owner);
    let members = owners.flat_map(|entry| entry.members);
    members.filter(|it| it.name == name && it.public).map(|it| it.text).collect()
}

struct Comparison<'p> {
    program: &'p Program<'p>,
    compared: usize,
    missing: BTreeSet<String>,
}

impl Comparison<'_> {
    fn expect(&mut self, is_there: bool, what: String) {
        self.compared += 1;
        self.missing.extend((!is_there).then_some(what));
    }

    fn ty(&self, ty: &Type, own: &Type) -> Option<Ty> {
        Some(match ty {
            Type::Reference(it) => Ty::reference(Mutability::Shared, self.ty(&it.elem, own)?),
            Type::Tuple(it) => Ty::new(
                Head::Tuple,
                it.elems.iter().map(|it| self.ty(it, own)).collect::<Option<_>>()?,
            ),
            Type::Array(it) => {
                let len = Ty::leaf(Head::Const(text(&it.len).parse().ok()?));
                Ty::new(Head::Array, vec![self.ty(&it.elem, own)?, len])
            }
            _ if text(ty) == "Self" => self.ty(own, own)?,
            _ => Ty::leaf(match Head::named(&text(ty)) {
                Some(head) => head,
                None => Head::Adt(self.program.library_item("glam", &text(ty)).ok()?),
            }),
        })
    }

    fn implements(&self, own: &Type, path: &syn::Path) -> Option<bool> {
        let last = path.segments.last()?;
        let id = self.program.library_def(library().type_named(&last.ident.to_string())?).ok()?;
        let mut args = vec![self.ty(own, own)?; self.program.generics(id).ok()?.params.len()];
        if let syn::PathArguments::AngleBracketed(it) = &last.arguments {
            args[1] = self.ty(&syn::parse2(it.args.to_token_stream()).ok()?, own)?;
        }
        Solver::concrete(self.program).holds(Predicate::Holds(Ty::new(Head::Item(id), args))).ok()
    }

    fn expect_impl(&mut self, own: &Type, path: &syn::Path) {
        let name = text(path.segments.last().unwrap());
        if !matches!(&*name, "Sealed" | "Debug" | "Display") {
            let holds = self.implements(own, path) == Some(true);
            self.expect(holds, format!("{name} for {}", text(own)));
        }
    }

    fn expect_type(&mut self, name: &syn::Ident, attributes: &[Attribute]) {
        self.expect(library().item("glam", &name.to_string()).is_some(), name.to_string());
        for derive in attributes.iter().filter(|it| it.path().is_ident("derive")) {
            let each = |it: syn::meta::ParseNestedMeta| {
                self.expect_impl(&syn::parse_quote!(#name), &it.path);
                Ok(())
            };
            derive.parse_nested_meta(each).unwrap();
        }
    }

    fn expect_method(&mut self, owner: &str, signature: &Signature) {
        let own = members(owner, &signature.ident.to_string());
        let is_there = matches!(own[..], [own] if has_shape(own, signature, owner));
        self.expect(is_there, format!("{owner}::{}{}", signature.ident, shape(signature, owner)));
    }

    fn items(&mut self, module: &str, items: &[Item]) {
        for item in items {
            match item {
                Item::Mod(it)
                    if is_public(&it.vis)
                        && let Some((_, items)) = &it.content =>
                {
                    self.items(&format!("{module}::{}", it.ident), items)
                }
                Item::Fn(it) if is_public(&it.vis) => {
                    let own = library().item(module, &it.sig.ident.to_string());
                    let is_there =
                        own.is_some_and(|own| has_shape(library().entry(own).text, &it.sig, ""));
                    self.expect(is_there, format!("{module}::{}", it.sig.ident));
                }
                Item::Struct(it) if is_public(&it.vis) => self.expect_type(&it.ident, &it.attrs),
                Item::Enum(it) if is_public(&it.vis) => {
                    self.expect_type(&it.ident, &it.attrs);
                    let own = library().item(module, &it.ident.to_string()).unwrap();
                    let variants = it.variants.iter().map(|it| &it.ident);
                    let are_same = variants.eq(library().entry(own).variants);
                    self.expect(are_same, format!("the variants of {}", it.ident));
                }
                Item::Trait(it) if is_public(&it.vis) => {
                    for member in &it.items {
                        if let TraitItem::Fn(method) = member {
                            self.expect_method(&it.ident.to_string(), &method.sig);
                        }
                    }
                }
                Item::Impl(it) if is_enabled(&it.attrs) => match &it.trait_ {
                    Some((_, path, _)) => self.expect_impl(&it.self_ty, path),
                    None => {
                        it.items.iter().for_each(|member| self.member(&text(&it.self_ty), member))
                    }
                },
                _ => {}
            }
        }
    }

    fn member(&mut self, owner: &str, member: &ImplItem) {
        match member {
            ImplItem::Fn(it) if is_public(&it.vis) && is_enabled(&it.attrs) => {
                self.expect_method(owner, &it.sig)
            }
            ImplItem::Const(it) if is_public(&it.vis) => {
                let own = members(owner, &it.ident.to_string());
                self.expect(own.len() == 1, format!("{owner}::{}", it.ident));
            }
            _ => {}
        }
    }
}

#[test]
fn the_library_has_all_of_glam_but_a_short_list() {
    let program = program();
    let mut comparison = Comparison { program: &program, compared: 0, missing: BTreeSet::new() };
    for (path, file) in sources() {
        // The root has only imports, and the rest of these are private.
        let is_private = ["lib", "align16", "deref", "sse2", "neon"].contains(&&*file)
            || ["math", "features"].iter().any(|it| file.contains(it));
        if !is_private {
            let module =
                if file.contains("camera") { format!("glam/{file}") } else { "glam".into() };
            let items = syn::parse_file(&fs::read_to_string(path).unwrap()).unwrap().items;
            comparison.items(&module.replace('/', "::"), &items);
        }
    }
    let Comparison { compared, mut missing, .. } = comparison;
    assert!(compared > 5000, "only {compared} items");
    assert!(missing.contains("Vec3::USES_SSE2"));
    missing.retain(|name| !EXPECTED.iter().any(|part| name.contains(part)));
    assert!(missing.is_empty(), "the library lacks {missing:#?}");
}

/// A row of a repeat that no test happens to call must still make sense.
#[test]
fn each_body_for_an_optional_crate_has_types() {
    let (program, mut mistakes) = (program(), Vec::new());
    for (id, entry) in library().entries().filter(|it| names::optional_crate(it.1.module).is_some())
    {
        let owner = program.library_def(id).unwrap();
        let has_body = |text| !matches!(text, Text::Function { body: "", .. });
        let members = entry.members.iter().filter(|it| !it.is_type && has_body(it.text));
        let members = members
            .filter(|it| entry.kind == Kind::Impl || matches!(it.text, Text::Function { .. }));
        let members = members.map(|it| (it.name, program.member(owner, it.name).unwrap().unwrap()));
        for (name, id) in members.chain((entry.kind == Kind::Value).then_some(("", owner))) {
            if let Err(error) = program.body(id) {
                let (Text::Whole(header) | Text::Function { signature: header, .. }) = entry.text;
                mistakes.push(format!("{header} {name}: {}", error.message));
            }
        }
    }
    assert!(mistakes.is_empty(), "{mistakes:#?}");
}
