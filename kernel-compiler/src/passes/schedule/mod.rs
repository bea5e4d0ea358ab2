//! Maps a grid to hardware threads.

mod position;

use kernel_ir::{Builder, Exit, Module, Schedule, Stage};

use position::Hardware;

/// Takes a [`Stage::Rooted`] module to its [`Stage::Scheduled`] variants: the general one first,
/// then a narrow one if that is better.
pub fn schedule(module: &Module) -> Vec<Module> {
    let group = position::group_shape(&module.entry);
    let schedule = Schedule { group, tile: group, narrow: false };
    let mut variant = module.clone();
    variant.stage = Stage::Scheduled(schedule);
    let mut body = std::mem::take(&mut variant.entry.body);
    variant.entry.body = Builder::new(&mut variant.entry).region(|b| {
        let hardware = Hardware::ask(b, schedule);
        let position = kernel_ir::Axis::ALL.map(|axis| hardware.position(b, axis));
        for axis in kernel_ir::Axis::ALL {
            hardware.require_inside(b, axis, position[axis as usize], Exit::Return(Vec::new()));
        }
        hardware.place(b.function, &mut body, position);
        b.insts.append(&mut body.insts);
        body.exit
    });
    super::prune::run(&mut variant.entry);
    vec![variant]
}
