//! Launches whose checks the host proves away, on both sides of each limit that it tests.

use std::fmt::Debug;

use kernel_runtime::prelude::*;
use kernel_runtime::{Element, Error, Kernel, Launch, Upkeep};

use crate::devices::each_fresh_device;
use crate::oracle::Random;
use crate::tools::validate;

/// The variants differ only on GPUs, and these grids are large.
fn each_gpu(mut test: impl FnMut(&Device)) {
    each_fresh_device(|device| {
        if matches!(device.backend(), Backend::Cuda | Backend::Vulkan) {
            test(device);
        }
    });
}

fn floats(seed: u64, len: usize) -> Vec<f32> {
    let mut random = Random(seed);
    (0..len).map(|_| (random.bits() % 2001) as f32 / 1000.0 - 1.0).collect()
}

fn is_coarsened(kernel: &Kernel) -> bool {
    kernel.variants().last().is_some_and(|last| {
        last.schedule.group[1] == 4 && last.schedule.tile != last.schedule.group
    })
}

#[track_caller]
fn assert_holds<T: Element + PartialEq + Debug>(buffer: &Buffer<T>, expected: &[T]) {
    let actual = buffer.to_vec().unwrap();
    let wrong = (0..expected.len()).find(|&i| actual[i] != expected[i]);
    assert_eq!(wrong.map(|i| (i, &actual[i])), wrong.map(|i| (i, &expected[i])));
}

#[device]
mod code {
    pub fn window([x, y]: [usize; 2], [side, r]: [usize; 2], image: &[u32]) -> u32 {
        let mut sum = 0;
        for row in y.saturating_sub(r)..y + 1 {
            for step in 0..2 * r + 1 {
                if x + step >= r && x + step - r < side {
                    sum += image[row * side + x + step - r] / (r as u32 + 1);
                }
            }
        }
        sum
    }

    pub fn sparse_row(
        [x, row]: [usize; 2],
        width: usize,
        starts: &[u32],
        columns: &[u32],
        dense: &[f32],
    ) -> f32 {
        (starts[row] as usize..starts[row + 1] as usize)
            .map(|k| dense[columns[k] as usize * width + x])
            .sum()
    }

    pub fn between(t: f32, knots: usize, table: &[u8]) -> u8 {
        if t >= 0.0 && t < (knots - 1) as f32 {
            table[t as usize] ^ table[t.floor() as i32 as usize + 1]
        } else {
            0
        }
    }

    pub fn clamped(t: f32, knots: usize, table: &[u8]) -> u8 {
        table[t.max(0.0).min((knots - 1) as f32) as usize]
    }

    pub fn grade(i: usize, x: &[f32], pairs: &mut [[u8; 2]], rest: &mut [f32]) {
        if x[i] < -0.5 {
            pairs[i] = [1, 2];
            rest[i] = x[i];
            return;
        }
        if x[i] > 0.25 {
            rest[i] += 1.0 / x[i];
            pairs[i] = [3, (x[i] * 100.0) as u8];
        } else {
            pairs[i] = [pairs[i][1], 4];
            rest[i] = 0.0;
        }
    }

    pub fn product([j, i]: [usize; 2], [n, k]: [usize; 2], a: &[f32], b: &[f32], c: &mut [f32]) {
        let mut sum = 0.0;
        for l in 0..k {
            sum += a[i * k + l] * b[l * n + j];
        }
        c[i * n + j] = sum + 0.5 * c[i * n + j];
    }

    pub fn blur([x, y]: [usize; 2], [w, h]: [u32; 2], r: i32, image: &[f32], out: &mut [f32]) {
        if x == 0 || x as u32 + 2 >= w || y < 3 || y as u32 > h - 1 {
            return;
        }
        let mut sum = 0.0;
        for dy in -r..=r {
            let row = (y as i32 + dy).clamp(0, h as i32 - 1) as usize;
            sum += image[row * w as usize + x];
        }
        out[y * w as usize + x] += sum;
    }

    pub fn rows(i: usize, n: usize, a: &[f32], x: &[f32], y: &mut [f32]) {
        for j in 0..n {
            y[i] += a[i * n + j] * x[j];
        }
    }

    pub fn nearest(
        i: usize,
        [points, features, centres]: [usize; 3],
        data: &[f32],
        means: &[f32],
    ) -> u32 {
        let (mut best, mut least) = (0, f32::INFINITY);
        for centre in 0..centres {
            let gap = |k| data[k * points + i] - means[centre * features + k];
            let distance: f32 = (0..features).map(|k| gap(k) * gap(k)).sum();
            if distance < least {
                (best, least) = (centre as u32, distance);
            }
        }
        best
    }
}

