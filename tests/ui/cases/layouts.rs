use core::mem::transmute;

use kernel_runtime::prelude::*;

#[kernel]
fn unordered_struct(x: u64) -> u32 {
    struct Pair(u32, u32);
    let Pair(a, b) = unsafe { transmute(x) };
    a ^ b
}

#[kernel]
fn enum_without_repr(x: u8) -> bool {
    #[allow(dead_code)]
    enum Side {
        Left,
        Right,
    }
    matches!(unsafe { transmute(x & 1) }, Side::Left)
}

#[kernel]
fn offset_in_a_tuple() -> usize {
    core::mem::offset_of!((u8, u32), 1)
}

#[kernel]
fn address(x: &[u32]) -> usize {
    unsafe { transmute(&x[0]) }
}

#[kernel]
fn other_referent(x: &[u32]) -> f32 {
    unsafe { *transmute::<&u32, &f32>(&x[0]) }
}

#[kernel]
fn too_large(x: u32) -> u8 {
    unsafe { transmute::<_, [u8; 20000]>([x; 5000])[0] }
}

#[kernel]
fn unused_lane(x: glam::Mat3A) -> f32 {
    unsafe { transmute::<_, [f32; 12]>(x)[3] }
}

fn main() {}
