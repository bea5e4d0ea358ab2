//! Generic parameters and their bounds.

use std::rc::Rc;

use quote::quote;
use syn::{GenericParam, TypeParamBound, WherePredicate};

use super::{Def, DefId, Program, Syntax, TypeContext};
use crate::front::error::Result;
use crate::front::syntax::{anonymous_params, mentions, name};
use crate::front::ty::{Head, Predicate, Ty};

/// All the parameters in scope of an item. Lifetimes are left out.
#[derive(Clone, Default)]
pub struct Generics {
    pub params: Vec<Param>,
    /// How many are the parent's, or a trait's `Self`: those that its own arguments do not give.
    pub inherited: usize,
}

#[derive(Clone)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
}

#[derive(Clone)]
pub enum ParamKind {
    Type {
        default: Option<Rc<syn::Type>>,
    },
    Const {
        ty: Ty,
        default: Option<Rc<syn::Expr>>,
    },
    /// An `impl Trait` among a function's parameters, known by the address of its syntax.
    Anonymous(*const syn::TypeImplTrait),
}

impl Generics {
    /// The parameters as their own arguments.
    pub fn identity(&self) -> Vec<Ty> {
        (0..self.params.len() as u32).map(|index| Ty::leaf(Head::Param(index))).collect()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.params.iter().rposition(|param| param.name == name)
    }
}

impl Def {
    fn generics_syntax(&self) -> Option<&syn::Generics> {
        match &self.syntax {
            Syntax::Fn { signature, .. } => Some(&signature.generics),
            Syntax::Adt(adt) => Some(&adt.generics),
            Syntax::Impl { header, .. } => Some(&header.generics),
            Syntax::Trait { generics, .. } | Syntax::Alias { generics, .. } => Some(generics),
            _ => None,
        }
    }

    pub(super) fn anonymous_params(&self) -> Vec<&syn::TypeImplTrait> {
        match &self.syntax {
            Syntax::Fn { signature, .. } => anonymous_params(signature),
            _ => Vec::new(),
        }
    }

    /// Each bound that the item itself writes, with what it bounds.
    pub(super) fn written_bounds(&self) -> Vec<(Bounded<'_>, &TypeParamBound)> {
        let mut bounds = Vec::new();
        if let Some(generics) = self.generics_syntax() {
            for param in generics.type_params() {
                bounds
                    .extend(param.bounds.iter().map(|bound| (Bounded::Param(&param.ident), bound)));
            }
            for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
                if let WherePredicate::Type(predicate) = predicate {
                    let bounded = match &predicate.bounded_ty {
                        syn::Type::Path(syn::TypePath { qself: None, path }) => {
                            path.get_ident().map(Bounded::Param)
                        }
                        _ => None,
                    };
                    let bounded = bounded.unwrap_or(Bounded::Type(&predicate.bounded_ty));
                    bounds.extend(predicate.bounds.iter().map(|bound| (bounded, bound)));
                }
            }
        }
        bounds
    }
}

#[derive(Clone, Copy)]
pub(super) enum Bounded<'a> {
    /// A lone name, which is nearly always a parameter.
    Param(&'a syn::Ident),
    Type(&'a syn::Type),
}

impl Bounded<'_> {
    pub(super) fn ty(self, types: &TypeContext) -> Result<Ty> {
        match self {
            Bounded::Param(ident) => types.path(&ident.clone().into(), 1, super::Omitted::Default),
            Bounded::Type(ty) => types.ty(ty),
        }
    }
}

