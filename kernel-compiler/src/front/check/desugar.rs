//! The constructs that stand for calls into the library, or for simpler constructs.

use std::rc::Rc;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::spanned::Spanned;

use super::call::Arguments;
use super::{Checker, Hint};
use crate::front::claims::Site;
use crate::front::error::{Error, Result};
use crate::front::library::{Lang, Method};
use crate::front::syntax::macros::{self, Expansion};
use crate::front::syntax::unparenthesised;
use crate::front::tree::{Arm, ExprId, ExprKind, Message, Pat, PatId, PatKind, Stmt};
use crate::front::ty::{Head, Mutability, Ty};

impl Checker<'_> {
    fn trait_call(&mut self, method: Method, arg: ExprId, span: Span) -> Result<ExprId> {
        self.library_call(self.program.method(method)?, vec![arg], span)
    }

    /// `Variant(field)` on one of the library's enums. `field` is given the field's type.
    fn variant_pattern(
        &mut self,
        ty: &Ty,
        name: &str,
        span: Span,
        field: impl FnOnce(&mut Self, Ty) -> Result<PatId>,
    ) -> Result<PatId> {
        let variant = ty.def().and_then(|def| self.program.variant_named(def, name));
        let variant =
            variant.ok_or_else(|| Error::internal(span, format!("the library lacks `{name}`")))?;
        let fields = vec![(0, field(self, self.program.field_types(ty, variant)?.remove(0))?)];
        Ok(self.body.pats.push(Pat { kind: PatKind::Fields { variant, fields }, ty: ty.clone() }))
    }

    /// `{ let mut iter = IntoIterator::into_iter(..); while let Some(pat) = iter.next() { .. } }`
    pub(super) fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> Result<ExprId> {
        let source = self.expr(&repeat.expr, None)?;
        let span = self.span(source);
        let init = self.trait_call(Method::INTO_ITER, source, span)?;
        let (iter, pat) = self.temporary(self.ty(init), true);
        let tail = self.loop_with(repeat.label.as_ref(), &repeat.body, None, |this| {
            let iter = this.local(iter, span);
            let iter = this.borrow(Mutability::Mutable, iter);
            let next = this.trait_call(Method::NEXT, iter, span)?;
            // The item's type may become a hint.
            this.solver.solve()?;
            let some = this.variant_pattern(&this.ty(next), "Some", span, |this, item| {
                this.bind_pattern(&repeat.pat, &item, false)
            })?;
            Ok(Some(this.push(ExprKind::Let(some, next), Ty::BOOL, span)))
        })?;
        let stmts = vec![Stmt::Let { pat, init: Some(init), otherwise: None }];
        Ok(self.push(ExprKind::Block { target: None, stmts, tail: Some(tail) }, Ty::UNIT, span))
    }

    /// `match Try::branch(..) { Continue(x) => x, Break(x) => return FromResidual::from_residual(x) }`
    pub(super) fn question_mark(&mut self, attempt: &syn::ExprTry) -> Result<ExprId> {
        let span = attempt.question_token.span;
        let operand = self.expr(&attempt.expr, None)?;
        let flow = self.trait_call(Method::BRANCH, operand, span)?;
        let arm = |this: &mut Self, variant| {
            let mut body = flow;
            let pat = this.variant_pattern(&this.ty(flow), variant, span, |this, ty| {
                let (local, pat) = this.temporary(ty, false);
                body = this.local(local, span);
                Ok(pat)
            });
            pat.map(|pat| Arm { pat, guard: None, body })
        };
        let (success, mut failure) = (arm(self, "Continue")?, arm(self, "Break")?);
        let converted = self.trait_call(Method::FROM_RESIDUAL, failure.body, span)?;
        self.demand(&self.ty(converted), &self.output(), span)?;
        failure.body = self.maybe(|this| this.push(ExprKind::Return(converted), Ty::NEVER, span));
        let ty = self.ty(success.body);
        Ok(self.push(ExprKind::Match(flow, vec![success, failure]), ty, self.span(operand)))
    }

    pub(super) fn range(&mut self, range: &syn::ExprRange, hint: Hint) -> Result<ExprId> {
        let (inclusive, span) = match range.limits {
            syn::RangeLimits::HalfOpen(token) => (false, token.spans[0]),
            syn::RangeLimits::Closed(token) => (true, token.spans[0]),
        };
        let item = match (&range.start, &range.end, inclusive) {
            (Some(_), Some(_), false) => Lang::Range,
            (Some(_), Some(_), true) => Lang::RangeInclusive,
            (Some(_), None, _) => Lang::RangeFrom,
            (None, Some(_), false) => Lang::RangeTo,
            (None, Some(_), true) => Lang::RangeToInclusive,
            (None, None, _) => Lang::RangeFull,
        };
        let def = self.program.lang(item)?;
        let ty =
            Ty::new(Head::Adt(def), self.solver.vars(self.program.generics(def)?.params.len()));
        if let Some(hint) = hint.filter(|hint| self.solver.unknown(hint).is_none()) {
            self.solver.unify(&ty, hint);
        }
        let ends = range
            .start
            .iter()
            .chain(&range.end)
            .map(|end| self.coerced(end, ty.inner()))
            .collect::<Result<Vec<_>>>()?;
        if item != Lang::RangeInclusive {
            return Ok(self.aggregate(ends, ty, span));
        }
        let (new, ..) = self.associated_item(&ty, "new", span)?;
        self.library_call(new, ends, span)
    }

    /// `{ let (a, b) = ..; x = a; y = b; }`
    pub(super) fn destructuring_assignment(&mut self, assign: &syn::ExprAssign) -> Result<ExprId> {
        let mut places = Vec::new();
        let pattern = as_pattern(&assign.left, &mut places);
        let pattern = syn::parse::Parser::parse2(syn::Pat::parse_single, pattern)?;
        let init = self.expr(&assign.right, None)?;
        let (pat, bindings) = self.pattern(&pattern, &self.ty(init), false)?;
        let mut stmts = vec![Stmt::Let { pat, init: Some(init), otherwise: None }];
        for (place, (_, local)) in places.into_iter().zip(bindings) {
            let place = self.expr(place, None)?;
            let value = self.local(local, self.span(place));
            let value = self.coerce(value, &self.ty(place))?;
            stmts.push(Stmt::Expr(self.push(
                ExprKind::Assign(place, value),
                Ty::UNIT,
                self.span(place),
            )));
        }
        Ok(self.push(
            ExprKind::Block { target: None, stmts, tail: None },
            Ty::UNIT,
            assign.eq_token.span(),
        ))
    }

    pub(super) fn macro_call(&mut self, mac: &syn::Macro, hint: Hint) -> Result<ExprId> {
        let expansion = Rc::new(macros::expand(mac)?);
        if !self.in_library {
            self.body.claims.expansions.insert(Site::of(mac), expansion.clone());
        }
        let (kind, ty) = match &*expansion {
            Expansion::Expr(expr) => return self.expr(expr, hint),
            Expansion::Panic(message) => (ExprKind::Panic(self.message(message)?), Ty::NEVER),
            Expansion::Print(stream, message) => {
                (ExprKind::Print(*stream, self.message(message)?), Ty::UNIT)
            }
            Expansion::Debug(assertion) => {
                (ExprKind::WhenChecking(self.expr(assertion, None)?), Ty::UNIT)
            }
        };
        Ok(self.push(kind, ty, macros::span(mac)))
    }

    fn message(&mut self, Message { parts, args }: &Message<syn::Expr>) -> Result<Message<ExprId>> {
        let args = args.iter().map(|arg| self.expr(arg, None)).collect::<Result<_>>()?;
        Ok(Message { parts: parts.clone(), args })
    }
}

