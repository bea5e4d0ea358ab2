//! Return values, and `reduce`.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Scalar, bf16, f16};

use crate::devices::{each_device, each_fresh_device};

/// The documented tree: neighbours in pairs, with an odd one out left for the next level.
fn tree<T: Copy>(mut values: Vec<T>, op: impl Fn(T, T) -> T) -> T {
    while values.len() > 1 {
        let pairs = values.chunks(2).map(|pair| pair.iter().copied().reduce(&op).unwrap());
        values = pairs.collect();
    }
    values[0]
}

/// Of many sizes and both signs, so that any other order of addition shows.
fn floats(len: usize) -> Vec<f32> {
    let hash = |i: usize| (i as u32).wrapping_mul(0x9e37_79b9).rotate_left(13);
    (0..len).map(|i| (hash(i) as i32 >> (i % 23)) as f32 / 1024.0).collect()
}

const LENGTHS: [usize; 10] = [1, 2, 3, 17, 255, 256, 257, 4096, 4099, 70_001];

#[kernel(instances(T = [bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f16, bf16, f32, f64]))]
fn first<T: kernel_runtime::Element + Copy>(x: &[T]) -> T {
    x[grid::index()]
}

#[test]
fn each_primitive_comes_back() {
    macro_rules! check {
        ($device:ident: $($value:expr, $other:expr;)*) => {$({
            let x = $device.upload(&[$value, $other, $other]).unwrap();
            assert_eq!(first(&x).launch($device, 3).unwrap(), $value);
        })*};
    }
    each_device(|device| {
        check! { device:
            true, false; false, true; 0xfe_u8, 1; 0xfedc_u16, 1; 0xfedc_ba98_u32, 1; u64::MAX - 9, 1;
            usize::MAX / 3, 1; -127_i8, 1; -32_000_i16, 1; i32::MIN, 1; i64::MIN + 5, 1; -7_isize, 1;
            f16::from_f32(-1.5), f16::ONE; bf16::from_f32(3e30), bf16::ONE; -0.1_f32, 1.0; 1e300_f64, 1.0;
        }
    });
}

#[kernel]
fn mixed(y: &mut [u32]) -> (u8, f64, bool, i16) {
    let [x, row] = grid::xy();
    y[row * 5 + x] += 1;
    if x + row > 0 {
        return (0, 0.0, false, 0);
    }
    (200, 0.25, true, -(grid::size() as i16))
}

#[test]
fn without_reduce_all_threads_run_and_the_first_gives_the_value() {
    each_device(|device| {
        let mut y = device.zeros::<u32>(15).unwrap();
        assert_eq!(mixed(&mut y).launch(device, [5, 3]).unwrap(), (200, 0.25, true, -5));
        assert_eq!(y.to_vec().unwrap(), [1; 15]);
        assert!(matches!(mixed(&mut y).launch(device, [0, 1]), Err(Error::NoValue { .. })));
    });
}

#[kernel(reduce = sum)]
fn sum(x: &[f32]) -> f32 {
    x[grid::index()]
}

#[test]
fn a_float_sum_follows_the_tree_at_any_length_and_alignment() {
    let values = floats(70_004);
    each_device(|device| {
        let x = device.upload(&values).unwrap();
        for (len, start) in LENGTHS.into_iter().flat_map(|len| [(len, 0), (len, 3)]) {
            let got = sum(&x.slice(start..)).launch(device, len).unwrap();
            let expected = tree(values[start..][..len].to_vec(), |a, b| a + b);
            assert_eq!(got.to_bits(), expected.to_bits(), "{len} from {start}");
        }
        assert_eq!(sum(&x).launch(device, 0).unwrap().to_bits(), 0);
        assert_eq!(sum(&x).launch(device, [4, 0]).unwrap().to_bits(), 0);
    });
}

#[kernel(reduce = sum)]
fn sum_box(x: &[f32]) -> (f32, u64) {
    let ([i, j, k], [width, height, _]) = (grid::xyz(), grid::size_xyz());
    (x[(k * height + j) * width + i], 1)
}

