//! Closures and their signatures.

use super::capture::Closure;
use super::usage::Need;
use super::{Checker, Hint};
use crate::front::error::{Error, Result};
use crate::front::library::Lang;
use crate::front::tree::{ExprId, ExprKind, Routine};
use crate::front::ty::{Head, Predicate, Ty};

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
        let call = self.expected_call(hint);
        if let syn::ReturnType::Type(_, written) = &closure.output {
            let written = self.written(written, span)?;
            self.demand(&written, &output, span)?;
        }
        let routine = self.body.routines.len();
        self.body.routines.push(Routine::default());
        let first_local = self.body.locals.len();
        self.outputs.push(output.clone());
        let (mark, targets) = (self.visible.mark(), std::mem::take(&mut self.targets));
        for (pat, ty) in closure.inputs.iter().zip(&inputs) {
            let pat = self.bind_pattern(pat, ty, false)?;
            self.body.routines[routine].params.push(pat);
        }
        let passes_hints =
            self.solver.resolve(&tuple).shares_variable(&self.solver.resolve(&output));
        let value = self.maybe(|this| this.coerced(&closure.body, &output))?;
        self.body.routines[routine].value = Some(value);
        self.closures.push(Closure::new(
            routine,
            first_local,
            closure.capture.is_some(),
            call,
            passes_hints,
        ));
        self.visible.rewind(mark);
        self.targets = targets;
        self.outputs.pop();
        let head = Head::Closure(self.owner, routine as u32);
        self.solver.limited.extend(match call {
            Some(Need::Change) => Some((head, Lang::FnMut)),
            Some(Need::Move) => Some((head, Lang::FnOnce)),
            _ => None,
        });
        let args = self.types.generics.identity().into_iter().chain([tuple, output]).collect();
        Ok(self.push(ExprKind::Closure(Vec::new()), Ty::new(head, args), span))
    }

    /// The bounds that wait on a variable, with those of their supertraits.
    fn bounds_on(&self, var: u32) -> Vec<Predicate> {
        let waiting = self.solver.waiting_on(var);
        let is_users = |bound: &Predicate| {
            bound.subject().def().is_some_and(|id| !self.program.def(id).is_library())
        };
        let implied =
            waiting.iter().any(is_users).then(|| self.program.elaborate(waiting.clone()).ok());
        implied.flatten().unwrap_or(waiting)
    }

    /// The least that the `Fn` bounds on a hinted variable let a call need.
    fn expected_call(&self, hint: Hint) -> Option<Need> {
        let hint = self.solver.shallow(hint?);
        let Head::Var(var) = hint.head else { return None };
        let waiting = self.bounds_on(var);
        let bounds = waiting
            .iter()
            .map(Predicate::subject)
            .filter(|bound| self.solver.shallow(bound.inner()) == hint);
        let traits = Vec::from_iter(bounds.filter_map(Ty::def).map(|def| self.program.def(def)));
        [(Lang::Fn, Need::Read), (Lang::FnMut, Need::Change), (Lang::FnOnce, Need::Move)]
            .into_iter()
            .find(|row| traits.iter().any(|def| def.lang() == Some(row.0)))
            .map(|row| row.1)
    }

    /// Takes the signature from a hinted pointer, or from the `Fn` bounds that wait on a hinted variable.
    fn expect_signature(&mut self, hint: Hint, inputs: &Ty, output: &Ty) -> Result<()> {
        let Some(hint) = hint.map(|hint| self.current(hint)).transpose()? else { return Ok(()) };
        let Head::Var(var) = hint.head else {
            self.solver
                .unify(&Ty::new(Head::FnPointer, vec![inputs.clone(), output.clone()]), &hint);
            return Ok(());
        };
        let projection = Head::Projection(self.program.output_of(Lang::FnOnce)?);
        for predicate in self.bounds_on(var) {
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
}
