//! Running totals.

mod chunked;
mod ordered;

use std::sync::atomic::AtomicU32;

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, Slice, SliceMut};

use self::code::{Tiles, share};
use crate::arguments::alike;
use crate::bits::{view, view_mut};
use crate::chain::{Author, Chain, Packed, Pass, Post, Relay, THREADS};
use crate::operator::{Extreme, Max, Min, Operator, Sum, for_each_built_in};
use crate::tile::is_for_cpu;
use crate::widen::Widen;

/// An [`Operator`] that the scans have been compiled for, on elements of type `T`.
#[diagnostic::on_unimplemented(
    message = "the scans have not been compiled for `{T}` and `{Self}`",
    note = "write `kernel_algorithms::instantiate!(scan<{T}, {Self}>);`"
)]
pub trait Scan<T: Element>: Copy {
    #[doc(hidden)]
    fn run(self, scanning: Scanning<'_, T>) -> Result<(), Error>;
}

/// The arguments of a scan.
#[derive(Debug)]
pub struct Scanning<'a, T> {
    /// Whether each result takes in its own element.
    pub inclusive: bool,
    /// None to scan the output in place.
    pub input: Option<Slice<'a, T>>,
    /// As long as the input.
    pub output: SliceMut<'a, T>,
}

/// Sets each `output[i]` to `input[..=i]` combined. The two must have one length, and the
/// totals may be [wider](Widen) than the elements.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Sum, inclusive_scan};
///
/// let device = Device::best()?;
/// let mut sums = device.zeros(4)?;
/// inclusive_scan(&device.upload(&[1, 2, 3, 4])?, &mut sums, Sum)?;
/// assert_eq!(sums.to_vec()?, [1, 3, 6, 10]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn inclusive_scan<N: Element, T: Element, Op: Scan<T> + Widen<N, T>>(
    input: &(impl AsSlice<N> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    op: Op,
) -> Result<(), Error> {
    alike("inclusive_scan", ("input", input.as_slice()), ("output", output.as_slice()))?;
    let input = Op::source(input.as_slice()).stage(&mut output.as_slice_mut())?;
    op.run(Scanning { inclusive: true, input, output: output.as_slice_mut() })
}

/// Sets each `output[i]` to `input[..i]` combined, so the first is the identity.
pub fn exclusive_scan<N: Element, T: Element, Op: Scan<T> + Widen<N, T>>(
    input: &(impl AsSlice<N> + ?Sized),
    output: &mut (impl AsSliceMut<T> + ?Sized),
    op: Op,
) -> Result<(), Error> {
    alike("exclusive_scan", ("input", input.as_slice()), ("output", output.as_slice()))?;
    let input = Op::source(input.as_slice()).stage(&mut output.as_slice_mut())?;
    op.run(Scanning { inclusive: false, input, output: output.as_slice_mut() })
}

/// As [`inclusive_scan`], with one buffer for both.
pub fn inclusive_scan_in_place<T: Element>(
    values: &mut (impl AsSliceMut<T> + ?Sized),
    op: impl Scan<T>,
) -> Result<(), Error> {
    op.run(Scanning { inclusive: true, input: None, output: values.as_slice_mut() })
}

/// As [`exclusive_scan`], with one buffer for both.
pub fn exclusive_scan_in_place<T: Element>(
    values: &mut (impl AsSliceMut<T> + ?Sized),
    op: impl Scan<T>,
) -> Result<(), Error> {
    op.run(Scanning { inclusive: false, input: None, output: values.as_slice_mut() })
}

impl<T: Element> Scanning<'_, T> {
    /// Queues the scan. `kernel` passes its arguments on to an instance of [`scan_tiles`].
    pub fn queue<P: Post<T>>(
        mut self,
        author: Author,
        kernel: impl Fn(
            u32,
            Pass,
            &Slice<'_, T>,
            &mut SliceMut<'_, T>,
            &mut Chain<T>,
        ) -> kernel_runtime::GroupLaunch,
    ) -> Result<(), Error> {
        let (device, inclusive) = (self.output.device(), self.inclusive.into());
        let tiles = self.output.len().div_ceil(THREADS * share::<T>());
        let (chain, nothing) = (Chain::new::<P>(device, tiles)?, device.allocate(0)?);
        let input = self.input.unwrap_or(nothing.slice(..));
        chain.run(author, |pass, chain| kernel(inclusive, pass, &input, &mut self.output, chain))
    }
}

/// Scans `input` into `output`, or `output` in place if `input` is empty.
#[kernel(group = THREADS)]
pub fn scan_tiles<T: Copy + 'static, Op: Operator<T>, P: Post<T>>(
    op: Op,
    inclusive: u32,
    pass: Pass,
    input: &[T],
    output: &mut [T],
    words: &[AtomicU32],
    values: &mut [T],
) {
    let (tiles, inclusive) = (output.len().div_ceil(THREADS * share::<T>()), inclusive != 0);
    let relay = Relay::<T, P>::new(pass, tiles, words, values);
    match share::<T>() {
        32 => relay.run(op, Tiles::<T, Op, 4, 8>::new(op, inclusive, input, output)),
        16 => relay.run(op, Tiles::<T, Op, 2, 8>::new(op, inclusive, input, output)),
        4 => relay.run(op, Tiles::<T, Op, 1, 4>::new(op, inclusive, input, output)),
        _ => relay.run(op, Tiles::<T, Op, 1, 1>::new(op, inclusive, input, output)),
    }
}

