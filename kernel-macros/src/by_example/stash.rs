//! Carries [`Token`]s through syn, which has no place for their contexts or for fragments.
//!
//! What syn would lose is kept here, and syn is given a handle to it. `t + $e * max!($a, 1)` becomes
//! `__word_0 + __fragment!(__tokens_0) * __word_1!(__tokens_1)`. So a fragment is one node wherever it stands, and
//! is parsed when the expander comes to it.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::format_ident;

use super::fragment::{self, Specifier};
use super::hygiene::Context;
use super::token::{self, Delimited, Fragment, Kind, Token, Tokens};

const WORD: &str = "__word_";
const TOKENS: &str = "__tokens_";
const FRAGMENT: &str = "__fragment";

#[derive(Default)]
pub struct Stash {
    words: Vec<(Ident, Context)>,
    /// The group of each call's arguments, and each fragment that is written as a call.
    tokens: Vec<Token>,
}

impl Stash {
    /// A word as it was written, and its context.
    pub fn word(&self, ident: &Ident) -> (Ident, Context) {
        let found = index(ident, WORD).and_then(|index| self.words.get(index));
        found.cloned().unwrap_or_else(|| (ident.clone(), Context::SOURCE))
    }

    /// The group of a call's arguments, if an expansion wrote the call. Or the fragment that the call stands for.
    pub fn behind(&self, call: &syn::Macro) -> Option<&Token> {
        match call.tokens.clone().into_iter().next()? {
            TokenTree::Ident(handle) => self.tokens.get(index(&handle, TOKENS)?),
            _ => None,
        }
    }

    pub fn fragment(&self, call: &syn::Macro) -> Option<&Fragment> {
        if let Kind::Fragment(fragment) = &self.behind(call)?.kind { Some(fragment) } else { None }
    }

    pub fn stream(&mut self, tokens: &[Token]) -> TokenStream {
        let mut out = Vec::new();
        self.write(tokens, &mut out);
        out.into_iter().collect()
    }

    fn write(&mut self, tokens: &[Token], out: &mut Vec<TokenTree>) {
        for (index, token) in tokens.iter().enumerate() {
            let (before, next) = (&tokens[..index], tokens.get(index + 1));
            match &token.kind {
                Kind::Word(ident) if token.is_name() && !is_weak_keyword(token, next) => {
                    out.push(self.hide_word(ident, token.context).into())
                }
                Kind::Lifetime(name) if !token.is_any(&["'static", "'_"]) => {
                    token::write_lifetime(self.hide_word(name, token.context), out)
                }
                Kind::Group(group) if !begins_attribute(before, token) => {
                    let inside = match begins_call(before) {
                        true => self.hide(token.clone()),
                        false => self.stream(&group.tokens),
                    };
                    out.push(token::group(group.delimiter, inside, token.span));
                }
                Kind::Fragment(fragment) => self.write_fragment(fragment, tokens, index, out),
                _ => token.write(out),
            }
        }
    }

    /// Writes a fragment out where it may stand in places that a call cannot.
    fn write_fragment(
        &mut self,
        fragment @ Fragment { specifier, tokens, .. }: &Fragment,
        around: &[Token],
        index: usize,
        out: &mut Vec<TokenTree>,
    ) {
        use Specifier::{Block, Expr, Expr2021, Item, Literal, Meta, Path, Stmt, Ty, Vis};
        let (span, next) = (around[index].span, around.get(index + 1));
        let is_path = matches!(specifier, Path | Ty) && Path.is_all_of(tokens);
        let tokens = if is_path { with_turbofish(tokens) } else { tokens.clone() };
        let is_inline = match specifier {
            Block | Item | Meta | Vis => true,
            Path | Ty => is_path && !fragment::precedes_angle(around, index),
            // These may be the ends of a range pattern.
            Literal | Expr | Expr2021 if fragment::is_literal(&tokens) => {
                tokens.size == 1 || !next.is_some_and(|next| next.is("."))
            }
            Expr | Expr2021 => tokens.iter().all(|token| token.is_segment() || token.is("::")),
            _ => false,
        };
        if is_inline {
            return self.write(&tokens, out);
        }
        // A call in braces ends a statement that it starts, as a block does.
        let may_end_statement = *specifier == Stmt || fragment::is_block_like(&tokens);
        let delimiter = if may_end_statement { Delimiter::Brace } else { Delimiter::Parenthesis };
        out.push(Ident::new(FRAGMENT, span).into());
        token::write_operator("!", span, out);
        let tokens =
            if matches!(specifier, Expr | Expr2021) { kept_whole(tokens, span) } else { tokens };
        let fragment = Kind::Fragment(Fragment { tokens, ..*fragment });
        out.push(token::group(delimiter, self.hide(Token::new(fragment, "", span)), span));
    }

    fn hide_word(&mut self, ident: &Ident, context: Context) -> Ident {
        if context == Context::SOURCE {
            return ident.clone();
        }
        self.words.push((ident.clone(), context));
        format_ident!("{WORD}{}", self.words.len() - 1, span = ident.span())
    }

    fn hide(&mut self, token: Token) -> TokenStream {
        self.tokens.push(token);
        let handle = Ident::new(&format!("{TOKENS}{}", self.tokens.len() - 1), Span::call_site());
        TokenTree::from(handle).into()
    }
}

fn index(handle: &Ident, prefix: &str) -> Option<usize> {
    handle.to_string().strip_prefix(prefix)?.parse().ok()
}

/// Whether syn must see this word, though elsewhere it can name a variable.
fn is_weak_keyword(word: &Token, next: Option<&Token>) -> bool {
    next.is_some_and(|next| match &*word.text {
        "macro_rules" => next.is("!"),
        "raw" => next.is_any(&["const", "mut"]),
        "safe" => next.is_any(&["fn", "static"]),
        "union" => next.is_name(),
        _ => false,
    })
}

fn begins_attribute(before: &[Token], group: &Token) -> bool {
    group.inside(Delimiter::Bracket).is_some()
        && match before {
            [.., hash, bang] if bang.is("!") => hash.is("#"),
            [.., hash] => hash.is("#"),
            [] => false,
        }
}

/// Whether a group after these tokens holds a macro's arguments or rules.
pub fn begins_call(before: &[Token]) -> bool {
    let is_path = |token: &Token| match &token.kind {
        Kind::Fragment(fragment) => matches!(fragment.specifier, Specifier::Path | Specifier::Ty),
        _ => token.is_name(),
    };
    match before {
        [.., name, bang] if bang.is("!") => is_path(name),
        [.., keyword, bang, _] => keyword.is("macro_rules") && bang.is("!"),
        _ => false,
    }
}

/// Parenthesises an expression such as `{ a } - b`, which would end early where a statement is expected.
fn kept_whole(tokens: Tokens, span: Span) -> Tokens {
    let is_block = |token: &Token| token.unwrapped().inside(Delimiter::Brace).is_some();
    if !tokens.iter().rev().skip(1).any(is_block) {
        return tokens;
    }
    let group = Delimited { delimiter: Delimiter::Parenthesis, tokens, gap: (span, span) };
    vec![Token::new(Kind::Group(group), "", span)].into()
}

/// Makes `Wrap<u8>` into `Wrap::<u8>`, which can stand in an expression too.
fn with_turbofish(path: &Tokens) -> Tokens {
    match path.iter().position(|token| token.is_any(&["<", "<<"])) {
        Some(angle @ 1..) if path[angle - 1].is_word() => {
            let colons = Token::new(Kind::Operator, "::", path[angle].span);
            [&path[..angle], &[colons], &path[angle..]].concat().into()
        }
        _ => path.clone(),
    }
}
