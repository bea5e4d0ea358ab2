//! Writes a hardware thread that does the work of several lanes.
//!
//! One guard, before any effect, tests that the streams are aligned and that every lane is inside the
//! grid and passes the checks that need no memory. If so the lanes run in lockstep, an instruction
//! at a time, with vector loads and stores. If not, a loop runs the original code for each.
//!
//! A row may start off a boundary, as part of a buffer does. Every thread's lanes then move up by the
//! row's *skew*, which aligns them, and the row's first thread also takes the positions before its own.

use kernel_ir::{Axis, Base, BinaryOp, Builder, CompareOp, Exit, Inst, Region, Root, Type, Value};

use super::linear::{Assumption, Division, NoWrap};
use super::plan::{Fusion, Lanes, Requirement, Role};
use super::position::{Hardware, Place};
use super::stream::{Streams, anchor, is_aligned};
use crate::passes::queries::{accessed_type, may_fault, visit_all};
use crate::passes::rewrite::{Renaming, and_is, enclose, fallback_label, guard, require};

/// Appends the hardware thread's code, given that of the thread at `place`.
pub(super) fn emit(
    b: &mut Builder,
    hardware: &Hardware,
    place: &Place,
    plan: &Fusion,
    body: Region,
) -> Exit {
    let [y, z] = hardware.enter(b, [Axis::Y, Axis::Z]);
    let within_tile = b.binary_with(BinaryOp::Mul, hardware.thread[0], plan.lanes.into());
    let unskewed = b.binary(BinaryOp::Add, hardware.origin[0], within_tile);
    let zero = b.constant(Type::I64, 0);
    let row = place.at(hardware, [zero, y, z]);
    let mut fuser = Fuser { plan, lanes: Vec::new(), row };
    fuser.compute_row(b);
    let skew = fuser.skew(b);
    let row_suits = fuser.row_suits(b, skew);

    let skew = b.resize(skew, Type::I64, false);
    let first = b.binary(BinaryOp::Add, unskewed, skew);
    let xs: Vec<_> =
        (0..plan.lanes).map(|lane| b.binary_with(BinaryOp::Add, first, lane.into())).collect();
    fuser.lanes = xs.iter().map(|&x| place.at(hardware, [x, y, z])).collect();
    fuser.compute_lanes(b);
    let leads = b.compare_with(CompareOp::Eq, unskewed, 0);
    let own_start = b.select(leads, zero, first);
    let has_only_lanes = b.compare(CompareOp::Eq, own_start, first);
    let inside = b.compare(CompareOp::ULt, xs[xs.len() - 1], hardware.grid_size[0]);
    let is_whole = b.binary(BinaryOp::And, has_only_lanes, inside);
    let lanes_suit = fuser.lanes_suit(b, is_whole);
    let fused = b.binary(BinaryOp::And, row_suits, lanes_suit);
    let scalar = b.region(|b| {
        // If no thread of the row can fuse, they stride through it together, so that those which run
        // at one time still access neighbouring memory.
        let (group, tile) = (hardware.schedule.group[0], hardware.schedule.tile[0]);
        let size = hardware.grid_size[0];
        let earlier = b.binary_with(BinaryOp::UShr, hardware.origin[0], plan.lanes.ilog2().into());
        let rank = b.binary(BinaryOp::Add, earlier, hardware.thread[0]);
        let rounded_up = b.binary_with(BinaryOp::Add, size, u64::from(tile - 1));
        let groups = b.binary_with(BinaryOp::UDiv, rounded_up, tile.into());
        let threads = b.binary_with(BinaryOp::Mul, groups, group.into());
        let own_end = b.binary_with(BinaryOp::Add, first, plan.lanes.into());
        let own_end = b.binary(BinaryOp::UMin, own_end, size);
        let one = b.constant(Type::I64, 1);
        let [start, step, end] = [(own_start, rank), (one, threads), (own_end, size)]
            .map(|(own, shared)| b.select(row_suits, own, shared));

        let (label, x) = (b.function.label(), b.function.bound(Type::I64));
        let iteration = b.region(|b| {
            let more = b.compare(CompareOp::ULt, x, end);
            require(b, more, Exit::Break(label, Vec::new()));
            run_to_return(b, &mut place.at(hardware, [x, y, z]), &body);
            Exit::Continue(label, vec![b.binary(BinaryOp::Add, x, step)])
        });
        let (params, init) = (vec![x], vec![start]);
        b.insts.push(Inst::Loop { label, results: Vec::new(), params, init, body: iteration });
        Exit::Return(Vec::new())
    });
    b.insts.push(guard(fallback_label(b.function), fused, true, scalar));
    fuser.run_in_lockstep(b);
    Exit::Return(Vec::new())
}

