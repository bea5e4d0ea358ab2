//! Finds the member that `x.name()` or `T::name` means.

use proc_macro2::Span;

use super::{Checker, Hint};
use crate::front::error::{Error, Result};
use crate::front::items::{DefId, Omitted, Syntax};
use crate::front::syntax::name;
use crate::front::tree::{ExprId, ExprKind};
use crate::front::ty::{Head, Mutability, Predicate, Ty};

/// Methods of the standard library that need a heap, and those that do so on strings and slices.
const ALLOCATING: [&str; 5] = ["to_vec", "to_owned", "to_string", "concat", "join"];
const ALLOCATING_COPIES: [&str; 7] = [
    "repeat",
    "replace",
    "replacen",
    "to_lowercase",
    "to_uppercase",
    "to_ascii_lowercase",
    "to_ascii_uppercase",
];

/// The traits that have a member of some name.
struct Owners {
    /// The bounds on parameters among the types, each with its parameter. rustc prefers these, for that `Self` alone.
    bounds: Vec<(DefId, Ty)>,
    /// Traits in scope.
    certain: Vec<DefId>,
    /// Traits that may or may not be in scope, since the imports around a lone item cannot be seen.
    doubtful: Vec<DefId>,
}

/// A method, and how the receiver is made to fit it.
#[derive(Clone, Copy)]
pub struct Pick {
    pub method: DefId,
    /// Which of the receiver's steps it takes.
    pub step: usize,
    pub borrow: Option<Mutability>,
    /// Whether its trait is only taken to be in scope.
    pub is_doubtful: bool,
}

/// The types that are tried for `self`, in order, each with its step and borrow.
pub fn attempts(steps: &[Ty]) -> impl Iterator<Item = (usize, Option<Mutability>, Ty)> {
    steps.iter().enumerate().flat_map(|(step, ty)| {
        let borrowed = [Mutability::Shared, Mutability::Mutable]
            .map(|mutability| (step, Some(mutability), Ty::reference(mutability, ty.clone())));
        (!ty.is_unsized()).then(|| (step, None, ty.clone())).into_iter().chain(borrowed)
    })
}

