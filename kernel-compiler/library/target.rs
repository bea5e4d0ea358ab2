pub fn sm_80() -> bool {
    intrinsics::has_target("sm_80")
}

pub fn sm_90() -> bool {
    intrinsics::has_target("sm_90")
}

pub fn sm_90a() -> bool {
    intrinsics::has_target("sm_90a")
}

pub fn cooperative_matrix() -> bool {
    intrinsics::has_target("cooperative_matrix")
}

pub fn cooperative_matrix_bf16() -> bool {
    intrinsics::has_target("cooperative_matrix_bf16")
}

pub unsafe fn ptx<S, I>(text: &str, state: S, inputs: I) -> S {
    intrinsics::ptx(text, state, inputs, "memory")
}

pub unsafe fn ptx_directive<I>(text: &str, inputs: I) {
    intrinsics::ptx(text, (), inputs, "directive")
}

pub fn address<T: ?Sized>(place: &T) -> u64 {
    intrinsics::ptx_address(place)
}

pub fn contain(work: impl FnOnce()) -> bool {
    intrinsics::contain(work)
}
