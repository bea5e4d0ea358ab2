//! Atomics on buffers and in group memory.

use std::sync::atomic::Ordering::{self, Relaxed};
use std::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, fence};

use kernel_runtime::prelude::*;

use super::{everywhere, words};
use crate::tools::validate;

/// Declares a test of every method of an integer atomic. Their results do not depend on the
/// threads' order, so the same function run on the host gives the answer.
macro_rules! integers {
    ($($name:ident: $atomic:ident $int:ident,)*) => {$(
        #[test]
        fn $name() {
            #[device]
            fn apply(cells: &[$atomic], word: u32) {
                let value = (word as $int).wrapping_mul(0x7654_3211).wrapping_mul(0x3210_0123);
                cells[0].fetch_add(value, Relaxed);
                cells[1].fetch_sub(value, Ordering::Acquire);
                cells[2].fetch_and(!(1 << (word % 20)), Ordering::Release);
                cells[3].fetch_or(1 << (word % 20), Ordering::AcqRel);
                cells[4].fetch_xor(value, Ordering::SeqCst);
                cells[5].fetch_min(value, Relaxed);
                cells[6].fetch_max(value, Relaxed);
                cells[7].fetch_nand(!0, Relaxed);
                let triple = |old: $int| Some(old.wrapping_mul(3));
                let _ = cells[8].fetch_update(Ordering::AcqRel, Ordering::Acquire, triple);
                if cells[9].compare_exchange(0x5555_5555, 7, Ordering::SeqCst, Relaxed).is_ok() {
                    cells[10].store(cells[10].load(Ordering::Acquire) + 1, Ordering::Release);
                }
                cells[12].fetch_add(cells[11].swap(9, Relaxed), Relaxed);
            }

            #[kernel]
            fn in_buffer(x: &[u32], cells: &[$atomic]) {
                apply(cells, x[grid::index()]);
            }

            #[kernel(group = 101)]
            fn in_group(x: &[u32], out: &mut [$int]) {
                let (cells, thread) = (group::shared_slice::<$atomic>(13), group::thread());
                if let Some(cell) = cells.get(thread) {
                    cell.store(out[thread], Relaxed);
                }
                group::barrier();
                apply(cells, x[thread]);
                group::barrier();
                if let Some(cell) = cells.get(thread) {
                    out[thread] = cell.load(Relaxed);
                }
            }

            validate(in_buffer::KERNEL);
            validate(in_group::KERNEL);
            let (x, start) = (words(101), [0x5555_5555; 13]);
            let cells = start.map($atomic::new);
            x.iter().for_each(|&word| apply(&cells, word));
            let expected = cells.map($atomic::into_inner);
            everywhere(|device| {
                let x = device.upload(&x).unwrap();
                let [mut a, mut b] = [(); 2].map(|()| device.upload(&start).unwrap());
                in_buffer(&x, &mut a).launch(device, x.len()).unwrap();
                in_group(&x, &mut b).launch_groups(device, 1).unwrap();
                assert_eq!([a.to_vec().unwrap(), b.to_vec().unwrap()], [expected; 2], "on {device}");
            });
        }
    )*};
}

integers! {
    unsigned_words: AtomicU32 u32,
    signed_words: AtomicI32 i32,
    unsigned_long_words: AtomicU64 u64,
    signed_long_words: AtomicI64 i64,
}

#[kernel(group = 64)]
fn float_statistics(x: &[f32], single: &[AtomicF32], double: &[AtomicF64]) {
    let (value, own) = (x[grid::index()], group::shared::<AtomicF32>());
    if group::thread() == 0 {
        own.store(0.0, Relaxed);
    }
    group::barrier();
    own.fetch_add(value, Relaxed);
    group::barrier();
    if group::thread() == 0 {
        single[0].fetch_add(own.load(Relaxed), Relaxed);
    }
    single[1].fetch_min(value, Relaxed);
    single[2].fetch_max(if value < 0.0 { f32::NAN } else { value }, Relaxed);
    double[0].fetch_sub(value as f64, Relaxed);
    double[1].fetch_min(value as f64, Relaxed);
    let _ = double[2].fetch_update(Relaxed, Relaxed, |old| Some(old + 0.5));
}

#[test]
fn floats() {
    validate(float_statistics::KERNEL);
    // Sums of small whole numbers are exact in any order.
    let x: Vec<f32> = words(640).into_iter().map(|word| f32::from(word as i8)).collect();
    let (sum, least) = (x.iter().sum::<f32>(), x.iter().copied().fold(0.0, f32::min));
    let most = x.iter().copied().fold(0.0, f32::max);
    everywhere(|device| {
        let x = device.upload(&x).unwrap();
        let mut single = device.upload(&[0.0, f32::NAN, 0.0]).unwrap();
        let mut double = device.zeros::<f64>(3).unwrap();
        float_statistics(&x, &mut single, &mut double).launch_groups(device, 10).unwrap();
        assert_eq!(single.to_vec().unwrap(), [sum, least, most], "on {device}");
        assert_eq!(double.to_vec().unwrap(), [-sum, least, 320.0].map(f64::from), "on {device}");
    });
}

/// The last group to finish adds up what the others wrote.
#[kernel(group = 64)]
fn last_group_sums(x: &[u32], partial: &mut [u32], finished: &[AtomicU32], total: &mut [u32]) {
    let sum = group::reduce(x[grid::index()], u32::wrapping_add);
    let mut is_last = false;
    if group::thread() == 0 {
        partial[group::index()] = sum;
        fence(Ordering::Release);
        is_last = finished[0].fetch_add(1, Relaxed) as usize + 1 == group::count();
        fence(Ordering::Acquire);
    }
    if group::broadcast(is_last, 0) {
        let mine = partial.iter().skip(group::thread()).step_by(64);
        let sum = group::reduce(mine.fold(0u32, |a, &b| a.wrapping_add(b)), u32::wrapping_add);
        if group::thread() == 0 {
            total[0] = sum;
        }
    }
}

#[test]
fn fences_publish_plain_writes_to_other_groups() {
    validate(last_group_sums::KERNEL);
    let x = words(64 * 150);
    let expected = x.iter().copied().fold(0, u32::wrapping_add);
    everywhere(|device| {
        let x = device.upload(&x).unwrap();
        let [mut partial, mut finished, mut total] = [150, 1, 1].map(|n| device.zeros(n).unwrap());
        let launch = last_group_sums(&x, &mut partial, &mut finished, &mut total);
        launch.launch_groups(device, 150).unwrap();
        assert_eq!(total.to_vec().unwrap(), [expected], "on {device}");
    });
}
