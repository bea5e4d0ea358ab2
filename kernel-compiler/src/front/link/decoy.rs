//! Has rustc confirm that no trait or impl out of our sight wins a method lookup.
//!
//! Each guard offers a decoy of the same name just ahead of the method that we chose, and asserts that
//! rustc takes the decoy. That needs the receiver's type written out. An argument of it that is generic, or has
//! no name in the item, gets a stand-in. A receiver that is such a type as a whole goes unguarded.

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

fn referent(ty: &Ty) -> &Ty {
    if let Head::Ref(_) = ty.head { referent(ty.inner()) } else { ty }
}

struct Writer<'p> {
    program: &'p Program<'p>,
    names: Vec<(String, DefId)>,
}

impl Writer<'_> {
    /// Nothing applies to the receiver before the decoy on `ahead` does.
    fn earlier_method(&self, lookup: &Lookup, receiver: &Ty, ahead: &Ty) -> Option<TokenStream> {
        let exact = || Some((self.ty(receiver)?, self.ty(ahead)?));
        // `Deref` may need the bounds that a stand-in lacks.
        let is_direct = referent(receiver) == referent(ahead);
        let open = || Some((self.open(receiver)?, self.open(ahead)?));
        let (name, (receiver, ahead)) =
            (&lookup.name, exact().or_else(|| open().filter(|_| is_direct))?);
        let call = quote_spanned!(name.span()=> (*receiver).#name());
        Some(quote_spanned! {name.span()=>
            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            const _: () = {
                struct AMethodThatIsDeviceCode;
                struct __StandIn;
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
        // While arguments are still to be inferred, every inherent impl of the type may apply.
        let (mut params, mut args, mut examples) = (Vec::new(), Vec::new(), Vec::new());
        let ty = self.ty(ty).or_else(|| {
            let mut names = Vec::new();
            for (index, is_const) in self.unbounded_params(ty)?.into_iter().enumerate() {
                let name = format_ident!("__A{index}");
                params.push(if is_const { quote!(const #name: usize) } else { quote!(#name) });
                args.push(if is_const { quote!([(); #name]) } else { quote!(#name) });
                examples.push(if is_const { quote!([(); 1]) } else { quote!(()) });
                names.push(quote!(#name));
            }
            self.with_args(ty, names)
        })?;
        let name = &lookup.name;
        Some(quote_spanned! {name.span()=>
            #[allow(warnings, unused, nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            const _: () = {
                impl<#(#params),*> __probe::Subject<(#(#args,)*)> for () { type Type = #ty; }
                #[no_implicit_prelude]
                mod __probe {
                    struct AMemberThatIsDeviceCode<T>([T; 0]);
                    pub(super) trait Subject<Args> { type Type; }
                    trait Decoy: ::core::marker::Sized { const #name: AMemberThatIsDeviceCode<Self> = AMemberThatIsDeviceCode([]); }
                    impl<T> Decoy for T {}
                    fn probe() -> AMemberThatIsDeviceCode<<() as Subject<(#(#examples,)*)>>::Type> {
                        <<() as Subject<_>>::Type>::#name
                    }
                }
            };
        })
    }

    fn ty(&self, ty: &Ty) -> Option<TokenStream> {
        self.with_args(ty, ty.args().iter().map(|arg| self.ty(arg)).collect::<Option<_>>()?)
    }

    /// A type, with a stand-in for each argument that cannot be written.
    fn open(&self, ty: &Ty) -> Option<TokenStream> {
        let are_const = match ty.head {
            Head::Ref(_) => return self.with_args(ty, vec![self.open(ty.inner())?]),
            Head::Array => vec![false, true],
            Head::Slice | Head::Tuple => vec![false; ty.args().len()],
            _ => self.unbounded_params(ty)?,
        };
        let stand_in = |is_const| if is_const { quote!(1) } else { quote!(__StandIn) };
        let args = ty.args().iter().zip(are_const);
        self.with_args(
            ty,
            args.map(|(arg, is_const)| self.ty(arg).unwrap_or_else(|| stand_in(is_const)))
                .collect(),
        )
    }

    /// Whether each parameter of a struct or an enum is a constant, provided that any argument would do for it.
    fn unbounded_params(&self, ty: &Ty) -> Option<Vec<bool>> {
        let Head::Adt(id) = ty.head else { return None };
        let Syntax::Adt(syntax) = &self.program.def(id).syntax else { return None };
        let is_const = |param: &syn::GenericParam| match param {
            syn::GenericParam::Lifetime(_) => None,
            syn::GenericParam::Type(_) => Some(false),
            syn::GenericParam::Const(_) => Some(true),
        };
        let generics = &syntax.generics;
        let is_unbounded = generics.where_clause.is_none()
            && generics.lifetimes().next().is_none()
            && generics.type_params().all(|param| param.bounds.is_empty());
        is_unbounded.then(|| generics.params.iter().filter_map(is_const).collect())
    }

    fn with_args(&self, ty: &Ty, args: Vec<TokenStream>) -> Option<TokenStream> {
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
