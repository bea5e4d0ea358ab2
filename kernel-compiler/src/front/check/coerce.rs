//! Coercions and automatic dereferencing.

use proc_macro2::Span;

use super::{Checker, Hint};
use crate::front::error::Result;
use crate::front::library::Lang;
use crate::front::solve::VarKind;
use crate::front::syntax::unparenthesised;
use crate::front::tree::{Expr, ExprId, ExprKind};
use crate::front::ty::{Head, Mutability, Ty};

/// How far a chain of `Deref` is followed. rustc stops at its recursion limit.
const MAX_DEREFS: usize = 32;

/// The one type of several expressions: the arms of a `match`, say.
pub struct Merge {
    ty: Ty,
    /// What that was at first. It stays the hint when a later expression changes the type.
    expected: Ty,
    /// Whether the surroundings gave a type.
    is_hinted: bool,
    /// Those that give a value.
    exprs: Vec<ExprId>,
}

impl Merge {
    pub fn hint(&self) -> Ty {
        self.expected.clone()
    }

    pub fn ty(&self) -> Ty {
        self.ty.clone()
    }

    /// The type, which is `!` if nothing gives a value.
    pub fn finish(self) -> Ty {
        if self.exprs.is_empty() { Ty::NEVER } else { self.ty }
    }
}

