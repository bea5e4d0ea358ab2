//! Operators and casts. On primitives they have a release build's meaning; on anything else they call
//! their trait.

use kernel_ir::{self as ir, CastOp, CompareOp, Type, Value};

use super::memory::Place;
use super::{Flow, Lowerer};
use crate::front::library::Lang;
use crate::front::tree::{BinaryOp, Expr, ExprId, ExprKind, UnaryOp};
use crate::front::ty::{FloatTy, Head, IntTy, Mutability, Ty};

impl Lowerer<'_> {
    /// A 128-bit integer is two scalars, and the library's `wide` has each operation under its IR name.
    fn wide(&mut self, name: &str, args: &[&Place]) -> Flow<Place> {
        let function = Ty::leaf(Head::Item(self.program.library_item("wide", name)?));
        self.call_function(&function, args.iter().map(|&arg| arg.clone()).collect())
    }

    pub(super) fn unary(&mut self, op: ir::UnaryOp, a: &Place) -> Flow<Place> {
        match a.values() {
            [a] => Ok(Place::scalar(self.ir.unary(op, *a))),
            _ => self.wide(op.name(), &[a]),
        }
    }

    pub(super) fn binary(&mut self, op: ir::BinaryOp, a: &Place, b: &Place) -> Flow<Place> {
        match (a.values(), b.values()) {
            ([a], [b]) => Ok(Place::scalar(self.ir.binary(op, *a, *b))),
            _ => self.wide(op.name(), &[a, b]),
        }
    }

    fn compare(&mut self, op: CompareOp, a: &Place, b: &Place) -> Flow<Value> {
        match (a.values(), b.values()) {
            ([a], [b]) => Ok(self.ir.compare(op, *a, *b)),
            _ => Ok(self.wide(op.name(), &[a, b])?.values()[0]),
        }
    }

    pub(super) fn unary_expr(&mut self, expr: &Expr, op: UnaryOp, operand: ExprId) -> Flow<Place> {
        let (value, ty) = (self.value(operand)?, self.ty(operand)?);
        self.at(expr.span);
        match (op, ty.head) {
            (UnaryOp::Neg, Head::Float(_)) => self.unary(ir::UnaryOp::FNeg, &value),
            (UnaryOp::Neg, Head::Int(_)) => {
                // `-128i8` is one literal to rustc.
                if !matches!(self.frame.body.exprs[operand].kind, ExprKind::Literal(_)) {
                    self.check_negation(&value, &ty)?;
                }
                self.unary(ir::UnaryOp::Neg, &value)
            }
            (UnaryOp::Not, Head::Int(_) | Head::Bool) => self.unary(ir::UnaryOp::Not, &value),
            _ => self.call_trait(op.method(), vec![ty], vec![value]),
        }
    }

    pub(super) fn binary_expr(
        &mut self,
        expr: &Expr,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    ) -> Flow<Place> {
        let (left_ty, right_ty) = (self.ty(left)?, self.ty(right)?);
        let built_in = left_ty.head.is_scalar() && right_ty.head.is_scalar();
        // rustc compares function pointers as it does numbers, and borrows any other operands.
        let is_copied = built_in || left_ty.head == Head::FnPointer;
        let (left, right) = match op.is_comparison() && !is_copied {
            true => (self.place(left, Mutability::Shared)?, self.place(right, Mutability::Shared)?),
            false => (self.value(left)?, self.value(right)?),
        };
        self.at(expr.span);
        if op.is_comparison() {
            self.compare_places(op, (left, &left_ty), (right, &right_ty)).map(Place::scalar)
        } else if built_in {
            self.arithmetic(op, (left, &left_ty), (right, &right_ty))
        } else {
            self.call_trait(op.method(), vec![left_ty, right_ty], vec![left, right])
        }
    }

    pub(super) fn assign_op(
        &mut self,
        expr: &Expr,
        op: BinaryOp,
        place: ExprId,
        value: ExprId,
    ) -> Flow<Place> {
        let (ty, value_ty) = (self.ty(place)?, self.ty(value)?);
        let built_in = ty.head.is_scalar() && value_ty.head.is_scalar();
        // The right side comes first only where rustc sees primitives, which in generic code it does not.
        let is_scalar = |expr: ExprId| self.frame.body.exprs[expr].ty.head.is_scalar();
        let right_first =
            built_in && (self.frame.in_library || (is_scalar(place) && is_scalar(value)));
        let early = right_first.then(|| self.value(value)).transpose()?;
        let place = self.place(place, Mutability::Mutable)?;
        let value = early.map_or_else(|| self.value(value), Ok)?;
        self.at(expr.span);
        if !built_in {
            let reference = self.borrow(place, &ty, Mutability::Mutable)?;
            return self.call_trait(op.assign_method(), vec![ty, value_ty], vec![reference, value]);
        }
        let layout = self.layout(&ty)?;
        let old = self.read(place.clone(), &layout)?;
        let new = self.arithmetic(op, (old, &ty), (value, &value_ty))?;
        self.write(&new, self.writable(place)?, &layout)?;
        Ok(Place::UNIT)
    }

    pub(super) fn compare_places(
        &mut self,
        op: BinaryOp,
        (a, a_ty): (Place, &Ty),
        (b, b_ty): (Place, &Ty),
    ) -> Flow<Value> {
        if !a_ty.head.is_scalar() || a_ty != b_ty {
            let args = vec![
                self.borrow(a, a_ty, Mutability::Shared)?,
                self.borrow(b, b_ty, Mutability::Shared)?,
            ];
            return Ok(self
                .call_trait(op.method(), vec![a_ty.clone(), b_ty.clone()], args)?
                .values()[0]);
        }
        let layout = self.layout(a_ty)?;
        let (mut a, mut b) = (self.read(a, &layout)?, self.read(b, &layout)?);
        if a_ty.head == Head::Bool && !matches!(op, BinaryOp::Eq | BinaryOp::Ne) {
            [a, b] = [a, b]
                .map(|flag| Place::scalar(self.ir.resize(flag.values()[0], Type::I32, false)));
        }
        let [eq, ne, lt, le] = match a_ty.head {
            Head::Float(_) => [CompareOp::FEq, CompareOp::FNe, CompareOp::FLt, CompareOp::FLe],
            head if head.is_signed() => {
                [CompareOp::Eq, CompareOp::Ne, CompareOp::SLt, CompareOp::SLe]
            }
            _ => [CompareOp::Eq, CompareOp::Ne, CompareOp::ULt, CompareOp::ULe],
        };
        match op {
            BinaryOp::Eq => self.compare(eq, &a, &b),
            BinaryOp::Ne => self.compare(ne, &a, &b),
            BinaryOp::Lt => self.compare(lt, &a, &b),
            BinaryOp::Le => self.compare(le, &a, &b),
            BinaryOp::Gt => self.compare(lt, &b, &a),
            _ => self.compare(le, &b, &a),
        }
    }

    fn arithmetic(
        &mut self,
        op: BinaryOp,
        (a, ty): (Place, &Ty),
        (mut b, b_ty): (Place, &Ty),
    ) -> Flow<Place> {
        use ir::BinaryOp as Ir;
        let (float, signed) = (matches!(ty.head, Head::Float(_)), ty.head.is_signed());
        self.check_overflow(op, (&a, ty), (&b, b_ty))?;
        if op.is_shift() {
            let layout = self.layout(ty)?;
            let (count, mask) =
                (self.cast(b, b_ty, ty)?, self.integer(&layout, (layout.size * 8 - 1).into()));
            b = self.binary(Ir::And, &count, &mask)?;
        } else if matches!(op, BinaryOp::Div | BinaryOp::Rem) && !float {
            self.check_division(op, &a, &b, ty)?;
        }
        let op = match op {
            BinaryOp::Add if float => Ir::FAdd,
            BinaryOp::Sub if float => Ir::FSub,
            BinaryOp::Mul if float => Ir::FMul,
            BinaryOp::Div if float => Ir::FDiv,
            BinaryOp::Rem if float => {
                return self.call_library(Lang::Remainder, vec![ty.clone()], vec![a, b]);
            }
            BinaryOp::Add => Ir::Add,
            BinaryOp::Sub => Ir::Sub,
            BinaryOp::Mul => Ir::Mul,
            BinaryOp::Div if signed => Ir::SDiv,
            BinaryOp::Div => Ir::UDiv,
            BinaryOp::Rem if signed => Ir::SRem,
            BinaryOp::Rem => Ir::URem,
            BinaryOp::BitAnd => Ir::And,
            BinaryOp::BitOr => Ir::Or,
            BinaryOp::BitXor => Ir::Xor,
            BinaryOp::Shl => Ir::Shl,
            _ if signed => Ir::SShr,
            _ => Ir::UShr,
        };
        if float && let Some(value) = self.relaxed(op, a.values()[0], b.values()[0]) {
            return Ok(Place::scalar(value));
        }
        self.binary(op, &a, &b)
    }

    fn check_division(&mut self, op: BinaryOp, a: &Place, b: &Place, ty: &Ty) -> Flow<()> {
        let (by_zero, overflow) = match op {
            BinaryOp::Div => ("attempt to divide by zero", "attempt to divide with overflow"),
            _ => (
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ),
        };
        let layout = self.layout(ty)?;
        let differs = |this: &mut Self, value, from| {
            let from = this.integer(&layout, from);
            this.compare(CompareOp::Ne, value, &from)
        };
        let nonzero = differs(self, b, 0)?;
        self.check(nonzero, by_zero, &[])?;
        if ty.head.is_signed() {
            let divisor_fits = differs(self, b, u128::MAX)?;
            if self.ir.function.as_constant(divisor_fits) != Some(1) {
                let dividend_fits = differs(self, a, 1 << (layout.size * 8 - 1))?;
                let fits = self.ir.binary(ir::BinaryOp::Or, divisor_fits, dividend_fits);
                self.check(fits, overflow, &[])?;
            }
        }
        Ok(())
    }

    pub(super) fn cast_expr(&mut self, expr: ExprId, operand: ExprId) -> Flow<Place> {
        let (value, from, to) = (self.value(operand)?, self.ty(operand)?, self.ty(expr)?);
        self.at(self.frame.body.exprs[expr].span);
        self.cast(value, &from, &to)
    }

    fn cast(&mut self, value: Place, from: &Ty, to: &Ty) -> Flow<Place> {
        if from == to {
            return Ok(value);
        }
        if to.head == Head::FnPointer {
            return Ok(self.function_pointer(from, to));
        }
        if let (Head::Adt(_), Head::Int(_)) = (from.head, to.head) {
            return self.discriminant(&value, from, to);
        }
        if !from.head.is_scalar() || !to.head.is_scalar() {
            return Err(self
                .unsupported("kernels can cast only numbers, `bool`, `char` and plain enums")
                .into());
        }
        let sign = |head: Head| if head.is_signed() { 's' } else { 'u' };
        let name = |float| if float == FloatTy::F32 { "f32" } else { "f64" };
        let is_wide = |head| matches!(head, Head::Int(IntTy::I128 | IntTy::U128));
        let (low, target) = (
            value.values()[0],
            self.layout(to)?.scalars.iter().flatten().next().map_or(Type::I64, |scalar| scalar.0),
        );
        let op = match (from.head, to.head) {
            (Head::Float(_), Head::Float(_)) => CastOp::FloatToFloat,
            (Head::Float(float), int) if is_wide(int) => {
                return self.wide(&format!("{}_to_{}", name(float), sign(int)), &[&value]);
            }
            (int, Head::Float(float)) if is_wide(int) => {
                return self.wide(&format!("{}_to_{}", sign(int), name(float)), &[&value]);
            }
            (Head::Float(_), int) if int.is_signed() => CastOp::FloatToS,
            (Head::Float(_), _) => CastOp::FloatToU,
            (int, Head::Float(_)) if int.is_signed() => CastOp::SToFloat,
            (_, Head::Float(_)) => CastOp::UToFloat,
            (from, to) if is_wide(from) && is_wide(to) => return Ok(value),
            (from, to) => {
                let low = self.ir.resize(low, target, from.is_signed());
                let high = is_wide(to).then(|| {
                    if from.is_signed() {
                        self.ir.binary_with(ir::BinaryOp::SShr, low, 63)
                    } else {
                        self.usize(0)
                    }
                });
                return Ok(Place::Scalars([low].into_iter().chain(high).collect()));
            }
        };
        Ok(Place::scalar(self.ir.cast(op, low, target)))
    }

    /// An enum's discriminant, as an integer of type `to`.
    pub(super) fn discriminant(&mut self, place: &Place, ty: &Ty, to: &Ty) -> Flow<Place> {
        let values = ty.def().map_or(Ok(Vec::new()), |def| self.program.discriminants(def))?;
        self.by_variant(place, ty, &values, to)
    }

    /// The entry of `values` for an enum's variant, as an integer of type `to`.
    pub(super) fn by_variant(
        &mut self,
        place: &Place,
        ty: &Ty,
        values: &[i128],
        to: &Ty,
    ) -> Flow<Place> {
        let (layout, result) = (self.layout(ty)?, self.layout(to)?);
        let (tag, first) = (self.tag(place, &layout), values.first().copied().unwrap_or(0));
        let mut value = self.integer(&result, first.cast_unsigned());
        if values.iter().copied().eq((first..).take(values.len())) {
            let index = self.cast(Place::scalar(tag), &Ty::leaf(Head::Int(IntTy::U32)), to)?;
            return if first == 0 {
                Ok(index)
            } else {
                self.binary(ir::BinaryOp::Add, &index, &value)
            };
        }
        for (variant, own) in values.iter().enumerate().skip(1) {
            let (is_it, own) = (
                self.ir.compare_with(CompareOp::Eq, tag, variant as u64),
                self.integer(&result, own.cast_unsigned()),
            );
            value = Place::Scalars(
                own.values()
                    .iter()
                    .zip(value.values())
                    .map(|(&own, &other)| self.ir.select(is_it, own, other))
                    .collect(),
            );
        }
        Ok(value)
    }
}
