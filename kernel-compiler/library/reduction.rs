//! What a kernel with `reduce` does to its threads' values.

/// `A` is what the author's function takes: the kernel's whole value, or each field of it.
trait CombinesAs<A> {}

impl<T> CombinesAs<T> for T {}
impl<T> CombinesAs<T> for (T,) {}
impl<T> CombinesAs<T> for (T, T) {}
impl<T> CombinesAs<T> for (T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T, T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T, T, T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T, T, T, T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T, T, T, T, T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T, T, T, T, T, T, T, T) {}
impl<T> CombinesAs<T> for (T, T, T, T, T, T, T, T, T, T, T, T) {}

fn sum<T: Add<Output = T>>(a: T, b: T) -> T {
    a + b
}

// Unlike `f32::min`, these say which of two zeros they give.
fn min<T: Copy + PartialOrd>(a: T, b: T) -> T {
    if (b < a) | (a != a) { b } else { a }
}

fn max<T: Copy + PartialOrd>(a: T, b: T) -> T {
    if (b > a) | (a != a) { b } else { a }
}

/// Combines the values of the group's first `count` threads, and leaves the result in thread 0.
fn finish<T: Copy>(value: T, count: u32) -> T {
    let size = intrinsics::subgroup_size();
    let before = intrinsics::min(intrinsics::subgroup_index() * size, count);
    let subgroups = (count - 1 >> intrinsics::trailing_zeros(size)) + 1;
    group::gather(value, count - before, subgroups, &|a: T, b: T| intrinsics::combine(a, b))
}
