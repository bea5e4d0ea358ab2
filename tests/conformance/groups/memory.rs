//! Group memory of every shape, and what a barrier orders.

use kernel_runtime::prelude::*;

use super::{everywhere, floats, words};
use crate::tools::validate;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Mixed {
    flag: bool,
    half: u16,
    single: f32,
    double: f64,
}

#[device]
fn mixed(word: u32) -> Mixed {
    Mixed {
        flag: word.is_multiple_of(2),
        half: word as u16,
        single: word as f32,
        double: -(word as f64),
    }
}

#[kernel(group = 90)]
fn reverse_mixed(x: &[u32], structs: &mut [Mixed], bytes: &mut [u8]) {
    let (large, small) = (group::shared::<[Mixed; 90]>(), group::shared_slice::<u8>(2 * 45));
    let (thread, i) = (group::thread(), grid::index());
    (large[thread], small[thread]) = (mixed(x[i]), x[i] as u8);
    group::barrier();
    (structs[i], bytes[i]) = (large[89 - thread], small[89 - thread]);
}

#[test]
fn neighbours_write_parts_of_one_word() {
    validate(reverse_mixed::KERNEL);
    let x = words(90 * 20);
    let reversed = || x.chunks(90).flat_map(|chunk| chunk.iter().rev().copied());
    everywhere(|device| {
        let x = device.upload(&x).unwrap();
        let (mut structs, mut bytes) =
            (device.zeros(x.len()).unwrap(), device.zeros(x.len()).unwrap());
        reverse_mixed(&x, &mut structs, &mut bytes).launch_groups(device, 20).unwrap();
        assert!(structs.to_vec().unwrap().into_iter().eq(reversed().map(mixed)), "on {device}");
        assert!(bytes.to_vec().unwrap().into_iter().eq(reversed().map(|x| x as u8)), "on {device}");
    });
}

#[device]
fn row() -> &'static mut [u32; 64] {
    group::shared()
}

/// Rotates the values once in each pass, from one allocation into the other.
#[kernel(group = 64)]
fn rotate(passes: u32, x: &mut [u32]) {
    let (mut from, mut to, thread) = (row(), row(), group::thread());
    from[thread] = x[thread];
    for _ in 0..passes {
        group::barrier();
        to[(thread + 1) % 64] = from[thread];
        std::mem::swap(&mut from, &mut to);
    }
    group::barrier();
    x[thread] = from[thread];
}

#[kernel(group = 64)]
fn rotate_in_buffer(passes: u32, x: &mut [u32]) {
    for _ in 0..passes {
        let value = x[group::thread()];
        group::barrier();
        x[(group::thread() + 1) % 64] = value;
        group::barrier();
    }
}

#[test]
fn each_use_of_a_function_has_its_own_memory_and_barriers_order_buffers_too() {
    validate(rotate::KERNEL);
    let x = words(64);
    let mut expected = x.clone();
    expected.rotate_right(37);
    everywhere(|device| {
        let [mut a, mut b] = [(); 2].map(|()| device.upload(&x).unwrap());
        rotate(37, &mut a).launch_groups(device, 1).unwrap();
        rotate_in_buffer(37, &mut b).launch_groups(device, 1).unwrap();
        assert_eq!([a.to_vec().unwrap(), b.to_vec().unwrap()], [&expected[..]; 2], "on {device}");
    });
}

#[kernel(group = 32)]
fn reverse_quads(x: &[f32], y: &mut [[f32; 4]]) {
    let (quads, thread) = (group::shared::<[[f32; 4]; 32]>(), group::thread());
    quads[thread] = x.as_chunks::<4>().0[grid::index()];
    group::barrier();
    y[grid::index()] = quads[31 - thread];
}

#[test]
fn copies_of_arrays_are_wide_at_any_alignment() {
    validate(reverse_quads::KERNEL);
    for access in ["ld.global.nc.v4", "st.shared.v4", "ld.shared.v4", "st.global.v4"] {
        assert!(reverse_quads::KERNEL.ptx().contains(access), "no {access}");
    }
    let x = floats(4 * 64 + 4);
    everywhere(|device| {
        let (buffer, mut y) = (device.upload(&x).unwrap(), device.zeros(64).unwrap());
        for start in 0..4 {
            reverse_quads(&buffer.slice(start..), &mut y).launch_groups(device, 2).unwrap();
            let groups = x[start..].as_chunks::<4>().0.chunks_exact(32);
            let expected: Vec<_> = groups.flat_map(|quads| quads.iter().rev().copied()).collect();
            assert_eq!(y.to_vec().unwrap(), expected, "from {start} on {device}");
        }
    });
}
