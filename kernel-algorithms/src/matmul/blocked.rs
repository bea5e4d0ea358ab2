//! The sums of a product on the CPU device, where a thread keeps a block of them in vector registers.
//!
//! Each factor is first copied into strips as wide as a block's side, with each strip's terms one after another.

use std::any::TypeId;

use kernel_runtime::matrix::Chunk;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, bf16, f16};

use super::operand::{Input, Lines, Operand};
use super::plan::Work;

/// A block's sides. With these its sums take twelve of AVX2's sixteen registers.
#[device]
const ROWS: usize = 6;
#[device]
const COLUMNS: usize = 16;

/// Whether the strips are small, or less than twice as large as the factors.
pub(super) fn suits(Work { rows, columns, depth, batch, .. }: Work) -> bool {
    let padded = rows.next_multiple_of(ROWS) + columns.next_multiple_of(COLUMNS);
    padded < 2 * (rows + columns) || padded.saturating_mul(depth).saturating_mul(batch) < 1 << 24
}

/// Gives each product's sums, in rows.
pub(super) fn multiply<T: Input>(
    device: &Device,
    work: Work,
    [a, b]: [&Operand; 2],
) -> Result<Buffer<f32>, Error> {
    let Work { rows, columns, depth, batch, .. } = work;
    let strips = |operand: &Operand, count: usize, width: usize| {
        let (lines, strips) = (operand.lines, count.div_ceil(width));
        let matrices = if lines.step == 0 { 1 } else { batch };
        let mut packed = device.allocate(matrices * strips * depth * width)?;
        let (chunks, is_by_terms) = (&operand.chunks(), operand.is_by_terms);
        let launch = match (size_of::<T>(), TypeId::of::<T>() == TypeId::of::<f16>()) {
            (4, _) => pack::<f32>(count, width, lines, is_by_terms, chunks, &mut packed),
            (_, true) => pack::<f16>(count, width, lines, is_by_terms, chunks, &mut packed),
            (_, false) => pack::<bf16>(count, width, lines, is_by_terms, chunks, &mut packed),
        };
        launch.launch(device, [depth, strips, matrices]).map(|()| packed)
    };
    let steps = [a, b].map(|it| usize::from(it.lines.step != 0));
    let (a, b) = (strips(a, rows, ROWS)?, strips(b, columns, COLUMNS)?);
    let mut sums = device.allocate(batch * rows * columns)?;
    let launch = multiply_blocks([rows, columns, depth], steps, &a, &b, &mut sums);
    launch.launch(device, [rows.div_ceil(ROWS), columns.div_ceil(COLUMNS), batch]).map(|()| sums)
}

/// Each thread copies one term of a strip, with zeros past the `count` rows or columns that the product has.
#[kernel]
fn pack<T: Input>(
    count: usize,
    width: usize,
    lines: Lines,
    is_by_terms: bool,
    chunks: &[Chunk],
    packed: &mut [f32],
) {
    let ([term, strip, batch], [depth, strips, _]) = (grid::xyz(), grid::size_xyz());
    let (elements, stride) =
        (Chunk::view::<T>(lines.of(chunks, batch)), lines.stride * 16 / size_of::<T>());
    let (start, step) = if is_by_terms { (term * stride, 1) } else { (term, stride) };
    let packed = &mut packed[((batch * strips + strip) * depth + term) * width..][..width];
    for (line, value) in (strip * width..).zip(packed) {
        *value = if line < count { elements[start + line * step].widen() } else { 0.0 };
    }
}

kernel_runtime::instantiate!(pack<f32>, pack<f16>, pack<bf16>);

/// A factor's step is zero if one matrix serves for the whole batch, and else one.
#[kernel]
fn multiply_blocks(size: [usize; 3], steps: [usize; 2], a: &[f32], b: &[f32], out: &mut [f32]) {
    let ([down, across, batch], [strips_down, strips_across, _]) = (grid::xyz(), grid::size_xyz());
    let [rows, columns, depth] = size;
    let a = &a.as_chunks::<ROWS>().0[(batch * steps[0] * strips_down + down) * depth..][..depth];
    let b =
        &b.as_chunks::<COLUMNS>().0[(batch * steps[1] * strips_across + across) * depth..][..depth];
    let mut sums = [0.0; ROWS * COLUMNS];
    for (column, row) in a.iter().zip(b) {
        for index in 0..ROWS * COLUMNS {
            loops::unroll();
            sums[index] = fast::mul_add(column[index / COLUMNS], row[index % COLUMNS], sums[index]);
        }
    }

    // The loop is over a copy, which may live in memory.
    let (results, top, left) = (sums, down * ROWS, across * COLUMNS);
    for row in 0..ROWS.min(rows - top) {
        let width = COLUMNS.min(columns - left);
        out[(batch * rows + top + row) * columns + left..][..width]
            .copy_from_slice(&results[row * COLUMNS..][..width]);
    }
}
