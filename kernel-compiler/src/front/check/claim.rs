//! Notes each conclusion that code out of our sight could overturn. Nothing can overturn one in the library.

use proc_macro2::Span;
use syn::Ident;

use super::Checker;
use super::method::{Pick, attempts};
use crate::front::claims::{Absence, Attempt, Claim, Doubt, Lacked, Site};
use crate::front::error::Result;
use crate::front::items::{DefId, Syntax};
use crate::front::library::{Lang, names};
use crate::front::syntax::attributes::has_foreign_derive;
use crate::front::syntax::name;
use crate::front::syntax::scope::Path;
use crate::front::tree::{Expr, ExprId, ExprKind};
use crate::front::ty::{Head, Parts, Ty};

impl Checker<'_> {
    /// Another impl of some trait may give a literal another type.
    pub(super) fn claim_literal(&mut self, literal: &syn::Lit, expr: ExprId) {
        let is_open = matches!(literal, syn::Lit::Int(_) | syn::Lit::Float(_))
            && !self.in_library
            && literal.suffix().is_empty();
        self.body.claims.sites.extend(
            is_open.then(|| (Site::of(literal), Claim::Literal(self.body.exprs[expr].ty.clone()))),
        );
    }

    /// A cast's type reaches its operand's literal, but would not reach one inside an assertion.
    pub(super) fn drop_claim_of_cast(&mut self, literal: &syn::Lit) {
        let is_hinted = |ty: &Ty| !matches!(ty.head, Head::Var(_));
        self.body.claims.sites.pop_if(|(site, claim)| {
            *site == Site::of(literal) && matches!(claim, Claim::Literal(ty) if is_hinted(ty))
        });
    }

    /// A literal that took its type from its surroundings is sure of it, unless that may come from a choice among the
    /// user's impls.
    ///
    /// An array's length and the like have no replica. But no trait's method can run there, so no impl can matter to
    /// its sites unless it decides a function's generic arguments.
    pub(super) fn drop_needless_claims(&mut self) {
        if !self.solver.has_chosen_for_user {
            self.body
                .claims
                .sites
                .retain(|(_, claim)| !matches!(claim, Claim::Literal(ty) if !ty.has(Parts::VAR)));
        }
        let is_inferred =
            |expr: &Expr| matches!(expr.kind, ExprKind::Function) && expr.ty.has(Parts::VAR);
        if let Syntax::Anonymous { .. } = self.program.def(self.owner).syntax {
            let keeps_literals = self.body.exprs.values().any(is_inferred);
            self.body.claims.sites.retain(|(_, claim)| match claim {
                Claim::Literal(_) => keeps_literals,
                Claim::Method { .. } => false,
                Claim::Member(_) => true,
            });
        }
    }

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
            if attempt.references.len() <= 1 {
                self.claim_no_member(&referent, &call.method, pick.method)?;
            }
            let doubts = self.doubts(pick.method, pick.is_doubtful)?;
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
        self.claim_no_member(ty, &segment.ident, member)?;
        let mut doubts = self.doubts(member, is_doubtful)?;
        let is_built_in = path.segments.len() == 2
            && ty.head.name().is_some_and(|name| path.segments[0].ident == name);
        let has_replica = !matches!(self.program.def(self.owner).syntax, Syntax::Anonymous { .. });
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

    fn doubts(&self, member: DefId, is_doubtful: bool) -> Result<Vec<Doubt>> {
        let (program, member) = (self.program, self.program.def(member));
        let Some(owner) = member.parent else { return Ok(Vec::new()) };
        let def = program.def(owner);
        let is_trusted = program.has_trusted_bound(owner);
        if !matches!(def.syntax, Syntax::Trait { .. }) {
            let is_open = is_trusted || self.may_be_hidden(owner, &member.name);
            return Ok(Vec::from_iter(is_open.then_some(Doubt::Inherent)));
        }
        let mut doubts = Vec::from_iter(is_doubtful.then_some(Doubt::Scope(owner)));
        if is_trusted && matches!(member.syntax, Syntax::Fn { .. }) {
            let path = program.trait_in_scope(&self.types.names, owner);
            // Otherwise it is a parameter's bound, or the trait at hand.
            doubts.extend(
                path.or_else(|| is_doubtful.then(|| Path::bare(&def.name))).map(Doubt::Trait),
            );
        }
        Ok(doubts)
    }

    /// A type's own member would come before the one that was found in a trait.
    fn claim_no_member(&mut self, ty: &Ty, ident: &Ident, found: DefId) -> Result<()> {
        let Some(owner) = self.program.def(found).parent.map(|id| self.program.def(id)) else {
            return Ok(());
        };
        let may_have_more = match ty.head {
            _ if !matches!(owner.syntax, Syntax::Trait { .. }) => false,
            Head::Adt(id) if !self.program.def(id).is_library() => self.is_open_to_impls(id),
            // The library lacks some members of the types that it stands for.
            _ if owner.is_library() => false,
            Head::Adt(id) => names::has_own_members(&self.program.def(id).name),
            head => matches!(head, Head::Array | Head::Slice) || head.name().is_some(),
        };
        // One that we see has lost by its kind of `self`, and leaves no room for another.
        if may_have_more
            && self.visible_inherent_owners(&name(ident), std::slice::from_ref(ty))?.0.is_empty()
        {
            self.body.claims.absences.push(Absence {
                ty: ty.clone(),
                lacks: Lacked::Member,
                name: ident.clone(),
            });
        }
        Ok(())
    }

    /// A closure borrows what it would otherwise move, if that is `Copy`.
    pub(super) fn claim_not_copy(&mut self, ty: &Ty) -> Result<()> {
        match ty.head {
            Head::Adt(id)
                if self.is_open_to_impls(id)
                    && !self.program.has_impl(id, Lang::Copy)
                    && !self.program.adt(id)?.derives.iter().any(|derived| derived == "Copy") =>
            {
                self.claim_no_impl(ty, Lang::Copy, self.program.def(self.owner).span);
            }
            Head::Adt(_) | Head::Tuple | Head::Array => {
                ty.args().iter().try_for_each(|arg| self.claim_not_copy(arg))?
            }
            _ => {}
        }
        Ok(())
    }

    /// Notes that one of the user's types is taken not to implement a standard trait.
    pub(super) fn claim_no_impl(&mut self, ty: &Ty, lacked: Lang, span: Span) {
        if let Head::Adt(id) = ty.head
            && !self.in_library
            && self.is_open_to_impls(id)
        {
            self.body.claims.absences.push(Absence {
                ty: ty.clone(),
                lacks: Lacked::Impl,
                name: Ident::new(lacked.name(), span),
            });
        }
    }

    /// Whether a type may have an impl that we do not see. One inside a function has it only from a derive.
    fn is_open_to_impls(&self, id: DefId) -> bool {
        let def = self.program.def(id);
        let Syntax::Adt(syntax) = &def.syntax else { return false };
        !def.is_library() && (!def.names.is_in_block() || has_foreign_derive(&syntax.attrs))
    }
}
