//! Notes, or refuses, the types that follow from there being only one impl in sight.

use proc_macro2::Span;

use super::Checker;
use crate::front::claims::{Attempt, Claim, Site};
use crate::front::error::Error;
use crate::front::items::Syntax;
use crate::front::tree::{ExprId, ExprKind};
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

    /// A literal in a pattern has the type of what is matched, which is sure unless an impl decides it.
    pub(super) fn drop_claims_of_pattern(&mut self, first: usize) {
        let is_sure = |ty: Ty| !ty.has(Parts::VAR) && !self.solver.has_chosen(&ty);
        let mut own = self.body.claims.sites.split_off(first);
        own.retain(|it| !matches!(&it.1, Claim::Literal(ty) if is_sure(self.solver.resolve(ty))));
        self.body.claims.sites.append(&mut own);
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
        if let Syntax::Anonymous { .. } = self.program.def(self.owner).syntax {
            let keeps_literals = self.solver.has_chosen_for_user;
            self.body.claims.sites.retain(|(_, claim)| match claim {
                Claim::Literal(_) => keeps_literals,
                Claim::Method { .. } => false,
                Claim::Member(_) | Claim::Coercion(_) => true,
            });
        } else {
            self.body.claims.has_choices = self.solver.has_chosen_for_user && !self.in_library;
        }
    }

    /// The only impl in sight may have given a reference or a function the type `to`. With a second, rustc would leave it
    /// as it is.
    pub(super) fn claim_coercion(&mut self, expr: ExprId, to: &Ty, derefs: usize, unsizes: bool) {
        if self.in_library {
            return;
        }
        let referent = |ty: &Ty| {
            let ty = self.solver.shallow(ty);
            matches!(ty.head, Head::Ref(_)).then(|| ty.inner().clone())
        };
        let is_chosen = to.has(Parts::VAR)
            && (self.solver.rests_on_choice(to)
                || ((derefs > 1 || unsizes)
                    && referent(to).is_some_and(|it| self.solver.rests_on_choice(&it))));
        let (from, to) = (self.solver.resolve(&self.ty(expr)), self.solver.resolve(to));
        let changed = if derefs > 1 || unsizes { to.inner() } else { &to };
        if from == to {
            return;
        }
        let passed = std::iter::successors(Some(self.ty(expr)), referent);
        for ty in Vec::from_iter(passed.take(derefs.max(1) + usize::from(unsizes))) {
            self.refuse_if_chosen(&ty, self.span(expr));
        }
        match self.site_of_coercion(expr) {
            Some(site)
                if (self.solver.has_chosen_for_user || self.program.mentions_user(&from))
                    && self.solver.has_chosen(changed) =>
            {
                let borrow = if let Head::Ref(it) = to.head { Some(it) } else { None };
                let way = Attempt { derefs, unsizes, borrow, references: Vec::new() };
                self.body.claims.sites.push((site, Claim::Coercion(way)));
            }
            None if is_chosen => {
                let message = format!(
                    "rustc cannot be asked whether it coerces this to `{}`, as the only impl in sight suggests; cast it with `as`",
                    self.program.show(&to)
                );
                self.errors.push(Error::unsupported(self.span(expr), message));
            }
            _ => {}
        }
    }

    /// Refuses to look through a type that the only impl in sight has decided. With a second, rustc would not know it
    /// yet, and would make it what is asked for here.
    pub(super) fn refuse_if_chosen(&mut self, ty: &Ty, span: Span) {
        if !self.in_library && self.solver.rests_on_choice(ty) {
            let message = format!(
                "only the one impl in sight makes this a `{}`, and rustc may see another that needs no coercion; write the type where the value is made",
                self.program.show(&self.solver.resolve(ty))
            );
            self.errors.push(Error::unsupported(span, message));
        }
    }

    /// Where an expression is written, if rustc expects a type of it there.
    fn site_of_coercion(&self, mut expr: ExprId) -> Option<Site> {
        let (latest, site) = self.latest?;
        while expr != latest {
            let ExprKind::Block { target: None, tail, .. } = self.body.exprs[expr].kind else {
                return None;
            };
            expr = tail?;
        }
        Some(site)
    }
}
