//! What the host passes for a type of a kernel's, and the code that packs it.
//!
//! This goes by how the type is written. A wrong guess does not compile.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments, PathSegment, Type, TypeReference, parse_quote};

use crate::discover;

/// Each atomic that a kernel can take a slice of, and the number that the host's buffer holds.
const ATOMICS: [(&str, &str); 10] = [
    ("AtomicU32", "::core::primitive::u32"),
    ("AtomicI32", "::core::primitive::i32"),
    ("AtomicU64", "::core::primitive::u64"),
    ("AtomicI64", "::core::primitive::i64"),
    ("AtomicUsize", "::core::primitive::usize"),
    ("AtomicIsize", "::core::primitive::isize"),
    ("AtomicF16", "::kernel_runtime::f16"),
    ("AtomicBf16", "::kernel_runtime::bf16"),
    ("AtomicF32", "::core::primitive::f32"),
    ("AtomicF64", "::core::primitive::f64"),
];

/// How one parameter or field is passed.
pub struct Passing {
    /// The type that the host gives.
    pub host: TokenStream,
    /// An expression that adds the argument to `__arguments`, and gives those. A type that cannot be passed fails a bound
    /// here, on the user's tokens.
    pub pack: TokenStream,
    /// Those bounds: each a type and its trait.
    pub bounds: Vec<(TokenStream, TokenStream)>,
}

/// Where a type stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Position {
    /// As a whole parameter, which may be `impl Trait`.
    Whole,
    Inside,
}