/// Appends the code of the lanes from `first` on, with no skew, and gives what each returns. If they
/// cannot run in lockstep, control leaves through `otherwise`.
pub(super) fn in_lockstep(
    b: &mut Builder,
    place: &Place,
    plan: &Fusion,
    [first, y, z]: [Value; 3],
    grid_size: [Value; 3],
    otherwise: Region,
) -> Vec<Vec<Value>> {
    let (zero, no_skew) = (b.constant(Type::I64, 0), b.constant(Type::I32, 0));
    let mut fuser = Fuser { plan, lanes: Vec::new(), row: place.within(grid_size, [zero, y, z]) };
    fuser.compute_row(b);
    let row_suits = fuser.row_suits(b, no_skew);
    let xs: Vec<_> =
        (0..plan.lanes).map(|lane| b.binary_with(BinaryOp::Add, first, lane.into())).collect();
    fuser.lanes = xs.iter().map(|&x| place.within(grid_size, [x, y, z])).collect();
    fuser.compute_lanes(b);
    let inside = b.compare(CompareOp::ULt, xs[xs.len() - 1], grid_size[0]);
    let lanes_suit = fuser.lanes_suit(b, inside);
    let fused = b.binary(BinaryOp::And, row_suits, lanes_suit);
    b.insts.push(guard(fallback_label(b.function), fused, true, otherwise));
    fuser.run_in_lockstep(b)
}

/// Appends a copy of one lane's code, after which control goes on with what that would have returned.
fn run_to_return(b: &mut Builder, lane: &mut Renaming, code: &Region) -> Vec<Value> {
    let (body, types) = (lane.copy_region(b.function, code), b.function.results.clone());
    enclose(b, body, &types)
}

struct Fuser<'a> {
    plan: &'a Fusion,
    /// Each lane's names for the body's values.
    lanes: Vec<Renaming>,
    /// The early values at x = 0. A stream is aligned in every first lane if it is at the skew.
    row: Renaming,
}

