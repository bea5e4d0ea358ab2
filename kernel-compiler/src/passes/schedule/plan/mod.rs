//! Decides whether to fuse threads, how many, and what becomes of each instruction.

use std::collections::BTreeSet;

use kernel_ir::{
    Address, Base, BinaryOp, CompareOp, Def, Exit, Function, Inst, Label, Op, Ordering, ParamId,
    Region, Root, Signature, Type, UnaryOp, Value,
};

use super::conditions::Sum;
use super::interior::Interior;
use super::linear::{Assumption, NoWrap, Shape, Shapes};
use super::position::Place;
use super::sweep::{Premises, Sweep};
use crate::passes::rewrite::{Guard, Renaming, any_exit_in};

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
/// The most elements between two accesses of one stream.
const MAX_DISTANCE: i64 = 1 << 15;
/// The most lanes if some stores stay scalar, since no cache joins those up again.
const MAX_SCATTERED_LANES: u32 = 4;
/// The most instructions in a kernel that is fused. Past it, arithmetic sets the speed.
const MAX_SIZE: usize = 320;
/// The same for the general variant, which is seldom run.
const MAX_GENERAL_SIZE: usize = 64;
/// The most instructions in all lanes together.
const MAX_FUSED_SIZE: usize = 1280;

/// Whether a kernel is short and straight enough that memory is likely to set its speed.
pub(super) fn is_light(entry: &Function) -> bool {
    loops(&entry.body) == 0 && is_light_but_for_loops(entry)
}

fn loops(body: &Region) -> usize {
    let mut count = 0;
    body.walk(&mut |inst| count += usize::from(matches!(inst, Inst::Loop { .. })));
    count
}

