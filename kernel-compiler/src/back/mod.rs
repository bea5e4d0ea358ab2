//! The emitters: scheduled IR in, target code out.
//!
//! Whatever a target lacks is first rewritten as other IR, in `legalize`, where the reference
//! executor can test it. What is left for [`ptx`] and [`spirv`] is close to a table.

mod legalize;
mod pinned;
pub mod ptx;
pub mod spirv;
#[cfg(test)]
mod tests;

use kernel_ir::{Address, Base, Module, Root, Schedule, Stage};

/// The schedule of a module that is ready for an emitter.
fn schedule_of(module: &Module) -> Schedule {
    match module.stage {
        Stage::Scheduled(schedule) => schedule,
        stage => panic!("an emitter needs a scheduled module, and this one is {stage:?}"),
    }
}

/// The root of an address in a scheduled module.
fn root_of(address: &Address) -> Root {
    match address.base {
        Base::Root(root) => root,
        Base::Pointer(_) => unreachable!("a scheduled module has no pointers"),
    }
}
