//! The simulation, which knows nothing of wgpu.

use kernel_runtime::prelude::*;

pub const COUNT: usize = 200_000;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 2],
    pub velocity: [f32; 2],
}

/// The star's mass, times the constant of gravity.
#[device]
const PULL: f32 = 0.05;

#[device]
impl Particle {
    /// On a circular orbit, in one of two arms.
    pub fn new(index: usize) -> Particle {
        let random = |salt: u32| (index as u32).wrapping_mul(salt) as f32 / u32::MAX as f32;
        let radius = 0.15 + 0.8 * random(0x9e37_79b9);
        let spread = 1.2 * random(0xc13f_a9a9) * random(0x91e1_0da5);
        let (sin, cos) = math::sin_cos((index % 2) as f32 * f32::PI + spread);
        let speed = (PULL / radius).sqrt();
        Particle { position: [radius * cos, radius * sin], velocity: [-speed * sin, speed * cos] }
    }

    pub fn advanced(self) -> Particle {
        let (time, [x, y], [u, v]) = (1.0 / 60.0, self.position, self.velocity);
        let square = x * x + y * y;
        let pull = PULL * time / (square * square.sqrt());
        let velocity = [u - pull * x, v - pull * y];
        Particle { position: [x + time * velocity[0], y + time * velocity[1]], velocity }
    }
}

#[kernel]
pub fn scatter(particles: &mut [Particle]) {
    particles[grid::index()] = Particle::new(grid::index());
}

#[kernel]
pub fn advance(particles: &mut [Particle]) {
    let particle = &mut particles[grid::index()];
    *particle = particle.advanced();
}
