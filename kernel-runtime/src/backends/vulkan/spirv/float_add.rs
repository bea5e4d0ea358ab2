//! Puts the device's own atomic addition of floats in the places that the compiler has left for it.

use std::collections::HashMap;

use kernel_ir::spirv::{Capability, FLOAT_ADD, Op, StorageClass, Word, split, text};

use super::editor::{Editor, Section};
use super::operation::Format;

/// The format of each [`FLOAT_ADD`], by its result.
pub fn float_adds(editor: &Editor) -> HashMap<Word, Format> {
    let named = editor.named(FLOAT_ADD);
    let format = |ty| {
        let is_long =
            editor.section(Section::Declarations).any(|it| it == (Op::TypeInt, &[ty, 64, 0]));
        if is_long { Format::Double } else { Format::Single }
    };
    let adds = editor.section(Section::Code).filter_map(|instruction| match instruction {
        (Op::AtomicIAdd, &[ty, id, ..]) if named.contains(&id) => Some((id, format(ty))),
        _ => None,
    });
    adds.collect()
}

/// Replaces those of the formats that are `native`.
pub fn replace_float_adds(editor: &mut Editor, native: [bool; 2]) {
    let mut adds = float_adds(editor);
    adds.retain(|_, format| native[*format as usize]);
    if adds.is_empty() {
        return;
    }
    for (op, operands) in split(&editor.take(Section::Code)) {
        match (op, operands) {
            (Op::AtomicIAdd, &[ty, id, pointer, scope, semantics, bits])
                if let Some(&format) = adds.get(&id) =>
            {
                let old = float_add(editor, format, [pointer, scope, semantics, bits]);
                editor.put(Op::CopyObject, &[ty, id, old]);
            }
            _ => editor.put_in(Section::Code, op, operands),
        }
    }
}

/// Writes an addition of floats whose operands and result are those of an `OpAtomicIAdd`.
pub fn float_add(e: &mut Editor, format: Format, operands: [Word; 4]) -> Word {
    let extension = text("SPV_EXT_shader_atomic_float_add");
    if !e.section(Section::Extensions).any(|(_, name)| name == extension) {
        e.put(Op::Extension, &extension);
    }
    e.require(match format {
        Format::Single => Capability::AtomicFloat32AddEXT,
        Format::Double => Capability::AtomicFloat64AddEXT,
    });
    let [pointer, scope, semantics, bits] = operands;
    let (float, int, long) = (e.float(format.bits()), e.int(format.bits()), e.int(64));
    let to_float = e.ty(Op::TypePointer, &[StorageClass::PhysicalStorageBuffer as Word, float]);
    let address = e.op(Op::ConvertPtrToU, long, &[pointer]);
    let pointer = e.op(Op::ConvertUToPtr, to_float, &[address]);
    let addend = e.op(Op::Bitcast, float, &[bits]);
    let old = e.op(Op::AtomicFAddEXT, float, &[pointer, scope, semantics, addend]);
    e.op(Op::Bitcast, int, &[old])
}
