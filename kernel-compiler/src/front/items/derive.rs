//! The standard derives, for structs, enums and tuples, written out on demand.

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Ident;

use super::generics::{Generics, Param, ParamKind};
use super::{DefId, Member, Names, Program, Syntax};
use crate::front::error::Result;
use crate::front::library::Lang;
use crate::front::syntax::attributes;
use crate::front::ty::{Head, IntTy, Predicate, Ty};

const DERIVABLE: [Lang; 9] = [
    Lang::Clone,
    Lang::TrivialClone,
    Lang::Copy,
    Lang::PartialEq,
    Lang::Eq,
    Lang::PartialOrd,
    Lang::Ord,
    Lang::Default,
    Lang::Hash,
];

/// A longer one has only `Clone` and `Copy`.
const LONGEST_TUPLE: usize = 12;

/// A struct, a variant or a tuple.
struct Shape {
    /// `Self`, `Self::Variant`, or nothing for a tuple.
    path: Option<TokenStream>,
    fields: Vec<syn::Member>,
    is_default: bool,
    /// The fields in the order that `==` compares them.
    compared: Vec<usize>,
}

impl Shape {
    /// A pattern or an expression, given what to put for each field.
    fn write(&self, field: impl Fn(usize) -> TokenStream) -> TokenStream {
        let (names, values) = (&self.fields, (0..self.fields.len()).map(field));
        match &self.path {
            Some(path) => quote!(#path { #(#names: #values,)* }),
            None => quote!((#(#values,)*)),
        }
    }
}

impl Program<'_> {
    pub(super) fn derived_impl(&self, trait_id: DefId, ty: &Ty) -> Result<Option<DefId>> {
        let item = self.def(trait_id).lang().filter(|item| DERIVABLE.contains(item));
        let (Some(item), Head::Adt(_) | Head::Tuple) = (item, ty.head) else { return Ok(None) };
        let key = (trait_id, ty.head, ty.args().len());
        if let Some(&known) = self.derived_impls.borrow().get(&key) {
            return Ok(known);
        }
        let derived = self.derive(trait_id, item, ty)?;
        self.derived_impls.borrow_mut().insert(key, derived);
        Ok(derived)
    }

    fn derive(&self, trait_id: DefId, item: Lang, ty: &Ty) -> Result<Option<DefId>> {
        let is_type = |param: &Param| matches!(param.kind, ParamKind::Type { .. });
        let (mut predicates, mut is_enum) = (Vec::new(), false);
        let (params, methods) = if let Head::Adt(def) = ty.head {
            let (adt, syntax) = (self.adt(def)?, &self.def(def).syntax);
            let written = if item == Lang::TrivialClone { Lang::Clone } else { item };
            let (Syntax::Adt(syntax), true) =
                (syntax, adt.derives.iter().any(|it| it == written.name()))
            else {
                return Ok(None);
            };
            (predicates, is_enum) = (self.predicates(def)?.to_vec(), adt.is_enum);
            let params = self.generics(def)?.params.clone();
            let is_copy = !params.iter().any(is_type) && attributes::clone_copies(&syntax.attrs);
            if item == Lang::TrivialClone && !is_copy {
                return Ok(None);
            }
            let tag = adt.repr.int.unwrap_or(IntTy::Isize);
            (params, Vec::from_iter(method(item, &shapes(syntax), is_copy, tag)))
        } else {
            let len = ty.args().len();
            if len > LONGEST_TUPLE && !matches!(item, Lang::Clone | Lang::TrivialClone | Lang::Copy)
            {
                return Ok(None);
            }
            let fields = (0..len).map(syn::Member::from).collect();
            let shape =
                Shape { path: None, fields, is_default: true, compared: (0..len).collect() };
            let methods = method(item, &[shape], false, IntTy::Isize).into_iter();
            let param = Param { name: String::new(), kind: ParamKind::Type { default: None } };
            (vec![param; len], methods.chain(tuple_operators(item, len)).collect())
        };
        // The parameters' names must not hide the library's in the source that we write.
        let params =
            params.into_iter().map(|param| Param { name: String::new(), ..param }).collect();
        let generics = Generics { params, inherited: 0 };
        let arity = self.generics(trait_id)?.params.len();
        let bound = |ty: &Ty| Ty::new(Head::Item(trait_id), vec![ty.clone(); arity]);
        for (param, ty) in generics.params.iter().zip(generics.identity()) {
            // An enum's default variant has no fields.
            if is_type(param) && !(item == Lang::Default && is_enum) {
                predicates.push(Predicate::Holds(bound(&ty)));
            }
        }
        let members = methods.into_iter().map(|(name, code)| Member::derived(name, code));
        let syntax = Syntax::Derived { members: members.collect() };
        let id =
            self.declare(String::new(), Span::call_site(), None, Names::library("cmp"), syntax);
        let self_ty = Ty::new(ty.head, generics.identity());
        let known = &self.def(id).known;
        known.implemented.get_or_init(|| Some(bound(&self_ty)));
        known.ty.get_or_init(|| self_ty);
        known.generics.get_or_init(|| Rc::new(generics));
        known.predicates.get_or_init(|| predicates.into());
        Ok(Some(id))
    }
}

fn shapes(syntax: &syn::DeriveInput) -> Vec<Shape> {
    let shape = |path, fields: &syn::Fields, is_default| {
        // rustc starts with the fields that are written as primitives.
        let mut compared = Vec::from_iter(fields.iter().enumerate());
        compared.sort_by_key(|(_, field)| !looks_primitive(&field.ty));
        let compared = compared.into_iter().map(|field| field.0).collect();
        Shape { path: Some(path), fields: fields.members().collect(), is_default, compared }
    };
    let variant = |syn::Variant { attrs, ident, fields, .. }: &syn::Variant| {
        shape(quote!(Self::#ident), fields, attrs.iter().any(|it| it.path().is_ident("default")))
    };
    match &syntax.data {
        syn::Data::Struct(data) => vec![shape(quote!(Self), &data.fields, true)],
        syn::Data::Enum(data) => data.variants.iter().map(variant).collect(),
        syn::Data::Union(_) => Vec::new(),
    }
}

fn looks_primitive(ty: &syn::Type) -> bool {
    match ty {
        syn::Type::Reference(ty) => looks_primitive(&ty.elem),
        syn::Type::Group(ty) => looks_primitive(&ty.elem),
        syn::Type::Path(syn::TypePath { qself: None, path }) => {
            path.get_ident().and_then(|ident| Head::named(&ident.to_string())).is_some_and(|head| {
                head.is_scalar() && !matches!(head, Head::Int(IntTy::Usize | IntTy::Isize))
            })
        }
        _ => false,
    }
}

/// A tuple passes `!=` on to each field, and `<` and its kin to the last, whose type may have its own.
fn tuple_operators(item: Lang, len: usize) -> impl Iterator<Item = (&'static str, TokenStream)> {
    let names: &[&str] = match item {
        _ if len == 0 => &[],
        Lang::PartialEq => &["ne"],
        Lang::PartialOrd => &["lt", "le", "gt", "ge"],
        _ => &[],
    };
    names.iter().map(move |&name| {
        let (method, test) = (Ident::new(name, Span::call_site()), format_ident!("is_{name}"));
        let (n, last) = ((0..len - 1).map(syn::Index::from), syn::Index::from(len - 1));
        let body = match item {
            Lang::PartialEq => quote! {
                #(PartialEq::ne(&self.#n, &other.#n) ||)* PartialEq::ne(&self.#last, &other.#last)
            },
            _ => quote! {
                #(match PartialOrd::partial_cmp(&self.#n, &other.#n) {
                    Some(Ordering::Equal) => {}
                    Some(order) => return order.#test(),
                    None => return false,
                })*
                PartialOrd::#method(&self.#last, &other.#last)
            },
        };
        (name, quote!(fn #method(&self, other: &Self) -> bool { #body }))
    })
}

/// The name and code of a derived trait's one method. `tag` is the type of an enum's discriminants.
fn method(
    item: Lang,
    shapes: &[Shape],
    is_copy: bool,
    tag: IntTy,
) -> Option<(&'static str, TokenStream)> {
    let a = |n: usize| format_ident!("a{n}").into_token_stream();
    let b = |n: usize| format_ident!("b{n}").into_token_stream();
    // Compares field by field where both are one variant, and otherwise by their variants.
    let compare = |call: TokenStream, equal: TokenStream| {
        let arms = shapes.iter().filter(|shape| !shape.fields.is_empty()).map(|shape| {
            let steps = (0..shape.fields.len()).map(|n| {
                let n = if item == Lang::PartialEq { shape.compared[n] } else { n };
                let (a, b) = (a(n), b(n));
                match item {
                    Lang::PartialEq => quote!(#call(#a, #b) &&),
                    _ => quote!(match #call(#a, #b) { #equal => {} order => return order }),
                }
            });
            let (left, right) = (shape.write(a), shape.write(b));
            quote!((#left, #right) => { #(#steps)* #equal })
        });
        quote!(match (self, other) {
            #(#arms)*
            _ => #call(&intrinsics::variant_rank(self), &intrinsics::variant_rank(other)),
        })
    };
    let patterns = shapes.iter().map(|shape| shape.write(a));
    Some(match item {
        Lang::Clone if is_copy => ("clone", quote! { fn clone(&self) -> Self { *self } }),
        Lang::Clone => {
            let clone = |field| quote!(Clone::clone(#field));
            let clones = shapes.iter().map(|shape| shape.write(|n| clone(a(n))));
            (
                "clone",
                quote! { fn clone(&self) -> Self { match self { #(#patterns => #clones,)* } } },
            )
        }
        Lang::Default => {
            let value =
                shapes.iter().find(|it| it.is_default)?.write(|_| quote!(Default::default()));
            ("default", quote! { fn default() -> Self { #value } })
        }
        Lang::Hash => {
            let tag = Ident::new(Head::Int(tag).name()?, Span::call_site());
            let tag = (shapes.len() > 1)
                .then(|| quote!(Hash::hash(&(intrinsics::discriminant(self) as #tag), state);));
            let fields = shapes.iter().map(|shape| Vec::from_iter((0..shape.fields.len()).map(a)));
            let body =
                quote!(#tag match self { #(#patterns => { #(Hash::hash(#fields, state);)* })* });
            ("hash", quote! { fn hash<H: Hasher>(&self, state: &mut H) { #body } })
        }
        Lang::PartialEq => {
            let body = compare(quote!(PartialEq::eq), quote!(true));
            ("eq", quote! { fn eq(&self, other: &Self) -> bool { #body } })
        }
        Lang::PartialOrd => {
            let body = compare(quote!(PartialOrd::partial_cmp), quote!(Some(Ordering::Equal)));
            (
                "partial_cmp",
                quote! { fn partial_cmp(&self, other: &Self) -> Option<Ordering> { #body } },
            )
        }
        Lang::Ord => {
            let body = compare(quote!(Ord::cmp), quote!(Ordering::Equal));
            ("cmp", quote! { fn cmp(&self, other: &Self) -> Ordering { #body } })
        }
        _ => return None,
    })
}
