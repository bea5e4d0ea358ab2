//! The particles, and where they start.

use glam::{Mat3, Vec3};
use kernel_runtime::prelude::*;

use crate::material::Material;

/// Positions are in the unit cube, with y up.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Particle {
    pub position: Vec3,
    pub velocity: Vec3,
    /// How the velocity varies around it.
    pub gradient: Mat3,
    pub deformation: Mat3,
    pub material: Material,
}

#[device]
#[derive(Clone, Copy)]
pub struct World {
    /// The grid's nodes along each axis.
    pub side: usize,
    /// Seconds in a step.
    pub dt: f32,
    pub gravity: Vec3,
}

/// A column of water, and a block each of honey and jelly in its way. There are eight particles to a cell.
pub fn dam_break(side: usize) -> Vec<Particle> {
    let blocks = [
        (Material::Water { bulk: 200.0 }, [0.15, 0.15, 0.15], [0.25, 0.6, 0.7]),
        (Material::Honey { bulk: 200.0, viscosity: 0.05 }, [0.55, 0.55, 0.2], [0.2, 0.2, 0.2]),
        (Material::Jelly { shear: 30.0, bulk: 80.0 }, [0.55, 0.25, 0.55], [0.2, 0.2, 0.2]),
    ];
    let (mut particles, spacing) = (Vec::new(), 0.5 / side as f32);
    for (material, corner, size) in blocks {
        let [width, height, depth] = size.map(|length: f32| (length / spacing) as usize);
        particles.extend((0..width * height * depth).map(|i| {
            let place = [i % width, i / width % height, i / width / height].map(|at| at as f32);
            let position = Vec3::from(corner) + Vec3::from(place) * spacing;
            Particle {
                position,
                velocity: Vec3::ZERO,
                gradient: Mat3::ZERO,
                deformation: Mat3::IDENTITY,
                material,
            }
        }));
    }
    particles
}