impl Fuser<'_> {
    fn compute_row(&mut self, b: &mut Builder) {
        for (role, inst) in self.plan.roles.iter().zip(&self.plan.body.insts) {
            if let Role::Early { .. } = role {
                b.insts.push(self.row.copy(b.function, inst));
            }
        }
    }

    fn compute_lanes(&mut self, b: &mut Builder) {
        for (role, inst) in self.plan.roles.iter().zip(&self.plan.body.insts) {
            let Role::Early { uniform } = *role else { continue };
            let value = inst.results()[0];
            let step = self.plan.shapes.step(b.function, value);
            for at in 0..self.lanes.len() {
                let first = self.lanes[0].get(value);
                let own = match step {
                    _ if uniform => self.row.get(value),
                    Some(0) if at > 0 => first,
                    // Written as a sum, so that ranges can show that the lanes are in order.
                    Some(step) if at > 0 => {
                        b.binary_with(BinaryOp::Add, first, (step * at as i64) as u64)
                    }
                    _ => {
                        b.insts.push(self.lanes[at].copy(b.function, inst));
                        continue;
                    }
                };
                self.lanes[at].set(value, own);
            }
        }
    }

    /// The least x at which the leading stream is aligned, if it ever is. The others are then aligned
    /// too, if their elements have the same indices in their buffers.
    fn skew(&self, b: &mut Builder) -> Value {
        let Some(stream) = self.plan.lead().map(|lead| &self.plan.streams[lead]) else {
            return b.constant(Type::I32, 0);
        };
        // Solves `anchor + skew * stride = 0` modulo the alignment. Modulo 16, an odd number's
        // inverse is its cube.
        let twos = stream.stride.trailing_zeros();
        let inverse = u64::from(stream.stride >> twos).pow(3);
        let start = anchor(b, stream, self.row.get(stream.index));
        let steps = b.binary_with(BinaryOp::UShr, start, twos.into());
        let skew = b.binary_with(BinaryOp::Mul, steps, inverse.wrapping_neg());
        b.binary_with(BinaryOp::And, skew, u64::from(stream.period(self.plan.lanes) - 1))
    }

    /// The part of the guard on which all hardware threads of a row agree.
    fn row_suits(&self, b: &mut Builder, skew: Value) -> Value {
        let mut excess = b.constant(Type::I32, 0);
        for stream in self.plan.streams.iter().filter(|stream| stream.is_aligned) {
            let unskewed = anchor(b, stream, self.row.get(stream.index));
            let skipped = b.binary_with(BinaryOp::Mul, skew, stream.stride.into());
            let anchor = b.binary(BinaryOp::Add, unskewed, skipped);
            let mask = stream.alignment(self.plan.lanes) - 1;
            let low_bits = b.binary_with(BinaryOp::And, anchor, mask.into());
            excess = b.binary(BinaryOp::Or, excess, low_bits);
        }
        let mut all = b.compare_with(CompareOp::Eq, excess, 0);
        for requirement in &self.plan.requirements {
            if let Requirement::Condition { value, truth, lanes: Lanes::Any } = *requirement {
                all = and_is(b, all, self.row.get(value), truth);
            }
        }
        all
    }

    /// `all`, and the part of the guard that depends on x.
    fn lanes_suit(&self, b: &mut Builder, mut all: Value) -> Value {
        let (first, last) = (&self.lanes[0], self.lanes.len() - 1);
        for stream in &self.plan.streams {
            if stream.is_aligned && !self.plan.shapes.spans_row(stream.index) {
                let holds = is_aligned(b, stream, first.get(stream.index), self.plan.lanes);
                all = and_is(b, all, holds, true);
            }
        }
        for requirement in &self.plan.requirements {
            match *requirement {
                Requirement::Condition { value, truth, lanes } => {
                    let tested = match lanes {
                        Lanes::Any => &[],
                        Lanes::First => &self.lanes[..1],
                        Lanes::Last => &self.lanes[last..],
                        Lanes::All => &self.lanes[..],
                    };
                    all =
                        tested.iter().fold(all, |all, lane| and_is(b, all, lane.get(value), truth));
                }
                Requirement::Above { index, stream, distance } => {
                    let expected = b.binary_with(BinaryOp::Add, first.get(stream), distance as u64);
                    let holds = b.compare(CompareOp::Eq, first.get(index), expected);
                    all = and_is(b, all, holds, true);
                }
                Requirement::Assumed(Assumption::SameQuotient(division)) => {
                    let holds = self.has_one_quotient(b, division);
                    all = and_is(b, all, holds, true);
                }
                Requirement::Assumed(Assumption::NoWrap(NoWrap { value, signed })) => {
                    let rises = self.plan.shapes.step(b.function, value) > Some(0);
                    let ends = if rises { [0, last] } else { [last, 0] };
                    let [low, high] = ends.map(|lane| self.lanes[lane].get(value));
                    let op = if signed { CompareOp::SLe } else { CompareOp::ULe };
                    let ordered = b.compare(op, low, high);
                    all = and_is(b, all, ordered, true);
                }
            }
        }
        all
    }

    fn has_one_quotient(&self, b: &mut Builder, division: Division) -> Value {
        let Division { dividend, divisor, signed } = division;
        let (first, last) = (&self.lanes[0], &self.lanes[self.lanes.len() - 1]);
        let (start, divisor) = (first.get(dividend), first.get(divisor));
        let remainder =
            b.binary(if signed { BinaryOp::SRem } else { BinaryOp::URem }, start, divisor);
        let span = b.binary(BinaryOp::Sub, last.get(dividend), start);
        let end = b.binary(BinaryOp::Add, remainder, span);
        let holds = b.compare(CompareOp::ULt, end, divisor);
        if !signed {
            return holds;
        }
        let signs = b.binary(BinaryOp::Or, start, divisor);
        let is_negative = b.compare_with(CompareOp::SLt, signs, 0);
        and_is(b, holds, is_negative, false)
    }

    fn run_in_lockstep(&mut self, b: &mut Builder) -> Vec<Vec<Value>> {
        let (shared, rest) = self.plan.body.insts.split_at(self.plan.roles.len());
        let steps: Vec<_> = self.plan.roles.iter().copied().zip(shared).collect();
        let mut streams = Streams::new(self.plan, &self.lanes[0]);
        for stretch in
            steps.split_inclusive(|&(role, inst)| role == Role::PerLane && may_fault(inst))
        {
            // Nothing stops these accesses from running, so their bytes are in bounds.
            for &(role, inst) in stretch {
                if let Role::Streamed { stream, offset } = role {
                    streams.expect(stream, offset, accessed_type(b.function, inst));
                }
            }
            for &(role, inst) in stretch {
                match role {
                    Role::Early { .. } | Role::Hoisted => {}
                    Role::Streamed { stream, offset } => {
                        streams.access(b, stream, offset, inst, &mut self.lanes)
                    }
                    Role::Swept(sweep) => {
                        order_before(b, &mut streams, inst);
                        self.plan.sweeps[sweep].emit(b, self.plan, inst, &mut self.lanes);
                    }
                    Role::PerLane => {
                        order_before(b, &mut streams, inst);
                        b.insts
                            .extend(self.lanes.iter_mut().map(|lane| lane.copy(b.function, inst)));
                    }
                }
            }
        }
        streams.flush(b, |_| true);
        let rest = Region { insts: rest.to_vec(), exit: self.plan.body.exit.clone() };
        self.lanes.iter_mut().map(|lane| run_to_return(b, lane, &rest)).collect()
    }
}

/// Keeps the streams' accesses so far ahead of an instruction's faults and its own accesses.
fn order_before(b: &mut Builder, streams: &mut Streams, inst: &Inst) {
    if may_fault(inst) {
        streams.flush(b, |_| true);
    }
    visit_all(inst, |inst| {
        if let Inst::Load { from: at, .. } | Inst::Store { to: at, .. } = inst
            && let Base::Root(Root::Buffer(buffer)) = at.base
        {
            streams.flush(b, |stream| stream.buffer == buffer);
            if let Inst::Store { .. } = inst {
                streams.forget(buffer);
            }
        }
    });
}
