//! Buffers seen as matrices.

use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, Slice, SliceMut};

use crate::arguments::refuse;

/// A matrix to read, or a batch of them. Nothing is checked until it is used.
pub struct Matrix<'a, T> {
    pub(super) elements: Slice<'a, T>,
    pub(super) shape: Shape,
}

/// A matrix to write, or a batch of them. No two of its entries may be the same element.
pub struct MatrixMut<'a, T> {
    pub(super) elements: SliceMut<'a, T>,
    pub(super) shape: Shape,
}

/// Matrices as they are stored.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub rows: usize,
    pub columns: usize,
    pub stride: usize,
    pub count: usize,
    pub step: usize,
    pub is_transposed: bool,
}

impl<T> Clone for Matrix<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Matrix<'_, T> {}

impl<'a, T: Element> Matrix<'a, T> {
    /// The start of `elements`, row after row.
    pub fn new(elements: &'a (impl AsSlice<T> + ?Sized), rows: usize, columns: usize) -> Self {
        Matrix { elements: elements.as_slice(), shape: Shape::dense(rows, columns) }
    }
}

impl<'a, T: Element> MatrixMut<'a, T> {
    /// The start of `elements`, row after row.
    pub fn new(
        elements: &'a mut (impl AsSliceMut<T> + ?Sized),
        rows: usize,
        columns: usize,
    ) -> Self {
        MatrixMut { elements: elements.as_slice_mut(), shape: Shape::dense(rows, columns) }
    }
}

macro_rules! options {
    ($($matrix:ident),*) => {$(
        impl<T> $matrix<'_, T> {
            /// Puts the stored rows this many elements apart: the *leading dimension*.
            #[must_use]
            pub fn stride(mut self, stride: usize) -> Self {
                self.shape.stride = stride;
                self
            }

            /// Makes it the first of `count` matrices, which start `step` elements apart.
            #[must_use]
            pub fn batch(mut self, count: usize, step: usize) -> Self {
                (self.shape.count, self.shape.step) = (count, step);
                self
            }

            /// Takes the stored rows as columns. Nothing is moved.
            #[must_use]
            pub fn transposed(mut self) -> Self {
                self.shape.is_transposed ^= true;
                self
            }
        }
    )*};
}

options!(Matrix, MatrixMut);

impl Shape {
    fn dense(rows: usize, columns: usize) -> Shape {
        Shape { rows, columns, stride: columns, count: 1, step: 0, is_transposed: false }
    }

    /// Its rows and columns as a product sees them.
    pub fn size(self) -> [usize; 2] {
        if self.is_transposed { [self.columns, self.rows] } else { [self.rows, self.columns] }
    }

    /// The same entries, with no distance along an axis that has only one place.
    pub fn plain(self) -> Shape {
        let stride = if self.rows > 1 { self.stride } else { self.columns };
        Shape { stride, step: if self.count > 1 { self.step } else { 0 }, ..self }
    }

    /// The elements from the first entry to the last, unless a `usize` cannot count them.
    pub fn span(self) -> Option<usize> {
        if self.rows == 0 || self.columns == 0 || self.count == 0 {
            return Some(0);
        }
        let one = (self.rows - 1).checked_mul(self.stride)?.checked_add(self.columns)?;
        (self.count - 1).checked_mul(self.step)?.checked_add(one)
    }

    /// Checks it against its buffer's length and the product's batch.
    pub fn admit(self, name: &str, len: usize, batch: usize) -> Result<(), Error> {
        let Shape { columns, stride, count, .. } = self.plain();
        let reason = match self.span() {
            _ if stride < columns => {
                format!("needs a stride of at least {columns} for `{name}`, not {stride}")
            }
            _ if count != batch && count != 1 => {
                format!(
                    "needs `{name}` to be one matrix or a batch of {batch} like `c`, not of {count}"
                )
            }
            Some(span) if span <= len => return Ok(()),
            Some(span) => format!("needs {span} elements for `{name}`, which has {len}"),
            None => format!("needs more elements for `{name}` than a buffer can have"),
        };
        refuse("matmul", reason)
    }

    /// Checks that an admitted batch's matrices follow one another, or stand side by side.
    pub fn admit_writes(self, name: &str) -> Result<(), Error> {
        let one = Shape { count: 1, ..self }.span().unwrap_or(usize::MAX);
        let side_by_side = || {
            self.step >= self.columns && (self.count - 1) * self.step + self.columns <= self.stride
        };
        if self.count <= 1 || self.step >= one || side_by_side() {
            return Ok(());
        }
        let step = self.step;
        refuse(
            "matmul",
            format!(
                "needs the matrices of `{name}` to follow one another or stand side by side, but they are {step} elements apart"
            ),
        )
    }
}
