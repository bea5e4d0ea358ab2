//! The token form of what travels along a chain. An item's source is one group, which is never opened.

use kernel_compiler::front::link::{
    Caller, Link, Note, Otherwise, Part, Plan, Request, Role, Unit, UnitId, UnitKind,
};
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

impl Wire for Ident {
    fn write(&self) -> TokenTree {
        self.clone().into()
    }

    fn read(token: TokenTree) -> Option<Self> {
        if let TokenTree::Ident(ident) = token { Some(ident) } else { None }
    }
}

impl Wire for usize {
    fn write(&self) -> TokenTree {
        Literal::usize_unsuffixed(*self).into()
    }

    fn read(token: TokenTree) -> Option<Self> {
        token.to_string().parse().ok()
    }
}

impl Wire for bool {
    fn write(&self) -> TokenTree {
        usize::from(*self).write()
    }

    fn read(token: TokenTree) -> Option<Self> {
        Some(usize::read(token)? == 1)
    }
}

/// For enums without fields, by position in their `ALL`.
macro_rules! by_position {
    ($($name:ident),*) => {$(
        impl Wire for $name {
            fn write(&self) -> TokenTree {
                (*self as usize).write()
            }

            fn read(token: TokenTree) -> Option<Self> {
                Self::ALL.get(usize::read(token)?).copied()
            }
        }
    )*};
}
pub(super) use by_position;

/// For structs, as a list of all their fields.
macro_rules! by_fields {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Wire for $name {
            fn write(&self) -> TokenTree {
                $crate::link::wire::list([$(self.$field.write()),*])
            }

            fn read(token: TokenTree) -> Option<Self> {
                let mut reader = $crate::link::wire::Reader::open(token)?;
                Some($name { $($field: reader.read()?),* })
            }
        }
    )*};
}
pub(super) use by_fields;

by_position!(UnitKind, Role);

by_fields! {
    Unit { id, source, links, notes, kind, is_checked, is_kernel, is_before_2021, krate, modules }
    Link { key, unit, role }
    Plan { units, requests, parts, crates, modules, callers }
    Caller { unit, members, role, globs }
    Part { requests, guards }
    Request { key, prefix, ident, hides_glob, is_reserved, globs, through, is_doubtful, otherwise, askers }
}

impl Wire for Otherwise {
    fn write(&self) -> TokenTree {
        let (kind, guard): (usize, _) = match self {
            Otherwise::Host => (0, TokenStream::new()),
            Otherwise::Library(guard) => (1, guard.clone()),
            Otherwise::SurelyLibrary(guard) => (2, guard.clone()),
            Otherwise::NoTrait => (3, TokenStream::new()),
            Otherwise::SurelyUnit(unit, kind) => (4, (*unit, *kind).write().into()),
        };
        (kind, guard).write()
    }

    fn read(token: TokenTree) -> Option<Self> {
        Some(match <(usize, TokenStream)>::read(token)? {
            (0, _) => Otherwise::Host,
            (1, guard) => Otherwise::Library(guard),
            (2, guard) => Otherwise::SurelyLibrary(guard),
            (3, _) => Otherwise::NoTrait,
            (_, unit) => {
                let (unit, kind) = Reader::new(unit).read()?;
                Otherwise::SurelyUnit(unit, kind)
            }
        })
    }
}

impl Wire for Note {
    fn write(&self) -> TokenTree {
        let (kind, text): (usize, _) = match self {
            Note::Alias(path) => (0, path.clone()),
            Note::Plain(place) => (1, place.clone()),
            Note::Foreign(name) => (2, name.clone()),
            Note::Kernel => (3, String::new()),
            Note::Missing => (4, String::new()),
            Note::Device => (5, String::new()),
            Note::Contested(module) => (6, module.clone()),
        };
        (kind, text).write()
    }

    fn read(token: TokenTree) -> Option<Self> {
        Some(match <(usize, String)>::read(token)? {
            (0, path) => Note::Alias(path),
            (1, place) => Note::Plain(place),
            (2, name) => Note::Foreign(name),
            (3, _) => Note::Kernel,
            (4, _) => Note::Missing,
            (5, _) => Note::Device,
            (_, module) => Note::Contested(module),
        })
    }
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self) -> TokenTree {
        list(self.iter().map(T::write))
    }

    fn read(token: TokenTree) -> Option<Self> {
        Some(Vec::read(token)?.pop())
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
