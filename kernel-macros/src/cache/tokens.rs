//! Writes down the compiler's input, and its output in terms of that.
//!
//! A span is a hygiene and a place, and neither can be stored. But each of the output's is that of
//! some token of the input, so it is stored as that token's number. Spans have no equality on stable
//! Rust, so they are compared by their debug form; if that ever changes its shape, nothing is kept.

use std::fmt::{self, Write};

use proc_macro::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const DELIMITERS: [Delimiter; 4] =
    [Delimiter::Parenthesis, Delimiter::Bracket, Delimiter::Brace, Delimiter::None];

/// What the compiler is given.
#[derive(Default)]
pub struct Input {
    /// Its text, and which of its tokens share a hygiene or a place.
    description: String,
    spans: Vec<Span>,
    /// The first span with each hygiene.
    hygienes: FxHashMap<u32, usize>,
    /// The first span with each range of bytes.
    places: FxHashMap<(u32, u32), usize>,
}

/// A token of the output, with the input's spans that have its hygiene and its place.
#[derive(Serialize, Deserialize)]
pub struct Token(Kind, usize, usize);

#[derive(Serialize, Deserialize)]
enum Kind {
    /// By its position in [`DELIMITERS`].
    Group(usize, Vec<Token>),
    Ident(String),
    /// With whether it is joint.
    Punct(char, bool),
    Literal(String),
}

impl Input {
    pub fn new() -> Option<Input> {
        let mut input = Input::default();
        input.add_span(Span::call_site())?;
        input.add_span(Span::mixed_site())?;
        Some(input)
    }

    pub fn description(&self) -> &[u8] {
        self.description.as_bytes()
    }

    pub fn describe(&mut self, line: fmt::Arguments) {
        _ = writeln!(self.description, "{line}");
    }

    pub fn add(&mut self, tokens: TokenStream) -> Option<()> {
        let mut follows_bang = false;
        for token in tokens {
            self.add_span(token.span())?;
            let is_call = std::mem::replace(
                &mut follows_bang,
                matches!(&token, TokenTree::Punct(it) if *it == '!'),
            );
            match token {
                TokenTree::Group(group) => {
                    if is_call {
                        // `assert!` quotes its condition, with spaces that only printing shows.
                        self.describe(format_args!("{:?}", group.to_string()));
                    }
                    self.describe(format_args!("{:?}", group.delimiter()));
                    self.add_span(group.span_open())?;
                    self.add(group.stream())?;
                    self.add_span(group.span_close())?;
                    self.description.push('\n');
                }
                TokenTree::Punct(punct) => {
                    self.describe(format_args!("{}{:?}", punct.as_char(), punct.spacing()));
                }
                TokenTree::Ident(ident) => self.describe(format_args!("{ident}")),
                TokenTree::Literal(literal) => self.describe(format_args!("{literal}")),
            }
        }
        Some(())
    }

    fn add_span(&mut self, span: Span) -> Option<()> {
        let ((hygiene, place), number) = (parts(span)?, self.spans.len());
        let hygiene = *self.hygienes.entry(hygiene).or_insert(number);
        let place = *self.places.entry(place).or_insert(number);
        self.spans.push(span);
        write!(self.description, "{hygiene} {place} ").ok()
    }

    /// The number of a span that is in the same place.
    pub fn place_of(&self, span: Span) -> Option<usize> {
        self.places.get(&parts(span)?.1).copied()
    }

    pub fn span(&self, number: usize) -> Option<Span> {
        self.spans.get(number).copied()
    }

    pub fn record(&self, output: &proc_macro2::TokenStream) -> Option<Vec<Token>> {
        self.record_all(output.clone().into())
    }

    fn record_all(&self, tokens: TokenStream) -> Option<Vec<Token>> {
        let record = |token: TokenTree| {
            let (hygiene, mut place) = parts(token.span())?;
            if matches!(token, TokenTree::Punct(_)) && !self.places.contains_key(&place) {
                // rustc gives each character of an operator a part of a span that is as long.
                let around = self.places.keys().filter(|it| it.0 <= place.0 && place.1 <= it.1);
                place = *around.min_by_key(|it| (it.1 - it.0, it.0))?;
            }
            let kind = match token {
                TokenTree::Group(group) => {
                    let delimiter = DELIMITERS.iter().position(|&it| it == group.delimiter())?;
                    Kind::Group(delimiter, self.record_all(group.stream())?)
                }
                // Only rustc can make `$crate`.
                TokenTree::Ident(ident) => {
                    Kind::Ident(Some(ident.to_string()).filter(|it| !it.starts_with('$'))?)
                }
                TokenTree::Punct(it) => Kind::Punct(it.as_char(), it.spacing() == Spacing::Joint),
                TokenTree::Literal(literal) => Kind::Literal(literal.to_string()),
            };
            Some(Token(kind, *self.hygienes.get(&hygiene)?, *self.places.get(&place)?))
        };
        tokens.into_iter().map(record).collect()
    }

    pub fn restore(&self, tokens: &[Token]) -> Option<proc_macro2::TokenStream> {
        self.restore_all(tokens).map(Into::into)
    }

    fn restore_all(&self, tokens: &[Token]) -> Option<TokenStream> {
        let restore = |&Token(ref kind, hygiene, place): &Token| {
            let span = self.span(hygiene)?.located_at(self.span(place)?);
            let mut token: TokenTree = match *kind {
                Kind::Group(delimiter, ref inner) => {
                    Group::new(*DELIMITERS.get(delimiter)?, self.restore_all(inner)?).into()
                }
                Kind::Ident(ref name) => match name.strip_prefix("r#") {
                    Some(name) => Ident::new_raw(name, span).into(),
                    None => Ident::new(name, span).into(),
                },
                Kind::Punct(char, true) => Punct::new(char, Spacing::Joint).into(),
                Kind::Punct(char, false) => Punct::new(char, Spacing::Alone).into(),
                Kind::Literal(ref text) => TokenTree::Literal(text.parse().ok()?),
            };
            token.set_span(span);
            Some(token)
        };
        tokens.iter().map(restore).collect()
    }
}

/// Reads `#7 bytes(10..15)`.
fn parts(span: Span) -> Option<(u32, (u32, u32))> {
    let text = format!("{span:?}");
    let (mut numbers, mut count, mut at) = ([0_u32; 4], 0, 0);
    // `str`'s searches are generic, and so would run unoptimised for every token.
    let bytes = text.as_bytes();
    while at < bytes.len() && count < numbers.len() {
        if let digit @ b'0'..=b'9' = bytes[at] {
            numbers[count] = numbers[count].checked_mul(10)?.checked_add((digit - b'0').into())?;
            count += usize::from(!matches!(bytes.get(at + 1), Some(b'0'..=b'9')));
        }
        at += 1;
    }
    (count == 3 && bytes[0] == b'#').then_some((numbers[0], (numbers[1], numbers[2])))
}
