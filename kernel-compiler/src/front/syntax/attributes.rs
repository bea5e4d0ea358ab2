//! The built-in attributes that change an item's meaning.

use kernel_ir::Primitive;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Attribute, Meta, Token};

use super::name;
use super::scope::Path;
use crate::front::ty::{Head, IntTy};

/// The entries of each `#[attribute(..)]`. rustc reports those that are malformed.
pub fn entries(attrs: &[Attribute], attribute: &str) -> Vec<Meta> {
    let lists = attrs.iter().filter(|attr| attr.path().is_ident(attribute));
    lists
        .filter_map(|attr| {
            attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).ok()
        })
        .flatten()
        .collect()
}

fn last_name(meta: &Meta) -> String {
    meta.path().segments.last().map(|segment| name(&segment.ident)).unwrap_or_default()
}

/// The paths of the derives that may be standard. Another crate's macro may write anything, so its path is passed over.
pub fn derive_paths(attrs: &[Attribute]) -> Vec<Path> {
    const MODULES: [&str; 8] = ["core", "std", "clone", "cmp", "default", "fmt", "hash", "marker"];
    const NAMES: [&str; 9] =
        ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];
    let paths = entries(attrs, "derive").into_iter().map(|it| Path::new(it.path(), usize::MAX));
    let is_standard = |path: &Path| {
        (path.segments.len() == 1 || MODULES.contains(&path.name(0)))
            && NAMES.contains(&&*path.last().name)
    };
    paths.filter(is_standard).collect()
}

/// The names of those.
pub fn derives(attrs: &[Attribute]) -> Vec<String> {
    derive_paths(attrs).iter().map(|path| path.last().name.clone()).collect()
}

/// Whether a derive may be another crate's, which may write anything.
pub fn has_foreign_derive(attrs: &[Attribute]) -> bool {
    derive_paths(attrs).len() < entries(attrs, "derive").len()
}

/// Whether a derived `Clone` knows of a derived `Copy`, as it does unless that is in a later attribute.
pub fn clone_copies(attrs: &[Attribute]) -> bool {
    let position = |name: &str| {
        attrs.chunks(1).position(|attr| derives(attr).iter().any(|derived| derived == name))
    };
    position("Copy").is_some_and(|copy| Some(copy) <= position("Clone"))
}

/// Why a kernel cannot use an item that [`has_macro`].
pub const UNSEEN_MACRO: &str = "an attribute macro may change this item, and kernels cannot see how; \
     put that attribute above the item's own `#[device]`, so that it runs first";

/// Whether an attribute is built in, and leaves its item as it is.
pub fn is_inert_attribute(name: &str) -> bool {
    const INERT: &[&str] = &[
        "allow",
        "automatically_derived",
        "cfg",
        "cold",
        "deny",
        "deprecated",
        "doc",
        "expect",
        "export_name",
        "forbid",
        "inline",
        "link_section",
        "macro_use",
        "must_use",
        "no_implicit_prelude",
        "no_mangle",
        "non_exhaustive",
        "path",
        "repr",
        "target_feature",
        "track_caller",
        "unsafe",
        "used",
        "warn",
    ];
    INERT.contains(&name)
}

/// Whether an attribute may be a macro, which has yet to run.
pub fn has_macro(attrs: &[Attribute]) -> bool {
    attrs.iter().filter(|attr| is_unknown(attr)).count() > helpers(attrs).count()
}

/// The attributes that are taken for a derive's helpers: the bare ones below it. rustc confirms that.
pub fn helpers(attrs: &[Attribute]) -> impl Iterator<Item = &syn::Ident> {
    let below = attrs.iter().skip_while(|attr| !attr.path().is_ident("derive"));
    below.filter(|attr| is_unknown(attr)).filter_map(|attr| attr.path().get_ident())
}

fn is_unknown(attr: &Attribute) -> bool {
    const TOOLS: &[&str] =
        &["clippy", "diagnostic", "kernel_runtime", "miri", "rust_analyzer", "rustfmt"];
    match attr.path().get_ident().map(name).as_deref() {
        Some("derive" | "device" | "kernel") => false,
        Some(name) => !is_inert_attribute(name),
        None => !TOOLS.iter().any(|tool| attr.path().segments[0].ident == tool),
    }
}

/// An `allow` for each `allow` or `expect` on an item or a member of it.
pub fn allowed_lints(item: &syn::Item) -> Vec<Attribute> {
    struct Finder(Vec<Attribute>);

    impl Visit<'_> for Finder {
        fn visit_block(&mut self, _: &syn::Block) {}

        fn visit_attribute(&mut self, attribute: &Attribute) {
            if let Meta::List(syn::MetaList { path, tokens, .. }) = &attribute.meta
                && (path.is_ident("allow") || path.is_ident("expect"))
            {
                self.0.push(syn::parse_quote!(#[allow(#tokens)]));
            }
        }
    }

    let mut finder = Finder(Vec::new());
    finder.visit_item(item);
    finder.0
}

/// Whether there is an `#[inline(never)]`.
pub fn never_inline(attrs: &[Attribute]) -> bool {
    entries(attrs, "inline").iter().any(|meta| meta.path().is_ident("never"))
}

/// Whether there is a `#[track_caller]`.
pub fn tracks_caller(attrs: &[Attribute]) -> bool {
    attrs.iter().any(|attr| attr.path().is_ident("track_caller"))
}

/// What `#[repr(..)]` says.
#[derive(Clone, Copy, Default)]
pub struct Repr {
    /// `C` or `transparent`: the fields lie in order.
    pub ordered: bool,
    /// `transparent`.
    pub transparent: bool,
    /// The most alignment that `packed` leaves a field, or zero.
    pub packed: u32,
    /// `align(..)`, or zero.
    pub align: u32,
    pub(crate) int: Option<IntTy>,
}

impl Repr {
    /// Reads an item's attributes.
    pub fn of(attrs: &[Attribute]) -> Repr {
        let mut repr = Repr::default();
        for meta in entries(attrs, "repr") {
            let number =
                || meta.require_list().ok()?.parse_args::<syn::LitInt>().ok()?.base10_parse().ok();
            match last_name(&meta).as_str() {
                "C" => repr.ordered = true,
                "transparent" => (repr.ordered, repr.transparent) = (true, true),
                "packed" => repr.packed = number().unwrap_or(1),
                "align" => repr.align = repr.align.max(number().unwrap_or(0)),
                other => {
                    if let Some(Head::Int(int)) = Head::named(other) {
                        repr.int = Some(int);
                    }
                }
            }
        }
        repr
    }

    /// The name of the integer that holds an enum's tag as an element, if this lets the enum be one.
    pub fn tag(self) -> Option<&'static str> {
        self.tag_type().map(Primitive::name)
    }

    pub(crate) fn tag_type(self) -> Option<Primitive> {
        match self.int {
            Some(int) => Head::Int(int).primitive(),
            None => (self.ordered && !self.transparent).then_some(Primitive::I32),
        }
    }

    /// Whether an enum's discriminants are written as that integer, and not as `isize`.
    pub fn names_tag(self) -> bool {
        self.int.is_some()
    }

    /// Whether a struct with this representation is an element if its fields are.
    pub fn suits_element(self) -> bool {
        self.ordered && self.packed == 0
    }
}
