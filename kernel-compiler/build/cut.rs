//! Cuts the library's text into items and members by its indentation, without parsing it.

/// An item or member.
pub struct Piece<'a> {
    /// With its attributes.
    pub text: &'a str,
    /// From its first keyword on.
    pub line: &'a str,
}

impl<'a> Piece<'a> {
    /// What stands before the braces, and what is inside them.
    pub fn braced(&self) -> (&'a str, &'a str) {
        let (header, rest) = self.line.split_once('{').unwrap_or((self.line, "}"));
        (header, &rest[..rest.rfind('}').unwrap_or(0)])
    }

    /// A function's signature, from `fn` on, and its body if it has one.
    pub fn function(&self) -> (&'a str, &'a str) {
        let text = self.line[self.line.find("fn ").unwrap_or(0)..].trim_end();
        // Braces inside a signature close on their own line.
        match text.find("{\n").or_else(|| text.strip_suffix("{}").map(str::len)) {
            Some(body) => text.split_at(body),
            None => (text.trim_end_matches(';'), ""),
        }
    }
}

/// Cuts text into the pieces that start at this indentation. Each ends where the next, or a comment, begins.
pub fn pieces(text: &str, indent: usize) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let (mut at, mut attributes, mut open) = (0, None, None);
    let mut close = |open: &mut Option<(usize, usize)>, end| {
        if let Some((start, line)) = open.take() {
            pieces.push(Piece { text: &text[start..end], line: &text[line..end] });
        }
    };
    for line in text.split_inclusive('\n') {
        match line.as_bytes().split_at_checked(indent) {
            Some((margin, _)) if !margin.trim_ascii().is_empty() => {}
            Some((_, [b'/', ..])) => close(&mut open, at),
            Some((_, [b'#', ..])) => {
                close(&mut open, at);
                attributes.get_or_insert(at);
            }
            Some((_, rest @ [b'a'..=b'z', ..])) if rest.trim_ascii() != b"where" => {
                close(&mut open, at);
                open = Some((attributes.take().unwrap_or(at), at + indent));
            }
            _ => {}
        }
        at += line.len();
    }
    close(&mut open, text.len());
    pieces
}

/// Splits off the identifier at the start of text, and the space after it.
fn word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_');
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (word, rest.strip_prefix(' ').unwrap_or(rest))
}

/// Whether a declaration is public, its keyword, and its name.
pub fn declaration(mut text: &str) -> (bool, &str, &str) {
    let mut public = false;
    loop {
        let (keyword, rest) = word(text);
        match keyword {
            "pub" if rest.starts_with("(crate) ") => return declaration(&rest["(crate) ".len()..]),
            "pub" => public = true,
            "unsafe" => {}
            "const" if rest.starts_with("fn ") || rest.starts_with("unsafe ") => {}
            _ => return (public, keyword, word(rest).0),
        }
        text = rest;
    }
}

/// Skips the angle brackets at the start of text, if there are any.
fn after_generics(text: &str) -> &str {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0, 0);
    while at < bytes.len() && (depth > 0 || (at == 0 && bytes[0] == b'<')) {
        match bytes[at] {
            b'<' => depth += 1,
            b'>' if bytes[at - 1] != b'-' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    text[at..].trim_start()
}

/// Splits off the last name of the path at the start of text.
fn path(text: &str) -> (&str, &str) {
    match word(text) {
        (_, rest) if rest.starts_with("::") => path(&rest[2..]),
        (name, rest) => (name, after_generics(rest)),
    }
}

/// An impl's trait, or nothing, and its type as variants of `Target`.
pub fn impl_header(header: &str) -> (&str, Vec<String>) {
    let header = &header["impl".len()..];
    let after = after_generics(header);
    let generics = &header[..header.len() - after.len()];
    let (trait_name, mut ty) = match path(after) {
        (name, rest) if word(rest).0 == "for" => (name, word(rest).1),
        _ => ("", after),
    };
    let mut target = Vec::new();
    while let Some(referent) = ty.strip_prefix('&') {
        target.push(if word(referent).0 == "mut" { "Mutable" } else { "Shared" }.into());
        ty = referent.strip_prefix("mut ").unwrap_or(referent);
    }
    let name = path(ty).0;
    let mut params = generics.split(['<', ',']).map(|param| word(param.trim_start()));
    target.push(match (params.find(|param| param.0 == name), ty.as_bytes()[0]) {
        (_, b'[') => "Sequence".into(),
        (_, b'(') => "Tuple".into(),
        _ if name.is_empty() => "Any".into(),
        (Some((_, bounds)), _) => match word(bounds.trim_start_matches([':', ' '])).0 {
            "Int" | "Signed" | "Unsigned" => "Integer".into(),
            "Ieee" => "Float".into(),
            _ => "Any".into(),
        },
        (None, _) => format!("Named({name:?})"),
    });
    (trait_name, target)
}
