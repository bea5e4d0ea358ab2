//! Tiles of matrices, which a subgroup multiplies on the tensor cores. `docs/matrices.md` is the guide.
//!
//! ```
//! use kernel_runtime::f16;
//! use kernel_runtime::matrix::{Accumulator, Left, Right};
//! use kernel_runtime::prelude::*;
//!
//! /// Each subgroup works out one tile of `c = a * b`, for square matrices.
//! #[kernel(group = 64)]
//! fn square(n: usize, a: &[f16], b: &[f16], c: &mut [f32]) {
//!     let (row, mut column) = (group::index() * 16, subgroup::index() * 16);
//!     while column < n {
//!         let mut sum = Accumulator::splat(0.0);
//!         for k in (0..n).step_by(16) {
//!             sum.add_product(Left::load(&a[row * n + k..], n), Right::load(&b[k * n + column..], n));
//!         }
//!         sum.store(&mut c[row * n + column..], n);
//!         column += subgroup::count() * 16;
//!     }
//! }
//!
//! # fn main() -> Result<(), kernel_runtime::Error> {
//! let device = Device::best()?;
//! let (ones, mut c) = (device.upload(&[f16::ONE; 32 * 32])?, device.zeros(32 * 32)?);
//! square(32, &ones, &ones, &mut c).launch_groups(&device, 2)?;
//! assert_eq!(c.to_vec()?, [32.0; 32 * 32]);
//! # Ok(())
//! # }
//! ```

mod chunk;

use std::marker::PhantomData;
use std::ops::{Add, Mul, Sub};

use half::{bf16, f16};

pub use self::chunk::Chunk;
use crate::base::Element;

#[cfg(feature = "macros")]
kernel_macros::export_library!(matrix: Accumulator AsLeft AsRight AsSum Chunk Entry Factor Left Right Role Tile);

#[track_caller]
fn on_host() -> ! {
    panic!("only a group kernel that was launched on a device can use tiles")
}

mod sealed {
    pub trait Sealed {}
}

/// What a [`Tile`] can hold: `f16`, `bf16`, `f32`, `i8`, `i32` or `u32`.
pub trait Entry: Element + Copy + sealed::Sealed {}

/// What tiles can be multiplied in: `f16`, `bf16`, `i8`, or `f32` rounded to TF32.
pub trait Factor: Entry {
    /// What the products are added up in: `i32` for `i8`, and otherwise `f32`.
    type Sum: Entry;
}

/// A [`Tile`]'s part in a product, which decides where its entries are held.
pub trait Role: sealed::Sealed {}

/// The [`Role`] of a [`Left`].
#[derive(Debug)]
pub struct AsLeft(());
/// The [`Role`] of a [`Right`].
#[derive(Debug)]
pub struct AsRight(());
/// The [`Role`] of an [`Accumulator`].
#[derive(Debug)]
pub struct AsSum(());

macro_rules! implement {
    ($trait:ident for $($ty:ty),*) => {$(
        impl sealed::Sealed for $ty {}
        impl $trait for $ty {}
    )*};
}

implement!(Entry for f16, bf16, f32, i8, i32, u32);
implement!(Role for AsLeft, AsRight, AsSum);

impl Factor for f16 {
    type Sum = f32;
}

impl Factor for bf16 {
    type Sum = f32;
}

impl Factor for f32 {
    type Sum = f32;
}

impl Factor for i8 {
    type Sum = i32;
}

/// 16 by 16 entries, spread over the lanes of a subgroup in an order that depends on the device.
///
/// Loads, stores and products are collectives: all the lanes of a whole subgroup must make the same call.
/// If they pass different arguments the entries are unspecified, but no access is out of bounds. A closure
/// is called once for each entry, by the lane that holds it.
///
/// The methods have a meaning only on a device: on the host they panic.
pub struct Tile<T: Entry, R>(PhantomData<(T, R)>);

/// The left factor of a product. An `f32` is rounded to TF32, which has 11 significant bits, on its way in.
pub type Left<T> = Tile<T, AsLeft>;
/// The right factor of a product. An `f32` is rounded as for [`Left`].
pub type Right<T> = Tile<T, AsRight>;
/// A sum of products, and what element-wise operations make of one.
pub type Accumulator<T> = Tile<T, AsSum>;

