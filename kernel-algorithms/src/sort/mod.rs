//! A stable radix sort, one byte of the key at a time from the lowest.
//!
//! Each pass counts the digits of every tile, turns the counts into positions, and then moves the
//! tiles. No group ever waits for another. The CPU device takes [chunks](chunked) in place of tiles.

mod by_key;
mod chunked;
mod count;
mod distribute;
mod key;
mod scatter;
mod shape;

use kernel_runtime::{AsSliceMut, Element, Error, SliceMut, bf16, f16};

#[cfg(feature = "segments")]
pub(crate) use self::by_key::sort_indirectly;
pub use self::by_key::{SortBy, SortKey, extract_keys, sort_by_key};
use self::chunked::Chunks;
use self::count::{DIGITS, Digit, Positions};
pub use self::distribute::{ordered_tags, sort_in_group, write_in_order};
pub(crate) use self::key::change_bits;
use self::shape::{Alone, Carried, Shape, Width};
#[cfg(feature = "top-k")]
pub(crate) use self::{by_key::number, key::read_bits, key::write_bits};
use crate::arguments::{alike, countable};
use crate::bits::Ranking;
use crate::tile::is_for_cpu;

/// A number that can be sorted: a 32- or 64-bit integer, or any float. Floats are ordered as by
/// [`f32::total_cmp`].
pub trait Key: Element + Copy {
    #[doc(hidden)]
    type Bits: Width;
    #[doc(hidden)]
    const RANKING: Ranking;
}

macro_rules! keys {
    ($($key:ty: $bits:ty, $always:expr, $if_negative:expr;)*) => {$(
        impl Key for $key {
            type Bits = $bits;
            const RANKING: Ranking = Ranking { always: $always, if_negative: $if_negative };
        }
    )*};
}

keys! {
    u32: u32, 0, 0;
    i32: u32, 1 << 31, 0;
    f32: u32, 1 << 31, (1 << 31) - 1;
    f16: u32, 1 << 31, (1 << 31) - 1;
    bf16: u32, 1 << 31, (1 << 31) - 1;
    u64: u64, 0, 0;
    i64: u64, 1 << 63, 0;
    f64: u64, 1 << 63, (1 << 63) - 1;
    usize: u64, 0, 0;
    isize: u64, 1 << 63, 0;
}

/// Sorts `keys`, least first. It needs a little more free memory than they take.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// let mut keys = Device::best()?.upload(&[7, -1, 3, 0])?;
/// kernel_algorithms::sort(&mut keys)?;
/// assert_eq!(keys.to_vec()?, [-1, 0, 3, 7]);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn sort<K: Key>(keys: &mut (impl AsSliceMut<K> + ?Sized)) -> Result<(), Error> {
    countable("sort", keys.as_slice().len())?;
    change_bits(keys.as_slice_mut(), |keys| run::<K::Bits, Alone>(keys, None, K::RANKING))
}

/// As [`sort`], greatest first.
pub fn sort_descending<K: Key>(keys: &mut (impl AsSliceMut<K> + ?Sized)) -> Result<(), Error> {
    countable("sort_descending", keys.as_slice().len())?;
    change_bits(keys.as_slice_mut(), |keys| run::<K::Bits, Alone>(keys, None, reversed(K::RANKING)))
}

/// Sorts `keys`, least first, and moves each of `values` with its key. Pairs with equal keys stay in
/// their order. The values may be of any element type.
///
/// ```
/// # use kernel_runtime::prelude::*;
/// let device = Device::best()?;
/// let (mut keys, mut values) = (device.upload(&[2.0f32, 1.0, 2.0])?, device.upload(b"abc")?);
/// kernel_algorithms::sort_pairs(&mut keys, &mut values)?;
/// assert_eq!(values.to_vec()?, b"bac");
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
pub fn sort_pairs<K: Key, V: Element>(
    keys: &mut (impl AsSliceMut<K> + ?Sized),
    values: &mut (impl AsSliceMut<V> + ?Sized),
) -> Result<(), Error> {
    let (keys, values) = (keys.as_slice_mut(), values.as_slice_mut());
    change_bits(keys, |keys| pairs("sort_pairs", keys, values, K::RANKING))
}

/// As [`sort_pairs`], greatest first. Pairs with equal keys still stay in their order.
pub fn sort_pairs_descending<K: Key, V: Element>(
    keys: &mut (impl AsSliceMut<K> + ?Sized),
    values: &mut (impl AsSliceMut<V> + ?Sized),
) -> Result<(), Error> {
    let (keys, values) = (keys.as_slice_mut(), values.as_slice_mut());
    change_bits(keys, |keys| pairs("sort_pairs_descending", keys, values, reversed(K::RANKING)))
}

pub(crate) fn reversed(ranking: Ranking) -> Ranking {
    Ranking { always: !ranking.always, ..ranking }
}

pub(crate) fn pairs<K: Width, V: Element>(
    function: &str,
    keys: SliceMut<'_, K>,
    mut values: SliceMut<'_, V>,
    ranking: Ranking,
) -> Result<(), Error> {
    alike(function, ("keys", keys.slice(..)), ("values", values.slice(..)))?;
    countable(function, keys.len())?;
    match size_of::<V>() {
        0 => run::<K, Alone>(keys, None, ranking),
        4 if let Some(values) = values.cast_mut::<u32>() => {
            run::<K, u32>(keys, Some(values), ranking)
        }
        8 if let Some(values) = values.cast_mut::<u64>() => {
            run::<K, u64>(keys, Some(values), ranking)
        }
        _ => by_key::sort_indirectly(values, |order| run::<K, u32>(keys, Some(order), ranking)),
    }
}

/// How a pass finds each key's place.
enum Method {
    Chunks(Chunks),
    Tiles(Positions),
}

/// Sorts keys, with values unless `V` is [`Alone`].
fn run<K: Width, V: Carried>(
    mut keys: SliceMut<'_, K>,
    values: Option<SliceMut<'_, V::Bits>>,
    ranking: Ranking,
) -> Result<(), Error> {
    let (device, len) = (&keys.device().clone(), keys.len());
    if len < 2 {
        return Ok(());
    }
    let mut none = device.allocate(0)?;
    let mut values = values.unwrap_or(none.slice_mut(..));
    let (mut spare_keys, mut spare_values) =
        (device.allocate(len)?, device.allocate(values.len())?);
    let shape = Shape::choose(V::shapes::<K>(), device, len);
    let mut method = match is_for_cpu(device) {
        true => Method::Chunks(Chunks::new(device, len)?),
        false => Method::Tiles(Positions::new(device, len, shape.tile)?),
    };

    // The number of passes is even, so the last one writes to the caller's buffers.
    let mut from = (keys.slice_mut(..), values.slice_mut(..));
    let mut to = (spare_keys.slice_mut(..), spare_values.slice_mut(..));
    for shift in (0..K::WIDTH).step_by(DIGITS.ilog2() as usize) {
        let digit = Digit { ranking, shift };
        let (keys, values) = ((&from.0, &mut to.0), (&from.1, &mut to.1));
        match &mut method {
            Method::Chunks(chunks) => chunks.pass::<K, V>(digit, keys, values)?,
            Method::Tiles(positions) => {
                positions.find(digit, keys.0.slice(..))?;
                (shape.kernel)(digit, positions, keys, values)
                    .launch_groups(device, len.div_ceil(shape.tile))?;
            }
        }
        std::mem::swap(&mut from, &mut to);
    }
    Ok(())
}
