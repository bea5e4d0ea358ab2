//! Finds the tones in a noisy signal, and checks its spectrum against a plain DFT.
//!
//! `cargo run --release --example fft -- 4410` sets the number of samples, which may be any from 200 up.

mod dft;

use std::error::Error;
use std::f32::consts::TAU;

use kernel_algorithms::fft::{Normalization, RealFft};
use kernel_algorithms::random::Random;
use kernel_runtime::prelude::*;

/// The cycles that each tone makes in the whole signal, and its amplitude.
#[device]
const TONES: [(usize, f32); 3] = [(5, 1.0), (37, 0.5), (90, 0.25)];

#[kernel]
fn play(signal: &mut [f32]) {
    let (time, len) = (grid::index(), signal.len());
    let wave = |&(cycles, amplitude): &(usize, f32)| {
        amplitude * (TAU * (cycles * time % len) as f32 / len as f32).sin()
    };
    let noise = Random::new(1, time as u64).next_f32() - 0.5;
    signal[time] = TONES.iter().map(wave).sum::<f32>() + 0.2 * noise;
}

fn main() -> Result<(), Box<dyn Error>> {
    let len = std::env::args().nth(1).map_or(Ok(1000), |text| text.parse())?;
    let device = Device::best()?;
    let mut plan = RealFft::new(&device, &[len], 1)?.with_normalization(Normalization::Forward);
    let (mut signal, mut restored) = (device.zeros(len)?, device.zeros(len)?);
    let mut spectrum = device.zeros::<[f32; 2]>(plan.spectrum_len())?;

    play(&mut signal).launch(&device, len)?;
    plan.forward(&signal, &mut spectrum)?;
    plan.inverse(&spectrum, &mut restored)?;

    let (signal, spectrum) = (signal.to_vec()?, spectrum.to_vec()?);
    println!("{len} samples on {device}");
    for (cycles, [re, im]) in spectrum.iter().enumerate() {
        let amplitude = 2.0 * re.hypot(*im);
        if amplitude > 0.1 {
            println!("a tone of {cycles} cycles, with amplitude {amplitude:.2}");
        }
    }

    let forward = distance(spectrum.as_flattened(), dft::of_reals(&signal).into_iter().flatten());
    let back = distance(&restored.to_vec()?, signal.iter().map(|&sample| f64::from(sample)));
    println!("relative error: {forward:.1e} against a plain DFT, and {back:.1e} after the inverse");
    if forward < 1e-6 && back < 1e-6 { Ok(()) } else { Err("the transform is wrong".into()) }
}

/// The norm of the difference, over that of `exact`.
fn distance(found: &[f32], exact: impl Iterator<Item = f64>) -> f64 {
    let (mut error, mut norm) = (0.0, 0.0);
    for (&found, exact) in found.iter().zip(exact) {
        error += (f64::from(found) - exact).powi(2);
        norm += exact * exact;
    }
    (error / norm).sqrt()
}
