//! A box filter whose radius is a literal, against one whose radius is a specialization constant.

use kernel_runtime::prelude::*;
use kernel_runtime::{Buffer, Error, Launch};

use crate::contest::{Clock, Contest};
use crate::{Card, Result};

const LEN: usize = 1 << 28;

type Filter = fn(&Buffer<f32>, &mut Buffer<f32>) -> Launch;
type Run = std::result::Result<(), Error>;

#[device]
fn window_sum(x: &[f32], y: &mut [f32], radius: usize) {
    let (i, mut sum) = (grid::index(), 0.0);
    for k in 0..2 * radius + 1 {
        sum += x[i + k];
    }
    y[i] = sum;
}

#[kernel]
fn specialized(x: &[f32], y: &mut [f32], #[spec(default = 1)] radius: usize) {
    window_sum(x, y, radius);
}

#[kernel]
fn literal_2(x: &[f32], y: &mut [f32]) {
    window_sum(x, y, 2);
}

#[kernel]
fn literal_7(x: &[f32], y: &mut [f32]) {
    window_sum(x, y, 7);
}

#[kernel]
fn literal_8(x: &[f32], y: &mut [f32]) {
    window_sum(x, y, 8);
}

#[kernel]
fn literal_32(x: &[f32], y: &mut [f32]) {
    window_sum(x, y, 32);
}

/// A number so small that a window's sum is exact as a float.
#[device]
fn sample(i: usize) -> u32 {
    (i as u32).wrapping_mul(0x9e37_79b9) >> 20
}

#[kernel]
fn fill(x: &mut [f32]) {
    x[grid::index()] = sample(grid::index()) as f32;
}

/// Counts the wrong sums, and spoils them all for the next entrant.
#[kernel(reduce = sum)]
fn mistakes(y: &mut [f32], radius: usize) -> u32 {
    let i = grid::index();
    let is_wrong = y[i] != (i..=i + 2 * radius).map(sample).sum::<u32>() as f32;
    y[i] = -1.0;
    u32::from(is_wrong)
}

pub fn suite(card: &Card) -> Result {
    let literals: [(usize, Filter); 4] = [
        (2, |x, y| literal_2(x, y)),
        (7, |x, y| literal_7(x, y)),
        (8, |x, y| literal_8(x, y)),
        (32, |x, y| literal_32(x, y)),
    ];
    let mut buffers = Vec::new();
    for device in &card.devices {
        let mut x = device.zeros::<f32>(LEN + 64)?;
        fill(&mut x).launch(device, LEN + 64)?;
        buffers.push((device, x, device.zeros::<f32>(LEN)?));
    }
    for (radius, literal) in literals {
        let title = format!("box filter of radius {radius} over 2^{} f32", LEN.ilog2());
        let mut contest =
            Contest::new(title, Clock::Device(3)).rate(8.0 * LEN as f64 / 1e9, "GB/s");
        for (device, x, y) in &mut buffers {
            let device = *device;
            let mut enter = |form: &str,
                             y: &mut Buffer<f32>,
                             run: Box<dyn Fn(&Device) -> Run>|
             -> Result {
                run(device)?;
                match mistakes(y, radius).launch(device, LEN)? {
                    0 => contest.ours_as(device, form, move || run(device)),
                    wrong => return Err(format!("{device}{form}: {wrong} sums are wrong").into()),
                }
                Ok(())
            };
            let launch = literal(x, y);
            enter(", literal", y, Box::new(move |device| launch.launch(device, LEN)))?;
            let launch = specialized(&*x, &mut *y).with_radius(radius);
            enter(", #[spec]", y, Box::new(move |device| launch.launch(device, LEN)))?;
        }
        contest.run()?;
    }
    Ok(())
}
