//! Keeps the messages of the standard macros as they would be without our expansion and renaming.

use proc_macro2::{Delimiter, Ident, Span};
use quote::quote;

use super::arguments::{Arguments, format_position};
use super::fragment::Specifier;
use super::token::{self, Delimited, Kind, Token};
use super::{assertion, hygiene};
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
        message @ [_, ..] if source::edition() < 2021 && depends_on_edition(name, tokens) => {
            explicit.truncate(tokens.len() - message.len());
            explicit.extend(verbatim(name, message));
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

/// The macros that before edition 2021 take a lone argument as their message, and not as a format.
const VERBATIM: [&str; 4] = ["panic", "assert", "debug_assert", "unreachable"];

/// Whether a call may be of one of those, in such an edition.
pub fn may_be_verbatim(name: &str, call: &syn::Macro) -> bool {
    VERBATIM.contains(&name)
        && (source::edition() < 2021 || hygiene::is_from_outer_macro(call.delimiter.span().join()))
}

/// Whether a call of one of those has a lone argument, which as a format may give another text.
pub fn depends_on_edition(name: &str, tokens: &[Token]) -> bool {
    let position = format_position(name).filter(|_| VERBATIM.contains(&name));
    match position.map_or(&[][..], |position| skip_arguments(tokens, position)) {
        [] => false,
        message if !skip_arguments(message, 1).is_empty() => false,
        [first, ..] => string(first.unwrapped()).is_none_or(|text| text.contains(['{', '}'])),
    }
}

/// A format and its arguments, which give a message as it is.
fn verbatim(name: &str, message: &[Token]) -> Vec<Token> {
    let read = |tokens| token::read(tokens, Span::call_site()).to_vec();
    if let [only] = message
        && let Some(format) = string(only.unwrapped()).as_deref().map(escaped)
    {
        return read(quote!(#format));
    }
    // The others show only a string. Any other value is the panic's payload.
    let function = (name != "unreachable").then(|| quote!(::core::convert::identity::<&str>));
    let span = message[0].span;
    let (delimiter, tokens) = (Delimiter::Parenthesis, message.to_vec().into());
    let argument = Kind::Group(Delimited { delimiter, tokens, gap: (span, span) });
    [read(quote!("{}", #function)), vec![Token::new(argument, "", span)]].concat()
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
