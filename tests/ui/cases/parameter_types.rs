use std::sync::atomic::AtomicU32;

use kernel_runtime::image::{Image2d, Rgba8};
use kernel_runtime::prelude::*;

#[device]
struct NotReprC(f32);

#[device]
enum NoRepr {
    A,
}

#[device]
#[repr(C)]
struct HoldsAnEnum(NoRepr);

#[device]
enum HoldsText {
    A(String),
}

#[device]
struct BorrowsText<'a>(&'a [f32], &'a str);

#[device]
enum Either<'a> {
    Few(&'a [f32]),
}

#[kernel]
fn exclusive(_x: &mut f32) {}

#[kernel]
fn tuple(_x: (f32, char)) {}

#[kernel]
fn characters(_x: &[char]) {}

#[kernel]
fn unordered(_x: &mut [NotReprC]) {}

#[kernel]
fn options(_x: View<Option<u32>, 2>) {}

#[kernel]
fn nested(_x: Option<&[HoldsAnEnum]>) {}

#[kernel]
fn heap(_x: Vec<f32>) {}

#[kernel]
fn variant(_x: HoldsText) {}

#[kernel]
fn field(_x: BorrowsText<'_>) {}

#[kernel]
fn borrowing_enum(_x: Either<'_>) {}

#[kernel]
fn too_large(_x: [f32; 2000]) {}

#[kernel]
fn five_axes(_x: View<f32, 5>) {}

#[kernel]
fn lone_atomic(_x: &AtomicU32) {}

#[kernel]
fn written_table(_x: &mut [&mut [f32]]) {}

#[kernel]
fn optional_image(_x: Option<&Image2d<Rgba8>>) {}

#[kernel]
fn returns() -> NotReprC {
    NotReprC(0.0)
}

#[kernel]
fn returns_much() -> [f32; 33] {
    [0.0; 33]
}

#[device]
#[repr(u8)]
enum Kind {
    A,
    B,
}

#[kernel(reduce = max)]
fn greatest_variant() -> Kind {
    if grid::index() == 0 { Kind::A } else { Kind::B }
}

#[device]
#[repr(C)]
struct Tally(std::sync::atomic::AtomicU64, f32);

#[kernel(group = 32)]
fn sized_tallies(#[spec(default = 1)] len: usize) -> u64 {
    let tally = &mut group::shared_slice::<Tally>(len)[0];
    tally.1 = 0.0;
    tally.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
}

#[kernel]
fn table_of_atomics(_x: &[&[Tally]]) {}

#[kernel]
fn slice_of_views(_x: &[View<f32, 2>]) {}

fn main() {}
