//! Fourier transforms. The oracle is the definition, summed in `f64`.

use std::f64::consts::TAU;

use kernel_algorithms::fft::{Fft, Normalization, Precision, RealFft};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};
use num_complex::{Complex32, Complex64};

use super::{Framed, each_quick_device, random};
use crate::devices::{each_device, each_fresh_device};

/// The results that are compared with the definition. A round trip checks the rest.
const SAMPLES: usize = 24;

fn floats<T: Precision>(len: usize) -> Vec<T> {
    random(len, |bits| T::from_f64(bits as i64 as f64 / i64::MAX as f64))
}

fn widen<T: Precision>(&[re, im]: &[T; 2]) -> Complex64 {
    Complex64::new(re.to_f64(), im.to_f64())
}

/// Result number `index` of the forward transforms of `input`.
fn dft(input: &[Complex64], shape: &[usize], index: usize) -> Complex64 {
    let len: usize = shape.iter().product();
    let (mut sums, mut rest) = (input[index / len * len..][..len].to_vec(), index);
    for &n in shape.iter().rev() {
        let roots: Vec<_> =
            (0..n).map(|j| Complex64::cis(-TAU * (j * rest % n) as f64 / n as f64)).collect();
        sums = sums.chunks(n).map(|row| row.iter().zip(&roots).map(|(x, w)| x * w).sum()).collect();
        rest /= n;
    }
    sums[0]
}

/// Compares `found`, whose rows have only the first `kept` results, with the definition.
#[track_caller]
fn assert_spectrum<T: Precision>(
    what: &str,
    found: &[[T; 2]],
    input: &[Complex64],
    shape: &[usize],
    kept: usize,
) {
    let (width, size) = (shape[shape.len() - 1], shape.iter().product::<usize>() as f64);
    // The oracle's own sums lose this much.
    let tolerance = (16.0 * T::EPSILON.to_f64() + f64::EPSILON * size.sqrt()) * size.sqrt();
    let samples = random(SAMPLES, |bits| bits as usize % found.len());
    for index in samples.into_iter().chain([0, kept - 1, found.len() - 1]) {
        let (found, expected) =
            (widen(&found[index]), dft(input, shape, index / kept * width + index % kept));
        assert!(
            (found - expected).norm() < tolerance,
            "[{index}] is {found}, not {expected}: {what}"
        );
    }
}

#[track_caller]
fn assert_close<T: Precision>(what: &str, found: &[T], expected: &[T]) {
    assert_eq!(found.len(), expected.len());
    for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let is_close = (found - expected).to_f64().abs() < 32.0 * T::EPSILON.to_f64();
        assert!(is_close, "[{index}] is {found}, not {expected}: {what}");
    }
}

/// Transforms to another buffer, and back in place.
fn check_complex<T: Precision>(device: &Device, shape: &[usize], batch: usize) {
    let what = format!("{batch} of {shape:?} on {device}");
    let plan = Fft::<T>::new(device, shape, batch).unwrap();
    let mut plan = plan.with_normalization(Normalization::Backward);
    let (values, frame) = (floats::<T>(2 * plan.points()), [T::MAX; 2]);
    let points = values.as_chunks::<2>().0;
    let (input, mut output) =
        (Framed::new(device, points, frame), Framed::blank(device, points.len(), frame));
    plan.forward(&input.part(), &mut output.part_mut()).unwrap();
    let exact: Vec<_> = points.iter().map(widen).collect();
    assert_spectrum(&what, &output.values(), &exact, shape, shape[shape.len() - 1]);
    plan.inverse_in_place(&mut output.part_mut()).unwrap();
    assert_close(&what, output.values().as_flattened(), &values);
    assert_eq!(input.values(), points, "{what}");
}

fn check_real<T: Precision>(device: &Device, shape: &[usize], batch: usize) {
    let what = format!("{batch} of {shape:?} reals on {device}");
    let plan = RealFft::<T>::new(device, shape, batch).unwrap();
    let mut plan = plan.with_normalization(Normalization::Backward);
    let values = floats::<T>(plan.signal_len());
    let mut spectrum = Framed::blank(device, plan.spectrum_len(), [T::MAX; 2]);
    plan.forward(&Framed::new(device, &values, T::MAX).part(), &mut spectrum.part_mut()).unwrap();
    let exact: Vec<_> = values.iter().map(|value| Complex64::from(value.to_f64())).collect();
    let found = spectrum.values();
    assert_spectrum(&what, &found, &exact, shape, shape[shape.len() - 1] / 2 + 1);
    let mut signal = Framed::blank(device, values.len(), T::MAX);
    plan.inverse(&spectrum.part(), &mut signal.part_mut()).unwrap();
    assert_close(&what, &signal.values(), &values);
    assert_eq!(spectrum.values(), found, "{what}");
}