#[test]
fn a_grid_is_combined_along_x_then_y_then_z() {
    each_device(|device| {
        for [width, height, depth] in [[300, 7, 3], [1, 270, 1], [1, 1, 5], [4100, 2, 1], [3, 1, 2]]
        {
            let values = floats(width * height * depth);
            let along = |values: &[f32], len| -> Vec<f32> {
                values.chunks(len).map(|run| tree(run.to_vec(), |a, b| a + b)).collect()
            };
            let expected = along(&along(&along(&values, width), height), depth)[0];
            let x = device.upload(&values).unwrap();
            let got = sum_box(&x).launch(device, [width, height, depth]).unwrap();
            assert_eq!(got, (expected, values.len() as u64));
        }
    });
}

#[kernel(reduce = min)]
fn least(x: &[f32]) -> (f32, i8, bool) {
    let x = x[grid::index()];
    (x, x as i8, x > -3e6)
}

#[kernel(reduce = max)]
fn doubled_most(x: &mut [u16]) -> u16 {
    x[grid::index()] *= 2;
    x[grid::index()]
}

#[test]
fn min_and_max_go_field_by_field_and_pass_over_nan() {
    let mut values = floats(5000);
    (values[0], values[4999]) = (f32::NAN, f32::NAN);
    let counts: Vec<u16> = (0..5000).map(|i| (i * 7919 % 30_011) as u16).collect();
    each_device(|device| {
        let x = device.upload(&values).unwrap();
        let expected = (values.iter().copied().fold(f32::NAN, f32::min), -128, false);
        assert_eq!(least(&x).launch(device, 5000).unwrap(), expected);
        assert!(matches!(least(&x).launch(device, 0), Err(Error::NoValue { .. })));

        let mut y = device.upload(&counts).unwrap();
        let doubled: Vec<u16> = counts.iter().map(|count| count * 2).collect();
        assert_eq!(doubled_most(&mut y).launch(device, 5000).ok(), doubled.iter().copied().max());
        assert_eq!(y.to_vec().unwrap(), doubled);
    });
}

/// Composes two maps of the form `x * a + b`, so the order matters.
#[device]
fn then(f: (u32, u32), g: (u32, u32)) -> (u32, u32) {
    (f.0.wrapping_mul(g.0), f.1.wrapping_mul(g.0).wrapping_add(g.1))
}

#[kernel(reduce = then)]
fn compose(x: &[[u32; 2]]) -> (u32, u32) {
    let [a, b] = x[grid::index()];
    (a, b)
}

#[device]
fn gcd(mut a: u32, mut b: u32) -> u32 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[kernel(reduce = gcd)]
fn common_factors(step: u32) -> (u32, u32) {
    let i = grid::index() as u32;
    ((i + 2) * step, (i + 5) * 6)
}

#[device]
fn later<T: PartialOrd>(a: T, b: T) -> T {
    if b > a { b } else { a }
}

#[kernel(reduce = later)]
fn each_greatest() -> (u8, f32) {
    (100 - grid::index() as u8, grid::index() as f32)
}

#[device]
fn better<T: PartialOrd>(a: (T, usize), b: (T, usize)) -> (T, usize) {
    if b.0 > a.0 { b } else { a }
}

#[kernel(reduce = better, instances(T = [f32]))]
fn arg_max<T: Scalar + Copy + PartialOrd>(x: &[T]) -> (T, usize) {
    (x[grid::index()], grid::index())
}

#[test]
fn a_function_combines_whole_values_in_order_or_else_each_field() {
    let maps: Vec<[u32; 2]> = (0..9001u32).map(|i| [2 * i + 3, i ^ 0x55]).collect();
    let values = floats(3000);
    each_device(|device| {
        let x = device.upload(&maps).unwrap();
        let expected = maps.iter().map(|&[a, b]| (a, b)).reduce(then);
        assert_eq!(compose(&x).launch(device, maps.len()).ok(), expected);
        assert_eq!(common_factors(35).launch(device, 1000).unwrap(), (35, 6));
        assert_eq!(each_greatest().launch(device, 50).unwrap(), (100, 49.0));
        let x = device.upload(&values).unwrap();
        assert_eq!(
            arg_max(&x).launch(device, 3000).ok(),
            values.iter().copied().zip(0..).reduce(better)
        );
    });
}

