//! The operations that the compiler supplies to kernels.
//!
//! The compiler reads each signature, and its `lower/intrinsic.rs` says what a call means in a kernel. The body
//! and any `where` clause are for the host. Those that no call on the host gets to are `unreachable!()`.

#![allow(dead_code, unused_variables, clippy::extra_unused_type_parameters, reason = "most are for kernels alone")]

use std::sync;

use crate::host::*;

/// The bits of `value` as another type with the same scalars: `f32` and `u32`, `u32` and `char`,
/// `&str` and `&[u8]`, `&T` and `&mut T`, `u128` and a struct of its low and high `u64`.
pub fn transmute<T, U>(value: T) -> U { unreachable!() }
/// An unspecified value, to be overwritten before use.
pub fn undefined<T>() -> T { unreachable!() }
/// Promises that control never gets here.
pub fn unreachable() -> ! { unreachable!() }
pub fn size_of<T>() -> usize { unreachable!() }
pub fn align_of<T>() -> usize { unreachable!() }
/// The offset of the field that the closure `F` borrows from its parameter.
pub fn offset_of<F>() -> usize { unreachable!() }
/// The `U` that starts with the bytes of `value`, as the host lays both out. Any further bytes are zero.
pub fn reinterpret<T, U>(value: T) -> U { unreachable!() }
/// A constant: whether two types differ only by wrappers such as `MaybeUninit`.
pub fn held_alike<T, U>() -> bool { unreachable!() }
/// An enum's discriminant.
pub fn discriminant<T>(value: &T) -> i128 { unreachable!() }
/// The position of an enum's variant when they are sorted by discriminant.
pub fn variant_rank<T>(value: &T) -> u32 { unreachable!() }
/// A constant: whether `T` implements the trait of the library that two literals name.
pub fn implements<T>(module: &str, name: &str) -> bool { unreachable!() }
/// The table of the compiler's `lower/unicode.rs` that a literal names.
pub fn unicode_table(name: &str) -> &[u32] { unreachable!() }

pub fn len<T>(slice: &[T]) -> usize { unreachable!() }
/// `&slice[index]` with no check.
#[inline] pub fn element<T>(slice: &[T], index: usize) -> &T { &slice[index] }
/// `&slice[start..start + len]` with no check.
pub fn subslice<T>(slice: &[T], start: usize, len: usize) -> &[T] { unreachable!() }
/// The `len` values of type `U` that begin where `first` does.
pub fn slice_at<T: ?Sized, U>(first: &T, len: usize) -> &[U] { unreachable!() }

/// Unspecified for a zero divisor and for `MIN / -1`.
pub fn unchecked_div<T: Int>(a: T, b: T) -> T { unreachable!() }
/// Unspecified for a zero divisor and for `MIN % -1`.
pub fn unchecked_rem<T: Int>(a: T, b: T) -> T { unreachable!() }
/// The high half of the full product.
#[inline] pub fn mul_high<T: Int>(a: T, b: T) -> T { a.mul_high(b) }
/// Of integers or floats. One NaN is ignored.
#[inline] pub fn min<T>(a: T, b: T) -> T where T: Number { a.min(b) }
/// Of integers or floats. One NaN is ignored.
#[inline] pub fn max<T>(a: T, b: T) -> T where T: Number { a.max(b) }
pub fn count_ones<T: Int>(a: T) -> T { unreachable!() }
pub fn leading_zeros<T: Int>(a: T) -> T { unreachable!() }
pub fn trailing_zeros<T: Int>(a: T) -> T { unreachable!() }
pub fn reverse_bits<T: Int>(a: T) -> T { unreachable!() }