pub(super) fn is_light_but_for_loops(entry: &Function) -> bool {
    let (mut size, mut is_straight) = (0, true);
    entry.body.walk(&mut |inst| {
        size += 1;
        is_straight &= match inst {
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
/// address most likely to be aligned.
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

/// What the fused path does with an instruction of the outermost region.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Computes it before the guard, once for each lane, or once in all if it is uniform.
    Early { uniform: bool },
    /// Leaves it out: it is a check or guard, and the one guard shows that every lane passes it.
    Hoisted,
    /// Joins it with its neighbours, at this offset of this stream in the first lane.
    Streamed { stream: usize, offset: i64 },
    /// Runs it for all lanes at once: it is the loop of this sweep.
    Swept(usize),
    /// Runs it for each lane in turn.
    PerLane,
}

/// One thing that must hold for a hardware thread to take the fused path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Requirement {
    Condition {
        value: Value,
        truth: bool,
        lanes: Lanes,
    },
    Assumed(Assumption),
    /// An index is this far above a stream's own, as it is unless one of them has wrapped.
    Above {
        index: Value,
        stream: Value,
        distance: i64,
    },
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
    /// A thread's code as it is in the [interior](super::interior).
    pub body: Region,
    /// One for each instruction up to the first from which only some lanes may go on. Each lane runs
    /// the rest by itself.
    pub roles: Vec<Role>,
    pub streams: Vec<Stream>,
    pub sweeps: Vec<Sweep>,
    pub requirements: Vec<Requirement>,
    pub shapes: Shapes,
}

impl Plan {
    /// A plan for a [light](is_light) kernel with flat control flow, if it has a stream, and any
    /// loops are [sweeps](super::sweep).
    pub fn new(signature: &Signature, f: &mut Function, place: &Place) -> Option<Self> {
        let mut divides = false;
        f.body.walk(&mut |inst| {
            use BinaryOp::{SDiv, SRem, UDiv, URem};
            divides |= matches!(inst, Inst::Let(value)
                if matches!(f.def(*value), Def::Op(Op::Binary(UDiv | URem | SDiv | SRem, ..))));
        });
        // A short row would keep most threads off the fused path, so this is the last resort.
        Plan::attempt(signature, f, Shapes::new(place, false))
            .or_else(|| Plan::attempt(signature, f, Shapes::new(place, divides.then_some(true)?)))
    }

    fn attempt(signature: &Signature, f: &mut Function, shapes: Shapes) -> Option<Self> {
        let original = std::mem::take(&mut f.body);
        let body = Renaming::default().copy_region(f, &original);
        f.body = original;
        let (roles, streams, sweeps, requirements) = Default::default();
        let mut plan = Plan { lanes: 1, body, roles, streams, sweeps, requirements, shapes };
        let inlined = plan.cast(signature, f)?;
        if plan.breaks_to_any(&inlined) || loops(&plan.body) != plan.sweeps.len() {
            return None;
        }
        plan.drop_sparse_streams(f);
        plan.lanes = plan.choose_lanes(f)?;
        if let Some(lead) = plan.lead() {
            plan.streams[lead].is_aligned = true;
        }
        Some(plan)
    }

    /// Gives the instructions their roles, and replaces those whose outcome can be guessed. Gives the
    /// labels of the branches that are gone.
    fn cast(&mut self, signature: &Signature, f: &mut Function) -> Option<Vec<Label>> {
        let mut inlined = Vec::new();
        let interior = Interior::new(f, &self.body);
        let mut pending = std::mem::take(&mut self.body.insts);
        pending.reverse();
        let (mut guessed, mut is_shared) = (Renaming::default(), true);
        while let Some(mut inst) = pending.pop() {
            guessed.apply_to(f, &mut inst);
            if is_shared && let Some(guess) = interior.guess(f, &self.shapes, &inst) {
                if guess.is_new {
                    self.append(signature, f, Inst::Let(guess.condition));
                }
                self.hoist(f, guess.condition, guess.truth, true)
                    .expect("a guess is about early values");
                inlined.extend(inst.label());
                pending.extend(guess.insts.into_iter().rev());
                guessed.forward(inst.results(), &guess.results);
            } else if is_shared && let Inst::Loop { .. } = inst {
                let (sweep, Premises { insts, conditions }) =
                    Sweep::new(signature, f, &mut self.shapes, &interior, &mut inst)?;
                for early in insts {
                    self.append(signature, f, early);
                }
                for (condition, truth) in conditions {
                    self.hoist(f, condition, truth, true)?;
                }
                self.roles.push(Role::Swept(self.sweeps.len()));
                self.sweeps.push(sweep);
                self.body.insts.push(inst);
            } else if is_shared {
                is_shared = self.append(signature, f, inst);
            } else {
                self.shapes.note(f, &inst);
                self.body.insts.push(inst);
            }
        }
        self.body.exit.operands_mut(|value| *value = guessed.get(*value));
        Some(inlined)
    }

    /// Whether the fused path would keep a break to one of these.
    fn breaks_to_any(&self, labels: &[Label]) -> bool {
        let mut is_one =
            |exit: &Exit| matches!(exit, Exit::Break(label, _) if labels.contains(label));
        let insts = self.body.insts.iter().enumerate();
        let mut kept = insts.filter(|(at, _)| self.roles.get(*at) != Some(&Role::Hoisted));
        !labels.is_empty() && kept.any(|(_, inst)| any_exit_in(inst, &mut is_one))
    }

    /// Gives whether all lanes go on after the instruction.
    fn append(&mut self, signature: &Signature, f: &Function, inst: Inst) -> bool {
        self.shapes.note(f, &inst);
        self.requirements.extend(self.shapes.assumptions.drain(..).map(Requirement::Assumed));
        let role = self.role(signature, f, &inst);
        let parts =
            role == Role::PerLane && any_exit_in(&inst, &mut |e| matches!(e, Exit::Return(_)));
        self.roles.extend((!parts).then_some(role));
        self.body.insts.push(inst);
        !parts
    }

    /// The stream that is most seldom aligned, if any has to be. Of several, it is one that is written.
    pub fn lead(&self) -> Option<usize> {
        let rank = |&at: &usize| (self.streams[at].period(self.lanes), self.streams[at].is_aligned);
        (0..self.streams.len()).max_by_key(rank).filter(|at| rank(at).0 > 1)
    }

    /// Whether the code is so short that even the general variant should have it once for each lane.
    pub fn is_tiny(&self) -> bool {
        let mut size = 0;
        self.body.walk(&mut |_| size += 1);
        size <= MAX_GENERAL_SIZE && self.sweeps.is_empty()
    }

    /// Spreads the cost of a group's reduction over more positions, if the kernel only reads. Wider
    /// runs of stores would each fill just a part of the memory's sectors.
    pub fn add_lanes_to_reduce(&mut self, f: &Function) {
        let (mut size, mut writes) = (f.results.len(), false);
        self.body.walk(&mut |inst| {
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
        self.body.walk(&mut |inst| {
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
        let windows = self.sweeps.iter().flat_map(|sweep| &sweep.windows);
        let (mut streamed_bytes, mut streamed_stores) = (windows.map(|it| it.size).sum::<u32>(), 0);
        for (role, inst) in self.roles.iter().zip(&self.body.insts) {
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
            Inst::Let(value) => self.shapes.get(f, *value).map(|_| Role::Early {
                uniform: self.shapes.step(f, *value) == Some(0) && self.shapes.spans_row(*value),
            }),
            Inst::Load { results: values, from: at, .. } | Inst::Store { values, to: at, .. } => {
                self.join_stream(
                    signature,
                    f,
                    at,
                    f.ty(values[0]),
                    matches!(inst, Inst::Store { .. }),
                )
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
            _ if step(value) == Some(0) && self.shapes.spans_row(value) => (Lanes::Any, true),
            _ if step(value) == Some(0) => (Lanes::First, true),
            (Def::Op(Op::Unary(UnaryOp::Not, a)), _) => return self.require(f, a, !truth, out),
            (Def::Op(Op::Binary(BinaryOp::And, a, b)), true)
            | (Def::Op(Op::Binary(BinaryOp::Or, a, b)), false) => {
                return self.require(f, a, truth, out) & self.require(f, b, truth, out);
            }
            (Def::Op(Op::Compare(op, a, b)), _) => match (op, step(a), step(b)) {
                (ULt | ULe | SLt | SLe, Some(of_a), Some(of_b)) => {
                    let signed = matches!(op, SLt | SLe);
                    let moving = [a, b].into_iter().filter(|&value| step(value) != Some(0));
                    out.extend(moving.map(|value| {
                        Requirement::Assumed(Assumption::NoWrap(NoWrap { value, signed }))
                    }));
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
    fn drop_sparse_streams(&mut self, f: &Function) {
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

/// The type of the scalar that a load or store moves.
pub(super) fn accessed_type(f: &Function, access: &Inst) -> Type {
    match access {
        Inst::Store { values, .. } => f.ty(values[0]),
        _ => f.ty(access.results()[0]),
    }
}
