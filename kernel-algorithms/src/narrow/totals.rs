//! Widens the input of a reduction or a scan, and rounds totals that are to be halves.

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error, Launch, Slice, SliceMut, bf16, f16};

use super::for_each_half;
use crate::bits::view_mut;
use crate::operator::{BuiltIn, Max, Min, Operator, Sum};
use crate::reduce::{Reduce, reduce_into};
use crate::scan::{Scan, Scanning};
use crate::widen::{Source, Total, Wide, Widen};

/// Each thread combines the elements that are a whole grid apart.
#[kernel]
fn widen<N: Copy, T: Copy + From<N>>(op: BuiltIn, input: &[N], totals: &mut [T])
where
    BuiltIn: Operator<T>,
{
    let mut at = grid::index();
    let mut total = T::from(input[at]);
    while let Some(&item) = input.get(at + grid::size()) {
        total = op.combine(total, T::from(item));
        at += grid::size();
    }
    totals[grid::index()] = total;
}

/// Each line has an operator, the types of a kernel, and the totals that have the same bits as its own.
macro_rules! widenings {
    ($($op:ty: $narrow:ident as $wide:ident for $($total:ident)*;)*) => {
        kernel_runtime::instantiate!($(widen<$narrow, $wide>),*);

        $($(impl<Op> Total<$narrow, $total> for Wide<Op> {}

        impl<Op> Widen<$narrow, $total> for $op {
            fn source(input: Slice<'_, $narrow>) -> Source<'_, $total> {
                Source::Narrow(input.len(), Box::new(move |op, mut totals| {
                    let launch = widen::<$narrow, $wide>(op, &input, &mut view_mut(&mut totals));
                    launch.launch(input.device(), totals.len())
                }))
            }
        })*)*
    };
}

widenings! {
    Op: bool as u32 for u32 i32;
    Op: u8 as u32 for u32 i32;
    Op: u16 as u32 for u32 i32;
    Op: i8 as i32 for i32;
    Op: i16 as i32 for i32;
    Op: bool as u64 for u64 i64 usize isize;
    Op: u8 as u64 for u64 i64 usize isize;
    Op: u16 as u64 for u64 i64 usize isize;
    Op: i8 as i64 for i64 isize;
    Op: i16 as i64 for i64 isize;
    Op: f16 as f32 for f32;
    Op: bf16 as f32 for f32;
    Op: f16 as f64 for f64;
    Op: bf16 as f64 for f64;
    Wide<Op>: u32 as u64 for u64 i64 usize isize;
    Wide<Op>: i32 as i64 for i64 isize;
    Wide<Op>: f32 as f64 for f64;
}

#[kernel(instances(H = [f16, bf16]))]
fn round<H: Float>(totals: &[f32], halves: &mut [H]) {
    halves[grid::index()] = H::from_f32(totals[grid::index()]);
}

/// `f16` or `bf16`.
pub(crate) trait Half: Element {
    fn round(totals: &Buffer<f32>, halves: &mut SliceMut<'_, Self>) -> Launch;
}

/// Has `work` make totals in `f32`, and rounds them into `halves`. If there is no `input`, those are it.
pub(crate) fn through_f32<H: Half>(
    input: Option<Slice<'_, H>>,
    mut halves: SliceMut<'_, H>,
    work: impl FnOnce(Slice<'_, H>, &mut Buffer<f32>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut totals = halves.device().allocate(halves.len())?;
    work(input.unwrap_or(halves.slice(..)), &mut totals)?;
    H::round(&totals, &mut halves).launch(totals.device(), totals.len())
}

impl Half for f16 {
    fn round(totals: &Buffer<f32>, halves: &mut SliceMut<'_, Self>) -> Launch {
        round::<f16>(totals, halves)
    }
}

impl Half for bf16 {
    fn round(totals: &Buffer<f32>, halves: &mut SliceMut<'_, Self>) -> Launch {
        round::<bf16>(totals, halves)
    }
}

macro_rules! half {
    ($op:ident, $half:ty) => {
        impl Reduce<$half> for $op {
            fn run(self, input: Slice<'_, $half>, total: SliceMut<'_, $half>) -> Result<(), Error> {
                through_f32(Some(input), total, |input, total| reduce_into(&input, total, self))
            }
        }

        impl Scan<$half> for $op {
            fn run(self, scanning: Scanning<'_, $half>) -> Result<(), Error> {
                through_f32(scanning.input, scanning.output, |input, totals| {
                    let mut output = totals.slice_mut(..);
                    let input = <Self as Widen<$half, f32>>::source(input).stage(&mut output)?;
                    Scan::run(self, Scanning { inclusive: scanning.inclusive, input, output })
                })
            }
        }
    };
}

for_each_half!(half);
