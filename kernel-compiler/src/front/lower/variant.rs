//! Enums' tags, and copies of enums whose variants overlap.
//!
//! An element's tag may hold any bits, since a buffer may. It is copied as it is, and whatever asks for the variant takes bits
//! that are no variant's for the first.

use kernel_ir::{BinaryOp, CompareOp, Op, Type, Value};

use super::Lowerer;
use super::memory::{Memory, Place};
use super::types::{Layout, TAG};
use crate::front::error::Result;

impl Lowerer<'_> {
    fn raw_tag(&mut self, place: &Place, layout: &Layout) -> Value {
        match place {
            _ if !layout.has_tag() => self.ir.constant(TAG, 0),
            Place::Scalars(values) => values[0],
            Place::Memory(memory) => self.load(layout.tag_type(), *memory),
        }
    }

    /// The index of an enum's variant.
    pub(super) fn tag(&mut self, place: &Place, layout: &Layout) -> Value {
        let tag = self.raw_tag(place, layout);
        layout
            .stored_tag
            .as_ref()
            .map_or(tag, |(_, discriminants)| self.variant_index(tag, discriminants))
    }

    pub(super) fn is_variant(&mut self, place: &Place, layout: &Layout, variant: usize) -> Value {
        let tag = self.raw_tag(place, layout);
        match &layout.stored_tag {
            Some((_, discriminants)) => self.ir.is_variant(tag, discriminants, variant),
            None => self.ir.compare_with(CompareOp::Eq, tag, variant as u64),
        }
    }

    /// The position of a tag among some discriminants.
    pub(super) fn variant_index(&mut self, tag: Value, discriminants: &[u64]) -> Value {
        let (ty, first) = (self.ir.function.ty(tag), self.ir.constant(TAG, 0));
        let steps = discriminants.iter().map(|it| it.wrapping_sub(discriminants[0]) & ty.mask());
        if steps.eq(0..discriminants.len() as u64) {
            let index = self.ir.binary_with(BinaryOp::Sub, tag, discriminants[0]);
            let last = discriminants.len() as u64 - 1;
            let is_known = self.ir.compare_with(CompareOp::ULe, index, last);
            // The minimum changes no result, but shows the index's range.
            let index = self.ir.binary_with(BinaryOp::UMin, index, last);
            let index = self.ir.resize(index, TAG, false);
            return self.ir.select(is_known, index, first);
        }
        discriminants.iter().zip(0..).skip(1).fold(first, |other, (&discriminant, index)| {
            let (is_it, index) = (
                self.ir.compare_with(CompareOp::Eq, tag, discriminant),
                self.ir.constant(TAG, index),
            );
            self.ir.select(is_it, index, other)
        })
    }

    /// An enum whose variant is known only at run time, from its tag and what each variant's fields would be.
    pub(super) fn of_any_variant(
        &mut self,
        layout: &Layout,
        tag: Value,
        variants: Vec<Vec<Place>>,
    ) -> Result<Place> {
        if layout.scalars.is_some() {
            let fields = variants.iter().flatten().flat_map(Place::values).copied();
            return Ok(Place::Scalars(
                layout.has_tag().then_some(tag).into_iter().chain(fields).collect(),
            ));
        }
        let slot = self.slot(layout)?;
        self.write_variants(tag, &variants, slot, layout)?;
        Ok(Place::Memory(slot))
    }

    /// Copies a struct or an enum field by field.
    pub(super) fn write_fields(&mut self, from: &Place, to: Memory, layout: &Layout) -> Result<()> {
        let variants =
            layout.variants.iter().map(|fields| fields.iter().map(|it| from.field(it)).collect());
        let tag = self.raw_tag(from, layout);
        self.write_variants(tag, &Vec::from_iter(variants), to, layout)
    }

    fn write_variants(
        &mut self,
        tag: Value,
        variants: &[Vec<Place>],
        to: Memory,
        layout: &Layout,
    ) -> Result<()> {
        if layout.stored_tag.is_some() && !self.is_constant {
            self.clear_for_checker(to, layout);
        }
        if layout.has_tag() {
            self.store(tag, to);
        }
        for (number, (fields, values)) in layout.variants.iter().zip(variants).enumerate() {
            let overlapping = layout.stored_tag.as_ref().filter(|_| !fields.is_empty());
            let condition = overlapping.map(|stored| self.ir.is_variant(tag, &stored.1, number));
            let (start, known) = (
                self.ir.insts.len(),
                condition.map_or(Some(1), |it| self.ir.function.as_constant(it)),
            );
            for (field, value) in fields.iter().zip(values).filter(|_| known != Some(0)) {
                self.write(value, to.offset(field.offset), &field.layout)?;
            }
            if let (Some(condition), None) = (condition, known) {
                self.ir.put_under(start, condition);
            }
        }
        Ok(())
    }

    /// A small enum is read whole, so the checker must take all its variants' fields as written.
    fn clear_for_checker(&mut self, to: Memory, layout: &Layout) {
        let Some([_, fields @ ..]) = layout.scalars.as_deref().filter(|_| layout.has_overlap)
        else {
            return;
        };
        let (is_checker, start) = (self.ir.op(Type::Bool, Op::Checking), self.ir.insts.len());
        for &(ty, offset) in fields {
            let zero = self.ir.constant(ty, 0);
            self.store(zero, to.offset(offset));
        }
        self.ir.put_under(start, is_checker);
    }
}
