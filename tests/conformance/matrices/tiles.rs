//! Tiles against plain loops in `f64`.

use kernel_runtime::matrix::{Accumulator, Chunk, Entry, Factor, Left, Right};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, GroupLaunch, Target, bf16, f16};

use super::{each_subgroup_size, numbers};
use crate::devices::{each_device, each_fresh_device};

const LEN: usize = 704;

/// The first subgroup adds three products, with each factor loaded both ways and from both kinds of memory.
#[kernel(group = 64, instances(T = [f16, bf16, f32, i8]))]
fn products<T: Factor>(start: usize, stride: usize, x: &[T], sums: &mut [T::Sum]) {
    let near = group::shared::<[T; 704]>();
    for at in (group::thread()..704).step_by(64) {
        near[at] = x[at];
    }
    group::barrier();
    if subgroup::index() == 0 {
        let (a, b) = (&near[start..], &near[start + 32..]);
        let mut sum = Accumulator::load(sums, 17);
        sum.add_product(Left::load(a, stride), Right::load(b, stride));
        sum.add_product(Left::load_transposed(b, stride), Right::load_transposed(a, stride));
        sum.add_product(Left::load(&x[start..], stride), Right::load_transposed(&x[1..], 3));
        sum.store(sums, 17);
    }
}

type Products<T> = fn(usize, usize, &Buffer<T>, &mut Buffer<<T as Factor>::Sum>) -> GroupLaunch;

fn check_products<T: Factor>(
    kernel: Products<T>,
    x: Vec<T>,
    exact: Vec<f64>,
    first: impl Fn(i16) -> T::Sum,
) where
    f64: From<T::Sum>,
{
    let before: Vec<T::Sum> = (0..16 * 17).map(first).collect();
    each_subgroup_size(|device| {
        // Aligned, then with each of the start and the stride askew.
        for (start, stride) in [(16, 40), (3, 40), (16, 19), (0, 0)] {
            let mut sums = device.upload(&before).unwrap();
            kernel(start, stride, &device.upload(&x).unwrap(), &mut sums)
                .launch_groups(device, 1)
                .unwrap();
            for (at, found) in sums.to_vec().unwrap().into_iter().enumerate() {
                let (i, j, a, b) = (at / 17, at % 17, &exact[start..], &exact[start + 32..]);
                let term = |k: usize| {
                    a[i * stride + k] * b[k * stride + j]
                        + b[k * stride + i] * a[j * stride + k]
                        + a[i * stride + k] * exact[1 + j * 3 + k]
                };
                let expected =
                    f64::from(before[at]) + if j < 16 { (0..16).map(term).sum() } else { 0.0 };
                let found = f64::from(found);
                assert!(
                    (found - expected).abs() < 1e-4,
                    "{found} for {expected} at {i}, {j} from {start} by {stride} on {device}"
                );
            }
        }
    });
}

#[test]
fn products_are_right_in_each_type_at_any_alignment() {
    let small = |first: i16| f32::from(first) / 64.0;
    let x: Vec<f16> = numbers(1, LEN).map(f16::from_f32).collect();
    let exact = x.iter().map(|x| x.to_f64()).collect();
    check_products(products::<f16>, x, exact, small);

    let x: Vec<bf16> = numbers(2, LEN).map(bf16::from_f32).collect();
    let exact = x.iter().map(|x| x.to_f64()).collect();
    check_products(products::<bf16>, x, exact, small);

    let to_11_bits = |x: f32| {
        let unit = 2f64.powf(f64::from(x).abs().log2().floor() - 10.0);
        (f64::from(x) / unit).round() * unit
    };
    let exact = numbers(3, LEN).map(to_11_bits).collect();
    check_products(products::<f32>, numbers(3, LEN).collect(), exact, small);

    let x: Vec<i8> = numbers(4, LEN).map(|x| (x * 129.0) as i8).collect();
    let exact = x.iter().map(|&x| x.into()).collect();
    check_products(products::<i8>, x, exact, i32::from);
}

/// The place of a chunk among 64: no two rows are in order.
#[device]
fn scattered(line: usize, part: usize, last: usize) -> usize {
    if line == 15 { last + part } else { (line * 7 % 15 * 4 + part) ^ (line % 4) }
}

