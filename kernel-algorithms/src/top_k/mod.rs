//! The greatest or least elements, with their indices.
//!
//! The results are always the start of a stable sort, whichever of three methods finds them.

mod entry;
mod pool;
mod single;
mod sorted;
mod stream;

use kernel_runtime::{AsSlice, AsSliceMut, Error, Slice, SliceMut};

use crate::arguments::{may_wait, refuse, same_device, sized};
use crate::bits::{Ranking, view, view_mut};
use crate::segments::{Cut, Segments};
use crate::sort::{Key, read_bits, reversed, write_bits};

/// Where segments are shorter than this on average, a group for each would be mostly idle.
const SHORT: usize = 512;

/// Writes the four functions for one end of the order, with their names in its messages.
macro_rules! functions {
    (
        $ranking:expr;
        $(#[$k_doc:meta])* $k:ident;
        $(#[$segmented_k_doc:meta])* $segmented_k:ident;
        $(#[$arg_doc:meta])* $arg:ident;
        $(#[$segmented_arg_doc:meta])* $segmented_arg:ident;
    ) => {
        $(#[$k_doc])*
        pub fn $k<K: Key>(
            input: &(impl AsSlice<K> + ?Sized),
            values: &mut (impl AsSliceMut<K> + ?Sized),
            indices: &mut (impl AsSliceMut<u32> + ?Sized),
            k: usize,
        ) -> Result<(), Error> {
            let outputs = (values.as_slice_mut(), indices.as_slice_mut());
            choose(stringify!($k), input.as_slice(), outputs, None, k, $ranking)
        }

        $(#[$segmented_k_doc])*
        pub fn $segmented_k<'a, K: Key>(
            input: &(impl AsSlice<K> + ?Sized),
            values: &mut (impl AsSliceMut<K> + ?Sized),
            indices: &mut (impl AsSliceMut<u32> + ?Sized),
            segments: impl Into<Segments<'a>>,
            k: usize,
        ) -> Result<(), Error> {
            let (input, outputs) = (input.as_slice(), (values.as_slice_mut(), indices.as_slice_mut()));
            choose(stringify!($segmented_k), input, outputs, Some(segments.into()), k, $ranking)
        }

        $(#[$arg_doc])*
        pub fn $arg<K: Key>(input: &(impl AsSlice<K> + ?Sized)) -> Result<Option<(usize, K)>, Error> {
            let (input, device) = (input.as_slice(), &input.as_slice().device().clone());
            let advice = concat!("use `", stringify!($k), "` with a `k` of 1");
            may_wait(concat!("`", stringify!($arg), "`"), device, advice)?;
            if input.is_empty() {
                return Ok(None);
            }
            let (mut value, mut index) = (device.allocate(1)?, device.allocate(1)?);
            let outputs = (value.slice_mut(..), index.slice_mut(..));
            choose(stringify!($arg), input, outputs, None, 1, $ranking)?;
            Ok(Some((index.to_vec()?[0] as usize, value.to_vec()?[0])))
        }

        $(#[$segmented_arg_doc])*
        pub fn $segmented_arg<'a, K: Key>(
            input: &(impl AsSlice<K> + ?Sized),
            values: &mut (impl AsSliceMut<K> + ?Sized),
            indices: &mut (impl AsSliceMut<u32> + ?Sized),
            segments: impl Into<Segments<'a>>,
        ) -> Result<(), Error> {
            let (input, outputs) = (input.as_slice(), (values.as_slice_mut(), indices.as_slice_mut()));
            choose(stringify!($segmented_arg), input, outputs, Some(segments.into()), 1, $ranking)
        }
    };
}

functions! {
    K::RANKING;
    /// Writes the `k` greatest elements to `values`, greatest first, and where they were to `indices`. Of
    /// equal elements the earlier comes first. Floats are ordered as by [`f32::total_cmp`].
    ///
    /// ```
    /// # use kernel_runtime::prelude::*;
    /// let device = Device::best()?;
    /// let (mut values, mut indices) = (device.zeros(3)?, device.zeros(3)?);
    /// kernel_algorithms::top_k(&device.upload(&[4, 9, 1, 9, 4])?, &mut values, &mut indices, 3)?;
    /// assert_eq!((values.to_vec()?, indices.to_vec()?), (vec![9, 9, 4], vec![1, 3, 0]));
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    top_k;
    /// [`top_k`](top_k()) of each segment, with `k` results for each. An index counts from its segment's start.
    ///
    /// Rows must have `k` elements. Where another segment has fewer, the indices left over are `u32::MAX`, and
    /// their values come last in the order: the type's `MIN`, or a NaN.
    segmented_top_k;
    /// Waits for the index and the value of the first greatest element, in the order of [`top_k`](top_k()).
    ///
    /// ```
    /// # use kernel_runtime::prelude::*;
    /// let scores = Device::best()?.upload(&[0.5f32, 2.0, -1.0, 2.0])?;
    /// assert_eq!(kernel_algorithms::arg_max(&scores)?, Some((1, 2.0)));
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    arg_max;
    /// [`segmented_top_k`] with a `k` of 1.
    segmented_arg_max;
}

functions! {
    reversed(K::RANKING);
    /// As [`top_k`](top_k()), for the least elements, least first. Of equal ones the earlier still comes first.
    bottom_k;
    /// As [`segmented_top_k`], for the least elements. The values left over are the type's `MAX`, or a NaN.
    segmented_bottom_k;
    /// As [`arg_max`], for the first least element.
    arg_min;
    /// [`segmented_bottom_k`] with a `k` of 1.
    segmented_arg_min;
}

/// The arguments of a method, with keys as their bits. The greatest ranks are wanted.
struct Choice<'a, K> {
    function: &'a str,
    input: Slice<'a, K>,
    values: SliceMut<'a, K>,
    indices: SliceMut<'a, u32>,
    cut: Cut,
    k: usize,
    ranking: Ranking,
}

fn choose<K: Key>(
    function: &str,
    input: Slice<'_, K>,
    (values, mut indices): (SliceMut<'_, K>, SliceMut<'_, u32>),
    segments: Option<Segments<'_>>,
    k: usize,
    ranking: Ranking,
) -> Result<(), Error> {
    same_device(function, ("input", input), ("values", values.slice(..)))?;
    same_device(function, ("input", input), ("indices", indices.slice(..)))?;
    let (cut, why) = match segments {
        Some(segments) => (Cut::new(function, ("input", input), segments)?, "`k` for each segment"),
        None => (Cut::rows(function, 1, input.len())?, "which is `k`"),
    };
    if cut.offsets.is_none() && cut.count > 0 && k > cut.longest {
        return refuse(function, format!("cannot choose {k} of {} elements", cut.longest));
    }
    let results = Cut::rows(function, cut.count, k)?.len;
    sized(function, ("values", values.slice(..)), results, why)?;
    sized(function, ("indices", indices.slice(..)), results, why)?;
    if results == 0 {
        return Ok(());
    }
    read_bits(input, |input| {
        write_bits(values, |mut values| {
            let indices = indices.slice_mut(..);
            if size_of::<K::Bits>() == 4 {
                let (input, values) = (view::<_, u32>(input), view_mut(&mut values));
                Choice { function, input, values, indices, cut, k, ranking }.run()
            } else {
                let (input, values) = (view::<_, u64>(input), view_mut(&mut values));
                Choice { function, input, values, indices, cut, k, ranking }.run()
            }
        })
    })
}

macro_rules! run {
    ($($bits:ident)*) => {$(
        impl Choice<'_, $bits> {
            fn run(self) -> Result<(), Error> {
                match (self.k, self.cut.len / self.cut.count) {
                    (1, _) => self.reduce(),
                    (..=stream::MAX_K, SHORT..) => self.stream(),
                    _ => self.sort(),
                }
            }
        }
    )*};
}

run!(u32 u64);
