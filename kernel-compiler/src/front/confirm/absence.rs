//! Asserts that a type lacks an inherent member, or an impl that code would use without naming it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};

use super::naming::Naming;
use super::{at, decoy};
use crate::front::claims::{Absence, Lacked};
use crate::front::items::{DefId, Program, Syntax, Trusted};
use crate::front::library::Lang;
use crate::front::syntax::attributes::has_foreign_derive;
use crate::front::ty::{Head, Ty};

/// Asks for the member in a module whose only trait is a decoy. An impl is asked for as the member of a wrapper.
/// Gives nothing if the type cannot be written.
pub fn probe<'p>(program: &'p Program<'p>, body: DefId, absence: &Absence) -> Option<TokenStream> {
    let (Absence { ty, lacks, name }, shown) = (
        absence,
        absence
            .ty
            .def()
            .map_or_else(|| program.show(&absence.ty), |id| program.def(id).name.clone()),
    );
    let is_member = match lacks {
        Lacked::Member => true,
        Lacked::Impl => false,
        Lacked::Rival => {
            let written = Naming::new(program, body).open_and_example(ty);
            return Some(written.map(|[_, example]| holds(&example, name)).unwrap_or_default());
        }
        // The edition is that of the user's token.
        Lacked::OldRule => {
            return Some(quote_spanned! {at(name.span())=>
                const _: fn() = || ::kernel_runtime::__private::by_value([()].#name());
            });
        }
        // A module inherits the attribute, and none of the imports.
        Lacked::PreludeBan => {
            return Some(quote_spanned! {at(name.span())=>
                mod __prelude {
                    use ::kernel_runtime::__private::NoPrelude as _;
                    const _: fn() = || ::kernel_runtime::__private::in_prelude((&()).#name());
                }
            });
        }
        // The path leads to some member as it is. Were that another trait's, the import would make it ambiguous.
        Lacked::Namesake(id) => {
            let path = program.trait_imported(&program.def(body).names, *id)?;
            let ty = Naming::new(program, body).exact(ty)?;
            return Some(quote_spanned! {at(name.span())=>
                const _: fn() = || { let _ = <#ty>::#name; { use #path as _; let _ = <#ty>::#name; } };
            });
        }
    };
    let [mut open, mut example] = Naming::new(program, body).open_and_example(ty)?;
    let (span, mut name) = (at(name.span()), name.clone());
    let message = match is_member {
        true => {
            format!("this is the `{name}` of `{shown}` itself, which is not device code")
        }
        false => format!(
            "what this means depends on the impl of `{name}` for `{shown}`, which is not device code"
        ),
    };
    let note = match is_member {
        true if program.is_builtin(ty) => {
            format!("to mean your trait's, write `Trait::{name}(..)`")
        }
        true => {
            format!("mark its impl `#[device]`; to mean the trait's, write `Trait::{name}`")
        }
        false => "mark it `#[device]`; a `#[derive]` must stand below `#[device]`".into(),
    };
    if !is_member {
        open = quote!(::kernel_runtime::__private::Impls<#open, _>);
        example = quote!(::kernel_runtime::__private::Impls<#example, ()>);
        name = format_ident!("{}", name.to_string().to_uppercase());
    }
    name.set_span(span);
    let verdict = decoy::verdict(&message, &note);
    Some(quote_spanned! {span=>
        const _: () = {
            mod __verdict {
                #verdict
                #[no_implicit_prelude]
                mod probe {
                    trait Decoy { const #name: super::Taken<Self> = super::Taken(::core::marker::PhantomData); }
                    impl<T: ?::core::marker::Sized> Decoy for T {}
                    fn probe() { super::confirm::<#example>(<#open>::#name) }
                }
            }
        };
    })
}

/// Asserts a bound that an impl of the kernel `own` asks of a concrete type. No other impl can rest on its failing unless
/// the type is the user's. For a body's own type, that body has claimed it.
pub fn trusted<'p>(program: &'p Program<'p>, own: DefId, bound: &Trusted) -> Option<TokenStream> {
    let mut referent = &bound.ty;
    while let Head::Ref(_) = referent.head {
        referent = referent.inner();
    }
    let Head::Adt(adt) = referent.head else { return None };
    let (def, naming) = (program.def(adt), Naming::new(program, own));
    if def.is_library() || def.names.is_in_block() {
        return None;
    }
    let name = syn::Ident::new(bound.name, program.def(own).span);
    if naming.is_visible(&bound.ty) {
        return Some(holds(&naming.open_and_example(&bound.ty)?[1], &name));
    }
    let is_evident = referent.args().is_empty()
        && program.adt(adt).is_ok_and(|it| it.derives.iter().any(|it| it == bound.name));
    let message = format!(
        "a kernel would take an impl that asks for `{name}`, and cannot ask rustc whether the private `{}` has that; make the type `pub`",
        program.show(referent)
    );
    (!is_evident).then(|| syn::Error::new(name.span(), message).into_compile_error())
}

/// Asserts that a type has the standard trait of a name, which is one that the solver takes on trust.
fn holds(ty: &TokenStream, name: &syn::Ident) -> TokenStream {
    let message =
        format!("a kernel would take an impl that asks for `{name}`, which `{{Self}}` lacks");
    let module = match &*name.to_string() {
        "Send" | "Sync" | "Unpin" => quote!(::core::marker),
        "Element" | "Returns" | "Scalar" => quote!(::kernel_runtime),
        _ => quote!(::core::fmt),
    };
    quote_spanned! {at(name.span())=>
        const _: () = {
            #[diagnostic::on_unimplemented(message = #message, label = "mark the impl that it has `#[device]`")]
            trait Holds { const HOLDS: () = (); }
            #[diagnostic::do_not_recommend]
            impl<T: ?::core::marker::Sized + #module::#name> Holds for T {}
            <#ty as Holds>::HOLDS
        };
    }
}

/// Asserts that a struct or an enum is not `Copy`, where that decides what its derived `Clone` does. Beside a
/// `derive(Copy)` under any name, that copies the fields and does not call their `clone`.
pub fn copy<'p>(program: &'p Program<'p>, id: DefId) -> Option<TokenStream> {
    let def = program.def(id);
    let Syntax::Adt(syntax) = &def.syntax else { return None };
    let (adt, ty) =
        (program.adt(id).ok()?, Ty::new(Head::Adt(id), program.generics(id).ok()?.identity()));
    let derives = |item: Lang| adt.derives.iter().any(|it| it == item.name());
    let is_in_doubt = derives(Lang::Clone)
        && !derives(Lang::Copy)
        && !program.has_impl(id, Lang::Copy)
        && has_foreign_derive(&syntax.attrs)
        && syntax.generics.type_params().next().is_none()
        && may_clone_by_hand(program, &ty, &mut Vec::new());
    let name = syn::Ident::new(Lang::Copy.name(), syntax.ident.span());
    is_in_doubt.then(|| probe(program, id, &Absence { ty, lacks: Lacked::Impl, name }))?
}

/// Whether cloning a type may call a `clone` that the user has written.
fn may_clone_by_hand<'p>(program: &'p Program<'p>, ty: &Ty, seen: &mut Vec<DefId>) -> bool {
    let mut parts = ty.args().to_vec();
    match ty.head {
        Head::Ref(_) | Head::FnPointer => return false,
        Head::Projection(_) => return true,
        Head::Adt(id) if program.has_impl(id, Lang::Clone) => return true,
        Head::Adt(id) if !program.def(id).is_library() && !seen.contains(&id) => {
            seen.push(id);
            let Ok(adt) = program.adt(id) else { return false };
            parts.extend(adt.variants.iter().flat_map(|it| &it.fields).map(|it| it.ty.clone()));
        }
        _ => {}
    }
    parts.iter().any(|part| may_clone_by_hand(program, part, seen))
}

/// Asserts that a struct or an enum has no `Drop` but one that we see. Were there one, two impls would overlap.
pub fn drop<'p>(program: &'p Program<'p>, id: DefId) -> Option<TokenStream> {
    let def = program.def(id);
    let Syntax::Adt(syntax) = &def.syntax else { return None };
    if program.adt(id).is_err() || program.has_impl(id, Lang::Drop) {
        return None;
    }
    let (ident, (params, args, bounds)) = (&syntax.ident, syntax.generics.split_for_impl());
    Some(quote_spanned! {at(ident.span())=>
        #[allow(drop_bounds)]
        const _: () = {
            trait MarkItsDropImplAsDevice {}
            impl<__T: ?::core::marker::Sized + ::core::ops::Drop> MarkItsDropImplAsDevice for __T {}
            impl #params MarkItsDropImplAsDevice for #ident #args #bounds {}
        };
    })
}
