//! Loops over rows whose ends are loaded, which GPUs take in steps that reach past those ends.

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use crate::devices::each_fresh_device;
use crate::oracle::Random;
use crate::tools::validate;

#[device]
fn weigh([start, end]: [u32; 2], columns: &[u32], weights: &[u64], x: &[u32]) -> u64 {
    let mut sum = 0u64;
    for k in start as usize..end as usize {
        sum = sum.rotate_left(1) ^ weights[k].wrapping_mul(x[columns[k] as usize].into());
    }
    sum
}

#[kernel]
fn weigh_rows(rows: &[[u32; 2]], columns: &[u32], weights: &[u64], x: &[u32], y: &mut [u64]) {
    y[grid::index()] = weigh(rows[grid::index()], columns, weights, x);
}

/// Rows of every length to 40 at every alignment. A column that would panic stands between each two,
/// and the last ends with the slice.
fn matrix(random: &mut Random) -> (Vec<[u32; 2]>, Vec<u32>) {
    let (mut rows, mut columns) = (Vec::new(), Vec::new());
    for (len, skew) in
        (0..=40).rev().flat_map(|len| (0..4).map(move |skew| (len, skew))).chain([(5, 1)])
    {
        columns.resize((columns.len() + 1).next_multiple_of(4) + skew, u32::MAX);
        rows.push([columns.len(), columns.len() + len].map(|at| at as u32));
        columns.extend((0..len).map(|_| random.bits() as u32 % 50));
    }
    (rows, columns)
}

#[test]
fn what_lies_beside_a_row_is_not_used_and_a_panic_is_the_first() {
    validate(weigh_rows::KERNEL);
    let random = &mut Random(1);
    let (rows, columns) = matrix(random);
    let weights = Vec::from_iter(columns.iter().map(|_| random.bits()));
    let x = Vec::from_iter((0..50).map(|_| random.bits() as u32));
    let expected = Vec::from_iter(rows.iter().map(|&row| weigh(row, &columns, &weights, &x)));
    each_fresh_device(|device| {
        let run = |columns: &[u32]| {
            let (columns, mut y) = (device.upload(columns)?, device.zeros(rows.len())?);
            let (weights, x) = (device.upload(&weights)?, device.upload(&x)?);
            weigh_rows(&device.upload(&rows)?, &columns, &weights, &x, &mut y)
                .launch(device, rows.len())?;
            device.sync().and_then(|()| y.to_vec())
        };
        assert_eq!(run(&columns).unwrap(), expected);
        // In the first step, in a long one, and in the last.
        for at in [0, 2, 12, 37] {
            let (mut columns, first) = (columns.clone(), rows[1][0] as usize + at);
            columns[first..first + 2].copy_from_slice(&[77, 88]);
            let Err(Error::Fault(fault)) = run(&columns) else { panic!("it should panic") };
            assert_eq!(fault.thread, [1, 0, 0]);
            assert_eq!(fault.message, "index out of bounds: the len is 50 but the index is 77");
        }
    });
}

#[kernel]
fn every(period: u64, ends: &[u64], columns: &[u32], x: &[u32], y: &mut [u32]) {
    let (end, mut time, mut at, mut sum) = (ends[grid::index()], 0, 0, 0);
    while time < end {
        sum += x[columns[at] as usize];
        (at, time) = (at + 1, time + period);
    }
    y[grid::index()] = sum;
}

#[test]
fn ends_and_strides_past_31_bits_give_the_right_count() {
    let ends = [1 << 31, 3_000_000_000, 1 << 32, 5_000_000_001, 19_000_000_000u64];
    each_fresh_device(|device| {
        let [columns, x] = [0, 1].map(|it| device.upload(&[it; 16]).unwrap());
        for period in [(1 << 31) + 1, 1 << 32, 5_000_000_000] {
            let (all, mut y) = (device.upload(&ends).unwrap(), device.zeros(ends.len()).unwrap());
            every(period, &all, &columns, &x, &mut y).launch(device, ends.len()).unwrap();
            assert_eq!(y.to_vec().unwrap(), ends.map(|end| end.div_ceil(period) as u32));
        }
    });
}
