//! The lanes that a step runs for, and the rows that a batch's lanes fall into.

use std::ops::Range;

use super::mask::{CHUNK, CHUNKS, LANES, Mask};

/// Cuts lanes into rows of one length, of which the first and the last may be partial.
#[derive(Clone, Copy, PartialEq)]
pub struct Rows {
    /// At most [`LANES`].
    pub length: u32,
    /// Lane 0's place in its row.
    phase: u32,
    /// `2^20 / length`, rounded up, which divides exactly by so small a length.
    reciprocal: u32,
}

impl Rows {
    const ONE: Rows = Rows { length: LANES as u32, phase: 0, reciprocal: (1 << 20) / LANES as u32 };

    fn new(length: u64, phase: u64) -> Rows {
        // Longer rows meet at one lane at most, as those of this length do.
        let kept = length.min(LANES as u64);
        let phase = kept.saturating_sub(length - phase) as u32;
        Rows { length: kept as u32, phase, reciprocal: (1u32 << 20).div_ceil(kept as u32) }
    }

    /// The row of a lane.
    #[inline(always)]
    pub fn of(self, lane: u32) -> u32 {
        ((lane + self.phase) * self.reciprocal) >> 20
    }

    /// The first lane of any row but row 0.
    #[inline(always)]
    pub fn start(self, row: u32) -> u32 {
        row * self.length - self.phase
    }
}

/// A set of lanes that is not empty, with what steps need to know of it.
#[derive(Clone, Copy)]
pub struct Running {
    pub mask: Mask,
    /// A bit for each chunk that has one.
    pub chunks: u32,
    pub first: u32,
    pub last: u32,
    /// Whether it has every lane between those two.
    pub is_dense: bool,
    /// They are [`Rows::ONE`] until a value needs others, and then stay until the batch ends.
    pub rows: Rows,
}

impl Running {
    /// The lanes of a batch that is starting.
    pub fn all(lanes: usize) -> Running {
        let (chunks, last) = (u32::MAX >> (32 - lanes.div_ceil(CHUNK)), lanes as u32 - 1);
        Running {
            mask: Mask::below(lanes),
            chunks,
            first: 0,
            last,
            is_dense: true,
            rows: Rows::ONE,
        }
    }

    /// Changes to other lanes, if there are any.
    #[inline]
    pub fn set(&mut self, mask: Mask) -> bool {
        let chunks = mask.occupied();
        if chunks == 0 {
            return false;
        }
        let (low, high) = (chunks.trailing_zeros(), chunks.ilog2());
        let first = low * CHUNK as u32 + mask.0[low as usize % CHUNKS].trailing_zeros();
        let last = high * CHUNK as u32 + (mask.0[high as usize % CHUNKS] | 1).ilog2();
        let is_dense = (mask ^ Mask::of(first as usize..last as usize + 1)).is_empty();
        *self = Running { mask, chunks, first, last, is_dense, rows: self.rows };
        true
    }

    /// The lanes from the first to the last.
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.first as usize..self.last as usize + 1
    }

    /// Makes the rows those of this length in which lane 0 has this place, unless they are others already.
    pub fn adopt(&mut self, length: u64, phase: u64) -> bool {
        let rows = Rows::new(length, phase);
        if self.rows == Rows::ONE {
            self.rows = rows;
        }
        self.rows == rows
    }

    /// Visits each row's number and its part of the [span](Self::span), or the span `as_a_whole`.
    #[inline(always)]
    pub fn each_run(&self, as_a_whole: bool, mut visit: impl FnMut(u32, Range<usize>)) {
        let (mut row, mut start) = (self.rows.of(self.first), self.first);
        let mut end = if as_a_whole { u32::MAX } else { self.rows.start(row + 1) };
        while start <= self.last {
            visit(row, start as usize..end.min(self.last + 1) as usize);
            (row, start, end) = (row + 1, end, end.wrapping_add(self.rows.length));
        }
    }
}
