pub fn black_box<T>(dummy: T) -> T {
    dummy
}

pub fn spin_loop() {}
pub fn cold_path() {}

pub fn select_unpredictable<T>(condition: bool, true_val: T, false_val: T) -> T {
    if condition { true_val } else { false_val }
}

pub unsafe fn unreachable_unchecked() -> ! {
    debug_assert!(
        false,
        "unsafe precondition(s) violated: hint::unreachable_unchecked must never be reached"
    );
    intrinsics::unreachable()
}

pub unsafe fn assert_unchecked(cond: bool) {
    debug_assert!(
        cond,
        "unsafe precondition(s) violated: hint::assert_unchecked must never be called when the condition is false"
    );
    if !cond {
        intrinsics::unreachable()
    }
}

/// What `#[kernel(fast_math)]` puts first in the body.
pub fn __fast_math() {
    intrinsics::enable_fast_math();
}

/// `#[kernel(reduce = op)]` on a kernel that returns `R`.
pub fn __reduce_with<R: CombinesAs<A>, A, F: Fn(A, A) -> A>(op: F, has_arguments: bool) {
    intrinsics::reduce_with::<F, A>(op, has_arguments);
}