#[kernel(group = [12, 8], reduce = sum)]
fn in_groups(x: &[f32]) -> f32 {
    let [i, j] = grid::xy();
    let own = x[j * grid::size() + i];
    if group::all(own < 1e30) { own } else { 0.0 }
}

#[test]
fn a_group_kernel_combines_each_group_and_then_the_groups() {
    let values = floats(36 * 16);
    let group = |x: usize, y: usize| {
        let own = (0..96).map(|rank| values[(y * 8 + rank / 12) * 36 + x * 12 + rank % 12]);
        tree(own.collect(), |a, b| a + b)
    };
    let row = |y| group(0, y) + group(1, y) + group(2, y);
    each_device(|device| {
        let x = device.upload(&values).unwrap();
        assert_eq!(in_groups(&x).launch_groups(device, [3, 2]).unwrap(), row(0) + row(1));
    });
}

#[test]
fn launch_into_leaves_each_field_in_its_buffer() {
    each_device(|device| {
        let x = device.upload(&vec![0.5f32; 9000]).unwrap();
        let (mut sums, mut count) =
            (device.upload(&[7.0f32; 4]).unwrap(), device.zeros(1).unwrap());
        sum(&x).launch_into(device, 9000, &mut sums.slice_mut(1..2)).unwrap();
        sum(&x).launch_into(device, 0, &mut sums.slice_mut(2..3)).unwrap();
        sum_box(&x)
            .launch_into(device, [10, 1, 1], (&mut sums.slice_mut(3..), &mut count))
            .unwrap();
        assert_eq!(
            (sums.to_vec().unwrap(), count.to_vec().unwrap()),
            (vec![7.0, 4500.0, 0.0, 5.0], vec![10])
        );

        let error = sum(&x).launch_into(device, 1, &mut sums).unwrap_err();
        assert!(matches!(error, Error::LengthMismatch { from: 1, to: 4, .. }));
        let error = sum(&sums).launch_into(device, 4, &mut sums.slice_mut(..1)).unwrap_err();
        assert!(error.to_string().contains("overlaps `x`"), "{error}");
    });
}

#[device]
fn add_exactly(a: u8, b: u8) -> u8 {
    a.checked_add(b).expect("too many")
}

#[kernel(reduce = add_exactly)]
fn count_marked(marks: &[u8]) -> u8 {
    marks[grid::index()]
}

#[test]
fn a_launch_that_waits_reports_its_panic() {
    each_fresh_device(|device| {
        let x = device.upload(&vec![1.0f32; 5000]).unwrap();
        let Err(Error::Fault(fault)) = sum(&x).launch(device, 5001) else { panic!("no fault") };
        assert_eq!((fault.thread, &*fault.kernel), ([5000, 0, 0], "sum"));
        assert_eq!(fault.message, "index out of bounds: the len is 5000 but the index is 5000");
        assert!(device.sync().is_err());

        let mut total = device.zeros::<f32>(1).unwrap();
        sum(&x).launch_into(device, 5001, &mut total).unwrap();
        assert!(matches!(total.to_vec(), Err(Error::Fault(_))));
        sum(&x).launch_into(device, 5000, &mut total).unwrap();
        assert_eq!(total.to_vec().unwrap(), [5000.0]);
        assert!(device.sync().is_err());

        // The last is too many only when the groups' values meet.
        for (len, every, expected) in [(255, 1, Some(255)), (256, 1, None), (30_000, 100, None)] {
            let marks: Vec<u8> = (0..len).map(|i| u8::from(i % every == 0)).collect();
            let got = count_marked(&device.upload(&marks).unwrap()).launch(device, len);
            assert!(got.as_ref().err().is_none_or(|error| error.to_string().ends_with("too many")));
            assert_eq!((got.ok(), device.sync().is_ok()), (expected, expected.is_some()));
        }
    });
}

#[test]
fn the_code_is_valid() {
    for kernel in [sum::KERNEL, least::KERNEL, compose::KERNEL, mixed::KERNEL, in_groups::KERNEL] {
        crate::tools::validate(kernel);
    }
    assert!(sum::KERNEL.ptx().contains("ld.global.nc.v4"));
    assert_eq!(
        least::KERNEL.signature().returns().map(|it| it.to_string()).collect::<Vec<_>>(),
        ["f32", "i8", "bool"]
    );
}
