//! Specialization constants.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, f16};

use crate::devices::{each_device, each_fresh_device};

#[device]
const RADIUS: u32 = 1;

#[kernel]
fn blur(x: &[u32], #[spec(default = RADIUS + 1)] radius: u32, y: &mut [u32]) {
    y[grid::index()] = x[grid::index()..][..2 * radius as usize + 1].iter().sum();
}

fn blurred(x: &[u32], radius: usize, len: usize) -> Vec<u32> {
    x.windows(2 * radius + 1).map(|window| window.iter().sum()).take(len).collect()
}

#[test]
fn a_launch_that_sets_nothing_gets_the_default() {
    let values: Vec<u32> = (0..400).map(|i| i * i).collect();
    each_device(|device| {
        let (x, mut y) = (device.upload(&values).unwrap(), device.zeros(300).unwrap());
        for radius in [None, Some(5), None, Some(0), Some(5), Some(2), None] {
            match radius {
                Some(radius) => blur(&x, &mut y).with_radius(radius).launch(device, 300).unwrap(),
                None => blur(&x, &mut y).launch(device, 300).unwrap(),
            }
            assert_eq!(y.to_vec().unwrap(), blurred(&values, radius.unwrap_or(2) as usize, 300));
        }
        let launch = blur(&x, &mut y).with_radius(9).with_radius(7);
        launch.prepare(device).unwrap();
        launch.launch(device, 300).unwrap();
        assert_eq!(y.to_vec().unwrap(), blurred(&values, 7, 300));
    });
}

#[kernel]
fn weighted(x: &[f32], w: &[f32], y: &mut [f32], #[spec(default = 1)] radius: usize) {
    let i = grid::index();
    if i >= radius && i + radius < x.len() {
        let mut sum = 0.0;
        for k in 0..=2 * radius {
            sum += w[k] * x[i + radius - k];
        }
        y[i] = sum;
    }
}

#[kernel]
fn clamped(x: &[f32], y: &mut [f32], #[spec(default = 1)] radius: i32) {
    let (i, last) = (grid::index() as i32, x.len() as i32 - 1);
    y[i as usize] = (-radius..=radius).map(|k| x[(i + k).clamp(0, last) as usize]).sum();
}

#[test]
fn filters_add_in_order_at_every_radius_and_alignment() {
    let values: Vec<f32> = (0..1100).map(|i| (i * i % 1013) as f32 / 7.0 - 60.0).collect();
    each_device(|device| {
        let all = device.upload(&values).unwrap();
        for (radius, from, to) in
            [(0, 0, 0), (1, 0, 0), (2, 1, 1), (7, 0, 0), (8, 3, 0), (21, 2, 2)]
        {
            let (x, input, len) = (all.slice(from..), &values[from..], values.len() - from);
            let mut y = device.zeros::<f32>(to + len).unwrap();

            let launch = weighted(&x, &all, &mut y.slice_mut(to..)).with_radius(radius);
            launch.launch(device, len).unwrap();
            let mut expected = vec![0.0; len];
            for (sum, window) in expected[radius..].iter_mut().zip(input.windows(2 * radius + 1)) {
                *sum = window.iter().rev().zip(&values).fold(0.0, |sum, (x, w)| sum + w * x);
            }
            assert_eq!(y.to_vec().unwrap()[to..], expected, "radius {radius}");

            let launch = clamped(&x, &mut y.slice_mut(to..)).with_radius(radius as i32);
            launch.launch(device, len).unwrap();
            let near = |j: usize| input[j.saturating_sub(radius).min(len - 1)];
            let expected: Vec<f32> =
                (0..len).map(|i| (i..=i + 2 * radius).map(near).sum()).collect();
            assert_eq!(y.to_vec().unwrap()[to..], expected, "radius {radius}");
        }
    });
}

#[kernel]
fn pick(#[spec(default = 0)] index: usize, #[spec(default = 1)] divisor: u32) -> u32 {
    [10, 20, 30][index] / divisor
}

