//! Sorts a copy of each segment, and takes its start. That suits short segments, and a large `k`.

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use super::Choice;
use crate::bits::{Bits, Ranking};
use crate::segments::{Bounds, sort_bits};
use crate::sort::{number, pairs, reversed};

macro_rules! sort {
    ($($bits:ident)*) => {$(
        impl Choice<'_, $bits> {
            pub(super) fn sort(self) -> Result<(), Error> {
                let Choice { function, input, mut values, mut indices, cut, k, ranking } = self;
                let device = input.device();
                let (mut keys, mut order) = (device.allocate(cut.len)?, device.allocate(cut.len)?);
                keys.copy_from(&input)?;
                number(&mut order).launch(device, cut.len)?;
                let (all, positions) = (keys.slice_mut(..), order.slice_mut(..));
                match cut.count {
                    1 => pairs(function, all, positions, reversed(ranking))?,
                    _ => sort_bits(&cut, all, Some(positions), reversed(ranking))?,
                }
                take::<$bits>(cut.bounds(), k as u32, ranking, &keys, &order, &mut values, &mut indices)
                    .launch(device, cut.count * k)
            }
        }
    )*};
}

sort!(u32 u64);

#[kernel(instances(K = [u32, u64]))]
fn take<K: Bits>(
    bounds: Bounds<'_>,
    k: u32,
    ranking: Ranking,
    keys: &[K],
    order: &[u32],
    values: &mut [K],
    indices: &mut [u32],
) {
    let result = grid::index();
    let [start, end] = bounds.extent(result as u32 / k);
    let at = start + result as u32 % k;
    (values[result], indices[result]) = match at < end {
        true => (keys[at as usize], order[at as usize].wrapping_sub(start)),
        false => (ranking.bits(K::narrow(0)), u32::MAX),
    };
}
