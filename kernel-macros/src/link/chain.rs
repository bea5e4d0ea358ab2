//! Collects the answers of several macros.
//!
//! Each macro takes `key [(next) (after that)..] job answers..`, adds its answer to that key, and calls the next. The
//! last call is to `link!`, which is [`finish`].

use kernel_compiler::front::link::UnitId;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::edition::Edition;
use super::wire::{self, Reader, Wire};
use super::{macros, package, walk};

/// The most calls in one chain. Each counts towards rustc's recursion limit, so more are split up.
const BATCH: usize = 12;

/// What is done with the answers. Its state travels beside it.
#[derive(Clone, Copy)]
pub enum Step {
    /// Define a macro that repeats them.
    Batch,
    /// See [`macros`].
    Expand,
    /// See [`package`].
    Ask,
    /// The same.
    Define,
    /// See [`walk`].
    Walk,
}

impl Step {
    const ALL: [Step; 5] = [Step::Batch, Step::Expand, Step::Ask, Step::Define, Step::Walk];
}

wire::by_position!(Step);

/// Calls the macros at some paths in turn, and then takes a step. No other chain has this `id`.
pub fn call(
    mut macros: Vec<TokenStream>,
    key: &str,
    id: UnitId,
    (step, state): (Step, TokenTree),
) -> TokenStream {
    let key = format_ident!("{key}");
    let call = |macros: &[TokenStream], step: Step, state: TokenTree| {
        let (first, rest, job) = (&macros[0], &macros[1..], wire::list([step.write(), state]));
        quote!(#first! { #key [#((#rest))* (::kernel_runtime::__private::link)] #job })
    };
    let (mut code, mut count) = (TokenStream::new(), 0);
    while macros.len() > BATCH {
        let batch = |members| {
            count += 1;
            let name = format_ident!("__device_batch_{:x}_{count}", id.0);
            code.extend(call(members, Step::Batch, name.write()));
            quote!(#name)
        };
        macros = macros.chunks(BATCH).map(batch).collect();
    }
    code.extend(call(&macros, step, state));
    code
}

/// The rule by which a macro adds `answers` to a chain, if its key matches.
pub fn rule(matcher: TokenStream, key: TokenStream, answers: TokenStream) -> TokenStream {
    quote! {
        (#matcher [($($__next:tt)*) $($__rest:tt)*] $($__collected:tt)*) => {
            $($__next)*! { #key [$($__rest)*] $($__collected)* #answers }
        };
    }
}

/// Defines a macro as `own`, and imports it as `name`, which has a visibility and needs no order.
pub fn define(
    own: &Ident,
    name: &Ident,
    visibility: TokenStream,
    rules: TokenStream,
    edition: Edition,
) -> TokenStream {
    let definition = edition.define(own, rules);
    let export = (visibility.to_string() == "pub").then(|| quote!(#[macro_export]));
    quote! {
        #export
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions, clippy::crate_in_macro_def)]
        #definition
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub)]
        #visibility use #own as #name;
    }
}

/// The same for one that only its own block uses.
pub fn define_local(name: &Ident, rules: TokenStream, edition: Edition) -> TokenStream {
    define(&format_ident!("{name}_rules"), name, TokenStream::new(), rules, edition)
}

pub fn finish(input: TokenStream) -> syn::Result<TokenStream> {
    let mut tokens = input.into_iter().skip(2);
    let code = tokens.next().and_then(Reader::open).and_then(|mut job| {
        let answers = Vec::from_iter(tokens);
        match job.read()? {
            Step::Batch => {
                let rule = rule(quote!($key:tt), quote!($key), answers.into_iter().collect());
                Some(define_local(&job.read()?, rule, Edition::ours()))
            }
            Step::Expand => macros::finish(job.read()?, answers),
            Step::Ask => Some(package::resume(job.read()?, answers)),
            Step::Define => Some(package::finish(job.read()?, answers)),
            Step::Walk => walk::finish(job.read()?, answers),
        }
    });
    code.ok_or_else(|| {
        syn::Error::new(Span::call_site(), "this macro is internal to `kernel_runtime`")
    })
}
