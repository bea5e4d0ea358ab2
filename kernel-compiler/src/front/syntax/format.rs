//! Format strings and their arguments.

use kernel_ir::Style;
use proc_macro2::{Span, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, LitStr, Token};

use super::name;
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
        let (hole, after) = after.split_once('}').ok_or_else(invalid)?;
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
        let (prefix, format) = format(spec.trim(), span)?;
        parts.extend([MessagePart::Text(prefix.into()), MessagePart::Arg(index, format)]);
        rest = after;
    }
    parts.push(MessagePart::Text(rest.into()));
    Ok(Message { parts, args: args.into_iter().map(|(_, arg)| arg).collect() })
}

fn capture(name: &str, span: Span) -> syn::Result<Expr> {
    let ident: Ident = LitStr::new(name, span).parse()?;
    Ok(Expr::Path(syn::ExprPath { attrs: Vec::new(), qself: None, path: ident.into() }))
}

type Argument = (Option<String>, Expr);

fn arguments(input: ParseStream) -> syn::Result<(LitStr, Vec<Argument>)> {
    let template = input.parse()?;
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

/// What follows the colon in a hole: the text to put first, and how to print the value.
fn format(spec: &str, span: Span) -> Result<(&'static str, Format)> {
    let (precision, style) = match spec.strip_prefix('.') {
        Some(spec) => {
            let (digits, style) =
                spec.split_at(spec.find(|c: char| !c.is_ascii_digit()).unwrap_or(spec.len()));
            (digits.parse().ok(), style)
        }
        None => (None, spec),
    };
    let (prefix, style) = match style {
        "" => ("", Style::Display),
        "?" => ("", Style::Debug),
        "x" => ("", Style::LowerHex),
        "X" => ("", Style::UpperHex),
        "b" => ("", Style::Binary),
        "#x" => ("0x", Style::LowerHex),
        "#X" => ("0x", Style::UpperHex),
        "#b" => ("0b", Style::Binary),
        _ => {
            let message = format!(
                "kernels cannot format with `{{:{spec}}}`; use `{{}}`, `{{:?}}`, `{{:.3}}`, `{{:x}}` or `{{:b}}`"
            );
            return Err(Error::unsupported(span, message));
        }
    };
    Ok((prefix, Format { style, precision }))
}
