//! Matches a `macro_rules!` call against its rules, and transcribes the one that fits.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::discouraged::{AnyDelimiter, Speculative};
use syn::parse::{Parse, ParseStream, Parser};

use super::hygiene;

/// One piece of a rule's matcher or template.
enum Piece {
    Token(TokenTree),
    Group(Group, Vec<Piece>),
    /// `$name`, with its fragment's kind in a matcher.
    Variable(String, String),
    Repeat {
        pieces: Vec<Piece>,
        separator: Vec<Piece>,
        at_least_once: bool,
    },
}

#[derive(Clone)]
enum Captured {
    One(TokenStream),
    Many(Vec<Captured>),
}

type Captures = HashMap<String, Captured>;

/// Each rule's matcher and template.
pub struct Rules(Vec<(Vec<Piece>, Vec<Piece>)>);

impl Rules {
    pub fn parse(tokens: TokenStream) -> Rules {
        let groups: Vec<TokenStream> = tokens
            .into_iter()
            .filter_map(|token| {
                if let TokenTree::Group(group) = token { Some(group.stream()) } else { None }
            })
            .collect();
        Rules(
            groups
                .chunks_exact(2)
                .map(|rule| (pieces(rule[0].clone(), true), pieces(rule[1].clone(), false)))
                .collect(),
        )
    }

    /// The expansion, with each identifier of the template passed through `mark`.
    pub fn expand(
        &self,
        input: &TokenStream,
        mark: &dyn Fn(&Ident) -> Ident,
    ) -> Option<TokenStream> {
        self.0.iter().find_map(|(matcher, template)| {
            let mut captures = Captures::new();
            (|input: ParseStream| match_all(matcher, input, &mut captures))
                .parse2(input.clone())
                .ok()?;
            Some(transcribe(template, &captures, mark))
        })?
    }
}

fn pieces(tokens: TokenStream, is_matcher: bool) -> Vec<Piece> {
    let (mut tokens, mut out) = (tokens.into_iter().peekable(), Vec::new());
    let is = |token: &TokenTree, chars: &str| matches!(token, TokenTree::Punct(punct) if chars.contains(punct.as_char()));
    while let Some(token) = tokens.next() {
        let after_dollar = if is(&token, "$") { tokens.next() } else { None };
        out.push(match (token, after_dollar) {
            (_, Some(TokenTree::Ident(name))) if name == "crate" => Piece::Token(name.into()),
            (_, Some(TokenTree::Ident(name))) => {
                let kind = if is_matcher { tokens.nth(1) } else { None };
                Piece::Variable(
                    name.to_string(),
                    kind.map(|kind| hygiene::without_marks(&kind.to_string())).unwrap_or_default(),
                )
            }
            (_, Some(TokenTree::Group(group))) => {
                // In `$(..)+*` and `$(..)**` the first sign is the separator.
                let mut signs: Vec<TokenTree> = tokens.next().into_iter().collect();
                while let Some(next) = tokens.next_if(|next| {
                    !signs.iter().any(|sign| is(sign, "*+?"))
                        || (signs.len() == 1 && is(next, "*+"))
                }) {
                    signs.push(next);
                }
                let at_least_once = signs.pop().is_some_and(|sign| is(&sign, "+"));
                if let Some(TokenTree::Punct(last)) = signs.last_mut() {
                    *last = proc_macro2::Punct::new(last.as_char(), Spacing::Alone);
                }
                Piece::Repeat {
                    pieces: pieces(group.stream(), is_matcher),
                    separator: signs.into_iter().map(Piece::Token).collect(),
                    at_least_once,
                }
            }
            (TokenTree::Group(group), _) => {
                Piece::Group(group.clone(), pieces(group.stream(), is_matcher))
            }
            (token, _) => Piece::Token(token),
        });
    }
    out
}

fn variables<'p>(pieces: &'p [Piece], out: &mut Vec<&'p String>) {
    for piece in pieces {
        match piece {
            Piece::Token(_) => {}
            Piece::Variable(name, _) => out.push(name),
            Piece::Group(_, pieces) | Piece::Repeat { pieces, .. } => variables(pieces, out),
        }
    }
}

fn match_all(pieces: &[Piece], input: ParseStream, captures: &mut Captures) -> syn::Result<()> {
    for piece in pieces {
        match piece {
            Piece::Token(token) if input.parse::<TokenTree>()?.to_string() == token.to_string() => {
            }
            Piece::Token(_) => return Err(input.error("another token")),
            Piece::Group(group, pieces) => match input.parse_any_delimiter()? {
                (delimiter, _, inside) if delimiter == group.delimiter() => {
                    let inside: TokenStream = inside.parse()?;
                    (|inside: ParseStream| match_all(pieces, inside, captures)).parse2(inside)?;
                }
                _ => return Err(input.error("another bracket")),
            },
            Piece::Variable(name, kind) => {
                drop(captures.insert(name.clone(), Captured::One(fragment(kind, input)?)))
            }
            Piece::Repeat { pieces, separator, at_least_once } => {
                let mut rounds: Vec<Captures> = Vec::new();
                loop {
                    let (ahead, mut round) = (input.fork(), Captures::new());
                    let separator = if rounds.is_empty() { &[] } else { &separator[..] };
                    let matched = match_all(separator, &ahead, &mut round)
                        .and_then(|()| match_all(pieces, &ahead, &mut round));
                    if matched.is_err() || ahead.cursor() == input.cursor() {
                        break;
                    }
                    input.advance_to(&ahead);
                    rounds.push(round);
                }
                if *at_least_once && rounds.is_empty() {
                    return Err(input.error("no repetition"));
                }
                let mut names = Vec::new();
                variables(pieces, &mut names);
                for name in names {
                    captures.insert(
                        name.clone(),
                        Captured::Many(
                            rounds.iter_mut().filter_map(|round| round.remove(name)).collect(),
                        ),
                    );
                }
            }
        }
    }
    Ok(())
}

