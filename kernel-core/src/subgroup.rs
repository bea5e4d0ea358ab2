//! The threads of a group that run in step and exchange values without memory: a warp, on CUDA.
//!
//! The thread whose [`rank`](crate::group::rank) is `r` is lane `r % size()` of subgroup `r / size()`.
//! The last subgroup lacks its upper lanes if the group's size is not a multiple of [`size`].
//!
//! The functions that take a value are *collectives*: all the subgroup's threads must make the same
//! call. They do not order accesses to memory.
//!
//! These functions have a meaning only on a device: on the host they panic.

use std::ops::Add;

#[track_caller]
fn on_host() -> ! {
    panic!(
        "the `subgroup` functions can only be called by a group kernel that was launched on a device"
    )
}

/// The lanes in a whole subgroup: a power of two up to 64 that depends on the device, unless
/// `#[kernel(subgroup = ..)]` demands one.
#[track_caller]
pub fn size() -> usize {
    on_host()
}

/// The thread's position in its subgroup.
#[track_caller]
pub fn lane() -> usize {
    on_host()
}

/// The subgroup's position in its group.
#[track_caller]
pub fn index() -> usize {
    on_host()
}

/// The number of subgroups in a group.
#[track_caller]
pub fn count() -> usize {
    on_host()
}

/// Combines all the lanes' values with an associative `op`, and gives the result to each.
#[track_caller]
pub fn reduce<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    let _ = (value, op);
    on_host()
}

/// The sum of all the lanes' values.
#[track_caller]
pub fn sum<T: Copy + Add<Output = T>>(value: T) -> T {
    let _ = value;
    on_host()
}

/// The least of the lanes' values. It is NaN only if all are.
#[track_caller]
pub fn min<T: Copy + PartialOrd>(value: T) -> T {
    let _ = value;
    on_host()
}

/// The greatest of the lanes' values. It is NaN only if all are.
#[track_caller]
pub fn max<T: Copy + PartialOrd>(value: T) -> T {
    let _ = value;
    on_host()
}

/// The sum of the values of the lanes up to and including this one.
#[track_caller]
pub fn inclusive_sum<T: Copy + Add<Output = T>>(value: T) -> T {
    let _ = value;
    on_host()
}

/// The sum of the values of the lanes before this one. Lane 0 gets `T::default()`.
#[track_caller]
pub fn exclusive_sum<T: Copy + Default + Add<Output = T>>(value: T) -> T {
    let _ = value;
    on_host()
}

/// The value of `lane`, or this lane's own if there is no such lane.
#[track_caller]
pub fn shuffle<T: Copy>(value: T, lane: usize) -> T {
    let _ = (value, lane);
    on_host()
}

/// The value of lane `lane() ^ mask`, or this lane's own if there is no such lane.
#[track_caller]
pub fn shuffle_xor<T: Copy>(value: T, mask: usize) -> T {
    let _ = (value, mask);
    on_host()
}

/// The value of lane `lane() - delta`, or this lane's own if there is no such lane.
#[track_caller]
pub fn shuffle_up<T: Copy>(value: T, delta: usize) -> T {
    let _ = (value, delta);
    on_host()
}

/// The value of lane `lane() + delta`, or this lane's own if there is no such lane.
#[track_caller]
pub fn shuffle_down<T: Copy>(value: T, delta: usize) -> T {
    let _ = (value, delta);
    on_host()
}

/// The value of the `lane` that lane 0 asks for. The result may decide whether a subgroup collective
/// runs.
///
/// # Panics
///
/// If there is no such lane.
#[track_caller]
pub fn broadcast<T: Copy>(value: T, lane: usize) -> T {
    let _ = (value, lane);
    on_host()
}

/// Each lane's `predicate`, in the bit of its number.
#[track_caller]
pub fn ballot(predicate: bool) -> u64 {
    let _ = predicate;
    on_host()
}

/// Whether any lane's `predicate` is true.
#[track_caller]
pub fn any(predicate: bool) -> bool {
    let _ = predicate;
    on_host()
}

/// Whether every lane's `predicate` is true.
#[track_caller]
pub fn all(predicate: bool) -> bool {
    let _ = predicate;
    on_host()
}

/// Gives `value`, and lets it decide whether a subgroup collective runs. It costs nothing.
///
/// # Safety
///
/// All the subgroup's threads must have the same value. If not, the device may hang.
#[track_caller]
#[expect(unsafe_code, reason = "the promise is the caller's")]
pub unsafe fn assume_uniform<T: Copy>(value: T) -> T {
    let _ = value;
    on_host()
}
