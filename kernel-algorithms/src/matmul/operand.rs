//! The factors, in the one form that the kernels read: rows of whole, aligned chunks.

use kernel_runtime::matrix::Chunk;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Slice};

pub use self::code::{Input, Lines};
use super::view::{Matrix, Shape};
use crate::arguments::refuse;

#[device]
mod code {
    use kernel_runtime::matrix::{Chunk, Factor};
    use kernel_runtime::prelude::*;
    use kernel_runtime::{bf16, f16};

    /// What matrices can be multiplied in: `f32`, `f16` or `bf16`.
    pub trait Input: Factor<Sum = f32> {
        #[doc(hidden)]
        fn widen(self) -> f32;

        #[doc(hidden)]
        fn narrow(value: f32) -> Self;

        /// Whether this variant of a kernel has tensor cores for it.
        #[doc(hidden)]
        fn has_tiles() -> bool;
    }

    impl Input for f32 {
        fn widen(self) -> f32 {
            self
        }

        fn narrow(value: f32) -> f32 {
            value
        }

        fn has_tiles() -> bool {
            false
        }
    }

    macro_rules! halves {
        ($($half:ident: $on_vulkan:expr),*) => {$(
            impl Input for $half {
                fn widen(self) -> f32 {
                    self.to_f32()
                }

                fn narrow(value: f32) -> $half {
                    $half::from_f32(value)
                }

                fn has_tiles() -> bool {
                    target::sm_80() | $on_vulkan
                }
            }
        )*};
    }

    halves!(f16: target::cooperative_matrix(), bf16: target::cooperative_matrix_bf16());

    /// Where a factor's stored rows are, in chunks.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Lines {
        pub width: usize,
        pub stride: usize,
        /// From one matrix's first chunk to its last.
        pub span: usize,
        /// From one matrix to the next.
        pub step: usize,
    }

    impl Lines {
        /// One matrix of a batch.
        pub fn of(self, chunks: &[Chunk], batch: usize) -> &[Chunk] {
            &chunks[batch * self.step..][..self.span]
        }
    }
}

/// The most terms, and the most chunks from a factor's first to its last. The kernels count both in 32 bits.
const LIMIT: usize = (1 << 31) - 1;

/// A factor, as a matrix whose rows are the product's rows or columns, and whose columns are its terms.
pub struct Operand<'a> {
    storage: Storage<'a>,
    pub lines: Lines,
    /// Whether each stored row has one term for each of the product's rows or columns.
    pub is_by_terms: bool,
}

enum Storage<'a> {
    Given(Slice<'a, Chunk>),
    Padded(Buffer<Chunk>),
}

impl<'a> Operand<'a> {
    /// `depth` is the matrix's columns, or zero to leave it unread. The matrix has been admitted.
    pub(super) fn new<T: Input>(matrix: Matrix<'a, T>, depth: usize) -> Result<Self, Error> {
        let per_chunk = size_of::<Chunk>() / size_of::<T>();
        let mut shape = matrix.shape.plain();
        if depth == 0 {
            shape = Shape { rows: 0, columns: 0, stride: 0, step: 0, ..shape };
        }
        let Shape { rows, columns, stride, step, is_transposed: is_by_terms, .. } = shape;
        let elements = matrix.elements.slice(..shape.span().unwrap_or(0));
        let width = columns.div_ceil(per_chunk);
        if depth.max(rows.saturating_sub(1) * stride.div_ceil(per_chunk) + width) > LIMIT {
            let reason = "needs each factor to span under 32 GiB, and to have under 2^31 terms";
            return refuse("matmul", reason.into());
        }
        if (columns | stride | step).is_multiple_of(per_chunk)
            && let Some(chunks) = elements.cast()
        {
            let span = Shape { count: 1, ..shape }.span().unwrap_or(0) / per_chunk;
            let lines = Lines { width, stride: stride / per_chunk, span, step: step / per_chunk };
            return Ok(Operand { storage: Storage::Given(chunks), lines, is_by_terms });
        }

        let (device, count, span) =
            (elements.device(), if step == 0 { 1 } else { shape.count }, rows * width);
        let mut padded = device.allocate(count.saturating_mul(span))?;
        let launch = match (elements.cast::<u16>(), elements.cast::<u32>()) {
            (Some(halves), _) if size_of::<T>() == 2 => {
                pad::<u16, 8>(columns, stride, step, &halves, &mut padded)
            }
            (_, words) => {
                let words = words.expect("an `f32` is a word");
                pad::<u32, 4>(columns, stride, step, &words, &mut padded)
            }
        };
        launch.launch(device, [width, rows, count])?;
        let lines = Lines { width, stride: width, span, step: if step == 0 { 0 } else { span } };
        Ok(Operand { storage: Storage::Padded(padded), lines, is_by_terms })
    }

    /// All of the batch.
    pub fn chunks(&self) -> Slice<'_, Chunk> {
        match &self.storage {
            Storage::Given(chunks) => *chunks,
            Storage::Padded(chunks) => chunks.slice(..),
        }
    }
}

/// Each thread fills a chunk with `N` elements of a row, or with zeros past its end.
#[kernel]
fn pad<T: Copy + Default + Into<u32>, const N: usize>(
    columns: usize,
    stride: usize,
    step: usize,
    from: &[T],
    to: &mut [Chunk],
) {
    let ([x, y, batch], [width, rows, _]) = (grid::xyz(), grid::size_xyz());
    let (row, mut words) = (&from[batch * step + y * stride..][..columns], [0; 4]);
    for index in 0..N {
        let bits: u32 = row.get(x * N + index).copied().unwrap_or_default().into();
        words[index * 4 / N] |= bits << (index * 128 / N % 32);
    }
    to[(batch * rows + y) * width + x] = Chunk(words);
}

kernel_runtime::instantiate!(pad<u16, 8>, pad<u32, 4>);
