//! The CPU device's running sums of floats, which add in the order of [`scan_tiles`](super::scan_tiles) and so have its bits.
//!
//! There, each of a group's threads adds up a *strip* of [`RUNS`] runs. A tree over a tile's strips gives the sum before each,
//! and the [chain](crate::chain)'s tree gives that before each tile. Here a thread takes a whole tile.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, Error};

use self::code::{RUNS, add_up, finish_run, scan_in_tree};
use super::Scanning;
use crate::chain::THREADS;
use crate::operator::{Operator, Sum};

#[device]
mod code {
    use crate::operator::Operator;

    pub const RUNS: usize = 8;

    pub fn add_up<T: Copy, const N: usize>(items: [T; N], op: impl Operator<T>) -> T {
        items[1..].iter().fold(items[0], |total, &item| op.combine(total, item))
    }

    /// An inclusive scan in the order of `group::inclusive_scan`. Each result is also what `group::reduce` makes of the items up
    /// to it, with padding for the rest.
    pub fn scan_in_tree<T: Copy>(items: &mut [T], op: impl Operator<T>) {
        let mut step = 1;
        while step < items.len() {
            for pair in items.chunks_mut(2 * step) {
                if let Some(([.., total], upper)) = pair.split_at_mut_checked(step) {
                    let total = *total;
                    upper.iter_mut().for_each(|item| *item = op.combine(total, *item));
                }
            }
            step *= 2;
        }
    }

    /// A run's results, given the sums before its tile, and before it in the tile.
    pub fn finish_run<T: Copy, const RUN: usize>(
        run: [T; RUN],
        [outer, mut running]: [T; 2],
        inclusive: bool,
        op: impl Operator<T>,
    ) -> [T; RUN] {
        run.map(|item| {
            let before = running;
            running = op.combine(before, item);
            op.combine(outer, if inclusive { running } else { before })
        })
    }
}

/// Finds the sum in its tile up to the end of each whole strip, and the total of each whole tile.
#[kernel]
fn sum_strips<T: Copy, const RUN: usize>(input: &[T], strips: &mut [T], totals: &mut [T])
where
    Sum: Operator<T>,
{
    let tile = grid::index();
    let input = &input.as_chunks::<RUN>().0.as_chunks::<RUNS>().0[tile * THREADS..];
    let strips = &mut strips[tile * THREADS..][..input.len().min(THREADS)];
    let runs = |strip: &[[T; RUN]; RUNS]| strip.map(|run| add_up(run, Sum));
    strips.iter_mut().zip(input).for_each(|(sum, strip)| *sum = add_up(runs(strip), Sum));
    scan_in_tree(strips, Sum);
    if let Some(last) = input.get(THREADS - 1) {
        totals[tile] = runs(last).into_iter().fold(strips[THREADS - 2], |a, b| Sum.combine(a, b));
    }
}

/// Finds the sum before each tile, in one thread. The tree of a block of tiles has the carry of the block before, and then the
/// totals from that block on.
#[kernel]
fn sum_tiles<T: Copy>(totals: &[T], tree: &mut [T], befores: &mut [T])
where
    Sum: Operator<T>,
{
    for first in (0..befores.len()).step_by(THREADS) {
        let (start, end) = (first.saturating_sub(THREADS), befores.len().min(first + THREADS));
        let tree = &mut tree[..end - start];
        tree[0] = if start > 0 { befores[start] } else { Sum.padding() };
        tree[1..].copy_from_slice(&totals[start..end - 1]);
        scan_in_tree(tree, Sum);
        befores[first..end].copy_from_slice(&tree[first - start..]);
    }
}

/// Scans `input` into `output`, or `output` in place if `input` is empty.
#[kernel]
fn finish_tiles<T: Copy, const RUN: usize>(
    inclusive: u32,
    input: &[T],
    output: &mut [T],
    strips: &[T],
    befores: &[T],
) where
    Sum: Operator<T>,
{
    let (tile, size, inclusive) = (grid::index(), THREADS * RUNS * RUN, inclusive != 0);
    let places = tile * size..output.len().min((tile + 1) * size);
    let (input, output) = (input.get(places.clone()), &mut output[places]);
    let (outer, strips, mut running) = (befores[tile], &strips[tile * THREADS..], Sum.padding());
    let (runs, rest) = output.as_chunks_mut::<RUN>();
    for (index, place) in runs.iter_mut().enumerate() {
        let run = input.map_or(*place, |input| input.as_chunks().0[index]);
        *place = finish_run(run, [outer, running], inclusive, Sum);
        running = match index % RUNS == RUNS - 1 {
            true => strips[index / RUNS],
            false => Sum.combine(running, add_up(run, Sum)),
        };
    }
    for (index, place) in (runs.len() * RUN..).zip(rest) {
        let item = input.map_or(*place, |input| input[index]);
        [*place] = finish_run([item], [outer, running], inclusive, Sum);
        running = Sum.combine(running, item);
    }
    if tile == 0 && !inclusive {
        output[0] = Sum.identity();
    }
}

macro_rules! sum {
    ($name:ident, $float:ident, $run:literal) => {
        kernel_runtime::instantiate!(sum_strips<$float, $run>, sum_tiles<$float>, finish_tiles<$float, $run>);

        pub fn $name(scanning: Scanning<'_, $float>) -> Result<(), Error> {
            let Scanning { inclusive, input, mut output } = scanning;
            let (device, tiles) = (&output.device().clone(), output.len().div_ceil(THREADS * RUNS * $run));
            let (mut strips, mut totals) = (device.allocate(tiles * THREADS)?, device.allocate(tiles)?);
            let (mut tree, mut befores) = (device.allocate(2 * THREADS)?, device.allocate(tiles)?);
            sum_strips::<$float, $run>(&input.unwrap_or(output.as_slice()), &mut strips, &mut totals)
                .launch(device, tiles)?;
            sum_tiles::<$float>(&totals, &mut tree, &mut befores).launch(device, 1)?;
            let input = input.unwrap_or(totals.slice(..0));
            finish_tiles::<$float, $run>(inclusive.into(), &input, &mut output, &strips, &befores)
                .launch(device, tiles)
        }
    };
}

sum!(sum_f32, f32, 4);
sum!(sum_f64, f64, 2);
