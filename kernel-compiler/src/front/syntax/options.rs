//! The calls by which `#[kernel]` tells our compiler its options.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Expr;

const CALLS: [&str; 7] = [
    "__declare_group",
    "__demand_subgroup",
    "__fast_math",
    "__reduce_by",
    "__reduce_with",
    "__require",
    "__spec",
];

/// Rust that has such a call's type and its constants, since rustc has none of these functions.
pub fn stand_in(call: &syn::ExprCall) -> Option<TokenStream> {
    let Expr::Path(syn::ExprPath { path, .. }) = &*call.func else { return None };
    let last = path
        .segments
        .last()
        .filter(|last| path.leading_colon.is_some() && CALLS.iter().any(|it| last.ident == it))?;
    let (ty, args) =
        (&last.arguments, call.args.iter().filter(|arg| !matches!(arg, Expr::Path(_))));
    Some(match last.ident == "__spec" {
        true => quote!(::core::convert::identity #ty(({ #(#args);* }))),
        false => quote!((#(#args,)*)),
    })
}
