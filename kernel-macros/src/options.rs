//! The arguments of `#[kernel(..)]`.

use kernel_compiler::front;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Expr, Stmt};

/// What the author has chosen.
#[derive(Default)]
pub struct Options {
    pub front: front::Options,
    pub group: Option<Expr>,
    subgroup: Option<Expr>,
}

impl Options {
    /// Gives what could be understood, and the first mistake.
    pub fn parse(args: TokenStream) -> (Options, syn::Result<()>) {
        let mut options = Options::default();
        let parser = syn::meta::parser(|meta| {
            if meta.path.is_ident("fast_math") {
                options.front.fast_math = true;
                return Ok(());
            }
            let place = match () {
                _ if meta.path.is_ident("group") => &mut options.group,
                _ if meta.path.is_ident("subgroup") => &mut options.subgroup,
                _ => return Err(meta.error("`#[kernel]` has no such argument; it takes `group = ..`, `subgroup = ..` and `fast_math`")),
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
        calls.into_iter().filter_map(|(function, value)| {
            let span = value.as_ref()?.span();
            let function = syn::Ident::new(function, span);
            syn::parse2(quote_spanned!(span=> ::kernel_runtime::group::#function(#value);)).ok()
        })
    }
}
