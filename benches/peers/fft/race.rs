//! Compares the errors and the times of each case.

use std::any::type_name;

use kernel_algorithms::fft::{Fft, Precision, RealFft};
use kernel_runtime::{Buffer, Device, Error};

use super::cufft::Cufft;
use super::{Case, Kind};
use crate::contest::{Clock, Contest};
use crate::cuda::{Cuda, Memory};
use crate::data::random;
use crate::{Card, Result};

/// The most that our error may be, as a multiple of cuFFT's.
const TOLERANCE: f64 = 2.0;
/// Errors are taken over about this many points, or over one transform if that is more.
const SAMPLE: usize = 1 << 16;

/// An input and an output for each entrant, which all cases share.
struct Arena<T: Precision> {
    values: Vec<T>,
    theirs: [Memory<T>; 2],
    ours: Vec<[Buffer<T>; 2]>,
}

/// Runs `cases`, and prints the geometric mean of each back end's speeds.
pub fn all<T: Precision>(card: &Card, title: &str, cases: &[Case]) -> Result {
    let cufft = Cufft::open(&card.cuda)?;
    let len = cases.iter().flat_map(|case| case.floats()).max().unwrap_or(0);
    let values = random(1, len, |bits| T::from_f64(bits as i64 as f64 / i64::MAX as f64));
    let pair = |device: &Device| Ok([device.upload(&values)?, device.allocate(len)?]);
    let mut arena = Arena {
        theirs: [card.cuda.upload(&values)?, card.cuda.upload(&values)?],
        ours: card.devices.iter().map(pair).collect::<Result<_>>()?,
        values,
    };
    let (mut products, mut worst) = (vec![1.0; card.devices.len()], 0.0f64);
    for &case in cases {
        let speeds = time(&card.cuda, &cufft, case, &mut arena)?;
        products.iter_mut().zip(speeds).for_each(|(product, speed)| *product *= speed);
        worst = worst.max(compare_errors(&card.cuda, &cufft, case, &mut arena)?);
    }
    println!("\nFFT, {title}: errors are at most {worst:.2} of cuFFT's");
    for (device, product) in card.devices.iter().zip(products) {
        let mean = f64::powf(product, 1.0 / cases.len() as f64);
        println!("  Rust on {}: {mean:.3}x cuFFT, as a geometric mean", device.backend());
    }
    if worst <= TOLERANCE { Ok(()) } else { Err("our errors are too large".into()) }
}

fn time<T: Precision>(
    cuda: &Cuda,
    cufft: &Cufft,
    case: Case,
    arena: &mut Arena<T>,
) -> Result<Vec<f64>> {
    let (plan, bytes) =
        (cufft.plan(case, size_of::<T>())?, case.floats().iter().sum::<usize>() * size_of::<T>());
    let clock = Clock::Device(if case.points() > 1 << 22 { 1 } else { 20 });
    let title = format!("FFT of {}: {case}", type_name::<T>());
    let devices: Vec<_> = arena.ours.iter().map(|[input, _]| input.device().clone()).collect();
    let [input, output] = arena.theirs.each_ref().map(|memory| memory.pointer(0));
    // SAFETY: the arena is as large as the largest case.
    let run = || unsafe { plan.run(input, output, case.kind == Kind::ToReal) };
    let mut contest = Contest::new(title, clock).rate(bytes as f64 / 1e9, "GB/s");
    contest.peer(cuda, "cuFFT", String::new(), run);
    for (device, [input, output]) in devices.iter().zip(&mut arena.ours) {
        let mut plan = Ours::new(device, case)?;
        contest.ours(device, move || plan.run(input, output));
    }
    contest.speeds()
}

