//! Decides whether to fuse threads, how many, and what becomes of each instruction.

use std::collections::BTreeSet;

use kernel_ir::{
    Address, Base, BinaryOp, CompareOp, Def, Exit, Function, Inst, Op, Ordering, ParamId, Root,
    Signature, Type, UnaryOp, Value,
};

use super::linear::{NoWrap, Shape, Shapes};
use super::position::Place;
use crate::passes::rewrite::{Guard, any_exit_in};

/// The least that a hardware thread moves of its widest stream. A power of two, 16 or more.
const BYTES_PER_THREAD: u32 = 16;
/// The widest access that GPUs have.
pub(super) const VECTOR_SIZE: u32 = 16;
/// The narrowest part of a vector.
pub(super) const WORD_SIZE: u32 = 4;
/// The most that a hardware thread moves of one stream.
const MAX_STREAM_BYTES: u32 = 4 * BYTES_PER_THREAD;
/// What a hardware thread of a reduction should read, of all its streams.
const REDUCED_BYTES: u32 = 4 * BYTES_PER_THREAD;
/// The most lanes that a reduction is given for that.
const MAX_REDUCED_LANES: u32 = 32;
/// The most lanes if some stores stay scalar, since no cache joins those up again.
const MAX_SCATTERED_LANES: u32 = 4;
/// The most instructions in a kernel that is fused. Past it, arithmetic sets the speed.
const MAX_SIZE: usize = 160;
/// The most instructions in all lanes together.
const MAX_FUSED_SIZE: usize = 1280;

/// Whether a kernel is short and straight enough that memory is likely to set its speed.
pub(super) fn is_light(entry: &Function) -> bool {
    let (mut size, mut is_straight) = (0, true);
    entry.body.walk(&mut |inst| {
        size += 1;
        is_straight &= match inst {
            Inst::Loop { .. } => false,
            // Streams move accesses past anything but faults and other accesses.
            Inst::Sync { .. } | Inst::Image { .. } => false,
            Inst::Atomic { ordering, .. } => *ordering == Ordering::Relaxed,
            // Lanes would each need a slot of their own.
            Inst::Load { from: at, .. } | Inst::Store { to: at, .. } => {
                !matches!(at.base, Base::Root(Root::Slot(_)))
            }
            _ => true,
        };
    });
    is_straight && size <= MAX_SIZE
}

/// Accesses to one buffer at fixed distances from each other, which advance evenly with x.
///
/// Offsets count bytes from the *anchor*, `index * scale - shift` in the first lane. That is the
/// address most likely to be aligned, and the guard checks that it is.
pub(super) struct Stream {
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
}

impl Stream {
    /// The anchor's alignment, and so the size of the stream's widest access.
    pub fn alignment(&self, lanes: u32) -> u32 {
        VECTOR_SIZE.min(1 << (lanes * self.stride).trailing_zeros())
    }
}

/// What the fused path does with an instruction of the outermost region.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Computes it before the guard, once for each lane, or once in all if it is uniform.
    Early { uniform: bool },
    /// Leaves it out: it is a check or guard, and the one guard shows that every lane passes it.
    Hoisted,
    /// Joins it with its neighbours, at this offset of this stream in the first lane.
    Streamed { stream: usize, offset: i64 },
    /// Runs it for each lane in turn.
    PerLane,
}

/// One thing that must hold for a hardware thread to take the fused path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Requirement {
    Condition { value: Value, truth: bool, lanes: Lanes },
    NoWrap(NoWrap),
}

/// The lanes in which a condition must be tested to know it for all.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lanes {
    /// It is uniform.
    Any,
    First,
    Last,
    All,
}

pub(super) struct Plan {
    pub lanes: u32,
    /// One for each instruction up to the first from which only some lanes may go on. Each lane runs
    /// the rest by itself.
    pub roles: Vec<Role>,
    pub streams: Vec<Stream>,
    pub requirements: Vec<Requirement>,
    pub shapes: Shapes,
}