#[kernel]
fn product(sizes: [usize; 2], a: &[f32], b: &[f32], c: &mut [f32]) {
    code::product(grid::xy(), sizes, a, b, c);
}

#[test]
fn a_coarsened_product_stores_each_element_once() {
    assert!(is_coarsened(product::KERNEL));
    validate(product::KERNEL);
    // The first two have threads to spare, and rows that are aligned and that are not.
    for [m, n, k] in [[651, 1030, 8], [651, 1030, 7], [33, 130, 37], [5, 3, 0]] {
        let (a, b, before) = (floats(1, m * k), floats(2, k * n), floats(3, m * n));
        let mut expected = before.clone();
        (0..m * n).for_each(|at| code::product([at % n, at / n], [n, k], &a, &b, &mut expected));
        each_gpu(|device| {
            let [a, b, mut c] = [&a, &b, &before].map(|it| device.upload(it).unwrap());
            product([n, k], &a, &b, &mut c).launch(device, [n, m]).unwrap();
            assert_holds(&c, &expected);
        });
    }
}

#[test]
fn a_slice_that_is_one_short_still_faults_in_its_thread() {
    let [m, n, k] = [651, 1030, 4];
    each_gpu(|device| {
        let [a, b, mut c] = [m * k, k * n, m * n].map(|len| device.zeros::<f32>(len).unwrap());
        let checks = device.inspect(product::KERNEL).unwrap().checks;
        assert_eq!(Vec::from_iter(checks.iter().map(|it| it.upkeep)), [Upkeep::Host; 3]);
        // The proof of the first launch must not serve the second.
        product([n, k], &a, &b, &mut c).launch(device, [n, m]).unwrap();
        device.sync().unwrap();
        product([n, k], &a, &b, &mut c.slice_mut(1..)).launch(device, [n, m]).unwrap();
        let Err(Error::Fault(fault)) = device.sync() else { panic!("it did not fault") };
        let len = m * n - 1;
        assert_eq!(
            fault.message,
            format!("index out of bounds: the len is {len} but the index is {len}")
        );
        assert_eq!(fault.thread, [n - 1, m - 1, 0]);
    });
}

#[kernel]
fn blur(size: [u32; 2], radius: i32, image: &[f32], out: &mut [f32]) {
    code::blur(grid::xy(), size, radius, image, out);
}

#[test]
fn a_grid_that_was_rounded_up_keeps_within_its_guard() {
    assert!(is_coarsened(blur::KERNEL));
    for ([w, h], radius) in [([1001, 700], 2), ([1001, 700], -1), ([100, 9], 11)] {
        let (size, grid) = ([w as u32, h as u32], [1024, 768]);
        let (image, before) = (floats(1, w * h), floats(2, w * h));
        let mut expected = before.clone();
        (0..w * h).for_each(|at| code::blur([at % w, at / w], size, radius, &image, &mut expected));
        each_gpu(|device| {
            let [image, mut out] = [&image, &before].map(|it| device.upload(it).unwrap());
            blur(size, radius, &image, &mut out).launch(device, grid).unwrap();
            assert_holds(&out, &expected);
        });
    }
}

#[kernel]
fn rows(n: usize, a: &[f32], x: &[f32], y: &mut [f32]) {
    code::rows(grid::index(), n, a, x, y);
}

#[test]
fn rows_of_every_length_and_alignment_add_up_in_order() {
    validate(rows::KERNEL);
    each_gpu(|device| {
        for (n, skip) in (0..12).chain([31, 32, 33, 70]).zip([0, 0, 0, 1].into_iter().cycle()) {
            let (a, x, mut expected) = (floats(1, skip + 67 * n), floats(2, n), floats(3, 67));
            let [on_a, on_x, mut y] = [&a, &x, &expected].map(|it| device.upload(it).unwrap());
            rows(n, &on_a.slice(skip..), &on_x, &mut y).launch(device, 67).unwrap();
            (0..67).for_each(|i| code::rows(i, n, &a[skip..], &x, &mut expected));
            assert_holds(&y, &expected);
        }
    });
}

#[kernel]
fn nearest(sizes: [usize; 3], data: &[f32], means: &[f32], out: &mut [u32]) {
    out[grid::index()] = code::nearest(grid::index(), sizes, data, means);
}

