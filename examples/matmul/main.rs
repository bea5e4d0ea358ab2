//! Multiplies random matrices, checks the result and prints the speed.
//!
//! `cargo run --release --example matmul [SIDE]`

use std::time::{Duration, Instant};

use kernel_algorithms::matmul::{Compiled, Input, Matrix, MatrixMut, Unchanged, matmul};
use kernel_runtime::prelude::*;
use kernel_runtime::{bf16, f16};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

/// How long each product is repeated for. The quickest round counts.
const PATIENCE: Duration = Duration::from_millis(500);

fn main() -> Result {
    let device = Device::best()?;
    let (usual, runs) = if device.capabilities().gpu { (4096, 20) } else { (200, 1) };
    let side = std::env::args().nth(1).map_or(Ok(usual), |side| side.parse())?;
    if !(1..=1 << 15).contains(&side) {
        return Err("the side must be from 1 to 32768".into());
    }
    println!("{side} x {side} x {side} on {device}");
    measure(&device, side, runs, "f32", |x| x)?;
    measure(&device, side, runs, "f16", f16::from_f32)?;
    measure(&device, side, runs, "bf16", bf16::from_f32)
}

fn measure<T: Input + Into<f64>>(
    device: &Device,
    side: usize,
    runs: u32,
    name: &str,
    round: fn(f32) -> T,
) -> Result
where
    Unchanged: Compiled<T>,
{
    let mut state = 1u64;
    let mut random = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        round((state >> 32) as i32 as f32 / 2f32.powi(31))
    };
    let [a, b] = [(); 2].map(|()| Vec::from_iter((0..side * side).map(|_| random())));
    let (left, right, mut c) =
        (device.upload(&a)?, device.upload(&b)?, device.zeros::<f32>(side * side)?);
    let (left, right) = (Matrix::new(&left, side, side), Matrix::new(&right, side, side));
    let mut multiply = || matmul(left, right, MatrixMut::new(&mut c, side, side));

    // The first launch waits for the driver's compiler, and a GPU that has been idle is slow for a while.
    multiply()?;
    let (start, mut time) = (Instant::now(), Duration::MAX);
    while time == Duration::MAX || start.elapsed() < PATIENCE {
        time = time.min(device.time(|| (0..runs).try_for_each(|_| multiply()))? / runs);
    }

    // One entry of each row, against a sum in `f64`.
    let (c, mut worst) = (c.to_vec()?, 0f64);
    for row in 0..side {
        let column = row * 7919 % side;
        let terms = (0..side).map(|k| a[row * side + k].into() * b[k * side + column].into());
        let (sum, scale) =
            terms.fold((0.0, 0.0), |(sum, scale), term| (sum + term, scale + term.abs()));
        let error = (f64::from(c[row * side + column]) - sum).abs() / scale;
        if error > 1e-5 || error.is_nan() {
            return Err(
                format!("{name}: row {row} has {}, not {sum}", c[row * side + column]).into()
            );
        }
        worst = worst.max(error);
    }
    let speed = 2.0 * (side as f64).powi(3) / time.as_secs_f64() / 1e12;
    println!(
        "{name:>5}: {time:>10.3?}, {speed:>9.4} TFLOP/s; the largest error is {worst:.1e} of the terms' sizes"
    );
    Ok(())
}
