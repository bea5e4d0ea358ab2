//! Sorts rows that the lanes of one subgroup can hold. Each is padded to a power of two.

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error, SliceMut};

use super::merge::{Cells, THREADS};
use super::network::sort_in_teams;
use crate::bits::{Bits, Ranking, view_mut};
use crate::segments::bounds::Cut;
use crate::tile::tail_mut;

/// Queues the sort, unless the segments do not suit it.
pub fn try_sort<K: Element>(
    cut: &Cut,
    keys: &mut SliceMut<'_, K>,
    values: Option<&mut SliceMut<'_, u32>>,
    ranking: Ranking,
) -> Option<Result<(), Error>> {
    let (device, width, share) = (&keys.device().clone(), cut.longest, 64 / size_of::<K>());
    let (pitch, lanes) = (width.next_power_of_two(), device.capabilities().subgroup_size as usize);
    if cut.offsets.is_some() || !(share..=share * lanes).contains(&pitch) {
        return None;
    }
    let (rows, groups) =
        ([width as u32, pitch.ilog2()], cut.count.div_ceil(THREADS * share / pitch));
    let launch = match (size_of::<K>(), values) {
        (4, None) => sort_rows::<u32, 16, false>(rows, ranking, &mut view_mut(keys), None),
        (4, Some(values)) => {
            sort_rows::<u32, 16, true>(rows, ranking, &mut view_mut(keys), Some(values))
        }
        (_, None) => sort_rows::<u64, 8, false>(rows, ranking, &mut view_mut(keys), None),
        (_, Some(_)) => return None,
    };
    Some(launch.launch_groups(device, groups))
}

kernel_runtime::instantiate!(sort_rows<u32, 16, false>, sort_rows<u32, 16, true>, sort_rows<u64, 8, false>);

/// `rows` has their width, and the bits of their pitch in a tile. The keys of pairs have 32 bits, and are
/// sorted together with their positions, which keeps equal ones in order.
#[kernel(group = THREADS)]
fn sort_rows<K: Bits + Ord, const N: usize, const PAIRS: bool>(
    rows: [u32; 2],
    ranking: Ranking,
    keys: &mut [K],
    values: Option<&mut [u32]>,
) {
    let ([width, bits], mut cells) = (rows, Cells::<K, N>::new());
    let origin = group::index() * ((THREADS * N) >> bits) * width as usize;
    // Padding is past the end of any buffer.
    let position = |at: u32| {
        let column = at & ((1 << bits) - 1);
        (if column < width { (at >> bits) * width + column } else { u32::MAX }) as usize
    };
    let (keys, last) = (tail_mut(keys, origin), ranking.bits(K::narrow(u64::MAX)));
    let mut ranks = cells.load(|at| ranking.rank(keys.get(position(at)).copied().unwrap_or(last)));
    let team = (1 << bits) / N as u32;
    if PAIRS {
        let own = group::thread() * N;
        let mut tagged: [u64; N] =
            core::array::from_fn(|index| ranks[index].widen() << 32 | (own + index) as u64);
        sort_in_teams(&mut tagged, team);
        ranks = tagged.map(|tagged| K::narrow(tagged >> 32));
        let values = tail_mut(values.unwrap_or(&mut []), origin);
        cells.load(|at| K::narrow(values.get(position(at)).copied().unwrap_or(0) as u64));
        let moved = tagged.map(|tagged| cells.get(tagged as u32));
        group::barrier();
        cells.store(moved, |at, value| put(values, position(at), value.widen() as u32));
    } else {
        sort_in_teams(&mut ranks, team);
    }
    cells.store(ranks, |at, rank| put(keys, position(at), ranking.bits(rank)));
}

#[device]
fn put<T>(target: &mut [T], at: usize, item: T) {
    if let Some(place) = target.get_mut(at) {
        *place = item;
    }
}
