//! The threads that share memory and barriers, in a `#[kernel(group = ..)]`.
//!
//! [`barrier`] and the functions that combine values are *collectives*: all the group's threads must
//! make the same call. A kernel in which some might not is refused when it is compiled.
//!
//! These functions have a meaning only on a device: on the host they panic.

use crate::{copies, intrinsics, subgroup};

/// The group's position in the launch along x.
#[track_caller]
pub fn index() -> usize {
    intrinsics::group_index(0)
}

/// The group's position in the launch along x and y.
#[track_caller]
pub fn index_xy() -> [usize; 2] {
    [index(), intrinsics::group_index(1)]
}

/// The group's position in the launch along x, y and z.
#[track_caller]
pub fn index_xyz() -> [usize; 3] {
    [index(), intrinsics::group_index(1), intrinsics::group_index(2)]
}

/// The number of groups along x.
#[track_caller]
pub fn count() -> usize {
    count_along(0)
}

/// The number of groups along x and y.
#[track_caller]
pub fn count_xy() -> [usize; 2] {
    [count(), count_along(1)]
}

/// The number of groups along x, y and z.
#[track_caller]
pub fn count_xyz() -> [usize; 3] {
    [count(), count_along(1), count_along(2)]
}

/// The thread's position in its group along x.
#[track_caller]
pub fn thread() -> usize {
    intrinsics::group_thread(0) as usize
}

/// The thread's position in its group along x and y.
#[track_caller]
pub fn thread_xy() -> [usize; 2] {
    [thread(), intrinsics::group_thread(1) as usize]
}

/// The thread's position in its group along x, y and z.
#[track_caller]
pub fn thread_xyz() -> [usize; 3] {
    [thread(), intrinsics::group_thread(1) as usize, intrinsics::group_thread(2) as usize]
}

/// The number of threads in a group along x.
#[track_caller]
pub fn size() -> usize {
    intrinsics::group_size(0) as usize
}

/// The number of threads in a group along x and y.
#[track_caller]
pub fn size_xy() -> [usize; 2] {
    [size(), intrinsics::group_size(1) as usize]
}

/// The number of threads in a group along x, y and z.
#[track_caller]
pub fn size_xyz() -> [usize; 3] {
    [size(), intrinsics::group_size(1) as usize, intrinsics::group_size(2) as usize]
}

/// The thread's number among all of its group's, counted with x fastest. Scans run in this order.
#[track_caller]
pub fn rank() -> usize {
    let row = intrinsics::group_thread(2) * intrinsics::group_size(1) + intrinsics::group_thread(1);
    (row * intrinsics::group_size(0) + intrinsics::group_thread(0)) as usize
}

/// Memory that all the group's threads share, unspecified until written.
///
/// `T` is an element, an atomic, or an array of atomics. Each call in the code has its own memory,
/// and so has each use of a function that makes the call. Every pass of a loop gets the same.
#[track_caller]
pub fn shared<'group, T>() -> &'group mut T {
    intrinsics::transmute(intrinsics::element(intrinsics::shared::<T>(1), 0))
}

/// Like [`shared`], for `len` values. `len` must be made of constants and `#[spec]` parameters.
#[track_caller]
pub fn shared_slice<'group, T>(len: usize) -> &'group mut [T] {
    intrinsics::transmute(intrinsics::shared::<T>(len))
}

/// Waits for all the group's threads. What any of them has written to group memory or to a buffer,
/// all can then read.
#[track_caller]
pub fn barrier() {
    intrinsics::barrier()
}

/// Combines all the threads' values, and gives the result to each.
///
/// `op` should be associative, and need not be commutative. The order of combination is the same on
/// every device.
#[track_caller]
pub fn reduce<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    intrinsics::expect_group();
    let total = gather(value, subgroup::lanes(), subgroup::subgroups(), &op);
    let result = Scratch::<T>::new(1);
    if rank() == 0 {
        result.set(0, total);
    }
    barrier();
    intrinsics::group_uniform(result.get(0))
}

/// Combines the values of the threads up to this one's [`rank`], under [`reduce`]'s rules.
#[track_caller]
pub fn inclusive_scan<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    intrinsics::expect_group();
    // The subgroups' scan is carried on in group memory. The last subgroup of each lower half holds that
    // half's total by the time that the upper half needs it.
    let index = intrinsics::subgroup_index();
    let is_last = intrinsics::subgroup_lane() + 1 == intrinsics::subgroup_size();
    let totals = Scratch::<T>::for_subgroups();
    let mut value = subgroup::scan(value, &op);
    let mut step = 1u32;
    while step < subgroup::subgroups() {
        if is_last & (index & (2 * step - 1) == step - 1) {
            totals.set(index, value);
        }
        barrier();
        if index & step != 0 {
            value = op(totals.get((index & !step) | (step - 1)), value);
        }
        step *= 2;
    }
    barrier();
    value
}

