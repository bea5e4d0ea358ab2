//! Has rustc confirm that no trait or impl out of our sight wins a method lookup.
//!
//! Each guard offers a decoy of the same name just ahead of the method that we chose, and asserts that
//! rustc takes the decoy. That needs the receiver's type written out, so a receiver whose type is generic,
//! or has no name in the item, goes unguarded.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use rustc_hash::FxHashSet;

use crate::front::items::{DefId, Origin, Program, Syntax};
use crate::front::tree::Lookup;
use crate::front::ty::{Head, Mutability, Ty};

/// The guards for the bodies in some items, which share one scope.
pub fn guards<'p>(program: &'p Program<'p>, items: &[DefId]) -> TokenStream {
    let mut names: Vec<(String, DefId)> =
        items.iter().map(|&id| (program.def(id).name.clone(), id)).collect();
    let mut bodies = items.to_vec();
    for &id in items {
        let def = program.def(id);
        names.extend(
            def.names.scope.items.iter().map(|declared| (declared.name.clone(), declared.item)),
        );
        if let Origin::User(links) = &def.names.origin {
            names.extend(links.iter().cloned());
        }
        bodies.extend(
            def.members().iter().filter_map(|member| program.member(id, &member.name).ok()?),
        );
    }
    let (writer, mut seen, mut code) =
        (Writer { program, names }, FxHashSet::default(), TokenStream::new());
    // A body that does not check is reported if a kernel reaches it.
    for body in bodies.into_iter().filter_map(|id| program.body(id).ok()) {
        for lookup in &body.lookups {
            if let Some((receiver, ahead)) = &lookup.ahead
                && seen.insert((lookup.name.to_string(), Some(receiver.clone()), ahead.clone()))
            {
                code.extend(writer.earlier_method(lookup, receiver, ahead));
            }
            if let Some(ty) = &lookup.passed_over
                && seen.insert((lookup.name.to_string(), None, ty.clone()))
            {
                code.extend(writer.inherent_member(lookup, ty));
            }
        }
    }
    code
}

struct Writer<'p> {
    program: &'p Program<'p>,
    names: Vec<(String, DefId)>,
}

impl Writer<'_> {
    /// Nothing applies to the receiver before the decoy on `ahead` does.
    fn earlier_method(&self, lookup: &Lookup, receiver: &Ty, ahead: &Ty) -> Option<TokenStream> {
        let (name, receiver, ahead) = (&lookup.name, self.ty(receiver)?, self.ty(ahead)?);
        let call = quote_spanned!(name.span()=> (*receiver).#name());
        Some(quote_spanned! {name.span()=>
            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            const _: () = {
                struct AMethodThatIsDeviceCode;
                trait Decoy: ::core::marker::Sized {
                    fn #name(self) -> AMethodThatIsDeviceCode { AMethodThatIsDeviceCode }
                }
                impl Decoy for #ahead {}
                fn probe() -> AMethodThatIsDeviceCode {
                    let receiver: &mut #receiver = loop {};
                    #call
                }
            };
        })
    }

    /// A type has no inherent member of this name. The question is put in a module with no traits in scope.
    fn inherent_member(&self, lookup: &Lookup, ty: &Ty) -> Option<TokenStream> {
        let (name, ty) = (&lookup.name, self.ty(ty)?);
        Some(quote_spanned! {name.span()=>
            #[allow(warnings, unused, nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            const _: () = {
                impl __probe::Subject for __probe::AMemberThatIsDeviceCode { type Type = #ty; }
                #[no_implicit_prelude]
                mod __probe {
                    pub(super) struct AMemberThatIsDeviceCode;
                    pub(super) trait Subject { type Type; }
                    trait Decoy { const #name: AMemberThatIsDeviceCode = AMemberThatIsDeviceCode; }
                    impl<T> Decoy for T {}
                    const _: AMemberThatIsDeviceCode = <<AMemberThatIsDeviceCode as Subject>::Type>::#name;
                }
            };
        })
    }

    fn ty(&self, ty: &Ty) -> Option<TokenStream> {
        let args = ty.args().iter().map(|arg| self.ty(arg)).collect::<Option<Vec<_>>>()?;
        Some(match ty.head {
            Head::Tuple => quote!((#(#args,)*)),
            Head::Array | Head::Slice => quote!([#(#args);*]),
            Head::Ref(Mutability::Shared) => quote!(&'static #(#args)*),
            Head::Ref(Mutability::Mutable) => quote!(&'static mut #(#args)*),
            Head::Const(bits) => proc_macro2::TokenTree::from(Literal::u64_unsuffixed(bits)).into(),
            Head::Adt(id) => {
                let def = self.program.def(id);
                let Syntax::Adt(syntax) = &def.syntax else { return None };
                if !syntax.generics.const_params().all(
                    |param| matches!(&param.ty, syn::Type::Path(ty) if ty.path.is_ident("usize")),
                ) {
                    return None;
                }
                let path: syn::Path = syn::parse_str(match def.name.as_str() {
                    "Option" if def.is_library() => "::core::option::Option",
                    "Result" if def.is_library() => "::core::result::Result",
                    "Range" if def.is_library() => "::core::ops::Range",
                    _ => &self.names.iter().find(|name| name.1 == id)?.0,
                })
                .ok()?;
                let lifetimes = syntax.generics.lifetimes().map(|_| quote!('static));
                quote!(#path<#(#lifetimes,)* #(#args),*>)
            }
            head => {
                let name = format_ident!("{}", head.name()?);
                quote!(::core::primitive::#name)
            }
        })
    }
}
