//! The text of tokens, as rustc prints it.
//!
//! rustc remembers which tokens touched in the source, and forgets that for those that a template wrote. Between
//! any others it puts a space, but for a few pairs such as `f(` and `x,`.

use proc_macro2::{Delimiter, Span, TokenStream};

use super::hygiene::{self, Context};
use super::layout::MARGIN;
use super::refusal::Refusal;
use super::stash::begins_call;
use super::token::{self, Kind, Token};

/// What `stringify!` gives, if that fits a line.
pub fn exact(tokens: &[Token]) -> Result<String, Refusal> {
    let mut printer = Printer { text: String::new(), is_quoting: false, is_sure: true };
    printer.list(tokens);
    let is_unbreakable = matches!(tokens, [only] if only.unwrapped().inner().is_none());
    if printer.is_sure && (printer.text.len() < MARGIN || is_unbreakable) {
        Ok(printer.text)
    } else {
        Err(Refusal::Spacing)
    }
}

/// The same for a part of an assertion's condition. rustc formats that afresh, so a template's own spacing is the nearest.
pub fn quoted(tokens: &[Token]) -> String {
    let mut printer = Printer { text: String::new(), is_quoting: true, is_sure: true };
    printer.list(tokens);
    printer.text
}

/// Writes a condition without the bounds of fragments, but with the parentheses that those then need. rustc does not parse
/// what `is_in_call`, and so adds none there.
pub fn parenthesised(tokens: &[Token], is_in_call: bool) -> TokenStream {
    let mut out = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_in_call = is_in_call || begins_call(&tokens[..index]);
        let group = |delimiter, inner| {
            token::group(delimiter, parenthesised(inner, is_in_call), token.span)
        };
        match &token.kind {
            Kind::Group(it) => out.push(group(it.delimiter, &it.tokens)),
            Kind::Fragment(it) if !is_in_call && needs_parentheses(tokens, index) => {
                out.push(group(Delimiter::Parenthesis, &it.tokens))
            }
            Kind::Fragment(it) => out.extend(parenthesised(&it.tokens, is_in_call)),
            _ => {
                token.write(&mut out);
                // The span of its last character tells whether a space follows.
                let is_transcribed =
                    token.context != Context::SOURCE || hygiene::is_from_outer_macro(token.span);
                let gap = token.gap.filter(|_| !(is_in_call && is_transcribed));
                let span = gap.map_or_else(Span::call_site, |gap| gap.0);
                out.last_mut().into_iter().for_each(|last| last.set_span(span));
            }
        }
    }
    out.into_iter().collect()
}

struct Printer {
    text: String,
    is_quoting: bool,
    /// Whether the text so far is known to be rustc's.
    is_sure: bool,
}

impl Printer {
    fn list(&mut self, tokens: &[Token]) {
        for (index, token) in tokens.iter().enumerate() {
            self.token(token);
            if tokens.get(index + 1).is_some_and(|next| takes_space(token, next))
                && !self.is_joined(token)
            {
                self.text.push(' ');
            }
        }
    }

    fn token(&mut self, token: &Token) {
        match &token.kind {
            Kind::Group(group) => match group.delimiter {
                Delimiter::Parenthesis => self.bracketed("(", &group.tokens, ")"),
                Delimiter::Bracket => self.bracketed("[", &group.tokens, "]"),
                _ if group.tokens.is_empty() || touch(group.gap) => {
                    self.bracketed("{", &group.tokens, "}")
                }
                _ => self.bracketed("{ ", &group.tokens, " }"),
            },
            Kind::Fragment(fragment) => self.list(&fragment.tokens),
            _ => {
                // rustc makes a raw string of a doc comment, and gives us an ordinary one.
                self.is_sure &= self.is_quoting || !token.is_of_doc_comment();
                self.text.push_str(&token.text);
            }
        }
    }

    fn bracketed(&mut self, open: &str, tokens: &[Token], close: &str) {
        self.text.push_str(open);
        self.list(tokens);
        self.text.push_str(close);
    }

    /// Whether rustc remembers that no space followed a token.
    fn is_joined(&mut self, token: &Token) -> bool {
        let Some(gap) = token.gap else { return false };
        let is_transcribed = token.context != Context::SOURCE;
        let is_forgotten = match &token.kind {
            Kind::Fragment(_) => true,
            Kind::Group(group) => is_transcribed && group.delimiter == Delimiter::Bracket,
            _ => is_transcribed || token.is_substituted,
        };
        if !is_forgotten && !is_transcribed {
            self.is_sure &= ![gap.0, gap.1].into_iter().any(hygiene::is_from_outer_macro);
        }
        (self.is_quoting || !is_forgotten) && touch(gap)
    }
}

/// Whether a space comes between two tokens that are [`quoted`].
pub fn is_spaced(token: &Token, next: &Token) -> bool {
    takes_space(token, next) && !token.gap.is_some_and(touch)
}

fn touch((before, after): (Span, Span)) -> bool {
    let (end, start) = (before.unwrap().end(), after.unwrap().start());
    (end.line(), end.column()) == (start.line(), start.column())
}

fn takes_space(token: &Token, next: &Token) -> bool {
    let is_callee =
        (token.is_name() || token.is_any(&["fn", "Self", "pub"])) && !token.is_substituted;
    match &*token.text {
        "." => next.is_operator(),
        "$" if next.is_word() && !next.is_substituted => false,
        "#" if next.inside(Delimiter::Bracket).is_some() => false,
        _ if next.is("!") => !token.is_name() || token.is_substituted,
        _ if next.is_any(&[",", ";", "."]) => token.is_operator(),
        _ => !(is_callee && next.inside(Delimiter::Parenthesis).is_some()),
    }
}

/// Whether a fragment binds less tightly than an operator beside it.
fn needs_parentheses(tokens: &[Token], index: usize) -> bool {
    let Kind::Fragment(fragment) = &tokens[index].kind else { return false };
    let inside = (0..fragment.tokens.len()).filter_map(|at| precedence(&fragment.tokens, at));
    let Some(loosest) = inside.min() else { return false };
    let before = index.checked_sub(1).and_then(|at| precedence(tokens, at));
    before.is_some_and(|before| before >= loosest && loosest < PREFIX)
        || precedence(tokens, index + 1)
            .is_some_and(|after| after > loosest || (after, loosest) == (COMPARISON, COMPARISON))
}

const COMPARISON: u8 = 3;
const PREFIX: u8 = 11;

/// How tightly the token at a position binds, if it is an operator.
fn precedence(tokens: &[Token], index: usize) -> Option<u8> {
    let token = tokens.get(index)?;
    let follows_operand = index > 0 && !tokens[index - 1].is_operator();
    Some(match &*token.text {
        "-" | "!" | "*" | "&" if !follows_operand => PREFIX,
        _ if !follows_operand => return None,
        ".." | "..=" => 0,
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<" | ">" | "<=" | ">=" => COMPARISON,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "<<" | ">>" => 7,
        "+" | "-" => 8,
        "*" | "/" | "%" => 9,
        "as" => 10,
        "." | "?" => PREFIX + 1,
        _ => return None,
    })
}