#[test]
fn iterations_that_share_an_inner_loop_keep_their_order() {
    validate(nearest::KERNEL);
    each_gpu(|device| {
        for sizes @ [points, features, centres] in
            [[300, 5, 11], [300, 0, 9], [70, 18, 4], [70, 3, 3]]
        {
            let (data, means) = (floats(1, points * features), floats(2, centres * features));
            let [on_data, on_means] = [&data, &means].map(|it| device.upload(it).unwrap());
            let mut out = device.zeros::<u32>(points).unwrap();
            nearest(sizes, &on_data, &on_means, &mut out).launch(device, points).unwrap();
            assert_holds(
                &out,
                &Vec::from_iter((0..points).map(|i| code::nearest(i, sizes, &data, &means))),
            );
        }
    });
}

#[kernel]
fn digits(start: usize, base: usize, out: &mut [[usize; 2]]) {
    let number = start + grid::index();
    out[grid::index()] = [number / base, number % base];
}

#[test]
fn numbers_past_32_bits_keep_all_their_bits() {
    each_gpu(|device| {
        for start in [0, (1 << 31) - 100, (1 << 31) - 99, (1 << 32) - 50, usize::MAX - 100] {
            for base in [7, (1 << 31) + 1, 1 << 40] {
                let mut out = device.zeros::<[usize; 2]>(100).unwrap();
                digits(start, base, &mut out).launch(device, 100).unwrap();
                assert_holds(
                    &out,
                    &Vec::from_iter((start..start + 100).map(|n| [n / base, n % base])),
                );
            }
        }
    });
}

#[kernel]
fn masked_sum(n: usize, a: &[u32], out: &mut [u32]) {
    let len = n & 1023;
    assert_eq!(a.len(), len);
    out[grid::index()] = (0..len).map(|j| a[j]).sum();
}

#[test]
fn an_equality_is_not_taken_for_a_range() {
    each_gpu(|device| {
        let (a, mut out) = (device.upload(&[1u32; 100]).unwrap(), device.zeros(1).unwrap());
        masked_sum(1124, &a, &mut out).launch(device, 1).unwrap();
        assert_holds(&out, &[100]);
        masked_sum(100, &a.slice(..4), &mut out).launch(device, 1).unwrap();
        assert!(matches!(device.sync(), Err(Error::Fault(_))));
    });
}

#[kernel]
fn late_product(
    first: usize,
    reach: usize,
    sizes: [usize; 2],
    a: &[f32],
    b: &[f32],
    c: &mut [f32],
) {
    let [x, y] = grid::xy();
    if x < first {
        return;
    }
    if x + reach < first {
        return;
    }
    code::product([x, y], sizes, a, b, c);
}

#[test]
fn guards_that_admit_no_thread_let_none_run() {
    assert!(is_coarsened(late_product::KERNEL));
    each_gpu(|device| {
        let ones = vec![1.0f32; 2048 * 512];
        let [a, b, mut c] = [(); 3].map(|()| device.upload(&ones).unwrap());
        let launch = late_product(3000, 3256, [2048, 4], &a, &b, &mut c.slice_mut(..1))
            .launch(device, [2048, 512]);
        launch.unwrap();
        assert_holds(&c, &ones);
    });
}

#[kernel]
fn wander(n: u32, a: &[u32], places: &mut [u32], out: &mut [[u32; 2]]) {
    let (i, mut sums) = (grid::index(), [0; 2]);
    for j in 0..n {
        let place = places[i];
        // SAFETY: `a` is long enough.
        sums[0] += unsafe { *a.get_unchecked(place.wrapping_add(j) as usize) };
        places[i] = place.wrapping_add(2);
    }
    for j in 0..n {
        let loaded = a[j as usize];
        sums[1] += a[(loaded * 3 + j + n - loaded - 2 * loaded) as usize];
    }
    out[i] = sums;
}

#[test]
fn an_index_with_loaded_terms_is_no_row_unless_they_cancel() {
    each_gpu(|device| {
        let a = device.upload(&Vec::from_iter(0..200)).unwrap();
        let (mut places, mut out) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        wander(10, &a, &mut places, &mut out).launch(device, 1).unwrap();
        assert_holds(&out, &[[135, 145]]);
    });
}

#[kernel]
fn at_the_extremes(n: usize, out: &mut [usize]) {
    let i = grid::index();
    if i + n > isize::MAX as usize || (i << 63) >= n {
        return;
    }
    out[i] = ((i + n) << 63) / n;
}

