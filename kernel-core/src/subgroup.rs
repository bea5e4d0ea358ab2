//! The threads of a group that run in step and exchange values without memory: a warp, on CUDA.
//!
//! The thread whose [`rank`](crate::group::rank) is `r` is lane `r % size()` of subgroup `r / size()`.
//! The last subgroup lacks its upper lanes if the group's size is not a multiple of [`size`].
//!
//! [`barrier`] and the functions that take a value are *collectives*: all the subgroup's threads must
//! make the same call. Only `barrier` orders accesses to memory.
//!
//! These functions have a meaning only on a device: on the host they panic.

use std::ops::Add;

use crate::intrinsics;

/// The lanes in a whole subgroup: a power of two up to 64 that depends on the device, unless
/// `#[kernel(subgroup = ..)]` demands one.
#[track_caller]
pub fn size() -> usize {
    intrinsics::subgroup_size() as usize
}

/// The thread's position in its subgroup.
#[track_caller]
pub fn lane() -> usize {
    intrinsics::subgroup_lane() as usize
}

/// The subgroup's position in its group.
#[track_caller]
pub fn index() -> usize {
    intrinsics::subgroup_index() as usize
}

/// The number of subgroups in a group.
#[track_caller]
pub fn count() -> usize {
    intrinsics::expect_subgroup();
    subgroups() as usize
}

/// Waits for the subgroup's threads. What any of them has written to group memory or to a buffer, all of
/// them can then read.
#[track_caller]
pub fn barrier() {
    intrinsics::subgroup_barrier()
}

/// Combines all the lanes' values with an associative `op`, and gives the result to each.
#[track_caller]
pub fn reduce<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    intrinsics::subgroup_uniform(intrinsics::shuffle(gather(value, lanes(), &op), 0))
}

/// The sum of all the lanes' values.
#[track_caller]
pub fn sum<T: Copy + Add<Output = T>>(value: T) -> T {
    reduce(value, |a: T, b: T| a + b)
}

/// The least of the lanes' values. It is NaN only if all are.
#[track_caller]
pub fn min<T: Copy + PartialOrd>(value: T) -> T {
    reduce(value, lesser)
}

/// The greatest of the lanes' values. It is NaN only if all are.
#[track_caller]
pub fn max<T: Copy + PartialOrd>(value: T) -> T {
    reduce(value, greater)
}

/// Combines the values of each *cluster* with an associative `op`, and gives the result to its lanes.
///
/// The clusters are lanes `0..len`, `len..2 * len`, and so on, and all lanes must agree on `len`. The order of
/// combination is that of [`reduce`] in a subgroup of that size.
///
/// # Panics
///
/// Unless `len` is a power of two up to [`size`].
#[track_caller]
pub fn cluster_reduce<T: Copy>(mut value: T, len: usize, op: impl Fn(T, T) -> T) -> T {
    let (size, lane) = (size(), intrinsics::subgroup_lane());
    let fits = len.is_power_of_two() & (len <= size);
    assert!(fits, "a cluster is a power of two of at most {} lanes, not {}", size, len);
    let (is_whole, lanes) = (intrinsics::group_threads() % 64 == 0, lanes());
    let mut step = 1u32;
    while step < 64 {
        intrinsics::unroll();
        if step as usize >= len {
            break;
        }
        // The lanes of each half agree by now, and the first is there if any is.
        let from = (lane ^ step) & !(step - 1);
        let other = intrinsics::shuffle(value, from);
        let (lower, upper) = if lane & step == 0 { (value, other) } else { (other, value) };
        if is_whole | (from < lanes) {
            value = op(lower, upper);
        }
        step *= 2;
    }
    value
}

/// The sum of the values in this lane's [cluster](cluster_reduce) of `len`.
#[track_caller]
pub fn cluster_sum<T: Copy + Add<Output = T>>(value: T, len: usize) -> T {
    cluster_reduce(value, len, |a: T, b: T| a + b)
}

/// The least value in this lane's [cluster](cluster_reduce) of `len`. It is NaN only if all are.
#[track_caller]
pub fn cluster_min<T: Copy + PartialOrd>(value: T, len: usize) -> T {
    cluster_reduce(value, len, lesser)
}

/// The greatest value in this lane's [cluster](cluster_reduce) of `len`. It is NaN only if all are.
#[track_caller]
pub fn cluster_max<T: Copy + PartialOrd>(value: T, len: usize) -> T {
    cluster_reduce(value, len, greater)
}

/// The sum of the values of the lanes up to and including this one.
#[track_caller]
pub fn inclusive_sum<T: Copy + Add<Output = T>>(value: T) -> T {
    scan(value, &|a: T, b: T| a + b)
}

/// The sum of the values of the lanes before this one. Lane 0 gets `T::default()`.
#[track_caller]
pub fn exclusive_sum<T: Copy + Default + Add<Output = T>>(value: T) -> T {
    let before = shuffle_up(inclusive_sum(value), 1);
    if intrinsics::subgroup_lane() == 0 { T::default() } else { before }
}

/// The value of `lane`, or this lane's own if there is no such lane.
#[track_caller]
pub fn shuffle<T: Copy>(value: T, lane: usize) -> T {
    let from = if lane < lanes() as usize { lane as u32 } else { intrinsics::subgroup_lane() };
    intrinsics::shuffle(value, from)
}