/// Prints the errors in the first transforms of a batch, and gives the worst of ours over cuFFT's. Those of
/// `f32` are against cuFFT's result in `f64`. Those of `f64` are of a transform and its inverse.
fn compare_errors<T: Precision>(
    cuda: &Cuda,
    cufft: &Cufft,
    case: Case,
    arena: &mut Arena<T>,
) -> Result<f64> {
    let points = case.points() / case.batch;
    let sample = Case { batch: SAMPLE.div_ceil(points).min(case.batch), ..case };
    let ([from, to], is_inverse) = (sample.floats(), case.kind == Kind::ToReal);
    let mut input: Vec<f64> = arena.values[..from].iter().map(|value| value.to_f64()).collect();
    if is_inverse {
        // cuFFT needs a spectrum that has the symmetry of reals.
        input = theirs(cuda, cufft, Case { kind: Kind::FromReal, ..sample }, &input[..to], false)?;
    }
    let narrow: Vec<T> = input.iter().map(|&value| T::from_f64(value)).collect();
    let input: Vec<f64> = narrow.iter().map(|value| value.to_f64()).collect();
    let exact = theirs(cuda, cufft, sample, &input, is_inverse)?;
    let is_double = size_of::<T>() == 8;
    let peer = if is_double {
        distance(&theirs(cuda, cufft, sample, &exact, true)?, &input, points)
    } else {
        distance(&theirs(cuda, cufft, sample, &narrow, is_inverse)?, &exact, 1)
    };

    print!("  error: cuFFT {peer:.2e}");
    let mut worst = 0.0f64;
    for [input_buffer, output] in &mut arena.ours {
        let device = output.device().clone();
        input_buffer.slice_mut(..from).write(&narrow)?;
        Ours::new(&device, case)?.run(input_buffer, output)?;
        let mut error = distance(&output.slice(..to).to_vec()?, &exact, 1);
        if is_double && error < 1e-14 {
            let mut spectra = output.slice_mut(..to);
            let mut plan = Fft::<T>::new(&device, case.shape, sample.batch)?;
            plan.inverse_in_place(&mut spectra.cast_mut::<[T; 2]>().ok_or("half a point")?)?;
            error = distance(&spectra.to_vec()?, &input, points);
        }
        print!(", {} {error:.2e}", device.backend());
        worst = worst.max(if error.is_nan() { f64::INFINITY } else { error / peer });
    }
    println!();
    Ok(worst)
}

/// cuFFT's transforms of `input`.
fn theirs<T: Precision>(
    cuda: &Cuda,
    cufft: &Cufft,
    case: Case,
    input: &[T],
    is_inverse: bool,
) -> Result<Vec<T>> {
    let mut results = vec![T::ZERO; case.floats()[1]];
    let (input, output) = (cuda.upload(input)?, cuda.upload(&results)?);
    // SAFETY: both have the case's sizes.
    unsafe {
        cufft.plan(case, size_of::<T>())?.run(input.pointer(0), output.pointer(0), is_inverse)?
    };
    output.read_into(&mut results)?;
    Ok(results)
}

/// The norm of the difference between `found / gain` and `exact`, over that of `exact`.
fn distance<T: Precision>(found: &[T], exact: &[f64], gain: usize) -> f64 {
    let squares = found.iter().zip(exact).map(|(a, b)| (a.to_f64() / gain as f64 - b).powi(2));
    (squares.sum::<f64>() / exact.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

/// Our plan for a case.
enum Ours<T> {
    Complex(Fft<T>),
    FromReal(RealFft<T>),
    ToReal(RealFft<T>),
}

impl<T: Precision> Ours<T> {
    fn new(device: &Device, Case { kind, shape, batch }: Case) -> Result<Self> {
        Ok(match kind {
            Kind::Complex => Ours::Complex(Fft::new(device, shape, batch)?),
            Kind::FromReal => Ours::FromReal(RealFft::new(device, shape, batch)?),
            Kind::ToReal => Ours::ToReal(RealFft::new(device, shape, batch)?),
        })
    }

    fn run(&mut self, input: &Buffer<T>, output: &mut Buffer<T>) -> Result<(), Error> {
        let points = input.align_to::<[T; 2]>().1;
        match self {
            Ours::Complex(plan) => {
                let mut output = output.slice_mut(..2 * plan.points());
                let output = &mut output.cast_mut().expect("whole points");
                plan.forward(&points.slice(..plan.points()), output)
            }
            Ours::FromReal(plan) => {
                let mut output = output.slice_mut(..2 * plan.spectrum_len());
                let output = &mut output.cast_mut::<[T; 2]>().expect("whole points");
                plan.forward(&input.slice(..plan.signal_len()), output)
            }
            Ours::ToReal(plan) => {
                let output = &mut output.slice_mut(..plan.signal_len());
                plan.inverse(&points.slice(..plan.spectrum_len()), output)
            }
        }
    }
}
