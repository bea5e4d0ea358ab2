//! Keeps the messages of the standard macros as they would be without our expansion and renaming.

use proc_macro2::{Ident, Span};
use quote::quote;

use super::arguments::{Arguments, format_position};
use super::assertion;
use super::fragment::Specifier;
use super::token::{self, Kind, Token};
use crate::source;

/// A call's arguments, with all that its message would take from their spelling written out.
pub fn make_explicit(name: &str, tokens: &[Token]) -> Vec<Token> {
    let tokens = match tokens {
        [rest @ .., last] if last.is(",") => rest,
        all => all,
    };
    let mut explicit = tokens.to_vec();
    let Some(position) = format_position(name) else { return explicit };
    match skip_arguments(tokens, position) {
        [] if position == 1 => {
            let format = escaped(&format!("assertion failed: {}", assertion::text(tokens)));
            explicit.extend_from_slice(&token::read(quote!(, #format), Span::call_site()));
        }
        [format]
            if is_verbatim(name)
                && let Some(text) = string(format.unwrapped()) =>
        {
            let format = escaped(&text);
            explicit.pop();
            explicit.extend_from_slice(&token::read(quote!(#format), Span::call_site()));
        }
        [format, rest @ ..] => explicit.extend(captures(format.unwrapped(), rest)),
        [] => {}
    }
    explicit
}

/// Whether a call is an assertion without a message of its own.
pub fn quotes_condition(name: &str, call: &syn::Macro) -> bool {
    format_position(name) == Some(1)
        && matches!(Arguments::of(call), Some(Ok(Arguments::Values(values))) if values.len() == 1)
}

/// Whether a macro takes a lone string as its message, and not as a format. Some do before edition 2021.
pub fn is_verbatim(name: &str) -> bool {
    source::edition() < 2021 && matches!(name, "panic" | "assert" | "debug_assert" | "unreachable")
}

/// The format that gives a text.
fn escaped(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

fn string(token: &Token) -> Option<String> {
    let Kind::Literal(literal) = &token.kind else { return None };
    if let syn::Lit::Str(it) = syn::Lit::new(literal.clone()) { Some(it.value()) } else { None }
}

fn skip_arguments(mut tokens: &[Token], count: usize) -> &[Token] {
    for _ in 0..count {
        let extent = tokens.first().and_then(|_| Specifier::Expr.extent(tokens).ok());
        tokens = extent.and_then(|extent| tokens.get(extent.tokens + 1..)).unwrap_or_default();
    }
    tokens
}

/// `, x = x` for each `{x}` that is not yet among the arguments. The variable has the string's context.
fn captures(format: &Token, arguments: &[Token]) -> Vec<Token> {
    let Some(string) = string(format) else { return Vec::new() };
    let mut added = Vec::new();
    for hole in string.replace("{{", "").split('{').skip(1) {
        let name = hole.split([':', '}']).next().unwrap_or_default().trim_end();
        let is_given = |tokens: &[Token]| {
            tokens.windows(3).any(|three| {
                three[0].is(",")
                    && three[1].text.trim_start_matches("r#") == name
                    && three[2].is("=")
            })
        };
        if let Some(ident) = variable(name, format.span)
            && !is_given(arguments)
            && !is_given(&added)
        {
            let word = Token::new(Kind::Word(ident.clone()), &ident.to_string(), format.span);
            let word = Token { context: format.context, ..word };
            let operator = |text| Token::new(Kind::Operator, text, format.span);
            added.extend([operator(","), word.clone(), operator("="), word]);
        }
    }
    added
}

fn variable(name: &str, span: Span) -> Option<Ident> {
    if !name.chars().all(|character| character.is_alphanumeric() || character == '_')
        || matches!(name, "_" | "self" | "Self" | "super" | "crate")
    {
        return None;
    }
    let prefix = if token::is_reserved(name) { "r#" } else { "" };
    let mut ident: Ident = syn::parse_str(&format!("{prefix}{name}")).ok()?;
    ident.set_span(span);
    Some(ident)
}
