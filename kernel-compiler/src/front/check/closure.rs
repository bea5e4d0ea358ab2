//! Closures: their signatures, and how they capture.

use kernel_ir::IdMap;

use super::{Checker, Frame, Hint};
use crate::front::error::{Error, Result};
use crate::front::tree::{ExprId, ExprKind, LocalId, PatKind, Routine, Stmt};
use crate::front::ty::{Head, Predicate, Ty};

/// A closure's mention of a local from outside it.
pub struct CapturedUse {
    pub routine: usize,
    pub local: LocalId,
    pub expr: ExprId,
}

/// What is done with an expression, where that is not to take its value.
#[derive(Clone, Copy)]
enum Usage {
    FieldIn(ExprId),
    Place,
}

impl Checker<'_> {
    pub(super) fn closure(&mut self, closure: &syn::ExprClosure, hint: Hint) -> Result<ExprId> {
        let span = closure.or1_token.span;
        if closure.asyncness.is_some() {
            return Err(Error::unsupported(
                span,
                "kernels cannot be asynchronous; compute the value directly",
            ));
        }
        let inputs = self.solver.vars(closure.inputs.len());
        let (tuple, output) = (Ty::new(Head::Tuple, inputs.clone()), self.var());
        self.expect_signature(hint, &tuple, &output)?;
        if let syn::ReturnType::Type(_, written) = &closure.output {
            let written = self.written(written, span)?;
            self.demand(&written, &output, span)?;
        }
        let routine = self.body.routines.len();
        self.body.routines.push(Routine::default());
        self.frames.push(Frame {
            routine,
            first_local: self.body.locals.len(),
            output: output.clone(),
        });
        let (mark, targets) = (self.visible.mark(), std::mem::take(&mut self.targets));
        for (pat, ty) in closure.inputs.iter().zip(&inputs) {
            let pat = self.bind_pattern(pat, ty, false)?;
            self.body.routines[routine].params.push(pat);
        }
        let value = self.maybe(|this| this.coerced(&closure.body, &output))?;
        self.body.routines[routine].value = Some(value);
        self.body.routines[routine]
            .captures
            .iter_mut()
            .for_each(|capture| capture.moved = closure.capture.is_some());
        self.visible.rewind(mark);
        self.targets = targets;
        self.frames.pop();
        let args = self.types.generics.identity().into_iter().chain([tuple, output]).collect();
        Ok(self.push(
            ExprKind::Closure,
            Ty::new(Head::Closure(self.owner, routine as u32), args),
            span,
        ))
    }

    /// Takes the signature from the `Fn` bounds that wait on the hinted variable.
    fn expect_signature(&mut self, hint: Hint, inputs: &Ty, output: &Ty) -> Result<()> {
        let Some(Head::Var(var)) =
            hint.map(|hint| self.current(hint)).transpose()?.map(|hint| hint.head)
        else {
            return Ok(());
        };
        let projection = Head::Projection(self.program.lang_member("FnOnce", "Output")?);
        for predicate in self.solver.waiting_on(var) {
            if let Predicate::Equals(call, result) = predicate
                && call.head == projection
                && self.solver.shallow(call.inner()).head == Head::Var(var)
            {
                self.solver.unify(inputs, &call.args()[1]);
                self.solver.unify(output, &result);
            }
        }
        Ok(())
    }

    /// Marks the captures that a closure without `move` takes by value, because it moves from them.
    /// Only a variable that can change needs this: a copy of any other is as good as the original.
    pub(super) fn find_moved_captures(&mut self) -> Result<()> {
        let mut uses = std::mem::take(&mut self.captured_uses);
        uses.retain(|each| self.body.locals[each.local].mutable);
        let usages = if uses.is_empty() { IdMap::default() } else { self.usages() };
        for each in &uses {
            let mut expr = each.expr;
            while let Some(&Usage::FieldIn(field)) = usages.get(expr) {
                expr = field;
            }
            let ty = self.ty(expr);
            if usages.get(expr).is_some()
                || matches!(ty.head, Head::Ref(_))
                || ty.head.is_scalar()
                || self.solver.may_implement(&ty, "Copy")?
            {
                continue;
            }
            let shared = uses.iter().any(|other| {
                (other.routine, other.local) == (each.routine, each.local)
                    && other.expr != each.expr
            });
            let span = self.span(expr);
            for capture in self.body.routines[each.routine]
                .captures
                .iter_mut()
                .filter(|capture| capture.local == each.local)
            {
                if expr != each.expr && shared && !capture.moved {
                    let message = "in a kernel a closure cannot move one field of a `mut` variable and use another; move the field out first";
                    return Err(Error::unsupported(span, message));
                }
                capture.moved = true;
            }
        }
        Ok(())
    }

    fn usages(&self) -> IdMap<ExprId, Usage> {
        let mut usages = IdMap::default();
        for (id, expr) in self.body.exprs.iter() {
            let places = match expr.kind {
                ExprKind::Field(base, _) => {
                    usages.insert(base, Usage::FieldIn(id));
                    continue;
                }
                ExprKind::Binary(op, left, right) if op.is_comparison() => vec![left, right],
                ExprKind::Borrow(_, place)
                | ExprKind::Deref(place)
                | ExprKind::Index(place, _)
                | ExprKind::Assign(place, _)
                | ExprKind::AssignOp(_, place, _)
                | ExprKind::Call(place, _)
                | ExprKind::Let(_, place)
                | ExprKind::Match(place, _)
                | ExprKind::Aggregate { base: Some(place), .. } => vec![place],
                ExprKind::Panic(ref message) | ExprKind::Print(_, ref message) => {
                    message.args.clone()
                }
                ExprKind::Block { ref stmts, .. } => {
                    stmts.iter().filter_map(|stmt| self.matched_place(stmt)).collect()
                }
                _ => continue,
            };
            for place in places {
                usages.insert(place, Usage::Place);
            }
        }
        usages
    }

    /// The value of a `let` that takes it apart or borrows it, and so need not move all of it.
    fn matched_place(&self, stmt: &Stmt) -> Option<ExprId> {
        let Stmt::Let { pat, init, .. } = stmt else { return None };
        init.filter(|_| !matches!(self.body.pats[*pat].kind, PatKind::Bind { by_ref: None, .. }))
    }
}
