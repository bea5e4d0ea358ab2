//! Small cases of what `kernel-fuzz` and reviews have found.

use kernel_runtime::prelude::*;

use crate::devices::each_device;
use crate::oracle::{compare, inputs};
use crate::tools::validate;

/// A guard runs once for each alternative that matches, even if none binds a variable.
#[device]
mod guard_runs {
    pub fn run(a: u8, b: u8) -> u32 {
        let mut runs = 0;
        let mut count = || {
            runs += 1;
            runs > 2
        };
        let arm = match (a, b) {
            (0..=100, _) | (_, 0..=100) if count() => 1,
            (1 | 2 | 255, 0..=40 | 30..) if count() => 2,
            _ => 3,
        };
        runs * 10 + arm
    }
}

/// Vulkan gets its 64-bit divisions from the compiler, because NVIDIA's driver can confuse them.
#[device]
mod wide_divisions {
    pub fn run(a: u64, b: u64) -> u64 {
        let (len, signed) = (b % 1000 + 1, (b as i64 >> 1) | 2);
        let remainders = u64::MAX % len + (a % len) * 3 + (a as i8 as u64 % len) * 5;
        let quotients = (a / (b | 1)) ^ (a / 7) ^ (a / 0x8000_0000_0000_0003);
        let of_signed = (a as i64).wrapping_div(signed) ^ (a as i64).wrapping_rem(signed);
        remainders ^ quotients.rotate_left(20) ^ (of_signed ^ (a as i64 / -10)) as u64
    }
}

/// That driver saturates at the narrower type when a float's conversion is truncated.
#[device]
mod truncated_conversions {
    pub fn run(a: u64, b: i64) -> u64 {
        let (x, y) = (a as f32, b as f64);
        let low = (x as u64 as u32) ^ (y as i64 as u32) ^ u32::from(x as u32 as u16);
        u64::from(low) << 16 | u64::from(y as i32 as u8) << 2 | x as u64 & 3
    }
}

/// That driver converts a sign-extended value as signed, though its type is not.
#[device]
mod extended_conversions {
    pub fn run(a: i16, b: i8) -> u64 {
        let doubles = (a as u32 as f64).to_bits() ^ (b as i64 as f64).to_bits().rotate_left(9);
        doubles ^ u64::from((b as u32 as f32).to_bits())
    }
}

/// A cast's type reaches a literal at the end of a labelled block, but not the block's `break`s.
#[device]
mod cast_of_block {
    pub fn run(a: u64, b: u64) -> u64 {
        let widened = 'block: {
            if a > b {
                break 'block if a > 40 { -5 } else { b as i16 };
            }
            9i16
        } as u64;
        widened ^ a
    }
}

/// lavapipe crashed on a load from the buffer while the reference was to the local.
#[device]
fn swap_buffer_and_local(input: &[u64; 2], first: &u64) -> u64 {
    let (local, mut hash) = (*first >> 63, 0u64);
    let (mut a, mut b) = (first, &local);
    for _ in 0..3 {
        let swaps = match *a {
            1..128 if *a & 4 == 0 => {
                hash = hash.rotate_left(7) ^ input[1];
                *b & 2 == 0
            }
            _ => *a & 2 == 0,
        };
        if swaps {
            (a, b) = (b, a);
        }
    }
    hash
}

#[test]
fn reference_to_buffer_or_local() {
    #[kernel]
    fn run(inputs: &[[u64; 2]], outputs: &mut [u64]) {
        let i = grid::index();
        outputs[i] = swap_buffer_and_local(&inputs[i], &inputs[0][0]);
    }
    let inputs: Vec<_> = [[3, 0]].into_iter().chain(inputs()).collect();
    compare(&inputs, run, |input| swap_buffer_and_local(input, &3));
}

/// Declares a test for each module, as `programs!` does for those in files.
macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            #[kernel]
            fn run(inputs: &[[u64; 2]], outputs: &mut [u64]) {
                let i = grid::index();
                outputs[i] = $name::run(inputs[i][0] as _, inputs[i][1] as _) as _;
            }
            validate(run::KERNEL);
            let expected = |&[a, b]: &[u64; 2]| $name::run(a as _, b as _) as _;
            compare(&inputs(), |inputs, outputs| run(inputs, outputs), expected);
        }
    )*};
}