/// Like [`inclusive_scan`], without this thread's value. The first thread gets `identity`.
#[track_caller]
pub fn exclusive_scan<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
    intrinsics::expect_group();
    let (index, lane) = (intrinsics::subgroup_index(), intrinsics::subgroup_lane());
    let ends = Scratch::<T>::for_subgroups();
    let inclusive = inclusive_scan(value, op);
    if lane + 1 == intrinsics::subgroup_size() {
        ends.set(index, inclusive);
    }
    let before = subgroup::shuffle_up(inclusive, 1);
    barrier();
    let result = if lane != 0 {
        before
    } else if index != 0 {
        ends.get(index - 1)
    } else {
        identity
    };
    barrier();
    result
}

/// The value of the thread whose [`rank`] is `thread`, which all must agree on. The result may decide
/// whether a collective runs.
///
/// # Panics
///
/// If there is no such thread.
#[track_caller]
pub fn broadcast<T: Copy>(value: T, thread: usize) -> T {
    let threads = intrinsics::group_threads() as usize;
    assert!(thread < threads, "cannot broadcast from thread {} of {}", thread, threads);
    let cell = Scratch::<T>::new(1);
    barrier();
    if rank() == thread {
        cell.set(0, value);
    }
    barrier();
    intrinsics::group_uniform(cell.get(0))
}

/// Whether any thread's `predicate` is true.
#[track_caller]
pub fn any(predicate: bool) -> bool {
    reduce(predicate as u32, |a: u32, b: u32| a | b) != 0
}

/// Whether every thread's `predicate` is true.
#[track_caller]
pub fn all(predicate: bool) -> bool {
    !any(!predicate)
}

/// Starts to copy a value into group memory, and goes on without waiting for it.
///
/// Until this thread has waited for the copy, `to` holds an unspecified value and must not be written.
/// Other threads can use it after that and a [`barrier`]. The checker reports any earlier access as a race.
///
/// It takes no registers on CUDA from compute capability 8.0, if `from` is in a `&[T]` argument and the
/// value is whole words that are aligned to its size, up to 16 bytes. Otherwise it is a plain copy.
#[track_caller]
pub fn copy_async<T: Copy>(to: &mut T, from: &T) {
    intrinsics::expect_group();
    copies::start(to, from)
}

/// Makes one batch of the copies that this thread has started since the last call, even if there are none.
#[track_caller]
pub fn commit_copies() {
    intrinsics::expect_group();
    copies::commit()
}

/// Waits for all the copies that this thread has started.
#[track_caller]
pub fn wait_for_copies() {
    intrinsics::expect_group();
    copies::commit();
    copies::wait(0)
}

/// Waits for this thread's [batches](commit_copies) of copies, but for the `spared` latest.
#[track_caller]
pub fn wait_for_older_copies(spared: usize) {
    intrinsics::expect_group();
    copies::wait(spared)
}

/// Gives `value`, and lets it decide whether a collective runs. It costs nothing.
///
/// # Safety
///
/// All the group's threads must have the same value. If not, the device may hang.
#[track_caller]
#[expect(unsafe_code, reason = "the promise is the caller's")]
pub unsafe fn assume_uniform<T: Copy>(value: T) -> T {
    intrinsics::group_uniform(value)
}

#[track_caller]
fn count_along(axis: usize) -> usize {
    intrinsics::expect_group();
    intrinsics::grid_size(axis) / intrinsics::group_size(axis) as usize
}

/// Group memory that all the collectives on one type use in turn. There are two pieces. One has a cell
/// for each subgroup, and is free when a collective starts. The other is a single cell, which slow
/// threads may read until the next barrier.
#[derive(Clone, Copy)]
struct Scratch<'group, T> {
    cells: &'group [T],
}

impl<T: Copy> Scratch<'_, T> {
    fn new(len: u32) -> Self {
        Scratch { cells: intrinsics::scratch::<T>(len as usize) }
    }

    fn for_subgroups() -> Self {
        Scratch::new(if intrinsics::most_subgroups() > 1 {
            intrinsics::most_subgroups()
        } else {
            2
        })
    }

    fn get(self, at: u32) -> T {
        *intrinsics::element(self.cells, at as usize)
    }

    fn set(self, at: u32, value: T) {
        let cell: &mut T = intrinsics::transmute(intrinsics::element(self.cells, at as usize));
        *cell = value;
    }
}

/// Combines the values of this subgroup's first `lanes` and of the group's first `subgroups`, and
/// leaves the result in thread 0.
///
/// The subgroups' tree is carried on in group memory until the first subgroup has a lane for each
/// value left. So the tree is the same whatever their size.
fn gather<T: Copy, F: Fn(T, T) -> T>(value: T, lanes: u32, subgroups: u32, op: &F) -> T {
    let (index, lane) = (intrinsics::subgroup_index(), intrinsics::subgroup_lane());
    let totals = Scratch::<T>::for_subgroups();
    let mut total = subgroup::gather(value, lanes, op);
    if lane == 0 {
        totals.set(index, total);
    }
    barrier();
    let (mut step, mut left) = (1u32, subgroups);
    while left > intrinsics::subgroup_size() {
        if (lane == 0) & (index & (2 * step - 1) == 0) & (index + step < subgroups) {
            totals.set(index, op(totals.get(index), totals.get(index + step)));
        }
        barrier();
        step *= 2;
        left = (left + 1) / 2;
    }
    if index == 0 {
        if lane < left {
            total = totals.get(lane * step);
        }
        total = subgroup::gather(total, left, op);
    }
    total
}
