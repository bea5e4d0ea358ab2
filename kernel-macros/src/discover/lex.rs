//! Splits a file into tokens. rustc's own lexer would lose their positions.

use std::ops::Range;

/// A word, a literal or one other character.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Bytes into the file.
    pub offset: usize,
    /// For an opening bracket, the position of the token that closes it. Otherwise its own.
    pub last: usize,
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.bytes().all(is_in_word)
    }
}

/// The tokens of a text.
pub struct Tokens<'a> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
}

impl<'a> std::ops::Deref for Tokens<'a> {
    type Target = [Token<'a>];

    fn deref(&self) -> &Self::Target {
        &self.tokens
    }
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        Tokens { source, tokens: tokens(source) }
    }

    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    /// The value of a plain string literal.
    pub fn string(&self, at: usize) -> Option<&'a str> {
        self.text(at).strip_prefix('"')?.strip_suffix('"')
    }

    /// The tokens inside the brackets that open at a position.
    pub fn inside(&self, open: usize) -> Range<usize> {
        open + 1..self.tokens[open].last.max(open + 1)
    }

    /// The bytes inside them.
    pub fn bytes(&self, open: usize) -> Range<usize> {
        let start = self.tokens[open].offset + 1;
        start..self.tokens[self.tokens[open].last].offset.max(start)
    }

    /// The text inside them.
    pub fn between(&self, open: usize) -> &'a str {
        &self.source[self.bytes(open)]
    }

    /// The positions in a range that are not inside its brackets.
    pub fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |&at: &usize| Some(self.tokens.get(at)?.last + 1);
        std::iter::successors(Some(range.start), next).take_while(move |&at| at < range.end)
    }

    pub fn find(&self, range: Range<usize>, texts: &[&str]) -> Option<usize> {
        self.outermost(range).find(|&at| texts.contains(&self.text(at)))
    }

    pub fn words(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        self.tokens[range].iter().filter(|token| token.is_word()).map(|token| token.text)
    }

    /// The token by which the item that a keyword starts is placed, unless it is a module.
    pub fn anchor(&self, at: usize) -> Option<usize> {
        match [self.text(at), self.text(at + 1)] {
            ["const" | "static", "fn" | "unsafe" | "async" | "extern"] => None,
            _ if at > 0
                && matches!(
                    self.text(at - 1),
                    "'" | "*" | "<" | "," | "." | ":" | ">" | "&" | "="
                ) =>
            {
                None
            }
            ["static", "mut"] => Some(at + 2),
            ["fn" | "const" | "static" | "struct" | "enum" | "union" | "trait" | "type", _] => {
                Some(at + 1)
            }
            ["impl", _] => Some(at),
            _ => None,
        }
        .filter(|&anchor| self.tokens.get(anchor).is_some_and(Token::is_word))
    }
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..)
}

/// Leaves out comments, and the `r#` of words. Text that is not Rust gives some tokens too.
fn tokens(text: &str) -> Vec<Token<'_>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let (mut tokens, mut open): (Vec<Token>, Vec<usize>) = (Vec::new(), Vec::new());
    while at < bytes.len() {
        let (start, rest) = (at, &text[at..]);
        let (len, is_token) = match rest.as_bytes() {
            [b' ' | b'\n' | b'\r' | b'\t', ..] => (1, false),
            [b'/', b'/', ..] => (rest.find('\n').unwrap_or(rest.len()), false),
            [b'/', b'*', ..] => (comment_len(rest.as_bytes()), false),
            [b'r', b'#', next, ..] if is_in_word(*next) => (2, false),
            [b'r', b'#' | b'"', ..] | [b'b' | b'c', b'r', b'#' | b'"', ..] => (raw_len(rest), true),
            [b'"', ..] | [b'\'', b'\\', ..] => (quoted_len(rest.as_bytes()), true),
            [b'\'', ..] if rest.chars().nth(2) == Some('\'') => (quoted_len(rest.as_bytes()), true),
            [first, ..] if is_in_word(*first) => {
                (rest.bytes().take_while(|&it| is_in_word(it)).count(), true)
            }
            _ => (1, true),
        };
        at += len;
        if !is_token {
            continue;
        }
        let last = tokens.len();
        match bytes[start] {
            b'(' | b'[' | b'{' => open.push(last),
            b')' | b']' | b'}' => {
                open.pop().into_iter().for_each(|first| tokens[first].last = last)
            }
            _ => {}
        }
        let offset = text[..start].strip_suffix("r#").map_or(start, str::len);
        tokens.push(Token { text: &text[start..at], offset, last });
    }
    tokens
}

fn comment_len(bytes: &[u8]) -> usize {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 && at < bytes.len() {
        (at, depth) = match bytes[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}

fn raw_len(text: &str) -> usize {
    let Some((prefix, rest)) = text.split_once('"') else { return text.len() };
    let end = format!("\"{}", prefix.trim_start_matches(['b', 'c', 'r']));
    rest.find(&end).map_or(text.len(), |len| prefix.len() + 1 + len + end.len())
}

fn quoted_len(bytes: &[u8]) -> usize {
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(at + 1)
}

#[test]
fn brackets_in_literals_and_comments_do_not_count() {
    let text = r##"f(r#"")"#, '(', '\'', "\")", 'é', &'a r#mod /* /* ) */ ) */) // )"##;
    let tokens = tokens(text);
    let texts = Vec::from_iter(tokens.iter().map(|token| token.text).filter(|&text| text != ","));
    let expected =
        ["f", "(", r##"r#"")"#"##, "'('", r"'\''", r#""\")""#, "'é'", "&", "'", "a", "mod", ")"];
    assert_eq!(texts, expected);
    assert_eq!(tokens[1].last, tokens.len() - 1);
}