cases!(guard_runs wide_divisions truncated_conversions extended_conversions cast_of_block);

/// lavapipe would make these loads, though no thread does.
#[test]
fn a_guarded_load_from_a_wild_address_that_all_threads_share() {
    #[kernel]
    fn guarded(k: usize, x: &[u32], out: &mut [u32]) {
        let local = [k as u32, 1, 2];
        out[grid::index()] = if k < x.len() { x[k] } else { 7 }
            + local.get(k).unwrap_or(&1)
            + x.get(1 << 20).unwrap_or(&2);
    }
    #[kernel]
    fn checked(k: usize, x: &[u32], out: &mut [u32]) {
        out[0] = x[k];
    }
    validate(guarded::KERNEL);
    crate::devices::each_fresh_device(|device| {
        for (len, k) in [(0, 3), (3, 1 << 28), (3, 1 << 40), (3, usize::MAX / 8)] {
            let (x, mut out) = (device.zeros::<u32>(len).unwrap(), device.zeros(9).unwrap());
            guarded(k, &x, &mut out).launch(device, 9).unwrap();
            assert_eq!(out.to_vec().unwrap(), [10; 9]);
            checked(k, &x, &mut out).launch(device, 1).unwrap();
            assert!(device.sync().unwrap_err().to_string().contains(&format!("the index is {k}")));
        }
    });
}

/// Behind the guard lavapipe knows the thread, and so that all agree on each address.
#[test]
fn a_guarded_load_in_a_branch_that_only_thread_0_takes() {
    #[kernel]
    fn first(k: usize, x: &[u32], out: &mut [u32]) {
        if grid::index() as i32 > 0 {
            return;
        }
        out[0] = if k < x.len() { x[k] } else { 7 };
    }
    #[kernel(group = 8)]
    fn leader(k: usize, x: &[u32], out: &mut [u32]) {
        if group::thread() == 0 {
            out[1] = if k < x.len() { x[k] } else { 8 };
        }
    }
    crate::devices::each_fresh_device(|device| {
        for k in [1 << 28, 1 << 40] {
            let (x, mut out) = (device.zeros::<u32>(3).unwrap(), device.zeros(2).unwrap());
            first(k, &x, &mut out).launch(device, 1).unwrap();
            leader(k, &x, &mut out).launch_groups(device, 1).unwrap();
            assert_eq!(out.to_vec().unwrap(), [7, 8]);
        }
    });
}

/// The loop stays, since it may never end. Lavapipe runs it once even if no thread gets there.
#[test]
fn an_idle_loop_that_no_thread_reaches() {
    #[kernel]
    fn idle(n: i32, x: &[u32], out: &mut [u32]) {
        let i = grid::index();
        if x[i] < 3 {
            return;
        }
        let mut j = 0;
        while j < n {
            j += 2;
        }
        out[i] = x[2 * i];
    }
    crate::devices::each_device(|device| {
        for (value, expected) in [(0, 0), (5, 5)] {
            let (x, mut out) = (device.upload(&[value; 40]).unwrap(), device.zeros(20).unwrap());
            idle(7, &x, &mut out).launch(device, 20).unwrap();
            assert_eq!(out.to_vec().unwrap(), [expected; 20]);
        }
    });
}

#[test]
fn division_by_a_constant_keeps_its_bits() {
    #[device]
    fn quotients(x: f32) -> [f64; 7] {
        let (top, wide) = (f32::from_bits(0x7f00_0000), f64::from(x));
        let narrow = [x / 16777216.0, x / -0.125, x / 3.0, x * 1e30 / top, x / 0.0];
        let [a, b, c, d, e] = narrow.map(f64::from);
        [a, b, c, d, e, wide / 1024.0, wide / -1.5]
    }

    #[kernel]
    fn divide(x: &[f32], out: &mut [[f64; 7]]) {
        out[grid::index()] = quotients(x[grid::index()]);
    }

    let inputs = [1.0, -7.3, 0.001, 12345.678];
    crate::oracle::compare(&inputs, divide, |&x| quotients(x));
}

