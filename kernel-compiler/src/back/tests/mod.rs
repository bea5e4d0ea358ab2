//! Kernels in IR text, and the checks that every one of them must pass.

mod control_flow;
mod memory;
pub(super) mod operations;
mod tools;

use kernel_ir::{Module, verify};

use super::legalize::{Target, legalize};
use super::{ptx, spirv};
use crate::execute::launch::{Argument, launch};

/// A seeded generator: SplitMix64.
pub(super) struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}

/// A scheduled kernel. Its body starts with the thread's position in `%i` as an `I32` and in `%wide`
/// as an `I64`, and may declare slots first in `slots`.
pub(super) fn kernel(declarations: &str, slots: &str, body: &str) -> Module {
    let text = format!(
        "kernel test scheduled group(1, 1, 1) tile(1, 1, 1)
         {declarations}
         entry {{
           {slots}
           %first: i32 = argument 32
           %group = dispatch_group x
           %lane = group_thread x
           %start = add %first, %group
           %i = add %start, %lane
           %wide: i64 = zext %i
           {body}
         }}"
    );
    let module = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
    verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

/// A buffer of 64-bit words.
pub(super) fn buffer(words: impl IntoIterator<Item = u64>) -> Argument {
    Argument::Slice { address: 0, bytes: words.into_iter().flat_map(u64::to_le_bytes).collect() }
}

/// What an emitter is left to translate.
pub(super) fn prepared(module: &Module, target: Target) -> Module {
    let mut module = module.clone();
    if target == Target::VULKAN {
        spirv::structure::run(&mut module);
    }
    let legal = legalize(module, target).module;
    verify(&legal).unwrap_or_else(|error| panic!("{error}\n{legal}"));
    legal
}

fn emit_ptx(module: &Module) -> String {
    ptx::emit(verify(module).unwrap())
}

fn emit_spirv(module: &Module) -> Vec<u32> {
    spirv::emit(verify(module).unwrap())
}

/// Checks that each target's own tool accepts the module.
fn assert_accepted(module: &Module) {
    tools::assemble(&emit_ptx(module));
    tools::validate(&emit_spirv(module));
}

/// Checks that preparing a module for either target changes nothing that a launch shows.
fn assert_same_effect(module: &Module, threads: u64, arguments: &[Argument]) {
    let run = |module: &Module| {
        let mut arguments = arguments.to_vec();
        (launch(module, [threads, 1, 1], &mut arguments), arguments)
    };
    let expected = run(module);
    for (_, stop) in &expected.0 {
        assert!(matches!(stop, crate::execute::Stop::Fault { .. }), "{stop:?} in\n{module}");
    }
    for target in [Target::PTX, Target::VULKAN] {
        let legal = prepared(module, target);
        assert!(run(&legal) == expected, "before:\n{module}\nafter:\n{legal}");
    }
}