#[inline] pub fn abs<T: Ieee>(a: T) -> T { a.abs() }
#[inline] pub fn sqrt<T: Ieee>(a: T) -> T { a.sqrt() }
pub fn floor<T: Ieee>(a: T) -> T { unreachable!() }
pub fn ceil<T: Ieee>(a: T) -> T { unreachable!() }
#[inline] pub fn trunc<T: Ieee>(a: T) -> T { a.trunc() }
#[inline] pub fn round_even<T: Ieee>(a: T) -> T { a.round_even() }
#[inline] pub fn fma<T: Ieee>(a: T, b: T, c: T) -> T { a.fma(b, c) }
/// `fma`, where the caller's result is the same if a subnormal operand or result is taken for zero.
/// It needs no guard on Vulkan.
#[inline] pub fn flushing_fma<T: Ieee>(a: T, b: T, c: T) -> T { a.fma(b, c) }
/// `a * b + c`, rounded once or twice.
#[inline] pub fn loose_fma(a: f32, b: f32, c: f32) -> f32 { a.mul_add(b, c) }
/// `1 / a`, for `a` of size `2^-100` to `2^100`.
#[inline] pub fn reciprocal<T: Ieee>(a: T) -> T { a.reciprocal() }
/// Horner's rule with `fma`. The constant term is first.
#[inline] pub fn polynomial<T: Ieee, const N: usize>(x: T, coefficients: &[T; N]) -> T {
    coefficients[..N - 1].iter().rfold(coefficients[N - 1], |sum, &next| sum.fma(x, next))
}
/// Gives the rest of the kernel `fast_math`.
pub fn enable_fast_math() { unreachable!() }
/// Whether the kernel has `fast_math`.
#[inline] pub fn fast_math() -> bool { false }
#[inline] pub fn approx_recip(a: f32) -> f32 { a.recip() }
#[inline] pub fn approx_sqrt(a: f32) -> f32 { a.sqrt() }
#[inline] pub fn approx_rsqrt(a: f32) -> f32 { a.sqrt().recip() }
#[inline] pub fn approx_exp2(a: f32) -> f32 { a.exp2() }
#[inline] pub fn approx_log2(a: f32) -> f32 { a.log2() }
#[inline] pub fn approx_sin(a: f32) -> f32 { a.sin() }
#[inline] pub fn approx_cos(a: f32) -> f32 { a.cos() }
pub fn half_to_float(bits: u16) -> f32 { unreachable!() }
pub fn float_to_half(value: f32) -> u16 { unreachable!() }

/// `#[kernel(group = size)]`.
pub fn __declare_group<T>(size: T) { unreachable!() }
/// `#[kernel(subgroup = size)]`.
pub fn __demand_subgroup<T>(size: T) { unreachable!() }
/// `#[kernel(target = name)]`.
pub fn __require(name: &str) { unreachable!() }
/// What stands for a `#[spec]` parameter. Both arguments are constants.
pub fn __spec<T>(name: &str, default: T) -> T { unreachable!() }
/// `#[kernel(reduce = sum)]`, `min` or `max`.
pub fn __reduce_by(name: &str) { unreachable!() }
/// Makes the kernel reduce by a function of two `A`.
pub fn reduce_with<F, A>(op: F, has_arguments: bool) { unreachable!() }
/// Combines two of the kernel's return values.
pub fn combine<T>(a: T, b: T) -> T { unreachable!() }

/// A constant: whether this variant is for the target that a literal names, or one that includes it.
#[inline] pub fn has_target(name: &str) -> bool { false }
/// As `target::ptx`. `kind` is "pure", "memory", "collective", "collective_memory" or "directive". State that is
/// `undefined()` is not initialised.
#[track_caller] pub fn ptx<S, I>(text: &str, state: S, inputs: I, kind: &str) -> S { outside_cuda() }
#[track_caller] pub fn ptx_address<T: ?Sized>(place: &T) -> u64 { outside_cuda() }
/// As `target::contain`.
#[track_caller] pub fn contain<F: FnOnce()>(work: F) -> bool { outside_cuda() }

/// The thread's position along a constant axis.
#[track_caller] pub fn grid_index(axis: usize) -> usize { outside_grid() }
/// The grid's size along a constant axis.
#[track_caller] pub fn grid_size(axis: usize) -> usize { outside_grid() }

/// This and the next do nothing in a kernel. A function that the host might get further in starts with one.
#[track_caller] pub fn expect_group() { outside_group() }
#[track_caller] pub fn expect_subgroup() { outside_subgroup() }
/// The group's position along a constant axis.
#[track_caller] pub fn group_index(axis: usize) -> usize { outside_group() }
/// The thread's position in its group along a constant axis.
#[track_caller] pub fn group_thread(axis: usize) -> u32 { outside_group() }
/// A constant: the group's size along a constant axis.
#[track_caller] pub fn group_size(axis: usize) -> u32 { outside_group() }
/// A constant: the threads in a group.
#[track_caller] pub fn group_threads() -> u32 { outside_group() }
/// A constant: the most subgroups that a group may have on any device.
pub fn most_subgroups() -> u32 { unreachable!() }
#[track_caller] pub fn subgroup_size() -> u32 { outside_subgroup() }
#[track_caller] pub fn subgroup_index() -> u32 { outside_subgroup() }
#[track_caller] pub fn subgroup_lane() -> u32 { outside_subgroup() }
/// New group memory of a constant length, of elements or atomics.
#[track_caller] pub fn shared<'group, T>(len: usize) -> &'group [T] { outside_group() }
/// Like `shared`, for any type without references. Calls with one type and length get the same memory.
pub fn scratch<'group, T>(len: usize) -> &'group [T] { unreachable!() }
#[track_caller] pub fn barrier() { outside_group() }
/// That lane's value, or any bits if there is no such lane.
pub fn shuffle<T>(value: T, lane: u32) -> T { unreachable!() }
#[track_caller] pub fn ballot(predicate: bool) -> u64 { outside_subgroup() }
#[track_caller] pub fn subgroup_barrier() { outside_subgroup() }
/// A constant: whether `T` is `bool`, `char` or an integer of at most 64 bits.
pub fn is_word<T>() -> bool { unreachable!() }
/// The lanes that have this value, of such a type.
pub fn match_word<T>(value: T) -> u64 { unreachable!() }
/// Promises that the group's threads all have this value.
#[track_caller] pub fn group_uniform<T>(value: T) -> T { outside_group() }
/// Promises that the subgroup's threads all have this value.
#[track_caller] pub fn subgroup_uniform<T>(value: T) -> T { outside_subgroup() }
/// Asks for the innermost loop to be unrolled.
#[inline] pub fn unroll() {}

