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
                let Some(&ty) = pointees.get(&pointer) else { continue };
                // With `OpUndef`, most of the spills stay.
                stores.push([id, e.op(Op::ConstantNull, ty, &[])]);
            }
            (Op::LoopMerge, _) => stores.iter().for_each(|store| e.put(Op::Store, store)),
            _ => {}
        }
        e.put_in(Section::Code, op, operands);
    }
}

#[cfg(test)]
mod tests {
    use kernel_ir::spirv::{StorageClass, Word, text};

    use super::*;

    #[test]
    fn only_a_functions_own_detours_are_cleared() {
        let mut e = Editor::default();
        let (word, class) = (e.int(32), StorageClass::Function as Word);
        let (pointer, [detour, other]) = (e.ty(Op::TypePointer, &[class, word]), [e.id(), e.id()]);
        e.put(Op::Name, &[vec![detour], text(DETOUR)].concat());
        for id in [detour, other] {
            e.put_in(Section::Code, Op::Variable, &[pointer, id, class]);
        }
        [Op::LoopMerge, Op::Function, Op::LoopMerge].into_iter().for_each(|op| e.put(op, &[0; 3]));
        clear_detours(&mut e);
        let code = Vec::from_iter(e.section(Section::Code).skip(2).map(|(op, it)| (op, it[0])));
        assert_eq!(
            code,
            [(Op::Store, detour), (Op::LoopMerge, 0), (Op::Function, 0), (Op::LoopMerge, 0)]
        );
    }
}
