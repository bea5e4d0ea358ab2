//! The built-in attributes that change an item's meaning.

use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use super::name;
use crate::front::ty::{Head, IntTy};

/// The entries of each `#[attribute(..)]`. rustc reports those that are malformed.
fn entries(attrs: &[Attribute], attribute: &str) -> Vec<Meta> {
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

/// The names of the derived traits.
pub fn derives(attrs: &[Attribute]) -> Vec<String> {
    entries(attrs, "derive").iter().map(last_name).collect()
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
    /// `packed`.
    pub packed: bool,
    /// `align(..)`, or zero.
    pub align: u32,
    pub(crate) int: Option<IntTy>,
}

impl Repr {
    /// Reads an item's attributes.
    pub fn of(attrs: &[Attribute]) -> Repr {
        let mut repr = Repr::default();
        for meta in entries(attrs, "repr") {
            match (last_name(&meta).as_str(), &meta) {
                ("C" | "transparent", _) => repr.ordered = true,
                ("packed", _) => repr.packed = true,
                ("align", Meta::List(list)) => {
                    let align = list.parse_args::<syn::LitInt>().and_then(|lit| lit.base10_parse());
                    repr.align = repr.align.max(align.unwrap_or(0));
                }
                (other, _) => {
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
        self.ordered && !self.packed
    }
}
