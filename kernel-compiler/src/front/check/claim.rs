//! Notes each conclusion about a member or an impl that code out of our sight could overturn. Nothing can overturn one in the library.

use proc_macro2::Span;
use syn::Ident;

use super::Checker;
use super::method::{Pick, attempts};
use crate::front::claims::{Absence, Attempt, Claim, Doubt, Lacked, Site};
use crate::front::error::Result;
use crate::front::items::{DefId, Syntax, Trusted};
use crate::front::library::{Lang, names};
use crate::front::link::UNNAMED;
use crate::front::solve::VarKind;
use crate::front::syntax::name;
use crate::front::syntax::scope::Path;
use crate::front::ty::{Head, Parts, Predicate, Ty};

/// A `_` that is only written out for rustc, so that its number means nothing.
const WILDCARD: Ty = Ty::leaf(Head::Placeholder(0));

impl Checker<'_> {
    /// `derefs` is the last of the steps that dereferencing leads to.
    pub(super) fn claim_method(
        &mut self,
        call: &syn::ExprMethodCall,
        steps: &[Ty],
        derefs: usize,
        pick: Pick,
    ) -> Result<()> {
        if self.in_library {
            return Ok(());
        }
        let mut passed: Vec<Attempt> = Vec::new();
        for (step, borrow, ty) in attempts(steps) {
            let mut referent = self.solver.shallow(&ty);
            let mut references = Vec::new();
            while let Head::Ref(mutability) = referent.head {
                references.push(mutability);
                referent = self.solver.shallow(referent.inner());
            }
            let attempt =
                Attempt { derefs: step.min(derefs), unsizes: step > derefs, borrow, references };
            if (step, borrow) != (pick.step, pick.borrow) {
                passed.pop_if(|last| {
                    (last.derefs, last.unsizes) == (attempt.derefs, attempt.unsizes)
                });
                passed.push(attempt);
                continue;
            }
            let is_borrowed =
                matches!(self.program.signature(pick.method)?.inputs[0].head, Head::Ref(_));
            let mut doubts = self.doubts(&ty, pick.method, pick.is_doubtful);
            let receiver = self.solver.shallow(&ty);
            let implementor = if is_borrowed { receiver.inner() } else { &receiver };
            if let Some(doubt) =
                self.claim_in_scope(implementor, pick.method, call.method.span())?
            {
                // Beside another member of its name, the path that confirms it would be ambiguous.
                doubts.extend(self.is_only_member(implementor, pick.method)?.then_some(doubt));
            }
            if ty.head == Head::Array && name(&call.method) == "into_iter" {
                self.body.claims.absences.push(Absence {
                    ty: Ty::UNIT,
                    lacks: Lacked::OldRule,
                    name: call.method.clone(),
                });
            }
            let is_self = attempt.references.len() == usize::from(is_borrowed);
            doubts.extend(self.claim_no_member(&referent, &call.method, pick.method, is_self)?);
            if !passed.is_empty() || !doubts.is_empty() {
                self.body
                    .claims
                    .sites
                    .push((Site::of(call), Claim::Method { passed, chosen: attempt, doubts }));
            }
            break;
        }
        Ok(())
    }

    /// `is_doubtful` tells that the member's trait is only taken to be in scope.
    pub(super) fn claim_member(
        &mut self,
        path: &syn::Path,
        ty: &Ty,
        member: DefId,
        is_doubtful: bool,
    ) -> Result<()> {
        if self.in_library {
            return Ok(());
        }
        let (segment, def) = (&path.segments[path.segments.len() - 1], self.program.def(member));
        let mut doubts = self.doubts(ty, member, is_doubtful);
        let has_replica = !matches!(self.program.def(self.owner).syntax, Syntax::Anonymous { .. });
        match (self.claim_in_scope(ty, member, segment.ident.span())?, def.parent) {
            (Some(_), Some(owner)) if !has_replica => self.body.claims.absences.push(Absence {
                ty: ty.clone(),
                lacks: Lacked::Namesake(owner),
                name: segment.ident.clone(),
            }),
            (doubt, _) => doubts.extend(doubt),
        }
        doubts.extend(self.claim_no_member(
            ty,
            &segment.ident,
            member,
            matches!(def.syntax, Syntax::Fn { .. }),
        )?);
        let is_built_in = path.segments.len() == 2
            && ty.head.name().is_some_and(|name| path.segments[0].ident == name);
        doubts.extend(
            (is_built_in && has_replica && matches!(def.syntax, Syntax::Fn { .. }))
                .then_some(Doubt::Module),
        );
        self.body
            .claims
            .sites
            .extend((!doubts.is_empty()).then(|| (Site::of(segment), Claim::Member(doubts))));
        Ok(())
    }

    fn doubts(&self, ty: &Ty, member: DefId, is_doubtful: bool) -> Vec<Doubt> {
        let (program, member) = (self.program, self.program.def(member));
        let Some(owner) = member.parent else { return Vec::new() };
        let def = program.def(owner);
        let is_users = !def.is_library() || program.mentions_user(&self.solver.resolve(ty));
        // A parameter is taken to be `Sized` too.
        let may_lack_size = !def.is_library()
            && self.solver.resolve(ty).has(Parts::PARAM)
            && program.has_unsized_params(self.owner);
        let is_trusted = is_users
            && (self.solver.has_trusted || may_lack_size || program.has_trusted_bound(owner));
        if !matches!(def.syntax, Syntax::Trait { .. }) {
            let is_open =
                (is_trusted && !def.is_library()) || self.may_be_hidden(owner, &member.name);
            return Vec::from_iter(is_open.then_some(Doubt::Inherent));
        }
        let is_unseen = is_doubtful || self.is_in_scope_by_edition(owner, ty);
        let mut doubts = Vec::from_iter(is_unseen.then_some(Doubt::Scope(owner)));
        // Only a bound can lead to a trait that is private to another module.
        let is_hidden = self.may_be_hidden(owner, &member.name)
            && program.trait_in_scope(&self.types.names, owner).is_none()
            && !matches!(self.is_implementing(owner), Ok(true));
        doubts.extend((is_hidden && !is_doubtful).then_some(Doubt::Inherent));
        if is_trusted && matches!(member.syntax, Syntax::Fn { .. }) {
            // With no path it is a parameter's bound.
            doubts.extend(
                self.trait_path(owner)
                    .or_else(|| is_doubtful.then(|| Path::bare(&def.name)))
                    .map(Doubt::Trait),
            );
        }
        doubts
    }

    /// Whether only the prelude of edition 2021 and later can be seen to bring a trait to a type.
    fn is_in_scope_by_edition(&self, id: DefId, ty: &Ty) -> bool {
        let (def, names) = (self.program.def(id), &self.types.names);
        def.is_library()
            && names::LATE_PRELUDE.contains(&&*def.name)
            && !self.needs_no_import(id, ty)
            && self.program.trait_imported(names, id).is_none()
    }

    /// Whether a trait is being implemented, or is a bound of a type that is a parameter.
    fn needs_no_import(&self, id: DefId, ty: &Ty) -> bool {
        let ty = self.solver.shallow(ty);
        let is_it = |it: &Predicate| it.subject().def() == Some(id) && *it.subject().inner() == ty;
        matches!(self.is_implementing(id), Ok(true))
            || (matches!(ty.head, Head::Param(_))
                && self.solver.assumptions(&ty).is_ok_and(|all| all.iter().any(is_it)))
    }

    /// An attribute may turn the prelude off, or remove an import without a name that the crate's files show. `ty` is
    /// the `Self` of the member's trait.
    fn claim_in_scope(&mut self, ty: &Ty, member: DefId, span: Span) -> Result<Option<Doubt>> {
        let (program, names) = (self.program, &self.types.names);
        let is_trait = |&id: &DefId| matches!(program.def(id).syntax, Syntax::Trait { .. });
        let owner = program.def(member).parent.filter(is_trait);
        let Some(id) = owner.filter(|&id| !self.needs_no_import(id, ty)) else { return Ok(None) };
        let def = program.def(id);
        match program.trait_imported(names, id) {
            Some(path) if names.scope.imports_around(&path) => {
                let resolved = self.solver.resolve(ty);
                let open = resolved.map(Parts::VAR, &mut |ty| match ty.head {
                    Head::Var(_) => WILDCARD,
                    _ => ty,
                });
                return Ok(Some(Doubt::Unnamed(open, path)));
            }
            None if def.is_library() && names::in_prelude(&def.name) => {
                let name = Ident::new("clone", span);
                self.body.claims.absences.push(Absence {
                    ty: Ty::UNIT,
                    lacks: Lacked::PreludeBan,
                    name,
                });
            }
            _ => {}
        }
        Ok(None)
    }

    /// Whether nothing else in sight has the name of a trait's member, for a type as far as that can be written.
    fn is_only_member(&mut self, ty: &Ty, member: DefId) -> Result<bool> {
        let (def, ty) = (self.program.def(member), self.solver.resolve(ty));
        let Some(owner) = def.parent else { return Ok(false) };
        let mut open = |ty: &Ty| if is_concrete(ty) { ty.clone() } else { self.var() };
        let written = match ty.head {
            Head::Adt(_) | Head::Array | Head::Slice | Head::Tuple | Head::Ref(_) => {
                Ty::new(ty.head, ty.args().iter().map(open).collect())
            }
            _ => open(&ty),
        };
        let (visible, hidden) =
            self.visible_inherent_owners(&def.name, std::slice::from_ref(&written))?;
        Ok(visible.is_empty()
            && hidden.is_empty()
            && self.is_only_trait(owner, &def.name, &written)?)
    }

    /// A path by which the replica can name a trait.
    fn trait_path(&self, id: DefId) -> Option<Path> {
        let parent = self.program.def(self.owner).parent.map(|parent| self.program.def(parent));
        match parent.as_ref().map(|parent| &parent.syntax) {
            Some(Syntax::Impl { header, .. }) if matches!(self.is_implementing(id), Ok(true)) => {
                header.trait_.as_ref().map(|(_, path, _)| Path::new(path, usize::MAX))
            }
            _ => self
                .program
                .trait_in_scope(&self.types.names, id)
                .filter(|path| path.name(0) != UNNAMED),
        }
    }

    /// A type's own member would come before the one that was found in a trait. `is_self` tells that this is a function
    /// whose `Self` is that type. Gives a doubt if that is the better way to assert it.
    fn claim_no_member(
        &mut self,
        ty: &Ty,
        ident: &Ident,
        found: DefId,
        is_self: bool,
    ) -> Result<Option<Doubt>> {
        let Some(id) = self.program.def(found).parent else { return Ok(None) };
        let owner = self.program.def(id);
        let may_have_more = match ty.head {
            _ if !matches!(owner.syntax, Syntax::Trait { .. }) => false,
            Head::Adt(id) if !self.program.def(id).is_library() => self.is_open_to_impls(id),
            // The library lacks some members of the types that it stands for.
            _ if owner.is_library() => false,
            Head::Adt(id) => names::has_own_members(&self.program.def(id).name),
            Head::Var(_) => self.is_of_float_constant(ty),
            head => matches!(head, Head::Array | Head::Slice) || head.name().is_some(),
        };
        if !may_have_more {
            return Ok(None);
        }
        let (written, ty) = (ty, &self.as_rustc_may_know(ty));
        // One that we see has lost by its kind of `self`. It leaves no room for another if it surely applies.
        for owner in self.visible_inherent_owners(&name(ident), std::slice::from_ref(written))?.0 {
            let is_known = !ty.has(Parts::VAR) && !ty.has(Parts::PLACEHOLDER);
            if !self.program.has_trusted_bound(owner)
                && (is_known || ty.args().is_empty() || self.covers_all(owner))
            {
                return Ok(None);
            }
        }
        let is_bounded =
            ty.def().is_some_and(|adt| self.program.predicates(adt).is_ok_and(|it| !it.is_empty()));
        if is_self
            && is_bounded
            && !is_concrete(ty)
            && let Some(path) = self.trait_path(id)
            && self.is_only_trait(id, &name(ident), written)?
        {
            return Ok(Some(Doubt::Own(ty.clone(), path)));
        }
        self.body.claims.absences.push(Absence {
            ty: ty.clone(),
            lacks: Lacked::Member,
            name: ident.clone(),
        });
        Ok(None)
    }

    /// A type with `_` for each argument that rustc may not know yet. The impl of a member could then decide it.
    fn as_rustc_may_know(&self, ty: &Ty) -> Ty {
        let ty = self.solver.resolve(ty);
        let each = |arg: &Ty| {
            let mut is_open = self.solver.holds_chosen(arg);
            arg.map(Parts::VAR, &mut |part| {
                is_open |= self.solver.unknown(&part) == Some(VarKind::Any);
                part
            });
            if is_open { WILDCARD } else { arg.clone() }
        };
        Ty::new(ty.head, ty.args().iter().map(each).collect())
    }

    /// Whether an impl is for a type with any arguments that it can have.
    fn covers_all(&self, id: DefId) -> bool {
        let Ok(ty) = self.program.type_of(id) else { return false };
        let bounds = |id| self.program.predicates(id).map_or(0, |all| all.len());
        is_generic(&ty) && bounds(id) <= ty.def().map_or(0, bounds)
    }

    /// Where a type of the user's lacks what an impl's bound asks, an impl that we do not see may take that one's place.
    pub(super) fn claim_trusted_bounds(&mut self) {
        for Trusted { ty, name } in std::mem::take(&mut self.solver.trusted) {
            let ty = self.solver.resolve(&ty);
            if !self.in_library && !ty.has(Parts::VAR) && self.program.mentions_user(&ty) {
                let name = Ident::new(name, self.program.def(self.owner).span);
                self.body.claims.absences.push(Absence { ty, lacks: Lacked::Rival, name });
            }
        }
    }

    /// A closure borrows what it would otherwise move, if that is `Copy`.
    pub(super) fn claim_not_copy(&mut self, ty: &Ty) -> Result<()> {
        let parts = match ty.head {
            Head::Adt(_) | Head::Tuple | Head::Array
                if self.solver.may_implement(ty, Lang::Copy)? =>
            {
                return Ok(());
            }
            Head::Adt(id) if self.is_open_to_impls(id) => match self.argument_without_copy(ty)? {
                Some(argument) => vec![argument],
                None => {
                    self.claim_no_impl(ty, Lang::Copy, None, self.program.def(self.owner).span);
                    return Ok(());
                }
            },
            Head::Adt(_) | Head::Tuple | Head::Array => ty.args().to_vec(),
            _ => return Ok(()),
        };
        parts.iter().try_for_each(|part| self.claim_not_copy(part))
    }

    /// For a type that cannot be written, an argument that its impl of `Copy` asks in vain to be `Copy`.
    fn argument_without_copy(&mut self, ty: &Ty) -> Result<Option<Ty>> {
        let program = self.program;
        for id in program.trait_impls(program.lang(Lang::Copy)?, ty)? {
            let own = program.type_of(id)?;
            if is_concrete(ty) || own.head != ty.head || !is_generic(&own) {
                continue;
            }
            let bounds = program.elaborate(program.predicates(id)?.to_vec())?;
            for (param, argument) in own.args().iter().zip(ty.args()) {
                let asks = |it: &Ty| program.lang_of(it) == Some(Lang::Copy) && it.inner() == param;
                if bounds.iter().map(Predicate::subject).any(asks)
                    && !self.solver.may_implement(argument, Lang::Copy)?
                {
                    return Ok(Some(argument.clone()));
                }
            }
        }
        Ok(None)
    }

    /// Notes that a type is taken not to implement a standard trait. Only one of the user's types can, or a reference to
    /// one, or any for which that is the trait's argument.
    pub(super) fn claim_no_impl(
        &mut self,
        ty: &Ty,
        lacked: Lang,
        argument: Option<&Ty>,
        span: Span,
    ) {
        let mut referent = ty.clone();
        while let Head::Ref(_) = referent.head {
            referent = self.solver.shallow(referent.inner());
        }
        let is_open = |ty: &Ty| matches!(ty.head, Head::Adt(id) if self.is_open_to_impls(id));
        let is_users = |ty: &Ty| self.program.mentions_user(&self.solver.resolve(ty));
        if !self.in_library
            && (is_open(&referent)
                || (self.program.is_builtin(&referent) && argument.is_some_and(is_users)))
        {
            self.body.claims.absences.push(Absence {
                ty: ty.clone(),
                lacks: Lacked::Impl,
                name: Ident::new(lacked.name(), span),
            });
        }
    }

    /// Whether a type may have an impl that we do not see, cannot read, or cannot tell to apply.
    fn is_open_to_impls(&self, id: DefId) -> bool {
        let def = self.program.def(id);
        matches!(def.syntax, Syntax::Adt(_)) && !def.is_library()
    }
}

/// Whether a type can be written outside the body.
fn is_concrete(ty: &Ty) -> bool {
    let open = [Parts::PARAM, Parts::VAR, Parts::PLACEHOLDER, Parts::ALIAS];
    let is_open = open.into_iter().any(|parts| ty.has(parts));
    !is_open && !ty.head.is_function() && ty.args().iter().all(is_concrete)
}

/// Whether each of a type's arguments is another parameter.
fn is_generic(ty: &Ty) -> bool {
    let mut args = ty.args().iter().enumerate();
    args.all(|(at, arg)| matches!(arg.head, Head::Param(_)) && !ty.args()[..at].contains(arg))
}
