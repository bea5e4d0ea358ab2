//! The kernel library's table of contents. `library/README.md` has the rules that it relies on.
//!
//! Parsing the whole library would take seconds in a macro, so it is cut into items and members by
//! indentation, and each piece is parsed when a kernel first needs it.

mod files;
pub mod names;

use std::sync::OnceLock;

use kernel_ir::{Arena, id};
use rustc_hash::FxHashMap;

id! { pub struct EntryId }

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A function or a constant.
    Value,
    Type,
    Trait,
    Impl,
}

/// An item of the library.
pub struct Entry {
    pub module: &'static str,
    pub kind: Kind,
    /// For an impl, its trait's name or nothing.
    pub name: &'static str,
    /// For an impl, the outermost name or bracket of its type, or nothing if that is a parameter.
    pub target: &'static str,
    pub public: bool,
    /// The source. That of a trait or an impl stops before its opening brace.
    pub text: &'static str,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: &'static str,
    pub is_type: bool,
    pub public: bool,
    pub text: &'static str,
}

#[derive(Default)]
pub struct Library {
    pub entries: Arena<EntryId, Entry>,
    modules: Vec<&'static str>,
    named: Index,
    /// By trait.
    impls: Index,
    /// Traits and inherent impls, by the names of their members.
    owners: Index,
}

type Index = FxHashMap<&'static str, Vec<EntryId>>;

fn find<'a>(index: &'a Index, name: &str) -> &'a [EntryId] {
    index.get(name).map_or(&[], Vec::as_slice)
}

pub fn library() -> &'static Library {
    static LIBRARY: OnceLock<Library> = OnceLock::new();
    LIBRARY.get_or_init(|| {
        let mut library = Library::default();
        for &(module, text) in files::FILES.iter().chain(kernel_core::SOURCES) {
            library.add_module(module, text, 0);
        }
        library
    })
}

impl Library {
    pub fn is_module(&self, path: &str) -> bool {
        self.modules.contains(&path)
    }

    pub fn item(&self, module: &str, name: &str) -> Option<EntryId> {
        find(&self.named, name).iter().copied().find(|&id| self.entries[id].module == module)
    }

    /// The type or trait that a bare name means in the library's own code.
    pub fn type_named(&self, name: &str) -> Option<EntryId> {
        find(&self.named, name).iter().copied().find(|&id| self.entries[id].kind != Kind::Value)
    }

    pub fn impls_of(&self, trait_name: &str) -> &[EntryId] {
        find(&self.impls, trait_name)
    }

    pub fn owners_of(&self, member: &str) -> &[EntryId] {
        find(&self.owners, member)
    }

    fn add_module(&mut self, module: &'static str, text: &'static str, indent: usize) {
        self.modules.push(module);
        for piece in pieces(text, indent) {
            let (public, keyword, name) = declaration(piece.line);
            let kind = match keyword {
                "struct" | "enum" | "type" => Kind::Type,
                "trait" => Kind::Trait,
                "impl" => Kind::Impl,
                "use" => continue,
                "mod" => {
                    // The library is built once and never freed.
                    self.add_module(
                        format!("{module}::{name}").leak(),
                        piece.braced().1,
                        indent + 4,
                    );
                    continue;
                }
                _ => Kind::Value,
            };
            let mut entry = Entry {
                module,
                kind,
                name,
                target: "",
                public,
                text: piece.text,
                members: Vec::new(),
            };
            if let Kind::Trait | Kind::Impl = kind {
                let body;
                (entry.text, body) = piece.braced();
                if kind == Kind::Impl {
                    (entry.name, entry.target) = impl_header(entry.text);
                }
                for member in pieces(body, indent + 4) {
                    let (public, keyword, name) = declaration(member.line);
                    let public = public || !entry.name.is_empty();
                    entry.members.push(Member {
                        name,
                        is_type: keyword == "type",
                        public,
                        text: member.text,
                    });
                }
            }
            self.add(entry);
        }
    }

