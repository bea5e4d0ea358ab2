//! A path tracer. What is marked `#[device]` runs in the kernel, and is ordinary Rust on the host.

mod bvh;
mod camera;
mod geometry;
mod material;
mod random;
mod scene;
pub mod still_life;
mod vec3;

use kernel_runtime::prelude::*;

pub use self::bvh::{Bvh, Node};
pub use self::camera::Camera;
pub use self::geometry::Sphere;
use self::random::Rng;
pub use self::scene::Scene;
pub use self::vec3::Vec3;

#[device]
pub const SAMPLES_PER_PASS: u32 = 16;

/// Adds one pass of light to the film, with a thread for each pixel.
#[kernel]
pub fn expose(camera: Camera, nodes: &[Node], spheres: &[Sphere], pass: u32, film: &mut [Vec3]) {
    let ([x, y], [width, _]) = (grid::xy(), grid::size_xy());
    film[y * width + x] += gather(&Scene { nodes, spheres }, &camera, [x, y], pass);
}

/// The light that reaches a pixel in one pass.
#[device]
pub fn gather(scene: &Scene, camera: &Camera, [x, y]: [usize; 2], pass: u32) -> Vec3 {
    let mut rng = Rng::new([x as u32, y as u32, pass]);
    (0..SAMPLES_PER_PASS).map(|_| scene.radiance(camera.ray([x, y], &mut rng), &mut rng)).sum()
}
