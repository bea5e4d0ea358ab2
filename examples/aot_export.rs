//! Saves a particle simulation as a module, which `aot_run` runs without this source.
//!
//! `cargo run --example aot_export -- [MODULE]`

use kernel_runtime::Graph;
use kernel_runtime::module::Module;
use kernel_runtime::prelude::*;

const PARTICLES: usize = 4096;
/// The steps that one replay of the graph takes.
const STEPS: usize = 10;

/// The two interleaved fields, as kernels see them.
#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Particle {
    position: [f32; 2],
    velocity: [f32; 2],
}

/// Pulls each particle towards the origin, as a spring would.
#[kernel]
fn kick(dt: f32, stiffness: f32, mass: &[f32], particles: &mut [Particle]) {
    let i = grid::index();
    let particle = &mut particles[i];
    for axis in 0..2 {
        particle.velocity[axis] -= 0.5 * dt * stiffness * particle.position[axis] / mass[i];
    }
}

#[kernel]
fn drift(dt: f32, particles: &mut [Particle]) {
    let particle = &mut particles[grid::index()];
    for axis in 0..2 {
        particle.position[axis] += dt * particle.velocity[axis];
    }
}

/// The kinetic and the potential energy.
#[kernel(reduce = sum)]
fn energy(stiffness: f32, mass: &[f32], particles: &[Particle]) -> (f32, f32) {
    let i = grid::index();
    let Particle { position: [x, y], velocity: [u, v] } = particles[i];
    (0.5 * mass[i] * (u * u + v * v), 0.5 * stiffness * (x * x + y * y))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).unwrap_or_else(|| "particles.kmod".into());

    let mut module = Module::new();
    module.add_kernel(energy::KERNEL)?;
    module.add_field::<f32>("mass", &[PARTICLES])?;
    module.add_field::<[f32; 2]>("position", &[PARTICLES])?;
    module.add_field::<[f32; 2]>("velocity", &[PARTICLES])?;
    module.interleave("particles", &["position", "velocity"])?;

    // A graph is recorded on buffers. Nothing runs, so the CPU's serve on a machine with no GPU.
    let device = Device::new(Backend::Cpu)?;
    let fields = module.instantiate(&device)?;
    let mass = fields.buffer::<f32>("mass")?;
    let mut particles = fields.buffer::<Particle>("particles")?;
    let (dt, stiffness) = (0.01, 1.0);
    let half_kick = kick(dt, stiffness, &mass, &mut particles);
    let mut graph = Graph::new(&device);
    for _ in 0..STEPS {
        half_kick.record(&mut graph, PARTICLES)?.name("dt", "dt")?.name("stiffness", "k")?;
        drift(dt, &mut particles).record(&mut graph, PARTICLES)?.name("dt", "dt")?;
        half_kick.record(&mut graph, PARTICLES)?.name("dt", "dt")?.name("stiffness", "k")?;
    }
    module.add_graph("advance", &graph)?;

    module.save(&path)?;
    println!("saved {}", path.display());
    Ok(())
}
