pub fn unroll() {
    intrinsics::unroll()
}
