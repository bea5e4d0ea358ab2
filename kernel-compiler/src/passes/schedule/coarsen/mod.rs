//! Thread coarsening: one hardware thread runs a small rectangle of the grid.
//!
//! The lanes run in lockstep, through loops too. What depends on only one axis is done once for all the lanes
//! along the other, so a naive product loads a row and a column for a whole tile of results.
//!
//! A tile that would cross the grid's edge is moved back inside. The lanes that its neighbour has too
//! do all their work but their stores, so the code has no test of the edge and no slow path.

mod cost;
pub(super) mod group;
pub(super) mod jam;
mod lockstep;
mod slopes;

use kernel_ir::{
    Axis, Base, BinaryOp, Builder, CompareOp, Exit, Function, Inst, Module, Region, Root, Scope,
    Type, Value,
};

use self::cost::Model;
use self::lockstep::Lockstep;
use self::slopes::{Slope, Slopes, Writes};
use super::position::{Hardware, Place};
use super::prove::Proven;
use crate::passes::queries::{may_fault, visit_all};
use crate::passes::rewrite::require;

/// How the threads of a subgroup and their lanes lie in the grid.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// A subgroup's threads along x.
    pub width: u32,
    pub lanes: [u32; 2],
}

impl Tiling {
    pub fn count(self) -> u32 {
        self.lanes[0] * self.lanes[1]
    }

    fn axes(self) -> [bool; 2] {
        self.lanes.map(|lanes| lanes > 1)
    }

    /// How many of the lanes differ in a value.
    fn copies(self, slope: Slope) -> u32 {
        (0..2).filter(|&axis| slope[axis] != 0).map(|axis| self.lanes[axis]).product()
    }

    /// The first lane that has the same value as this one.
    fn source(self, lane: usize, slope: Slope) -> usize {
        let across = self.lanes[0] as usize;
        usize::from(slope[0] != 0) * (lane % across)
            + usize::from(slope[1] != 0) * (lane - lane % across)
    }
}

/// What is known of a thread's code.
pub(super) struct Coarsener {
    slopes: Slopes,
    /// The best tiling with one lane.
    pub plain: Tiling,
    /// A better one, for a launch that has threads to spare.
    pub coarse: Option<Tiling>,
}

impl Coarsener {
    pub fn new(
        module: &Module,
        f: &Function,
        place: &Place,
        has_rows: bool,
        has_open_index: bool,
    ) -> Coarsener {
        let seeds = place.position.into_iter().zip([[1, 0], [0, 1]]);
        let slopes = Slopes::of(module, f, &f.body, Writes::Apart, seeds);
        let can_repeat = can_repeat(module, f, has_open_index);
        let (plain, coarse) = Model { f, slopes: &slopes, has_rows }.choose(|axes| {
            can_repeat
                && slopes.keep_together(&f.body, axes)
                && stay_together(&slopes, &f.body, axes)
        });
        Coarsener { slopes, plain, coarse }
    }

    /// Appends the hardware thread's code, given that of the thread at `place`. The launch must have
    /// a whole tile within the limits.
    pub fn emit(
        &self,
        b: &mut Builder,
        hardware: &Hardware,
        (place, proven): (&Place, &Proven),
        tiling: Tiling,
        body: &Region,
    ) -> Exit {
        let [xs, ys, zs] = Axis::ALL.map(|axis| {
            let bounds = proven.bounds(b, axis, hardware.grid_size[axis as usize]);
            positions(b, hardware, axis, bounds, tiling)
        });
        let (mut lanes, mut owned) = (Vec::new(), Vec::new());
        for (&(y, owns_y), &(x, owns_x)) in ys.iter().flat_map(|y| xs.iter().map(move |x| (y, x))) {
            lanes.push(place.at(hardware, [x, y, zs[0].0]));
            owned.push(b.binary(BinaryOp::And, owns_x, owns_y));
        }
        Lockstep { slopes: &self.slopes, tiling, lanes, owned }.region(b, body)
    }
}

/// The lanes' positions on an axis, each with whether it is theirs to store. A group whose tile lies past the end returns.
fn positions(
    b: &mut Builder,
    hardware: &Hardware,
    axis: Axis,
    [start, end]: [Value; 2],
    tiling: Tiling,
) -> Vec<(Value, Value)> {
    let axis = axis as usize;
    let (group, tile) = (hardware.schedule.group[axis], hardware.schedule.tile[axis]);
    let lanes = tile / group;
    let [origin, thread] =
        [hardware.origin[axis], hardware.thread[axis]].map(|it| b.resize(it, Type::I32, false));
    let reached = b.binary(BinaryOp::UMin, start, end);
    let extent = b.binary(BinaryOp::Sub, end, reached);
    let inside = b.compare(CompareOp::ULt, origin, extent);
    let origin = b.binary(BinaryOp::Add, start, origin);
    require(b, inside, Exit::Return(Vec::new()));
    let last = b.binary_with(BinaryOp::Sub, end, tile.into());
    let moved = if tile == 1 { origin } else { b.binary(BinaryOp::UMin, origin, last) };
    // Threads of one subgroup stay neighbours. Otherwise lanes are, and may then share rows.
    let (spread, gap) = if axis == 1 && tiling.width == 32 { (lanes, 1) } else { (1, group) };
    let within = b.binary_with(BinaryOp::Mul, thread, spread.into());
    let first = b.binary(BinaryOp::Add, moved, within);
    let position = |lane: u32| {
        let position = b.binary_with(BinaryOp::Add, first, (lane * gap).into());
        let is_own = if tile == 1 {
            b.constant(Type::Bool, 1)
        } else {
            b.compare(CompareOp::ULe, origin, position)
        };
        (b.resize(position, Type::I64, false), is_own)
    };
    (0..lanes).map(position).collect()
}

/// Whether running a thread a second time, without its stores, can do no harm. It may then load what
/// the first has changed, so nothing but arithmetic may depend on that.
fn can_repeat(module: &Module, f: &Function, has_open_index: bool) -> bool {
    let (mut is_plain, mut reads_output, mut trusts_data) = (
        !matches!(f.body.exit, Exit::Fault(_)),
        false,
        has_open_index || f.body.insts.iter().any(may_fault),
    );
    f.body.walk(&mut |inst| match inst {
        Inst::Load { from: at, .. } | Inst::Store { to: at, .. } => match at.base {
            Base::Root(Root::Buffer(param)) => {
                let is_load = matches!(inst, Inst::Load { .. });
                reads_output |= is_load && module.signature.param(param).kind.is_writable();
            }
            Base::Root(Root::Table(_)) => {}
            _ => is_plain = false,
        },
        Inst::Call { .. } => trusts_data = true,
        Inst::Atomic { .. } | Inst::Sync { .. } | Inst::Image { .. } | Inst::Report(_) => {
            is_plain = false
        }
        _ => inst.regions(|region| trusts_data |= region.exit == Exit::Unreachable),
    });
    is_plain && !(reads_output && trusts_data)
}

/// Whether lanes go through all loops together, and meet at each of their group's collectives.
fn stay_together(slopes: &Slopes, region: &Region, axes: [bool; 2]) -> bool {
    region.insts.iter().all(|inst| {
        let mut stay = true;
        match inst.label().is_some() && !slopes.is_shared(inst, axes) {
            true => visit_all(inst, |inner| match inner {
                Inst::Sync { op, .. } => stay &= op.scope() != Some(Scope::Group),
                _ => stay &= !matches!(inner, Inst::Loop { .. }),
            }),
            false => inst.regions(|inner| stay &= stay_together(slopes, inner, axes)),
        }
        stay
    })
}
