//! Reads the library's signatures, impl headers and associated types straight from their text.
//!
//! These are most of what a kernel parses, and `syn` is slow in a macro: each time it peeks for a
//! keyword it formats an identifier. Only the forms that the library favours are read here. Any other
//! gives `None`, and is left to `syn`.

use proc_macro2::Span;
use syn::punctuated::Punctuated;
use syn::{Generics, Ident, Path, PathArguments, ReturnType, Type, TypeParamBound};

type Bounds = Punctuated<TypeParamBound, syn::Token![+]>;

/// `fn name<..>(..) -> .. where ..`.
pub fn signature(text: &str) -> Option<syn::Signature> {
    let mut reader = Reader { text, at: 0 };
    reader.expect("fn")?;
    let (ident, mut generics) = (reader.ident()?, reader.generics()?);
    reader.expect("(")?;
    let (inputs, output) = (reader.list(")", Reader::input)?, reader.output()?);
    generics.where_clause = reader.where_clause()?;
    reader.expect("")?;
    Some(syn::Signature {
        constness: None,
        asyncness: None,
        unsafety: None,
        abi: None,
        fn_token: token(),
        ident,
        generics,
        paren_token: token(),
        inputs,
        variadic: None,
        output,
    })
}

/// `impl<..> Trait for Type where .. {}`.
pub fn impl_header(text: &str) -> Option<syn::ItemImpl> {
    let mut reader = Reader { text, at: 0 };
    reader.expect("impl")?;
    let mut generics = reader.generics()?;
    let (trait_, self_ty) = match reader.ty()? {
        Type::Path(first) if reader.eat("for") => (Some((None, first.path, token())), reader.ty()?),
        first => (None, first),
    };
    generics.where_clause = reader.where_clause()?;
    reader.expect("{")?;
    Some(syn::ItemImpl {
        attrs: Vec::new(),
        defaultness: None,
        unsafety: None,
        impl_token: token(),
        generics,
        trait_,
        self_ty: Box::new(self_ty),
        brace_token: token(),
        items: Vec::new(),
    })
}

/// The bounds and the value in `type Name: Bounds = Value;`.
pub fn associated_type(text: &str) -> Option<(Bounds, Option<Type>)> {
    let mut reader = Reader { text, at: 0 };
    reader.expect("type")?;
    reader.ident()?;
    let bounds = if reader.eat(":") { reader.bounds()? } else { Bounds::new() };
    let value = if reader.eat("=") { Some(reader.ty()?) } else { None };
    reader.expect(";")?;
    Some((bounds, value))
}

fn token<T: Default>() -> T {
    T::default()
}

fn named(path: Path) -> Type {
    Type::Path(syn::TypePath { qself: None, path })
}