/// The left of an assignment as a pattern, with a new variable for each place in it.
fn as_pattern<'e>(expr: &'e syn::Expr, places: &mut Vec<&'e syn::Expr>) -> TokenStream {
    let mut list = |exprs: &'e Arguments| {
        exprs.iter().map(|expr| as_pattern(expr, places)).collect::<Vec<_>>()
    };
    match unparenthesised(expr) {
        // Unlike other parentheses, those of `(..)` make a tuple.
        syn::Expr::Range(_) if matches!(expr, syn::Expr::Paren(_)) => quote!((..)),
        syn::Expr::Infer(_) => quote!(_),
        syn::Expr::Range(syn::ExprRange { start: None, end: None, .. }) => quote!(..),
        syn::Expr::Tuple(syn::ExprTuple { elems, .. }) => {
            let elems = list(elems);
            quote!((#(#elems,)*))
        }
        syn::Expr::Array(syn::ExprArray { elems, .. }) => {
            let elems = list(elems);
            quote!([#(#elems),*])
        }
        syn::Expr::Call(syn::ExprCall { func, args, .. }) => {
            let args = list(args);
            quote!(#func(#(#args),*))
        }
        syn::Expr::Struct(syn::ExprStruct { path, fields, .. }) => {
            let (members, pats): (Vec<_>, Vec<_>) =
                fields.iter().map(|field| (&field.member, as_pattern(&field.expr, places))).unzip();
            quote!(#path { #(#members: #pats,)* .. })
        }
        _ => {
            places.push(expr);
            let variable = format_ident!("place_{}", places.len());
            quote!(#variable)
        }
    }
}
