//! Splits the text form into tokens.

use std::fmt;

/// Why text is not a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    line: usize,
    message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

pub(super) type Result<T> = std::result::Result<T, ParseError>;

const SIGILS: &[u8] = b"%'@$#!^&";

/// Whether a name can be written without quotes.
pub(super) fn is_bare(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A position in the text, with one token of lookahead.
pub(super) struct Tokens<'t> {
    text: &'t str,
    /// The next token as it is written. It is empty at the end.
    next: &'t str,
    /// Where `next` ends.
    end: usize,
    /// Where the token before `next` ends.
    taken: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        let mut tokens = Tokens { text, next: "", end: 0, taken: 0 };
        tokens.take();
        tokens
    }

    pub fn peek(&self) -> &'t str {
        self.next
    }

    pub fn take(&mut self) -> &'t str {
        let start = self.skip_blanks(self.end);
        self.taken = self.end;
        self.end = self.token_end(start);
        std::mem::replace(&mut self.next, &self.text[start..self.end])
    }

    fn skip_blanks(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        loop {
            match bytes[at..] {
                [b' ' | b'\n' | b'\r' | b'\t', ..] => at += 1,
                [b'/', b'/', ..] => at += self.text[at..].find('\n').unwrap_or(bytes.len() - at),
                _ => return at,
            }
        }
    }

    fn token_end(&self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let mut end = start + 1;
        match bytes[start..] {
            [] => start,
            [b'-', b'>', ..] => start + 2,
            [b'"', ..] => {
                while end < bytes.len() && bytes[end] != b'"' {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                bytes.len().min(end + 1)
            }
            [first, ..] if is_word(first) || SIGILS.contains(&first) => {
                while end < bytes.len() && is_word(bytes[end]) {
                    end += 1;
                }
                end
            }
            _ => self.text.ceil_char_boundary(end),
        }
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.next == token;
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Takes a token that `read` accepts. `what` describes such tokens.
    pub fn read<T>(&mut self, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        let item = read(self.next).ok_or_else(|| self.expected(what))?;
        self.take();
        Ok(item)
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        self.read("a number in range", |token| token.parse().ok())
    }

    /// Takes `keyword` and the number after it.
    pub fn property(&mut self, keyword: &str) -> Result<u32> {
        self.expect(keyword)?;
        self.number()
    }

    pub fn string(&mut self) -> Result<String> {
        self.read("a string", unquote)
    }

    /// A name, bare or quoted.
    pub fn name(&mut self) -> Result<String> {
        self.read(
            "a name",
            |token| if is_bare(token) { Some(token.into()) } else { unquote(token) },
        )
    }

    /// An error about the token last taken.
    pub fn error(&self, message: String) -> ParseError {
        self.error_at(self.taken, message)
    }

    /// An error about the next token.
    pub fn expected(&self, what: &str) -> ParseError {
        let found =
            if self.next.is_empty() { "the end".into() } else { format!("`{}`", self.next) };
        self.error_at(self.end - self.next.len(), format!("expected {what}, found {found}"))
    }

    fn error_at(&self, at: usize, message: String) -> ParseError {
        ParseError { line: self.text[..at].matches('\n').count() + 1, message }
    }
}

fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'-')
}

/// Undoes `format!("{:?}", string)`.
fn unquote(token: &str) -> Option<String> {
    let mut rest = token.strip_prefix('"')?.strip_suffix('"')?;
    let mut string = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        string.push_str(plain);
        let mut chars = escape.chars();
        let kind = chars.next()?;
        rest = chars.as_str();
        string.push(match kind {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            '0' => '\0',
            '\\' | '"' | '\'' => kind,
            'u' => {
                let (digits, after) = rest.strip_prefix('{')?.split_once('}')?;
                rest = after;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            _ => return None,
        });
    }
    Some(string + rest)
}