/// The first subgroup adds two products, with each factor gathered both ways and from both kinds of memory.
#[kernel(group = 64, instances(T = [bf16, f32, i8]))]
fn gathered<T: Factor>(last: usize, x: &[Chunk], sums: &mut [T::Sum]) {
    let near = group::shared::<[Chunk; 64]>();
    near[group::thread()] = x[group::thread()];
    group::barrier();
    if subgroup::index() == 0 {
        let place = |line, part| scattered(line, part, last);
        let mut sum = Accumulator::load(sums, 16);
        sum.add_product(Left::<T>::gather(near, place), Right::gather(near, place));
        sum.add_product(Left::<T>::gather_transposed(near, place), Right::gather(x, place));
        sum.add_product(Left::<T>::gather(x, place), Right::gather_transposed(near, place));
        sum.store(sums, 16);
    }
}

type Gathered<T> = fn(usize, &Buffer<Chunk>, &mut Buffer<<T as Factor>::Sum>) -> GroupLaunch;

fn check_gathered<T: Factor>(kernel: Gathered<T>, make: impl Fn(i8) -> T)
where
    f64: From<T::Sum>,
{
    let per_chunk = 16 / size_of::<T>();
    let exact = Vec::from_iter(numbers(5, 64 * per_chunk).map(|x| (x * 100.0) as i8));
    let mut chunks = [Chunk::ZERO; 64];
    Chunk::view_mut(&mut chunks).iter_mut().zip(&exact).for_each(|(to, &x)| *to = make(x));
    let x = |row: usize, column: usize| {
        exact[scattered(row, column / per_chunk, 60) * per_chunk + column % per_chunk] as f64
    };
    let entry = |i, j| (0..16).map(move |k| (x(i, k) + x(k, i)) * x(k, j) + x(i, k) * x(j, k));
    let expected = Vec::<f64>::from_iter((0..256).map(|at| entry(at / 16, at % 16).sum::<f64>()));
    each_fresh_device(|device| {
        let (x, mut sums) = (device.upload(&chunks).unwrap(), device.zeros(256).unwrap());
        kernel(60, &x, &mut sums).launch_groups(device, 1).unwrap();
        let found = sums.to_vec().unwrap().into_iter().map(f64::from);
        assert_eq!(Vec::from_iter(found), expected, "on {device}");

        kernel(64, &x, &mut sums).launch_groups(device, 1).unwrap();
        let message = device.sync().unwrap_err().to_string();
        assert!(message.contains("the len is 64 but a chunk is at 6"), "{message}");
    });
}

#[test]
fn tiles_are_gathered_from_chunks_in_any_order() {
    check_gathered(gathered::<bf16>, |x| bf16::from_f32(x.into()));
    check_gathered(gathered::<f32>, f32::from);
    check_gathered(gathered::<i8>, |x| x);
    crate::tools::validate(gathered::<bf16>::KERNEL);
}

#[device]
fn ramp<T: Entry>(make: impl Fn(usize) -> T) -> Accumulator<T> {
    Accumulator::from_fn(|row, column| make(row * 16 + column))
}

/// Each subgroup would write the same, so only the last does.
#[kernel(group = 64)]
fn entrywise(turned: &mut [i32], clipped: &mut [f32]) {
    if subgroup::index() + 1 != subgroup::count() {
        return;
    }
    let (x, ones) = (ramp(|n| n as i32), Accumulator::splat(1));
    let bytes = ramp(|n| n as i8).zip_with(x * x - (x + ones), |a, b| i32::from(a) + b);
    bytes.map_indexed(|row, _, entry| entry * row as i32).store_transposed(turned, 16);

    // A sum becomes a factor, of a matrix that moves each column one to the left.
    let shift = Right::from_fn(|row, column| if row == column + 1 { f16::ONE } else { f16::ZERO });
    let mut moved = Accumulator::splat(0.5);
    moved.add_product(x.map(|n| f16::from_f32(n as f32)).to_left(), shift);
    moved.for_each(|row, column, entry| {
        if column < 15 {
            clipped[row * 15 + column] = entry;
        }
    });
}

#[test]
fn each_entry_knows_its_place() {
    let entry = |row: i32, n: i32| (i32::from(n as i8) + n * n - n - 1) * row;
    let turned = Vec::from_iter((0..256).map(|at| entry(at % 16, at % 16 * 16 + at / 16)));
    let clipped = Vec::from_iter((0..240).map(|at| (at / 15 * 16 + at % 15) as f32 + 1.5));
    each_subgroup_size(|device| {
        let (mut x, mut y) = (device.zeros(256).unwrap(), device.zeros(240).unwrap());
        entrywise(&mut x, &mut y).launch_groups(device, 1).unwrap();
        assert_eq!(x.to_vec().unwrap(), turned, "on {device}");
        assert_eq!(y.to_vec().unwrap(), clipped, "on {device}");
    });
}