fn fragment(kind: &str, input: ParseStream) -> syn::Result<TokenStream> {
    fn tokens<T: Parse + ToTokens>(input: ParseStream) -> syn::Result<TokenStream> {
        input.parse::<T>().map(T::into_token_stream)
    }
    let whole = |tokens| Group::new(Delimiter::None, tokens).into_token_stream();
    match kind {
        "expr" | "expr_2021" => tokens::<syn::Expr>(input).map(whole),
        "ty" => tokens::<syn::Type>(input).map(whole),
        "literal" => tokens::<syn::Lit>(input).map(whole),
        "ident" => Ident::parse_any(input).map(Ident::into_token_stream),
        "pat" => syn::Pat::parse_multi_with_leading_vert(input).map(syn::Pat::into_token_stream),
        "pat_param" => syn::Pat::parse_single(input).map(syn::Pat::into_token_stream),
        "path" => tokens::<syn::Path>(input),
        "block" => tokens::<syn::Block>(input),
        "item" => tokens::<syn::Item>(input),
        "stmt" if input.peek(syn::Token![let]) => local(input),
        "stmt" if input.fork().parse::<syn::Item>().is_ok() => tokens::<syn::Item>(input),
        "stmt" => tokens::<syn::Expr>(input).map(whole),
        "meta" => tokens::<syn::Meta>(input),
        "vis" => tokens::<syn::Visibility>(input),
        "lifetime" => tokens::<syn::Lifetime>(input),
        "tt" if input.peek(syn::Lifetime) => tokens::<syn::Lifetime>(input),
        // An operator of several characters is one token to rustc.
        "tt" if input.peek(syn::Token![::]) => tokens::<syn::Token![::]>(input),
        "tt" if input.peek(syn::Token![=>]) => tokens::<syn::Token![=>]>(input),
        "tt" if input.peek(syn::Token![->]) => tokens::<syn::Token![->]>(input),
        "tt" if input.peek(syn::Token![..]) => tokens::<syn::RangeLimits>(input),
        "tt" if input.fork().parse::<syn::BinOp>().is_ok() => tokens::<syn::BinOp>(input),
        "tt" => tokens::<TokenTree>(input),
        _ => Err(input.error("another fragment")),
    }
}

/// A `let` without its semicolon, as a `stmt` fragment is. It gains one.
fn local(input: ParseStream) -> syn::Result<TokenStream> {
    let mut tokens = input.parse::<syn::Token![let]>()?.into_token_stream();
    syn::Pat::parse_single(input)?.to_tokens(&mut tokens);
    if let Some(colon) = input.parse::<Option<syn::Token![:]>>()? {
        tokens.extend([colon.into_token_stream(), input.parse::<syn::Type>()?.into_token_stream()]);
    }
    if let Some(equals) = input.parse::<Option<syn::Token![=]>>()? {
        tokens
            .extend([equals.into_token_stream(), input.parse::<syn::Expr>()?.into_token_stream()]);
    }
    if let Some(word) = input.parse::<Option<syn::Token![else]>>()? {
        tokens.extend([word.into_token_stream(), input.parse::<syn::Block>()?.into_token_stream()]);
    }
    <syn::Token![;]>::default().to_tokens(&mut tokens);
    Ok(tokens)
}

fn transcribe(
    pieces: &[Piece],
    captures: &Captures,
    mark: &dyn Fn(&Ident) -> Ident,
) -> Option<TokenStream> {
    let mut out = TokenStream::new();
    for piece in pieces {
        match piece {
            Piece::Token(TokenTree::Ident(ident)) => mark(ident).to_tokens(&mut out),
            Piece::Token(token) => token.to_tokens(&mut out),
            Piece::Group(original, pieces) => {
                let mut group =
                    Group::new(original.delimiter(), transcribe(pieces, captures, mark)?);
                group.set_span(original.span());
                group.to_tokens(&mut out);
            }
            Piece::Variable(name, _) => match captures.get(name) {
                Some(Captured::One(tokens)) => tokens.to_tokens(&mut out),
                Some(Captured::Many(_)) => return None,
                // It belongs to a macro that this one defines.
                None => out.extend(format!("${name}").parse::<TokenStream>().ok()?),
            },
            Piece::Repeat { pieces, separator, .. } => {
                let mut names = Vec::new();
                variables(pieces, &mut names);
                let used: Vec<(&String, &Captured)> =
                    names.into_iter().filter_map(|name| captures.get_key_value(name)).collect();
                let count = used.iter().find_map(|(_, captured)| {
                    if let Captured::Many(all) = captured { Some(all.len()) } else { None }
                })?;
                for index in 0..count {
                    let round = used.iter().map(|&(name, captured)| match captured {
                        Captured::Many(all) => Some((name.clone(), all.get(index)?.clone())),
                        Captured::One(_) => Some((name.clone(), captured.clone())),
                    });
                    let round = round.collect::<Option<Captures>>()?;
                    out.extend(transcribe(if index == 0 { &[] } else { separator }, &round, mark)?);
                    out.extend(transcribe(pieces, &round, mark)?);
                }
            }
        }
    }
    Some(out)
}
