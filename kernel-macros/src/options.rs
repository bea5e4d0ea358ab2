//! The arguments of `#[kernel(..)]`.

use kernel_ir::Target;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Expr, Stmt, Type, parse_quote, parse_quote_spanned};

use crate::instance;

/// What the author has chosen.
#[derive(Default)]
pub struct Options {
    fast_math: bool,
    pub instances: Option<instance::List>,
    pub group: Option<Expr>,
    subgroup: Option<Expr>,
    pub reduce: Option<Expr>,
    target: Option<Target>,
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
            if meta.path.is_ident("target") {
                let name: syn::Ident = meta.value()?.parse()?;
                options.target = Target::from_name(&name.to_string());
                let known = Target::ALL.iter().map(|target| format!("`{}`", target.name()));
                let message = format!("the targets are {}", known.collect::<Vec<_>>().join(", "));
                return options
                    .target
                    .map(drop)
                    .ok_or_else(|| syn::Error::new(name.span(), message));
            }
            let place = match () {
                _ if meta.path.is_ident("group") => &mut options.group,
                _ if meta.path.is_ident("subgroup") => &mut options.subgroup,
                _ if meta.path.is_ident("reduce") => &mut options.reduce,
                _ => return Err(meta.error("`#[kernel]` has no such argument; it takes `group = ..`, `subgroup = ..`, `reduce = ..`, `target = ..`, `instances(..)` and `fast_math`")),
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
        if let Some(other) = options.reduce.take_if(|reduce| !matches!(bare(reduce), Expr::Path(_)))
        {
            let message =
                "`reduce` takes `sum`, `min`, `max` or the name of a `#[device]` function";
            return (options, Err(syn::Error::new_spanned(other, message)));
        }
        (options, outcome)
    }

    /// Code that has rustc check the values, and see that the items in them are used.
    pub fn for_rustc(&self, returns: &Type) -> TokenStream {
        let values = self.group.iter().chain(&self.subgroup);
        let reduce = self.reduce.iter().filter(|op| built_in(op).is_none()).map(|op| {
quote_spanned!(op.span()=> ::kernel_runtime::__private::Reducer::of(#op).reduces::<#returns>();)
        });
        quote!(#(let _ = const { #values };)* #(#reduce)*)
    }

    /// The calls that tell our compiler, which start the body that it sees. Being code, they are
    /// linked and evaluated like any other.
    pub fn for_compiler(&self, returns: &Type) -> impl Iterator<Item = Stmt> + use<'_> {
        let reduce = self.reduce.as_ref().map(|op| match (built_in(op), bare(op)) {
            (None, Expr::Path(function)) => {
                let has_arguments = function.path.segments.last().is_some_and(|last| !last.arguments.is_none());
                parse_quote_spanned!(op.span()=> ::core::hint::__reduce_with::<#returns, _, _>(#op, #has_arguments);)
            }
            (name, _) => parse_quote!(::core::hint::__reduce_by(#name);),
        });
        let calls = [("__declare_group", &self.group), ("__demand_subgroup", &self.subgroup)];
        let fast_math = self.fast_math.then(|| parse_quote!(::core::hint::__fast_math();));
        let target = self.target.map(Target::name);
        let target = target.map(|name| parse_quote!(::kernel_runtime::target::__require(#name);));
        target.into_iter().chain(fast_math).chain(reduce).chain(calls.into_iter().filter_map(
            |(function, value)| {
                let span = value.as_ref()?.span();
                let function = syn::Ident::new(function, span);
                syn::parse2(quote_spanned!(span=> ::kernel_runtime::group::#function(#value);)).ok()
            },
        ))
    }
}

/// An expression without the invisible brackets that a user's macro puts around it.
fn bare(expr: &Expr) -> &Expr {
    if let Expr::Group(group) = expr { bare(&group.expr) } else { expr }
}

/// The name of an operator that needs no function.
fn built_in(op: &Expr) -> Option<&'static str> {
    let Expr::Path(op) = bare(op) else { return None };
    ["sum", "min", "max"].into_iter().find(|name| op.path.is_ident(name))
}
