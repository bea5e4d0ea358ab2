//! The softmax of each row of a matrix.
//!
//! A team of threads holds a row in its registers, so that memory is read once. Only a row that is
//! too long for a whole group is read twice.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, Slice, SliceMut};
#[cfg(feature = "narrow")]
use kernel_runtime::{bf16, f16};

use crate::arguments::{alike, rows};
use crate::tile::{Tile, tail, tail_mut};

#[device]
const THREADS: usize = 256;

/// A float that [`softmax`] has been compiled for: `f32`, `f64`, or a half, which is computed in `f32`.
pub trait Softmax: Element {
    #[doc(hidden)]
    fn run(input: Slice<'_, Self>, output: SliceMut<'_, Self>, width: usize) -> Result<(), Error>;
}

/// Sets each row of `width` elements in `output` to the exponentials of that row of `input`, over
/// their sum. Negative infinity gives zero. A row that has nothing else, as one that is fully masked,
/// gives NaNs, and so does a row with a NaN or positive infinity.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// let device = Device::best()?;
/// let scores = device.upload(&[900.0f32, 900.0, 3.0, f32::NEG_INFINITY])?;
/// let mut weights = device.zeros(4)?;
/// kernel_algorithms::softmax(&scores, &mut weights, 2)?;
/// assert_eq!(weights.to_vec()?, [0.5, 0.5, 1.0, 0.0]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn softmax<T: Softmax>(
    input: &(impl AsSlice<T> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    width: usize,
) -> Result<(), Error> {
    let input = input.as_slice();
    alike("softmax", ("input", input), ("output", output.as_slice()))?;
    match rows("softmax", input.len(), width)? {
        0 => Ok(()),
        _ => T::run(input, output.as_slice_mut(), width),
    }
}

/// Implements [`Softmax`] with the first shape that holds a row. A shape is the elements in a run,
/// which must divide the width, and the runs that a thread holds.
macro_rules! softmax {
    ($float:ident in $computed:ident: $($run:literal x $runs:literal),*) => {
        kernel_runtime::instantiate!(
            $(softmax_held<$float, $computed, $run, $runs>,)* softmax_streamed<$float, $computed>
        );

        impl Softmax for $float {
            fn run(
                input: Slice<'_, Self>,
                mut output: SliceMut<'_, Self>,
                width: usize,
            ) -> Result<(), Error> {
                let (device, rows) = (input.device(), input.len() / width);
                $(
                    let team = width.div_ceil($run * $runs).next_power_of_two();
                    if width.is_multiple_of($run) && team <= THREADS {
                        let kernel = softmax_held::<$float, $computed, $run, $runs>;
                        return kernel(team.ilog2(), width / $run, &input, &mut output)
                            .launch_groups(device, rows.div_ceil(THREADS / team));
                    }
                )*
                softmax_streamed::<$float, $computed>(width, &input, &mut output).launch_groups(device, rows)
            }
        }
    };
}

softmax!(f32 in f32: 4 x 4, 4 x 8, 1 x 16);
softmax!(f64 in f64: 1 x 16);
#[cfg(feature = "narrow")]
softmax!(f16 in f32: 8 x 4, 1 x 16);
#[cfg(feature = "narrow")]
softmax!(bf16 in f32: 8 x 4, 1 x 16);

/// Between the type that is stored and the one that is computed in.
#[device]
fn convert<A: Float, B: Float>(value: A) -> B {
    if size_of::<A>() == 8 { B::from_f64(value.to_f64()) } else { B::from_f32(value.to_f32()) }
}

/// Each team of `1 << team_bits` threads takes a row of `runs` runs.
#[kernel(group = THREADS)]
fn softmax_held<S: Float, T: Float, const RUN: usize, const RUNS: usize>(
    team_bits: u32,
    runs: usize,
    input: &[S],
    output: &mut [S],
) {
    let (nothing, team) = (T::from_f64(f64::NEG_INFINITY), 1 << team_bits.min(THREADS.ilog2()));
    let (start, member) = ((grid::index() >> team_bits) * runs, group::thread() & (team - 1));
    let source = tail(input.as_chunks::<RUN>().0, start);
    let source = &source[..runs.min(source.len())];
    let mut held = Tile([[nothing; RUN]; RUNS]);
    for (index, run) in held.0.iter_mut().enumerate() {
        loops::unroll();
        if let Some(values) = source.get(index * team + member) {
            *run = values.map(convert);
        }
    }

    let (mut top, mut sum) = (nothing, T::ZERO);
    held.visit(|_, value| top = top.max(*value));
    let top = across_team(top, team, T::max);
    held.visit(|_, value| {
        *value = (*value - top).exp();
        sum += *value;
    });
    let scale = T::ONE / across_team(sum, team, |a, b| a + b);

    let target = tail_mut(output.as_chunks_mut::<RUN>().0, start);
    let len = runs.min(target.len());
    for (index, run) in held.0.iter().enumerate() {
        loops::unroll();
        if let Some(values) = target[..len].get_mut(index * team + member) {
            *values = run.map(|value| convert(value * scale));
        }
    }
}

/// Combines the values of each `team` neighbouring threads, in the same tree at any subgroup size.
#[device]
fn across_team<T: Float>(mut value: T, team: usize, op: impl Fn(T, T) -> T) -> T {
    let (cells, thread) = (group::shared::<[T; THREADS]>(), group::thread());
    for level in 0..THREADS.ilog2() {
        loops::unroll();
        let step = 1 << level;
        if step >= team {
            break;
        }
        if step < subgroup::size() {
            value = op(value, subgroup::shuffle_xor(value, step));
        } else {
            cells[thread] = value;
            group::barrier();
            value = op(value, cells[(thread ^ step) % THREADS]);
            group::barrier();
        }
    }
    value
}

/// Each group takes a row. A thread scales its sum down whenever its greatest value rises.
#[kernel(group = THREADS)]
fn softmax_streamed<S: Float, T: Float>(width: usize, input: &[S], output: &mut [S]) {
    let start = group::index() * width;
    let (source, target) = (&input[start..][..width], &mut output[start..][..width]);
    let (nothing, step) = (T::from_f64(f64::NEG_INFINITY), Tile::<T, 1, 8>::size());
    // While a thread has seen nothing else, this keeps it from taking infinity from infinity.
    let base = |top: T| if top == nothing { T::ZERO } else { top };
    let (mut top, mut sum) = (nothing, T::ZERO);
    for at in (0..width).step_by(step) {
        let (mut tile, before) = (Tile::<S, 1, 8>::load(source, at, S::NEG_INFINITY), top);
        tile.visit(|_, value| top = top.max(convert(*value)));
        let mut added = T::ZERO;
        tile.visit(|_, value| added += (convert::<S, T>(*value) - base(top)).exp());
        sum = sum * (before - base(top)).exp() + added;
    }
    let greatest = group::reduce(top, T::max);
    let scale = T::ONE / group::reduce(sum * (top - greatest).exp(), |a, b| a + b);
    for at in (0..width).step_by(step) {
        let mut tile = Tile::<S, 1, 8>::load(source, at, S::NEG_INFINITY);
        tile.visit(|_, value| *value = convert((convert::<S, T>(*value) - greatest).exp() * scale));
        tile.store(target, at);
    }
}