#[test]
fn a_tile_out_of_bounds_is_a_fault() {
    each_fresh_device(|device| {
        let x = device.zeros::<f16>(LEN).unwrap();
        let fault = |start, stride, len| {
            let mut sums = device.zeros(len).unwrap();
            products::<f16>(start, stride, &x, &mut sums).launch_groups(device, 1).unwrap();
            device.sync().err().map(|error| error.to_string())
        };
        assert_eq!(fault(56, 40, 271), None);
        for (start, stride, len) in
            [(64, 40, 271), (0, 1 << 60, 271), (0, usize::MAX / 15 + 1, 271), (0, 16, 270)]
        {
            let message = fault(start, stride, len).unwrap();
            assert!(
                message.contains("tile out of bounds") && message.contains("tiles.rs"),
                "{message}"
            );
        }
    });
}

/// NVIDIA's Vulkan driver refuses this kernel if it is inlined in the loop of an indirect launch.
#[test]
fn products_are_right_in_an_indirect_launch() {
    each_device(|device| {
        let (x, mut sums) =
            (device.upload(&[2.0f32; LEN]).unwrap(), device.zeros(256 + 16).unwrap());
        let count = device.upload(&[1]).unwrap();
        products::<f32>(16, 40, &x, &mut sums).launch_groups_indirect(device, &count).unwrap();
        assert_eq!(sums.slice(..16).to_vec().unwrap(), [3.0 * 16.0 * 4.0; 16]);
    });
}

#[kernel(group = 40)]
fn ragged(stride: usize, x: &mut [f32]) {
    Accumulator::splat(1.0).store(&mut x[subgroup::index() * 256..], stride);
}

#[test]
fn a_partial_subgroup_and_overlapping_rows_are_faults() {
    for (size, stride, complaint) in
        [(32, 16, "has 8 of 32 lanes"), (8, 15, "its rows would overlap")]
    {
        let device = Device::with_subgroup_size(Backend::Cpu, size).unwrap();
        ragged(stride, &mut device.zeros(1280).unwrap()).launch_groups(&device, 1).unwrap();
        let error = device.sync().unwrap_err();
        assert!(
            matches!(error, Error::Fault(_)) && error.to_string().contains(complaint),
            "{error}"
        );
    }
}

#[test]
fn the_hardware_multiplies_where_it_can() {
    let kernels = [
        products::<f16>::KERNEL,
        products::<bf16>::KERNEL,
        products::<f32>::KERNEL,
        products::<i8>::KERNEL,
    ];
    for kernel in kernels {
        crate::tools::validate(kernel);
        assert!(kernel.variants().iter().any(|variant| variant.ptx.contains("mma.sync")));
    }
    assert!(kernels[0].variants().iter().any(|variant| variant.ptx.contains("ldmatrix")));
    let with_matrices = crate::loader::devices_with(&[ash::khr::cooperative_matrix::NAME]);
    each_device(|device| {
        if device.name().contains("llvmpipe") && device.capabilities().subgroup_size == 8 {
            let has_matrices = with_matrices.iter().any(|name| name == device.name());
            let target = has_matrices.then_some(Target::CooperativeMatrix8x8);
            assert_eq!(device.capabilities().targets, target.as_slice());
        }
    });
}

#[test]
fn a_product_of_zeros_leaves_subnormal_sums() {
    let before = Vec::from_iter((1..=16 * 17).map(|n| f32::from_bits((n * 30_001) | (n << 31))));
    each_device(|device| {
        let (halves, brains) = (device.zeros(LEN).unwrap(), device.zeros(LEN).unwrap());
        let mut sums = device.upload(&before).unwrap();
        products::<f16>(16, 40, &halves, &mut sums).launch_groups(device, 1).unwrap();
        assert_eq!(sums.to_vec().unwrap(), before, "f16 on {device}");
        products::<bf16>(16, 40, &brains, &mut sums).launch_groups(device, 1).unwrap();
        assert_eq!(sums.to_vec().unwrap(), before, "bf16 on {device}");
    });
}
