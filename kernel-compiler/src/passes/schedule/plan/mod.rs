//! Decides whether to fuse threads, how many, and what becomes of each instruction.

mod lanes;
mod streams;

use kernel_ir::{
    Base, BinaryOp, CompareOp, Def, Exit, Function, Inst, Label, Op, Ordering, Region, Root,
    Signature, UnaryOp, Value, WhyUnfused,
};

use super::interior::Interior;
use super::linear::{Assumption, NoWrap, Shapes};
use super::position::Place;
use super::sweep::{Premises, Sweep};
use crate::passes::nest::is_cheap;
use crate::passes::queries::{Guard, any_exit_in};
use crate::passes::rewrite::Renaming;
pub(super) use streams::Stream;

/// The least that a hardware thread moves of its widest stream. A power of two, 16 or more.
const BYTES_PER_THREAD: u32 = 16;
/// The widest access that GPUs have.
pub(super) const VECTOR_SIZE: u32 = 16;
/// The narrowest part of a vector.
pub(super) const WORD_SIZE: u32 = 4;
/// The most that a hardware thread moves of one stream.
const MAX_STREAM_BYTES: u32 = 4 * BYTES_PER_THREAD;
/// The most instructions in a kernel that is fused. Past it, arithmetic sets the speed.
const MAX_SIZE: usize = 320;
/// What a division or a root counts for among those.
const DIVISION_SIZE: usize = 8;
/// The most instructions for the general variant, which is seldom run.
const MAX_GENERAL_SIZE: usize = 64;

/// Whether a kernel is short and straight enough that memory is likely to set its speed.
pub(super) fn is_light(entry: &Function) -> bool {
    obstacle(entry).is_none()
}

fn loops(body: &Region) -> usize {
    let mut count = 0;
    body.walk(&mut |inst| count += usize::from(matches!(inst, Inst::Loop { .. })));
    count
}

pub(super) fn is_light_but_for_loops(entry: &Function) -> bool {
    obstacle(entry).is_none_or(|it| it == WhyUnfused::Loop)
}

/// What keeps a kernel from being [light](is_light).
pub(super) fn obstacle(entry: &Function) -> Option<WhyUnfused> {
    let (mut size, mut found) = (0, None);
    entry.body.walk(&mut |inst| {
        size +=
            if matches!(inst, Inst::Let(_)) && !is_cheap(entry, inst) { DIVISION_SIZE } else { 1 };
        found = found.or(match inst {
            // Streams move accesses past anything but faults and other accesses.
            Inst::Sync { .. } | Inst::Image { .. } => Some(WhyUnfused::Ordered),
            Inst::Atomic { ordering, .. } if *ordering != Ordering::Relaxed => {
                Some(WhyUnfused::Ordered)
            }
            // Lanes would each need a slot of their own.
            Inst::Load { from: at, .. } | Inst::Store { to: at, .. }
                if matches!(at.base, Base::Root(Root::Slot(_))) =>
            {
                Some(WhyUnfused::LocalArray)
            }
            _ => None,
        });
    });
    found
        .or((size > MAX_SIZE).then_some(WhyUnfused::Long))
        .or((loops(&entry.body) > 0).then_some(WhyUnfused::Loop))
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

pub(super) struct Fusion {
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

impl Fusion {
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
        Fusion::attempt(signature, f, Shapes::new(place, false))
            .or_else(|| Fusion::attempt(signature, f, Shapes::new(place, divides.then_some(true)?)))
    }

    fn attempt(signature: &Signature, f: &mut Function, shapes: Shapes) -> Option<Self> {
        let original = std::mem::take(&mut f.body);
        let body = Renaming::default().copy_region(f, &original);
        f.body = original;
        let (roles, streams, sweeps, requirements) = Default::default();
        let mut plan = Fusion { lanes: 1, body, roles, streams, sweeps, requirements, shapes };
        let inlined = plan.cast(signature, f)?;
        if plan.breaks_to_any(&inlined) || loops(&plan.body) != plan.sweeps.len() {
            return None;
        }
        plan.drop_sparse_streams(f);
        // Each access to a view tests every axis, and `ptxas` keeps the repeats in a chain of predicates.
        for requirement in std::mem::take(&mut plan.requirements) {
            if !plan.requirements.contains(&requirement) {
                plan.requirements.push(requirement);
            }
        }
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

    /// Whether the code is so short that even the general variant should have it once for each lane.
    pub fn is_tiny(&self) -> bool {
        let mut size = 0;
        self.body.walk(&mut |_| size += 1);
        size <= MAX_GENERAL_SIZE && self.sweeps.is_empty()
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
}
