//! Top-k and arg-max against PyTorch, which is timed in its own process on other random numbers.

use std::process::Command;
use std::time::Duration;

use kernel_algorithms::random::fill_normal;
use kernel_algorithms::{Rows, segmented_top_k};
use kernel_runtime::prelude::*;

use crate::contest::{Clock, Contest};
use crate::{Card, Result};

/// The rows, their width, and `k`.
const SHAPES: [[usize; 3]; 7] = [
    [64, 128_256, 50],
    [4096, 4096, 32],
    [1, 1 << 28, 1024],
    [1 << 18, 64, 8],
    [64, 128_256, 1],
    [1 << 18, 64, 1],
    [1, 1 << 28, 1],
];

pub fn top_k_suite(card: &Card) -> Result {
    let mut python = Command::new("python3");
    python.args(["-c", include_str!("top_k.py")]);
    python.args(SHAPES.map(|[rows, width, k]| format!("{rows},{width},{k}")));
    let times = crate::cuda::run_tool(&mut python).unwrap_or_else(|error| {
        println!("\nTop-k has no baseline, as that needs Python with PyTorch: {error}");
        String::new()
    });
    let mut times = times.lines();
    for [rows, width, k] in SHAPES {
        let mut contest =
            Contest::new(format!("top {k} of {rows} x {width} f32"), Clock::Device(10))
                .rate((4 * rows * width) as f64 / 1e9, "GB/s");
        if let Some(seconds) = times.next() {
            contest.peer_timed("PyTorch", Duration::from_secs_f64(seconds.parse()?));
        }
        for device in &card.devices {
            let mut x = device.allocate::<f32>(rows * width)?;
            fill_normal(&mut x, 1)?;
            let (mut values, mut indices) = (device.zeros(rows * k)?, device.zeros(rows * k)?);
            segmented_top_k(&x, &mut values, &mut indices, Rows(width), k)?;
            let found = count_found(k, &x, &values, &indices).launch(device, [width, rows])?;
            if found != [rows * k; 2] {
                return Err(format!("{device} chose wrongly").into());
            }
            contest.ours(device, move || {
                segmented_top_k(&x, &mut values, &mut indices, Rows(width), k)
            });
        }
        contest.run()?;
    }
    Ok(())
}

/// Counts the results that are elements and follow the one before, and the elements that reach the last result.
#[kernel(reduce = sum)]
fn count_found(k: usize, x: &[f32], values: &[f32], indices: &[u32]) -> [usize; 2] {
    let ([at, row], [width, _]) = (grid::xy(), grid::size_xy());
    let x = &x[row * width..][..width];
    let result = |place: usize| (values[row * k + place], !indices[row * k + place]);
    let is_sound = at < k
        && x[!result(at).1 as usize] == result(at).0
        && (at == 0 || result(at - 1) > result(at));
    [is_sound as usize, ((x[at], !(at as u32)) >= result(k - 1)) as usize]
}
