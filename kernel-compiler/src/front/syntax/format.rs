//! Format strings and their arguments.

use kernel_ir::{Padding, Style};
use proc_macro2::{Span, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, LitStr, Token};

use super::{macros, name};
use crate::front::error::{Error, Result};
use crate::front::tree::{Format, Message, MessagePart};

/// Parses the input of `format!` and its kin.
pub fn parse(tokens: TokenStream) -> Result<Message<Expr>> {
    let (template, mut args) = arguments.parse2(tokens)?;
    let (span, text) = (template.span(), template.value());
    let (mut parts, mut next, mut rest) = (Vec::new(), 0, text.as_str());
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = (&rest[at..=at], &rest[at + 1..]);
        if let Some(after) = after.strip_prefix(brace) {
            parts.push(MessagePart::Text(rest[..=at].into()));
            rest = after;
            continue;
        }
        parts.push(MessagePart::Text(rest[..at].into()));
        let invalid = || Error::ill_typed(span, "invalid format string");
        let (hole, after) = split_hole(after).ok_or_else(invalid)?;
        let (arg, spec) = hole.split_once(':').unwrap_or((hole, ""));
        let arg = arg.trim();
        let index = if arg.is_empty() {
            next += 1;
            next - 1
        } else if let Ok(index) = arg.parse() {
            index
        } else if let Some(index) = args.iter().position(|(name, _)| name.as_deref() == Some(arg)) {
            index
        } else {
            let captured =
                if arg == "self" { LitStr::new(arg, span).parse()? } else { capture(arg, span)? };
            args.push((Some(arg.into()), captured));
            args.len() - 1
        };
        if index >= args.len() {
            return Err(invalid());
        }
        parts.push(MessagePart::Arg(index, format(spec.trim_end(), span)?));
        rest = after;
    }
    parts.push(MessagePart::Text(rest.into()));
    Ok(Message { parts, args: args.into_iter().map(|(_, arg)| arg).collect() })
}

/// What stands in a hole whose opening brace has been read, and what follows its closing one.
fn split_hole(text: &str) -> Option<(&str, &str)> {
    let mut end = text.find('}')?;
    let is_fill = text.find(':').is_some_and(|colon| colon + 1 == end)
        && text[end + 1..].starts_with(['<', '^', '>']);
    if is_fill {
        end += 1 + text[end + 1..].find('}')?;
    }
    Some((&text[..end], &text[end + 1..]))
}

fn capture(name: &str, span: Span) -> syn::Result<Expr> {
    let ident: Ident = LitStr::new(name, span).parse()?;
    Ok(Expr::Path(syn::ExprPath { attrs: Vec::new(), qself: None, path: ident.into() }))
}

type Argument = (Option<String>, Expr);

/// A format string, or a call that gives one.
pub fn template(input: ParseStream) -> syn::Result<LitStr> {
    if input.peek(LitStr) {
        return input.parse();
    }
    let mac = input.parse()?;
    let text = macros::text(&mac).map_err(|error| syn::Error::new(error.span, error.message))?;
    Ok(LitStr::new(&text, macros::span(&mac)))
}

fn arguments(input: ParseStream) -> syn::Result<(LitStr, Vec<Argument>)> {
    let template = template(input)?;
    let mut args = Vec::new();
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        let mut label = None;
        if input.peek(Ident) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
            label = Some(name(&input.parse()?));
            input.parse::<Token![=]>()?;
        }
        args.push((label, input.parse()?));
    }
    Ok((template, args))
}

/// What follows the colon in a hole.
fn format(spec: &str, span: Span) -> Result<Format> {
    // The flag `-` does nothing. As a fill it comes before the side.
    let (side, flags) = spec.split_at(spec.rfind(['<', '^', '>']).map_or(0, |at| at + 1));
    let plain = format!("{side}{}", flags.strip_prefix('-').unwrap_or(flags));
    let (padding, rest) = Padding::read(&plain);
    let (precision, style) = match rest.strip_prefix('.') {
        Some(rest) => {
            let (digits, style) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
            (digits.parse().ok(), if digits.is_empty() { "." } else { style })
        }
        None => (None, rest),
    };
    let style = match style {
        "" => Style::Display,
        "?" if !padding.alternate => Style::Debug,
        "x" => Style::LowerHex,
        "X" => Style::UpperHex,
        "b" => Style::Binary,
        "e" => Style::LowerExp,
        _ => {
            let message = format!(
                "kernels cannot format with `{{:{spec}}}`; use `{{}}`, `{{:?}}`, `{{:x}}`, `{{:b}}` or `{{:e}}`, with a fixed width and precision as in `{{:8.3}}`"
            );
            return Err(Error::unsupported(span, message));
        }
    };
    Ok(Format { style, precision, padding })
}