/// With a shared record, `ptxas` does not gather a warp after the branch.
#[test]
fn checks_in_different_arms_record_their_faults_apart() {
    #[kernel]
    fn walk(left: &[u32], right: &[u32], out: &mut [u32]) {
        let Some(out) = out.get_mut(grid::index()) else { return };
        let mut at = *out as usize;
        while at != 0 {
            at = if at.is_multiple_of(3) { left[at] + 1 } else { right[at / 2] ^ 5 } as usize;
        }
        *out = 1;
    }

    assert_eq!(walk::KERNEL.ptx().matches("atom.global.exch").count(), 2);
}

#[test]
fn a_test_of_data_inside_a_test_of_position() {
    #[kernel]
    #[allow(clippy::collapsible_if)]
    fn positive(x: &[i32], out: &mut [i32]) {
        let (i, mut value) = (grid::index(), 0);
        if i + 1 < x.len() {
            if x[i] > 0 {
                value = x[i + 1];
            }
        }
        out[i] = value;
    }

    let x = Vec::from_iter((0..50).map(|i| i * 7 % 5 - 2));
    let expected = |i: usize| x.get(i + 1).copied().filter(|_| x[i] > 0).unwrap_or(0);
    crate::devices::each_device(|device| {
        let mut out = device.zeros(50).unwrap();
        positive(&device.upload(&x).unwrap(), &mut out).launch(device, 50).unwrap();
        assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..50).map(expected)));
    });
}

#[test]
fn a_difference_of_positions_changes_where_one_wraps() {
    #[device]
    fn lag(i: usize, shift: u32) -> usize {
        ((i as u32).wrapping_sub(shift) as usize).wrapping_sub(i)
    }

    #[kernel]
    #[allow(clippy::just_underscores_and_digits)]
    fn lags(_1: u32, [extra]: [u32; 1], out: &mut [usize]) {
        out[grid::index()] = lag(grid::index(), _1 + extra);
    }

    crate::devices::each_device(|device| {
        let mut out = device.zeros(40).unwrap();
        lags(1, [2], &mut out).launch(device, 40).unwrap();
        assert_eq!(out.to_vec().unwrap(), Vec::from_iter((0..40).map(|i| lag(i, 3))));
    });
}

#[test]
fn a_panic_in_a_loop_shows_a_value_that_the_loop_carries() {
    #[kernel]
    fn total(x: &[f32], n: usize) -> f32 {
        let mut sum = 0.0;
        for &value in &x[..n] {
            if value == 0.0 {
                panic!("{}", ((sum * 2.0 + 1.0) * sum - 3.0) / sum);
            }
            sum += value;
        }
        sum
    }

    crate::devices::each_fresh_device(|device| {
        let x = device.upload(&[1.0, 1.0, 1.0, 1.0, 2.0, 0.0, 1.0, 1.0, 1.0]).unwrap();
        assert_eq!(total(&x, 5).launch(device, 1).unwrap(), 6.0);
        assert!(total(&x, 9).launch(device, 1).unwrap_err().to_string().ends_with("12.5"));
    });
}

#[device]
fn with_known_zeros(x: f32) -> [u32; 5] {
    [0.0 + x, x + 0.0, 0.0 - x, x * 0.0, x.mul_add(1.0, 0.0)].map(f32::to_bits)
}

#[test]
fn a_known_zero_keeps_its_effect_on_signs() {
    #[kernel]
    fn apply(x: &[f32], out: &mut [[u32; 5]]) {
        out[grid::index()] = with_known_zeros(x[grid::index()]);
    }

    let inputs = [0.0, -0.0, 1.5, -1.5];
    each_device(|device| {
        let mut out = device.zeros(4).unwrap();
        apply(&device.upload(&inputs).unwrap(), &mut out).launch(device, 4).unwrap();
        assert_eq!(out.to_vec().unwrap(), inputs.map(with_known_zeros));
    });
}
