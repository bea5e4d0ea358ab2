//! The built-in attributes that change an item's meaning.

use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Attribute, Meta, Token};

use super::name;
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

/// The names of the derived traits. Another crate's macro may write anything, so its path is passed over.
pub fn derives(attrs: &[Attribute]) -> Vec<String> {
    const STANDARD: [&str; 8] = ["core", "std", "clone", "cmp", "default", "fmt", "hash", "marker"];
    let is_standard = |meta: &&Meta| {
        let segments = &meta.path().segments;
        segments.len() == 1 || STANDARD.iter().any(|first| segments[0].ident == first)
    };
    entries(attrs, "derive").iter().filter(is_standard).map(last_name).collect()
}

/// Whether a derive may be another crate's, which may write anything.
pub fn has_foreign_derive(attrs: &[Attribute]) -> bool {
    const STANDARD: [&str; 9] =
        ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd"];
    entries(attrs, "derive").iter().any(|meta| !STANDARD.contains(&&*last_name(meta)))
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
        "must_use",
        "no_implicit_prelude",
        "no_mangle",
        "non_exhaustive",
        "repr",
        "target_feature",
        "track_caller",
        "unsafe",
        "used",
        "warn",
    ];
    INERT.contains(&name)
}

/// Whether an attribute may be a macro, which has yet to run. After a derive, a bare one is taken for its helper.
pub fn has_macro(attrs: &[Attribute]) -> bool {
    const TOOLS: &[&str] =
        &["clippy", "diagnostic", "kernel_runtime", "miri", "rust_analyzer", "rustfmt"];
    let mut follows_derive = false;
    attrs.iter().any(|attr| {
        follows_derive |= attr.path().is_ident("derive");
        match attr.path().get_ident() {
            Some(ident) => {
                !follows_derive
                    && !is_inert_attribute(&name(ident))
                    && ident != "device"
                    && ident != "kernel"
            }
            None => !TOOLS.iter().any(|tool| attr.path().segments[0].ident == tool),
        }
    })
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

    /// Whether a struct with this representation is an element if its fields are.
    pub fn suits_element(self) -> bool {
        self.ordered && self.packed == 0
    }
}
