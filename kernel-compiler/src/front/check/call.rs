//! Calls and their arguments.

use proc_macro2::Span;
use syn::punctuated::Punctuated;

use super::usage::Need;
use super::{Checker, Hint};
use crate::front::error::{Error, Result};
use crate::front::items::DefId;
use crate::front::library::Lang;
use crate::front::solve::VarKind;
use crate::front::syntax::options::built_in_reducer;
use crate::front::syntax::unparenthesised;
use crate::front::tree::{ExprId, ExprKind};
use crate::front::ty::{Head, Mutability, Parts, Predicate, Ty};

pub type Arguments = Punctuated<syn::Expr, syn::Token![,]>;

/// A function about to be called.
pub struct Callee {
    pub expr: ExprId,
    pub inputs: Vec<Ty>,
    pub output: Ty,
}

impl Checker<'_> {
    pub(super) fn call(&mut self, call: &syn::ExprCall, hint: Hint) -> Result<ExprId> {
        built_in_reducer(call).map_or(Ok(()), |name| self.refuse_rival_reducer(&name))?;
        let written = self.expr(&call.func, None)?;
        let span = self.span(written);
        let found = self.deref_until(written, |this, ty| match ty.head {
            Head::Param(_) | Head::Projection(_) | Head::Opaque(_) => {
                let inputs = this.solver.vars(call.args.len());
                let args = vec![ty.clone(), Ty::new(Head::Tuple, inputs.clone())];
                let output = Ty::new(Head::Projection(this.program.output_of(Lang::FnOnce)?), args);
                Ok(Some((inputs, this.solver.normal(&output, span)?)))
            }
            _ => this.signature(ty, span),
        });
        let (expr, (inputs, output)) =
            found
                .or_else(|error| self.give_up_on(&call.args, error))?
                .ok_or_else(|| Error::ill_typed(span, "this is not a function"))?;
        // To rustc the parameter of `|x| x` is only a subtype of its result, and no hint gets from one to the other.
        let closure = self.closure_of(&self.solver.shallow(&self.ty(expr)));
        let hint = hint.filter(|_| closure.is_none_or(|closure| closure.passes_hints));
        let expr = self.as_called(expr, &inputs)?;
        self.finish_call(Callee { expr, inputs, output }, None, &call.args, hint)
    }

    /// A call copies a pointer before its arguments are evaluated, and takes anything else as the first
    /// of `Fn`, `FnMut` and `FnOnce` that it is known to be.
    fn as_called(&mut self, callee: ExprId, inputs: &[Ty]) -> Result<ExprId> {
        let (ty, span) = (self.solver.shallow(&self.ty(callee)), self.span(callee));
        let copy = ExprKind::Block { target: None, stmts: Vec::new(), tail: Some(callee) };
        if self.closure_of(&ty).is_some_and(|closure| closure.call == Some(Need::Move)) {
            return Ok(self.push(copy, ty, span));
        } else if ty.head.is_function() || self.in_library {
            return Ok(callee);
        }
        let mut implements = |item| {
            let args = vec![ty.clone(), Ty::new(Head::Tuple, inputs.to_vec())];
            let bound = Ty::new(Head::Item(self.program.lang(item)?), args);
            self.solver.may_apply(&ty, &ty, &[Predicate::Holds(bound)])
        };
        Ok(if ty.head == Head::FnPointer || !implements(Lang::FnMut)? {
            self.push(copy, ty, span)
        } else if implements(Lang::Fn)? {
            callee
        } else {
            let reference = self.borrow(Mutability::Mutable, callee);
            self.apply_derefs(reference, &[ty])
        })
    }

    pub(super) fn signature(&mut self, function: &Ty, span: Span) -> Result<Option<(Vec<Ty>, Ty)>> {
        let Some((inputs, output)) = self.program.call_signature(function)? else {
            return Ok(None);
        };
        let inputs = inputs.iter().map(|input| self.solver.instantiate(input, span)).collect();
        Ok(Some((inputs, self.solver.instantiate(&output, span))))
    }

    /// A function as a value, whose bounds must hold.
    pub(super) fn function_value(
        &mut self,
        def: DefId,
        args: Vec<Ty>,
        span: Span,
    ) -> Result<ExprId> {
        self.solver.require_bounds(def, &args, span)?;
        Ok(self.push(ExprKind::Function, Ty::new(Head::Item(def), args), span))
    }

    pub(super) fn callee(&mut self, def: DefId, args: Vec<Ty>, span: Span) -> Result<Callee> {
        let expr = self.function_value(def, args, span)?;
        let (inputs, output) =
            self.signature(&self.ty(expr), span)?.unwrap_or((Vec::new(), Ty::UNIT));
        Ok(Callee { expr, inputs, output })
    }

    /// Calls one of the library's functions on checked arguments.
    pub(super) fn library_call(
        &mut self,
        def: DefId,
        args: Vec<ExprId>,
        span: Span,
    ) -> Result<ExprId> {
        let generic_args = self.solver.vars(self.program.generics(def)?.params.len());
        let callee = self.callee(def, generic_args, span)?;
        let args = args
            .into_iter()
            .zip(&callee.inputs)
            .map(|(arg, input)| self.coerce(arg, input))
            .collect::<Result<_>>()?;
        Ok(self.push(ExprKind::Call(callee.expr, args), callee.output, span))
    }

    pub(super) fn finish_call(
        &mut self,
        callee: Callee,
        receiver: Option<ExprId>,
        args: &Arguments,
        hint: Hint,
    ) -> Result<ExprId> {
        let span = self.span(callee.expr);
        let inputs = &callee.inputs[usize::from(receiver.is_some())..];
        if inputs.len() != args.len() {
            return Err(Error::ill_typed(span, format!("expected {} arguments", inputs.len())));
        }
        self.solver.solve()?;
        let hints = self.argument_hints(inputs, &callee.output, hint);
        for (input, hint) in inputs.iter().zip(&hints) {
            self.refuse_doubtful_hint(&callee, receiver.is_some(), input, hint);
        }
        let mut checked = vec![None; args.len()];
        // Closures come last, when the most is known of their parameters.
        for closures in [false, true] {
            for (index, arg) in args.iter().enumerate() {
                if matches!(unparenthesised(arg), syn::Expr::Closure(_)) == closures {
                    self.solver.solve()?;
                    let mut arg = self.expr(arg, Some(&hints[index]))?;
                    if hints[index] != inputs[index] {
                        arg = self.try_coerce(arg, &hints[index])?.unwrap_or(arg);
                    }
                    checked[index] = Some(self.coerce(arg, &inputs[index])?);
                }
            }
        }
        let args = receiver.into_iter().chain(checked.into_iter().flatten()).collect();
        Ok(self.push(ExprKind::Call(callee.expr, args), callee.output, span))
    }

    /// Where we have unified two variables, rustc may only have made one a subtype of the other, which stops a hint. Those
    /// of a pointer or of a receiver may be such, and it matters if the hint asks for a coercion.
    fn refuse_doubtful_hint(&mut self, callee: &Callee, is_method: bool, input: &Ty, hint: &Ty) {
        if self.in_library || hint == input {
            return;
        }
        let is_sure = match is_method {
            true => input.shares_variable(&callee.output),
            false => self.solver.shallow(&self.ty(callee.expr)).head.is_function(),
        };
        if !is_sure && coercion_targets(hint) > coercion_targets(&self.solver.resolve(input)) {
            let message = format!(
                "a kernel cannot tell whether rustc coerces an argument of this call to `{}`; write out the type of what is called, where that is made",
                self.program.show(hint)
            );
            self.errors.push(Error::unsupported(self.span(callee.expr), message));
        }
    }

    /// What the inputs would be if the output were as hinted: in `Some(&array)` it may be a slice.
    fn argument_hints(&mut self, inputs: &[Ty], output: &Ty, hint: Hint) -> Vec<Ty> {
        let Some(hint) = hint.filter(|hint| {
            output.has(Parts::VAR)
                && self.solver.unknown(hint).is_none()
                && !self.solver.shallow(hint).is_unsized()
        }) else {
            return inputs.to_vec();
        };
        let in_library = self.in_library;
        self.solver.probe(|solver| match solver.unify(output, hint) {
            true => Vec::from_iter(inputs.iter().map(|input| {
                // Another variable would bring its bounds, which rustc does not show to a closure in `Some(..)`.
                let is_open = !in_library && solver.unknown(input) == Some(VarKind::Any);
                if is_open { input.clone() } else { solver.resolve(input) }
            })),
            false => inputs.to_vec(),
        })
    }
}

/// How many references and function pointers a type holds.
fn coercion_targets(ty: &Ty) -> usize {
    let inside: usize = ty.args().iter().map(coercion_targets).sum();
    inside + usize::from(matches!(ty.head, Head::Ref(_) | Head::FnPointer))
}
