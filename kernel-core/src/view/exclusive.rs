//! Views for writing.

use std::ops::{Index, IndexMut, Range};

use super::data::ViewDataMut;
use super::{Axes, View};

/// A [`View`] whose elements can be written. `buffer.view_mut(shape)` makes one for a kernel, and as with a `&mut [T]` all
/// threads share it.
///
/// ```
/// # use kernel_core::view::ViewMut;
/// let mut elements = [0; 6];
/// let mut matrix = ViewMut::new(&mut elements, [3, 2]);
/// matrix[[0, 1]] = 7;
/// matrix.reborrow().column(2).fill(1);
/// assert_eq!(elements, [0, 0, 1, 7, 0, 1]);
/// ```
pub struct ViewMut<'a, T, const D: usize> {
    pub(super) data: ViewDataMut<'a, T>,
    pub(super) axes: Axes<D>,
}

impl<'a, T, const D: usize> ViewMut<'a, T, D> {
    /// As [`View::new`].
    #[track_caller]
    pub fn new(elements: &'a mut [T], shape: [usize; D]) -> Self {
        ViewMut { axes: Axes::covering(shape, elements.len()), data: ViewDataMut::of(elements) }
    }

    /// As [`View::strided`].
    #[track_caller]
    pub fn strided(elements: &'a mut [T], shape: [usize; D], strides: [usize; D]) -> Self {
        ViewMut {
            axes: Axes::within(shape, strides, elements.len()),
            data: ViewDataMut::of(elements),
        }
    }

    /// The same elements, for reading.
    pub fn as_view(&self) -> View<'_, T, D> {
        View { data: self.data.shared(), axes: self.axes }
    }

    /// The same elements for a while, so that this view outlasts a call that takes one.
    pub fn reborrow(&mut self) -> ViewMut<'_, T, D> {
        ViewMut { data: self.data.reborrow(), axes: self.axes }
    }

    /// As [`View::get`].
    #[track_caller]
    pub fn get(&self, at: [usize; D]) -> Option<&T> {
        self.as_view().get(at)
    }

    /// As [`View::get`], for writing.
    #[track_caller]
    pub fn get_mut(&mut self, at: [usize; D]) -> Option<&mut T> {
        if self.axes.contains(at) { Some(self.data.element(self.axes.index_of(at))) } else { None }
    }

    /// As [`View::iter`].
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator + Clone {
        self.as_view().iter()
    }

    /// Sets every element.
    #[track_caller]
    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        for number in 0..self.len() {
            *self.data.element(self.axes.nth(number)) = value.clone();
        }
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

    /// As [`View::part`].
    #[must_use]
    #[track_caller]
    pub fn part(self, ranges: [Range<usize>; D]) -> Self {
        ViewMut { data: self.data, axes: self.axes.part(ranges) }
    }

    /// As [`View::step_by`].
    #[must_use]
    #[track_caller]
    pub fn step_by(self, steps: [usize; D]) -> Self {
        ViewMut { data: self.data, axes: self.axes.step_by(steps) }
    }

    /// As [`View::transposed`].
    #[must_use]
    pub fn transposed(self) -> Self {
        ViewMut { data: self.data, axes: self.axes.transposed() }
    }

    /// As [`View::permuted`].
    #[must_use]
    #[track_caller]
    pub fn permuted(self, order: [usize; D]) -> Self {
        ViewMut { data: self.data, axes: self.axes.permuted(order) }
    }
}

impl<'a, T> ViewMut<'a, T, 2> {
    /// The positions that have `index` on `axis`, without that axis. It panics if there are none.
    #[track_caller]
    pub fn at(self, axis: usize, index: usize) -> ViewMut<'a, T, 1> {
        ViewMut { data: self.data, axes: self.axes.at(axis, index) }
    }

    /// `at(1, y)`.
    #[track_caller]
    pub fn row(self, y: usize) -> ViewMut<'a, T, 1> {
        self.at(1, y)
    }

    /// `at(0, x)`.
    #[track_caller]
    pub fn column(self, x: usize) -> ViewMut<'a, T, 1> {
        self.at(0, x)
    }
}

impl<'a, T> ViewMut<'a, T, 3> {
    /// The positions that have `index` on `axis`, without that axis. It panics if there are none.
    #[track_caller]
    pub fn at(self, axis: usize, index: usize) -> ViewMut<'a, T, 2> {
        ViewMut { data: self.data, axes: self.axes.at(axis, index) }
    }
}

impl<'a, T> ViewMut<'a, T, 4> {
    /// The positions that have `index` on `axis`, without that axis. It panics if there are none.
    #[track_caller]
    pub fn at(self, axis: usize, index: usize) -> ViewMut<'a, T, 3> {
        ViewMut { data: self.data, axes: self.axes.at(axis, index) }
    }
}

impl<T, const D: usize> Index<[usize; D]> for ViewMut<'_, T, D> {
    type Output = T;

    #[track_caller]
    fn index(&self, at: [usize; D]) -> &T {
        self.data.shared().element(self.axes.checked(at))
    }
}

impl<T, const D: usize> IndexMut<[usize; D]> for ViewMut<'_, T, D> {
    #[track_caller]
    fn index_mut(&mut self, at: [usize; D]) -> &mut T {
        self.data.element(self.axes.checked(at))
    }
}

impl<T> Index<usize> for ViewMut<'_, T, 1> {
    type Output = T;

    #[track_caller]
    fn index(&self, x: usize) -> &T {
        self.data.shared().element(self.axes.checked([x]))
    }
}

impl<T> IndexMut<usize> for ViewMut<'_, T, 1> {
    #[track_caller]
    fn index_mut(&mut self, x: usize) -> &mut T {
        self.data.element(self.axes.checked([x]))
    }
}
