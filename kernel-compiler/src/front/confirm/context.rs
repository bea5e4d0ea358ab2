//! Gives [replicas](super::replica) the `Self`, the generic parameters and the bounds of their originals.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Generics, Lifetime, Signature, parse_quote};

use super::Writer;
use super::replica::{self, mentions};
use crate::front::items::{Def, DefId, Syntax};
use crate::front::syntax::anonymous_params;
use crate::front::ty::Head;

/// A function's or a constant's replica.
pub struct Function {
    signature: Signature,
    body: TokenStream,
}

impl Function {
    /// It has another name, so that no call in it means a replica.
    pub fn new(writer: &mut Writer, def: &Def, body: TokenStream) -> Function {
        let mut signature = match &def.syntax {
            Syntax::Fn { signature, .. } => {
                replica::expanded(writer, &**signature, |copier, it| copier.visit_signature_mut(it))
            }
            _ => parse_quote!(fn constant()),
        };
        (signature.ident, signature.constness) = (format_ident!("__replica_{}", def.name), None);
        Function { signature, body }
    }

    /// Its declaration in a trait, and itself to suit that. Where `Self` is not known, a type that has it may be
    /// ill-formed, so the declaration has none.
    fn for_trait(mut self) -> (Signature, Function) {
        let (mut lets, has_self) =
            (TokenStream::new(), |ty: &syn::Type| mentions(ty.to_token_stream(), &["Self".into()]));
        let has_opaque = !anonymous_params(&self.signature).is_empty();
        for input in &mut self.signature.inputs {
            match input {
                FnArg::Receiver(receiver)
                    if receiver.colon_token.is_some() && !has_self(&receiver.ty) =>
                {
                    match &mut *receiver.ty {
                        syn::Type::Reference(ty) => *ty.elem = parse_quote!(Self),
                        ty => *ty = parse_quote!(Self),
                    }
                }
                FnArg::Typed(syn::PatType { pat, ty, .. }) if has_self(ty) && !has_opaque => {
                    lets.extend(quote!(let #pat: #ty = loop {};));
                    let is_borrowed = ty.to_token_stream().to_string().contains(['&', '\'']);
                    (**pat, **ty) = (
                        parse_quote!(_),
                        if is_borrowed { parse_quote!(&()) } else { parse_quote!(()) },
                    );
                }
                _ => {}
            }
        }
        let mut declaration = self.signature.clone();
        for input in &mut declaration.inputs {
            match input {
                FnArg::Typed(input) => *input.pat = parse_quote!(_),
                FnArg::Receiver(receiver) if receiver.reference.is_none() => {
                    receiver.mutability = None
                }
                FnArg::Receiver(_) => {}
            }
        }
        if matches!(&declaration.output, syn::ReturnType::Type(_, ty) if has_self(ty)) {
            declaration.output = parse_quote!(-> impl ::core::marker::Sized);
        }
        let body = self.body;
        (declaration, Function { body: quote!({ #lets #body }), ..self })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.signature.to_tokens(tokens);
        self.body.to_tokens(tokens);
    }
}

/// The replicas of one item, as an item.
pub fn around(writer: &Writer, id: DefId, functions: Vec<Function>) -> TokenStream {
    let (program, def) = (writer.program, writer.program.def(id));
    let code = match &def.syntax {
        Syntax::Trait { generics, .. } => {
            let (name, (_, args, bounds)) =
                (format_ident!("r#{}", def.name), generics.split_for_impl());
            quote!(trait __Replica #generics: #name #args #bounds { #(#functions)* })
        }
        Syntax::Impl { header, .. } if header.trait_.is_none() => {
            let (ty, (params, _, bounds)) = (&header.self_ty, header.generics.split_for_impl());
            quote!(impl #params #ty #bounds { #(#functions)* })
        }
        Syntax::Impl { header, .. } => {
            let is_sized = program.type_of(id).is_ok_and(|ty| match ty.head {
                Head::Param(index) => {
                    program.may_be_unsized(id, index as usize).is_ok_and(|may| !may)
                }
                _ => !ty.is_unsized(),
            });
            trait_impl((**header).clone(), is_sized, functions)
        }
        _ => quote!(#(#functions)*),
    };
    let lints = def.names.allowed_lints();
    quote!(#(#lints)* const _: () = { #code };)
}

/// No impl of a trait can have further members, so they are those of a subtrait, through which `Self::Output` is found.
fn trait_impl(mut header: syn::ItemImpl, is_sized: bool, functions: Vec<Function>) -> TokenStream {
    let mut elided = Elided(Vec::new());
    elided.visit_item_impl_mut(&mut header);
    let syn::ItemImpl { mut generics, trait_, self_ty, .. } = header;
    elided.0.into_iter().for_each(|lifetime| generics.params.insert(0, parse_quote!(#lifetime)));
    outlive_all(&mut generics);
    let (params, args, bounds) = generics.split_for_impl();
    let (mut supertraits, mut imports) = (Vec::new(), Vec::new());
    supertraits.extend(is_sized.then(|| quote!(::core::marker::Sized)));
    if let Some((_, path, _)) = trait_ {
        let (root, idents) = (path.leading_colon, path.segments.iter().map(|it| &it.ident));
        imports.push(quote!(use #root #(#idents)::* as __Implemented;));
        supertraits.push(path.into_token_stream());
    }
    let (declarations, functions): (Vec<_>, Vec<_>) =
        functions.into_iter().map(Function::for_trait).unzip();
    quote! {
        #(#imports)*
        trait __Replica #params: 'static #(+ #supertraits)* #bounds { #(#declarations;)* }
        impl #params __Replica #args for #self_ty #bounds { #(#functions)* }
    }
}

/// An impl's header implies which of its parameters outlive which, and a trait's does not.
fn outlive_all(generics: &mut Generics) {
    let lifetimes = generics.lifetimes().map(|param| param.lifetime.to_token_stream());
    let all = Vec::from_iter(
        lifetimes.chain(generics.type_params().map(|it| it.ident.to_token_stream())),
    );
    let bounds =
        all.into_iter().map(|param| -> syn::WherePredicate { parse_quote!(#param: 'static) });
    generics.make_where_clause().predicates.extend(bounds);
}

/// Names the lifetimes that an impl's header leaves out, as a bound may not.
struct Elided(Vec<Lifetime>);

impl VisitMut for Elided {
    fn visit_type_reference_mut(&mut self, ty: &mut syn::TypeReference) {
        ty.lifetime.get_or_insert_with(|| Lifetime::new("'_", Span::call_site()));
        visit_mut::visit_type_reference_mut(self, ty);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = Lifetime::new(&format!("'__elided_{}", self.0.len()), Span::call_site());
            self.0.push(lifetime.clone());
        }
    }

    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}
