//! The macro by which a crate tells others of its device traits. A glob brings a trait into scope without naming it, and
//! only a crate's own files can be read.

use kernel_compiler::front::link::UnitId;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};

use super::chain;
use super::question::Question;
use super::walk::Package;
use super::wire::Wire;
use crate::source;

fn macro_name(krate: &str) -> Ident {
    format_ident!("__device_traits_of_{krate}")
}

/// Defines it from each member of a trait, and that trait's package. `span` is that of one of the user's tokens.
pub fn define(span: proc_macro2::Span, members: &[(&str, UnitId)]) -> Option<TokenStream> {
    let (krate, root) = (source::crate_id(), quote_spanned!(span=> $crate));
    let entries = members.iter().map(|&(member, id)| (member.to_owned(), Package { id, krate, root: root.clone() }));
    let rule = chain::rule(quote!($key:tt), quote!($key), Vec::from_iter(entries).write().into());
    let name = macro_name(source::crate_name()?);
    Some(quote! {
        #[macro_export]
        #[doc(hidden)]
        #[allow(non_local_definitions)]
        macro_rules! #name { #rule }
    })
}

pub fn question(krate: &str) -> Question {
    let root = format_ident!("r#{krate}");
    Question { globs: vec![quote!(::#root)], prefix: TokenStream::new(), name: macro_name(krate) }
}

pub fn read(answer: TokenTree) -> Vec<(String, Package)> {
    Vec::read(answer).unwrap_or_default()
}
