//! One step of the material point method: particles give their momentum to a grid, forces act there, and particles take it back.

use std::sync::atomic::Ordering::Relaxed;

use glam::{Mat3, Vec3, Vec4};
use kernel_algorithms::sort_pairs;
use kernel_runtime::Error;
use kernel_runtime::prelude::*;

use crate::scene::{Particle, World};

/// The nodes at each wall that matter cannot pass.
#[device]
const WALL: usize = 3;

/// The 27 nodes around a particle.
#[device]
struct Stencil {
    first: [usize; 3],
    /// The particle's place, in cells from the first node.
    place: Vec3,
}

#[device]
impl Stencil {
    fn around(position: Vec3, side: usize) -> Stencil {
        let at = (position * side as f32).clamp(Vec3::ONE, Vec3::splat(side as f32 - 2.0));
        let first = (at - 0.5).floor();
        Stencil { first: first.to_array().map(|it| it as usize), place: at - first }
    }

    /// Visits each node, with its weight and the way to it in cells.
    fn for_each(&self, mut visit: impl FnMut([usize; 3], f32, Vec3)) {
        let ([x, y, z], place) = (self.first, self.place);
        let [near, middle, far] = [1.5 - place, place - 1.0, place - 0.5];
        let weights = [0.5 * near * near, 0.75 - middle * middle, 0.5 * far * far];
        for k in 0..3 {
            for j in 0..3 {
                for i in 0..3 {
                    let offset = Vec3::new(i as f32, j as f32, k as f32) - place;
                    visit(
                        [x + i, y + j, z + k],
                        weights[i].x * weights[j].y * weights[k].z,
                        offset,
                    );
                }
            }
        }
    }
}

#[kernel]
fn find_cells(side: usize, particles: &[Particle], cells: &mut [u32]) {
    let [x, y, z] = Stencil::around(particles[grid::index()].position, side).first;
    cells[grid::index()] = ((z * side + y) * side + x) as u32;
}

/// A node gathers momentum and then mass. Each particle has a mass of 1.
#[kernel]
fn scatter(world: World, particles: &mut [Particle], nodes: View<[AtomicF32; 4], 3>) {
    let (particle, cells) = (&mut particles[grid::index()], world.side as f32);
    particle.deformation = (Mat3::IDENTITY + world.dt * particle.gradient) * particle.deformation;
    let stress = particle.material.stress(&mut particle.deformation, particle.gradient);
    let (affine, velocity) =
        (particle.gradient / cells - 4.0 * world.dt * cells * stress, particle.velocity);
    Stencil::around(particle.position, world.side).for_each(|node, weight, offset| {
        let share = weight * (velocity + affine * offset).extend(1.0);
        for (total, part) in nodes[node].iter().zip(share.to_array()) {
            total.fetch_add(part, Relaxed);
        }
    });
}

/// Leaves each node's velocity in place of its momentum.
#[kernel]
fn accelerate(world: World, mut nodes: ViewMut<[f32; 4], 3>) {
    let at = grid::xyz();
    let node = Vec4::from(nodes[at]);
    if node.w > 0.0 {
        let mut velocity = node.truncate() / node.w + world.dt * world.gravity;
        for (axis, at) in at.into_iter().enumerate() {
            if (at < WALL && velocity[axis] < 0.0)
                || (at + WALL >= world.side && velocity[axis] > 0.0)
            {
                velocity[axis] = 0.0;
            }
        }
        nodes[at] = velocity.extend(node.w).into();
    }
}

#[kernel]
fn gather(world: World, nodes: View<[f32; 4], 3>, particles: &mut [Particle]) {
    let particle = &mut particles[grid::index()];
    let (mut velocity, mut moments) = (Vec3::ZERO, Mat3::ZERO);
    Stencil::around(particle.position, world.side).for_each(|node, weight, offset| {
        let share = weight * Vec3::from_slice(&nodes[node]);
        velocity += share;
        moments += Mat3::from_cols(share * offset.x, share * offset.y, share * offset.z);
    });
    (particle.velocity, particle.gradient) = (velocity, 4.0 * world.side as f32 * moments);
    particle.position += world.dt * velocity;
}

/// Queues a step. Sorting keeps the particles of a cell together, so that neighbouring threads use the same nodes.
pub fn step(
    world: World,
    particles: &mut Buffer<Particle>,
    nodes: &mut Buffer<[f32; 4]>,
) -> Result<(), Error> {
    let (device, count, shape) = (&particles.device().clone(), particles.len(), [world.side; 3]);
    let mut cells = device.allocate(count)?;
    find_cells(world.side, particles, &mut cells).launch(device, count)?;
    sort_pairs(&mut cells, particles)?;
    nodes.fill([0.0; 4])?;
    scatter(world, particles, nodes.view_mut(shape)?).launch(device, count)?;
    accelerate(world, nodes.view_mut(shape)?).launch(device, shape)?;
    gather(world, nodes.view(shape)?, particles).launch(device, count)
}
