//! Keeps the messages of the standard macros as they would be without our expansion and its marks.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Token};

use super::hygiene;

type Arguments = Punctuated<Expr, Token![,]>;

/// The macro's name, the expansion that wrote the call, and the arguments.
fn open(call: &Macro) -> Option<(String, Option<usize>, Arguments)> {
    let (name, expansion) = hygiene::unmarked(&call.path.segments.last()?.ident);
    Some((name, expansion, call.parse_body_with(Arguments::parse_terminated).ok()?))
}

/// Writes out the message of an `assert!` that has none, which quotes its condition.
pub fn keep_condition(call: &mut Macro) {
    if let Some((name, _, arguments)) = open(call)
        && matches!(name.as_str(), "assert" | "debug_assert")
        && arguments.len() == 1
    {
        let (condition, source) = (&arguments[0], hygiene::without_marks(&call.tokens.to_string()));
        let source = source.split_whitespace().collect::<Vec<_>>().join(" ");
        let source = source.trim_end_matches(',');
        call.tokens = quote!(#condition, "assertion failed: {}", #source);
    }
}

/// Passes by name each of a template's variables that its format string captures, as `{x}` does.
pub fn name_captures(call: &mut Macro, bindings: &[String]) {
    let Some((name, Some(expansion), arguments)) = open(call) else { return };
    let position = match name.trim_start_matches("debug_") {
        "assert" => 1,
        "assert_eq" | "assert_ne" => 2,
        "print" | "println" | "eprint" | "eprintln" | "panic" | "unreachable" | "todo"
        | "unimplemented" => 0,
        _ => return,
    };
    let Some(Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(template), .. })) =
        arguments.get(position)
    else {
        return;
    };
    let mut tokens: TokenStream = arguments.iter().map(|argument| quote!(#argument,)).collect();
    for hole in template.value().replace("{{", "").split('{').skip(1) {
        let name = hole.split([':', '}']).next().unwrap_or_default();
        let Ok(name) = syn::parse_str::<Ident>(name) else { continue };
        let variable = hygiene::mark(&name, expansion);
        if bindings.contains(&variable.to_string()) {
            tokens.extend(quote!(#name = #variable,));
        }
    }
    call.tokens = tokens;
}
