//! Draws the particles as small balls.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use glam::{Mat3, Vec3};
use image::RgbImage;
use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use crate::scene::Particle;

/// A pixel has its nearness in the top byte and its colour below, so the greatest is the one that shows.
#[kernel]
fn draw(camera: Mat3, radius: i32, particles: &[Particle], pixels: View<AtomicU32, 2>) {
    let particle = &particles[grid::index()];
    let seen = camera * (particle.position - Vec3::new(0.5, 0.4, 0.5));
    let side = pixels.shape()[0] as f32;
    let (x, y) = ((side * (0.5 + 0.7 * seen.x)) as i32, (side * (0.55 - 0.7 * seen.y)) as i32);
    let light = (0.6 + 0.5 * seen.z + 0.12 * particle.velocity.length()).min(1.2);
    for (i, j) in (-radius..=radius).flat_map(|j| (-radius..=radius).map(move |i| (i, j))) {
        let height = 1.0 - (i * i + j * j) as f32 / (radius * radius + 1) as f32;
        if let Some(pixel) = pixels.get([(x + i) as usize, (y + j) as usize])
            && height > 0.0
        {
            let [r, g, b] = particle
                .material
                .colour()
                .map(|it| (255.0 * it * light * (0.7 + 0.3 * height)) as u8);
            pixel.fetch_max(u32::from_le_bytes([r, g, b, (128.0 + 140.0 * seen.z) as u8]), Relaxed);
        }
    }
}

/// A square picture from above one corner.
pub fn render(particles: &Buffer<Particle>, side: u32, radius: i32) -> Result<RgbImage, Error> {
    let (device, shape) = (particles.device(), [side as usize; 2]);
    let mut pixels = device.zeros::<u32>(shape[0] * shape[1])?;
    let camera = Mat3::from_rotation_x(0.4) * Mat3::from_rotation_y(-0.5);
    draw(camera, radius, particles, pixels.view_mut(shape)?).launch(device, particles.len())?;
    let bytes =
        pixels.to_vec()?.into_iter().flat_map(|pixel| pixel.to_le_bytes().into_iter().take(3));
    Ok(RgbImage::from_vec(side, side, bytes.collect())
        .expect("there are three bytes for each pixel"))
}
