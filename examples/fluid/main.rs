//! Water, honey and jelly in a box. A whole step, with its sort, is one graph. It writes `fluid-000.png` and so on to the folder
//! `fluid`, or to the one that it is given.

mod material;
mod picture;
mod scene;
mod step;

use std::path::PathBuf;

use glam::Vec3;
use indicatif::ProgressBar;
use kernel_runtime::Graph;
use kernel_runtime::prelude::*;

use self::scene::{Particle, World};

/// Seconds from one picture to the next.
const FRAME: f32 = 1.0 / 60.0;

/// The sums of the particles' positions and velocities.
#[kernel(reduce = sum)]
fn totals(particles: &[Particle]) -> (Vec3, Vec3) {
    let particle = &particles[grid::index()];
    (particle.position, particle.velocity)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).unwrap_or("fluid".into()));
    std::fs::create_dir_all(&folder)?;
    let device = Device::best()?;
    let (side, frames, radius) = if device.capabilities().gpu { (96, 120, 2) } else { (20, 20, 8) };
    // No wave may cross a cell in one step.
    let steps = side;
    let world = World { side, dt: FRAME / steps as f32, gravity: Vec3::new(0.0, -9.8, 0.0) };

    let mut particles = device.upload(&scene::dam_break(side))?;
    let (mut nodes, count) = (device.zeros(side.pow(3))?, particles.len());
    let mut graph = Graph::new(&device);
    graph.capture(|| step::step(world, &mut particles, &mut nodes))?;

    let (start, _) = totals(&particles).launch(&device, count)?;
    let progress = ProgressBar::new(frames);
    for frame in 0..frames {
        (0..steps).try_for_each(|_| graph.replay())?;
        picture::render(&particles, 720, radius)?
            .save(folder.join(format!("fluid-{frame:03}.png")))?;
        if frame == 0 {
            let (_, momentum) = totals(&particles).launch(&device, count)?;
            let fall = momentum.y / count as f32 / (world.gravity.y * FRAME);
            assert!(
                (0.5..1.01).contains(&fall),
                "at first most of it falls freely, not at {fall} of that speed"
            );
        }
        progress.inc(1);
    }
    progress.finish_and_clear();

    let (end, _) = totals(&particles).launch(&device, count)?;
    let [start, end] = [start, end].map(|sum| sum / count as f32);
    assert!(
        0.0 < end.y && end.y < start.y && end.x > start.x,
        "it sinks and spreads, but went from {start} to {end}"
    );
    println!(
        "{count} particles, {} steps on {device}: their centre went from {start:.2} to {end:.2}",
        frames as usize * steps
    );
    println!("wrote {frames} pictures to {}", folder.display());
    Ok(())
}
