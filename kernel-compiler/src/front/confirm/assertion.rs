//! The expression that asserts a site's claim, and has the type of the one that it replaces.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::naming::Naming;
use super::{Writer, at, decoy};
use crate::front::claims::{Attempt, Doubt};
use crate::front::items::{DefId, Program};
use crate::front::library::names;
use crate::front::link::guard;
use crate::front::ty::Ty;

/// `value` is the literal, or a variable for what it matches.
pub fn literal(value: impl ToTokens, span: Span, ty: &Ty) -> TokenStream {
    let ty = format_ident!("{}", ty.head.name().unwrap_or_default());
    quote_spanned!(at(span)=> ::kernel_runtime::__private::literal::<::core::primitive::#ty, _>(#value))
}

/// The type that is expected of it reaches the last argument, and coerces that.
pub fn coercion(expr: &syn::Expr, span: Span, way: &Attempt) -> TokenStream {
    let (span, borrow, place) = (at(span), way.borrow.map(decoy::reference), place(way));
    if borrow.is_none() {
        return quote_spanned!(span=> ::kernel_runtime::__private::pointer(#expr));
    }
    let coerced = quote_spanned!(span=> ::kernel_runtime::__private::coerced);
    if way.derefs > 1 {
        let like = quote!(::core::option::Option::Some(#borrow #place));
        let (receiver, value) = (quote!(let __receiver = &(#expr);), quote!(*__receiver));
        return quote_spanned!(span=> ({ #receiver #coerced(#like, #value) }));
    }
    let referent = if way.unsizes { quote!([_]) } else { quote!(_) };
    quote_spanned!(span=> #coerced(::core::option::Option::None::<#borrow #referent>, (#expr)))
}

/// Gives nothing if a type that it needs cannot be written in the body `owner`.
pub fn method(
    writer: &mut Writer,
    owner: DefId,
    call: &syn::ExprMethodCall,
    (passed, chosen): (&[Attempt], &Attempt),
    doubts: &[Doubt],
) -> Option<TokenStream> {
    let syn::ExprMethodCall { receiver, method, turbofish, args, .. } = call;
    let mut probes = quote!(let __receiver = &(#receiver););
    for attempt in passed {
        probes.extend(writer.decoys.probe(place(attempt), call, &attempt.references));
    }
    let (mut imports, mut callee) = (TokenStream::new(), None);
    for doubt in doubts {
        match doubt {
            Doubt::Scope(id) => probes.extend(in_scope(writer.program, *id, method)),
            Doubt::Inherent => {
                imports.extend(writer.decoys.trap(method, args.len(), &chosen.references))
            }
            Doubt::Module => {}
            Doubt::Trait(path) => _ = callee.get_or_insert(quote!(#path::#method #turbofish)),
            Doubt::Own(ty, path) => {
                let ty = Naming::new(writer.program, owner).open(ty)?;
                callee =
                    Some(same(quote!(#path::#method #turbofish), quote!(<#ty>::#method), method));
            }
            Doubt::Unnamed(ty, path) => {
                let ty = Naming::new(writer.program, owner).open(ty).unwrap_or(quote!(_));
                callee =
                    Some(same(quote!(#path::#method #turbofish), quote!(<#ty>::#method), method));
            }
        }
    }
    let code = match callee {
        None if imports.is_empty() => {
            return Some(quote!((*{ #probes __receiver }).#method #turbofish(#args)));
        }
        None => quote!((*__receiver).#method #turbofish(#args)),
        Some(callee) => {
            let (borrow, place) = (chosen.borrow.map(decoy::reference), place(chosen));
            quote!(#callee(#borrow #place, #args))
        }
    };
    Some(value_of(quote!(#probes { #imports #code })))
}

pub fn member(writer: &mut Writer, path: &syn::ExprPath, doubts: &[Doubt]) -> TokenStream {
    let last = &path.path.segments[path.path.segments.len() - 1];
    let (member, mut code, mut items) = (&last.ident, path.to_token_stream(), TokenStream::new());
    for doubt in doubts {
        match doubt {
            Doubt::Scope(id) => items.extend(in_scope(writer.program, *id, member)),
            Doubt::Inherent => items.extend(writer.decoys.trap(member, 0, &[])),
            Doubt::Module => {
                let ty = &path.path.segments[0];
                code = same(quote!(<#ty>::#last), code, member);
            }
            // Were it not in scope before, the path would now be ambiguous.
            Doubt::Unnamed(_, owner) => items.extend(quote!(use #owner as _;)),
            Doubt::Trait(owner) | Doubt::Own(_, owner) => {
                code = same(quote!(#owner::#member), code, member)
            }
        }
    }
    value_of(quote!(#items #code))
}

/// The function that two paths both name.
fn same(meant: TokenStream, found: TokenStream, name: &syn::Ident) -> TokenStream {
    quote_spanned!(at(name.span())=> ::kernel_runtime::__private::must_be_device_code(#meant, #found))
}

/// Asserts that a trait's own name means it. It is then in scope.
fn in_scope(program: &Program, id: DefId, member: &syn::Ident) -> TokenStream {
    let def = program.def(id);
    let name = syn::Ident::new(&def.name, at(member.span()));
    let identity = match (def.names.unit(), def.names.library_module()) {
        (Some(unit), _) => guard::is_unit(&name, unit),
        (None, module) => {
            let module = names::path_for_rustc(module.unwrap_or_default()).parse::<TokenStream>();
            guard::comes_from(module.unwrap_or_default(), &name)
        }
    };
    quote_spanned!(name.span()=> const _: () = { use #name as _; }; #identity)
}

/// The value of some statements. A bare block would be coerced to the type that its surroundings only suggest.
fn value_of(statements: TokenStream) -> TokenStream {
    quote!((({ #statements },).0))
}

/// The receiver, as an attempt has it before any borrow.
fn place(attempt: &Attempt) -> TokenStream {
    let stars = (0..=attempt.derefs).map(|_| quote!(*));
    let unsize = attempt.unsizes.then(|| quote!([..]));
    quote!((#(#stars)* __receiver) #unsize)
}
