//! Whether an impl that was chosen really applies.
//!
//! The only impl in sight is taken without proof of its bounds, since rustc has found that the trait holds. But it may
//! hold by a plain impl, which can exist just where those bounds fail.

use proc_macro2::Span;

use super::Solver;
use super::select::Selection;
use crate::front::error::Result;
use crate::front::items::{DefId, Trusted};
use crate::front::ty::{Head, Parts, Predicate, Ty};

impl Solver<'_> {
    /// Runs `attempt`, and tells whether it met a bound that is taken on trust.
    pub fn noting_trust<T>(
        &mut self,
        attempt: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, bool)> {
        let before = std::mem::take(&mut self.has_trusted);
        let (outcome, is_trusted) = (attempt(self), self.has_trusted);
        self.has_trusted |= before;
        Ok((outcome?, is_trusted))
    }

    /// Whether a bound that we cannot prove is about types that the only impl in sight has decided. With a second
    /// impl there, this bound would have decided them.
    pub(super) fn may_overrule(&self, bound: &Ty) -> bool {
        let bound = self.resolve(bound);
        let mut guided = bound.inner().args().iter().chain(&bound.args()[1..]);
        self.program.mentions_user(&bound) && guided.any(|ty| self.holds_chosen(ty))
    }

    /// Whether any part of a resolved type may be what it is because one of the user's impls was the only one.
    pub fn holds_chosen(&self, ty: &Ty) -> bool {
        self.has_chosen_by_user(ty) || ty.args().iter().any(|arg| self.holds_chosen(arg))
    }

    /// Whether the user's impls have decided a variable, or a choice among them waits for it.
    pub fn is_up_to_users_impls(&self, var: &Ty) -> bool {
        let is_users = |it: &Predicate| self.program.mentions_user(&self.resolve(it.subject()));
        match self.shallow(var).head {
            Head::Var(var) => self.waiting_on(var).iter().any(is_users),
            _ => self.was_chosen_by_user(var),
        }
    }

    /// Notes that a member of the trait `bound` is taken from the impl `id`.
    pub(super) fn note_use(&mut self, id: DefId, bound: &Ty) {
        let is_users = |id| !self.program.def(id).is_library();
        let is_for_users =
            matches!(self.shallow(bound.inner()).head, Head::Adt(ty) if is_users(ty));
        let is_blanket =
            || self.program.type_of(id).is_ok_and(|it| matches!(it.head, Head::Param(_)));
        if is_users(id) || (is_for_users && is_blanket()) {
            self.used.push(bound.clone());
        }
    }

    /// Proves the bounds of the impls that have been used. What that takes on trust of concrete types is left in the
    /// program, for rustc to confirm.
    pub fn verify_used(&mut self, span: Span) -> Result<()> {
        for bound in std::mem::take(&mut self.used) {
            let bound = self.resolve(&bound);
            if !bound.has(Parts::VAR) {
                // Another solver, since this one may have passed over a failure.
                Solver::new(self.program, self.env.clone(), self.reveal).verify(&bound, span)?;
            }
        }
        Ok(())
    }

    /// Notes the bounds of a function that is called. They vouch only for the impls that are used later, since one that
    /// does not apply might make the call itself.
    pub fn note_call(&mut self, instance: &Ty, span: Span) -> Result<()> {
        let Some(id) = instance.def().filter(|_| !instance.args().is_empty()) else {
            return Ok(());
        };
        for Trusted { ty, name } in self.program.trusted_bounds(id).iter() {
            let ty = self.normal(&ty.subst(instance.args()), span)?;
            self.program.proved.borrow_mut().push(Trusted { ty, name });
        }
        Ok(())
    }

    fn verify(&mut self, bound: &Ty, span: Span) -> Result<()> {
        let Selection::Impl(_, _, nested) = self.select(bound, 0)? else { return Ok(()) };
        for predicate in &nested {
            // No impl can rest on a standard type's lacking a standard trait, which it may gain.
            if !self.may_hold_at(vec![predicate.clone()], 0)?
                && self.program.mentions_user(&self.resolve(predicate.subject()))
            {
                return Err(self.unsatisfied(predicate, span));
            }
        }
        self.may_hold_at(nested, 0)?;
        for Trusted { ty, name } in std::mem::take(&mut self.trusted) {
            let trusted = Trusted { ty: self.normal(&self.resolve(&ty), span)?, name };
            let lists = [&self.program.trusted, &self.program.proved];
            if !bound.has(Parts::PARAM)
                && !lists.iter().any(|list| list.borrow().contains(&trusted))
            {
                self.program.trusted.borrow_mut().push(trusted);
            }
        }
        Ok(())
    }
}
