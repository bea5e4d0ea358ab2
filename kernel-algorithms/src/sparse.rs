//! Sparse matrices in compressed rows, and their products with vectors.
//!
//! ```
//! use kernel_algorithms::sparse::{Csr, spmv};
//! use kernel_runtime::prelude::*;
//!
//! // 2 0 1
//! // 0 3 0
//! let device = Device::best()?;
//! let (offsets, columns) = (device.upload(&[0, 2, 3])?, device.upload(&[0, 2, 1])?);
//! let values = device.upload(&[2.0f32, 1.0, 3.0])?;
//! let matrix = Csr::new(&offsets, &columns, &values, 3)?;
//!
//! let mut y = device.zeros(2)?;
//! spmv(&matrix, &device.upload(&[1.0, 10.0, 100.0])?, &mut y)?;
//! assert_eq!(y.to_vec()?, [102.0, 30.0]);
//! # Ok::<(), kernel_runtime::Error>(())
//! ```

use std::sync::Arc;

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSlice, AsSliceMut, Element, Error, Slice, SliceMut};

use crate::arguments::{alike, same_device, sized};
use crate::operator::{Operator, Sum};
use crate::segments::{Cut, Parts, Plan, Segments, THREADS, Tiling, each_item, join_tiles};

/// A float that [`spmv`] has been compiled for: `f32` or `f64`.
pub trait Spmv: Element {
    #[doc(hidden)]
    fn run(matrix: &Csr<'_, Self>, x: Slice<'_, Self>, y: SliceMut<'_, Self>) -> Result<(), Error>;
}

/// A matrix in compressed sparse rows, which has been checked and shared out in tiles of equal work.
/// Make it once for many products.
#[derive(Clone, Debug)]
pub struct Csr<'a, T> {
    plan: Arc<Plan>,
    columns: Slice<'a, u32>,
    values: Slice<'a, T>,
    width: usize,
}

impl<'a, T: Spmv> Csr<'a, T> {
    /// Row `i` has the `values` and `columns` at `offsets[i]..offsets[i + 1]`. Its columns are below
    /// `width`, may be in any order, and add up if they repeat.
    ///
    /// The device checks the offsets and the columns. If they are wrong, each product is poisoned by that fault.
    pub fn new(
        offsets: &(impl AsSlice<u32> + ?Sized),
        columns: &'a (impl AsSlice<u32> + ?Sized),
        values: &'a (impl AsSlice<T> + ?Sized),
        width: usize,
    ) -> Result<Self, Error> {
        let (columns, values) = (columns.as_slice(), values.as_slice());
        alike("Csr::new", ("columns", columns), ("values", values))?;
        let (device, segments) = (values.device(), Segments::from(offsets));
        let mut cut = Cut::new("Csr::new", ("values", values), segments)?;
        if let Some(offsets) = &mut cut.offsets {
            check_columns(width, &columns, offsets).launch(device, columns.len())?;
        }
        Ok(Csr { plan: Arc::new(Plan::new::<T>(device, cut)?), columns, values, width })
    }

    /// A matrix with other values in the same places. It queues no work.
    pub fn with_values<'b>(
        &self,
        values: &'b (impl AsSlice<T> + ?Sized),
    ) -> Result<Csr<'b, T>, Error>
    where
        'a: 'b,
    {
        let (columns, values) = (self.columns, values.as_slice());
        alike("Csr::with_values", ("columns", columns), ("values", values))?;
        Ok(Csr { plan: self.plan.clone(), columns, values, width: self.width })
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.plan.cut.count
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }
}

/// Sets `y` to the product of `matrix` and `x`. The bits are the same on every device.
pub fn spmv<T: Spmv>(
    matrix: &Csr<'_, T>,
    x: &(impl AsSlice<T> + ?Sized),
    y: &mut (impl AsSliceMut<T> + ?Sized),
) -> Result<(), Error> {
    let (x, y) = (x.as_slice(), y.as_slice_mut());
    same_device("spmv", ("matrix", matrix.values), ("x", x))?;
    same_device("spmv", ("matrix", matrix.values), ("y", y.slice(..)))?;
    sized("spmv", ("x", x), matrix.width(), "one for each column")?;
    sized("spmv", ("y", y.slice(..)), matrix.height(), "one for each row")?;
    T::run(matrix, x, y)
}

/// It takes the matrix's `_offsets` so that a fault poisons them.
#[kernel]
fn check_columns(width: usize, columns: &[u32], _offsets: &mut [u32]) {
    let (at, column) = (grid::index(), columns[grid::index()]);
    assert!(
        (column as usize) < width,
        "entry {at} is in column {column}, but there are {width} columns"
    );
}

#[kernel(group = THREADS, instances(T = [f32, f64]))]
fn multiply_rows<T: Float>(
    tiling: Tiling<'_>,
    columns: &[u32],
    values: &[T],
    x: &[T],
    parts: &mut [Parts<T>],
    y: &mut [T],
) where
    Sum: Operator<T>,
{
    let (columns, values) =
        (tiling.load::<T, u32>(columns, 0), tiling.load::<T, T>(values, T::ZERO));
    let len = tiling.elements::<T>().1;
    tiling.reduce(Sum, parts, y, || {
        // The columns have been checked, and a way to panic would cost a vote. But a replay may find others.
        let entry = |column: u32| x.get(column as usize).copied().unwrap_or(T::NAN);
        let x =
            each_item::<T, _>(|index, at| if at < len { entry(columns[index]) } else { T::ZERO });
        each_item::<T, _>(|index, _| values[index] * x[index])
    });
}

macro_rules! floats {
    ($($float:ident)*) => {$(
        #[cfg(not(feature = "segments"))]
        kernel_runtime::instantiate!(join_tiles<$float, Sum>);

        impl Spmv for $float {
            fn run(matrix: &Csr<'_, Self>, x: Slice<'_, Self>, y: SliceMut<'_, Self>) -> Result<(), Error> {
                let Csr { plan, columns, values, .. } = matrix;
                plan.reduce(
                    y,
                    |tiling, parts, y| multiply_rows::<$float>(tiling, columns, values, &x, parts, y),
                    |tiling, each, parts, y| join_tiles::<$float, _>(Sum, tiling, each, parts, y),
                )
                .map(drop)
            }
        }
    )*};
}

floats!(f32 f64);
