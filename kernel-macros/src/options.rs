//! Reads the arguments of `#[kernel(..)]`.

use kernel_compiler::front::{Options, Reducer};
use kernel_ir::Target;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::{Expr, Type};

use crate::instance;

/// What the author has chosen.
#[derive(Default)]
pub struct Arguments {
    pub options: Options,
    pub instances: Option<instance::List>,
    /// The value of `reduce`, as it is written.
    pub reduce: Option<Expr>,
}

impl Arguments {
    /// Gives what could be understood, and the first mistake.
    pub fn parse(args: TokenStream) -> (Arguments, syn::Result<()>) {
        let mut arguments = Arguments::default();
        let outcome = syn::meta::parser(|meta| arguments.add(&meta)).parse2(args);
        let outcome = outcome.and_then(|()| match (&arguments.options.group, &arguments.options.subgroup) {
            (None, Some(size)) => Err(syn::Error::new_spanned(
                size,
                "only a group kernel has subgroups; add `group = 256`, and launch it with `launch_groups`",
            )),
            _ => Ok(()),
        });
        let reducer = arguments.reduce.as_ref().map(reducer).transpose();
        let understood = reducer.map(|reducer| arguments.options.reduce = reducer);
        (arguments, understood.and(outcome))
    }

    fn add(&mut self, meta: &ParseNestedMeta) -> syn::Result<()> {
        let set = |place: &mut Option<Expr>| match place.replace(meta.value()?.parse()?) {
            Some(_) => Err(meta.error("this is given twice")),
            None => Ok(()),
        };
        match meta.path.get_ident().map(ToString::to_string).as_deref() {
            Some("group") => set(&mut self.options.group)?,
            Some("subgroup") => set(&mut self.options.subgroup)?,
            Some("reduce") => set(&mut self.reduce)?,
            Some("target") => self.options.target = Some(target(&meta.value()?.parse()?)?),
            Some("fast_math") => self.options.fast_math = true,
            Some("instances") => {
                let list;
                syn::parenthesized!(list in meta.input);
                self.instances = Some(list.parse()?);
            }
            _ => return Err(meta.error("`#[kernel]` has no such argument; it takes `group = ..`, `subgroup = ..`, `reduce = ..`, `target = ..`, `instances(..)` and `fast_math`")),
        }
        Ok(())
    }
}

/// Code that has rustc check the values, and see that the items in them are used.
pub fn for_rustc(options: &Options, returns: &Type) -> TokenStream {
    let values = options.group.iter().chain(&options.subgroup);
    let reduce = match &options.reduce {
        Some(Reducer::With(op)) => Some(quote_spanned! {op.span()=>
            ::kernel_runtime::__private::Reducer::of(#op).reduces::<#returns>();
        }),
        _ => None,
    };
    quote!(#(let _ = const { #values };)* #reduce)
}

fn target(name: &syn::Ident) -> syn::Result<Target> {
    Target::from_name(&name.to_string()).ok_or_else(|| {
        let known = Vec::from_iter(Target::ALL.iter().map(|target| format!("`{}`", target.name())));
        syn::Error::new(name.span(), format!("the targets are {}", known.join(", ")))
    })
}

fn reducer(expr: &Expr) -> syn::Result<Reducer> {
    match expr {
        // A user's macro puts invisible brackets around its fragments.
        Expr::Group(group) => reducer(&group.expr),
        Expr::Path(op) if ["sum", "min", "max"].iter().any(|name| op.path.is_ident(name)) => {
            Ok(Reducer::BuiltIn(op.path.segments[0].ident.clone()))
        }
        Expr::Path(op) => Ok(Reducer::With(op.clone())),
        _ => Err(syn::Error::new_spanned(
            expr,
            "`reduce` takes `sum`, `min`, `max` or the name of a `#[device]` function",
        )),
    }
}
