//! Prices a million options, and gets the same bits from the same function on the host.

mod pricing;

use kernel_runtime::prelude::*;

use crate::pricing::{black_scholes, prices};

const COUNT: usize = 1 << 20;
const RATE: f32 = 0.05;
const VOLATILITY: f32 = 0.2;

fn main() -> Result<(), kernel_runtime::Error> {
    let device = Device::best()?;
    let spots: Vec<f32> = (0..COUNT).map(|i| 100.0 + (i % 101) as f32 * 0.25).collect();
    let strikes: Vec<f32> = (0..COUNT).map(|i| 100.0 + (i % 53) as f32 * 0.5).collect();
    let years: Vec<f32> = (0..COUNT).map(|i| 1.0 + (i % 37) as f32 / 12.0).collect();

    let (s, k, t) = (device.upload(&spots)?, device.upload(&strikes)?, device.upload(&years)?);
    let (mut calls, mut puts) = (device.zeros(COUNT)?, device.zeros(COUNT)?);
    black_scholes(RATE, VOLATILITY, &s, &k, &t, &mut calls, &mut puts).launch(&device, COUNT)?;
    let (calls, puts) = (calls.to_vec()?, puts.to_vec()?);

    for i in (0..COUNT).step_by(97) {
        assert_eq!((calls[i], puts[i]), prices(RATE, VOLATILITY, spots[i], strikes[i], years[i]));
    }
    // The textbook's case: at the money, for one year.
    assert!((calls[0] - 10.4506).abs() < 1e-4 && (puts[0] - 5.5735).abs() < 1e-4);
    println!("the first call is {:.4} and its put {:.4}, on {}", calls[0], puts[0], device.name());
    Ok(())
}
