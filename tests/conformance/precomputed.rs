//! Work that is the same for all threads, which the host or the compiler does for them.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

use crate::devices::each_device;
use crate::oracle::Random;
use crate::tools::validate;

/// Tests `/` and `%` by an argument, against the host's.
macro_rules! division {
    ($test:ident, $kernel:ident, $ty:ty) => {
        #[kernel]
        fn $kernel(divisor: $ty, x: &[$ty], out: &mut [[$ty; 2]]) {
            let i = grid::index();
            out[i] = [x[i].wrapping_div(divisor), x[i].wrapping_rem(divisor)];
        }

        #[test]
        fn $test() {
            validate($kernel::KERNEL);
            let mut random = Random(1);
            let mut draw = || (random.bits() as i64 >> (random.bits() % 64)) as $ty;
            let ends =
                [<$ty>::MIN, <$ty>::MIN + 1, <$ty>::MAX, <$ty>::MAX / 2 + 1, !0, !1, 1, 2, 3, 7];
            let x = Vec::from_iter(ends.into_iter().chain((0..300).map(|_| draw())));
            each_device(|device| {
                let (input, mut out) = (device.upload(&x).unwrap(), device.zeros(x.len()).unwrap());
                let ptx = $kernel(3, &input, &mut out).inspect(device, x.len()).unwrap().ptx;
                assert!(!ptx.contains("div.") && !ptx.contains("rem."), "{ptx}");
                for &divisor in x[..30].iter().filter(|&&it| it != 0) {
                    $kernel(divisor, &input, &mut out).launch(device, x.len()).unwrap();
                    let expected =
                        x.iter().map(|it| [it.wrapping_div(divisor), it.wrapping_rem(divisor)]);
                    assert_eq!(out.to_vec().unwrap(), Vec::from_iter(expected), "by {divisor}");
                }
                $kernel(0, &input, &mut out).launch(device, x.len()).unwrap();
                let Err(Error::Fault(fault)) = device.sync() else { panic!("it did not fault") };
                assert_eq!(fault.message, "attempt to divide by zero");
            });
        }
    };
}

division!(division_of_u32, divide_u32, u32);
division!(division_of_i32, divide_i32, i32);
division!(division_of_u64, divide_u64, u64);
division!(division_of_i64, divide_i64, i64);

#[device]
fn shade(
    i: usize,
    [threads, width]: [usize; 2],
    sigma: f32,
    gain: f64,
    is_dark: bool,
    x: &[f32],
) -> f32 {
    let (row, column) = (i / width % (threads / 7 + 1), i % width);
    let spread = if is_dark { -0.5 / (sigma * sigma) } else { sigma.sqrt().exp() };
    x[column] * spread + row as f32 * (gain / x.len() as f64).sqrt() as f32
}

#[kernel]
fn paint(width: usize, sigma: f32, gain: f64, is_dark: bool, x: &[f32], out: &mut [f32]) {
    out[grid::index()] = shade(grid::index(), [grid::size(), width], sigma, gain, is_dark, x);
}

#[test]
fn formulas_follow_the_arguments_of_launches_and_of_graphs() {
    validate(paint::KERNEL);
    let (len, x) = (1000, Vec::from_iter((0..64).map(|i| i as f32 - 20.5)));
    each_device(|device| {
        let (input, mut out) = (device.upload(&x).unwrap(), device.zeros(len).unwrap());
        let mut graph = Graph::new(device);
        let launch = paint(1, 1.0, 2.5, true, &input, &mut out);
        launch
            .record(&mut graph, len)
            .unwrap()
            .name("width", "width")
            .unwrap()
            .name("sigma", "sigma")
            .unwrap();
        for (width, sigma) in [(1, 1.0f32), (64, 0.3), (13, 7.0), (13, 0.1), (37, 0.1)] {
            let expected =
                Vec::from_iter((0..len).map(|i| shade(i, [len, width], sigma, 2.5, true, &x)));
            graph.set("width", width).unwrap().set("sigma", sigma).unwrap().replay().unwrap();
            assert_eq!(out.to_vec().unwrap(), expected);
            out.fill(0.0).unwrap();
            paint(width, sigma, 2.5, true, &input, &mut out).launch(device, len).unwrap();
            assert_eq!(out.to_vec().unwrap(), expected);
        }
    });
}

