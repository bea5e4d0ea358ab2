//! A cluster of stars under its own gravity. Each group loads a tile of bodies into group memory,
//! and each of its threads sums that tile's pull on one body.

use kernel_runtime::Error;
use kernel_runtime::prelude::*;

#[device]
const TILE: usize = 256;
/// Added to each squared distance, so that a close pass is not violent and a body does not pull itself.
#[device]
const SOFTENING: f32 = 0.01;

const STEP: f32 = 0.005;
const STEPS: usize = 20;

/// It is 16 bytes, so that a thread moves it in one access.
#[device]
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Body {
    position: [f32; 3],
    mass: f32,
}

#[device]
fn pull(on: [f32; 3], by: Body) -> [f32; 3] {
    let offset = [0, 1, 2].map(|axis| by.position[axis] - on[axis]);
    let inverse = math::rsqrt(offset.iter().fold(SOFTENING, |sum, d| d.mul_add(*d, sum)));
    offset.map(|d| d * (by.mass * inverse * inverse * inverse))
}

#[kernel(group = TILE, fast_math)]
fn advance(dt: f32, bodies: &[Body], velocities: &mut [[f32; 3]], next: &mut [Body]) {
    let (tile, i) = (group::shared::<[Body; TILE]>(), grid::index());
    // Threads past the last body stay to load tiles and to attend the barriers.
    let mut body = bodies.get(i).copied().unwrap_or_default();
    let mut acceleration = [0.0f32; 3];
    for others in bodies.chunks(TILE) {
        tile[group::thread()] = others.get(group::thread()).copied().unwrap_or_default();
        group::barrier();
        for &other in tile.iter() {
            let more = pull(body.position, other);
            acceleration = [0, 1, 2].map(|axis| acceleration[axis] + more[axis]);
        }
        group::barrier();
    }
    if i < bodies.len() {
        let velocity = [0, 1, 2].map(|axis| velocities[i][axis] + dt * acceleration[axis]);
        body.position = [0, 1, 2].map(|axis| body.position[axis] + dt * velocity[axis]);
        (velocities[i], next[i]) = (velocity, body);
    }
}

/// Bodies of equal mass at rest, spread evenly through a cube.
fn cluster(count: usize) -> Vec<Body> {
    const STRIDES: [f64; 3] = [0.819_172_513_4, 0.671_043_606_7, 0.549_700_477_9];
    let body = |i| Body {
        position: STRIDES.map(|stride| ((i as f64 * stride).fract() * 2.0 - 1.0) as f32),
        mass: 1.0 / count as f32,
    };
    (0..count).map(body).collect()
}

fn main() -> Result<(), Error> {
    let device = Device::best()?;
    let count = if device.capabilities().gpu { 100_000 } else { 500 };
    let start = cluster(count);
    let (mut bodies, mut next) = (device.upload(&start)?, device.zeros(count)?);
    let mut velocities = device.zeros(count)?;
    let mut step = |velocities: &mut Buffer<[f32; 3]>| {
        advance(STEP, &bodies, velocities, &mut next)
            .launch_groups(&device, count.div_ceil(TILE))?;
        std::mem::swap(&mut bodies, &mut next);
        Ok(())
    };

    // The host can call a `#[device]` function too, and so check the first step.
    step(&mut velocities)?;
    let pulls = start.iter().map(|&other| f64::from(pull(start[0].position, other)[0]));
    let expected = f64::from(STEP) * pulls.sum::<f64>();
    let found = f64::from(velocities.slice(..1).to_vec()?[0][0]);
    assert!((found / expected - 1.0).abs() < 1e-3, "{found} is not {expected}");

    let time = device.time(|| (0..STEPS).try_for_each(|_| step(&mut velocities)))?;
    device.sync()?;
    let rate = (count * count * STEPS) as f64 / time.as_secs_f64();
    println!("{count} bodies on {device}");
    println!("{:.2?} a step, {rate:.2e} interactions a second", time / STEPS as u32);
    Ok(())
}