/// Runs `test` on the devices that are quick at large transforms, which the checker is not.
fn each_large_device(mut test: impl FnMut(&Device)) {
    each_quick_device(|device| {
        if device.backend() != Backend::Checker {
            test(device);
        }
    });
}

#[test]
fn each_kind_of_step_runs_on_every_device() {
    each_device(|device| {
        check_complex::<f32>(device, &[17, 60], 2);
        check_real::<f32>(device, &[128], 3);
        check_real::<f32>(device, &[38], 1);
        check_real::<f32>(device, &[9], 2);
        check_complex::<f32>(device, &[3125], 1);
        if device.capabilities().f64 {
            check_complex::<f64>(device, &[256], 3);
        }
    });
}

#[test]
fn short_lengths_follow_the_definition() {
    each_large_device(|device| {
        let step = if device.capabilities().gpu { 7 } else { 1 };
        for len in (1..=66).step_by(step) {
            check_complex::<f32>(device, &[len], 1 + len % 5);
            check_real::<f32>(device, &[len], 1 + len % 3);
        }
    });
}

#[test]
fn long_lengths_follow_the_definition() {
    each_large_device(|device| {
        for len in [512, 1000, 1009, 2048, 2187, 4096, 5005, 8192, 1 << 14, 1 << 15, 10_007] {
            check_complex::<f32>(device, &[len], 2);
        }
        for len in [1000, 1001, 2018, 8192, 40_000] {
            check_real::<f32>(device, &[len], 2);
        }
        if device.capabilities().gpu {
            check_complex::<f32>(device, &[3 << 22], 1);
        }
    });
}

#[test]
fn doubles_follow_the_definition() {
    each_large_device(|device| {
        for len in [7, 11, 13, 30, 127, 1080, 4096, 10_007, 20_000] {
            if device.capabilities().f64 {
                check_complex::<f64>(device, &[len], 2);
                check_real::<f64>(device, &[len], 1);
            }
        }
    });
}

#[test]
fn grids_follow_the_definition() {
    let flat: [&[usize]; 6] = [&[1, 1], &[8, 1], &[1, 5, 1], &[64, 32], &[45, 14], &[3125, 3]];
    let deep: [&[usize]; 4] = [&[4, 8, 16], &[5, 19, 6], &[2, 3125, 2], &[8209, 2]];
    each_large_device(|device| {
        for shape in flat.into_iter().chain(deep) {
            check_complex::<f32>(device, shape, 2);
            check_real::<f32>(device, shape, 2);
        }
    });
}

#[test]
fn a_batch_may_be_empty_or_fill_many_groups() {
    each_large_device(|device| {
        check_complex::<f32>(device, &[12], 3001);
        check_real::<f32>(device, &[64], 701);
        let mut nothing = device.zeros::<[f32; 2]>(0).unwrap();
        Fft::<f32>::new(device, &[8], 0).unwrap().forward_in_place(&mut nothing).unwrap();
        let mut plan = RealFft::<f32>::new(device, &[8], 0).unwrap();
        plan.forward(&device.zeros(0).unwrap(), &mut nothing).unwrap();
    });
}

#[test]
fn normalizations_are_numpys() {
    use Normalization::{Backward, Forward, None, Ortho};
    each_quick_device(|device| {
        let ones = device.upload(&[Complex32::ONE; 16]).unwrap();
        let mut output = device.zeros::<Complex32>(16).unwrap();
        for (norm, sums) in
            [(None, [16.0; 2]), (Backward, [16.0, 1.0]), (Ortho, [4.0; 2]), (Forward, [1.0, 16.0])]
        {
            let mut plan = Fft::<f32>::new(device, &[4, 4], 1).unwrap().with_normalization(norm);
            plan.forward(&ones, &mut output).unwrap();
            let forward = output.to_vec().unwrap()[0].re;
            plan.inverse(&ones, &mut output).unwrap();
            assert_eq!([forward, output.to_vec().unwrap()[0].re], sums, "{norm:?}");
        }
    });
}

