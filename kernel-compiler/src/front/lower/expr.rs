//! Expressions as values.

use kernel_ir::{Exit, Type, Value};

use super::memory::{Memory, Place};
use super::types::Layout;
use super::{Flow, Lowerer};
use crate::front::error::{Error, Result};
use crate::front::limits;
use crate::front::tree::{Expr, ExprId, ExprKind, Literal};
use crate::front::ty::{FloatTy, Head, Mutability};

impl Lowerer<'_> {
    pub(super) fn value(&mut self, id: ExprId) -> Flow<Place> {
        let (_depth, body) = (self.program.descend(self.sites.span())?, self.frame.body.clone());
        self.variant.size += 1;
        if self.variant.size > limits::INLINED_SIZE {
            return Err(self.too_large().into());
        }
        let expr = &body.exprs[id];
        // Each arm is one call, which keeps this function's share of the stack small.
        let value = match &expr.kind {
            ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) => {
                self.copy_of(id)
            }
            ExprKind::Literal(literal) => self.literal(id, literal),
            ExprKind::Const(item) => self.constant(id, item),
            ExprKind::ConstBlock(value) => self.const_block(*value),
            ExprKind::Function => Ok(Place::UNIT),
            ExprKind::Closure(places) => self.closure(id, places),
            ExprKind::Aggregate { variant, fields, base } => {
                self.aggregate(id, *variant, fields, *base)
            }
            ExprKind::Repeat(element) => self.repeat(id, *element),
            ExprKind::Borrow(mutability, place) => self.borrow_expr(*place, *mutability),
            ExprKind::Unsize(array) => self.unsize(*array),
            ExprKind::Diverge(never) => self.value(*never),
            ExprKind::Cast(operand) => self.cast_expr(id, *operand),
            ExprKind::Unary(op, operand) => self.unary_expr(expr, *op, *operand),
            ExprKind::Binary(op, left, right) => self.binary_expr(expr, *op, *left, *right),
            ExprKind::And(left, right) => self.logical(*left, *right, false),
            ExprKind::Or(left, right) => self.logical(*left, *right, true),
            ExprKind::Assign(place, value) => self.assign(expr, *place, *value),
            ExprKind::AssignOp(op, place, value) => self.assign_op(expr, *op, *place, *value),
            ExprKind::Call(callee, args) => self.call(expr, *callee, args),
            ExprKind::Let(..) => self.stray_let(),
            ExprKind::If { condition, then, otherwise } => {
                self.if_expr(id, *condition, *then, *otherwise)
            }
            ExprKind::Match(scrutinee, arms) => self.match_expr(id, *scrutinee, arms),
            ExprKind::Loop { target, condition, body } => {
                self.loop_expr(id, *target, *condition, *body)
            }
            ExprKind::Block { target, stmts, tail } => self.block(id, *target, stmts, *tail),
            ExprKind::Break(target, value) => self.jump(Some(self.frame.targets[*target]), *value),
            ExprKind::Continue(target) => self.continue_loop(*target),
            ExprKind::Return(value) => self.jump(self.frame.result, *value),
            ExprKind::Panic(message) => self.panic(expr, message),
            ExprKind::Print(stream, message) => self.print(expr, *stream, message),
            ExprKind::WhenChecking(statement) => self
                .when_checking(&mut |this| this.value(*statement).map(drop))
                .map(|()| Place::UNIT),
        };
        if expr.ty.head == Head::Never && value.is_ok() {
            Err(Exit::Unreachable.into())
        } else {
            value
        }
    }

    fn too_large(&self) -> Error {
        let limit = limits::INLINED_SIZE;
        self.unsupported(format!("with its calls inlined this kernel has more than {limit} expressions; turn repeated calls into a loop"))
    }

    fn stray_let(&self) -> Flow<Place> {
        Err(self.ill_typed("`let` is not allowed here").into())
    }

    /// The value of an expression whose type is one scalar.
    pub(super) fn scalar(&mut self, expr: ExprId) -> Flow<Value> {
        Ok(self.value(expr)?.values()[0])
    }

    fn copy_of(&mut self, expr: ExprId) -> Flow<Place> {
        let (place, layout) = (self.place(expr, Mutability::Shared)?, self.layout_of(expr)?);
        if matches!(place, Place::Memory(_)) {
            self.at(self.frame.body.exprs[expr].span);
        }
        Ok(self.read(place, &layout)?)
    }

    /// An integer, `bool` or `char`.
    pub(super) fn integer(&mut self, layout: &Layout, value: u128) -> Place {
        let scalars = layout.scalars.iter().flatten();
        Place::Scalars(
            scalars
                .map(|&(ty, offset)| self.ir.constant(ty, (value >> (offset * 8)) as u64))
                .collect(),
        )
    }

    fn literal(&mut self, expr: ExprId, literal: &Literal) -> Flow<Place> {
        let ty = self.ty(expr)?;
        Ok(match literal {
            Literal::Int(value) => {
                let layout = self.layout(&ty)?;
                self.integer(&layout, *value)
            }
            Literal::Float(digits) => {
                let (ty, bits) = match ty.head {
                    Head::Float(FloatTy::F32) => {
                        (Type::F32, digits.parse::<f32>().map(|value| value.to_bits().into()))
                    }
                    _ => (Type::F64, digits.parse::<f64>().map(f64::to_bits)),
                };
                let bits = bits.map_err(|_| self.ill_typed("invalid float literal"))?;
                Place::scalar(self.ir.constant(ty, bits))
            }
            Literal::Bytes(bytes) => {
                let len = ty.inner().is_unsized().then(|| self.usize(bytes.len() as u64));
                let table = self.table(bytes.clone(), 1);
                self.reference(Memory { len, ..table })
            }
        })
    }

    fn borrow_expr(&mut self, place: ExprId, mutability: Mutability) -> Flow<Place> {
        let (ty, place) = (self.ty(place)?, self.place(place, mutability)?);
        Ok(self.borrow(place, &ty, mutability)?)
    }

    fn unsize(&mut self, array: ExprId) -> Flow<Place> {
        let (pointer, len) = (self.scalar(array)?, self.ty(array)?.inner().array_len());
        Ok(Place::Scalars(vec![pointer, self.usize(len.unwrap_or(0))]))
    }

    fn assign(&mut self, expr: &Expr, place: ExprId, value: ExprId) -> Flow<Place> {
        let (value, layout) = (self.value(value)?, self.layout_of(place)?);
        let place = self.place(place, Mutability::Mutable)?;
        self.at(expr.span);
        if layout.size > 0 {
            self.write(&value, self.writable(place)?, &layout)?;
        }
        Ok(Place::UNIT)
    }

    fn aggregate(
        &mut self,
        expr: ExprId,
        variant: usize,
        fields: &[(usize, ExprId)],
        base: Option<ExprId>,
    ) -> Flow<Place> {
        let mut values = Vec::with_capacity(fields.len());
        for &(index, field) in fields {
            values.push((index, self.value(field)?));
        }
        let layout = self.layout_of(expr)?;
        if let Some(base) = base {
            let base = self.place(base, Mutability::Shared)?;
            for (index, field) in layout.variants[variant].iter().enumerate() {
                if !fields.iter().any(|given| given.0 == index) {
                    values.push((index, self.read(base.field(field), &field.layout)?));
                }
            }
        }
        Ok(self.assemble(&layout, variant, values)?)
    }

    /// A struct, variant or array, from the values of its parts. Those not given are unspecified.
    pub(super) fn assemble(
        &mut self,
        layout: &Layout,
        variant: usize,
        values: Vec<(usize, Place)>,
    ) -> Result<Place> {
        // Each part's offset, first scalar and layout.
        let part = |index: usize| match &layout.element {
            Some(element) => (index as u32 * element.size, index * element.scalar_count(), element),
            None => {
                let field = &layout.variants[variant][index];
                (field.offset, field.first, &field.layout)
            }
        };
        let tag =
            layout.has_tag().then(|| self.ir.constant(layout.tag_type(), layout.tag_of(variant)));
        if let Some(scalars) = &layout.scalars {
            let mut all = vec![None; scalars.len()];
            all.iter_mut().zip(tag).for_each(|(first, tag)| *first = Some(tag));
            for (index, value) in &values {
                all[part(*index).1..]
                    .iter_mut()
                    .zip(value.values())
                    .for_each(|(scalar, &value)| *scalar = Some(value));
            }
            let all = all
                .into_iter()
                .zip(scalars)
                .map(|(value, scalar)| value.unwrap_or_else(|| self.ir.function.undef(scalar.0)));
            return Ok(Place::Scalars(all.collect()));
        }
        let mut bytes = vec![0; layout.size as usize];
        let mut known = values.iter().map(|(index, value)| (value, part(*index)));
        if tag.is_none()
            && !values.is_empty()
            && !layout.has_pointer
            && known.all(|(value, (at, _, part))| {
                self.constant_bytes(value, part, &mut bytes[at as usize..])
            })
        {
            return Ok(Place::Memory(self.table(bytes, layout.align)));
        }
        let slot = self.slot(layout)?;
        tag.into_iter().for_each(|tag| self.store(tag, slot));
        for (index, value) in &values {
            let (offset, _, layout) = part(*index);
            self.write(value, slot.offset(offset), layout)?;
        }
        Ok(Place::Memory(slot))
    }

    fn repeat(&mut self, expr: ExprId, element: ExprId) -> Flow<Place> {
        let (value, element, layout) =
            (self.value(element)?, self.layout_of(element)?, self.layout_of(expr)?);
        if layout.scalars.is_some() {
            return Ok(Place::Scalars(value.values().repeat(layout.len as usize)));
        }
        self.at(self.frame.body.exprs[expr].span);
        let slot = self.slot(&layout)?;
        self.for_each_index(layout.len, |this, index| {
            let to = this.element(slot, index, &element);
            this.write(&value, to, &element)
        })?;
        Ok(Place::Memory(slot))
    }

    fn closure(&mut self, expr: ExprId, places: &[ExprId]) -> Flow<Place> {
        let (ty, mut values) = (self.ty(expr)?, Vec::new());
        for (index, (_, ty, by_ref)) in self.types().captures(&ty)?.into_iter().enumerate() {
            let (place, layout) =
                (self.place(places[index], Mutability::Shared)?, self.layout(&ty)?);
            values.push((
                index,
                if by_ref {
                    self.borrow(place, &ty, Mutability::Shared)?
                } else {
                    self.read(place, &layout)?
                },
            ));
        }
        let layout = self.layout(&ty)?;
        Ok(self.assemble(&layout, 0, values)?)
    }
}
