pub fn size() -> usize {
    intrinsics::subgroup_size() as usize
}

pub fn lane() -> usize {
    intrinsics::subgroup_lane() as usize
}

pub fn index() -> usize {
    intrinsics::subgroup_index() as usize
}

pub fn count() -> usize {
    subgroups() as usize
}

fn subgroups() -> u32 {
    (intrinsics::group_threads() - 1 >> intrinsics::trailing_zeros(intrinsics::subgroup_size())) + 1
}

/// The lanes that this subgroup has.
fn lanes() -> u32 {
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
fn gather<T: Copy, F: Fn(T, T) -> T>(mut value: T, count: u32, op: &F) -> T {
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
fn scan<T: Copy, F: Fn(T, T) -> T>(mut value: T, op: &F) -> T {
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

pub fn reduce<T: Copy>(value: T, op: impl Fn(T, T) -> T) -> T {
    intrinsics::subgroup_uniform(intrinsics::shuffle(gather(value, lanes(), &op), 0))
}

pub fn sum<T: Copy + Add<Output = T>>(value: T) -> T {
    reduce(value, |a: T, b: T| a + b)
}

pub fn min<T: Copy + PartialOrd>(value: T) -> T {
    reduce(value, |a: T, b: T| if (b < a) | (a != a) { b } else { a })
}

pub fn max<T: Copy + PartialOrd>(value: T) -> T {
    reduce(value, |a: T, b: T| if (b > a) | (a != a) { b } else { a })
}

pub fn inclusive_sum<T: Copy + Add<Output = T>>(value: T) -> T {
    scan(value, &|a: T, b: T| a + b)
}

pub fn exclusive_sum<T: Copy + Default + Add<Output = T>>(value: T) -> T {
    let before = shuffle_up(inclusive_sum(value), 1);
    if intrinsics::subgroup_lane() == 0 { T::default() } else { before }
}

pub fn shuffle<T: Copy>(value: T, lane: usize) -> T {
    let from = if lane < lanes() as usize { lane as u32 } else { intrinsics::subgroup_lane() };
    intrinsics::shuffle(value, from)
}

pub fn shuffle_xor<T: Copy>(value: T, mask: usize) -> T {
    shuffle(value, lane() ^ mask)
}

pub fn shuffle_up<T: Copy>(value: T, delta: usize) -> T {
    shuffle(value, if delta <= lane() { lane() - delta } else { lane() })
}

pub fn shuffle_down<T: Copy>(value: T, delta: usize) -> T {
    shuffle(value, lane() + intrinsics::min(delta, 64))
}

pub fn broadcast<T: Copy>(value: T, lane: usize) -> T {
    let lanes = lanes() as usize;
    assert!(lane < lanes, "cannot broadcast from lane {} of {}", lane, lanes);
    // The result is uniform even if the lanes ask for different ones.
    let from = intrinsics::shuffle(lane as u32, 0);
    intrinsics::subgroup_uniform(intrinsics::shuffle(value, from))
}

pub fn ballot(predicate: bool) -> u64 {
    intrinsics::ballot(predicate)
}

pub fn any(predicate: bool) -> bool {
    intrinsics::ballot(predicate) != 0
}

pub fn all(predicate: bool) -> bool {
    intrinsics::ballot(!predicate) == 0
}

pub unsafe fn assume_uniform<T: Copy>(value: T) -> T {
    intrinsics::subgroup_uniform(value)
}
