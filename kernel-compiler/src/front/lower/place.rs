//! Place expressions: variables, fields, indexing and dereferences.

use kernel_ir::{CompareOp, Primitive, Value};

use super::memory::{Memory, Place};
use super::types::Layout;
use super::{Flow, Lowerer};
use crate::front::error::Result;
use crate::front::library::Method;
use crate::front::tree::{ExprId, ExprKind, LocalId};
use crate::front::ty::{Head, Mutability, Ty};

/// A field, an element or a reference's target.
struct Step {
    expr: ExprId,
    from: Ty,
    /// An element's, which is in bounds.
    index: Option<Value>,
}

impl Lowerer<'_> {
    pub(super) fn is_place(&self, expr: ExprId) -> bool {
        matches!(
            self.frame.body.exprs[expr].kind,
            ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_)
        )
    }

    /// Where an expression's data is. `need` chooses between `Index` and `IndexMut`, and the like.
    pub(super) fn place(&mut self, expr: ExprId, mut need: Mutability) -> Flow<Place> {
        let (mut start, mut steps) = (expr, Vec::new());
        while let Some(base) = self.built_in_base(start)? {
            let ty = self.ty(base)?;
            if ty.head == Head::Ref(Mutability::Shared)
                || (matches!(ty.head, Head::Ref(_)) && !self.is_place(base))
            {
                need = Mutability::Shared;
            }
            steps.push((start, ty));
            start = base;
        }
        let (mut place, mut pending) = (self.first_place(start, need)?, Vec::new());
        // rustc follows no reference until it has all the indices, which may change one, or needs a slice's length.
        for (step, ty) in steps.into_iter().rev() {
            let mut checked = None;
            if let ExprKind::Index(_, index) = self.frame.body.exprs[step].kind {
                let index = self.scalar(index)?;
                let len = match ty.array_len() {
                    Some(len) => self.usize(len),
                    None => {
                        place = self.project(place, std::mem::take(&mut pending))?;
                        let layout = self.layout(&ty)?;
                        self.len(&place, &layout)
                    }
                };
                self.at(self.frame.body.exprs[step].span);
                self.check_index(index, len)?;
                checked = Some(index);
            }
            pending.push(Step { expr: step, from: ty, index: checked });
        }
        Ok(self.project(place, pending)?)
    }

    fn project(&mut self, place: Place, steps: Vec<Step>) -> Result<Place> {
        steps.into_iter().try_fold(place, |place, Step { expr, from, index }| {
            let layout = self.layout(&from)?;
            match (&self.frame.body.exprs[expr].kind, index) {
                (&ExprKind::Field(_, field), _) => Ok(place.field(&layout.variants[0][field])),
                (_, Some(index)) => self.nth(place, &layout, index),
                _ => self.follow(place, &from),
            }
        })
    }

    /// What a field, an element or a reference's target is reached from.
    fn built_in_base(&mut self, expr: ExprId) -> Result<Option<ExprId>> {
        let body = self.frame.body.clone();
        Ok(match body.exprs[expr].kind {
            ExprKind::Field(base, _) => Some(base),
            ExprKind::Deref(base) if matches!(self.ty(base)?.head, Head::Ref(_)) => Some(base),
            ExprKind::Index(base, index) => {
                // Where rustc sees a generic type it calls `Index`, which borrows the base first.
                let (ty, index_ty) = match self.frame.in_library {
                    true => (self.ty(base)?, self.ty(index)?),
                    false => (body.exprs[base].ty.clone(), body.exprs[index].ty.clone()),
                };
                (matches!(ty.head, Head::Array | Head::Slice) && index_ty == Ty::USIZE)
                    .then_some(base)
            }
            _ => None,
        })
    }

    /// A place that has no such base.
    fn first_place(&mut self, expr: ExprId, need: Mutability) -> Flow<Place> {
        let _depth = self.program.descend(self.sites.span())?;
        match self.frame.body.exprs[expr].kind {
            ExprKind::Local(local) => Ok(self.local(local)?),
            ExprKind::Index(base, index) => self.index(expr, base, index, need),
            ExprKind::Deref(operand) => self.deref(operand, need),
            _ => {
                let (value, layout) = (self.value(expr)?, self.layout_of(expr)?);
                let is_written = need == Mutability::Mutable || layout.has_cell;
                Ok(if is_written { Place::Memory(self.own(value, &layout)?) } else { value })
            }
        }
    }

    pub(super) fn local(&self, local: LocalId) -> Result<Place> {
        self.frame
            .locals
            .get(local)
            .cloned()
            .ok_or_else(|| self.ill_typed("this variable has no value here"))
    }

    /// Gives a variable its first value.
    pub(super) fn define(&mut self, local: LocalId, value: Place, layout: &Layout) -> Result<()> {
        let place = match value {
            _ if self.frame.body.locals[local].mutable || layout.has_cell => {
                Place::Memory(self.own(value, layout)?)
            }
            Place::Memory(memory) => Place::Memory(Memory { frozen: true, ..memory }),
            // An array may be indexed in a loop, so it gets its address once.
            _ if layout.has_array => Place::Memory(self.spill(value, layout)?),
            _ => value,
        };
        self.frame.locals.insert(local, place);
        Ok(())
    }

    /// The memory of a place that is about to be written.
    pub(super) fn writable(&self, place: Place) -> Result<Memory> {
        match place {
            Place::Memory(memory) if !memory.frozen => Ok(memory),
            _ => Err(self.ill_typed("this cannot be changed")),
        }
    }

    /// A reference to a place of type `ty`.
    pub(super) fn borrow(
        &mut self,
        place: Place,
        ty: &Ty,
        mutability: Mutability,
    ) -> Result<Place> {
        let layout = self.layout(ty)?;
        let is_empty = layout.size == 0 && !ty.is_unsized();
        let memory = if mutability == Mutability::Shared || is_empty {
            self.spill(place, &layout)?
        } else {
            self.writable(place)?
        };
        Ok(self.reference(memory))
    }

    /// What the reference in a place refers to.
    pub(super) fn follow(&mut self, place: Place, reference: &Ty) -> Result<Place> {
        let layout = self.layout(reference)?;
        let reference = self.read(place, &layout)?;
        Ok(Place::Memory(self.referent(&reference)))
    }

    fn deref(&mut self, operand: ExprId, need: Mutability) -> Flow<Place> {
        let ty = self.ty(operand)?;

        let place = self.place(operand, need)?;
        let reference = self.borrow(place, &ty, need)?;
        let method = if need == Mutability::Shared { Method::DEREF } else { Method::DEREF_MUT };
        let target = self.call_trait(method, vec![ty], vec![reference])?;
        Ok(Place::Memory(self.referent(&target)))
    }

    fn index(
        &mut self,
        expr: ExprId,
        base: ExprId,
        index: ExprId,
        need: Mutability,
    ) -> Flow<Place> {
        let (ty, index_ty) = (self.ty(base)?, self.ty(index)?);
        let place = self.place(base, need)?;
        let (reference, index) = (self.borrow(place, &ty, need)?, self.value(index)?);
        self.at(self.frame.body.exprs[expr].span);
        let method = if need == Mutability::Shared { Method::INDEX } else { Method::INDEX_MUT };
        let element = self.call_trait(method, vec![ty, index_ty], vec![reference, index])?;
        Ok(Place::Memory(self.referent(&element)))
    }

    fn check_index(&mut self, index: Value, len: Value) -> Flow<()> {
        let in_bounds = self.ir.compare(CompareOp::ULt, index, len);
        self.check(
            in_bounds,
            "index out of bounds: the len is {} but the index is {}",
            &[(Primitive::Usize, len), (Primitive::Usize, index)],
        )
    }

    /// The length of an array or a slice.
    pub(super) fn len(&mut self, place: &Place, layout: &Layout) -> Value {
        match place {
            Place::Memory(Memory { len: Some(len), .. }) => *len,
            _ => self.usize(layout.len.into()),
        }
    }

    /// The element of an array or a slice at an index that is in bounds.
    pub(super) fn nth(&mut self, place: Place, layout: &Layout, index: Value) -> Result<Place> {
        let element = layout
            .element
            .as_ref()
            .ok_or_else(|| self.ill_typed("expected an array or a slice"))?;
        if let (Place::Scalars(_), Some(index)) =
            (&place, self.ir.function.as_constant(index).filter(|&index| index < layout.len.into()))
        {
            return Ok(place.nth(index as u32, element));
        }
        let memory = self.spill(place, layout)?;
        Ok(Place::Memory(self.element(memory, index, element)))
    }
}
