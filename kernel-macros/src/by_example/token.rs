//! Tokens as `macro_rules!` sees them, which is not as a procedural macro does.
//!
//! An operator or a lifetime is one token, a captured fragment stays whole, and each token knows which
//! expansions wrote it.

use std::rc::Rc;

use proc_macro2::{Delimiter, Group, Ident, Literal, Punct, Span, TokenStream, TokenTree};

use super::fragment::{self, Specifier};
use super::hygiene::Context;
use crate::source;

const OPERATORS: [&str; 25] = [
    "::", "->", "<-", "=>", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "+=", "-=", "*=", "/=",
    "%=", "^=", "&=", "|=", "<<=", ">>=", "..", "...", "..=",
];

#[derive(Clone)]
pub struct Token {
    pub kind: Kind,
    /// As it is written. Empty for a group or a fragment.
    pub text: Rc<str>,
    pub span: Span,
    pub context: Context,
    /// Its last character and what followed that, which tell whether a space came between.
    pub gap: Option<(Span, Span)>,
    /// Whether it stands for an `ident` or `lifetime` metavariable.
    pub is_substituted: bool,
}

#[derive(Clone)]
pub enum Kind {
    Word(Ident),
    Lifetime(Ident),
    Literal(Literal),
    Operator,
    Group(Delimited),
    Fragment(Fragment),
}

#[derive(Clone)]
pub struct Delimited {
    pub delimiter: Delimiter,
    pub tokens: Tokens,
    /// The opening bracket and what followed it.
    pub gap: (Span, Span),
}

/// What a metavariable captured. No matcher can look inside it.
#[derive(Clone)]
pub struct Fragment {
    pub specifier: Specifier,
    pub tokens: Tokens,
    /// Whether rustc captured it, for a macro around the item. rustc does not tell the specifier.
    pub is_guessed: bool,
}

impl Fragment {
    pub fn is_expression(&self) -> bool {
        match self.specifier {
            _ if self.is_guessed => !Specifier::Ty.is_all_of(&self.tokens),
            specifier => matches!(specifier, Specifier::Expr | Specifier::Expr2021),
        }
    }
}

/// A list that is cheap to clone and to measure.
#[derive(Clone)]
pub struct Tokens {
    list: Rc<[Token]>,
    /// Counting those inside groups and fragments.
    pub size: usize,
    /// Of the deepest group or fragment.
    pub depth: usize,
}

impl From<Vec<Token>> for Tokens {
    fn from(list: Vec<Token>) -> Self {
        let (mut size, mut depth) = (list.len(), 0);
        for inner in list.iter().filter_map(Token::inner) {
            size = size.saturating_add(inner.size);
            depth = depth.max(inner.depth + 1);
        }
        Tokens { list: list.into(), size, depth }
    }
}

impl std::ops::Deref for Tokens {
    type Target = [Token];

    fn deref(&self) -> &[Token] {
        &self.list
    }
}

impl Token {
    pub fn new(kind: Kind, text: &str, span: Span) -> Token {
        let context = Context::SOURCE;
        Token { kind, text: text.into(), span, context, gap: None, is_substituted: false }
    }

    /// Whether it is this word or operator.
    pub fn is(&self, text: &str) -> bool {
        &*self.text == text
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&&*self.text)
    }

    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Word(_))
    }

    pub fn is_operator(&self) -> bool {
        matches!(self.kind, Kind::Operator)
    }

    /// Whether it is a word that is not reserved.
    pub fn is_name(&self) -> bool {
        self.is_word() && !is_reserved(&self.text)
    }

    /// Whether it is a word that can stand in a path.
    pub fn is_segment(&self) -> bool {
        self.is_name() || self.is_any(&["self", "Self", "super", "crate", "$crate"])
    }

    /// Whether it is part of a `#[doc]` attribute that was written as a comment.
    pub fn is_of_doc_comment(&self) -> bool {
        let is_comment = |text: String| text.starts_with("//") || text.starts_with("/*");
        self.span.source_text().is_some_and(is_comment)
    }

    /// What is inside it, if it is a group in these brackets.
    pub fn inside(&self, delimiter: Delimiter) -> Option<&Tokens> {
        match &self.kind {
            Kind::Group(group) if group.delimiter == delimiter => Some(&group.tokens),
            _ => None,
        }
    }

    /// What is inside it, if it is a group or a fragment.
    pub fn inner(&self) -> Option<&Tokens> {
        match &self.kind {
            Kind::Group(Delimited { tokens, .. }) | Kind::Fragment(Fragment { tokens, .. }) => {
                Some(tokens)
            }
            _ => None,
        }
    }

    /// What a fragment holds, if that is one token. Otherwise the token itself.
    pub fn unwrapped(&self) -> &Token {
        match &self.kind {
            Kind::Fragment(fragment) if let [only] = &*fragment.tokens => only.unwrapped(),
            _ => self,
        }
    }

    /// Writes it as it was written, without the bounds of fragments.
    pub fn write(&self, out: &mut Vec<TokenTree>) {
        match &self.kind {
            Kind::Word(ident) => out.push(ident.clone().into()),
            Kind::Lifetime(ident) => write_lifetime(ident.clone(), out),
            Kind::Literal(literal) => out.push(literal.clone().into()),
            Kind::Operator => write_operator(&self.text, self.span, out),
            Kind::Group(inner) => out.push(group(inner.delimiter, plain(&inner.tokens), self.span)),
            Kind::Fragment(inner) => inner.tokens.iter().for_each(|token| token.write(out)),
        }
    }
}

