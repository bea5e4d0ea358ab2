//! Writes types so that they mean the same in any scope.
//!
//! A device type may have no name where it is used, so each registers itself under its id. For one inside a body, its copy
//! in the replica does.

use std::hash::{BuildHasher, BuildHasherDefault};

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use rustc_hash::FxHasher;
use syn::visit_mut::VisitMut;

use super::self_type::SelfType;
use crate::front::items::{DefId, Names, ParamKind, Program, Syntax};
use crate::front::library::{Lang, names};
use crate::front::solve::Solver;
use crate::front::syntax::Visibility;
use crate::front::ty::{Head, Mutability, Predicate, Ty};

/// The most arguments that are tried in search of an example.
const TRIES: usize = 2000;

/// Registers an item, if it is a struct or an enum.
pub fn register<'p>(program: &'p Program<'p>, id: DefId) -> Option<TokenStream> {
    let def = program.def(id);
    let Syntax::Adt(syntax) = &def.syntax else { return None };
    let written = syntax.generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Type(syn::TypeParam { ident, .. })
        | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => Some(quote!(#ident)),
        syn::GenericParam::Lifetime(_) => None,
    });
    let (unit, list) = (number(program, id)?, argument_list(program, id, written)?);
    let (ident, args, mut generics) =
        (&syntax.ident, syntax.generics.split_for_impl().1, syntax.generics.clone());
    SelfType { ty: quote!(#ident #args), associated: Vec::new() }.visit_generics_mut(&mut generics);
    let (params, _, bounds) = generics.split_for_impl();
    Some(quote! {
        impl #params ::kernel_runtime::__private::Named<#unit, #ident #args, #list>
            for ::kernel_runtime::__private::Registry #bounds { type Type = #ident #args; }
    })
}

/// What a type is registered under. That of a body's type holds only in this program.
fn number(program: &Program, id: DefId) -> Option<u64> {
    let names = &program.def(id).names;
    let unit = names.unit()?;
    Some(if names.is_in_block() {
        BuildHasherDefault::<FxHasher>::new().hash_one((unit, id))
    } else {
        unit.0
    })
}

/// The arguments of a struct or an enum, as one type.
fn argument_list(
    program: &Program,
    id: DefId,
    args: impl Iterator<Item = TokenStream>,
) -> Option<TokenStream> {
    let generics = program.generics(id).ok()?;
    let each = generics.params.iter().zip(args).map(|(param, arg)| match &param.kind {
        ParamKind::Const { ty, .. } => {
            let carrier = format_ident!("{}", capitalised(ty.head.name()?));
            Some(quote!(::kernel_runtime::__private::constant::#carrier<#arg>))
        }
        _ => Some(quote!(*const #arg)),
    });
    let each = each.collect::<Option<Vec<_>>>()?;
    Some(quote!((#(#each,)*)))
}

fn capitalised(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

/// Writes the types that one body may see.
pub struct Naming<'p> {
    program: &'p Program<'p>,
    names: Names,
}

impl<'p> Naming<'p> {
    pub fn new(program: &'p Program<'p>, body: DefId) -> Self {
        Naming { program, names: program.def(body).names.clone() }
    }

    /// A type with `_` for each argument that cannot be written, such as a parameter or a closure, and with an
    /// example there. rustc considers every impl that may apply to the first, and the second ends its inference.
    pub fn open_and_example(&self, ty: &Ty) -> Option<[TokenStream; 2]> {
        if let Some(exact) = self.exact(ty) {
            return Some([exact.clone(), exact]);
        }
        if let Head::Ref(_) = ty.head {
            let [open, example] =
                self.open_and_example(ty.inner())?.map(|it| self.with_arguments(ty, vec![it]));
            return Some([open?, example?]);
        }
        let known = self.arguments(ty);
        let mut solver = Solver::concrete(self.program);
        let args = ty.args().iter().zip(&known).map(|(arg, known)| match known {
            Some(_) => arg.clone(),
            None => solver.vars(1).remove(0),
        });
        let pattern = Ty::new(ty.head, args.collect());
        let bounds = match ty.head {
            Head::Adt(id) => self.program.predicates(id).ok()?.to_vec(),
            _ => Vec::new(),
        };
        let bounds = Vec::from_iter(bounds.iter().map(|bound| bound.subst(pattern.args())));
        let example = self.example(&mut solver, &pattern, &bounds, 0, &mut { TRIES })?;
        Some([self.open(ty)?, example])
    }

    /// The first of those.
    pub fn open(&self, ty: &Ty) -> Option<TokenStream> {
        self.with_arguments(
            ty,
            self.arguments(ty).into_iter().map(|arg| arg.unwrap_or(quote!(_))).collect(),
        )
    }

    /// Chooses the arguments that are variables, from the position `at` on, so that the bounds hold.
    fn example(
        &self,
        solver: &mut Solver,
        ty: &Ty,
        bounds: &[Predicate],
        at: usize,
        tries: &mut usize,
    ) -> Option<TokenStream> {
        *tries = tries.checked_sub(1)?;
        solver.may_apply(ty, ty, bounds).ok().filter(|&holds| holds)?;
        let Some(arg) = ty.args().get(at) else { return self.exact(&solver.resolve(ty)) };
        let candidates = match arg.head {
            Head::Var(_) if self.constant_type(ty, at).is_some() => vec![Ty::leaf(Head::Const(1))],
            Head::Var(_) => self.candidates(arg, bounds),
            _ => vec![arg.clone()],
        };
        candidates.iter().find_map(|candidate| {
            solver.probe(|solver| {
                solver
                    .unify(arg, candidate)
                    .then(|| self.example(solver, ty, bounds, at + 1, tries))?
            })
        })
    }

    /// The types that may serve for a variable: functions and iterators as its bounds ask, numbers, and the user's.
    fn candidates(&self, var: &Ty, bounds: &[Predicate]) -> Vec<Ty> {
        let named =
            ["f32", "u32", "i32", "usize", "f64", "bool"].into_iter().filter_map(Head::named);
        let numbers = Vec::from_iter(named.map(Ty::leaf));
        let (mut found, mut items) = (Vec::new(), numbers.clone());
        for bound in bounds {
            match bound {
                Predicate::Equals(output, ty)
                    if let [function, inputs] = output.args()
                        && function == var =>
                {
                    found.push(Ty::new(Head::FnPointer, vec![inputs.clone(), ty.clone()]));
                }
                Predicate::Equals(item, ty) if item.inner() == var => items.insert(0, ty.clone()),
                _ => {}
            }
        }
        found.retain(|pointer| pointer.inner().head == Head::Tuple);
        found.extend(numbers);
        if let Ok(empty) = self.program.lang(Lang::Empty) {
            found.extend(items.into_iter().map(|item| Ty::new(Head::Adt(empty), vec![item])));
        }
        found.extend(self.program.implementors().filter(|ty| self.is_visible(ty)));
        found
    }

    pub fn is_visible(&self, ty: &Ty) -> bool {
        let is_hidden = ty.def().map(|id| self.program.def(id)).is_some_and(|def| {
            matches!(&def.syntax, Syntax::Adt(it) if !self.names.surely_sees(&def.names, Visibility::of(&it.vis)))
        });
        !is_hidden
            && !matches!(ty.head, Head::Param(_))
            && ty.args().iter().all(|arg| self.is_visible(arg))
    }

    fn constant_type(&self, ty: &Ty, position: usize) -> Option<Head> {
        match ty.head {
            Head::Array if position == 1 => Some(Ty::USIZE.head),
            Head::Adt(id) => match &self.program.generics(id).ok()?.params[position].kind {
                ParamKind::Const { ty, .. } => Some(ty.head),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn exact(&self, ty: &Ty) -> Option<TokenStream> {
        self.with_arguments(ty, self.arguments(ty).into_iter().collect::<Option<_>>()?)
    }

    fn arguments(&self, ty: &Ty) -> Vec<Option<TokenStream>> {
        let each = |(position, arg): (usize, &Ty)| {
            let Head::Const(bits) = arg.head else { return self.exact(arg) };
            Some(match self.constant_type(ty, position)? {
                Head::Bool => quote!({ #bits != 0 }),
                Head::Char => {
                    let literal = Literal::character(char::from_u32(bits.try_into().ok()?)?);
                    quote!(#literal)
                }
                int => {
                    let int = format_ident!("{}", int.name()?);
                    quote!({ #bits as ::core::primitive::#int })
                }
            })
        };
        ty.args().iter().enumerate().map(each).collect()
    }

    fn with_arguments(&self, ty: &Ty, args: Vec<TokenStream>) -> Option<TokenStream> {
        Some(match ty.head {
            Head::Tuple => quote!((#(#args,)*)),
            Head::Array | Head::Slice => quote!([#(#args);*]),
            Head::Ref(Mutability::Shared) => quote!(&#(#args)*),
            Head::Ref(Mutability::Mutable) => quote!(&mut #(#args)*),
            Head::FnPointer => {
                let inputs = self.arguments(ty.inner()).into_iter().collect::<Option<Vec<_>>>()?;
                let output = &args[1];
                quote!(fn(#(#inputs),*) -> #output)
            }
            _ if let Some(item @ (Lang::Atomic | Lang::AtomicFloat)) = self.program.lang_of(ty) => {
                self.atomic(item.module(), ty.inner())?
            }
            Head::Adt(id) => self.adt(id, args)?,
            head => {
                let name = format_ident!("{}", head.name()?);
                quote!(::core::primitive::#name)
            }
        })
    }

    /// The atomic for a number, by its own name. The generic type behind that is unstable, or the library's alone.
    fn atomic(&self, module: &str, number: &Ty) -> Option<TokenStream> {
        let name = format!("Atomic{}", capitalised(&self.program.show(number)));
        names::public_path(module, &name)?.parse().ok()
    }

    fn adt(&self, id: DefId, args: Vec<TokenStream>) -> Option<TokenStream> {
        let def = self.program.def(id);
        if let Some(module) = def.names.library_module() {
            let path: TokenStream = names::public_path(module, &def.name)?.parse().ok()?;
            return Some(quote!(#path<#(#args),*>));
        }
        if def.names.is_in_block() && def.names.unit() != self.names.unit() {
            return None;
        }
        let (unit, list) =
            (number(self.program, id)?, argument_list(self.program, id, args.into_iter())?);
        Some(quote! {
            <::kernel_runtime::__private::Registry as ::kernel_runtime::__private::Named<#unit, _, #list>>::Type
        })
    }
}
