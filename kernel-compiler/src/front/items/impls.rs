//! Finds the impls and traits that might serve a type, without parsing those that cannot.

use std::rc::Rc;

use proc_macro2::Span;

use super::{Def, DefId, Program, Resolved, Syntax, Trusted, TypeContext};
use crate::front::error::{Error, Result};
use crate::front::library::names::{GLAM, Position};
use crate::front::library::{Entry, Kind, Lang, Target, library};
use crate::front::syntax::scope::Path;
use crate::front::ty::{Head, Mutability, Parts, Ty};

impl Program<'_> {
    /// The impls of a trait that may apply to a type. A variable stands for any number.
    pub fn trait_impls(&self, trait_id: DefId, ty: &Ty) -> Result<Vec<DefId>> {
        let mut impls: Vec<DefId> = self.derived_impl(trait_id, ty)?.into_iter().collect();
        let def = self.def(trait_id);
        if def.is_library() {
            for entry in library().impls_of(&def.name) {
                let Entry { module, target, .. } = *library().entry(entry);
                // glam gives the numbers many operators, which few kernels should have to parse.
                if self.may_apply(target, ty, true) && (self.uses_glam.get() || module != GLAM) {
                    impls.push(self.library_def(entry)?);
                }
            }
        }
        let user_impls = self.user_impls.borrow().clone();
        for id in user_impls {
            // An impl for the host's sake, such as of `Display`, may name what kernels lack.
            if self.trait_of(id) == Some(trait_id)
                && self.implemented(id).is_ok()
                && self.predicates(id).is_ok()
            {
                impls.push(id);
            }
        }
        Ok(impls)
    }

    /// The trait that a user's impl names, if it is one that kernels know.
    fn trait_of(&self, id: DefId) -> Option<DefId> {
        let def = self.def(id);
        if let Some(known) = def.known.implemented.get() {
            return known.as_ref()?.def();
        }
        let Syntax::Impl { header, .. } = &def.syntax else { return None };
        let (_, path, _) = header.trait_.as_ref()?;
        match self.resolve(&def.names, Path::new(path, usize::MAX), Position::Trait).ok()?.resolved
        {
            Resolved::Def(trait_id) => Some(trait_id),
            _ => None,
        }
    }

    /// The inherent impls that have a member of this name and may apply to one of the types.
    pub fn inherent_impls(&self, name: &str, types: &[Ty], private: bool) -> Result<Vec<DefId>> {
        let mut impls = Vec::new();
        for id in library().owners_of(name) {
            let entry = library().entry(id);
            let visible = || {
                private || entry.members.iter().any(|member| member.name == name && member.public)
            };
            if entry.kind == Kind::Impl
                && types.iter().any(|ty| self.may_apply(entry.target, ty, true))
                && visible()
            {
                impls.push(self.library_def(id)?);
            }
        }
        let is_inherent = |&id: &DefId| matches!(&self.def(id).syntax, Syntax::Impl { header, .. } if header.trait_.is_none());
        impls.extend(
            self.user_impls
                .borrow()
                .iter()
                .copied()
                .filter(|id| self.may_have_member(*id, name) && is_inherent(id)),
        );
        Ok(impls)
    }

    /// The traits that have a member of this name. The library cannot see the user's.
    pub fn traits_with(&self, name: &str, in_library: bool) -> Result<Vec<DefId>> {
        let mut traits = Vec::new();
        for id in library().owners_of(name) {
            let entry = library().entry(id);
            if entry.kind == Kind::Trait && (entry.public || in_library) {
                traits.push(self.library_def(id)?);
            }
        }
        if !in_library {
            traits.extend(
                self.user_traits.borrow().iter().filter(|&&id| self.may_have_member(id, name)),
            );
        }
        Ok(traits)
    }

    fn may_have_member(&self, id: DefId, name: &str) -> bool {
        let def = self.def(id);
        def.members().iter().any(|member| member.name == name) || def.doubt_about(name).is_some()
    }

    /// Whether one of the user's impls has a bound such as `Debug` or `Send`. That is taken to hold, and may not.
    pub fn has_trusted_bound(&self, id: DefId) -> bool {
        !self.trusted_bounds(id).is_empty()
    }

    /// Each of those, or each that a function has of its own.
    pub fn trusted_bounds(&self, id: DefId) -> Rc<[Trusted]> {
        let find = |def: &Def| {
            let mut trusted = Vec::new();
            if !def.is_library() && matches!(def.syntax, Syntax::Impl { .. } | Syntax::Fn { .. }) {
                let types = TypeContext::new(self, id)?;
                for (bounded, bound) in def.written_bounds() {
                    types.split_bound(
                        &bounded.ty(&types)?,
                        bound,
                        &mut Vec::new(),
                        &mut trusted,
                    )?;
                }
                for param in def.anonymous_params() {
                    let ty = types.impl_trait(param)?;
                    for bound in &param.bounds {
                        types.split_bound(&ty, bound, &mut Vec::new(), &mut trusted)?;
                    }
                }
            }
            Ok(trusted.into())
        };
        self.query(id, |known| &known.trusted, find).unwrap_or_default()
    }

    /// The error for a missing impl of a trait. `subject` is the type, or the trait with its arguments.
    pub fn no_impl(&self, name: &str, subject: &Ty, span: Span) -> Error {
        let is_bound = matches!(subject.head, Head::Item(_) | Head::Projection(_));
        let own = if is_bound { subject.inner() } else { subject };
        let ty = self.show(own);
        let message = format!(
            "kernels see no impl of `{name}` for `{ty}`; if there is one, mark it `#[device]`, or put its `#[derive]` below `#[device]`"
        );
        // Only then may the user have written one, and is the advice of any use beside rustc's.
        let is_users =
            self.mentions_user(subject) && !subject.has(Parts::PARAM) && !own.head.is_function();
        if is_users { Error::unsupported(span, message) } else { Error::ill_typed(span, message) }
    }

    /// The types that the user's impls are for.
    pub fn implementors(&self) -> impl Iterator<Item = Ty> {
        self.user_impls.borrow().clone().into_iter().filter_map(|id| self.type_of(id).ok())
    }

    /// Whether we can see an impl of a standard trait for one of the user's types.
    pub fn has_impl(&self, adt: DefId, implemented: Lang) -> bool {
        let user_impls = self.user_impls.borrow().clone();
        user_impls.into_iter().any(|id| {
            self.trait_of(id).is_some_and(|trait_id| self.def(trait_id).lang() == Some(implemented))
                && self.type_of(id).is_ok_and(|target| target.head == Head::Adt(adt))
        })
    }

    /// Whether an impl for `target` may apply to a type. A variable on the outside is a number.
    fn may_apply(&self, target: &[Target], ty: &Ty, is_outside: bool) -> bool {
        let [outer, inner @ ..] = target else { return true };
        let is_number = |head| matches!(head, Some(Head::Int(_) | Head::Float(_)));
        match (*outer, ty.head) {
            (_, Head::Var(_)) if !is_outside => true,
            (Target::Shared, Head::Ref(Mutability::Shared))
            | (Target::Mutable, Head::Ref(Mutability::Mutable)) => {
                self.may_apply(inner, ty.inner(), false)
            }
            (Target::Any, _)
            | (Target::Sequence, Head::Array | Head::Slice)
            | (Target::Tuple, Head::Tuple)
            | (Target::Integer, Head::Int(_))
            | (Target::Float, Head::Float(_))
            | (
                Target::Integer | Target::Float,
                Head::Var(_) | Head::Param(_) | Head::Projection(_) | Head::Opaque(_),
            ) => true,
            (Target::Named(name), Head::Var(_)) => is_number(Head::named(name)),
            (Target::Named(name), Head::Adt(def)) => self.def(def).is_named(name),
            (Target::Named(name), head) => head.name() == Some(name),
            _ => false,
        }
    }
}
