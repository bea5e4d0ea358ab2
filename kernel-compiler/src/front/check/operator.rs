//! Operators, assignment, indexing and casts.

use proc_macro2::Span;
use syn::{BinOp, UnOp};

use super::{Checker, Hint};
use crate::front::claims::Claim;
use crate::front::error::{Error, Result};
use crate::front::library::Lang;
use crate::front::solve::VarKind;
use crate::front::syntax::unparenthesised;
use crate::front::tree::{BinaryOp, ExprId, ExprKind, UnaryOp};
use crate::front::ty::{FloatTy, Head, Mutability, Parts, Predicate, Ty};

/// An operator, and whether it assigns.
fn operator(op: &BinOp) -> Option<(BinaryOp, bool)> {
    Some(match op {
        BinOp::Add(_) => (BinaryOp::Add, false),
        BinOp::Sub(_) => (BinaryOp::Sub, false),
        BinOp::Mul(_) => (BinaryOp::Mul, false),
        BinOp::Div(_) => (BinaryOp::Div, false),
        BinOp::Rem(_) => (BinaryOp::Rem, false),
        BinOp::BitAnd(_) => (BinaryOp::BitAnd, false),
        BinOp::BitOr(_) => (BinaryOp::BitOr, false),
        BinOp::BitXor(_) => (BinaryOp::BitXor, false),
        BinOp::Shl(_) => (BinaryOp::Shl, false),
        BinOp::Shr(_) => (BinaryOp::Shr, false),
        BinOp::Eq(_) => (BinaryOp::Eq, false),
        BinOp::Ne(_) => (BinaryOp::Ne, false),
        BinOp::Lt(_) => (BinaryOp::Lt, false),
        BinOp::Le(_) => (BinaryOp::Le, false),
        BinOp::Gt(_) => (BinaryOp::Gt, false),
        BinOp::Ge(_) => (BinaryOp::Ge, false),
        BinOp::AddAssign(_) => (BinaryOp::Add, true),
        BinOp::SubAssign(_) => (BinaryOp::Sub, true),
        BinOp::MulAssign(_) => (BinaryOp::Mul, true),
        BinOp::DivAssign(_) => (BinaryOp::Div, true),
        BinOp::RemAssign(_) => (BinaryOp::Rem, true),
        BinOp::BitAndAssign(_) => (BinaryOp::BitAnd, true),
        BinOp::BitOrAssign(_) => (BinaryOp::BitOr, true),
        BinOp::BitXorAssign(_) => (BinaryOp::BitXor, true),
        BinOp::ShlAssign(_) => (BinaryOp::Shl, true),
        BinOp::ShrAssign(_) => (BinaryOp::Shr, true),
        _ => return None,
    })
}

