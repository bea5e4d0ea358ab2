//! Views for reading.

use std::ops::{Index, Range};

use super::Axes;
use super::data::ViewData;

/// Elements along `D` axes, 1 to 4, with x first as in a grid. It is to a shape what `&[T]` is to a length.
///
/// `buffer.view(shape)` makes one for a kernel, which indexes it with `[x, y]`. Each axis is checked. A kernel or the host
/// can also make one of a slice.
///
/// ```
/// # use kernel_core::view::View;
/// let matrix = View::new(&[1, 2, 3, 4, 5, 6], [3, 2]);
/// assert_eq!(matrix[[0, 1]], 4);
/// assert_eq!(matrix.get([3, 0]), None);
/// assert_eq!(matrix.transposed().row(2).iter().sum::<i32>(), 9);
/// ```
///
/// The host may cut and turn a view of a buffer, but panics if it asks for an element of one.
pub struct View<'a, T, const D: usize> {
    pub(super) data: ViewData<'a, T>,
    pub(super) axes: Axes<D>,
}

impl<T, const D: usize> Clone for View<'_, T, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const D: usize> Copy for View<'_, T, D> {}

impl<'a, T, const D: usize> View<'a, T, D> {
    /// All of a slice, with x fastest.
    ///
    /// # Panics
    ///
    /// Unless the shape has as many positions as the slice has elements.
    #[track_caller]
    pub fn new(elements: &'a [T], shape: [usize; D]) -> Self {
        View { axes: Axes::covering(shape, elements.len()), data: ViewData::of(elements) }
    }

    /// Some of a slice, from its first element on, with `strides[axis]` elements from one position to the next.
    ///
    /// # Panics
    ///
    /// If a position would be past the slice's end.
    #[track_caller]
    pub fn strided(elements: &'a [T], shape: [usize; D], strides: [usize; D]) -> Self {
        View { axes: Axes::within(shape, strides, elements.len()), data: ViewData::of(elements) }
    }

    /// The element at a position, if that is inside on each axis.
    #[track_caller]
    pub fn get(&self, at: [usize; D]) -> Option<&'a T> {
        if self.axes.contains(at) { Some(self.data.element(self.axes.index_of(at))) } else { None }
    }

    /// The elements, with x fastest.
    pub fn iter(
        &self,
    ) -> impl DoubleEndedIterator<Item = &'a T> + ExactSizeIterator + Clone + use<'a, T, D> {
        let view = *self;
        (0..view.len()).map(move |number| view.data.element(view.axes.nth(number)))
    }

    /// The length of each axis, x first.
    pub fn shape(&self) -> [usize; D] {
        self.axes.shape
    }

    /// The elements from one position to the next along each axis.
    pub fn strides(&self) -> [usize; D] {
        self.axes.strides
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.axes.count()
    }

    /// Whether any axis is empty.
    pub fn is_empty(&self) -> bool {
        self.axes.is_empty()
    }

    /// The positions within a range on each axis.
    ///
    /// # Panics
    ///
    /// If a range is reversed, or ends past its axis.
    #[must_use]
    #[track_caller]
    pub fn part(self, ranges: [Range<usize>; D]) -> Self {
        View { data: self.data, axes: self.axes.part(ranges) }
    }

    /// Every `steps[axis]`th position on each axis, from the first.
    ///
    /// # Panics
    ///
    /// If a step is zero.
    #[must_use]
    #[track_caller]
    pub fn step_by(self, steps: [usize; D]) -> Self {
        View { data: self.data, axes: self.axes.step_by(steps) }
    }

    /// The same elements with the axes in reverse order.
    #[must_use]
    pub fn transposed(self) -> Self {
        View { data: self.data, axes: self.axes.transposed() }
    }

    /// The same elements, with axis `order[n]` as axis `n`.
    ///
    /// # Panics
    ///
    /// Unless `order` names each axis once.
    #[must_use]
    #[track_caller]
    pub fn permuted(self, order: [usize; D]) -> Self {
        View { data: self.data, axes: self.axes.permuted(order) }
    }

    /// The same elements, repeated along each axis of length 1 and along new axes after the last.
    ///
    /// # Panics
    ///
    /// If `shape` gives another length to any other axis.
    #[track_caller]
    pub fn broadcast<const E: usize>(self, shape: [usize; E]) -> View<'a, T, E> {
        View { data: self.data, axes: self.axes.broadcast(shape) }
    }
}

impl<'a, T> View<'a, T, 2> {
    /// The positions that have `index` on `axis`, without that axis. It panics if there are none.
    #[track_caller]
    pub fn at(self, axis: usize, index: usize) -> View<'a, T, 1> {
        View { data: self.data, axes: self.axes.at(axis, index) }
    }

    /// `at(1, y)`.
    #[track_caller]
    pub fn row(self, y: usize) -> View<'a, T, 1> {
        self.at(1, y)
    }

    /// `at(0, x)`.
    #[track_caller]
    pub fn column(self, x: usize) -> View<'a, T, 1> {
        self.at(0, x)
    }
}

impl<'a, T> View<'a, T, 3> {
    /// The positions that have `index` on `axis`, without that axis. It panics if there are none.
    #[track_caller]
    pub fn at(self, axis: usize, index: usize) -> View<'a, T, 2> {
        View { data: self.data, axes: self.axes.at(axis, index) }
    }
}

impl<'a, T> View<'a, T, 4> {
    /// The positions that have `index` on `axis`, without that axis. It panics if there are none.
    #[track_caller]
    pub fn at(self, axis: usize, index: usize) -> View<'a, T, 3> {
        View { data: self.data, axes: self.axes.at(axis, index) }
    }
}

impl<T, const D: usize> Index<[usize; D]> for View<'_, T, D> {
    type Output = T;

    #[track_caller]
    fn index(&self, at: [usize; D]) -> &T {
        self.data.element(self.axes.checked(at))
    }
}

impl<T> Index<usize> for View<'_, T, 1> {
    type Output = T;

    #[track_caller]
    fn index(&self, x: usize) -> &T {
        self.data.element(self.axes.checked([x]))
    }
}
