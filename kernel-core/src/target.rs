//! Code for particular hardware.
//!
//! Each question here is a constant. A kernel that asks one is compiled once with all of them false, as
//! its portable baseline, and once more for each target that it asks about. A launch runs the best
//! variant that its device has. On the host the answers are false.

use crate::intrinsics;

/// Whether this is CUDA, with compute capability 8.0 (Ampere) or later.
#[inline(always)]
pub fn sm_80() -> bool {
    intrinsics::has_target("sm_80")
}

/// Whether this is CUDA 12 or later, with compute capability 9.0 (Hopper) or later.
#[inline(always)]
pub fn sm_90() -> bool {
    intrinsics::has_target("sm_90")
}

/// Whether this is CUDA 12 or later on Hopper itself, which alone has `wgmma` and `setmaxnreg`.
#[inline(always)]
pub fn sm_90a() -> bool {
    intrinsics::has_target("sm_90a")
}

/// Whether this is Vulkan on tensor cores for tiles of `f16` and `i8`, with subgroups of 32.
#[inline(always)]
pub fn cooperative_matrix() -> bool {
    intrinsics::has_target("cooperative_matrix")
}

/// Whether [`cooperative_matrix`] holds, and for tiles of `bf16` too.
#[inline(always)]
pub fn cooperative_matrix_bf16() -> bool {
    intrinsics::has_target("cooperative_matrix_bf16")
}

/// Runs PTX instructions, and gives `state` as they leave it. Only code for a CUDA target may call it.
///
/// `state` and `inputs` are numbers, or tuples, arrays and structs of them, which count one by one. A `bool`
/// is a predicate, and an integer under 32 bits is zero-extended in a 32-bit register.
///
/// | In the text | Stands for |
/// |---|---|
/// | `$2`, `$2..5` | The registers of those inputs, which must not be written |
/// | `$s2`, `$s2..5`, `$s` | Those of the state, or all of them |
/// | `${2}` | An input that is a constant, as a decimal number |
/// | `$&2` | The place among the kernel's parameters that an input was read from |
///
/// The text is a scope of its own, so it may declare registers and labels. The driver checks it at the
/// first launch.
///
/// # Safety
///
/// The instructions must stay inside the kernel's memory, write nothing that is borrowed as `&[T]`, leave
/// valid values in the state, and be reached by all the threads that they need.
#[allow(unsafe_code)]
#[track_caller]
pub unsafe fn ptx<S, I>(text: &'static str, state: S, inputs: I) -> S {
    intrinsics::ptx(text, state, inputs, "memory")
}

/// Puts a directive such as `.maxnreg ${0}` on the kernel's entry.
///
/// # Safety
///
/// The directive must not change how the kernel is launched, but by making the launch fail.
#[allow(unsafe_code)]
#[track_caller]
pub unsafe fn ptx_directive<I>(text: &'static str, inputs: I) {
    intrinsics::ptx(text, (), inputs, "directive")
}

/// For [`ptx`]: an address in the `global` space if the place is in a buffer, and in `shared` if it is in
/// group memory.
#[track_caller]
pub fn address<T: ?Sized>(place: &T) -> u64 {
    intrinsics::ptx_address(place)
}

/// Runs `work`, and gives whether it finished. If it panics, the launch reports that as usual, but the
/// thread goes on. Only code for a CUDA target may call it.
///
/// The compiler sees to it that a panic never leaves a barrier waiting, but it cannot see the waits in
/// [`ptx`]. Put whatever may panic between those in here.
#[track_caller]
pub fn contain(work: impl FnOnce()) -> bool {
    intrinsics::contain(work)
}
