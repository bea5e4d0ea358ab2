//! The arguments of `#[kernel(..)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Expr, Stmt, parse_quote};

use crate::instance;

/// What the author has chosen.
#[derive(Default)]
pub struct Options {
    fast_math: bool,
    pub instances: Option<instance::List>,
    pub group: Option<Expr>,
    subgroup: Option<Expr>,
}

impl Options {
    /// Gives what could be understood, and the first mistake.
    pub fn parse(args: TokenStream) -> (Options, syn::Result<()>) {
        let mut options = Options::default();
        let parser = syn::meta::parser(|meta| {
            if meta.path.is_ident("fast_math") {
                options.fast_math = true;
                return Ok(());
            }
            if meta.path.is_ident("instances") {
                let list;
                syn::parenthesized!(list in meta.input);
                options.instances = Some(list.parse()?);
                return Ok(());
            }
            let place = match () {
                _ if meta.path.is_ident("group") => &mut options.group,
                _ if meta.path.is_ident("subgroup") => &mut options.subgroup,
                _ => return Err(meta.error("`#[kernel]` has no such argument; it takes `group = ..`, `subgroup = ..`, `instances(..)` and `fast_math`")),
            };
            match place.replace(meta.value()?.parse()?) {
                Some(_) => Err(meta.error("this is given twice")),
                None => Ok(()),
            }
        });
        let outcome = parser.parse2(args).and_then(|()| match (&options.group, &options.subgroup) {
            (None, Some(size)) => Err(syn::Error::new_spanned(
                size,
                "only a group kernel has subgroups; add `group = 256`, and launch it with `launch_groups`",
            )),
            _ => Ok(()),
        });
        (options, outcome)
    }

    /// Code that has rustc check the values, and see that the constants in them are used.
    pub fn for_rustc(&self) -> TokenStream {
        let values = self.group.iter().chain(&self.subgroup);
        quote!(#(let _ = const { #values };)*)
    }

    /// The calls that tell our compiler, which start the body that it sees. Being code, they are
    /// linked and evaluated like any other.
    pub fn for_compiler(&self) -> impl Iterator<Item = Stmt> {
        let calls = [("__declare_group", &self.group), ("__demand_subgroup", &self.subgroup)];
        let fast_math = self.fast_math.then(|| parse_quote!(::core::hint::__fast_math();));
        fast_math.into_iter().chain(calls.into_iter().filter_map(|(function, value)| {
            let span = value.as_ref()?.span();
            let function = syn::Ident::new(function, span);
            syn::parse2(quote_spanned!(span=> ::kernel_runtime::group::#function(#value);)).ok()
        }))
    }
}
