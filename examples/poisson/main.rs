//! Solves Poisson's equation on a square by conjugate gradients. The whole solve is one replay of a graph, in which
//! the device decides when it has converged.

use std::time::Instant;

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Graph};

/// The cells along a side. Those beyond the edge are zero.
#[device]
const SIDE: usize = 128;
const CELLS: usize = SIDE * SIDE;
/// The residual's length at which to stop, as a part of the first one's.
#[device]
const TOLERANCE: f64 = 1e-10;

/// The five-point stencil, at one cell.
#[device]
fn laplacian(u: &[f64], i: usize) -> f64 {
    let (x, y) = (i % SIDE, i / SIDE);
    let left = if x > 0 { u[i - 1] } else { 0.0 };
    let right = if x + 1 < SIDE { u[i + 1] } else { 0.0 };
    let above = if y > 0 { u[i - SIDE] } else { 0.0 };
    let below = if y + 1 < SIDE { u[i + SIDE] } else { 0.0 };
    4.0 * u[i] - left - right - above - below
}

#[kernel(reduce = sum)]
fn square(r: &[f64]) -> f64 {
    r[grid::index()] * r[grid::index()]
}

/// Sets `q` to the operator times the direction `p`, and gives their dot product.
#[kernel(reduce = sum)]
fn apply(p: &[f64], q: &mut [f64]) -> f64 {
    let i = grid::index();
    q[i] = laplacian(p, i);
    p[i] * q[i]
}

/// Moves `u` to the least error along `p`, and gives the square of the new residual `r`.
#[kernel(reduce = sum)]
fn advance(rr: &[f64], pq: &[f64], p: &[f64], q: &[f64], u: &mut [f64], r: &mut [f64]) -> f64 {
    let (i, alpha) = (grid::index(), rr[0] / pq[0]);
    u[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    r[i] * r[i]
}

/// Chooses the next direction.
#[kernel]
fn turn(rr: &[f64], next_rr: &[f64], r: &[f64], p: &mut [f64]) {
    let i = grid::index();
    p[i] = r[i] + next_rr[0] / rr[0] * p[i];
}

#[kernel]
fn decide(
    first_rr: &[f64],
    next_rr: &[f64],
    rr: &mut [f64],
    iterations: &mut [u32],
    more: &mut [u32],
) {
    rr[0] = next_rr[0];
    iterations[0] += 1;
    more[0] = u32::from(rr[0] > TOLERANCE * TOLERANCE * first_rr[0]);
}

/// A graph that solves for `u`, whatever `f` holds at the time, and counts its iterations.
fn solver(
    f: &Buffer<f64>,
    u: &mut Buffer<f64>,
    iterations: &mut Buffer<u32>,
) -> Result<Graph, Error> {
    let device = f.device();
    let (mut r, mut p, mut q) = (device.zeros(CELLS)?, device.zeros(CELLS)?, device.zeros(CELLS)?);
    let (mut first_rr, mut rr, mut next_rr) =
        (device.zeros(1)?, device.zeros(1)?, device.zeros(1)?);
    let (mut pq, mut more) = (device.zeros(1)?, device.zeros(1)?);

    let mut graph = Graph::new(device);
    graph.capture(|| {
        u.fill(0.0)?;
        iterations.fill(0)?;
        r.copy_from(f)?;
        p.copy_from(f)?;
        square(f).launch_into(device, CELLS, &mut first_rr)?;
        rr.copy_from(&first_rr)
    })?;
    graph.repeat_while(&mut more, 10 * SIDE, |more| {
        apply(&p, &mut q).launch_into(device, CELLS, &mut pq)?;
        advance(&rr, &pq, &p, &q, u, &mut r).launch_into(device, CELLS, &mut next_rr)?;
        turn(&rr, &next_rr, &r, &mut p).launch(device, CELLS)?;
        decide(&first_rr, &next_rr, &mut rr, iterations, more).launch(device, 1)
    })?;
    Ok(graph)
}

fn main() -> Result<(), Error> {
    let device = Device::best()?;
    // The source is made from a known answer, which has detail at every scale.
    let answer: Vec<f64> =
        (0..CELLS).map(|i| ((i % SIDE) as f64 * (i / SIDE) as f64 * 0.01).sin()).collect();
    let f = device.upload(&Vec::from_iter((0..CELLS).map(|i| laplacian(&answer, i))))?;
    let (mut u, mut iterations) = (device.zeros(CELLS)?, device.zeros(1)?);
    let mut graph = solver(&f, &mut u, &mut iterations)?;
    graph.prepare()?;

    let start = Instant::now();
    graph.replay()?;
    let (iterations, time) = (iterations.to_vec()?[0], start.elapsed());
    let errors = u.to_vec()?.into_iter().zip(answer).map(|(found, known)| (found - known).abs());
    let worst = errors.max_by(f64::total_cmp).unwrap_or(0.0);
    println!("{iterations} iterations in {time:.1?} on {device}; the worst error is {worst:.1e}");
    assert!(worst < 1e-7, "the solution is wrong");
    Ok(())
}
