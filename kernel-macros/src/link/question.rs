//! Asks whether a path has a macro, without an error if it has none.
//!
//! The path is imported under an alias, which is then called. A device item's [macro](super::name) answers. For anything
//! else the call finds an outer import of that alias, which answers with nothing.

use std::collections::{BTreeMap, BTreeSet};

use kernel_compiler::front::link::Request;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use syn::ext::IdentExt;

use super::name;

pub struct Question {
    /// The modules whose globs it is asked under.
    globs: Vec<TokenStream>,
    /// With its `::`. An item must be there if there is one.
    prefix: TokenStream,
    name: Ident,
    /// The module whose glob may bring a reserved name's macro, as a module in a block writes it.
    source: Option<TokenStream>,
}

impl Question {
    pub fn of(request: &Request) -> Self {
        let (mut globs, mut prefix) = (request.globs.clone(), request.prefix.clone());
        let mut source = None;
        // No item has such a macro's name.
        if request.is_reserved && !prefix.is_empty() {
            let tokens = Vec::from_iter(std::mem::take(&mut prefix));
            let module = &tokens[..tokens.len() - 2];
            match module.first().map(ToString::to_string).as_deref() {
                Some(":" | "crate" | "$crate") => source = Some(quote!(#(#module)*)),
                Some("super") => source = Some(quote!(super::#(#module)*)),
                Some("self") if let [_, rest @ ..] = module => {
                    source = Some(quote!(super #(#rest)*))
                }
                _ => globs.push(quote!(#(#module)*)),
            }
        }
        Question {
            globs,
            prefix,
            name: name::macro_name(&request.ident, request.is_reserved),
            source,
        }
    }
}

pub fn alias(position: usize) -> Ident {
    format_ident!("__asked_{position}")
}

/// Puts some code where each question is imported under the alias for its position.
pub fn around(questions: &[Question], code: TokenStream) -> TokenStream {
    let paths = questions.iter().flat_map(|it| it.globs.iter().chain([&it.prefix]));
    let modules = BTreeSet::from_iter(
        paths.filter_map(|path| Some(path.clone().into_iter().next()?.to_string())),
    );
    // Those without globs come first, so that none affects them.
    let mut groups: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (position, Question { globs, .. }) in questions.iter().enumerate() {
        groups.entry(quote!(#(#globs)*).to_string()).or_default().push(position);
    }
    groups.values().rfold(quote!({ #code }), |inner, positions| {
        let (mut stand_ins, mut imports) = (BTreeMap::new(), TokenStream::new());
        for &position in positions {
            let (Question { prefix, name, source, .. }, alias) =
                (&questions[position], alias(position));
            // In a module of its own the glob cannot clash with another.
            if let Some(source) = source {
                let module = format_ident!("{alias}_source");
                imports.extend(quote! {
                    mod #module { pub use #source::*; pub use ::core::ops::RangeFull as #name; }
                    use #module::#name as #alias;
                });
                continue;
            }
            imports.extend(quote!(use #prefix #name as #alias;));
            stand_ins.extend(
                prefix.is_empty().then(|| (name.unraw().to_string(), stand_in(name, &modules))),
            );
        }
        let (globs, stand_ins) = (&questions[positions[0]].globs, stand_ins.values());
        quote!({ #(use #globs::*;)* { #(#stand_ins)* { #imports #inner } } })
    })
}

/// An import that hides all but the macro of a bare name. That name's import then neither fails nor is ambiguous.
fn stand_in(name: &Ident, modules: &BTreeSet<String>) -> TokenStream {
    let mut name = name.clone();
    name.set_span(Span::call_site());
    match modules.contains(&name.to_string()) {
        true => quote!(use ::core::mem::drop as #name;),
        false => quote!(use ::core::ops::RangeFull as #name;),
    }
}