#[test]
fn constants_at_the_ends_of_their_type_are_no_trouble() {
    each_gpu(|device| {
        let mut out = device.upload(&[7usize; 2]).unwrap();
        at_the_extremes(3, &mut out).launch(device, 2).unwrap();
        assert_holds(&out, &[(1 << 63) / 3, 7]);
    });
}

#[kernel]
fn floor_of(limit: u32, x: &[f32], out: &mut [[usize; 3]]) {
    let (i, limit) = (grid::index(), (limit as i32) as f32);
    let below = if x[i] < limit { x[i] as usize } else { 1 };
    out[i] = [below, x[i].min(limit) as usize, x[i].clamp(0.0, 3e9).floor() as usize];
}

#[test]
fn a_bounded_float_converts_as_any_other() {
    let (x, limit) =
        ([f32::NAN, -1.0, 2.5, 2147483520.0, 2147483648.0, 5e9, f32::INFINITY], i32::MAX as f32);
    let below = |x: f32| if x < limit { x as usize } else { 1 };
    let expected = x.map(|x| [below(x), x.min(limit) as usize, x.clamp(0.0, 3e9).floor() as usize]);
    each_gpu(|device| {
        let (x, mut out) = (device.upload(&x).unwrap(), device.zeros(7).unwrap());
        floor_of(i32::MAX as u32, &x, &mut out).launch(device, 7).unwrap();
        assert_holds(&out, &expected);
    });
}

#[kernel]
fn window(sizes: [usize; 2], image: &[u32], out: &mut [u32]) {
    let [x, y] = grid::xy();
    out[y * sizes[0] + x] = code::window([x, y], sizes, image);
}

#[test]
fn each_radius_gets_its_own_code_or_that_for_all() {
    validate(window::KERNEL);
    let side = 70;
    let image = Vec::from_iter((0..side * side).map(|i| (i * 7919 % 1000) as u32));
    let is_specialized = |device: &Device, launch: &Launch| {
        launch.inspect(device, [side; 2]).unwrap().specialized == ["sizes"]
    };
    each_gpu(|device| {
        let (input, mut out) = (device.upload(&image).unwrap(), device.zeros(image.len()).unwrap());
        // The first three that are small are compiled for, and to ask takes no turn.
        assert!((3..9).all(|r| is_specialized(device, &window([side, r], &input, &mut out))));
        for (r, is_own) in [(1, true), (16, false), (0, true), (15, true), (2, false), (1, true)] {
            let launch = window([side, r], &input, &mut out);
            assert_eq!(is_specialized(device, &launch), is_own, "radius {r}");
            launch.launch(device, [side; 2]).unwrap();
            let expected =
                (0..side * side).map(|i| code::window([i % side, i / side], [side, r], &image));
            assert_holds(&out, &Vec::from_iter(expected));
        }
    });
    each_gpu(|device| {
        let [input, mut out] = [(); 2].map(|()| device.upload(&image).unwrap());
        for r in [2, 20, 5] {
            window([side, r], &input, &mut out).prepare(device).unwrap();
        }
        assert_eq!(
            [1, 2, 5].map(|r| is_specialized(device, &window([side, r], &input, &mut out))),
            [false, true, true]
        );
    });
}

#[kernel]
fn sparse_product(width: usize, starts: &[u32], columns: &[u32], dense: &[f32], out: &mut [f32]) {
    let [x, row] = grid::xy();
    out[row * width + x] = code::sparse_row([x, row], width, starts, columns, dense);
}

#[test]
fn coarsened_threads_keep_their_checks_of_loaded_data() {
    assert!(is_coarsened(sparse_product::KERNEL));
    let [width, rows] = [300, 1001];
    let starts = Vec::from_iter((0..=rows as u32).map(|row| 3 * row - row % 3));
    let mut columns = Vec::from_iter((0..starts[rows]).map(|k| k * 13 % 50));
    let dense = floats(1, 51 * width - 1);
    let expected = (0..rows * width)
        .map(|i| code::sparse_row([i % width, i / width], width, &starts, &columns, &dense));
    let (expected, right) = (Vec::from_iter(expected), columns.clone());
    columns[starts[702] as usize] = 50;
    each_gpu(|device| {
        let [starts, right, wrong] =
            [&starts, &right, &columns].map(|it| device.upload(it).unwrap());
        let (dense, mut out) =
            (device.upload(&dense).unwrap(), device.zeros(rows * width).unwrap());
        let launch = sparse_product(width, &starts, &right, &dense, &mut out);
        assert!(launch.inspect(device, [width, rows]).unwrap().fused > 1);
        launch.launch(device, [width, rows]).unwrap();
        assert_holds(&out, &expected);
        sparse_product(width, &starts, &wrong, &dense, &mut out)
            .launch(device, [width, rows])
            .unwrap();
        let Err(Error::Fault(fault)) = device.sync() else { panic!("it did not fault") };
        assert_eq!(fault.message, "index out of bounds: the len is 15299 but the index is 15299");
        assert_eq!(fault.thread, [width - 1, 702, 0]);
    });
}

