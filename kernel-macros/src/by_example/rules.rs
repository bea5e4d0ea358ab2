//! The rules of a `macro_rules!`, and the choice among them.

use proc_macro2::{Delimiter, Ident};

use super::fragment::Specifier;
use super::hygiene;
use super::matcher::{Captures, Matcher};
use super::refusal::Refusal;
use super::token::{Delimited, Kind, Token};
use crate::source;

/// One piece of a rule's matcher or template.
pub enum Piece {
    Token(Token),
    /// A group's token, and its content as pieces.
    Group(Token, Delimiter, Vec<Piece>),
    /// `$name`, which in a matcher has a specifier.
    Variable {
        dollar: Token,
        name: Token,
        specifier: Option<Specifier>,
    },
    Repetition {
        body: Vec<Piece>,
        separator: Option<Token>,
        count: Count,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    Any,
    AtLeastOne,
    AtMostOne,
}

impl Count {
    fn of(token: &Token) -> Option<Count> {
        match &*token.text {
            "*" => Some(Count::Any),
            "+" => Some(Count::AtLeastOne),
            "?" => Some(Count::AtMostOne),
            _ => None,
        }
    }
}

/// Each rule's matcher and template.
pub struct Rules(Vec<(Matcher, Vec<Piece>)>);

impl Rules {
    /// Gives `None` for what is not stable Rust. What a macro around the item wrote is taken to be of the `outer` edition.
    pub fn parse(tokens: &[Token], outer: u32) -> Option<Rules> {
        let rule = |tokens: &[Token]| match tokens {
            [matcher, arrow, template] if arrow.is("=>") => Some((
                Matcher::new(&pieces(matcher.inner()?, true, outer)?)?,
                pieces(template.inner()?, false, outer)?,
            )),
            _ => None,
        };
        let rules = tokens.split(|token| token.is(";")).filter(|rule| !rule.is_empty());
        rules.map(rule).collect::<Option<_>>().map(Rules)
    }

    /// The template of the first rule that matches, and what its metavariables stand for.
    pub fn select(&self, input: &[Token]) -> Result<(&[Piece], Captures), Refusal> {
        // A rule that matches by a guess is the one that rustc took if no later one matches.
        let mut by_guess = None;
        for (matcher, template) in &self.0 {
            match matcher.run(input)? {
                None => {}
                Some(_) if by_guess.is_some() => return Err(Refusal::OuterFragment),
                Some(found) if found.is_guessed => by_guess = Some((&**template, found.captures)),
                Some(found) => return Ok((template, found.captures)),
            }
        }
        by_guess.ok_or(Refusal::NoRule)
    }
}

fn pieces(mut tokens: &[Token], is_matcher: bool, outer: u32) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        if is_matcher && first.is_of_doc_comment() {
            continue;
        }
        pieces.push(match (&first.kind, rest) {
            (Kind::Group(Delimited { delimiter, tokens, .. }), _) => {
                Piece::Group(first.clone(), *delimiter, self::pieces(tokens, is_matcher, outer)?)
            }
            (_, [_, ..]) if first.is("$") => after_dollar(first, &mut tokens, is_matcher, outer)?,
            _ => Piece::Token(first.clone()),
        });
    }
    Some(pieces)
}

fn after_dollar(
    dollar: &Token,
    tokens: &mut &[Token],
    is_matcher: bool,
    outer: u32,
) -> Option<Piece> {
    let first = tokens.split_off_first()?;
    if let Some(body) = first.inside(Delimiter::Parenthesis) {
        let next = tokens.split_off_first()?;
        let (separator, count) = match Count::of(next) {
            Some(count) => (None, count),
            None => (Some(next.clone()), Count::of(tokens.split_off_first()?)?),
        };
        return Some(Piece::Repetition {
            body: pieces(body, is_matcher, outer)?,
            separator,
            count,
        });
    }
    if first.is("crate") {
        let kind = Kind::Word(Ident::new("crate", first.span));
        return Some(Piece::Token(Token { kind, text: "$crate".into(), ..first.clone() }));
    }
    let specifier = match is_matcher {
        true => {
            let word = &tokens.split_off(..2)?[1];
            let is_outer = outer != source::edition() && hygiene::is_from_outer_macro(word.span);
            Some(Specifier::named(&word.text, if is_outer { outer } else { source::edition() })?)
        }
        false => None,
    };
    first.is_word().then(|| Piece::Variable {
        dollar: dollar.clone(),
        name: first.clone(),
        specifier,
    })
}