impl Checker<'_> {
    fn is_scalar(&self, ty: &Ty) -> bool {
        ty.head.is_scalar() || self.solver.number(ty).is_some()
    }

    /// Whether a primitive has this operator. If not, a user's only impl tells the type on its right.
    fn is_built_in(&self, op: BinaryOp, left: &Ty) -> bool {
        let is_bitwise = matches!(op, BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor);
        match self.solver.number(left) {
            Some(VarKind::Float) => !is_bitwise && !op.is_shift(),
            Some(_) => true,
            None => {
                left.head.is_scalar() && (op.is_comparison() || (is_bitwise && *left == Ty::BOOL))
            }
        }
    }

    /// Requires one of the library's traits, and gives its `Output` if `has_output`.
    fn require_operator(
        &mut self,
        operator: Lang,
        args: Vec<Ty>,
        has_output: bool,
        span: Span,
    ) -> Result<Ty> {
        if has_output {
            let output = Ty::new(Head::Projection(self.program.output_of(operator)?), args);
            return Ok(self.solver.instantiate(&output, span));
        }
        self.solver.require(
            &Predicate::Holds(Ty::new(Head::Item(self.program.lang(operator)?), args)),
            span,
        );
        Ok(Ty::UNIT)
    }

    pub(super) fn unary(&mut self, unary: &syn::ExprUnary, hint: Hint) -> Result<ExprId> {
        let (op, span) = match unary.op {
            UnOp::Neg(token) => (UnaryOp::Neg, token.span),
            UnOp::Not(token) => (UnaryOp::Not, token.span),
            _ => return self.deref(&unary.expr),
        };
        let operand = self.hinted_operand(&unary.expr, hint)?;
        let mut ty = self.current(&self.ty(operand))?;
        if !self.is_scalar(&ty) && ty.head != Head::Never {
            ty = self.require_operator(op.method().0, vec![ty], true, span)?;
        }
        Ok(self.push(ExprKind::Unary(op, operand), ty, span))
    }

    fn deref(&mut self, operand: &syn::Expr) -> Result<ExprId> {
        let operand = self.expr(operand, None)?;
        let span = self.span(operand);
        let ty = self.known(&self.ty(operand), span)?;
        let target = self
            .deref_type(&ty, span)?
            .ok_or_else(|| self.program.no_impl("Deref", &self.solver.resolve(&ty), span))?;
        Ok(self.apply_derefs(operand, &[target]))
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> Result<ExprId> {
        let Some((op, assigns)) = operator(&binary.op) else { return self.logical(binary) };
        let left = self.expr(&binary.left, None)?;
        let (left_ty, span) = (self.current(&self.ty(left))?, self.span(left));
        let (right, output) = if self.is_built_in(op, &left_ty) {
            // A primitive is compared with its own type alone, which rustc infers from there being one impl.
            let same = op.is_comparison() && self.solver.unknown(&left_ty).is_none();
            let right = self.expr(&binary.right, same.then_some(&left_ty))?;
            let right_ty = self.current(&self.ty(right))?;
            let is_open = self.solver.unknown(&right_ty) == Some(VarKind::Any);
            if right_ty.head == Head::Never
                || (same && is_open)
                || (self.is_scalar(&right_ty) && !op.is_shift())
            {
                (self.coerce(right, &left_ty)?, left_ty)
            } else if self.is_scalar(&right_ty) {
                (right, left_ty)
            } else {
                (right, self.overloaded(op, assigns, left_ty, right_ty, span)?)
            }
        } else {
            let right_ty = self.var();
            let output = self.overloaded(op, assigns, left_ty, right_ty.clone(), span)?;
            self.solver.solve()?;
            (self.coerced(&binary.right, &right_ty)?, output)
        };
        if let (Some(left), Some(right)) = (self.operand(left)?, self.operand(right)?) {
            // rustc does not wait for the impl where there are only numbers and references to them.
            if (op.is_shift() || self.solver.unify(&left, &right))
                && !assigns
                && !op.is_comparison()
            {
                self.solver.unify(&output, &left);
            }
        }
        Ok(match assigns {
            true => self.push(ExprKind::AssignOp(op, left, right), Ty::UNIT, span),
            false => self.push(
                ExprKind::Binary(op, left, right),
                if op.is_comparison() { Ty::BOOL } else { output },
                span,
            ),
        })
    }

    /// The primitive that an operand is or refers to.
    fn operand(&mut self, expr: ExprId) -> Result<Option<Ty>> {
        let mut ty = self.current(&self.ty(expr))?;
        if ty.head == Head::Ref(Mutability::Shared) {
            ty = self.current(ty.inner())?;
        }
        Ok(self.is_scalar(&ty).then_some(ty))
    }

    fn overloaded(
        &mut self,
        op: BinaryOp,
        assigns: bool,
        left: Ty,
        right: Ty,
        span: Span,
    ) -> Result<Ty> {
        let method = if assigns { op.assign_method() } else { op.method() };
        self.require_operator(method.0, vec![left, right], !assigns && !op.is_comparison(), span)
    }

    fn logical(&mut self, binary: &syn::ExprBinary) -> Result<ExprId> {
        let left = self.coerced(&binary.left, &Ty::BOOL)?;
        let right = self.maybe(|this| this.coerced(&binary.right, &Ty::BOOL))?;
        let kind = if matches!(binary.op, BinOp::And(_)) {
            ExprKind::And(left, right)
        } else {
            ExprKind::Or(left, right)
        };
        Ok(self.push(kind, Ty::BOOL, self.span(left)))
    }

    pub(super) fn assign(&mut self, assign: &syn::ExprAssign) -> Result<ExprId> {
        use syn::Expr::{Array, Call, Infer, Range, Struct, Tuple};
        if let Array(_) | Call(_) | Infer(_) | Range(_) | Struct(_) | Tuple(_) =
            unparenthesised(&assign.left)
        {
            return self.destructuring_assignment(assign);
        }
        let place = self.expr(&assign.left, None)?;
        let value = self.coerced(&assign.right, &self.ty(place))?;
        Ok(self.push(ExprKind::Assign(place, value), Ty::UNIT, self.span(place)))
    }

    pub(super) fn index(&mut self, access: &syn::ExprIndex) -> Result<ExprId> {
        let base = self.expr(&access.expr, None)?;
        let mut index = self.expr(&access.index, None)?;
        let (index_ty, span) = (self.current(&self.ty(index))?, self.span(base));
        let found = self.deref_until(base, |this, ty| {
            let is_integer = this.solver.number(&index_ty) == Some(VarKind::Int);
            if matches!(ty.head, Head::Array | Head::Slice)
                && is_integer
                && this.solver.unify(&index_ty, &Ty::USIZE)
            {
                return Ok(Some(ty.inner().clone()));
            }
            // No crate can give a reference to a slice an `Index` by an integer.
            if matches!(ty.head, Head::Ref(_))
                && (this.in_library
                    || (is_integer
                        && matches!(
                            this.solver.shallow(ty.inner()).head,
                            Head::Array | Head::Slice
                        )))
            {
                return Ok(None);
            }
            // rustc stops at a type that can be indexed by anything at all.
            let indexed = Head::Item(this.program.lang(Lang::Index)?);
            let (is_indexed, is_trusted) = this.solver.noting_trust(|solver| {
                solver.probe(|solver| {
                    let bound = Ty::new(indexed, [vec![ty.clone()], solver.vars(1)].concat());
                    solver.may_apply(ty, ty, &[Predicate::Holds(bound)])
                })
            })?;
            if is_indexed && is_trusted && this.deref_steps(ty, span)?.len() > 1 {
                let message = "whether this indexes the value or what it dereferences to depends on a bound such as `Debug` \
                               or `Send`, which kernels cannot check; write `*Index::index(..)`, or dereference it first";
                return Err(Error::unsupported(span, message));
            }
            if !is_indexed {
                this.claim_no_impl(ty, Lang::Index, Some(&index_ty), span);
                return Ok(None);
            }
            let mut args = vec![ty.clone(), index_ty.clone()];
            // An index that no impl takes as it is may be coerced to what the only one takes.
            let bound = Predicate::Holds(Ty::new(indexed, args.clone()));
            let is_coerced = (matches!(index_ty.head, Head::Ref(_)) || index_ty.head.is_function())
                && !this.solver.may_apply(ty, ty, &[bound])?;
            if is_coerced {
                args[1] = this.var();
            }
            let output = Ty::new(Head::Projection(this.program.output_of(Lang::Index)?), args);
            let element = this.declared(&output, span)?;
            if is_coerced {
                // The replica cannot confirm this coercion, since rustc expects no type of an index.
                this.latest = None;
                index = this.coerce(index, &output.args()[1])?;
            }
            Ok(Some(element))
        })?;
        let (place, ty) = found.ok_or_else(|| {
            self.program.no_impl("Index", &self.solver.resolve(&self.ty(base)), span)
        })?;
        Ok(self.push(ExprKind::Index(place, index), ty, span))
    }

    pub(super) fn cast(&mut self, cast: &syn::ExprCast) -> Result<ExprId> {
        let ty = self.written(&cast.ty, cast.as_token.span)?;
        let ty = self.current(&ty)?;
        if matches!(
            ty.head,
            Head::Ref(_) | Head::FnPointer | Head::Array | Head::Tuple | Head::Adt(_)
        ) {
            // rustc shows a cast's type to nothing else.
            let is_hinted =
                matches!(reached_by_cast(&cast.expr), syn::Expr::Array(_) | syn::Expr::Closure(_));
            let operand = self.expr(&cast.expr, is_hinted.then_some(&ty))?;
            self.latest = None;
            let span = self.span(operand);
            // rustc coerces last, so in `as &_` the uses of the result come first.
            let is_open = matches!(ty.head, Head::Ref(_))
                && matches!(self.solver.shallow(ty.inner()).head, Head::Var(_) | Head::Adt(_))
                && self.solver.resolve(&ty).has(Parts::VAR);
            let tail = Some(match ty.head {
                Head::Ref(mutability) if is_open => self.reborrow(operand, mutability),
                _ => self.coerce(operand, &ty)?,
            });
            // It is a copy, even of a place that has this type already.
            let copy =
                self.push(ExprKind::Block { target: None, stmts: Vec::new(), tail }, ty, span);
            self.casts.extend(is_open.then_some(copy));
            return Ok(copy);
        }
        let hint = if ty.head == Head::Char { Ty::U8 } else { ty.clone() };
        let literal = match reached_by_cast(&cast.expr) {
            syn::Expr::Lit(literal) => Some(&literal.lit),
            _ => None,
        };
        let operand = self.expr(&cast.expr, literal.map(|_| &hint))?;
        literal.into_iter().for_each(|literal| self.drop_claim_of_cast(literal));
        // Either type's constant gives the same `f32`.
        if ty.head == Head::Float(FloatTy::F32)
            && self.float_constants.iter().any(|constant| constant.0 == operand)
        {
            self.solver.unify(&self.ty(operand), &ty);
            self.body.claims.sites.pop_if(|(_, claim)| matches!(claim, Claim::Literal(_)));
        }
        let cast = self.push(ExprKind::Cast(operand), ty, self.span(operand));
        self.casts.push(cast);
        Ok(cast)
    }

    /// Lets each cast's operand decide what is still open of its type.
    pub(super) fn settle_casts(&mut self) -> Result<()> {
        self.latest = None;
        for cast in std::mem::take(&mut self.casts) {
            match self.body.exprs[cast].kind {
                // In `as _` a reference is coerced to the one that the result's uses ask for.
                ExprKind::Cast(operand)
                    if matches!(self.solver.shallow(&self.ty(cast)).head, Head::Ref(_)) =>
                {
                    self.body.exprs[cast].kind =
                        ExprKind::Block { target: None, stmts: Vec::new(), tail: Some(operand) };
                    self.coerce_in_place(operand, &self.ty(cast))?
                }
                ExprKind::Cast(operand) => _ = self.solver.unify(&self.ty(cast), &self.ty(operand)),
                ExprKind::Block { tail: Some(operand), .. } => {
                    self.coerce_in_place(operand, &self.ty(cast))?
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The part of a cast's operand that the cast's type reaches, as it does the literal in `-1 as i64`.
fn reached_by_cast(operand: &syn::Expr) -> &syn::Expr {
    let operand = unparenthesised(operand);
    let block = match operand {
        syn::Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
            return reached_by_cast(&unary.expr);
        }
        syn::Expr::Block(block) => &block.block,
        syn::Expr::Unsafe(block) => &block.block,
        syn::Expr::Const(block) => &block.block,
        _ => return operand,
    };
    match block.stmts.last() {
        Some(syn::Stmt::Expr(tail, None)) => reached_by_cast(tail),
        _ => operand,
    }
}
