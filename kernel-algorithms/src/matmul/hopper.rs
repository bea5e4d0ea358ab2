//! The product of halves on Hopper.
//!
//! Each group stays on its multiprocessor and takes one block of 128 by 256 after another. One thread, the
//! *producer*, has the copy engine keep a ring of stages full. Two warpgroups, the *consumers*, each multiply
//! 64 of the block's rows. Groups work in clusters of two, on blocks one above the other, so each fetches half
//! of the second factor for both.

use kernel_runtime::hopper::{self, Half, TensorMap};
use kernel_runtime::matrix::Chunk;
use kernel_runtime::prelude::*;

pub use self::code::Plan;
use self::code::{Ring, consume, produce};
use super::epilogue::{Destination, Epilogue, Sink};
use super::operand::Input;

/// # Safety
///
/// The maps describe `a`, `b` and, if the plan says so, `narrow`, in swizzled tiles of 64 by 64, 64 by 64 and
/// 64 by 16. The launch is of whole clusters along x, and the plan has at least one step.
#[kernel(group = 384, target = sm_90a)]
pub unsafe fn multiply_on_hopper<T: Input + Half, E: Epilogue>(
    a_map: TensorMap,
    b_map: TensorMap,
    c_map: TensorMap,
    plan: Plan,
    to: Destination,
    epilogue: E,
    _a: &[Chunk],
    _b: &[Chunk],
    data: &[E::Data],
    narrow: &mut [T],
    wide: &mut [f32],
    #[spec(default = false)] a_by_terms: bool,
    #[spec(default = true)] b_by_terms: bool,
) {
    hopper::form_clusters::<2>();
    // From a broadcast, the driver can tell that it is the same for the whole subgroup.
    let subgroup = subgroup::broadcast(subgroup::index() as u32, 0);
    let by_terms = [a_by_terms, b_by_terms];
    // SAFETY: each warpgroup takes one branch, the registers add up to the 168 that each thread starts with,
    // and the last barrier keeps this group alive while the other may still signal it.
    unsafe {
        let mut ring = Ring::new();
        hopper::cluster_barrier();
        if subgroup < 8 {
            hopper::grow_registers::<232>();
            let sink =
                Sink { is_narrow: !narrow.is_empty(), to, batch: 0, epilogue, data, narrow, wide };
            consume(&mut ring, plan, by_terms, subgroup, c_map, sink);
        } else {
            hopper::shrink_registers::<40>();
            if group::thread() == 256 {
                produce(&mut ring, plan, by_terms, a_map, b_map);
            }
        }
        hopper::cluster_barrier();
    }
}

#[device]
#[allow(
    clippy::undocumented_unsafe_blocks,
    unsafe_op_in_unsafe_fn,
    reason = "one protocol, which `Ring` states"
)]
mod code {
    use kernel_runtime::hopper::{self, Barrier, Descriptor, Half, Swizzle, TensorMap};
    use kernel_runtime::prelude::*;

    use crate::matmul::epilogue::{Epilogue, Position, Sink};
    use crate::matmul::operand::Input;

    const STAGES: usize = 4;
    /// Clusters go down this many rows before they go across, so that those which run together share more
    /// of their factors in the cache.
    const BAND: u32 = 8;

