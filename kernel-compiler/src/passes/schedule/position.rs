//! Finds a thread's place in the grid from what the hardware and the launch's header say.

use kernel_ir::{
    Axis, BinaryOp, Builder, CompareOp, Def, Exit, Function, ImageOp, Inst, Op, Query, Region,
    Schedule, Type, Value, abi,
};

use crate::passes::rewrite::{Renaming, require};

/// Hardware threads in a group.
const GROUP_SIZE: u32 = 256;
/// Threads along a group's first axis when it has others: a warp, so that its accesses coalesce.
const ROW_SIZE: u32 = 32;
/// CUDA's limit on a group's last axis.
const MAX_DEPTH: u32 = 64;

/// Spreads a group over the axes that the kernel asks about.
pub(super) fn group_shape(entry: &Function) -> [u32; 3] {
    let (mut asked, mut samples) = ([false; 3], false);
    entry.body.walk(&mut |inst| {
        samples |= matches!(inst, Inst::Image { op: ImageOp::Sample(_), .. });
        if let Inst::Let(value) = inst
            && let Def::Op(Op::Query(Query::GridIndex, axis)) = entry.def(*value)
        {
            asked[axis as usize] = true;
        }
    });
    let rows = GROUP_SIZE / ROW_SIZE;
    match asked {
        [_, false, false] => [GROUP_SIZE, 1, 1],
        [false, true, false] => [1, GROUP_SIZE, 1],
        [false, false, true] => [1, 1, GROUP_SIZE.min(MAX_DEPTH)],
        // Images lie in tiles, and a square touches the fewest whichever way it is turned.
        [true, true, false] if samples => [GROUP_SIZE.isqrt(), GROUP_SIZE.isqrt(), 1],
        [true, true, false] => [ROW_SIZE, rows, 1],
        [true, false, true] => [ROW_SIZE, 1, rows],
        [false, true, true] => [1, ROW_SIZE, rows],
        [true, true, true] => [ROW_SIZE, rows / 2, 2],
    }
}

/// The `I64` values that place a hardware thread, by axis.
pub(super) struct Hardware {
    pub schedule: Schedule,
    /// The group's position in the launch.
    pub group: [Value; 3],
    /// The first grid position of the group's tile.
    pub origin: [Value; 3],
    /// The thread's position in its group.
    pub thread: [Value; 3],
    pub grid_size: [Value; 3],
}

impl Hardware {
    pub fn ask(b: &mut Builder, schedule: Schedule) -> Self {
        let group = Axis::ALL.map(|axis| {
            let tile = u64::from(schedule.tile[axis as usize]);
            let first = b.op(Type::I32, Op::Argument(abi::FIRST_GROUP + 4 * axis as u32));
            let group = b.op(Type::I32, Op::Query(Query::DispatchGroup, axis));
            let mut group = b.binary(BinaryOp::Add, first, group);
            if schedule.narrow {
                // This changes no group that exists, and shows that positions fit in 32 bits.
                let groups = abi::NARROW_LIMIT.div_ceil(tile).next_power_of_two();
                group = b.binary_with(BinaryOp::And, group, groups - 1);
            }
            b.resize(group, Type::I64, false)
        });
        let origin = Axis::ALL.map(|axis| {
            let (group, tile) = (group[axis as usize], u64::from(schedule.tile[axis as usize]));
            if tile == 1 { group } else { b.binary_with(BinaryOp::Mul, group, tile) }
        });
        let thread = Axis::ALL.map(|axis| {
            if schedule.group[axis as usize] == 1 {
                return b.constant(Type::I64, 0);
            }
            let thread = b.op(Type::I32, Op::Query(Query::GroupThread, axis));
            b.resize(thread, Type::I64, false)
        });
        let grid_size =
            Axis::ALL.map(|axis| b.op(Type::I64, Op::Argument(abi::GRID_SIZE + 8 * axis as u32)));
        Hardware { schedule, group, origin, thread, grid_size }
    }

    /// The thread's grid position along an axis on which it stands for one.
    pub fn position(&self, b: &mut Builder, axis: Axis) -> Value {
        let (origin, thread) = (self.origin[axis as usize], self.thread[axis as usize]);
        if self.schedule.group[axis as usize] == 1 {
            return origin;
        }
        b.binary(BinaryOp::Add, origin, thread)
    }

    /// Like [`position`](Self::position), and returns if that is past the grid's edge. It is one test,
    /// since a GPU would not start to read one axis's registers until it had branched on another's.
    pub fn enter<const N: usize>(&self, b: &mut Builder, axes: [Axis; N]) -> [Value; N] {
        let position = axes.map(|axis| self.position(b, axis));
        let mut inside = None;
        for (axis, &at) in axes.into_iter().zip(&position) {
            // A tile's first position is always inside.
            if self.schedule.tile[axis as usize] > 1 {
                let along = b.compare(CompareOp::ULt, at, self.grid_size[axis as usize]);
                inside =
                    Some(inside.map_or(along, |others| b.binary(BinaryOp::And, others, along)));
            }
        }
        if let Some(inside) = inside {
            require(b, inside, Exit::Return(Vec::new()));
        }
        position
    }
}

/// Values that stand for a thread's place in the grid, until a schedule says what it is.
pub(super) struct Place {
    pub position: [Value; 3],
    pub grid_size: [Value; 3],
}

impl Place {
    /// Makes a function's questions about the grid, and its faults, refer to a new `Place`.
    pub fn introduce(f: &mut Function) -> Self {
        let [position, grid_size] = [(); 2].map(|()| Axis::ALL.map(|_| f.bound(Type::I64)));
        let place = Place { position, grid_size };
        let (mut body, mut answers) = (std::mem::take(&mut f.body), Renaming::default());
        place.answer(f, &mut body, &mut answers);
        answers.apply(f, &mut body);
        f.body = body;
        place
    }

    /// The renaming that makes the code run as the thread at `position`.
    pub fn at(&self, hardware: &Hardware, position: [Value; 3]) -> Renaming {
        self.within(hardware.grid_size, position)
    }

    /// The same, in a grid of this size.
    pub fn within(&self, grid_size: [Value; 3], position: [Value; 3]) -> Renaming {
        let mut renaming = Renaming::default();
        renaming.set_all(&self.position, &position);
        renaming.set_all(&self.grid_size, &grid_size);
        renaming
    }

    fn answer(&self, f: &Function, region: &mut Region, answers: &mut Renaming) {
        region.insts.retain_mut(|inst| {
            match inst {
                Inst::Let(value) => {
                    let answer = match f.def(*value) {
                        Def::Op(Op::Query(Query::GridIndex, axis)) => self.position[axis as usize],
                        Def::Op(Op::Query(Query::GridSize, axis)) => self.grid_size[axis as usize],
                        _ => return true,
                    };
                    answers.set(*value, answer);
                    return false;
                }
                Inst::Check { fault, .. } | Inst::Report(fault) => {
                    _ = fault.thread.get_or_insert(self.position)
                }
                _ => inst.regions_mut(|inner| self.answer(f, inner, answers)),
            }
            true
        });
        if let Exit::Fault(fault) = &mut region.exit {
            fault.thread.get_or_insert(self.position);
        }
    }
}