impl Passing {
    /// `argument` is an expression of the host's type.
    pub fn of(ty: &Type, argument: &TokenStream, position: Position) -> Passing {
        let inner = quote!(__inner);
        match bare(ty) {
            _ if !borrows(ty) => Passing::by_method(
                quote!(#ty),
                "value",
                ty,
                quote!(::kernel_runtime::Value),
                argument,
            ),
            Type::Reference(reference) => Passing::of_reference(reference, argument, position),
            Type::Tuple(tuple) => {
                let names =
                    Vec::from_iter((0..tuple.elems.len()).map(|at| format_ident!("__part_{at}")));
                let parts = tuple
                    .elems
                    .iter()
                    .zip(&names)
                    .map(|(ty, name)| Passing::of(ty, &quote!(#name), Position::Inside));
                let (hosts, (packs, bounds)): (Vec<_>, (Vec<_>, Vec<_>)) =
                    parts.map(|it| (it.host, (it.pack, it.bounds))).unzip();
                let pack = quote!({ let (#(#names,)*) = #argument; #(let __arguments = #packs;)* __arguments });
                Passing { host: quote!((#(#hosts,)*)), pack, bounds: bounds.concat() }
            }
            Type::Array(syn::TypeArray { elem, len, .. }) => {
                let Passing { host, pack, bounds } = Passing::of(elem, &inner, Position::Inside);
                let pack = quote! {
                    ::core::iter::Iterator::fold(::core::iter::IntoIterator::into_iter(#argument), __arguments, |__arguments, #inner| #pack)
                };
                Passing { host: quote!([#host; #len]), pack, bounds }
            }
            _ if let Some(some) = option_of(ty) => {
                let Passing { host, pack, bounds } = Passing::of(some, &inner, Position::Inside);
                let pack = quote!(__arguments.optional(#argument, |__arguments, #inner| #pack));
                Passing { host: quote!(::core::option::Option<#host>), pack, bounds }
            }
            _ => {
                let atomic = view_parts(ty).and_then(|(_, element, _)| atomic_in(element));
                let (ty, parameter) = (without_atomics(ty), quote!(::kernel_runtime::Parameter));
                let arguments = quote!(__arguments);
                let host = match view_parts(&ty) {
                    // `Args` would be the same type, but its lifetime could not shrink.
                    Some(_) => quote!(#ty),
                    None => quote_spanned!(ty.span()=> ::kernel_runtime::Args<#ty>),
                };
                let bound = view_parts(&ty)
                    .map_or((quote!(#ty), parameter.clone()), |(_, element, _)| {
                        (quote!(#element), quote!(::kernel_runtime::Element))
                    });
                Passing {
                    host,
                    pack: quote_spanned!(ty.span()=> <#ty as #parameter>::__pass(#argument, #arguments)),
                    bounds: vec![bound],
                }
                .confirming(atomic)
            }
        }
    }

    /// Has rustc confirm that what was taken for the atomic of a number is that, and not a namesake.
    fn confirming(mut self, atomic: Option<(&Type, Type)>) -> Passing {
        let Some((atomic, number)) = atomic else { return self };
        let (bound, pack) = (quote!(::kernel_runtime::__private::AtomicOf<#number>), self.pack);
        let confirmation = quote_spanned!(atomic.span()=> <#atomic as #bound>::CONFIRMED);
        self.pack = quote!({ let () = #confirmation; #pack });
        self.bounds.push((quote!(#atomic), bound));
        self
    }

    fn by_method(
        host: TokenStream,
        method: &str,
        ty: &Type,
        bound: TokenStream,
        argument: &TokenStream,
    ) -> Passing {
        let (method, arguments) = (Ident::new(method, Span::call_site()), quote!(__arguments));
        let pack = quote_spanned!(ty.span()=> #arguments.#method::<#ty>(#argument));
        Passing { host, pack, bounds: vec![(quote!(#ty), bound)] }
    }

    fn of_reference(
        reference: &TypeReference,
        argument: &TokenStream,
        position: Position,
    ) -> Passing {
        let TypeReference { lifetime, mutability, elem: referent, .. } = reference;
        let buffer = |name_of_trait: TokenStream| match position {
            Position::Whole => quote!((impl ::kernel_runtime::#name_of_trait + ?Sized)),
            Position::Inside => quote!(dyn ::kernel_runtime::#name_of_trait),
        };
        let slice = |host, method, element| {
            Passing::by_method(host, method, element, quote!(::kernel_runtime::Element), argument)
        };
        match slice_of(referent) {
            Some(entry)
                if let Type::Reference(entry) = bare(entry)
                    && let Some(element) = slice_of(&entry.elem) =>
            {
                let entry = match position {
                    Position::Whole => quote!(impl ::kernel_runtime::AsSlice<#element>),
                    Position::Inside => quote!(&#lifetime dyn ::kernel_runtime::AsSlice<#element>),
                };
                slice(quote!(&#lifetime [#entry]), "table", element)
            }
            // It is refused, but `impl Trait` with an elided lifetime would be so first.
            Some(element) if borrows(element) => {
                slice(quote!(&#lifetime dyn ::kernel_runtime::AsSlice<#element>), "slice", element)
            }
            Some(element) => {
                let atomic = atomic_in(element);
                match numbers_in(element).or_else(|| mutability.map(|_| element.clone())) {
                    Some(element) => {
                        let buffer = buffer(quote!(AsSliceMut<#element>));
                        Passing::by_method(
                            quote!(&#lifetime mut #buffer),
                            "slice_mut",
                            &element,
                            quote!(::kernel_runtime::Element),
                            argument,
                        )
                        .confirming(atomic)
                    }
                    None => {
                        let buffer = buffer(quote!(AsSlice<#element>));
                        slice(quote!(&#lifetime #buffer), "slice", element)
                    }
                }
            }
            None if mutability.is_none() && borrows(referent) => {
                let Passing { host, pack, mut bounds } =
                    Passing::of(referent, &quote!(*#argument), Position::Inside);
                bounds.push((host.clone(), quote!(::core::marker::Copy)));
                Passing { host: quote!(&#lifetime #host), pack, bounds }
            }
            None => {
                let (referenced, arguments) =
                    (quote!(::kernel_runtime::__private::Referenced), quote!(__arguments));
                let pack = quote_spanned!(reference.span()=> <#reference as #referenced>::pass(#argument, #arguments));
                Passing {
                    host: quote!(#reference),
                    pack,
                    bounds: vec![(quote!(#reference), referenced)],
                }
            }
        }
    }
}

pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => bare(&inner.elem),
        Type::Paren(inner) => bare(&inner.elem),
        _ => ty,
    }
}

fn slice_of(ty: &Type) -> Option<&Type> {
    if let Type::Slice(slice) = bare(ty) { Some(&slice.elem) } else { None }
}

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    if let Type::Path(path) = bare(ty) { path.path.segments.last() } else { None }
}

/// See [`Index::has_lifetime`](discover::Index::has_lifetime).
fn has_lifetime(ty: &Type) -> Option<bool> {
    let Type::Path(syn::TypePath { qself: None, path }) = bare(ty) else { return None };
    discover::index().has_lifetime(path)
}

/// Whether a type is surely one of this crate's, whatever its name.
fn is_own(ty: &Type) -> bool {
    has_lifetime(ty).is_some()
}

fn generic_arguments(segment: &PathSegment) -> Vec<&GenericArgument> {
    match &segment.arguments {
        PathArguments::AngleBracketed(list) => list.args.iter().collect(),
        _ => Vec::new(),
    }
}

fn option_of(ty: &Type) -> Option<&Type> {
    match generic_arguments(last_segment(ty).filter(|it| it.ident == "Option" && !is_own(ty))?)[..]
    {
        [GenericArgument::Type(some)] => Some(some),
        _ => None,
    }
}

/// Whether a type is more than one value to a kernel.
pub fn borrows(ty: &Type) -> bool {
    match bare(ty) {
        Type::Reference(_) => true,
        Type::Tuple(tuple) => tuple.elems.iter().any(borrows),
        Type::Array(array) => borrows(&array.elem),
        _ if let Some(some) = option_of(ty) => borrows(some),
        _ => last_segment(ty).is_some_and(|last| match generic_arguments(last)[..] {
            [GenericArgument::Lifetime(_), ..] => true,
            _ if view_parts(ty).is_some() => true,

            _ => has_lifetime(ty).unwrap_or(last.ident == "Sampler" && last.arguments.is_none()),
        }),
    }
}

/// What the host's buffer holds for an atomic, or for an array of them.
fn numbers_in(ty: &Type) -> Option<Type> {
    if let Type::Array(syn::TypeArray { elem, len, .. }) = bare(ty) {
        return numbers_in(elem).map(|number| parse_quote!([#number; #len]));
    }
    atomic_in(ty).map(|(_, number)| number)
}

/// What looks like an atomic in a type that is one or an array of them, and its number.
fn atomic_in(ty: &Type) -> Option<(&Type, Type)> {
    if let Type::Array(array) = bare(ty) {
        return atomic_in(&array.elem);
    }
    let name = &last_segment(ty)?.ident;
    let (_, number) = ATOMICS.iter().find(|(atomic, _)| name == atomic && !is_own(ty))?;
    Some((ty, syn::parse_str(number).ok()?))
}

/// The lifetime, if it is written, the element and the axes of what looks like a view.
fn view_parts(ty: &Type) -> Option<(Option<&GenericArgument>, &Type, &GenericArgument)> {
    let is_ours = |it: &&PathSegment| (it.ident == "View" || it.ident == "ViewMut") && !is_own(ty);
    match generic_arguments(last_segment(ty).filter(is_ours)?)[..] {
        [GenericArgument::Type(element), axes] => Some((None, element, axes)),
        [lifetime, GenericArgument::Type(element), axes] => Some((Some(lifetime), element, axes)),
        _ => None,
    }
}

/// Makes a view of atomics a mutable one of their numbers.
fn without_atomics(ty: &Type) -> Type {
    match view_parts(ty) {
        Some((lifetime, element, axes)) if let Some(number) = numbers_in(element) => {
            let lifetime = lifetime.map_or_else(|| quote!('_), |it| quote!(#it));
            parse_quote!(::kernel_runtime::ViewMut<#lifetime, #number, #axes>)
        }
        _ => ty.clone(),
    }
}
