pub fn black_box<T>(dummy: T) -> T {
    dummy
}

pub fn spin_loop() {}
pub fn cold_path() {}

pub fn select_unpredictable<T>(condition: bool, true_val: T, false_val: T) -> T {
    if condition { true_val } else { false_val }
}

pub unsafe fn unreachable_unchecked() -> ! {
    intrinsics::unreachable()
}

pub unsafe fn assert_unchecked(cond: bool) {
    if !cond {
        intrinsics::unreachable()
    }
}