#[rustfmt::skip]
pub fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "_" | "$crate" | "abstract" | "as" | "async" | "await" | "become" | "box" | "break" | "const"
            | "continue" | "crate" | "do" | "dyn" | "else" | "enum" | "extern" | "false" | "final"
            | "fn" | "for" | "if" | "impl" | "in" | "let" | "loop" | "macro" | "match" | "mod"
            | "move" | "mut" | "override" | "priv" | "pub" | "ref" | "return" | "self" | "Self"
            | "static" | "struct" | "super" | "trait" | "true" | "try" | "type" | "typeof" | "unsafe"
            | "unsized" | "use" | "virtual" | "where" | "while" | "yield"
    ) || (word == "gen" && source::edition() >= 2024)
}

/// Reads a stream. `end` is the bracket that follows it.
pub fn read(stream: TokenStream, end: Span) -> Tokens {
    let (mut trees, mut tokens) = (stream.into_iter().peekable(), Vec::new());
    while let Some(tree) = trees.next() {
        let (span, mut last) = (tree.span(), tree.span());
        let mut token = match tree {
            TokenTree::Ident(ident) => {
                Token::new(Kind::Word(ident.clone()), &ident.to_string(), span)
            }
            TokenTree::Literal(literal) => {
                Token::new(Kind::Literal(literal.clone()), &literal.to_string(), span)
            }
            TokenTree::Group(group) => read_group(&group),
            TokenTree::Punct(quote)
                if quote.as_char() == '\''
                    && let Some(TokenTree::Ident(name)) = trees.next() =>
            {
                last = name.span();
                Token::new(Kind::Lifetime(name.clone()), &format!("'{name}"), span)
            }
            TokenTree::Punct(mut punct) => {
                let mut text = punct.to_string();
                while punct.spacing() == proc_macro2::Spacing::Joint
                    && let Some(TokenTree::Punct(next)) =
                        trees.next_if(|next| continues_operator(&text, next))
                {
                    text.push(next.as_char());
                    (last, punct) = (next.span(), next);
                }
                Token::new(Kind::Operator, &text, span)
            }
        };
        token.gap = Some((last, trees.peek().map_or(end, TokenTree::span)));
        tokens.push(token);
    }
    tokens.into()
}

fn continues_operator(text: &str, next: &TokenTree) -> bool {
    matches!(next, TokenTree::Punct(next) if OPERATORS.contains(&&*format!("{text}{next}")))
}

fn read_group(group: &Group) -> Token {
    let (tokens, close) = (read(group.stream(), group.span_close()), group.span_close());
    let kind = match (group.delimiter(), &*tokens) {
        (Delimiter::None, [only]) if matches!(only.kind, Kind::Lifetime(_)) => {
            return Token { is_substituted: true, ..only.clone() };
        }
        (Delimiter::None, _) => Kind::Fragment(Fragment {
            specifier: fragment::guess(&tokens),
            tokens,
            is_guessed: true,
        }),
        (delimiter, _) => {
            let gap = (group.span_open(), tokens.first().map_or(close, |first| first.span));
            Kind::Group(Delimited { delimiter, tokens, gap })
        }
    };
    Token::new(kind, "", group.span())
}

/// [Writes](Token::write) some tokens.
pub fn plain(tokens: &[Token]) -> TokenStream {
    let mut out = Vec::new();
    tokens.iter().for_each(|token| token.write(&mut out));
    out.into_iter().collect()
}

pub fn group(delimiter: Delimiter, stream: TokenStream, span: Span) -> TokenTree {
    let mut group = Group::new(delimiter, stream);
    group.set_span(span);
    group.into()
}

pub fn write_operator(text: &str, span: Span, out: &mut Vec<TokenTree>) {
    use proc_macro2::Spacing::{Alone, Joint};
    for (index, character) in text.char_indices() {
        let mut punct = Punct::new(character, if index + 1 < text.len() { Joint } else { Alone });
        punct.set_span(span);
        out.push(punct.into());
    }
}

pub fn write_lifetime(name: Ident, out: &mut Vec<TokenTree>) {
    let mut quote = Punct::new('\'', proc_macro2::Spacing::Joint);
    quote.set_span(name.span());
    out.extend([quote.into(), TokenTree::from(name)]);
}