#[test]
fn an_inverse_to_reals_ignores_the_parts_that_symmetry_makes_zero() {
    each_large_device(|device| {
        for len in [8, 9, 38] {
            let mut plan = RealFft::<f32>::new(device, &[len], 1).unwrap();
            let mut spectrum = vec![[0.0f32; 2]; plan.spectrum_len()];
            spectrum[0] = [1.0, 5.0];
            spectrum[len / 2][1] = if len % 2 == 0 { 7.0 } else { 0.0 };
            let mut signal = device.zeros(len).unwrap();
            plan.inverse(&device.upload(&spectrum).unwrap(), &mut signal).unwrap();
            assert_close("a constant", &signal.to_vec().unwrap(), &vec![1.0; len]);
        }
    });
}

#[test]
fn a_graph_captures_transforms() {
    each_device(|device| {
        let plan = Fft::<f32>::new(device, &[3125], 1).unwrap();
        let mut plan = plan.with_normalization(Normalization::Ortho);
        let values = floats::<f32>(2 * 3125);
        let mut data = device.upload(values.as_chunks::<2>().0).unwrap();
        let mut graph = Graph::new(device);
        graph.capture(|| plan.forward_in_place(&mut data)).unwrap();
        drop(plan);
        let planned = Graph::new(device).capture(|| Fft::<f32>::new(device, &[8], 1).map(drop));
        assert!(matches!(planned, Err(kernel_runtime::Error::CannotCapture { .. })));
        // The fourth power of the transform is the identity.
        (0..4).for_each(|_| graph.replay().unwrap());
        assert_close("four replays", data.to_vec().unwrap().as_flattened(), &values);
    });
}

#[kernel]
fn spoil(data: &mut [[f32; 2]]) {
    data[data.len()] = [0.0; 2];
}

#[test]
fn a_poisoned_input_does_not_spoil_the_plan() {
    each_fresh_device(|device| {
        if device.backend() == Backend::Cpu {
            let mut plan = Fft::<f32>::new(device, &[3125], 1).unwrap();
            let [mut bad, mut good] = [(); 2].map(|()| device.zeros::<[f32; 2]>(3125).unwrap());
            spoil(&mut bad).launch(device, 1).unwrap();
            plan.forward_in_place(&mut bad).unwrap();
            plan.forward_in_place(&mut good).unwrap();
            assert!(bad.to_vec().is_err() && good.to_vec().is_ok());
        }
    });
}

#[test]
fn bad_sizes_are_refused() {
    #[track_caller]
    fn refused<T: std::fmt::Debug>(result: Result<T, Error>, message: &str) {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }), "{error:?}");
        assert!(error.to_string().contains(message), "{error}");
    }
    let [device, other] = [(); 2].map(|()| Device::new(Backend::Cpu).unwrap());
    let new = |shape: &[usize], batch| Fft::<f32>::new(&device, shape, batch);
    refused(new(&[], 1), "`Fft::new` takes a shape of 1 to 3 axes, not 0");
    refused(new(&[2; 4], 1), "1 to 3 axes, not 4");
    refused(new(&[4, 0], 1), "needs a point on each axis, but the shape is [4, 0]");
    refused(new(&[1 << 16], 1 << 15), "takes at most 2147483647 points, not 32768 of [65536]");
    refused(new(&[usize::MAX; 2], 1), "takes at most");
    refused(new(&[(1 << 31) - 1], 1), "would have to pad the length 2147483647");

    let mut plan = new(&[2, 4], 3).unwrap();
    let mut short = device.zeros::<[f32; 2]>(23).unwrap();
    refused(
        plan.forward_in_place(&mut short),
        "needs `data` to have 24 elements, 3 of [2, 4], not 23",
    );
    refused(
        plan.inverse(&other.zeros(24).unwrap(), &mut short),
        "needs `input` on the device of its plan",
    );
    let mut plan = RealFft::<f32>::new(&device, &[2, 4], 3).unwrap();
    let result = plan.forward(&device.zeros(24).unwrap(), &mut short);
    refused(result, "`RealFft::forward` needs `spectrum` to have 18 elements, 3 of [2, 3], not 23");
}