#[test]
fn a_formula_has_the_bits_that_a_thread_would_give() {
    let mut results = Vec::new();
    each_device(|device| {
        let (x, mut out) =
            (device.upload(&[1.5f32, -3.0]).unwrap(), device.zeros::<f32>(50).unwrap());
        paint(2, 0.7, 1e9, false, &x, &mut out).launch(device, 50).unwrap();
        results.push(out.to_vec().unwrap());
    });
    assert!(results.iter().all(|it| *it == results[0]));
    assert!((results[0][0] - 1.5 * 0.7f32.sqrt().exp()).abs() < 1e-6);
}

#[kernel]
fn look_up(period: usize, keys: &[u32], table: &[u32], out: &mut [u32]) {
    let i = grid::index();
    out[i] = table[keys[i] as usize] + (i / period) as u32;
}

#[test]
fn a_check_that_stays_still_has_its_length() {
    each_device(|device| {
        let [keys, table, mut out] =
            [[0, 2, 3], [5; 3], [0; 3]].map(|it| device.upload(&it).unwrap());
        look_up(2, &keys, &table, &mut out).launch(device, 3).unwrap();
        let Err(Error::Fault(fault)) = device.sync() else { panic!("it did not fault") };
        assert_eq!(fault.message, "index out of bounds: the len is 3 but the index is 3");
    });
}

/// Tests `/` and `%` by constants of each kind: powers of two, and those whose reciprocals do and do not fit.
macro_rules! by_constants {
    ($test:ident, $kernel:ident, $ty:ty, [$($divisor:expr),*]) => {
        #[kernel]
        fn $kernel(x: &[$ty], out: &mut [[[$ty; 2]; 8]]) {
            let x = x[grid::index()];
            out[grid::index()] = [$([x / $divisor, x % $divisor]),*];
        }

        #[test]
        fn $test() {
            validate($kernel::KERNEL);
            assert!(!$kernel::KERNEL.ptx().contains("div.") && !$kernel::KERNEL.ptx().contains("rem."));
            let mut random = Random(2);
            let ends = (0..120).flat_map(|step| [<$ty>::MIN + step, <$ty>::MAX - step, step]);
            let x = Vec::from_iter(ends.chain((0..2000).map(|_| random.bits() as $ty)));
            let expected = Vec::from_iter(x.iter().map(|x| [$([x / $divisor, x % $divisor]),*]));
            each_device(|device| {
                let mut out = device.zeros(x.len()).unwrap();
                $kernel(&device.upload(&x).unwrap(), &mut out).launch(device, x.len()).unwrap();
                assert_eq!(out.to_vec().unwrap(), expected);
            });
        }
    };
}

by_constants!(u8_by_constants, parts_of_u8, u8, [3, 7, 10, 16, 19, 127, 129, 255]);
by_constants!(i16_by_constants, parts_of_i16, i16, [3, -7, 4, -4, 255, 1000, i16::MAX, i16::MIN]);
by_constants!(
    u32_by_constants,
    parts_of_u32,
    u32,
    [3, 7, 10, 255, 641, 1_000_003, 0x8000_0001, u32::MAX]
);
by_constants!(
    i32_by_constants,
    parts_of_i32,
    i32,
    [3, 7, -7, 2, -8, 1_000_003, i32::MAX, i32::MIN]
);
by_constants!(
    u64_by_constants,
    parts_of_u64,
    u64,
    [3, 7, 10, 1_000_003, 1 << 40, (1 << 32) + 15, (1 << 63) + 1, u64::MAX]
);
by_constants!(
    i64_by_constants,
    parts_of_i64,
    i64,
    [3, 7, -10, 16, 1_000_003, -(1 << 40), i64::MAX, i64::MIN]
);
