//! Products of matrices of `f32`, `f16` or `bf16`, summed in `f32`.
//!
//! ```
//! use kernel_algorithms::matmul::{Matmul, Matrix, MatrixMut};
//! use kernel_runtime::prelude::*;
//!
//! let device = Device::best()?;
//! let a = device.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! let mut c = device.upload(&[1.0f32; 4])?;
//!
//! // c = 2 a aᵀ - c
//! let a = Matrix::new(&a, 2, 3);
//! Matmul::new(a, a.transposed()).alpha(2.0).beta(-1.0).run(MatrixMut::new(&mut c, 2, 2))?;
//! assert_eq!(c.to_vec()?, [27.0, 63.0, 63.0, 153.0]);
//! # Ok::<(), kernel_runtime::Error>(())
//! ```

mod blocked;
mod epilogue;
#[allow(unsafe_code, reason = "Hopper's instructions are unsafe")]
mod hopper;
mod hopper_launch;
mod job;
mod kernel;
mod lanewise;
mod operand;
mod panel;
mod plan;
mod stream;
mod tiled;
mod view;

use kernel_runtime::{AsSlice, Error, Slice};

pub use self::epilogue::{Compiled, Epilogue, Position, Unchanged};
pub use self::job::Output;
pub use self::operand::Input;
use self::operand::Operand;
pub use self::view::{Matrix, MatrixMut};
use crate::arguments::{refuse, same_device};

/// For [`epilogue!`](crate::epilogue) and this workspace's tests. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use super::hopper::multiply_on_hopper;
    pub use super::job::{Job, Outlet};
    pub use super::kernel::{add_parts, multiply};
    pub use super::plan::Block;
}

/// Sets `c` to the product of `a` and `b`. [`Matmul`] has the rest of the options.
pub fn matmul<T: Input, O: Output<T>>(
    a: Matrix<'_, T>,
    b: Matrix<'_, T>,
    c: MatrixMut<'_, O>,
) -> Result<(), Error>
where
    Unchanged: Compiled<T>,
{
    Matmul::new(a, b).run(c)
}

/// `c = epilogue(alpha * a * b + beta * c)`, for each matrix of a batch.
#[must_use = "nothing is computed until `run` is called"]
#[derive(Clone, Copy)]
pub struct Matmul<'a, T, E: Epilogue = Unchanged> {
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    alpha: f32,
    beta: f32,
    epilogue: E,
    data: Option<Slice<'a, E::Data>>,
    is_portable: bool,
}

impl<'a, T: Input> Matmul<'a, T> {
    /// The plain product. A factor that is a single matrix serves for the whole batch.
    pub fn new(a: Matrix<'a, T>, b: Matrix<'a, T>) -> Self {
        Matmul { a, b, alpha: 1.0, beta: 0.0, epilogue: Unchanged, data: None, is_portable: false }
    }
}

impl<'a, T: Input, E: Epilogue> Matmul<'a, T, E> {
    /// Scales the product. With zero, the factors are not read.
    pub fn alpha(self, alpha: f32) -> Self {
        Matmul { alpha, ..self }
    }

    /// Adds this multiple of what `c` holds. With zero, which is the default, `c` is not read.
    pub fn beta(self, beta: f32) -> Self {
        Matmul { beta, ..self }
    }

    /// Keeps to the kernel that is written in safe code for every device, even where there is a quicker one.
    pub fn portable(self, is_portable: bool) -> Self {
        Matmul { is_portable, ..self }
    }

    /// Passes each result through an [`Epilogue`], which can read `data`.
    pub fn epilogue<F: Epilogue>(
        self,
        epilogue: F,
        data: &'a (impl AsSlice<F::Data> + ?Sized),
    ) -> Matmul<'a, T, F> {
        let Matmul { a, b, alpha, beta, is_portable, .. } = self;
        Matmul { a, b, alpha, beta, epilogue, data: Some(data.as_slice()), is_portable }
    }

    /// Queues the work. `c` holds the factors' type or `f32`.
    ///
    /// A factor whose rows do not all start and end at multiples of 16 bytes is first copied to a
    /// temporary buffer.
    pub fn run<O: Output<T>>(self, c: MatrixMut<'_, O>) -> Result<(), Error>
    where
        E: Compiled<T>,
    {
        let Matmul { mut a, mut b, alpha, beta, epilogue, data, is_portable } = self;
        let target = ("c", c.elements.slice(..));
        same_device("matmul", ("a", a.elements), target)?;
        same_device("matmul", ("b", b.elements), target)?;
        data.map_or(Ok(()), |data| same_device("matmul", ("data", data), target))?;
        let (left, right, result) = (a.shape.size(), b.shape.size(), c.shape.size());
        if left[1] != right[0] || result != [left[0], right[1]] {
            let [a, b, c] =
                [left, right, result].map(|[rows, columns]| format!("{rows} by {columns}"));
            return refuse("matmul", format!("cannot multiply {a} and {b} to get {c}"));
        }
        a.shape.admit("a", a.elements.len(), c.shape.count)?;
        b.shape.admit("b", b.elements.len(), c.shape.count)?;
        c.shape.admit("c", c.elements.len(), c.shape.count)?;
        c.shape.admit_writes("c")?;
        if result.contains(&0) || c.shape.count == 0 {
            return Ok(());
        }

        // The kernels write along rows, and the transpose of a product is that of the transposes, swapped.
        if c.shape.is_transposed {
            (a, b) = (b.transposed(), a.transposed());
        }
        let depth = if alpha == 0.0 { 0 } else { left[1] };
        let (a, b) = (Operand::new(a, depth)?, Operand::new(b.transposed(), depth)?);
        job::run(epilogue, [&a, &b], depth, [alpha, beta], c, data, is_portable)
    }
}