fn reference(is_mutable: bool, referent: Type) -> Type {
    let (mutability, elem) = (is_mutable.then(token), Box::new(referent));
    Type::Reference(syn::TypeReference { and_token: token(), lifetime: None, mutability, elem })
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    /// Moves to the next word, `::`, `->` or other character, and gives it. At the end it is empty.
    fn peek(&mut self) -> &'a [u8] {
        let bytes = self.text.as_bytes();
        while self.at < bytes.len() && bytes[self.at] <= b' ' {
            self.at += 1;
        }
        let (rest, mut len) = (&bytes[self.at..], 0);
        while len < rest.len()
            && matches!(rest[len], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_')
        {
            len += 1;
        }
        match rest {
            [b':', b':', ..] | [b'-', b'>', ..] => &rest[..2],
            [_, ..] if len == 0 => &rest[..1],
            _ => &rest[..len],
        }
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let found = self.peek() == wanted.as_bytes();
        if found {
            self.at += wanted.len();
        }
        found
    }

    fn expect(&mut self, wanted: &str) -> Option<()> {
        if self.eat(wanted) { Some(()) } else { None }
    }

    fn ident(&mut self) -> Option<Ident> {
        let word = self.peek();
        if matches!(word, b"_" | b"fn" | b"for" | b"dyn" | b"ref" | b"true" | b"false")
            || !matches!(word, [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..])
        {
            return None;
        }
        self.at += word.len();
        Some(Ident::new(&self.text[self.at - word.len()..self.at], Span::call_site()))
    }

    /// Entries with commas between them, up to and including `close`.
    fn list<T>(
        &mut self,
        close: &str,
        entry: fn(&mut Self) -> Option<T>,
    ) -> Option<Punctuated<T, syn::Token![,]>> {
        let mut list = Punctuated::new();
        while !self.eat(close) {
            list.push_value(entry(self)?);
            if !self.eat(",") {
                return self.expect(close).map(|()| list);
            }
            list.push_punct(token());
        }
        Some(list)
    }

    fn ty(&mut self) -> Option<Type> {
        let first = self.peek();
        if !matches!(first, [b'&' | b'[' | b'(' | b'!']) {
            return Some(named(self.path().filter(|_| first != b"impl")?));
        }
        self.at += 1;
        Some(match first[0] {
            b'&' => reference(self.eat("mut"), self.ty()?),
            b'[' => {
                let elem = Box::new(self.ty()?);
                self.expect("]")?;
                Type::Slice(syn::TypeSlice { bracket_token: token(), elem })
            }
            b'(' => {
                // One type in parentheses may be no tuple.
                let elems = self.list(")", Self::ty).filter(|elems| elems.len() != 1)?;
                Type::Tuple(syn::TypeTuple { paren_token: token(), elems })
            }
            _ => Type::Never(syn::TypeNever { bang_token: token() }),
        })
    }

    fn path(&mut self) -> Option<Path> {
        let mut segments = Punctuated::new();
        loop {
            let ident = self.ident()?;
            let arguments = match self.peek() {
                [b'<'] => {
                    self.at += 1;
                    PathArguments::AngleBracketed(syn::AngleBracketedGenericArguments {
                        colon2_token: None,
                        lt_token: token(),
                        args: self.list(">", Self::argument)?,
                        gt_token: token(),
                    })
                }
                [b'('] => {
                    self.at += 1;
                    PathArguments::Parenthesized(syn::ParenthesizedGenericArguments {
                        paren_token: token(),
                        inputs: self.list(")", Self::ty)?,
                        output: self.output()?,
                    })
                }
                _ => PathArguments::None,
            };
            segments.push(syn::PathSegment { ident, arguments });
            if !self.eat("::") {
                return Some(Path { leading_colon: None, segments });
            }
        }
    }

    fn argument(&mut self) -> Option<syn::GenericArgument> {
        Some(match self.ty()? {
            Type::Path(name) if self.eat("=") => syn::GenericArgument::AssocType(syn::AssocType {
                ident: name.path.get_ident()?.clone(),
                generics: None,
                eq_token: token(),
                ty: self.ty()?,
            }),
            ty => syn::GenericArgument::Type(ty),
        })
    }

    fn output(&mut self) -> Option<ReturnType> {
        Some(match self.eat("->") {
            true => ReturnType::Type(token(), Box::new(self.ty()?)),
            false => ReturnType::Default,
        })
    }

    fn bounds(&mut self) -> Option<Bounds> {
        let mut bounds = Bounds::new();
        while bounds.is_empty() || self.eat("+") {
            let modifier = match self.eat("?") {
                true => syn::TraitBoundModifier::Maybe(token()),
                false => syn::TraitBoundModifier::None,
            };
            let path = self.path()?;
            let bound = syn::TraitBound { paren_token: None, modifier, lifetimes: None, path };
            bounds.push(TypeParamBound::Trait(bound));
        }
        Some(bounds)
    }

    fn generics(&mut self) -> Option<Generics> {
        let params = if self.eat("<") { self.list(">", Self::param)? } else { Punctuated::new() };
        Some(Generics { params, ..Generics::default() })
    }

    fn param(&mut self) -> Option<syn::GenericParam> {
        let mut param = syn::TypeParam::from(self.ident()?);
        if self.eat(":") {
            param.bounds = self.bounds()?;
        }
        Some(syn::GenericParam::Type(param))
    }

    fn where_clause(&mut self) -> Option<Option<syn::WhereClause>> {
        if !self.eat("where") {
            return Some(None);
        }
        let mut predicates = Punctuated::new();
        while !matches!(self.peek(), [] | [b'{']) {
            let bounded_ty = self.ty()?;
            self.expect(":")?;
            let (colon_token, bounds) = (token(), self.bounds()?);
            let predicate = syn::PredicateType { lifetimes: None, bounded_ty, colon_token, bounds };
            predicates.push(syn::WherePredicate::Type(predicate));
            if self.eat(",") {
                predicates.push_punct(token());
            }
        }
        Some(Some(syn::WhereClause { where_token: token(), predicates }))
    }

    fn input(&mut self) -> Option<syn::FnArg> {
        let (is_reference, is_mutable) = (self.eat("&"), self.eat("mut"));
        let (attrs, mutability) = (Vec::new(), is_mutable.then(token));
        if self.eat("self") {
            let own = named(Ident::new("Self", Span::call_site()).into());
            return Some(syn::FnArg::Receiver(syn::Receiver {
                attrs,
                reference: is_reference.then(|| (token(), None)),
                mutability,
                self_token: token(),
                colon_token: None,
                ty: Box::new(if is_reference { reference(is_mutable, own) } else { own }),
            }));
        }
        let ident = self.ident().filter(|_| !is_reference)?;
        let pat =
            syn::PatIdent { attrs: Vec::new(), by_ref: None, mutability, ident, subpat: None };
        self.expect(":")?;
        let (pat, ty) = (Box::new(pat.into()), Box::new(self.ty()?));
        Some(syn::FnArg::Typed(syn::PatType { attrs, pat, colon_token: token(), ty }))
    }
}

#[cfg(test)]
mod tests {
    use quote::{ToTokens, quote};

    use super::super::{Text, library};

    #[test]
    fn the_library_reads_as_syn_reads_it() {
        fn agree<T: syn::parse::Parse + ToTokens>(text: &str, ours: impl ToTokens) {
            let theirs = syn::parse_str::<T>(text).unwrap().into_token_stream();
            assert_eq!(ours.into_token_stream().to_string(), theirs.to_string());
        }
        let mut read = 0;
        for entry in library().entries {
            for text in entry.members.iter().map(|member| member.text).chain([entry.text]) {
                let (Text::Function { signature: text, .. } | Text::Whole(text)) = text;
                if let Some(signature) = super::signature(text) {
                    agree::<syn::Signature>(text, signature);
                } else if let Some(header) = super::impl_header(text) {
                    agree::<syn::ItemImpl>(text, header);
                } else if let Some((bounds, value)) = super::associated_type(text) {
                    let name = syn::parse_str::<syn::TraitItemType>(text).unwrap().ident;
                    let (colon, value) = ((!bounds.is_empty()).then(|| quote!(:)), value.iter());
                    agree::<syn::TraitItemType>(
                        text,
                        quote!(type #name #colon #bounds #(= #value)*;),
                    );
                } else {
                    continue;
                }
                read += 1;
            }
        }
        assert!(read > 2000, "only {read} were read");
    }
}
