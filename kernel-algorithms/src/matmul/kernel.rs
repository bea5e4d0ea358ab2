//! The kernels: which block of the result each group takes, and the sum of a split product's parts.

use kernel_runtime::matrix::Chunk;
use kernel_runtime::prelude::*;

use super::epilogue::{Destination, Epilogue, Sink};
use super::operand::{Input, Lines};
use super::panel::{Panel, THREADS};
use super::{lanewise, tiled};

/// Neighbouring groups go down this many rows of blocks before they go across, so that those which run
/// together share more of their factors in the cache.
#[device]
const BAND: u32 = 16;

/// Each group works out a block of `64 * M` by `64 * N`, whose entries have `depth` terms.
///
/// Along z those are split into parts of `terms`. The sink takes each part for a matrix of its batch.
///
/// `is_plain` says that `Destination::is_plain` holds for every block. NVIDIA's Vulkan driver makes a slower loop
/// of products while the code for the other blocks is there.
#[kernel(group = THREADS)]
pub fn multiply<T: Input, E: Epilogue, const M: usize, const N: usize>(
    depth: usize,
    terms: usize,
    lines: [Lines; 2],
    to: Destination,
    epilogue: E,
    a: &[Chunk],
    b: &[Chunk],
    data: &[E::Data],
    narrow: &mut [T],
    wide: &mut [f32],
    #[spec(default = false)] a_by_terms: bool,
    #[spec(default = true)] b_by_terms: bool,
    #[spec(default = true)] is_narrow: bool,
    #[spec(default = false)] is_plain: bool,
) {
    let ([number, batch, part], [_, _, parts]) = (group::index_xyz(), group::count_xyz());
    // The groups on an axis fit a `u32`, which is much quicker to divide.
    let (number, down) = (number as u32, to.rows.div_ceil(64 * M) as u32);
    let banded = (to.columns.div_ceil(64 * N) as u32).saturating_mul(BAND).max(1);
    let (band, within) = (number / banded * BAND, number % banded);
    let height = (down - band).clamp(1, BAND);
    let top = (band + within % height) as usize * 64 * M;
    let left = (within / height) as usize * 64 * N;

    let skipped = part * terms;
    let panel = |chunks, lines: Lines, is_by_terms: bool, first: usize| {
        let start =
            if is_by_terms { skipped * lines.stride } else { skipped * size_of::<T>() / 16 };
        let (chunks, terms) = (lines.of(chunks, batch), terms.min(depth - skipped));
        Panel { chunks, start, stride: lines.stride, is_by_terms, first, terms }
    };
    let (a, b) = (panel(a, lines[0], a_by_terms, top), panel(b, lines[1], b_by_terms, left));
    let sink = Sink { to, batch: batch * parts + part, epilogue, data, narrow, wide, is_narrow };
    if T::has_tiles() | E::__ALWAYS_IN_TILES {
        let is_plain = is_plain | to.is_plain(top + 64 * M, left + 64 * N);
        tiled::multiply::<T, E, M, N>(a, b, sink, is_plain);
    } else {
        lanewise::multiply::<T, E, M, N>(a, b, sink);
    }
}

/// Each thread adds up an entry's parts, in order. `sums` holds those of each product one after another.
#[kernel]
pub fn add_parts<T: Input, E: Epilogue>(
    parts: usize,
    to: Destination,
    epilogue: E,
    sums: &[f32],
    data: &[E::Data],
    narrow: &mut [T],
    wide: &mut [f32],
) {
    let ([column, row, batch], [columns, rows, _]) = (grid::xyz(), grid::size_xyz());
    let first = (batch * parts * rows + row) * columns + column;
    let total = (0..parts).map(|part| sums[first + part * rows * columns]).sum();
    Sink { is_narrow: !narrow.is_empty(), to, batch, epilogue, data, narrow, wide }.put(
        row,
        column,
        [total],
    );
}