impl Checker<'_> {
    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall, hint: Hint) -> Result<ExprId> {
        let receiver = self.expr(&call.receiver, None)?;
        let span = call.method.span();
        let ty = self
            .known(&self.ty(receiver), self.span(receiver))
            .or_else(|error| self.give_up_on(&call.args, error))?;
        let mut steps = self.deref_steps(&ty, span)?;
        let derefs = steps.len() - 1;
        if steps[derefs].head == Head::Array {
            steps.push(Ty::slice(steps[derefs].inner().clone()));
        }
        let pick = self
            .pick_method(&name(&call.method), call.args.len(), &steps, span)
            .or_else(|error| self.give_up_on(&call.args, error))?;
        self.claim_method(call, &steps, derefs, pick)?;
        let mut receiver = self.apply_derefs(receiver, &steps[1..=pick.step.min(derefs)]);
        if let Some(mutability) = pick.borrow {
            receiver = self.borrow(mutability, receiver);
            if pick.step > derefs {
                receiver = self.push(
                    ExprKind::Unsize(receiver),
                    Ty::reference(mutability, steps[pick.step].clone()),
                    span,
                );
            }
        }
        let inherited = self.solver.vars(self.program.generics(pick.method)?.inherited);
        let written = call
            .turbofish
            .clone()
            .map_or(syn::PathArguments::None, syn::PathArguments::AngleBracketed);
        let args = self.generic_args(pick.method, inherited, &written, span)?;
        let callee = self.callee(pick.method, args, span)?;
        self.demand(&self.ty(receiver), &callee.inputs[0], span)?;
        let receiver = self.reborrow(receiver, Mutability::Mutable);
        self.finish_call(callee, Some(receiver), &call.args, hint)
    }

    /// An item's generic arguments in an expression: those inherited, those written, then variables.
    pub(super) fn generic_args(
        &mut self,
        def: DefId,
        inherited: Vec<Ty>,
        written: &syn::PathArguments,
        span: Span,
    ) -> Result<Vec<Ty>> {
        if !self.in_library {
            self.program.mentioned.borrow_mut().push(def);
        }
        let count = inherited.len();
        let mut args = self.types.args(def, inherited, written, Omitted::Inferred)?;
        // All at once, since a default may repeat a `_`.
        let own = Ty::new(Head::Tuple, args.split_off(count));
        args.extend_from_slice(self.solver.instantiate(&own, span).args());
        Ok(args)
    }

    fn pick_method(
        &mut self,
        name: &str,
        arguments: usize,
        steps: &[Ty],
        span: Span,
    ) -> Result<Pick> {
        let (visible, hidden) = self.visible_inherent_owners(name, steps)?;
        match self.pick_among(&visible, name, arguments, steps, span) {
            Err(_) if !hidden.is_empty() => self.pick_among(&hidden, name, arguments, steps, span),
            pick => pick,
        }
    }

    /// Those of [`Self::inherent_owners`] whose member this code can be seen to have access to, and the others.
    pub(super) fn visible_inherent_owners(
        &mut self,
        name: &str,
        types: &[Ty],
    ) -> Result<(Vec<DefId>, Vec<DefId>)> {
        Ok(self
            .inherent_owners(name, types)?
            .into_iter()
            .partition(|&owner| !self.may_be_hidden(owner, name)))
    }

    /// Whether an inherent impl's member, or a trait's, is private to another module, which may or may not enclose this.
    pub(super) fn may_be_hidden(&self, owner: DefId, name: &str) -> bool {
        let def = self.program.def(owner);
        !def.is_library()
            && def.members().iter().any(|member| {
                member.name == name && !self.types.names.surely_sees(&def.names, member.visibility)
            })
    }

    fn pick_among(
        &mut self,
        inherent: &[DefId],
        name: &str,
        arguments: usize,
        steps: &[Ty],
        span: Span,
    ) -> Result<Pick> {
        // rustc gives `{integer}` no inherent methods.
        let (step, last) = (steps.len() - 1, &steps[steps.len() - 1]);
        let is_literal = self.solver.unknown(last).is_some()
            && !self.in_library
            && !self.is_of_float_constant(last);
        let (mut owners, mut fallback) = (None, None);
        for (step, borrow, receiver) in attempts(steps) {
            let pick = |method, is_doubtful| Pick { method, step, borrow, is_doubtful };
            let mut found =
                if is_literal { None } else { self.first_accepting(inherent, name, &receiver)? };
            if found.is_none() {
                let owners = match &mut owners {
                    Some(owners) => owners,
                    none => none.insert(self.trait_owners(name, steps)?),
                };
                for (owner, param) in &owners.bounds {
                    found = found.or(self.accepting(*owner, Some(param), name, &receiver)?);
                }
                if found.is_none() {
                    found = self.first_accepting(&owners.certain, name, &receiver)?;
                }
                if found.is_none() && fallback.is_none() {
                    // Were a trait in scope whose method takes other arguments, rustc would object.
                    let mut doubtful = owners.doubtful.clone();
                    doubtful.retain(|&owner| self.takes(owner, name, arguments));
                    fallback =
                        self.first_accepting(&doubtful, name, &receiver)?.map(|it| pick(it, true));
                    if let Some(first) = fallback {
                        doubtful.retain(|&it| Some(it) != self.program.def(first.method).parent);
                        if let Some(rival) = self.first_accepting(&doubtful, name, &receiver)? {
                            return Err(self.ambiguous(name, first.method, rival, span));
                        }
                    }
                }
            }
            // rustc confirms that a doubtful trait which came earlier is not in scope.
            if let Some(method) = found {
                return Ok(pick(method, false));
            }
        }
        if fallback.is_none() && is_literal {
            fallback = self.first_accepting(inherent, name, last)?.map(|method| Pick {
                method,
                step,
                borrow: None,
                is_doubtful: false,
            });
        }
        fallback.ok_or_else(|| self.no_member(&steps[0], name, span))
    }

    /// Whether a trait's method takes this many arguments besides `self`.
    fn takes(&self, owner: DefId, name: &str, arguments: usize) -> bool {
        let method = self.program.member(owner, name).ok().flatten();
        let signature = method.and_then(|method| self.program.signature(method).ok());
        signature.is_none_or(|signature| signature.inputs.len() == arguments + 1)
    }

    fn first_accepting(
        &mut self,
        owners: &[DefId],
        name: &str,
        receiver: &Ty,
    ) -> Result<Option<DefId>> {
        for &owner in owners {
            if let Some(method) = self.accepting(owner, None, name, receiver)? {
                return Ok(Some(method));
            }
        }
        Ok(None)
    }

    /// An impl's or a trait's method, if it takes this receiver. `implementor` is the trait's `Self`, if that is settled.
    fn accepting(
        &mut self,
        owner: DefId,
        implementor: Option<&Ty>,
        name: &str,
        receiver: &Ty,
    ) -> Result<Option<DefId>> {
        let Some(method) = self.program.member(owner, name)? else { return Ok(None) };
        if !matches!(&self.program.def(method).syntax, Syntax::Fn { signature, .. } if signature.receiver().is_some())
        {
            return Ok(None);
        }
        let (mut declared, mut actual) =
            (self.program.signature(method)?.inputs[0].clone(), receiver.clone());
        if let Some(ty) = implementor {
            declared = Ty::new(Head::Tuple, vec![declared, Ty::leaf(Head::Param(0))]);
            actual = Ty::new(Head::Tuple, vec![actual, ty.clone()]);
        }
        Ok(self.fits(owner, &declared, &actual)?.then_some(method))
    }

    /// Whether a type written inside an impl or a trait could be `actual`, with its bounds holding.
    fn fits(&mut self, owner: DefId, declared: &Ty, actual: &Ty) -> Result<bool> {
        let (count, predicates) =
            (self.program.generics(owner)?.params.len(), self.program.predicates(owner)?);
        let program = self.program;
        self.solver.probe(|solver| {
            let args = solver.vars(count);
            let predicates: Vec<Predicate> =
                predicates.iter().map(|predicate| predicate.subst(&args)).collect();
            let declared = declared.subst(&args);
            if matches!(program.def(owner).syntax, Syntax::Impl { .. })
                && !program.def(owner).is_library()
                && solver.unify(&declared, actual)
            {
                for (index, arg) in args.iter().enumerate() {
                    if solver.shallow(arg).is_unsized() && !program.may_be_unsized(owner, index)? {
                        return Ok(false);
                    }
                }
            }
            solver.may_apply(&declared, actual, &predicates)
        })
    }

    /// The inherent impls of any of the types that have this member.
    fn inherent_owners(&mut self, name: &str, types: &[Ty]) -> Result<Vec<DefId>> {
        let mut owners = Vec::new();
        for owner in self.program.inherent_impls(name, types, self.in_library)? {
            let Ok(declared) = self.program.type_of(owner) else { continue };
            for ty in types.iter().filter(|ty| !matches!(ty.head, Head::Ref(_))) {
                if !owners.contains(&owner) && self.fits(owner, &declared, ty)? {
                    self.solver.refuse_choice_by_lifetimes(owner, ty)?;
                    owners.push(owner);
                }
            }
        }
        Ok(owners)
    }

    /// The traits that have this member. One in which a macro may have made it must not apply to any of the types.
    fn traits_with(&mut self, name: &str, types: &[Ty], in_library: bool) -> Result<Vec<DefId>> {
        let mut traits = Vec::new();
        for id in self.program.traits_with(name, in_library)? {
            let Some(doubt) = self.program.def(id).doubt_about(name) else {
                traits.push(id);
                continue;
            };
            for ty in types {
                if self.fits(id, &Ty::leaf(Head::Param(0)), ty)? {
                    return Err(doubt);
                }
            }
        }
        Ok(traits)
    }

    fn trait_owners(&mut self, name: &str, types: &[Ty]) -> Result<Owners> {
        let mut bounds = Vec::new();
        // Only a parameter's bounds need not be in scope.
        for ty in types.iter().filter(|ty| matches!(ty.head, Head::Param(_))) {
            let assumptions = self.solver.assumptions(ty)?;
            bounds.extend(
                assumptions
                    .iter()
                    .map(Predicate::subject)
                    .filter(|bound| bound.inner() == ty)
                    .filter_map(|bound| Some((bound.def()?, ty.clone()))),
            );
        }
        let mut owners = Owners { bounds: Vec::new(), certain: Vec::new(), doubtful: Vec::new() };
        for id in self.traits_with(name, types, self.in_library)? {
            owners.bounds.extend(bounds.iter().filter(|bound| bound.0 == id).cloned());
            if self.program.trait_in_scope(&self.types.names, id).is_some()
                || self.is_implementing(id)?
            {
                owners.certain.push(id);
            } else {
                owners.doubtful.push(id);
            }
        }
        // rustc has said which of the crate's own traits are in scope, but for those of a block's globs.
        owners
            .doubtful
            .retain(|&id| self.types.names.may_have_in_scope(id, &self.program.def(id).names));
        Ok(owners)
    }

    /// Whether no other trait in scope gives a type this member, so that `Type::member` is not ambiguous.
    pub(super) fn is_only_trait(&mut self, id: DefId, name: &str, ty: &Ty) -> Result<bool> {
        for other in self.trait_owners(name, std::slice::from_ref(ty))?.certain {
            if other != id && self.fits(other, &Ty::leaf(Head::Param(0)), ty)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A trait is in scope inside its own definition and its impls.
    pub(super) fn is_implementing(&self, trait_id: DefId) -> Result<bool> {
        let Some(parent) = self.program.def(self.owner).parent else { return Ok(false) };
        Ok(parent == trait_id
            || self
                .program
                .implemented(parent)?
                .is_some_and(|implemented| implemented.def() == Some(trait_id)))
    }

    /// `ty::name`: the member, the generic arguments that it inherits, and whether its trait is only taken to be in scope.
    pub(super) fn associated_item(
        &mut self,
        ty: &Ty,
        name: &str,
        span: Span,
    ) -> Result<(DefId, Vec<Ty>, bool)> {
        let (types, any) = (std::slice::from_ref(ty), Ty::leaf(Head::Param(0)));
        let (visible, hidden) = self.visible_inherent_owners(name, types)?;
        let (mut found, mut is_doubtful) = (visible.first().copied(), false);
        if found.is_none() {
            let owners = self.trait_owners(name, types)?;
            for owner in owners.bounds.into_iter().map(|bound| bound.0).chain(owners.certain) {
                if found.is_none() && self.fits(owner, &any, ty)? {
                    found = Some(owner);
                }
            }
            for owner in if found.is_none() { owners.doubtful } else { Vec::new() } {
                if self.fits(owner, &any, ty)? {
                    is_doubtful = true;
                    if let Some(first) = found.replace(owner) {
                        return Err(self.ambiguous(name, first, owner, span));
                    }
                }
            }
        }
        let found = found.or(hidden.first().copied());
        let member = found.map(|owner| self.program.member(owner, name)).transpose()?.flatten();
        let (Some(member), Some(owner)) = (member, found) else {
            return Err(self.no_member(ty, name, span));
        };
        let is_trait = matches!(self.program.def(owner).syntax, Syntax::Trait { .. });
        let declared = if is_trait { any } else { self.program.type_of(owner)? };
        let args = self.solver.vars(self.program.generics(owner)?.params.len());
        self.demand(&declared.subst(&args), ty, span)?;
        Ok((member, args, is_doubtful))
    }

    fn no_member(&self, ty: &Ty, name: &str, span: Span) -> Error {
        let mut ty = self.solver.resolve(ty);
        let shown = self.program.show(&ty);
        while let Head::Ref(_) = ty.head {
            ty = ty.inner().clone();
        }
        let is_sequence = matches!(ty.head, Head::Array | Head::Slice | Head::Str);
        let advice = match name {
            _ if ALLOCATING.contains(&name)
                || (is_sequence && ALLOCATING_COPIES.contains(&name)) =>
            {
                return Error::unsupported(span, "kernels have no heap; use an array or a slice");
            }
            "default" | "clone" | "cmp" | "partial_cmp" if !self.program.is_builtin(&ty) => {
                "a `#[derive]` must stand below `#[device]`, and an impl needs `#[device]`"
            }
            "sort_by_cached_key" => "it needs a heap, so write `sort_by_key`",
            "new" if shown.starts_with("Atomic<") => {
                "atomics are in a buffer that the kernel takes as `&[AtomicU32]` or the like, or in group memory"
            }
            _ if self.program.is_builtin(&ty) => {
                "if it comes from your trait, mark that and its impl `#[device]` and import it by name; if from a library, kernels lack it, so write a `#[device]` function for it"
            }
            _ => {
                "mark its impl `#[device]`; if that is a trait's, mark the trait too and import it by name"
            }
        };
        let message = format!("kernels know no `{name}` on `{shown}`; {advice}");
        // rustc knows better which import is missing.
        let is_out_of_scope = self.program.traits_with(name, false).is_ok_and(|all| {
            all.iter()
                .any(|&id| !self.types.names.may_have_in_scope(id, &self.program.def(id).names))
        });
        if is_out_of_scope {
            Error::ill_typed(span, message)
        } else {
            Error::unsupported(span, message)
        }
    }

    fn ambiguous(&self, name: &str, doubtful: DefId, certain: DefId, span: Span) -> Error {
        let owner = |method| {
            self.program.def(self.program.def(method).parent.unwrap_or(method)).name.clone()
        };
        let other =
            Some(owner(certain)).filter(|name| !name.is_empty()).unwrap_or_else(|| "Type".into());
        let doubtful = owner(doubtful);
        let message = format!(
            "which `{name}` this is depends on whether `{doubtful}` is in scope; write `{doubtful}::{name}(..)` or `{other}::{name}(..)`"
        );
        Error::unsupported(span, message)
    }
}
