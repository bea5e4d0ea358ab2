//! Where a view's elements lie.

use std::ops::Range;

/// The element at `at` is the one at `start + at[0] * strides[0] + ..` of a slice. Views count on each position inside the
/// shape leading into their slice, and each method here keeps that so.
#[derive(Clone, Copy)]
pub struct Axes<const D: usize> {
    pub start: usize,
    pub shape: [usize; D],
    pub strides: [usize; D],
}

impl<const D: usize> Axes<D> {
    /// With x fastest and no gaps. They mean something only if they have a [`span`](Self::span).
    pub fn dense(shape: [usize; D]) -> Self {
        let mut strides = [1usize; D];
        for axis in 1..D {
            strides[axis] = strides[axis - 1].wrapping_mul(shape[axis - 1]);
        }
        Axes::new(shape, strides)
    }

    pub fn new(shape: [usize; D], strides: [usize; D]) -> Self {
        const { assert!(D >= 1 && D <= 4, "a view has 1 to 4 axes") };
        Axes { start: 0, shape, strides }
    }

    /// The elements from the first to the last, unless those or the positions are too many to count.
    pub fn span(self) -> Option<usize> {
        if self.is_empty() {
            return Some(0);
        }
        let (mut span, mut count) = (1usize, 1usize);
        for axis in 0..D {
            count = count.checked_mul(self.shape[axis])?;
            span = span.checked_add((self.shape[axis] - 1).checked_mul(self.strides[axis])?)?;
        }
        Some(span)
    }

    #[track_caller]
    pub(super) fn covering(shape: [usize; D], len: usize) -> Self {
        let axes = Axes::dense(shape);
        assert!(axes.span() == Some(len), "the shape {shape:?} does not fit {len} elements");
        axes
    }

    #[track_caller]
    pub(super) fn within(shape: [usize; D], strides: [usize; D], len: usize) -> Self {
        let axes = Axes::new(shape, strides);
        assert!(
            axes.span().is_some_and(|span| span <= len),
            "the shape {shape:?} with strides {strides:?} does not fit {len} elements"
        );
        axes
    }

    pub(super) fn is_empty(self) -> bool {
        let shape = self.shape;
        (shape[0] == 0) | (shape[1 % D] == 0) | (shape[2 % D] == 0) | (shape[3 % D] == 0)
    }

    pub(super) fn count(self) -> usize {
        // Beside an empty axis, the others may be of any length.
        let mut count = 1usize;
        for axis in 0..D {
            count = count.wrapping_mul(self.shape[axis]);
        }
        count
    }

    // The next three are written out, since a loop at each access would take longer to compile.

    pub(super) fn contains(self, at: [usize; D]) -> bool {
        let shape = self.shape;
        (at[0] < shape[0])
            & (D < 2 || at[1 % D] < shape[1 % D])
            & (D < 3 || at[2 % D] < shape[2 % D])
            & (D < 4 || at[3 % D] < shape[3 % D])
    }

    /// The index of a position that is inside.
    pub(super) fn index_of(self, at: [usize; D]) -> usize {
        let strides = self.strides;
        self.start
            + (if D > 3 { at[3 % D] * strides[3 % D] } else { 0 })
            + (if D > 2 { at[2 % D] * strides[2 % D] } else { 0 })
            + (if D > 1 { at[1 % D] * strides[1 % D] } else { 0 })
            + at[0] * strides[0]
    }

    /// The index of any position.
    #[track_caller]
    pub(super) fn checked(self, at: [usize; D]) -> usize {
        let (x, width) = (at[0], self.shape[0]);
        assert!(
            x < width,
            "index out of bounds: the len of axis 0 is {width} but the index is {x}"
        );
        if D > 1 {
            let (y, len) = (at[1 % D], self.shape[1 % D]);
            assert!(
                y < len,
                "index out of bounds: the len of axis 1 is {len} but the index is {y}"
            );
        }
        if D > 2 {
            let (z, len) = (at[2 % D], self.shape[2 % D]);
            assert!(
                z < len,
                "index out of bounds: the len of axis 2 is {len} but the index is {z}"
            );
        }
        if D > 3 {
            let (w, len) = (at[3 % D], self.shape[3 % D]);
            assert!(
                w < len,
                "index out of bounds: the len of axis 3 is {len} but the index is {w}"
            );
        }
        self.index_of(at)
    }