impl Plan {
    /// A plan for a [light](is_light) kernel with flat control flow, if it has a stream.
    pub fn new(signature: &Signature, f: &Function, place: &Place) -> Option<Self> {
        let shapes = Shapes::new(f, place);
        let (roles, streams, requirements) = Default::default();
        let mut plan = Plan { lanes: 1, roles, streams, requirements, shapes };
        for inst in &f.body.insts {
            let role = plan.role(signature, f, inst);
            if role == Role::PerLane && any_exit_in(inst, &mut |e| matches!(e, Exit::Return(_))) {
                break;
            }
            plan.roles.push(role);
        }
        for &assumption in &plan.shapes.assumptions {
            let mut computed = f.body.insts[..plan.roles.len()].iter();
            if computed.any(|inst| *inst == Inst::Let(assumption.value)) {
                plan.requirements.push(Requirement::NoWrap(assumption));
            }
        }
        plan.drop_sparse_streams(f);

        plan.lanes = plan.choose_lanes(f)?;
        Some(plan)
    }

    /// Spreads the cost of a group's reduction over more positions, if the kernel only reads. Wider
    /// runs of stores would each fill just a part of the memory's sectors.
    pub fn add_lanes_to_reduce(&mut self, f: &Function) {
        let (mut size, mut writes) = (f.results.len(), false);
        f.body.walk(&mut |inst| {
            size += 1;
            writes |= matches!(inst, Inst::Store { .. } | Inst::Atomic { .. });
        });
        let bytes: u32 = self.streams.iter().map(|stream| stream.stride).sum();
        while !writes
            && self.lanes * bytes < REDUCED_BYTES
            && self.lanes < MAX_REDUCED_LANES
            && 2 * self.lanes as usize * size <= MAX_FUSED_SIZE
        {
            self.lanes *= 2;
        }
    }

    /// The fewest lanes that fill whole vectors, unless fusing would do more harm than good.
    fn choose_lanes(&self, f: &Function) -> Option<u32> {
        // An access that stays scalar was coalesced, and each further lane spreads it out more.
        let (mut size, mut widest, mut bytes, mut stores) = (0, 0, 0, 0);
        f.body.walk(&mut |inst| {
            size += 1;
            if let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = inst
                && let Some(step) = at.index.and_then(|index| self.shapes.step(f, index))
                && let Ok(stride @ 1..=MAX_STREAM_BYTES) =
                    u32::try_from(step.unsigned_abs() * u64::from(at.scale))
            {
                widest = widest.max(stride);
                bytes += accessed_type(f, inst).size();
                stores += u32::from(matches!(inst, Inst::Store { .. }));
            }
        });
        let (mut streamed_bytes, mut streamed_stores) = (0, 0);
        for (role, inst) in self.roles.iter().zip(&f.body.insts) {
            if let Role::Streamed { .. } = role {
                streamed_bytes += accessed_type(f, inst).size();
                streamed_stores += u32::from(matches!(inst, Inst::Store { .. }));
            }
        }
        if self.streams.is_empty() || 2 * streamed_bytes < bytes {
            return None;
        }
        let is_enough = |&lanes: &u32| {
            let width = lanes * widest;
            let fills = width.is_multiple_of(VECTOR_SIZE) && width >= BYTES_PER_THREAD;
            (fills || (streamed_stores < stores && lanes >= MAX_SCATTERED_LANES))
                && self.streams.iter().all(|stream| stream.alignment(lanes) >= WORD_SIZE)
        };
        let lanes = (0..=BYTES_PER_THREAD.ilog2()).map(|log| 1 << log).find(is_enough)?;
        (lanes * widest <= MAX_STREAM_BYTES && lanes as usize * size <= MAX_FUSED_SIZE)
            .then_some(lanes)
    }

    fn role(&mut self, signature: &Signature, f: &Function, inst: &Inst) -> Role {
        let role = match inst {
            Inst::Let(value) => self
                .shapes
                .get(f, *value)
                .map(|_| Role::Early { uniform: self.shapes.step(f, *value) == Some(0) }),
            Inst::Load { results: values, from: at, .. } | Inst::Store { values, to: at, .. } => {
                self.join_stream(signature, f, at, f.ty(values[0]))
            }
            Inst::Check { condition, .. } => self.hoist(f, *condition, true, true),
            _ => {
                Guard::of(inst).and_then(|guard| self.hoist(f, guard.condition, guard.stays, false))
            }
        };
        role.unwrap_or(Role::PerLane)
    }