#[test]
fn no_check_is_dropped_because_the_default_passes_it() {
    each_fresh_device(|device| {
        assert_eq!(pick().launch(device, 1).unwrap(), 10);
        assert_eq!(pick().with_divisor(3).with_index(2).launch(device, 1).unwrap(), 10);
        for (launch, message) in
            [(pick().with_index(3), "index is 3"), (pick().with_divisor(0), "by zero")]
        {
            let error = launch.launch(device, 1).unwrap_err().to_string();
            assert!(error.ends_with(message), "{error}");
            assert!(device.sync().is_err());
        }
    });
}

#[test]
fn more_values_than_the_cache_holds_run_in_order() {
    each_device(|device| {
        let mut y = device.zeros::<u32>(140).unwrap();
        for i in 0..140 {
            let launch = pick().with_divisor(i as u32 / 3 + 1).with_index(i % 3);
            launch.launch_into(device, 1, &mut y.slice_mut(i..=i)).unwrap();
        }
        assert_eq!(
            y.to_vec().unwrap(),
            Vec::from_iter((0..140).map(|i| (i % 3 + 1) * 10 / (i / 3 + 1)))
        );
    });
}

#[device]
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Inner {
    flag: bool,
    scale: f64,
    taps: [i16; 3],
}

#[device]
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Outer {
    tag: u8,
    inner: [Inner; 2],
    table: [f32; 40],
}

#[device]
const fn outer(seed: u8) -> Outer {
    let inner =
        Inner { flag: seed % 2 == 1, scale: seed as f64 / 3.0, taps: [-1, seed as i16, 300] };
    let mut table = [0.5; 40];
    table[39] = seed as f32;
    Outer { tag: seed, inner: [inner, Inner { flag: !inner.flag, ..inner }], table }
}

#[kernel]
fn unpack(
    before: u8,
    #[spec(default = -3)] small: i8,
    #[spec(default = outer(7))] mut whole: Outer,
    out: &mut [Outer],
    #[spec(default = f16::ONE)] r#half: f16,
    #[spec(default = 0.0)] zero: f32,
) -> (u8, i8, f16, u32, f32) {
    whole.tag += 1;
    out[0] = whole;
    (before, small, half, zero.to_bits(), whole.table[before as usize])
}

#[test]
fn a_short_array_can_be_a_constant() {
    #[kernel(reduce = sum)]
    fn total(#[spec(default = [1, 2, 4])] taps: [u8; 3]) -> u8 {
        taps[grid::index()]
    }
    each_device(|device| {
        assert_eq!(total().launch(device, 3).unwrap(), 7);
        assert_eq!(total().with_taps([8, 16, 32]).launch(device, 3).unwrap(), 56);
    });
}

#[test]
fn any_element_can_be_a_constant() {
    each_device(|device| {
        let mut out = device.zeros::<Outer>(1).unwrap();
        assert_eq!(unpack(39, &mut out).launch(device, 1).unwrap(), (39, -3, f16::ONE, 0, 7.0));
        assert_eq!(out.to_vec().unwrap(), [Outer { tag: 8, ..outer(7) }]);
        let set = unpack(39, &mut out).with_whole(outer(100)).with_small(-128).with_half(f16::MIN);
        assert_eq!(set.launch(device, 1).unwrap(), (39, -128, f16::MIN, 0, 100.0));
        assert_eq!(out.to_vec().unwrap(), [Outer { tag: 101, ..outer(100) }]);
        // The two zeros are equal, but their bits are not.
        assert_eq!(unpack(0, &mut out).with_zero(-0.0).launch(device, 1).unwrap().3, 1 << 31);
    });
}

#[kernel(instances(T = [f32, f64]), reduce = sum)]
fn scaled<T: Float>(x: &[T], #[spec(default = T::ONE)] factor: T) -> T {
    x[grid::index()] * factor
}

