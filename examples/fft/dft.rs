//! The discrete Fourier transform by its definition, in `f64`.

use std::f64::consts::TAU;

/// The first half of the spectrum, divided by the length.
pub fn of_reals(signal: &[f32]) -> Vec<[f64; 2]> {
    let len = signal.len();
    let point = |cycles: usize| {
        signal.iter().enumerate().fold([0.0; 2], |[re, im], (time, &sample)| {
            let (sin, cos) = (-TAU * (cycles * time % len) as f64 / len as f64).sin_cos();
            let share = f64::from(sample) / len as f64;
            [re + share * cos, im + share * sin]
        })
    };
    (0..=len / 2).map(point).collect()
}
