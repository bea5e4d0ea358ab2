//! The CPU device's scan, for operators whose results do not depend on how the elements are grouped.

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error, Launch, Slice, SliceMut};

use super::Scanning;
use crate::operator::{Extreme, Operator, Sum};
use crate::tile::chunk_len;

/// Up to so many elements, a second pass costs more than other cores save.
const MAX_SERIAL: usize = 1 << 18;

/// `kernel` passes its arguments on to an instance of [`scan_chunks`].
pub fn queue<T: Element>(
    Scanning { inclusive, input, mut output }: Scanning<'_, T>,
    kernel: impl Fn(usize, Writes, &Slice<'_, T>, &mut SliceMut<'_, T>, &mut Buffer<T>) -> Launch,
) -> Result<(), Error> {
    let device = &output.device().clone();
    let len = if output.len() <= MAX_SERIAL { MAX_SERIAL } else { chunk_len(output.len()) };
    let (chunks, nothing) = (output.len().div_ceil(len), device.allocate(0)?);
    let (input, mut totals) = (input.unwrap_or(nothing.slice(..)), device.allocate(chunks)?);
    let mut launch = |writes, threads: usize| {
        kernel(len, writes, &input, &mut output, &mut totals).launch(device, threads)
    };
    if chunks > 1 {
        launch(Writes::Total, chunks - 1)?;
    }
    launch(if inclusive { Writes::Inclusive } else { Writes::Exclusive }, chunks)
}

/// Each thread takes a chunk of `len`. It either finds the chunk's total, or scans it after the totals before it.
#[kernel]
pub fn scan_chunks<T: Copy, Op: Operator<T>>(
    op: Op,
    len: usize,
    writes: Writes,
    input: &[T],
    output: &mut [T],
    totals: &mut [T],
) {
    let chunk = grid::index();
    let places = chunk * len..output.len().min((chunk + 1) * len);
    let (input, output) = (input.get(places.clone()), &mut output[places]);
    let total =
        |items: &[T]| items.iter().fold(op.padding(), |total, &item| op.combine(total, item));
    if let Writes::Total = writes {
        // A loop over either of two buffers would not be vectorised.
        totals[chunk] = input.map_or_else(|| total(output), total);
        return;
    }
    let mut running = total(&totals[..chunk]);
    let mut take = |item| {
        let before = running;
        running = op.combine(before, item);
        if let Writes::Inclusive = writes { running } else { before }
    };
    match input {
        Some(input) => output.iter_mut().zip(input).for_each(|(place, &item)| *place = take(item)),
        None => output.iter_mut().for_each(|place| *place = take(*place)),
    }
    if let (0, Writes::Exclusive) = (chunk, writes) {
        output[0] = op.identity();
    }
}

#[device]
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Writes {
    Total,
    Inclusive,
    Exclusive,
}

kernel_runtime::instantiate!(
    scan_chunks<u32, Sum>,
    scan_chunks<u64, Sum>,
    scan_chunks<u32, Extreme>,
    scan_chunks<i32, Extreme>,
    scan_chunks<u64, Extreme>,
    scan_chunks<i64, Extreme>,
    scan_chunks<f32, Extreme>,
    scan_chunks<f64, Extreme>,
);
