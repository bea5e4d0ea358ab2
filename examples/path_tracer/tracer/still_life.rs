//! The subject: a knot of beads among marbles. This is host code alone.

use std::f32::consts::TAU;

use crate::tracer::camera::Camera;
use crate::tracer::geometry::Sphere;
use crate::tracer::material::{CORAL, CRYSTAL, EMBER, FROST, GOLD, IVORY, NAVY, SILVER, TEAL};
use crate::tracer::random::Rng;
use crate::tracer::vec3::{Vec3, vec3};

const HEART: Vec3 = vec3(0.0, 2.52, 0.0);

pub fn camera(size: [usize; 2]) -> Camera {
    Camera::new(vec3(1.5, 3.6, 22.0), vec3(0.0, 2.5, 0.6), 18.0, 0.25, size)
}

pub fn spheres() -> Vec<Sphere> {
    let mut spheres = vec![
        Sphere { centre: HEART, radius: 0.42, material: EMBER },
        resting(-5.4, 1.5, 1.45, CRYSTAL),
        resting(6.0, -1.0, 1.8, SILVER),
        resting(3.9, 2.4, 0.7, CRYSTAL),
        resting(-9.0, -3.0, 1.1, GOLD),
    ];
    scatter_marbles(&mut spheres);
    spheres.extend(knot());
    spheres
}

fn resting(x: f32, z: f32, radius: f32, material: u32) -> Sphere {
    Sphere { centre: vec3(x, radius, z), radius, material }
}

/// Strands of beads, twisted into a rope that is tied in a trefoil.
fn knot() -> impl Iterator<Item = Sphere> {
    const STRANDS: [u32; 5] = [GOLD, CORAL, IVORY, GOLD, TEAL];
    const BEADS: usize = 110;
    const TWISTS: f32 = 6.0;

    let trefoil = |t: f32| {
        let (x, y) = (t.sin() + 2.0 * (2.0 * t).sin(), 2.0 * (2.0 * t).cos() - t.cos());
        HEART + vec3(x, y, -1.2 * (3.0 * t).sin())
    };
    (0..BEADS * STRANDS.len()).map(move |i| {
        let (bead, strand) = (i / STRANDS.len(), i % STRANDS.len());
        let t = TAU * bead as f32 / BEADS as f32;
        let along = (trefoil(t + 0.01) - trefoil(t - 0.01)).normalize();
        let side = along.cross(vec3(0.0, 0.0, 1.0)).normalize();
        let (sin, cos) = (TWISTS * t + TAU * strand as f32 / STRANDS.len() as f32).sin_cos();
        let centre = trefoil(t) + (side * cos + along.cross(side) * sin) * 0.29;
        Sphere { centre, radius: 0.165, material: STRANDS[strand] }
    })
}

/// Drops marbles on the floor, wherever there is room.
fn scatter_marbles(spheres: &mut Vec<Sphere>) {
    const BAG: [u32; 14] = [
        IVORY, IVORY, CORAL, CORAL, TEAL, TEAL, TEAL, NAVY, NAVY, GOLD, GOLD, SILVER, CRYSTAL,
        CRYSTAL,
    ];

    let mut rng = Rng::new([1, 2, 3]);
    for _ in 0..1200 {
        let (x, z) = rng.in_disc();
        let (radius, material) = match rng.bits() % 40 {
            0..2 => (0.14, EMBER),
            2 => (0.14, FROST),
            _ => (0.12 + 0.36 * rng.fraction().powi(3), BAG[rng.bits() as usize % BAG.len()]),
        };
        let marble = resting(26.0 * x, 36.0 * z - 24.0, radius, material);
        let is_clear =
            |other: &Sphere| (other.centre - marble.centre).length() > other.radius + radius;
        if spheres.iter().all(is_clear) {
            spheres.push(marble);
        }
    }
}