    /// The index of the position that has this number when they are counted with x fastest.
    pub fn nth(self, mut number: usize) -> usize {
        let mut at = [0; D];
        for axis in 1..D {
            at[axis - 1] = number % self.shape[axis - 1];
            number /= self.shape[axis - 1];
        }
        at[D - 1] = number;
        self.index_of(at)
    }

    /// Moves the start along an axis. That can wrap only if there are no elements.
    fn skipping(self, axis: usize, count: usize) -> usize {
        self.start.wrapping_add(count.wrapping_mul(self.strides[axis]))
    }

    #[track_caller]
    pub(super) fn part(mut self, ranges: [Range<usize>; D]) -> Self {
        for (axis, Range { start, end }) in ranges.into_iter().enumerate() {
            let len = self.shape[axis];
            assert!(
                start <= end && end <= len,
                "range {start}..{end} out of bounds: the len of axis {axis} is {len}"
            );
            self.start = self.skipping(axis, start);
            self.shape[axis] = end - start;
        }
        self
    }

    #[track_caller]
    pub(super) fn step_by(mut self, steps: [usize; D]) -> Self {
        for (axis, step) in steps.into_iter().enumerate() {
            assert!(step != 0, "the step of axis {axis} is zero");
            self.shape[axis] = self.shape[axis].div_ceil(step);
            // It can wrap only if at most one position is left.
            self.strides[axis] = self.strides[axis].wrapping_mul(step);
        }
        self
    }

    #[track_caller]
    pub(super) fn permuted(self, order: [usize; D]) -> Self {
        let (mut axes, mut seen) = (self, 0u32);
        for (axis, from) in order.into_iter().enumerate() {
            assert!(from < D && seen & (1 << from) == 0, "{order:?} does not name each axis once");
            seen |= 1 << from;
            axes.shape[axis] = self.shape[from];
            axes.strides[axis] = self.strides[from];
        }
        axes
    }

    pub(super) fn transposed(self) -> Self {
        let mut axes = self;
        for axis in 0..D {
            axes.shape[axis] = self.shape[D - 1 - axis];
            axes.strides[axis] = self.strides[D - 1 - axis];
        }
        axes
    }

    /// `E` is one less than `D`.
    #[track_caller]
    pub(super) fn at<const E: usize>(self, axis: usize, index: usize) -> Axes<E> {
        assert!(axis < D, "there is no axis {axis} among {}", D);
        let len = self.shape[axis];
        assert!(
            index < len,
            "index out of bounds: the len of axis {axis} is {len} but the index is {index}"
        );
        let mut axes = Axes { start: self.skipping(axis, index), shape: [0; E], strides: [0; E] };
        for to in 0..E {
            let from = if to < axis { to } else { to + 1 };
            axes.shape[to] = self.shape[from];
            axes.strides[to] = self.strides[from];
        }
        axes
    }

    #[track_caller]
    pub(super) fn broadcast<const E: usize>(self, shape: [usize; E]) -> Axes<E> {
        const { assert!(E >= D, "a broadcast cannot remove axes") };
        let mut axes = Axes::new(shape, [0; E]);
        for (axis, len) in self.shape.into_iter().enumerate() {
            assert!(
                len == shape[axis] || len == 1,
                "cannot broadcast {:?} to {shape:?}",
                self.shape
            );
            axes.strides[axis] = if len == shape[axis] { self.strides[axis] } else { 0 };
        }
        assert!(axes.span().is_some(), "the shape {shape:?} has too many positions");
        axes.start = self.start;
        axes
    }
}
