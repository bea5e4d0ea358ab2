//! Finds the one best element of each segment, which is a reduction.

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use super::Choice;
use super::entry::{Best, Entry};
use crate::bits::{Bits, Ranking};
use crate::segments::{Bounds, Parts, Plan, THREADS, Tiling, each_item, join_tiles};

macro_rules! reduce {
    ($($bits:ident)*) => {$(
        kernel_runtime::instantiate!(join_tiles<Entry<$bits>, Best>);

        impl Choice<'_, $bits> {
            pub(super) fn reduce(self) -> Result<(), Error> {
                let Choice { input, mut values, mut indices, cut, ranking, .. } = self;
                let device = input.device();
                let mut best = device.allocate(cut.count)?;
                let plan = Plan::new::<Entry<$bits>>(device, cut)?;
                plan.reduce(
                    best.slice_mut(..),
                    |tiling, parts, best| find_best::<$bits>(tiling, ranking, &input, parts, best),
                    |tiling, each, parts, best| {
                        join_tiles::<Entry<$bits>, _>(Best, tiling, each, parts, best)
                    },
                )?;
                unpack::<$bits>(plan.cut.bounds(), ranking, &best, &mut values, &mut indices)
                    .launch(device, best.len())
            }
        }
    )*};
}

reduce!(u32 u64);

#[kernel(group = THREADS, instances(K = [u32, u64]))]
fn find_best<K: Bits>(
    tiling: Tiling<'_>,
    ranking: Ranking,
    input: &[K],
    parts: &mut [Parts<Entry<K>>],
    best: &mut [Entry<K>],
) {
    let start = tiling.elements::<Entry<K>>().0;
    let keys = tiling.load::<Entry<K>, K>(input, K::narrow(0));
    tiling.reduce(Best, parts, best, || {
        each_item::<Entry<K>, _>(|index, at| {
            Entry::new(ranking.rank(keys[index]), (start + at) as u32)
        })
    });
}

#[kernel(instances(K = [u32, u64]))]
fn unpack<K: Bits>(
    bounds: Bounds<'_>,
    ranking: Ranking,
    best: &[Entry<K>],
    values: &mut [K],
    indices: &mut [u32],
) {
    let (segment, entry) = (grid::index(), best[grid::index()]);
    let start = if entry.index() == u32::MAX { 0 } else { bounds.start(segment as u32) };
    values[segment] = ranking.bits(entry.rank);
    indices[segment] = entry.index().wrapping_sub(start);
}
