//! Runs the particle simulation that `aot_export` saved. This program has no kernels of its own.
//!
//! `cargo run --example aot_run -- [MODULE]`

use kernel_runtime::Device;
use kernel_runtime::module::Module;

const STIFFNESS: f32 = 4.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).unwrap_or_else(|| "particles.kmod".into());
    // SAFETY: whoever runs this program vouches for the file.
    let module = unsafe { Module::load(path)? };
    let device = Device::best()?;
    module.check(&device)?;
    let simulation = module.instantiate(&device)?;

    // A ring of particles at rest.
    let count = module.field("particles")?.element_count();
    let angles = (0..count).map(|i| std::f32::consts::TAU * i as f32 / count as f32);
    let ring: Vec<_> = angles.map(|angle| [angle.cos(), angle.sin()]).collect();
    let masses: Vec<_> = (0..count).map(|i| 1.0 + (i % 4) as f32).collect();
    simulation.write("position", &ring)?;
    simulation.write("mass", &masses)?;

    let energy = module.call("energy")?.returning::<(f32, f32)>().arg(STIFFNESS);
    let energy = energy.arg(simulation.argument("mass")?).arg(simulation.argument("particles")?);
    let mut advance = simulation.graph("advance")?;
    advance.set("dt", 0.005f32)?.set("k", STIFFNESS)?;

    println!("{count} particles on {device}");
    let at_rest = 0.5 * STIFFNESS * count as f32;
    for frame in 0..6 {
        let (kinetic, potential) = energy.launch(&device, count)?;
        let total = kinetic + potential;
        println!("frame {frame}: kinetic {kinetic:7.1} + potential {potential:7.1} = {total:.1}");
        assert!((total / at_rest - 1.0).abs() < 1e-3, "energy is not conserved");
        (0..4).try_for_each(|_| advance.replay())?;
    }
    println!("particle 0 is at {:?}", simulation.read::<[f32; 2]>("position")?[0]);
    Ok(())
}