    /// Adds a condition to the guard. Unless it is `expected`, its form must show that it changes
    /// rarely along x, or else most hardware threads would miss the fused path.
    fn hoist(&mut self, f: &Function, value: Value, truth: bool, expected: bool) -> Option<Role> {
        self.shapes.get(f, value)?;
        let mut requirements = Vec::new();
        let is_steady = self.require(f, value, truth, &mut requirements);
        (is_steady || expected).then(|| {
            self.requirements.append(&mut requirements);
            Role::Hoisted
        })
    }

    /// Lists what shows an early condition's truth in all lanes. Gives whether it changes rarely.
    fn require(&self, f: &Function, value: Value, truth: bool, out: &mut Vec<Requirement>) -> bool {
        use CompareOp::*;
        let step = |value| self.shapes.step(f, value);
        let (lanes, is_steady) = match (f.def(value), truth) {
            _ if step(value) == Some(0) => (Lanes::Any, true),
            (Def::Op(Op::Unary(UnaryOp::Not, a)), _) => return self.require(f, a, !truth, out),
            (Def::Op(Op::Binary(BinaryOp::And, a, b)), true)
            | (Def::Op(Op::Binary(BinaryOp::Or, a, b)), false) => {
                return self.require(f, a, truth, out) & self.require(f, b, truth, out);
            }
            (Def::Op(Op::Compare(op, a, b)), _) => match (op, step(a), step(b)) {
                (ULt | ULe | SLt | SLe, Some(of_a), Some(of_b)) => {
                    let signed = matches!(op, SLt | SLe);
                    let moving = [a, b].into_iter().filter(|&value| step(value) != Some(0));
                    out.extend(moving.map(|value| Requirement::NoWrap(NoWrap { value, signed })));
                    (if (of_a > of_b) == truth { Lanes::Last } else { Lanes::First }, true)
                }
                (Eq | Ne, Some(_), Some(_)) => (Lanes::All, (op == Ne) == truth),
                _ => (Lanes::All, false),
            },
            _ => (Lanes::All, false),
        };
        out.push(Requirement::Condition { value, truth, lanes });
        is_steady
    }

    fn join_stream(
        &mut self,
        signature: &Signature,
        f: &Function,
        at: &Address,
        ty: Type,
    ) -> Option<Role> {
        let (Base::Root(Root::Buffer(buffer)), Some(mut index)) = (at.base, at.index) else {
            return None;
        };
        let (scale, mut offset) = (at.scale, i64::from(at.offset));
        if f.ty(index) != Type::I64 || scale > MAX_STREAM_BYTES {
            return None;
        }
        if let Def::Op(Op::Binary(BinaryOp::Add, term, constant)) = f.def(index)
            && let Some(Ok(constant)) = f.as_constant(constant).map(|c| i16::try_from(c as i64))
        {
            (index, offset) = (term, offset + i64::from(constant) * i64::from(scale));
        }
        let Shape::Linear { step: step @ 1.., bias } = self.shapes.get(f, index)? else {
            return None;
        };
        let (stride, shift) = (step as u32 * scale, bias * i64::from(scale));
        if stride > MAX_STREAM_BYTES || !scale.is_multiple_of(ty.size()) {
            return None;
        }
        let word = if ty.size() == 8 { Type::I64 } else { Type::I32 };
        let is_same = |s: &Stream| (s.buffer, s.index, s.scale) == (buffer, index, scale);
        let stream = self.streams.iter().position(is_same).unwrap_or_else(|| {
            let param = signature.param(buffer);
            let (argument, element) = (param.offset, param.layout.size());
            let granule = if scale.is_multiple_of(element) { element } else { 1 };
            self.streams.push(Stream {
                buffer,
                argument,
                index,
                scale,
                shift,
                stride,
                granule,
                word,
            });
            self.streams.len() - 1
        });
        self.streams[stream].word = self.streams[stream].word.min(word);
        Some(Role::Streamed { stream, offset: offset + shift })
    }

    /// Gives up on streams that use less than half of the bytes that they pass.
    fn drop_sparse_streams(&mut self, f: &Function) {
        let mut used = vec![BTreeSet::new(); self.streams.len()];
        for (role, inst) in self.roles.iter().zip(&f.body.insts) {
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

/// The type of the scalar that a load or store moves.
pub(super) fn accessed_type(f: &Function, access: &Inst) -> Type {
    match access {
        Inst::Store { values, .. } => f.ty(values[0]),
        _ => f.ty(access.results()[0]),
    }
}
