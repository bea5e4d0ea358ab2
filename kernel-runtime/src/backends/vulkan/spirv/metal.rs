//! Fits a module to MoltenVK, which has SPIRV-Cross write it in Metal's language.

use std::collections::{HashMap, HashSet};

use kernel_ir::spirv::{Decoration, GlslStd450Op, MemorySemantics, Op, StorageClass, Word, split};

use super::Atomic;
use super::editor::{Editor, Section};
use super::opaque::Pushed;

/// Takes out `NoContraction`, which would make each operation a call that is not optimised, and each zero product positive.
///
/// Under `SignedZeroInfNanPreserve`, Metal takes no liberty but to fuse a product with a sum. So each product is
/// already fused, with a negative zero that it cannot see.
pub fn free_floats(editor: &mut Editor) {
    let Some(pushed) = Pushed::of(editor) else { return };
    for (op, operands) in split(&editor.take(Section::Annotations)) {
        if (op, &operands[1..]) != (Op::Decorate, &[Decoration::NoContraction as Word]) {
            editor.put(op, operands);
        }
    }
    for (op, operands) in split(&editor.take(Section::Code)) {
        match (op, operands) {
            // Metal has no `f64`.
            (Op::FMul, &[float, id, a, b]) if float == editor.float(32) => {
                let (word, bits) =
                    (editor.int(32), [pushed.zero(editor, 32), editor.word(1 << 31)]);
                let bits = editor.op(Op::BitwiseOr, word, &bits);
                let zero = editor.op(Op::Bitcast, float, &[bits]);
                let product = editor.glsl(GlslStd450Op::Fma, float, &[a, b, zero]);
                editor.put(Op::CopyObject, &[float, id, product]);
            }
            _ => editor.put_in(Section::Code, op, operands),
        }
    }
}

/// Metal's atomics are all relaxed, so one that releases gets a fence before it, and one that acquires a fence after it.
/// A fence orders only *coherent* memory between groups.
pub fn fence_atomics(editor: &mut Editor) {
    let words = editor.section(Section::Declarations).filter_map(|instruction| match instruction {
        (Op::Constant, &[_, id, value]) => Some((id, value)),
        _ => None,
    });
    let words: HashMap<Word, Word> = words.collect();
    let mut has_fences = false;
    for (op, operands) in split(&editor.take(Section::Code)) {
        use MemorySemantics as Order;
        let Some(Atomic { scope, semantics, .. }) = Atomic::of(op, operands) else {
            has_fences |= op == Op::MemoryBarrier;
            editor.put_in(Section::Code, op, operands);
            continue;
        };
        let order = Order::from_bits_retain(words.get(&semantics).copied().unwrap_or(0));
        let [releases, acquires] = [Order::RELEASE, Order::ACQUIRE]
            .map(|it| order.intersects(it | Order::ACQUIRE_RELEASE));
        if releases {
            editor.put(Op::MemoryBarrier, &[scope, semantics]);
        }
        editor.put(op, operands);
        if acquires {
            editor.put(Op::MemoryBarrier, &[scope, semantics]);
        }
        has_fences |= releases || acquires;
    }
    if has_fences {
        make_coherent(editor);
    }
}

/// Marks the blocks through which buffers are written. Vulkan's memory model forbids that, but SPIRV-Cross knows no other way.
fn make_coherent(editor: &mut Editor) {
    const BUFFER: Word = StorageClass::PhysicalStorageBuffer as Word;
    let marked = |wanted: Decoration| {
        let members =
            editor.section(Section::Annotations).filter_map(|instruction| match instruction {
                (Op::MemberDecorate, &[block, 0, found, ..]) if found == wanted as Word => {
                    Some(block)
                }
                _ => None,
            });
        HashSet::<Word>::from_iter(members)
    };
    let written = &marked(Decoration::Offset) - &marked(Decoration::NonWritable);
    let blocks =
        editor.section(Section::Declarations).filter_map(|instruction| match instruction {
            (Op::TypePointer, &[_, BUFFER, block]) if written.contains(&block) => Some(block),
            _ => None,
        });
    for block in Vec::from_iter(blocks) {
        editor.put(Op::MemberDecorate, &[block, 0, Decoration::Coherent as Word]);
    }
}
