//! Sorts values of any type: by sorting their positions, and by keys that are worked out from them.

use kernel_runtime::prelude::*;
use kernel_runtime::{AsSliceMut, Element, Error, Launch, Slice, SliceMut};

pub use self::code::SortKey;
use super::{Key, change_bits, pairs};
use crate::arguments::countable;
use crate::bits::{view, view_mut};

#[device]
mod code {
    /// What [`sort_by_key`](crate::sort_by_key) orders `T`s by. Like an [`Operator`](crate::Operator),
    /// it is a `#[repr(C)]` struct whose fields are its parameters.
    pub trait SortKey<T>: Copy {
        /// A [`Key`](crate::Key).
        type Key: Copy;

        /// The key of `value`.
        fn key(self, value: &T) -> Self::Key;
    }
}

/// A [`SortKey`] that [`sort_by_key`] has been compiled for, on elements of type `T`.
#[diagnostic::on_unimplemented(
    message = "`sort_by_key` has not been compiled for `{T}` and `{Self}`",
    note = "write `kernel_algorithms::instantiate!(sort_by_key<{T}, {Self}>);`"
)]
pub trait SortBy<T: Element>: SortKey<T, Key: Key> {
    #[doc(hidden)]
    fn kernel(self, values: Slice<'_, T>, keys: &mut Buffer<Self::Key>) -> Launch;
}

/// Sorts `values` by their keys, least first. Those with equal keys stay in their order.
pub fn sort_by_key<T: Element, S: SortBy<T>>(
    values: &mut (impl AsSliceMut<T> + ?Sized),
    by: S,
) -> Result<(), Error> {
    let values = values.as_slice_mut();
    countable("sort_by_key", values.len())?;
    let mut keys = values.device().allocate(values.len())?;
    by.kernel(values.slice(..), &mut keys).launch(values.device(), values.len())?;
    change_bits(keys.slice_mut(..), |keys| pairs("sort_by_key", keys, values, S::Key::RANKING))
}

/// Works out each value's key.
#[kernel]
pub fn extract_keys<T, S: SortKey<T>>(by: S, values: &[T], keys: &mut [S::Key]) {
    keys[grid::index()] = by.key(&values[grid::index()]);
}

/// Moves `values` as `sort` moves their positions.
pub(crate) fn sort_indirectly<V: Element>(
    mut values: SliceMut<'_, V>,
    sort: impl FnOnce(SliceMut<'_, u32>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (device, len, size) = (&values.device().clone(), values.len(), size_of::<V>());
    let (mut order, mut before) = (device.allocate(len)?, device.allocate::<V>(len)?);
    number(&mut order).launch(device, len)?;
    before.copy_from(&values)?;
    sort(order.slice_mut(..))?;
    let before = before.slice(..);
    if size.is_multiple_of(4) {
        let launch = gather::<u32>(size / 4, &order, &view(before), &mut view_mut(&mut values));
        launch.launch(device, len * (size / 4))
    } else {
        gather::<u8>(size, &order, &view(before), &mut view_mut(&mut values))
            .launch(device, len * size)
    }
}

#[kernel]
pub(crate) fn number(order: &mut [u32]) {
    order[grid::index()] = grid::index() as u32;
}

/// Each thread moves one of a value's `parts`.
#[kernel(instances(T = [u8, u32]))]
fn gather<T: Copy>(parts: usize, order: &[u32], from: &[T], to: &mut [T]) {
    let (value, part) = (grid::index() / parts, grid::index() % parts);
    to[grid::index()] = from[order[value] as usize * parts + part];
}
