//! The standard macros that kernels may call.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Lit, Token, parse_quote_spanned};

use super::{format, name, unparenthesised};
use crate::front::error::{Error, Result};
use crate::front::tree::{Message, MessagePart, Stream};

pub enum Expansion {
    Expr(Box<Expr>),
    Panic(Message<Expr>),
    Print(Stream, Message<Expr>),
    /// Kernels mean what a release build means, so only the checker runs this.
    Debug(Box<Expr>),
}

pub fn span(mac: &syn::Macro) -> Span {
    mac.path.segments.last().map_or(mac.bang_token.span, |segment| segment.ident.span())
}

/// The macro's name, if the path may lead to one of the standard library's.
pub fn standard_name(mac: &syn::Macro) -> Option<String> {
    match &mac.path.segments.iter().map(|segment| name(&segment.ident)).collect::<Vec<_>>()[..] {
        [name] => Some(name.clone()),
        [.., module, name] if module == "mem" && name == "offset_of" => Some(name.clone()),
        [library, name] if library == "core" || library == "std" => Some(name.clone()),
        _ => None,
    }
}

pub fn expand(mac: &syn::Macro) -> Result<Expansion> {
    let span = span(mac);
    let tokens = mac.tokens.clone();
    let expr = match standard_name(mac).as_deref().unwrap_or_default() {
        "panic" => return panic(tokens, "explicit panic", ""),
        "unreachable" => return panic_after(tokens, "internal error: entered unreachable code"),
        "unimplemented" => return panic_after(tokens, "not implemented"),
        "todo" => return panic_after(tokens, "not yet implemented"),
        "assert" => (|input: ParseStream| assert(input, span, &mac.tokens)).parse2(tokens)?,
        "assert_eq" => (|input: ParseStream| assert_compare(input, span, true)).parse2(tokens)?,
        "assert_ne" => (|input: ParseStream| assert_compare(input, span, false)).parse2(tokens)?,
        "debug_assert" => return debug(parse_quote_spanned!(span=> assert!(#tokens))),
        "debug_assert_eq" => return debug(parse_quote_spanned!(span=> assert_eq!(#tokens))),
        "debug_assert_ne" => return debug(parse_quote_spanned!(span=> assert_ne!(#tokens))),
        "matches" => (|input: ParseStream| matches(input, span)).parse2(tokens)?,
        "offset_of" => (|input: ParseStream| offset_of(input, span)).parse2(tokens)?,
        "concat" => {
            let text = text(mac)?;
            parse_quote_spanned!(span=> #text)
        }
        "vec" | "format" => {
            return Err(Error::unsupported(span, "kernels have no heap; use an array or a slice"));
        }
        "print" => return print(tokens, Stream::Stdout, ""),
        "println" => return print(tokens, Stream::Stdout, "\n"),
        "eprint" => return print(tokens, Stream::Stderr, ""),
        "eprintln" => return print(tokens, Stream::Stderr, "\n"),
        "dbg" => return Err(Error::unsupported(span, "kernels have no `dbg!`; use `eprintln!`")),
        _ => value(mac)?,
    };
    Ok(Expansion::Expr(Box::new(expr)))
}

/// The value that `kernel-macros` has found for a call such as `line!()`, which it writes as `line!(= 17u32)`.
fn value(mac: &syn::Macro) -> Result<Expr> {
    let parse = |input: ParseStream| input.parse::<Token![=]>().and_then(|_| input.parse());
    mac.parse_body_with(parse).map_err(|_| unexpanded(mac))
}

/// Why a call is still there. `kernel-macros` leaves a `compile_error!` for one that it failed to expand.
pub fn unexpanded(mac: &syn::Macro) -> Error {
    let message = match standard_name(mac).as_deref() {
        Some("compile_error") if let Ok(message) = mac.parse_body::<syn::LitStr>() => message.value(),
        Some(name @ ("module_path" | "include" | "include_bytes" | "include_str")) => format!(
            "kernels have no `{name}!`; call it on the host, and pass the result as an argument"
        ),
        Some(name @ ("format_args" | "write" | "writeln")) => format!(
            "kernels have no `{name}!`; give the values to `print!` or `panic!`, or format them on the host"
        ),
        Some("cfg_select") => "kernels have no `cfg_select!`; write `#[cfg(..)]` or `cfg!(..)`".into(),
        _ => "a kernel cannot see inside this macro; if it is this crate's `macro_rules!`, mark it `#[device]`, or else write out what it makes".into(),
    };
    Error::unsupported(span(mac), message)
}

/// The literal that a call in a pattern gives.
pub fn literal(mac: &syn::Macro) -> Result<Lit> {
    match &expand(mac)? {
        Expansion::Expr(expr) if let Expr::Lit(literal) = &**expr => Ok(literal.lit.clone()),
        _ => Err(Error::ill_typed(span(mac), "expected a pattern")),
    }
}

/// The string that a call gives.
pub fn text(mac: &syn::Macro) -> Result<String> {
    if standard_name(mac).as_deref() != Some("concat") {
        return literal_text(&value(mac)?);
    }
    let parts = mac.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
    parts.iter().map(literal_text).collect()
}

/// What `concat!` makes of one argument.
fn literal_text(expr: &Expr) -> Result<String> {
    let refuse = || Error::ill_typed(expr.span(), "expected a literal");
    match unparenthesised(expr) {
        Expr::Macro(inner) => text(&inner.mac),
        Expr::Unary(negative) => Ok(format!("-{}", literal_text(&negative.expr)?)),
        Expr::Lit(syn::ExprLit { lit, .. }) => match lit {
            Lit::Str(text) => Ok(text.value()),
            Lit::Char(char) => Ok(char.value().into()),
            Lit::Bool(bool) => Ok(bool.value.to_string()),
            Lit::Int(int) => Ok(int.base10_digits().into()),
            Lit::Float(float) => {
                Ok(float.to_string().trim_end_matches(float.suffix()).replace('_', ""))
            }
            _ => Err(refuse()),
        },
        _ => Err(refuse()),
    }
}

fn debug(assertion: Expr) -> Result<Expansion> {
    Ok(Expansion::Debug(Box::new(assertion)))
}

fn print(tokens: TokenStream, stream: Stream, end: &str) -> Result<Expansion> {
    let mut message = match tokens.is_empty() {
        true => Message { parts: Vec::new(), args: Vec::new() },
        false => format::parse(tokens)?,
    };
    message.parts.push(MessagePart::Text(end.into()));
    Ok(Expansion::Print(stream, message))
}

fn panic(tokens: TokenStream, default: &str, prefix: &str) -> Result<Expansion> {
    if tokens.is_empty() {
        return Ok(Expansion::Panic(Message {
            parts: vec![MessagePart::Text(default.into())],
            args: Vec::new(),
        }));
    }
    let mut message = format::parse(tokens)?;
    message.parts.insert(0, MessagePart::Text(prefix.into()));
    Ok(Expansion::Panic(message))
}

fn panic_after(tokens: TokenStream, lead: &str) -> Result<Expansion> {
    panic(tokens, lead, &format!("{lead}: "))
}

/// What follows the next comma, if there is one.
fn rest(input: ParseStream) -> syn::Result<TokenStream> {
    input.parse::<Option<Token![,]>>()?;
    input.parse()
}

fn assert(input: ParseStream, span: Span, source: &TokenStream) -> syn::Result<Expr> {
    let condition: Expr = input.parse()?;
    let mut message = rest(input)?;
    if message.is_empty() {
        let source = source.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
        let text = format!("assertion failed: {}", source.trim_end_matches(','));
        let text = text.replace('{', "{{").replace('}', "}}");
        message = quote_spanned!(span=> #text);
    }
    Ok(parse_quote_spanned!(span=> if !(#condition) { panic!(#message) }))
}

/// Both macros call `eq`, and neither `ne`.
fn assert_compare(input: ParseStream, span: Span, is_equal: bool) -> syn::Result<Expr> {
    let (op, not) = if is_equal { ("==", Some(quote_spanned!(span=> !))) } else { ("!=", None) };
    let (left, _, right): (Expr, Token![,], Expr) =
        (input.parse()?, input.parse()?, input.parse()?);
    let (custom, args) = (|input: ParseStream| {
        let custom = (!input.is_empty()).then(|| format::template(input)).transpose()?;
        Ok((
            custom.map(|text| format!(": {}", text.value())).unwrap_or_default(),
            input.parse::<TokenStream>()?,
        ))
    })
    .parse2(rest(input)?)?;
    let text = format!(
        "assertion `left {op} right` failed{custom}\n  left: {{__left:?}}\n right: {{__right:?}}"
    );
    let text = syn::LitStr::new(&text, span);
    Ok(parse_quote_spanned! {span=>
        match (&(#left), &(#right)) {
            (__left, __right) => if #not(*__left == *__right) { panic!(#text #args) }
        }
    })
}

fn matches(input: ParseStream, span: Span) -> syn::Result<Expr> {
    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
    let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse::<Expr>())
        .transpose()?
        .into_iter();
    rest(input)?;
    Ok(parse_quote_spanned!(span=> match (#value) { #pattern #(if #guard)* => true, _ => false }))
}

fn offset_of(input: ParseStream, span: Span) -> syn::Result<Expr> {
    let (ty, _): (syn::Type, Token![,]) = (input.parse()?, input.parse()?);
    let fields = input.parse::<TokenStream>()?.into_iter().filter(|token| token.to_string() != ",");
    syn::parse2(
        quote_spanned!(span=> ::core::mem::__offset_of(|__value: &(#ty)| &__value.#(#fields)*)),
    )
}
