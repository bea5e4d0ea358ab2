//! Chooses a group's shape and each thread's lanes, by an estimate of a multiprocessor's time.
//!
//! Time is counted in the slots in which instructions issue. A multiprocessor has four for each cache
//! line that it can look up.

use kernel_ir::{BinaryOp, Def, Function, Inst, Op, Region, UnaryOp};

use super::Tiling;
use super::slopes::{Slope, Slopes};
use crate::passes::queries::{accessed_type, buffer_address, visit_all};

const SUBGROUP: u32 = 32;
/// The bytes of a cache line, and its cost.
const LINE: (u32, f32) = (128, 4.0);
/// The bytes that memory moves at a time, and the cost of loading and of storing so many.
const SECTOR: (u32, [f32; 2]) = (32, [2.0, 8.0]);
/// What starting a thread costs, with the wait for its first loads.
const THREAD_COST: f32 = 60.0;
/// The iterations that a loop is taken to have.
const TRIP_COUNT: f32 = 32.0;
/// What twice the lanes must gain to be worth their registers, and the threads that they need.
const DOUBLING_GAIN: f32 = 1.12;
/// The most values that lanes may carry round a loop, or load outside one.
pub(super) const MAX_REGISTERS: u32 = 48;
/// The most instructions in all lanes together.
const MAX_SIZE: u32 = 1500;

/// A subgroup's threads along x, best first where costs are equal.
const WIDTHS: [u32; 3] = [32, 16, 8];
const LANES: [[u32; 2]; 10] =
    [[1, 2], [2, 1], [1, 4], [2, 2], [4, 1], [1, 8], [2, 4], [4, 2], [2, 8], [4, 4]];

pub(super) struct Model<'a> {
    pub f: &'a Function,
    pub slopes: &'a Slopes,
    pub has_rows: bool,
}

/// For one hardware thread.
#[derive(Default)]
struct Tally {
    issue: f32,
    memory: f32,
    size: u32,
    carried: u32,
    loaded: u32,
    /// Whether inner loops load what only one lane uses. They are likely to do so again, and the lanes of all
    /// threads would not fit the cache.
    rereads: bool,
}

impl Model<'_> {
    /// The best tiling with one lane, and a better one with more if `admits` any such.
    pub fn choose(&self, admits: impl Fn([bool; 2]) -> bool) -> (Tiling, Option<Tiling>) {
        let widths = if self.has_rows { &WIDTHS[..] } else { &WIDTHS[..1] };
        let best = |lanes: &mut dyn Iterator<Item = [u32; 2]>| {
            let tilings =
                lanes.flat_map(|lanes| widths.iter().map(move |&width| Tiling { width, lanes }));
            tilings.filter_map(|it| Some((self.cost(it)?, it))).min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let (cost, plain) = best(&mut [[1, 1]].into_iter()).expect("one lane is always possible");
        let suits =
            |lanes: &[u32; 2]| (self.has_rows || lanes[1] == 1) && admits(lanes.map(|it| it > 1));
        let coarse = best(&mut LANES.into_iter().filter(suits));
        (plain, coarse.filter(|it| it.0 < cost).map(|it| it.1))
    }

    /// For each position of the grid, or `None` if the lanes are too many.
    fn cost(&self, tiling: Tiling) -> Option<f32> {
        let (mut tally, lanes) = (Tally::default(), tiling.count());
        self.add(&self.f.body, tiling, 1.0, &mut tally);
        let Tally { issue, memory, size, carried, loaded, rereads } = tally;
        let time = issue.max(memory) + issue.min(memory) / 4.0 + THREAD_COST;
        let fits =
            lanes == 1 || (size <= MAX_SIZE && carried.max(loaded) <= MAX_REGISTERS && !rereads);
        fits.then(|| time / lanes as f32 * DOUBLING_GAIN.powi(lanes.ilog2() as i32))
    }

    /// `runs` is how often the region runs.
    fn add(&self, region: &Region, tiling: Tiling, runs: f32, tally: &mut Tally) {
        for inst in &region.insts {
            if inst.label().is_some() && !self.slopes.is_shared(inst, tiling.axes()) {
                visit_all(inst, |inner| self.add_one(inner, tiling, tiling.count(), runs, tally));
            } else if let Inst::Loop { params, body, .. } = inst {
                let carried = params.iter().map(|&param| tiling.copies(self.slopes.get(param)));
                tally.carried = tally.carried.max(carried.sum());
                self.add(body, tiling, runs * TRIP_COUNT, tally);
            } else if inst.label().is_some() {
                inst.regions(|inner| self.add(inner, tiling, runs, tally));
            } else {
                let copies = inst
                    .results()
                    .first()
                    .map_or(tiling.count(), |&it| tiling.copies(self.slopes.get(it)));
                self.add_one(inst, tiling, copies, runs, tally);
            }
        }
    }

    fn add_one(&self, inst: &Inst, tiling: Tiling, copies: u32, runs: f32, tally: &mut Tally) {
        let times = copies as f32 * runs;
        tally.size += copies;
        tally.issue += self.issues(inst, tiling, copies) * runs;
        let Some(at) = buffer_address(inst) else { return };
        let (slope, size) = (self.slopes.steepest(at.index), accessed_type(self.f, inst).size());
        let pieces =
            |bytes| pieces(slope.map(|it| it.saturating_mul(at.scale)), tiling.width, bytes);
        // Neighbouring fields of an element are moved together.
        let share = (size as f32 / at.scale.clamp(1, 16) as f32).min(1.0);
        let stores = matches!(inst, Inst::Store { .. });
        tally.memory += times * share * pieces(LINE.0) * LINE.1;
        // What a loop loads is likely to be in the cache.
        if stores || runs == 1.0 {
            tally.memory += times * share * pieces(SECTOR.0) * SECTOR.1[usize::from(stores)];
        }
        tally.rereads |= !self.has_rows && runs > TRIP_COUNT && slope != [0; 2];
        tally.loaded += if runs == 1.0 && !stores { copies } else { 0 };
    }

    /// The cost of issuing all the copies of an instruction.
    fn issues(&self, inst: &Inst, tiling: Tiling, mut copies: u32) -> f32 {
        use BinaryOp::{Add, FDiv, SDiv, SRem, UDiv, URem};
        let Inst::Let(value) = *inst else { return copies as f32 };
        let each = match self.f.def(value) {
            Def::Op(Op::Binary(UDiv | URem | SDiv | SRem, ..)) => 16.0,
            Def::Op(Op::Binary(FDiv, ..) | Op::Unary(UnaryOp::Sqrt | UnaryOp::Reciprocal, _)) => {
                8.0
            }
            // Most of these end in an address's offset, or leave their loop.
            Def::Op(Op::Binary(Add, ..) | Op::Cast(..)) if self.f.ty(value).is_int() => {
                // What follows x alone is a constant apart in neighbouring lanes.
                if self.slopes.get(value) == [1, 0] {
                    copies /= tiling.lanes[0];
                }
                0.25
            }
            _ => 1.0,
        };
        each * copies as f32
    }
}

/// The pieces of memory that a subgroup touches, given the bytes between neighbouring threads.
fn pieces(strides: Slope, width: u32, bytes: u32) -> f32 {
    let along = |threads: u32, stride: u32| (threads * stride.min(bytes)).div_ceil(bytes).max(1);
    (along(width, strides[0]) * along(SUBGROUP / width, strides[1])) as f32
}
