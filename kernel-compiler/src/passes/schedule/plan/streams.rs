//! Gathers a thread's accesses into streams.

use std::collections::BTreeSet;

use kernel_ir::{Address, Base, Function, ParamId, Root, Signature, Type, Value};

use super::{Fusion, MAX_STREAM_BYTES, Requirement, Role, VECTOR_SIZE};
use crate::passes::queries::accessed_type;
use crate::passes::schedule::conditions::Sum;
use crate::passes::schedule::linear::Shape;

/// The most elements between two accesses of one stream.
const MAX_DISTANCE: i64 = 1 << 15;

/// Accesses to one buffer at fixed distances from each other, which advance evenly with x.
///
/// Offsets count bytes from the *anchor*, `index * scale - shift` in the first lane. That is the
/// address most likely to be aligned.
pub(in crate::passes::schedule) struct Stream {
    pub buffer: ParamId,
    /// Where the argument block holds the buffer's address.
    pub argument: u32,
    pub index: Value,
    pub scale: u32,
    pub shift: i64,
    /// Bytes from one lane to the next.
    pub stride: u32,
    /// The bytes around an access that are in bounds if it is: its element, if that is known.
    pub granule: u32,
    /// What its vectors are made of.
    pub word: Type,
    /// The size of its smallest scalar.
    pub unit: u32,
    /// Whether the guard checks its alignment. If not, it is only read, and each load has two forms.
    pub is_aligned: bool,
    /// Its index, taken apart.
    sum: Sum,
}

impl Stream {
    /// The anchor's alignment, and so the size of the stream's widest access.
    pub fn alignment(&self, lanes: u32) -> u32 {
        VECTOR_SIZE.min(1 << (lanes * self.stride).trailing_zeros())
    }

    /// How many positions apart its aligned anchors are.
    pub fn period(&self, lanes: u32) -> u32 {
        self.alignment(lanes) >> self.stride.trailing_zeros()
    }
}

impl Fusion {
    /// The stream that is most seldom aligned, if any has to be. Of several, it is one that is written.
    pub fn lead(&self) -> Option<usize> {
        let rank = |&at: &usize| (self.streams[at].period(self.lanes), self.streams[at].is_aligned);
        (0..self.streams.len()).max_by_key(rank).filter(|at| rank(at).0 > 1)
    }

    pub(super) fn join_stream(
        &mut self,
        signature: &Signature,
        f: &Function,
        at: &Address,
        ty: Type,
        stores: bool,
    ) -> Option<Role> {
        let (Base::Root(Root::Buffer(buffer)), Some(index)) = (at.base, at.index) else {
            return None;
        };
        let Shape::Linear { step: step @ 1.., bias } = self.shapes.get(f, index)? else {
            return None;
        };
        let (scale, sum) = (at.scale, Sum::of(f, index));
        let stride = u32::try_from(step * i64::from(scale)).ok()?;
        if f.ty(index) != Type::I64 || stride > MAX_STREAM_BYTES || !scale.is_multiple_of(ty.size())
        {
            return None;
        }
        let (word, unit) = (if ty.size() == 8 { Type::I64 } else { Type::I32 }, ty.size());
        let known = self.streams.iter().enumerate().find_map(|(at, stream)| {
            let distance = sum.above(&stream.sum).filter(|it| it.abs() <= MAX_DISTANCE)?;
            ((stream.buffer, stream.scale) == (buffer, scale)).then_some((at, distance))
        });
        let (number, distance) = known.unwrap_or((self.streams.len(), 0));
        if known.is_none() {
            let param = signature.param(buffer);
            let (argument, element) = (param.offset, param.layout.size());
            let granule = if scale.is_multiple_of(element) { element } else { 1 };
            let (shift, is_aligned) = (bias * i64::from(scale), false);
            self.streams.push(Stream {
                buffer,
                argument,
                index,
                scale,
                shift,
                stride,
                granule,
                word,
                unit,
                is_aligned,
                sum,
            });
        }
        let stream = &mut self.streams[number];
        (stream.word, stream.unit) = (stream.word.min(word), stream.unit.min(unit));
        stream.is_aligned |= stores;
        if distance != 0 && stream.sum.extension.is_some() {
            self.requirements.push(Requirement::Above { index, stream: stream.index, distance });
        }
        let offset = i64::from(at.offset) + distance * i64::from(scale) + stream.shift;
        Some(Role::Streamed { stream: number, offset })
    }

    /// Gives up on streams that use less than half of the bytes that they pass.
    pub(super) fn drop_sparse_streams(&mut self, f: &Function) {
        let mut used = vec![BTreeSet::new(); self.streams.len()];
        for (role, inst) in self.roles.iter().zip(&self.body.insts) {
            if let Role::Streamed { stream, offset } = *role {
                let stride = i64::from(self.streams[stream].stride);
                let bytes = offset..offset + i64::from(accessed_type(f, inst).size());
                used[stream].extend(bytes.map(|byte| byte.rem_euclid(stride)));
            }
        }
        let mut renumbered = Vec::new();
        for (stream, used) in std::mem::take(&mut self.streams).into_iter().zip(used) {
            let is_dense = 2 * used.len() >= stream.stride as usize;
            renumbered.push(is_dense.then_some(self.streams.len()));
            self.streams.extend(is_dense.then_some(stream));
        }
        for role in &mut self.roles {
            if let Role::Streamed { stream, offset } = *role {
                *role = renumbered[stream]
                    .map_or(Role::PerLane, |stream| Role::Streamed { stream, offset });
            }
        }
    }
}