    /// The work, in squares of 256, each of which one cluster takes.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Plan {
        pub down: u32,
        pub across: u32,
        /// In the whole batch.
        pub squares: u32,
        /// Of 64 terms.
        pub steps: u32,
        /// Whether each factor has a matrix for each of the batch, as opposed to one for all.
        pub is_batched: [bool; 2],
        /// Whether the result has a map, and is written without being read.
        pub has_map: bool,
    }

    /// A group's part of a square.
    #[derive(Clone, Copy)]
    struct Block {
        batch: u32,
        top: u32,
        left: u32,
    }

    impl Plan {
        fn blocks(self) -> impl Iterator<Item = Block> {
            let (cluster, clusters) = (group::index() as u32 / 2, group::count() as u32 / 2);
            let numbers = (cluster..self.squares).step_by(clusters.max(1) as usize);
            numbers.map(move |number| {
                let (each, banded) =
                    ((self.down * self.across).max(1), (BAND * self.across).max(1));
                let (band, within) = (number % each / banded * BAND, number % each % banded);
                let height = (self.down - band).clamp(1, BAND);
                let top = (band + within % height) * 256 + group::index() as u32 % 2 * 128;
                Block { batch: number / each, top, left: within / height * 256 }
            })
        }
    }

    /// 64 by 64 halves, as the copy engine lays them out.
    #[repr(C, align(1024))]
    struct Panel([u32; 2048]);

    const PANEL_BYTES: u32 = 8192;

    /// Two panels of the first factor and four of the second, for the same terms.
    #[repr(C)]
    struct Stage([Panel; 6]);

    /// The stages, and one thread's place in them.
    ///
    /// The producer fills a stage once it is *free*: when each consuming subgroup of both groups has said so,
    /// since it writes to both. A consumer reads it once it is *full*: when all its bytes have arrived.
    pub struct Ring<'a> {
        stages: &'a mut [Stage; STAGES],
        full: &'a [Barrier; STAGES],
        free: &'a [Barrier; STAGES],
        /// The stages that this thread has been through.
        count: u32,
    }

    impl Ring<'_> {
        pub unsafe fn new() -> Self {
            let ring = Ring {
                stages: group::shared(),
                full: group::shared(),
                free: group::shared(),
                count: 0,
            };
            if group::thread() == 0 {
                ring.full.iter().for_each(|barrier| barrier.init(1));
                ring.free.iter().for_each(|barrier| barrier.init(16));
            }
            ring
        }

        /// The next stage, and whether this is an odd lap.
        fn advance(&mut self) -> (usize, bool) {
            self.count = self.count.wrapping_add(1);
            let count = self.count.wrapping_sub(1) as usize;
            (count % STAGES, count / STAGES % 2 == 1)
        }

        /// Says, for the subgroup, that it is done with the stage that it took this many before the latest.
        unsafe fn release(&self, age: u32) {
            if subgroup::lane() < 2 {
                self.free[self.count.wrapping_sub(age + 1) as usize % STAGES]
                    .arrive_in(subgroup::lane() as u32);
            }
        }
    }

    pub unsafe fn produce(
        ring: &mut Ring,
        plan: Plan,
        by_terms: [bool; 2],
        a: TensorMap,
        b: TensorMap,
    ) {
        a.prefetch();
        b.prefetch();
        let half = group::index() % 2 * 2;
        for block in plan.blocks() {
            for step in 0..plan.steps {
                let at = |factor: usize, line: u32| {
                    let (line, term) = (line as i32, step as i32 * 64);
                    let batch = if plan.is_batched[factor] { block.batch as i32 } else { 0 };
                    if by_terms[factor] { [line, term, batch] } else { [term, line, batch] }
                };
                let (stage, is_odd) = ring.advance();
                let (Stage(panels), full) = (&mut ring.stages[stage], &ring.full[stage]);
                ring.free[stage].wait(!is_odd);
                full.arrive_expecting(6 * PANEL_BYTES);
                for panel in 0..2 {
                    a.load(at(0, block.top + 64 * panel as u32), &mut panels[panel], full);
                    let column = block.left + 64 * (half + panel) as u32;
                    b.load_for(0b11, at(1, column), &mut panels[2 + half + panel], full);
                }
            }
        }
    }

    /// Where a subgroup puts 16 rows of 64 sums on their way out: twice over as halves, or once as they are.
    #[repr(C, align(1024))]
    struct Outbox([[[u32; 4]; 128]; 2]);

    pub unsafe fn consume<T: Input + Half, E: Epilogue>(
        ring: &mut Ring,
        plan: Plan,
        by_terms: [bool; 2],
        subgroup: u32,
        c: TensorMap,
        mut sink: Sink<T, E>,
    ) {
        let outbox = &mut group::shared::<[Outbox; 8]>()[subgroup as usize % 8];
        for block in plan.blocks() {
            let mut sums = [0.0; 128];
            for step in 0..plan.steps {
                let (stage, is_odd) = ring.advance();
                let Stage(panels) = &ring.stages[stage];
                ring.full[stage].wait(is_odd);
                hopper::begin_products();
                for quarter in 0..4 {
                    loops::unroll();
                    let factor = |panel: &Panel, by_terms: bool| {
                        let offset = quarter * if by_terms { 2048 } else { 32 };
                        Descriptor::new(panel, [PANEL_BYTES, 1024], Swizzle::Bytes128, by_terms)
                            .offset(offset)
                    };
                    let a = factor(&panels[subgroup as usize / 4 % 2], by_terms[0]);
                    hopper::multiply::<T, 128>(&mut sums, a, factor(&panels[2], by_terms[1]));
                }
                hopper::end_products();
                hopper::wait_for_products::<1, 128>(&mut sums);
                if step > 0 {
                    ring.release(1);
                }
            }
            hopper::wait_for_products::<0, 128>(&mut sums);
            ring.release(0);

            sink.batch = block.batch as usize;
            let top = block.top + 16 * subgroup;
            for quarter in 0..4 {
                let left = block.left + 64 * quarter;
                let is_whole =
                    top as usize + 16 <= sink.to.rows && left as usize + 64 <= sink.to.columns;
                let own: [f32; 32] = core::array::from_fn(|index| sums[index]);
                if plan.has_map & is_whole {
                    send(own, [left, top], &mut outbox.0[quarter as usize % 2], c, &sink);
                } else if (top as usize) < sink.to.rows && (left as usize) < sink.to.columns {
                    put(own, [left, top], outbox, &mut sink);
                }
                for index in 0..96 {
                    loops::unroll();
                    sums[index] = sums[index + 32];
                }
            }
        }
        hopper::wait_for_stores::<0>();
    }

    /// Finishes 16 rows of 64 sums in their registers, and has the copy engine store them.
    unsafe fn send<T: Input + Half, E: Epilogue>(
        mut sums: [f32; 32],
        [left, top]: [u32; 2],
        tile: &mut [[u32; 4]; 128],
        c: TensorMap,
        sink: &Sink<T, E>,
    ) {
        let lane = subgroup::lane();
        target::contain(|| {
            #[allow(clippy::needless_range_loop, reason = "the index gives the place too")]
            for index in 0..32 {
                loops::unroll();
                let row = top as usize + lane / 4 + index / 2 % 2 * 8;
                let column = left as usize + lane % 4 * 2 + (index / 4 * 8 + index % 2);
                let at = Position { batch: sink.batch, row, column };
                sums[index] =
                    sink.epilogue.apply(sink.to.alpha.mul_add(sums[index], 0.0), at, sink.data);
            }
        });
        hopper::wait_for_stores::<1>();
        hopper::subgroup_barrier();
        for part in 0..4 {
            loops::unroll();
            let piece = lane % 16 * 8 + ((2 * part + lane / 16) ^ lane) % 8;
            hopper::store_sums::<T>(
                &mut tile[piece],
                core::array::from_fn(|index| sums[8 * part + index]),
            );
        }
        hopper::publish_writes();
        hopper::subgroup_barrier();
        if lane == 0 {
            c.store([left as i32, top as i32, sink.batch as i32], tile);
        }
    }

    /// Gives 16 rows of 64 sums to the sink, by way of group memory, so that each lane has eight neighbours.
    unsafe fn put<T: Input, E: Epilogue>(
        sums: [f32; 32],
        [left, top]: [u32; 2],
        outbox: &mut Outbox,
        sink: &mut Sink<T, E>,
    ) {
        let (lane, pieces) = (subgroup::lane(), outbox.0.as_flattened_mut());
        let piece = |row: usize, column: usize| (row * 16 + ((column / 4) ^ (row % 8 * 2))) % 256;
        hopper::wait_for_stores::<0>();
        hopper::subgroup_barrier();
        #[allow(clippy::needless_range_loop, reason = "the index gives the place too")]
        for index in 0..32 {
            loops::unroll();
            let (row, column) =
                (lane / 4 + index / 2 % 2 * 8, lane % 4 * 2 + (index / 4 * 8 + index % 2));
            pieces[piece(row, column)][column % 4] = sums[index].to_bits();
        }
        hopper::subgroup_barrier();
        target::contain(|| {
            for pass in 0..4 {
                let (row, column) = (pass * 4 + lane / 8, lane % 8 * 8);
                let eight = core::array::from_fn(|index| {
                    f32::from_bits(pieces[piece(row, column + index / 4 * 4)][index % 4])
                });
                sink.put::<8>(top as usize + row, left as usize + column, eight);
            }
        });
        hopper::subgroup_barrier();
    }
}
