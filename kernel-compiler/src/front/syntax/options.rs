//! What the author of a kernel has chosen.
//!
//! An option's value is code, such as `group = W * 32`, which must be linked, checked and evaluated in the
//! kernel's scope. So the options travel as calls of intrinsics ahead of its body.

use kernel_ir::Target;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, Lit, LitStr, Stmt, Type, parse_quote, parse_quote_spanned};

/// The arguments of `#[kernel(..)]` that the compiler acts on.
#[derive(Default)]
pub struct Options {
    /// The threads of a group, if it is a group kernel.
    pub group: Option<Expr>,
    /// The subgroup size that it demands.
    pub subgroup: Option<Expr>,
    /// What combines its threads' return values.
    pub reduce: Option<Reducer>,
    /// The one target that it is written for.
    pub target: Option<Target>,
    /// Whether floats may take the hardware's quickest forms.
    pub fast_math: bool,
}

/// The value of `reduce`.
pub enum Reducer {
    /// `sum`, `min` or `max`.
    BuiltIn(Ident),
    /// A function of the author's.
    With(ExprPath),
}

impl Options {
    /// The statements that go before the body of a kernel that returns a type.
    pub fn statements(&self, returns: &Type) -> Vec<Stmt> {
        let target = self.target.map(Target::name);
        let target = target.map(|name| parse_quote!(::kernel_runtime::target::__require(#name);));
        let fast_math = self.fast_math.then(|| parse_quote!(::core::hint::__fast_math();));
        let reduce = self.reduce.as_ref().map(|reducer| reducer.statement(returns));
        let sizes = [("__declare_group", &self.group), ("__demand_subgroup", &self.subgroup)];
        let sizes = sizes.into_iter().filter_map(|(function, value)| {
            let span = value.as_ref()?.span();
            let function = Ident::new(function, span);
            syn::parse2(quote_spanned!(span=> ::kernel_runtime::group::#function(#value);)).ok()
        });
        target.into_iter().chain(fast_math).chain(reduce).chain(sizes).collect()
    }
}

impl Reducer {
    fn statement(&self, returns: &Type) -> Stmt {
        let name = match self {
            Reducer::BuiltIn(name) => LitStr::new(&name.to_string(), name.span()),
            Reducer::With(op) => {
                let has_arguments =
                    op.path.segments.last().is_some_and(|it| !it.arguments.is_none());
                return parse_quote_spanned! {op.span()=>
                    ::core::hint::__reduce_with::<#returns, _, _>(#op, #has_arguments);
                };
            }
        };
        parse_quote!(::core::hint::__reduce_by(#name);)
    }
}

/// The name of the built-in reducer that a call chooses.
pub fn built_in_reducer(call: &syn::ExprCall) -> Option<Ident> {
    match (&*call.func, call.args.first()?) {
        (Expr::Path(function), Expr::Lit(syn::ExprLit { lit: Lit::Str(name), .. }))
            if function.path.segments.last()?.ident == "__reduce_by" =>
        {
            name.parse().ok()
        }
        _ => None,
    }
}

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