    fn add(&mut self, entry: Entry) {
        let id = self.entries.push(entry);
        let entry = &self.entries[id];
        let index = if entry.kind == Kind::Impl { &mut self.impls } else { &mut self.named };
        index.entry(entry.name).or_default().push(id);
        if entry.kind == Kind::Trait || entry.name.is_empty() {
            for member in &entry.members {
                self.owners.entry(member.name).or_default().push(id);
            }
        }
    }
}

/// An item or member.
struct Piece {
    /// With its attributes.
    text: &'static str,
    /// From its first keyword on.
    line: &'static str,
}

impl Piece {
    /// What stands before the braces, and what is inside them.
    fn braced(&self) -> (&'static str, &'static str) {
        let (header, rest) = self.line.split_once('{').unwrap_or((self.line, "}"));
        (header, &rest[..rest.rfind('}').unwrap_or(0)])
    }
}

/// Cuts text into the pieces that start at this indentation. A piece ends at the first line that is no
/// deeper and closes with `;` or `}`, or else where the next begins.
fn pieces(text: &'static str, indent: usize) -> Vec<Piece> {
    let (bytes, mut pieces) = (text.as_bytes(), Vec::new());
    let (mut at, mut attributes, mut open) = (0, None, None);
    let mut close = |open: &mut Option<(usize, usize)>, end| {
        if let Some((start, line)) = open.take() {
            pieces.push(Piece { text: &text[start..end], line: &text[line..end] });
        }
    };
    while at < bytes.len() {
        // Unoptimised, a pattern is several times quicker than indexing or an iterator.
        let mut rest = &bytes[at..];
        while let [..=0x09 | 0x0b.., after @ ..] = rest {
            rest = after;
        }
        let end = bytes.len() - rest.len();
        if at + indent < end && bytes[at + indent] != b' ' {
            match &bytes[at + indent..end] {
                [b'/', ..] => close(&mut open, at),
                [b'#', ..] => {
                    close(&mut open, at);
                    attributes.get_or_insert(at);
                }
                [b'w', b'h', b'e', b'r', b'e', ..] => {}
                [b'a'..=b'z', ..] => {
                    close(&mut open, at);
                    open = Some((attributes.take().unwrap_or(at), at + indent));
                }
                _ => {}
            }
        }
        at = end + 1;
    }
    close(&mut open, bytes.len());
    pieces
}

/// Splits off the identifier at the start of text, and the space after it.
fn word(text: &'static str) -> (&'static str, &'static str) {
    let (bytes, mut len) = (text.as_bytes(), 0);
    while len < bytes.len() && matches!(bytes[len], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_')
    {
        len += 1;
    }
    (&text[..len], &text[len + usize::from(len < bytes.len() && bytes[len] == b' ')..])
}

/// Whether a declaration is public, its keyword, and its name.
fn declaration(mut text: &'static str) -> (bool, &'static str, &'static str) {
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
fn after_generics(text: &'static str) -> &'static str {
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
fn path(text: &'static str) -> (&'static str, &'static str) {
    match word(text) {
        (_, rest) if rest.starts_with("::") => path(&rest[2..]),
        (name, rest) => (name, after_generics(rest)),
    }
}

/// An impl's [`Entry::name`] and [`Entry::target`].
fn impl_header(header: &'static str) -> (&'static str, &'static str) {
    let header = &header["impl".len()..];
    let after = after_generics(header);
    let generics = &header[..header.len() - after.len()];
    let (trait_name, ty) = match path(after) {
        (name, rest) if word(rest).0 == "for" => (name, word(rest).1),
        _ => ("", after),
    };
    let target = match path(ty).0 {
        "" => &ty[..1],
        name if generics.split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
            && name.len() <= 2
            && !name.starts_with(char::is_lowercase) =>
        {
            ""
        }
        name => name,
    };
    (trait_name, target)
}