impl Checker<'_> {
    /// Checks an expression that must have a type, after coercion.
    pub(super) fn coerced(&mut self, expr: &syn::Expr, ty: &Ty) -> Result<ExprId> {
        let expr = self.expr(expr, Some(ty))?;
        self.coerce(expr, ty)
    }

    /// Checks the operand of `&`, `-` or `!`. They do not coerce it, but a block or a `?` coerces its own value.
    pub(super) fn hinted_operand(&mut self, operand: &syn::Expr, hint: Hint) -> Result<ExprId> {
        use syn::Expr::{Block, Const, Try, Unsafe};
        let expr = self.expr(operand, hint)?;
        match (unparenthesised(operand), hint) {
            (Block(_) | Const(_) | Try(_) | Unsafe(_), Some(hint))
                if matches!(self.solver.shallow(hint).head, Head::Ref(_) | Head::FnPointer) =>
            {
                Ok(self.try_coerce(expr, hint)?.unwrap_or(expr))
            }
            _ => Ok(expr),
        }
    }

    pub(super) fn coerce(&mut self, expr: ExprId, to: &Ty) -> Result<ExprId> {
        self.try_coerce(expr, to)?.ok_or_else(|| self.mismatch(&self.ty(expr), to, self.span(expr)))
    }

    pub(super) fn try_coerce(&mut self, expr: ExprId, target: &Ty) -> Result<Option<ExprId>> {
        let (from, to, span) =
            (self.current(&self.ty(expr))?, self.current(target)?, self.span(expr));
        match (from.head, to.head) {
            (Head::Never, _) => {
                if self.solver.unknown(&to) == Some(VarKind::Any) {
                    self.diverging.push((to.clone(), span));
                }
                Ok(Some(self.push(ExprKind::Diverge(expr), to, span)))
            }
            (Head::Ref(have), Head::Ref(want))
                if have == Mutability::Mutable || want == Mutability::Shared =>
            {
                let (referent, wanted) =
                    (self.solver.shallow(from.inner()), self.solver.shallow(to.inner()));
                if (referent.head, wanted.head) == (Head::Array, Head::Slice) {
                    return Ok(self.solver.unify(referent.inner(), wanted.inner()).then(|| {
                        self.claim_coercion(expr, target, 1, true);
                        let lent = self.reborrow(expr, want);
                        self.push(ExprKind::Unsize(lent), to, span)
                    }));
                }
                if self.solver.unify(&from, &to) {
                    return Ok(Some(self.reborrow(expr, want)));
                }
                let steps = self.deref_steps(&from, span)?;
                let Some(count) =
                    (1..steps.len()).find(|&count| self.solver.unify(&steps[count], &wanted))
                else {
                    self.claim_no_impl(&steps[steps.len() - 1], Lang::Deref, None, span);
                    return Ok(None);
                };
                self.claim_coercion(expr, target, count, false);
                let place = self.apply_derefs(expr, &steps[1..=count]);
                Ok(Some(self.borrow(want, place)))
            }
            (function, Head::FnPointer) if function.is_function() => {
                let pointer = self.pointer_to(&from, span)?;
                Ok(self.solver.unify(&pointer, &to).then(|| {
                    self.claim_coercion(expr, target, 0, false);
                    self.push(ExprKind::Cast(expr), to, span)
                }))
            }
            _ => Ok(self.solver.unify(&self.ty(expr), target).then_some(expr)),
        }
    }

    /// Lends the `&mut` in a place, which is then not moved. That shows in what a closure captures, and in
    /// the choice of `DerefMut` or `IndexMut` on the way to it.
    pub(super) fn reborrow(&mut self, expr: ExprId, mutability: Mutability) -> ExprId {
        let in_closure = self.outputs.len() > 1;
        let may_show = match self.body.exprs[expr].kind {
            ExprKind::Local(_) => in_closure,
            ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) => {
                in_closure || !self.in_library
            }
            _ => false,
        };
        let ty = self.solver.shallow(&self.ty(expr));
        if !may_show || ty.head != Head::Ref(Mutability::Mutable) {
            return expr;
        }
        let referent = self.apply_derefs(expr, ty.args());
        self.borrow(mutability, referent)
    }

    /// The type of a pointer to a function.
    fn pointer_to(&mut self, function: &Ty, span: Span) -> Result<Ty> {
        let (inputs, output) = self.signature(function, span)?.unwrap_or((Vec::new(), Ty::UNIT));
        Ok(Ty::new(Head::FnPointer, vec![Ty::new(Head::Tuple, inputs), output]))
    }

    pub(super) fn borrow(&mut self, mutability: Mutability, place: ExprId) -> ExprId {
        self.push(
            ExprKind::Borrow(mutability, place),
            Ty::reference(mutability, self.ty(place)),
            self.span(place),
        )
    }

    /// The type that `*` gives, if there is one.
    pub(super) fn deref_type(&mut self, ty: &Ty, span: Span) -> Result<Option<Ty>> {
        match ty.head {
            Head::Ref(_) => self.current(ty.inner()).map(Some),
            Head::Adt(_) | Head::Param(_) | Head::Projection(_) | Head::Opaque(_)
                if self.solver.may_implement(ty, Lang::Deref)? =>
            {
                let target = Ty::new(
                    Head::Projection(self.program.output_of(Lang::Deref)?),
                    vec![ty.clone()],
                );
                self.solver.normal(&target, span).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// A type, then each type that dereferencing it leads to.
    pub(super) fn deref_steps(&mut self, ty: &Ty, span: Span) -> Result<Vec<Ty>> {
        let mut steps = vec![ty.clone()];
        while steps.len() < MAX_DEREFS
            && let Some(next) = self.deref_type(&steps[steps.len() - 1], span)?
        {
            steps.push(next);
        }
        Ok(steps)
    }

    /// Dereferences an expression until `accept` gives something for its type.
    pub(super) fn deref_until<T>(
        &mut self,
        mut expr: ExprId,
        mut accept: impl FnMut(&mut Self, &Ty) -> Result<Option<T>>,
    ) -> Result<Option<(ExprId, T)>> {
        let span = self.span(expr);
        for _ in 0..MAX_DEREFS {
            let ty = self.known(&self.ty(expr), span)?;
            if let Some(found) = accept(self, &ty)? {
                return Ok(Some((expr, found)));
            }
            let Some(next) = self.deref_type(&ty, span)? else { break };
            expr = self.apply_derefs(expr, &[next]);
        }
        Ok(None)
    }

    pub(super) fn apply_derefs(&mut self, expr: ExprId, types: &[Ty]) -> ExprId {
        types
            .iter()
            .fold(expr, |expr, ty| self.push(ExprKind::Deref(expr), ty.clone(), self.span(expr)))
    }

    /// For branches and elements, which leave a hinted variable alone.
    pub(super) fn start_merge(&mut self, hint: Hint) -> Merge {
        self.start_merge_into(hint.filter(|hint| self.solver.unknown(hint).is_none()))
    }

    /// For breaks, of which the first decides a hinted variable.
    pub(super) fn start_merge_into(&mut self, hint: Hint) -> Merge {
        let hint = hint.map(|hint| self.solver.shallow(hint)).filter(|hint| !hint.is_unsized());
        let is_hinted = hint.as_ref().is_some_and(|hint| self.solver.unknown(hint).is_none());
        let ty = hint.unwrap_or_else(|| self.var());
        Merge { expected: ty.clone(), ty, is_hinted, exprs: Vec::new() }
    }

    /// Coerces an expression to the type so far or, failing that, the earlier ones to its type.
    /// Two different functions meet as pointers.
    pub(super) fn merge(&mut self, merge: &mut Merge, expr: ExprId) -> Result<ExprId> {
        let mut ty = self.current(&self.ty(expr))?;
        if ty.head == Head::Never {
            return Ok(expr);
        }
        self.latest.take_if(|_| !merge.is_hinted);
        let merged = match self.try_coerce(expr, &merge.ty)? {
            Some(coerced) => coerced,
            None => {
                if ty.head.is_function() {
                    ty = self.pointer_to(&ty, self.span(expr))?;
                }
                for &earlier in &merge.exprs {
                    self.coerce_in_place(earlier, &ty)?;
                }
                merge.ty = ty;
                self.coerce(expr, &merge.ty)?
            }
        };
        merge.exprs.push(merged);
        Ok(merged)
    }

    /// Coerces an expression that its parent already refers to.
    pub(super) fn coerce_in_place(&mut self, id: ExprId, to: &Ty) -> Result<()> {
        let copy =
            |expr: &Expr| Expr { kind: expr.kind.clone(), ty: expr.ty.clone(), span: expr.span };
        let moved = self.body.exprs.push(copy(&self.body.exprs[id]));
        let coerced = self.coerce(moved, to)?;
        self.body.exprs[id] = copy(&self.body.exprs[coerced]);
        Ok(())
    }
}
