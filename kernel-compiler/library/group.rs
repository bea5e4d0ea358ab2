pub fn index() -> usize {
    intrinsics::group_index(0)
}

pub fn index_xy() -> [usize; 2] {
    [index(), intrinsics::group_index(1)]
}

pub fn index_xyz() -> [usize; 3] {
    [index(), intrinsics::group_index(1), intrinsics::group_index(2)]
}

pub fn count() -> usize {
    count_along(0)
}

pub fn count_xy() -> [usize; 2] {
    [count(), count_along(1)]
}

pub fn count_xyz() -> [usize; 3] {
    [count(), count_along(1), count_along(2)]
}

pub fn thread() -> usize {
    intrinsics::group_thread(0) as usize
}

pub fn thread_xy() -> [usize; 2] {
    [thread(), intrinsics::group_thread(1) as usize]
}

pub fn thread_xyz() -> [usize; 3] {
    [thread(), intrinsics::group_thread(1) as usize, intrinsics::group_thread(2) as usize]
}

pub fn size() -> usize {
    intrinsics::group_size(0) as usize
}

pub fn size_xy() -> [usize; 2] {
    [size(), intrinsics::group_size(1) as usize]
}

pub fn size_xyz() -> [usize; 3] {
    [size(), intrinsics::group_size(1) as usize, intrinsics::group_size(2) as usize]
}

fn count_along(axis: usize) -> usize {
    intrinsics::grid_size(axis) / intrinsics::group_size(axis) as usize
}

pub fn rank() -> usize {
    let row = intrinsics::group_thread(2) * intrinsics::group_size(1) + intrinsics::group_thread(1);
    (row * intrinsics::group_size(0) + intrinsics::group_thread(0)) as usize
}

pub fn shared<T>() -> &mut T {
    intrinsics::transmute(intrinsics::element(intrinsics::shared::<T>(1), 0))
}

pub fn shared_slice<T>(len: usize) -> &mut [T] {
    intrinsics::transmute(intrinsics::shared::<T>(len))
}

pub fn barrier() {
    intrinsics::barrier()
}

pub fn copy_async<T: Copy>(to: &mut T, from: &T) {
    copies::start(to, from)
}

pub fn commit_copies() {
    copies::commit()
}

pub fn wait_for_copies() {
    copies::commit();
    copies::wait(0)
}

pub fn wait_for_older_copies(spared: usize) {
    copies::wait(spared)
}

pub unsafe fn assume_uniform<T: Copy>(value: T) -> T {
    intrinsics::group_uniform(value)
}

/// Group memory that all the collectives on one type use in turn. There are two pieces. One has a cell
/// for each subgroup, and is free when a collective starts. The other is a single cell, which slow
/// threads may read until the next barrier.
struct Scratch<T> {
    cells: &[T],
}

impl<T: Copy> Scratch<T> {
    fn new(len: u32) -> Scratch<T> {
        Scratch { cells: intrinsics::scratch::<T>(len as usize) }
    }

    fn for_subgroups() -> Scratch<T> {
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

pub fn reduce<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    let total = gather(value, subgroup::lanes(), subgroup::subgroups(), &op);
    let result = Scratch::<T>::new(1);
    if rank() == 0 {
        result.set(0, total);
    }
    barrier();
    intrinsics::group_uniform(result.get(0))
}

// The subgroups' scan is carried on in group memory. The last subgroup of each lower half holds that
// half's total by the time that the upper half needs it.
pub fn inclusive_scan<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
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

pub fn exclusive_scan<T: Copy>(value: T, identity: T, op: impl Fn(T, T) -> T) -> T {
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

pub fn any(predicate: bool) -> bool {
    reduce(predicate as u32, |a: u32, b: u32| a | b) != 0
}

pub fn all(predicate: bool) -> bool {
    !any(!predicate)
}
