//! Renders a knot of beads into `path_tracer.png`, on the best device.
//!
//! `cargo run --release --example path_tracer -- 2400 256` sets the width and the number of passes.

mod tracer;

use std::error::Error;
use std::fs::File;
use std::io::BufWriter;
use std::time::Instant;

use indicatif::ProgressIterator;
use kernel_runtime::prelude::*;

use crate::tracer::{Bvh, SAMPLES_PER_PASS, Vec3, expose, still_life};

const PATH: &str = "path_tracer.png";

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::best()?;
    let (width, passes) = settings(&device)?;
    let height = width * 5 / 12;

    let camera = still_life::camera([width, height]);
    let bvh = Bvh::new(still_life::spheres());
    let (nodes, spheres) = (device.upload(&bvh.nodes)?, device.upload(&bvh.spheres)?);
    let mut film = device.zeros(width * height)?;

    let start = Instant::now();
    for pass in (0..passes).progress() {
        expose(camera, &nodes, &spheres, pass, &mut film).launch(&device, [width, height])?;
        // Launches return at once, so without this the bar would run ahead of the work.
        device.sync()?;
    }
    let (samples, time) = (passes * SAMPLES_PER_PASS, start.elapsed());

    let develop = |light: Vec3| srgb(light / samples as f32);
    save(width, height, &film.to_vec()?.into_iter().flat_map(develop).collect::<Vec<_>>())?;
    println!("drew {PATH}, {width} x {height} x {samples} samples, on {device} in {time:.2?}");
    Ok(())
}

/// The width and the number of passes: from the command line, or what suits the device.
fn settings(device: &Device) -> Result<(usize, u32), String> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(|argument| argument.parse::<u16>()).collect::<Vec<_>>()[..] {
        [] if matches!(device.backend(), Backend::Cpu | Backend::Checker) => Ok((360, 2)),
        [] => Ok((1200, 64)),
        [Ok(width @ 12..), Ok(passes @ 1..)] => Ok((width.into(), passes.into())),
        _ => Err("expected a width from 12 to 65535, and from 1 to 65535 passes".into()),
    }
}

/// Rolls off the highlights as film does, and encodes the result for a screen.
fn srgb(light: Vec3) -> [u8; 3] {
    [light.x, light.y, light.z].map(|x| {
        let toned = 1.0 - (-1.5 * x).exp();
        (toned.powf(1.0 / 2.2) * 255.0).round() as u8
    })
}

fn save(width: usize, height: usize, rgb: &[u8]) -> Result<(), Box<dyn Error>> {
    let file = BufWriter::new(File::create(PATH)?);
    let mut encoder = png::Encoder::new(file, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    Ok(writer.finish()?)
}
