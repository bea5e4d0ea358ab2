//! Gives [replicas](super::replica) the `Self`, the generic parameters and the bounds of their originals.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    ConstParam, FnArg, GenericParam, Generics, Lifetime, Signature, TypeParam, TypeParamBound,
    parse_quote,
};

use super::Writer;
use super::replica;
use super::self_type::SelfType;
use crate::front::items::{Def, DefId, Program, Syntax};
use crate::front::syntax::{mentions, name};
use crate::front::ty::Predicate;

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
    fn for_trait(mut self, self_type: &mut SelfType) -> (Signature, Function) {
        let has_self = |ty: &syn::Type| mentions(ty.to_token_stream(), &["Self".into()]);
        Captures.visit_return_type_mut(&mut self.signature.output);
        if let Some(FnArg::Receiver(receiver)) = self.signature.inputs.first_mut()
            && receiver.colon_token.is_some()
            && !has_self(&receiver.ty)
        {
            match &mut *receiver.ty {
                syn::Type::Reference(ty) => *ty.elem = parse_quote!(Self),
                ty => *ty = parse_quote!(Self),
            }
        }
        self_type.visit_generics_mut(&mut self.signature.generics);
        let mut declaration = self.signature.clone();
        // A lifetime that is left out of the result may depend on how `Self` is written.
        let mut hides_output =
            matches!(&declaration.output, syn::ReturnType::Type(_, ty) if has_self(ty));
        for input in &mut declaration.inputs {
            match input {
                FnArg::Typed(input) => {
                    hides_output |= has_self(&input.ty);
                    *input.pat = parse_quote!(_);
                    self_type.visit_type_mut(&mut input.ty);
                }
                FnArg::Receiver(receiver) if receiver.reference.is_none() => {
                    receiver.mutability = None
                }
                FnArg::Receiver(_) => {}
            }
        }
        if hides_output {
            declaration.output = parse_quote!(-> impl ::core::marker::Sized);
        }
        (declaration, self)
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
            let code = quote!(#header #(#functions)*);
            let mut types = associated_types(program, id).unwrap_or_default();
            types.retain(|it| mentions(code.clone(), std::slice::from_ref(&it.0)));
            trait_impl((**header).clone(), &types, functions)
        }
        _ => quote!(#(#functions)*),
    };
    let lints = def.names.allowed_lints();
    quote!(#(#lints)* const _: () = { #code };)
}

/// The types that `Self::Name` can mean in an impl of a trait, and whether each is generic.
fn associated_types(program: &Program, id: DefId) -> Option<Vec<(String, bool)>> {
    let (own, mut types) = (program.implemented(id).ok()??, Vec::new());
    for bound in program.elaborate(vec![Predicate::Holds(own.clone())]).ok()? {
        let Predicate::Holds(bound) = bound else { continue };
        let Some(owner) = bound.def().filter(|_| bound.inner() == own.inner()) else { continue };
        for member in program.def(owner).members().iter().filter(|member| member.is_type) {
            let def = program.def(program.member(owner, &member.name).ok()??);
            let is_generic = matches!(&def.syntax, Syntax::Alias { generics, .. } if !generics.params.is_empty());
            types.push((def.name.clone(), is_generic));
        }
    }
    let is_unique = |name: &String| types.iter().filter(|it| it.0 == *name).count() == 1;
    Some(types.iter().filter(|it| is_unique(&it.0)).cloned().collect())
}

/// No impl of a trait can have further members, so they are those of another trait. As a subtrait, that would have to
/// meet the first one's bounds for any `Self`. So it repeats the associated types instead, unless one is generic.
fn trait_impl(
    mut header: syn::ItemImpl,
    types: &[(String, bool)],
    functions: Vec<Function>,
) -> TokenStream {
    let mut elided = Elided(Vec::new());
    elided.visit_item_impl_mut(&mut header);
    let syn::ItemImpl { mut generics, trait_: Some((_, mut path, _)), self_ty, .. } = header else {
        return TokenStream::new();
    };
    elided.0.into_iter().for_each(|lifetime| generics.params.insert(0, parse_quote!(#lifetime)));
    outlive_all(&mut generics);
    let is_subtrait = types.iter().any(|it| it.1);
    let names =
        Vec::from_iter(types.iter().filter(|_| !is_subtrait).map(|it| format_ident!("r#{}", it.0)));
    let aliases = Vec::from_iter(names.iter().map(|name| format_ident!("__Own{}", name)));
    let args = Vec::from_iter(generics.params.iter().map(|param| match param {
        GenericParam::Lifetime(param) => param.lifetime.to_token_stream(),
        GenericParam::Type(TypeParam { ident, .. })
        | GenericParam::Const(ConstParam { ident, .. }) => quote!(#ident),
    }));
    let values = Vec::from_iter(aliases.iter().map(|alias| quote!(#alias<#(#args,)* #self_ty>)));
    let mut self_type = SelfType {
        ty: self_ty.to_token_stream(),
        associated: names.iter().map(name).zip(values.iter().cloned()).collect(),
    };
    self_type.visit_path_mut(&mut path);

    // An alias finds a supertrait's type by a bound, which rustc does not check there.
    let mut own = generics.clone();
    own.params.push(parse_quote!(__Self: ?::core::marker::Sized + #path));
    SelfType { ty: quote!(__Self), associated: Vec::new() }.visit_generics_mut(&mut own);
    let own_bounds = &own.where_clause;
    let used = generics.type_params().map(|param| &param.ident);
    let used = quote!((#(*const #used,)*));

    self_type.visit_generics_mut(&mut generics);
    let (params, args, bounds) = generics.split_for_impl();
    let (root, idents) = (path.leading_colon, path.segments.iter().map(|it| &it.ident));
    // A trait with a bare name is in scope already, and to import one that hides a glob's item is ambiguous.
    let import =
        (path.segments.len() > 1).then(|| quote!(use #root #(#idents::)* {self as __Implemented};));
    let supertrait = is_subtrait.then(|| quote!(+ #path));
    let (declarations, functions): (Vec<_>, Vec<_>) =
        functions.into_iter().map(|function| function.for_trait(&mut self_type)).unzip();
    quote! {
        #import
        #(type #aliases #own #own_bounds = <#used as ::kernel_runtime::__private::Second<__Self::#names>>::Type;)*
        trait __Replica #params: 'static #supertrait #bounds {
            #(type #names: ?::core::marker::Sized;)*
            #(#declarations;)*
        }
        impl #params __Replica #args for #self_ty #bounds {
            #(type #names = #values;)*
            #(#functions)*
        }
    }
}

/// Drops each `use<..>`, which in another trait would have to list other parameters.
struct Captures;

impl VisitMut for Captures {
    fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
        let bounds = std::mem::take(&mut ty.bounds).into_iter();
        ty.bounds = bounds.filter(|it| !matches!(it, TypeParamBound::PreciseCapture(_))).collect();
        visit_mut::visit_type_impl_trait_mut(self, ty);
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
