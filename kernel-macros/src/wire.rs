//! The token form of what travels along a chain. An item's source is one group, which is never opened.

use kernel_compiler::front::link::{Unit, UnitId, UnitKind};
use proc_macro2::{Delimiter, Group, Ident, Literal, Span, TokenStream, TokenTree};

/// A value that can be written as one token tree and read back.
pub trait Wire: Sized {
    fn write(&self) -> TokenTree;
    fn read(token: TokenTree) -> Option<Self>;
}

pub fn list(tokens: impl IntoIterator<Item = TokenTree>) -> TokenTree {
    Group::new(Delimiter::Bracket, tokens.into_iter().collect()).into()
}

/// Reads the values of a list in turn.
pub struct Reader(proc_macro2::token_stream::IntoIter);

impl Reader {
    pub fn new(tokens: TokenStream) -> Self {
        Reader(tokens.into_iter())
    }

    pub fn open(token: TokenTree) -> Option<Self> {
        Group::read(token).map(|group| Reader::new(group.stream()))
    }

    pub fn read<T: Wire>(&mut self) -> Option<T> {
        T::read(self.0.next()?)
    }

    pub fn rest<T: Wire>(self) -> Option<Vec<T>> {
        self.0.map(T::read).collect()
    }
}

impl Wire for Group {
    fn write(&self) -> TokenTree {
        self.clone().into()
    }

    fn read(token: TokenTree) -> Option<Self> {
        if let TokenTree::Group(group) = token { Some(group) } else { None }
    }
}

impl Wire for TokenStream {
    fn write(&self) -> TokenTree {
        Group::new(Delimiter::Brace, self.clone()).into()
    }

    fn read(token: TokenTree) -> Option<Self> {
        Group::read(token).map(|group| group.stream())
    }
}

/// A path or a name, which needs no escapes.
impl Wire for String {
    fn write(&self) -> TokenTree {
        Literal::string(self).into()
    }

    fn read(token: TokenTree) -> Option<Self> {
        Some(token.to_string().trim_matches('"').into())
    }
}

impl Wire for UnitId {
    fn write(&self) -> TokenTree {
        Ident::new(&format!("u{:x}", self.0), Span::call_site()).into()
    }

    fn read(token: TokenTree) -> Option<Self> {
        u64::from_str_radix(token.to_string().strip_prefix('u')?, 16).ok().map(UnitId)
    }
}

impl Wire for UnitKind {
    fn write(&self) -> TokenTree {
        Literal::usize_unsuffixed(*self as usize).into()
    }

    fn read(token: TokenTree) -> Option<Self> {
        UnitKind::ALL.get(token.to_string().parse::<usize>().ok()?).copied()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self) -> TokenTree {
        list(self.iter().map(T::write))
    }

    fn read(token: TokenTree) -> Option<Self> {
        Reader::open(token)?.rest()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn write(&self) -> TokenTree {
        list([self.0.write(), self.1.write()])
    }

    fn read(token: TokenTree) -> Option<Self> {
        let mut reader = Reader::open(token)?;
        Some((reader.read()?, reader.read()?))
    }
}

impl Wire for Unit {
    fn write(&self) -> TokenTree {
        let checked_by = Vec::from_iter(self.checked_by);
        list([
            self.id.write(),
            self.source.write(),
            self.links.write(),
            self.kind.write(),
            checked_by.write(),
            self.krate.write(),
        ])
    }

    fn read(token: TokenTree) -> Option<Self> {
        let mut reader = Reader::open(token)?;
        Some(Unit {
            id: reader.read()?,
            source: reader.read()?,
            links: reader.read()?,
            kind: reader.read()?,
            checked_by: reader.read::<Vec<_>>()?.pop(),
            krate: reader.read()?,
        })
    }
}

/// Units by id, each still in its token form, since most only pass through.
pub type Bundle = Vec<(UnitId, Group)>;

pub fn pack(unit: &Unit) -> (UnitId, Group) {
    (unit.id, Group::new(Delimiter::Bracket, unit.write().into()))
}

pub fn unpack(packed: &Group) -> Option<Unit> {
    Reader::new(packed.stream()).read()
}