#[device]
mod code {
    use kernel_runtime::prelude::*;

    use crate::chain::{THREADS, Work, parks};
    use crate::operator::Operator;
    use crate::tile::Tile;

    /// The elements that a thread takes from each tile.
    pub fn share<T>() -> usize {
        match size_of::<T>() {
            ..=4 => 32,
            5..=8 => 16,
            9..=16 => 4,
            _ => 1,
        }
    }

    pub struct Tiles<'a, T, Op, const RUN: usize, const RUNS: usize> {
        op: Op,
        inclusive: bool,
        input: &'a [T],
        output: &'a mut [T],
        /// Each thread has its own elements of this.
        parked: &'a mut [T],
    }

    impl<'a, T: 'static, Op, const RUN: usize, const RUNS: usize> Tiles<'a, T, Op, RUN, RUNS> {
        pub fn new(op: Op, inclusive: bool, input: &'a [T], output: &'a mut [T]) -> Self {
            let parked = group::shared_slice(if parks::<T>() { THREADS * RUN * RUNS } else { 0 });
            Tiles { op, inclusive, input, output, parked }
        }
    }

    impl<T: Copy + 'static, Op: Operator<T>, const RUN: usize, const RUNS: usize> Work<T>
        for Tiles<'_, T, Op, RUN, RUNS>
    {
        type Held = Tile<T, RUN, RUNS>;

        fn start(&self, tile: usize) -> (Self::Held, Option<T>) {
            let (start, padding) = (tile * THREADS * RUN * RUNS, self.op.padding());
            let mut held = match self.input.is_empty() {
                true => Tile::load(self.output, start, padding),
                false => Tile::load(self.input, start, padding),
            };
            let total = held.scan(self.op, self.inclusive);
            (held, total)
        }

        fn park(&mut self, held: &mut Self::Held) {
            if parks::<T>() {
                held.store(self.parked, 0);
            }
        }

        fn finish(&mut self, tile: usize, mut held: Self::Held, before: T) {
            let (op, start) = (self.op, tile * THREADS * RUN * RUNS);
            if parks::<T>() {
                // A run at a time, since the next tile has most of the registers.
                for offset in (0..RUNS).map(|run| run * THREADS * RUN) {
                    let mut run = Tile::<T, RUN, 1>::load(self.parked, offset, before);
                    run.visit(|_, item| *item = op.combine(before, *item));
                    run.store(self.output, start + offset);
                }
            } else {
                held.visit(|_, item| *item = op.combine(before, *item));
                held.store(self.output, start);
            }
            // This thread has just left the padding there.
            if (tile == 0) & !self.inclusive & (group::thread() == 0)
                && let Some(first) = self.output.first_mut()
            {
                *first = op.identity();
            }
        }
    }
}

kernel_runtime::instantiate!(
    scan_tiles<u32, Sum, Packed>,
    scan_tiles<u64, Sum, Packed>,
    scan_tiles<f32, Sum, Packed>,
    scan_tiles<f64, Sum, Packed>,
    scan_tiles<u32, Extreme, Packed>,
    scan_tiles<i32, Extreme, Packed>,
    scan_tiles<u64, Extreme, Packed>,
    scan_tiles<i64, Extreme, Packed>,
    scan_tiles<f32, Extreme, Packed>,
    scan_tiles<f64, Extreme, Packed>,
);

/// Queues a scan of the CPU device's own. Only the order of a sum of floats decides its bits.
macro_rules! on_cpu {
    (Sum, f32, $op:expr, $scanning:expr) => {
        ordered::sum_f32($scanning)
    };
    (Sum, f64, $op:expr, $scanning:expr) => {
        ordered::sum_f64($scanning)
    };
    ($operator:tt, $seen_as:ident, $op:expr, $scanning:expr) => {
        chunked::queue($scanning, |len, writes, input, output, totals| {
            chunked::scan_chunks::<$seen_as, _>($op, len, writes, input, output, totals)
        })
    };
}

macro_rules! built_in {
    ($operator:tt, $element:ty, $op:expr, $seen_as:ident) => {
        impl Scan<$element> for $operator {
            fn run(self, scanning: Scanning<'_, $element>) -> Result<(), Error> {
                let Scanning { inclusive, input, mut output } = scanning;
                let (input, output) = (input.map(view), view_mut(&mut output));
                let scanning = Scanning { inclusive, input, output };
                if is_for_cpu(scanning.output.device()) {
                    return on_cpu!($operator, $seen_as, $op, scanning);
                }
                scanning.queue::<Packed>(
                    Author::ThisCrate,
                    |inclusive, pass, input, output, Chain { words, values, .. }| {
                        let kernel = scan_tiles::<$seen_as, _, Packed>;
                        kernel($op, inclusive, pass, input, output, words, values)
                    },
                )
            }
        }
    };
}

for_each_built_in!(built_in);
