//! Lets the totals of a reduction or a scan be wider than its input.

use kernel_runtime::{Element, Error, Slice, SliceMut};

use crate::operator::BuiltIn;
use crate::reduce::Reduce;
use crate::scan::{Scan, Scanning};

/// The most narrow elements that one thread combines, before the wide reduction takes over.
const RUN: usize = 16;

/// An operator that takes elements of type `N` and gives totals of type `T`.
///
/// Every operator does if the two are one type. With the feature `narrow`, `T` may also be any number
/// that holds all of `bool`, an 8- or 16-bit integer or a half. From 32 bits to 64, ask with [`Wide`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot make totals of `{T}` from elements of `{N}`",
    note = "the totals must hold every element. From 32 bits to 64, write `Wide({Self})`",
    note = "if the elements are integer literals, give one of them a type"
)]
pub trait Widen<N: Element, T: Element> {
    #[doc(hidden)]
    fn source(input: Slice<'_, N>) -> Source<'_, T>;
}

impl<T: Element, Op> Widen<T, T> for Op {
    fn source(input: Slice<'_, T>) -> Source<'_, T> {
        Source::Same(input)
    }
}

/// An operator with which [`reduce`](crate::reduce()) of `N`s returns a `T`. Only a [`Wide`] one returns
/// another type than it takes.
#[diagnostic::on_unimplemented(
    message = "`reduce` with `{Self}` cannot return `{T}` for elements of `{N}`",
    note = "for a wider total, pass the operator as `Wide(op)`"
)]
pub trait Total<N, T> {}

impl<T, Op> Total<T, T> for Op {}

/// An operator with 64-bit totals of 32-bit elements, as in `Wide(Sum)`, and with which `reduce` returns any
/// wider type. A plain one leaves no such choice, so that the type of its totals need not be written.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// use kernel_algorithms::{Sum, Wide, reduce};
///
/// let total: u64 = reduce(&Device::best()?.upload(&[u32::MAX, 1])?, Wide(Sum))?;
/// assert_eq!(total, 1 << 32);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Wide<Op>(pub Op);

impl<T: Element, Op: Reduce<T>> Reduce<T> for Wide<Op> {
    const BUILT_IN: Option<BuiltIn> = Op::BUILT_IN;

    fn run(self, input: Slice<'_, T>, result: SliceMut<'_, T>) -> Result<(), Error> {
        self.0.run(input, result)
    }
}

impl<T: Element, Op: Scan<T>> Scan<T> for Wide<Op> {
    fn run(self, scanning: Scanning<'_, T>) -> Result<(), Error> {
        self.0.run(scanning)
    }
}

/// Sets each of some totals to every so-manieth element, from its own position on, combined.
type Fold<'a, T> = Box<dyn Fn(BuiltIn, SliceMut<'_, T>) -> Result<(), Error> + 'a>;

/// Elements that stand for `T`s.
pub enum Source<'a, T> {
    /// They are `T`s.
    Same(Slice<'a, T>),
    /// So many narrower ones.
    Narrow(usize, Fold<'a, T>),
}

impl<'a, T: Element> Source<'a, T> {
    /// Gives the input of a scan into `output`. Narrow elements go to `output`, to be scanned in place.
    pub(crate) fn stage(self, output: &mut SliceMut<'_, T>) -> Result<Option<Slice<'a, T>>, Error> {
        match self {
            Source::Same(input) => Ok(Some(input)),
            Source::Narrow(_, fold) => fold(BuiltIn::Sum, output.slice_mut(..)).map(|()| None),
        }
    }

    /// Has `reduce` combine `T`s into `results`. They are the elements, or given an `op`, fewer that
    /// have the same total.
    pub(crate) fn reduce(
        self,
        op: Option<BuiltIn>,
        results: SliceMut<'_, T>,
        reduce: impl FnOnce(Slice<'_, T>, SliceMut<'_, T>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match self {
            Source::Same(input) => reduce(input, results),
            Source::Narrow(len, fold) => {
                let len = if op.is_some() { len.div_ceil(RUN) } else { len };
                let mut wide = results.device().allocate(len)?;
                fold(op.unwrap_or(BuiltIn::Sum), wide.slice_mut(..))?;
                reduce(wide.slice(..), results)
            }
        }
    }
}