impl<T: Entry, R> Clone for Tile<T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Entry, R> Copy for Tile<T, R> {}

#[expect(unused_variables)]
impl<T: Entry, R: Role> Tile<T, R> {
    /// A tile whose entries are all `value`.
    #[track_caller]
    pub fn splat(value: T) -> Self {
        on_host()
    }

    /// A tile of `entry(row, column)`. This is the way to load one that hangs over a matrix's edge.
    #[track_caller]
    pub fn from_fn(entry: impl FnMut(usize, usize) -> T) -> Self {
        on_host()
    }

    /// A tile of `source[row * stride + column]`.
    ///
    /// Any slice will do. A factor of 16 bits is quickest from group memory, with its rows at multiples
    /// of 16 bytes.
    ///
    /// # Panics
    ///
    /// If the slice is shorter than `15 * stride + 16`.
    #[track_caller]
    pub fn load(source: &[T], stride: usize) -> Self {
        on_host()
    }

    /// A tile of `source[column * stride + row]`, under the rules of [`load`](Self::load).
    #[track_caller]
    pub fn load_transposed(source: &[T], stride: usize) -> Self {
        on_host()
    }

    /// A tile whose rows are made of chunks that lie anywhere, as in a swizzled layout.
    ///
    /// `place(row, part)` is the index of a row's first, second.. chunk: a row has two if its entries have
    /// 16 bits. Any lane may ask for any chunk, so all must give the same answers. On CUDA this is as quick as
    /// [`load`](Self::load) at its best. Elsewhere it reads an entry at a time.
    ///
    /// # Panics
    ///
    /// If an index is out of bounds.
    #[track_caller]
    pub fn gather(chunks: &[Chunk], place: impl Fn(usize, usize) -> usize) -> Self {
        on_host()
    }

    /// The transpose of what [`gather`](Self::gather) gives: `place(column, part)` finds the columns.
    #[track_caller]
    pub fn gather_transposed(chunks: &[Chunk], place: impl Fn(usize, usize) -> usize) -> Self {
        on_host()
    }
}

#[expect(unused_variables)]
impl<T: Entry> Accumulator<T> {
    /// Adds the matrix product of `a` and `b`. The order of a float sum's terms, and how each is rounded,
    /// depend on the device. Integers wrap.
    #[track_caller]
    pub fn add_product<F: Factor<Sum = T>>(&mut self, a: Left<F>, b: Right<F>) {
        on_host()
    }

    /// A tile of `f(entry)`.
    #[track_caller]
    pub fn map<U: Entry>(self, f: impl FnMut(T) -> U) -> Accumulator<U> {
        on_host()
    }

    /// A tile of `f(row, column, entry)`.
    #[track_caller]
    pub fn map_indexed<U: Entry>(self, f: impl FnMut(usize, usize, T) -> U) -> Accumulator<U> {
        on_host()
    }

    /// A tile of what `f` makes of the two tiles' entries at each place.
    #[track_caller]
    pub fn zip_with<U: Entry, V: Entry>(
        self,
        other: Accumulator<U>,
        f: impl FnMut(T, U) -> V,
    ) -> Accumulator<V> {
        on_host()
    }

    /// Calls `f(row, column, entry)`. This is the way to store a tile that hangs over a matrix's edge.
    #[track_caller]
    pub fn for_each(self, f: impl FnMut(usize, usize, T)) {
        on_host()
    }

    /// The same entries, as the left factor of another product. They do not move.
    #[track_caller]
    pub fn to_left(self) -> Left<T> {
        on_host()
    }

    /// Writes each entry to `target[row * stride + column]`. As after any write, other threads may read
    /// it only after a barrier.
    ///
    /// # Panics
    ///
    /// If the slice is shorter than `15 * stride + 16`, or the stride is under 16.
    #[track_caller]
    pub fn store(self, target: &mut [T], stride: usize) {
        on_host()
    }

    /// Writes each entry to `target[column * stride + row]`, under the rules of [`store`](Self::store).
    #[track_caller]
    pub fn store_transposed(self, target: &mut [T], stride: usize) {
        on_host()
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        /// Entry by entry.
        impl<T: Entry + $trait<Output = T>> $trait for Accumulator<T> {
            type Output = Self;

            fn $method(self, rhs: Self) -> Self {
                self.zip_with(rhs, T::$method)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul);