#[test]
fn a_generic_kernel_can_have_constants_of_its_type() {
    each_device(|device| {
        let (single, double) =
            (device.upload(&[1.5f32; 9]).unwrap(), device.upload(&[0.25f64; 9]).unwrap());
        assert_eq!(scaled(&single).launch(device, 8).unwrap(), 12.0);
        assert_eq!(scaled(&double).with_factor(-4.0).launch(device, 9).unwrap(), -9.0);
    });
}

#[kernel(group = 64)]
fn tiled_blur(x: &[u32], y: &mut [u32], #[spec(default = 3)] radius: u32) {
    let tile = group::shared_slice::<u32>(64 + 2 * radius as usize);
    let weights = group::shared_slice::<u8>((2 * radius + 1).max(5).div_ceil(2) as usize * 2);
    let offset = group::shared::<u32>();
    for i in (group::thread()..tile.len()).step_by(64) {
        tile[i] = x[group::index() * 64 + i];
    }
    for i in (group::thread()..weights.len()).step_by(64) {
        weights[i] = 1;
    }
    if group::thread() == 0 {
        *offset = 0;
    }
    group::barrier();
    let taps = (0..=2 * radius as usize).map(|k| tile[group::thread() + k] * u32::from(weights[k]));
    y[grid::index()] = taps.sum::<u32>() + *offset;
}

#[test]
fn constants_size_group_memory() {
    let values: Vec<u32> = (0..3000).map(|i| i * 7 % 101).collect();
    each_device(|device| {
        let (x, mut y) = (device.upload(&values).unwrap(), device.zeros(192).unwrap());
        for radius in [1000, 0, 50] {
            tiled_blur(&x, &mut y).with_radius(radius).launch_groups(device, 3).unwrap();
            assert_eq!(y.to_vec().unwrap(), blurred(&values, radius as usize, 192));
            tiled_blur(&x, &mut y).launch_groups(device, 3).unwrap();
            assert_eq!(y.to_vec().unwrap(), blurred(&values, 3, 192));
        }
        let error =
            tiled_blur(&x, &mut y).with_radius(1 << 30).launch_groups(device, 1).unwrap_err();
        assert!(matches!(error, Error::Unsupported { .. }), "{error}");
        assert!(error.to_string().contains("bytes of group memory"), "{error}");
    });
}

#[device]
const fn width() -> u32 {
    2
}

#[device]
fn add(a: u32, b: u32) -> u32 {
    a + b
}

#[test]
fn the_body_hides_nothing_from_defaults_and_options() {
    #[kernel(group = RADIUS as usize, reduce = add)]
    fn hiding(
        #[spec(default = width())] width: u32,
        #[spec(default = width() + RADIUS)] height: u32,
    ) -> u32 {
        const RADIUS: u32 = 100;
        fn add(a: u32, b: u32) -> u32 {
            a * b
        }
        add(width, RADIUS) + height * 10 + group::size() as u32
    }
    each_device(|device| assert_eq!(hiding().launch_groups(device, 2).unwrap(), 2 * 231));
}

#[test]
fn a_constant_has_a_parameters_scope_and_hygiene() {
    #[kernel]
    fn hidden(#[spec(default = 2)] _size: u32) -> usize {
        fn _size() {}
        size_of_val(&_size)
    }
    macro_rules! namesakes {
        ($passed:ident) => {
            #[kernel]
            fn namesakes($passed: u32, #[spec(default = 9)] x: u32) -> u32 {
                $passed * 100 + x
            }
        };
    }
    namesakes!(x);
    each_device(|device| {
        assert_eq!(hidden().launch(device, 1).unwrap(), 0);
        assert_eq!(namesakes(3).launch(device, 1).unwrap(), 309);
        assert_eq!(namesakes(3).with_x(5).launch(device, 1).unwrap(), 305);
    });
}

#[test]
fn the_code_is_valid() {
    for kernel in [blur::KERNEL, weighted::KERNEL, unpack::KERNEL, tiled_blur::KERNEL] {
        crate::tools::validate(kernel);
    }
    let radius = blur::KERNEL.signature().constants().next().unwrap();
    assert_eq!((&*radius.name, &*radius.default), ("radius", &[2, 0, 0, 0][..]));
}
