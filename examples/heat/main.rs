//! Heat spreading through a plate from three hot spots. It writes the result to `heat.png`, or to
//! the path that it is given.

mod png;

use std::sync::atomic::Ordering::Relaxed;

use kernel_runtime::prelude::*;

#[device]
const TILE: usize = 16;
/// The share of the difference from each neighbour that flows in a step. Above 1/4 it is unstable.
#[device]
const RATE: f32 = 0.24;

#[kernel]
fn ignite(plate: &mut [f32]) {
    let ([x, y], [side, _]) = (grid::xy(), grid::size_xy());
    let [u, v] = [x, y].map(|at| at as f32 / side as f32);
    let spots = [(0.3, 0.35, 0.12), (0.7, 0.4, 0.07), (0.5, 0.72, 0.09)];
    let is_hot =
        spots.iter().any(|&(a, b, radius): &(f32, f32, f32)| (u - a).hypot(v - b) < radius);
    plate[y * side + x] = if is_hot { 1.0 } else { 0.0 };
}

/// One step. A group loads its tile and a border of one cell, so that most cells are read once
/// instead of five times. The plate's edges are insulated.
#[kernel(group = [TILE, TILE])]
fn diffuse(side: usize, plate: &[f32], next: &mut [f32]) {
    let tile = group::shared::<[[f32; TILE + 2]; TILE + 2]>();
    let [left, top] = group::index_xy().map(|index| index * TILE);
    for cell in (group::rank()..(TILE + 2) * (TILE + 2)).step_by(TILE * TILE) {
        let (row, column) = (cell / (TILE + 2), cell % (TILE + 2));
        let [x, y] = [left + column, top + row].map(|at| at.saturating_sub(1).min(side - 1));
        tile[row][column] = plate[y * side + x];
    }
    group::barrier();

    let ([x, y], [column, row]) = (grid::xy(), group::thread_xy().map(|at| at + 1));
    if x < side && y < side {
        let around = tile[row - 1][column]
            + tile[row + 1][column]
            + tile[row][column - 1]
            + tile[row][column + 1];
        next[y * side + x] = tile[row][column] + RATE * (around - 4.0 * tile[row][column]);
    }
}

/// Finds the total heat and the highest temperature.
#[kernel(group = 256)]
fn measure(plate: &[f32], results: &[AtomicF32]) {
    let cell = plate.get(grid::index()).copied().unwrap_or(0.0);
    let (total, highest) = group::reduce((cell, cell), |a, b| (a.0 + b.0, a.1.max(b.1)));
    if group::thread() == 0 {
        results[0].fetch_add(total, Relaxed);
        results[1].fetch_max(highest, Relaxed);
    }
}

/// Black, through red and yellow, to white.
#[kernel]
fn colour(highest: f32, plate: &[f32], pixels: &mut [[u8; 3]]) {
    let glow = 3.0 * plate[grid::index()] / highest;
    pixels[grid::index()] = [glow, glow - 1.0, glow - 2.0].map(|level| (255.0 * level) as u8);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or("heat.png".into());
    let device = Device::best()?;
    let side: usize = if device.capabilities().gpu { 1000 } else { 120 };
    let steps = side * side / 100;
    let measure = |plate: &Buffer<f32>| {
        let mut results = device.zeros(2)?;
        measure(plate, &mut results).launch_groups(&device, plate.len().div_ceil(256))?;
        results.to_vec().map(|results| (results[0], results[1]))
    };

    let (mut plate, mut next) = (device.zeros(side * side)?, device.zeros(side * side)?);
    ignite(&mut plate).launch(&device, [side, side])?;
    let (heat_before, _) = measure(&plate)?;
    for _ in 0..steps {
        diffuse(side, &plate, &mut next).launch_groups(&device, [side.div_ceil(TILE); 2])?;
        std::mem::swap(&mut plate, &mut next);
    }
    let (heat, highest) = measure(&plate)?;
    assert!((heat / heat_before - 1.0).abs() < 1e-3, "an insulated plate keeps its heat");

    let mut pixels = device.zeros(plate.len())?;
    colour(highest, &plate, &mut pixels).launch(&device, plate.len())?;
    std::fs::write(&path, png::encode(side, &pixels.to_vec()?))?;
    println!("{steps} steps of {side} x {side} cells on {device}: the hottest is {highest:.3}");
    println!("wrote {path}");
    Ok(())
}
