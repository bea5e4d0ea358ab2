//! `mem::transmute`. Memory on a device has one type for each byte, so a value is taken apart into the
//! bytes that the host would hold, and the other is put together from those.

use kernel_ir::{BinaryOp, CastOp, CompareOp, Type, Value};

use super::memory::Place;
use super::types::TAG;
use super::{Flow, Lowerer};
use crate::front::error::Result;
use crate::front::library::Lang;
use crate::front::limits;
use crate::front::ty::{Head, Ty};

/// For each of the host's bytes but padding, an integer and which of its bytes that is.
type Bytes = [Option<(Value, u32)>];

/// A number, a `bool`, a `char`, or an enum that the host holds as an integer.
#[derive(PartialEq)]
struct Leaf {
    ty: Ty,
    host_offset: usize,
    offset: u32,
}

impl Lowerer<'_> {
    /// The value of type `to` that starts with the bytes of another. Any bytes past those are zero.
    pub(super) fn reinterpret(&mut self, value: &Place, from: &Ty, to: &Ty) -> Flow<Place> {
        if self.are_held_alike(from, to)? {
            return Ok(value.clone());
        }
        let (sources, targets) = (self.leaves(from)?, self.leaves(to)?);
        if self.has_unused_lane(from)? {
            let message = "a kernel cannot see a `Vec3A` as bytes, since only the host keeps its fourth lane; write `to_array()` or `extend(0.0)`";
            return Err(self.unsupported(message).into());
        }
        let size = self.types().host_layout(from)?.size.max(self.types().host_layout(to)?.size);
        let (mut bytes, mut first) = (vec![None; size as usize], 0);
        for leaf in sources {
            let layout = self.layout(&leaf.ty)?;
            let part = self.read(value.part(leaf.offset, first, layout.scalar_count()), &layout)?;
            first += layout.scalar_count();
            let mut at = leaf.host_offset;
            for word in self.host_words(part, &leaf.ty)? {
                for byte in 0..self.ir.function.ty(word).size() {
                    bytes[at] = Some((word, byte));
                    at += 1;
                }
            }
        }
        let layout = self.layout(to)?;
        let slot = layout.scalars.is_none().then(|| self.slot(&layout)).transpose()?;
        let mut scalars = Vec::new();
        for leaf in targets {
            let values = self.decoded(&bytes[leaf.host_offset..], &leaf.ty)?;
            if let Some(slot) = slot {
                let layout = self.layout(&leaf.ty)?;
                self.write(&Place::Scalars(values), slot.offset(leaf.offset), &layout)?;
            } else {
                scalars.extend(values);
            }
        }
        Ok(slot.map_or(Place::Scalars(scalars), Place::Memory))
    }

    /// Whether two types differ only in name, on the host and here.
    pub(super) fn are_held_alike(&mut self, a: &Ty, b: &Ty) -> Result<bool> {
        let mut bare = |ty: &Ty| -> Result<Ty> {
            let mut ty = ty.clone();
            while let Some(inner) = self.types().wrapped(&ty)? {
                ty = inner;
            }
            Ok(if ty.head == Head::Str { Ty::slice(Ty::U8) } else { ty })
        };
        let (a, b) = (bare(a)?, bare(b)?);
        match (a.head, b.head) {
            _ if a == b => Ok(true),
            (Head::Array, Head::Array) if a.array_len() == b.array_len() => {
                self.are_held_alike(a.inner(), b.inner())
            }
            (Head::Ref(_), Head::Ref(_)) | (Head::Slice, Head::Slice) => {
                let (a, b) = (a.inner(), b.inner());
                Ok(self.are_held_alike(a, b)?
                    || (!a.is_unsized()
                        && !b.is_unsized()
                        && self.leaves(a)? == self.leaves(b)?
                        && self.layout(a)?.size == self.layout(b)?.size
                        && self.layout(a)?.align >= self.layout(b)?.align
                        && self.types().host_layout(a)?.size == self.types().host_layout(b)?.size))
            }
            _ => Ok(false),
        }
    }

    /// Whether a type holds a float on the host where it has padding here.
    fn has_unused_lane(&mut self, ty: &Ty) -> Result<bool> {
        let parts = match ty.head {
            _ if self.program.lang_of(ty) == Some(Lang::Vec3A) => return Ok(true),
            Head::Array => vec![ty.inner().clone()],
            Head::Adt(def) if !self.program.adt(def)?.is_enum => self.types().field_types(ty, 0)?,
            _ => Vec::new(),
        };
        parts.iter().try_fold(false, |found, part| Ok(found || self.has_unused_lane(part)?))
    }

    fn leaves(&mut self, ty: &Ty) -> Result<Vec<Leaf>> {
        if self.types().host_layout(ty)?.size > limits::TRANSMUTED_SIZE {
            return Err(self.unsupported(format!(
                "a kernel can make at most {} KiB out of bytes at once; convert the elements in a loop",
                limits::TRANSMUTED_SIZE >> 10
            )));
        }
        let mut leaves = Vec::new();
        self.add_leaves(Leaf { ty: ty.clone(), host_offset: 0, offset: 0 }, &mut leaves)?;
        Ok(leaves)
    }

    fn add_leaves(&mut self, whole: Leaf, leaves: &mut Vec<Leaf>) -> Result<()> {
        let (ty, layout) = (&whole.ty, self.layout(&whole.ty)?);
        let part = |ty: &Ty, host_offset: u64, offset: u32| Leaf {
            ty: ty.clone(),
            host_offset: whole.host_offset + host_offset as usize,
            offset: whole.offset + offset,
        };
        let adt = if let Head::Adt(def) = ty.head { Some(self.program.adt(def)?) } else { None };
        // The host's masks are not `bool`s.
        let is_mask = matches!(self.program.lang_of(ty), Some(Lang::BVec3A | Lang::BVec4A));
        let is_enum = adt.as_ref().is_some_and(|adt| adt.is_enum);
        let is_integer = is_enum && layout.variants.iter().all(Vec::is_empty);
        if ty.head.is_scalar()
            || is_integer
            || (!layout.has_pointer && self.types().nullable(ty)?.is_some())
        {
            leaves.push(whole);
        } else if let Some(element) = &layout.element {
            let stride = self.types().host_layout(ty.inner())?.size;
            for index in 0..if stride == 0 { 0 } else { layout.len } {
                self.add_leaves(
                    part(ty.inner(), u64::from(index) * stride, index * element.size),
                    leaves,
                )?;
            }
        } else if (adt.is_some() || ty.head == Head::Tuple) && !is_enum && !is_mask {
            let fields = self.types().field_types(ty, 0)?.into_iter().zip(&layout.variants[0]);
            for ((ty, field), host_offset) in fields.zip(self.types().host_offsets(ty)?) {
                self.add_leaves(part(&ty, host_offset, field.offset), leaves)?;
            }
        } else {
            return Err(self.unsupported(format!(
                "a kernel cannot see `{}` as bytes; transmute numbers, enums without fields, and arrays and `#[repr(C)]` structs of those, by value",
                self.program.show(ty)
            )));
        }
        Ok(())
    }

    /// The integers that the host holds for a leaf.
    fn host_words(&mut self, value: Place, ty: &Ty) -> Flow<Vec<Value>> {
        let values = value.values();
        Ok(match ty.head {
            _ if let Some(payload) = self.types().nullable(ty)? => {
                let payload = self.number_in(&payload)?;
                let is_some = self.ir.compare_with(CompareOp::Ne, values[0], 0);
                let words = self.host_words(Place::Scalars(values[1..].to_vec()), &payload)?;
                let word = |word| {
                    let zero = self.ir.constant(self.ir.function.ty(word), 0);
                    self.ir.select(is_some, word, zero)
                };
                words.into_iter().map(word).collect()
            }
            Head::Adt(def) => {
                let tag = self.types().host_tag(ty, def)?;
                self.discriminant(&value, ty, &tag)?.values().to_vec()
            }
            Head::Bool => vec![self.ir.resize(values[0], Type::I8, false)],
            Head::Float(float) => {
                vec![self.ir.cast(CastOp::Bitcast, values[0], integer_of(float.scalar()))]
            }
            _ => values.to_vec(),
        })
    }

    /// The integer inside a `NonZero`, or inside a wrapper of one.
    fn number_in(&mut self, ty: &Ty) -> Result<Ty> {
        match self.types().wrapped(ty)? {
            Some(inner) => self.number_in(&inner),
            None if ty.head.is_scalar() => Ok(ty.clone()),
            None => {
                Err(self
                    .unsupported("a kernel cannot see a function pointer as bytes; use an enum"))
            }
        }
    }

    /// The scalars of the leaf at the start of some bytes.
    fn decoded(&mut self, bytes: &Bytes, ty: &Ty) -> Result<Vec<Value>> {
        let layout = self.layout(ty)?;
        if let Some(payload) = self.types().nullable(ty)? {
            let payload = self.number_in(&payload)?;
            let mut words = self.decoded(bytes, &payload)?;
            let is_none = self.equals(&words, 0);
            let [none, some] = [0, 1].map(|variant| self.ir.constant(TAG, variant));
            words.insert(0, self.ir.select(is_none, none, some));
            return Ok(words);
        }
        if let Head::Adt(def) = ty.head {
            let int = self.types().host_tag(ty, def)?;
            let words = self.decoded(bytes, &int)?;
            if layout.stored_tag.is_some() {
                return Ok(words);
            }
            let mut tag = self.ir.constant(TAG, 0);
            for (value, variant) in self.program.discriminants(def)?.into_iter().zip(0..).skip(1) {
                let (is_it, own) = (self.equals(&words, value), self.ir.constant(TAG, variant));
                tag = self.ir.select(is_it, own, tag);
            }
            return Ok(Vec::from_iter(layout.has_tag().then_some(tag)));
        }
        let scalars = layout.scalars.iter().flatten().map(|&(ty, offset)| {
            let word = self.integer_at(&bytes[offset as usize..], integer_of(ty));
            match ty {
                Type::Bool => self.ir.compare_with(CompareOp::Ne, word, 0),
                Type::F32 | Type::F64 => self.ir.cast(CastOp::Bitcast, word, ty),
                _ => word,
            }
        });
        Ok(scalars.collect())
    }

    /// Whether an integer of one or two words has a value.
    fn equals(&mut self, words: &[Value], value: i128) -> Value {
        words.iter().zip([0, 64]).fold(self.ir.constant(Type::Bool, 1), |all, (&word, shift)| {
            let same = self.ir.compare_with(CompareOp::Eq, word, (value >> shift) as u64);
            self.ir.binary(BinaryOp::And, all, same)
        })
    }

    /// The integer at the start of some bytes. Each source's run goes on until it or the integer ends.
    fn integer_at(&mut self, bytes: &Bytes, ty: Type) -> Value {
        let mut word = self.ir.constant(ty, 0);
        for (at, &byte) in (0..ty.size()).zip(bytes) {
            if let Some((source, index)) = byte.filter(|byte| at == 0 || byte.1 == 0) {
                let run = self.ir.binary_with(BinaryOp::UShr, source, (index * 8).into());
                let run = self.ir.resize(run, ty, false);
                let run = self.ir.binary_with(BinaryOp::Shl, run, (at * 8).into());
                word = self.ir.binary(BinaryOp::Or, word, run);
            }
        }
        word
    }
}

fn integer_of(ty: Type) -> Type {
    match ty {
        Type::Bool => Type::I8,
        Type::F32 => Type::I32,
        Type::F64 => Type::I64,
        _ => ty,
    }
}
