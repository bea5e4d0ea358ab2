//! Shortens the lives of the variables that carry values out of nested constructs.
//!
//! Each is written just before an exit, and read just after it under a test of another. Mesa does not see that the two go
//! together, so it keeps the last value in a register through every loop around them.

use std::collections::HashMap;

use kernel_ir::spirv::{DETOUR, Op, split};

use super::editor::{Editor, Section};

/// Clears them at the top of each loop, where no exit is under way.
pub fn clear_detours(e: &mut Editor) {
    let (named, mut stores, mut pointees) = (e.named(DETOUR), Vec::new(), HashMap::new());
    for instruction in e.section(Section::Declarations) {
        if let (Op::TypePointer, &[pointer, _, pointee]) = instruction {
            pointees.insert(pointer, pointee);
        }
    }
    for (op, operands) in split(&e.take(Section::Code)) {
        match (op, operands) {
            (Op::Function, _) => stores.clear(),
            (Op::Variable, &[pointer, id, _]) if named.contains(&id) => {
                stores.extend(
                    pointees.get(&pointer).map(|&ty| [id, e.op(Op::ConstantNull, ty, &[])]),
                );
            }
            (Op::LoopMerge, _) => stores.iter().for_each(|store| e.put(Op::Store, store)),
            _ => {}
        }
        e.put_in(Section::Code, op, operands);
    }
}