/// As `has_target`, but asks for no variant.
pub fn is_target(name: &str) -> bool { unreachable!() }
/// A constant: whether this variant is for a target, and all its subgroups are whole ones of that target's.
pub fn has_matrix_target() -> bool { unreachable!() }
/// A constant: whether this is the baseline of a kernel that can run in whole subgroups of this size.
pub fn suits_lanes(lanes: u32) -> bool { unreachable!() }
/// A constant: the subgroup's size if that is known, and else 1.
pub fn least_lanes() -> u32 { unreachable!() }
/// As `AtomicOp::Locate`. The checker cannot run it, so it is not for the baseline.
pub fn locate<T: ?Sized>(place: &T) -> (u32, bool, u32) { unreachable!() }
/// As the loads of `MatrixOp`, for a factor of 16 bits. All but the operands are constants.
pub fn matrix_load(ty: &str, is_right: bool, transposed: bool, operands: [u32; 3]) -> [u32; 4] { unreachable!() }
pub fn matrix_product<S, const N: usize>(ty: &str, sum: [S; 8], a: [u32; N], b: [u32; N]) -> [S; 8] { unreachable!() }
/// The `CopyStep` that a literal names.
pub fn tell_checker(step: &str, operand: u32) { unreachable!() }

/// An ordering that is not a constant counts as `SeqCst`, here and below.
pub fn fence(order: sync::atomic::Ordering) { unreachable!() }
pub fn atomic_load<T>(place: &T, order: sync::atomic::Ordering) -> T { unreachable!() }
pub fn atomic_store<T>(place: &T, order: sync::atomic::Ordering, value: T) { unreachable!() }
pub fn atomic_swap<T>(place: &T, order: sync::atomic::Ordering, value: T) -> T { unreachable!() }
pub fn atomic_compare_exchange<T>(place: &T, order: sync::atomic::Ordering, old: T, new: T) -> T { unreachable!() }
pub fn atomic_add<T>(place: &T, order: sync::atomic::Ordering, value: T) -> T { unreachable!() }
/// Of an `f16`, or in a variant for `sm_90` a `bf16`.
pub fn atomic_add_half<T>(place: &T, order: sync::atomic::Ordering, value: T) -> T { unreachable!() }
pub fn atomic_and<T>(place: &T, order: sync::atomic::Ordering, value: T) -> T { unreachable!() }
pub fn atomic_or<T>(place: &T, order: sync::atomic::Ordering, value: T) -> T { unreachable!() }
pub fn atomic_xor<T>(place: &T, order: sync::atomic::Ordering, value: T) -> T { unreachable!() }
pub fn atomic_min<T>(place: &T, order: sync::atomic::Ordering, value: T) -> T { unreachable!() }
pub fn atomic_max<T>(place: &T, order: sync::atomic::Ordering, value: T) -> T { unreachable!() }

/// The bits of a texel that is in bounds, in the image parameter of this number and of type `I`.
pub fn texel_load<I>(image: u32, at: [u32; 3]) -> [u32; 4] { unreachable!() }
pub fn texel_store<I>(image: u32, at: [u32; 3], words: [u32; 4]) { unreachable!() }
/// The texture unit's answer for a read-only image parameter and a sampler parameter that it serves.
pub fn texture_sample<I, const D: usize>(image: u32, sampler: u32, at: [f32; D]) -> [f32; 4] { unreachable!() }
/// Whether it serves every such pair that the launch may sample.
pub fn all_served() -> bool { unreachable!() }