/// The value of lane `lane() ^ mask`, or this lane's own if there is no such lane.
#[track_caller]
pub fn shuffle_xor<T: Copy>(value: T, mask: usize) -> T {
    shuffle(value, lane() ^ mask)
}

/// The value of lane `lane() - delta`, or this lane's own if there is no such lane.
#[track_caller]
pub fn shuffle_up<T: Copy>(value: T, delta: usize) -> T {
    shuffle(value, if delta <= lane() { lane() - delta } else { lane() })
}

/// The value of lane `lane() + delta`, or this lane's own if there is no such lane.
#[track_caller]
pub fn shuffle_down<T: Copy>(value: T, delta: usize) -> T {
    shuffle(value, lane() + intrinsics::min(delta, 64))
}

/// The value of the `lane` that lane 0 asks for. The result may decide whether a subgroup collective
/// runs.
///
/// # Panics
///
/// If there is no such lane.
#[track_caller]
pub fn broadcast<T: Copy>(value: T, lane: usize) -> T {
    let lanes = lanes() as usize;
    assert!(lane < lanes, "cannot broadcast from lane {} of {}", lane, lanes);
    // The result is uniform even if the lanes ask for different ones.
    let from = intrinsics::shuffle(lane as u32, 0);
    intrinsics::subgroup_uniform(intrinsics::shuffle(value, from))
}

/// Each lane's `predicate`, in the bit of its number.
#[track_caller]
pub fn ballot(predicate: bool) -> u64 {
    intrinsics::ballot(predicate)
}

/// The lanes whose value equals this one's, each in the bit of its number.
///
/// It is quickest for an integer. A type that is not primitive takes a round for each distinct value.
#[track_caller]
pub fn match_any<T: Copy + Eq>(value: T) -> u64 {
    intrinsics::expect_subgroup();
    if intrinsics::is_word::<T>() {
        return intrinsics::match_word(value);
    }
    let (mut left, mut own) = (intrinsics::ballot(true), 0);
    while left != 0 {
        let leader = left.trailing_zeros();
        let is_same = intrinsics::shuffle(value, leader) == value;
        let same = intrinsics::ballot(is_same);
        if is_same {
            own = same;
        }
        // The loop ends even if the leader's value does not equal itself.
        left &= !(same | 1 << leader);
    }
    own
}

/// Whether any lane's `predicate` is true.
#[track_caller]
pub fn any(predicate: bool) -> bool {
    intrinsics::ballot(predicate) != 0
}

/// Whether every lane's `predicate` is true.
#[track_caller]
pub fn all(predicate: bool) -> bool {
    intrinsics::ballot(!predicate) == 0
}

/// Gives `value`, and lets it decide whether a subgroup collective runs. It costs nothing.
///
/// # Safety
///
/// All the subgroup's threads must have the same value. If not, the device may hang.
#[track_caller]
#[expect(unsafe_code, reason = "the promise is the caller's")]
pub unsafe fn assume_uniform<T: Copy>(value: T) -> T {
    intrinsics::subgroup_uniform(value)
}

#[expect(clippy::eq_op, reason = "a test for NaN")]
fn lesser<T: PartialOrd>(a: T, b: T) -> T {
    if (b < a) | (a != a) { b } else { a }
}

#[expect(clippy::eq_op, reason = "a test for NaN")]
fn greater<T: PartialOrd>(a: T, b: T) -> T {
    if (b > a) | (a != a) { b } else { a }
}

pub(crate) fn subgroups() -> u32 {
    ((intrinsics::group_threads() - 1) >> intrinsics::trailing_zeros(intrinsics::subgroup_size()))
        + 1
}

/// The lanes that this subgroup has.
#[track_caller]
pub(crate) fn lanes() -> u32 {
    let size = intrinsics::subgroup_size();
    if intrinsics::group_threads() % 64 == 0 {
        size
    } else {
        intrinsics::min(size, intrinsics::group_threads() - intrinsics::subgroup_index() * size)
    }
}

/// Combines the values of the first `count` lanes in a tree of neighbours, and leaves the result in
/// lane 0. A larger subgroup has the same tree with more levels. The loop is bounded by a constant so
/// that it unrolls; the driver knows the size, and drops the levels past it.
pub(crate) fn gather<T: Copy, F: Fn(T, T) -> T>(mut value: T, count: u32, op: &F) -> T {
    let lane = intrinsics::subgroup_lane();
    let mut step = 1u32;
    while step < 64 {
        intrinsics::unroll();
        if step >= intrinsics::subgroup_size() {
            break;
        }
        let other = intrinsics::shuffle(value, lane ^ step);
        if (lane & (2 * step - 1) == 0) & (lane + step < count) {
            value = op(value, other);
        }
        step *= 2;
    }
    value
}

/// An inclusive scan in which, level by level, each upper half takes in its lower half's total.
#[track_caller]
pub(crate) fn scan<T: Copy, F: Fn(T, T) -> T>(mut value: T, op: &F) -> T {
    let lane = intrinsics::subgroup_lane();
    let mut step = 1u32;
    while step < 64 {
        intrinsics::unroll();
        if step >= intrinsics::subgroup_size() {
            break;
        }
        let lower = intrinsics::shuffle(value, (lane & !step) | (step - 1));
        if lane & step != 0 {
            value = op(lower, value);
        }
        step *= 2;
    }
    value
}