#[kernel]
fn grade(x: &[f32], pairs: &mut [[u8; 2]], rest: &mut [f32]) {
    code::grade(grid::index(), x, pairs, rest);
}

#[test]
fn stores_that_a_branch_chooses_between_become_one() {
    validate(grade::KERNEL);
    let (x, before) = (floats(1, 5003), floats(2, 5003));
    let (mut pairs, mut rest) = (vec![[8, 9]; x.len()], before.clone());
    (0..x.len()).for_each(|i| code::grade(i, &x, &mut pairs, &mut rest));
    each_gpu(|device| {
        let [input, mut actual_rest] = [&x, &before].map(|it| device.upload(it).unwrap());
        let mut actual_pairs = device.upload(&vec![[8u8, 9]; x.len()]).unwrap();
        grade(&input, &mut actual_pairs, &mut actual_rest).launch(device, x.len()).unwrap();
        assert_holds(&actual_pairs, &pairs);
        assert_holds(&actual_rest, &rest);
    });
}

#[kernel]
fn between(knots: usize, x: &[f32], gains: &[f32], table: &[u8], out: &mut [u8]) {
    let i = grid::index();
    out[i] = gains.iter().map(|gain| code::between(x[i] * gain, knots, table)).sum();
}

#[kernel]
fn clamped(knots: usize, x: &[f32], gains: &[f32], table: &[u8], out: &mut [u8]) {
    let i = grid::index();
    out[i] = gains.iter().map(|gain| code::clamped(x[i] * gain, knots, table)).sum();
}

#[test]
fn an_index_from_a_tested_float_is_checked_only_if_it_can_be_out_of_bounds() {
    let mut x = Vec::from_iter(floats(1, 100_000).iter().map(|x| 40.0 + 90.0 * x));
    x[..5].copy_from_slice(&[f32::NAN, f32::INFINITY, 100.0, 99.99999, -0.0]);
    // This many less one becomes a greater `f32`.
    let inexact = (1 << 24) + 4;
    let table = Vec::from_iter((0..inexact).map(|i| (i * 7) as u8));
    each_gpu(|device| {
        let [input, gains] = [&x[..], &[1.0]].map(|it| device.upload(it).unwrap());
        let [whole, enough, short] =
            [inexact, 101, 100].map(|len| device.upload(&table[..len]).unwrap());
        let mut out = device.zeros(x.len()).unwrap();
        let is_unchecked = |launch: &Launch| {
            let checks = launch.inspect(device, x.len()).unwrap().checks;
            checks.iter().all(|check| check.upkeep == Upkeep::Host)
        };
        let launch = between(101, &input, &gains, &enough, &mut out);
        assert!(is_unchecked(&launch));
        launch.launch(device, x.len()).unwrap();
        assert_holds(&out, &Vec::from_iter(x.iter().map(|&t| code::between(t, 101, &table))));
        let launch = clamped(101, &input, &gains, &enough, &mut out);
        assert!(is_unchecked(&launch));
        launch.launch(device, x.len()).unwrap();
        assert_holds(&out, &Vec::from_iter(x.iter().map(|&t| code::clamped(t, 101, &table))));

        let faults_at_end = |launch: Launch, len: usize| {
            launch.launch(device, x.len()).unwrap();
            let Err(Error::Fault(fault)) = device.sync() else { panic!("it did not fault") };
            let expected = format!("index out of bounds: the len is {len} but the index is ");
            assert!(fault.message.starts_with(&expected), "{fault}");
        };
        faults_at_end(between(101, &input, &gains, &short, &mut out), 100);
        faults_at_end(clamped(101, &input, &gains, &short, &mut out), 100);
        faults_at_end(clamped(usize::MAX, &input, &gains, &enough, &mut out), 101);
        faults_at_end(clamped(inexact, &input, &gains, &whole, &mut out), inexact);
    });
}