impl Program<'_> {
    pub fn generics(&self, id: DefId) -> Result<Rc<Generics>> {
        self.query(
            id,
            |known| &known.generics,
            |def| {
                let mut params = match (def.parent, &def.syntax) {
                    (Some(parent), _) => self.generics(parent)?.params.clone(),
                    (None, Syntax::Trait { .. }) => {
                        vec![Param { name: "Self".into(), kind: ParamKind::Type { default: None } }]
                    }
                    _ => Vec::new(),
                };
                let inherited = params.len();
                for param in def.generics_syntax().iter().flat_map(|generics| &generics.params) {
                    let (ident, kind) = match param {
                        GenericParam::Lifetime(_) => continue,
                        GenericParam::Type(param) => (
                            &param.ident,
                            ParamKind::Type { default: param.default.clone().map(Rc::new) },
                        ),
                        GenericParam::Const(param) => {
                            let ty =
                                TypeContext::without_generics(self, id, &def.names).ty(&param.ty)?;
                            (
                                &param.ident,
                                ParamKind::Const {
                                    ty,
                                    default: param.default.clone().map(Rc::new),
                                },
                            )
                        }
                    };
                    params.push(Param { name: name(ident), kind });
                }
                params.extend(
                    def.anonymous_params()
                        .into_iter()
                        .map(|ty| Param { name: String::new(), kind: ParamKind::Anonymous(ty) }),
                );
                Ok(Rc::new(Generics { params, inherited }))
            },
        )
    }

    /// What an item requires of its generic arguments, its parent's requirements included.
    pub fn predicates(&self, id: DefId) -> Result<Rc<[Predicate]>> {
        self.query(
            id,
            |known| &known.predicates,
            |def| {
                let types = TypeContext::new(self, id)?;
                let mut predicates = match (def.parent, &def.syntax) {
                    (Some(parent), _) => self.predicates(parent)?.to_vec(),
                    (None, Syntax::Trait { .. }) => vec![Predicate::Holds(Ty::new(
                        Head::Item(id),
                        self.generics(id)?.identity(),
                    ))],
                    _ => Vec::new(),
                };
                for (bounded, bound) in def.written_bounds() {
                    let (ty, mut own) = (bounded.ty(&types)?, Vec::new());
                    types.bound(&ty, bound, &mut own)?;
                    // rustc has proved a bound that depends on no parameter, and prefers the impls to it.
                    let is_global = !own.iter().any(Predicate::has_params)
                        && !own.is_empty()
                        && !self.may_name_lifetime(bounded, &ty, bound);
                    predicates.extend(own.into_iter().filter(|_| !is_global));
                }
                for param in def.anonymous_params() {
                    let ty = types.impl_trait(param)?;
                    param
                        .bounds
                        .iter()
                        .try_for_each(|bound| types.bound(&ty, bound, &mut predicates))?;
                }
                Ok(predicates.into())
            },
        )
    }

    /// Whether a bound on `ty` may depend on a lifetime parameter.
    fn may_name_lifetime(&self, bounded: Bounded, ty: &Ty, bound: &TypeParamBound) -> bool {
        let tokens = match bounded {
            Bounded::Param(ident) => quote!(#ident: #bound),
            Bounded::Type(ty) => quote!(#ty: #bound),
        };
        tokens.to_string().replace("'static", "").contains('\'')
            || (self.has_lifetimes(ty) && mentions(tokens, &["Self".into()]))
    }

    /// Whether a lifetime, which a [`Ty`] leaves out, stands anywhere in a type.
    pub fn has_lifetimes(&self, ty: &Ty) -> bool {
        let is_borrowing = |def: Rc<Def>| match (&def.syntax, def.names.library_module()) {
            // The library leaves them out of its iterators too.
            (Syntax::Adt(adt), Some("slice" | "str" | "option" | "result")) => {
                matches!(adt.data, syn::Data::Struct(_))
            }
            _ => def.generics_syntax().is_some_and(|it| it.lifetimes().next().is_some()),
        };
        matches!(ty.head, Head::Ref(_))
            || matches!(ty.head, Head::Adt(id) if is_borrowing(self.def(id)))
            || ty.args().iter().any(|arg| self.has_lifetimes(arg))
    }

    /// What holds of a trait's `Self`, of an associated type or of an opaque type, in terms of its own
    /// generic parameters.
    pub fn bounds(&self, id: DefId) -> Result<Rc<[Predicate]>> {
        self.query(
            id,
            |known| &known.bounds,
            |def| {
                let types = TypeContext::new(self, id)?;
                let identity = self.generics(id)?.identity();
                let parent = def.parent.map(|parent| self.def(parent));
                let (ty, bounds) = match &def.syntax {
                    Syntax::Trait { .. } => (Ty::leaf(Head::Param(0)), def.supertraits()),
                    Syntax::Alias { bounds, .. } => {
                        let ty = Ty::new(Head::Projection(id), identity);
                        // The trait's `where` clause may bound it too.
                        let written =
                            parent.iter().flat_map(|it| it.written_bounds()).filter(|it| {
                                matches!(it.0, Bounded::Type(_))
                                    && it.0.ty(&types).is_ok_and(|it| it == ty)
                            });
                        (ty.clone(), bounds.iter().chain(written.map(|it| it.1)).collect())
                    }
                    Syntax::Opaque(bounds) => {
                        (Ty::new(Head::Opaque(id), identity), bounds.iter().collect())
                    }
                    _ => (Ty::UNIT, Vec::new()),
                };
                let mut predicates = Vec::new();
                bounds
                    .into_iter()
                    .try_for_each(|bound| types.bound(&ty, bound, &mut predicates))?;
                Ok(predicates.into())
            },
        )
    }

    /// Whether a slice may stand for one of an impl's parameters. The library leaves `?Sized` out.
    pub fn may_be_unsized(&self, id: DefId, index: usize) -> Result<bool> {
        let (def, generics) = (self.def(id), self.generics(id)?);
        let has = |is_relaxed| {
            let mut sizes = def.size_bounds().filter(|bound| bound.1 == is_relaxed);
            sizes.any(|(bounded, _)| matches!(bounded, Bounded::Param(ident) if name(ident) == generics.params[index].name))
        };
        Ok(def.is_library() || (has(true) && !has(false)))
    }

    /// Whether one of the parameters in scope of a body may lack a size, as a trait's `Self` may.
    pub fn has_unsized_params(&self, id: DefId) -> bool {
        std::iter::successors(Some(id), |&id| self.def(id).parent).map(|id| self.def(id)).any(
            |def| {
                matches!(def.syntax, Syntax::Trait { .. })
                    || def.size_bounds().any(|(_, is_relaxed)| is_relaxed)
            },
        )
    }

    /// Adds all that the predicates imply through supertraits.
    pub fn elaborate(&self, mut predicates: Vec<Predicate>) -> Result<Vec<Predicate>> {
        let mut next = 0;
        while let Some(predicate) = predicates.get(next).cloned() {
            next += 1;
            if let Predicate::Holds(bound @ Ty { head: Head::Item(def), .. }) = &predicate {
                for implied in self.bounds(*def)?.iter().map(|implied| implied.subst(bound.args()))
                {
                    // Supertraits that grow without end are a cycle, which rustc reports.
                    if !predicates.contains(&implied) && predicates.len() < 1024 {
                        predicates.push(implied);
                    }
                }
            }
        }
        Ok(predicates)
    }
}

impl Def {
    /// What has a `Sized` or a `?Sized` written on it, and whether it is the second.
    fn size_bounds(&self) -> impl Iterator<Item = (Bounded<'_>, bool)> {
        self.written_bounds().into_iter().filter_map(|(bounded, bound)| match bound {
            TypeParamBound::Trait(bound) if bound.path.segments.last()?.ident == "Sized" => {
                Some((bounded, matches!(bound.modifier, syn::TraitBoundModifier::Maybe(_))))
            }
            _ => None,
        })
    }

    /// A trait's bounds on `Self`, wherever they are written.
    pub(super) fn supertraits(&self) -> Vec<&TypeParamBound> {
        let Syntax::Trait { supertraits, .. } = &self.syntax else { return Vec::new() };
        let in_where = self
            .written_bounds()
            .into_iter()
            .filter(|bound| matches!(bound.0, Bounded::Param(ident) if ident == "Self"));
        supertraits.iter().chain(in_where.map(|bound| bound.1)).collect()
    }
}
