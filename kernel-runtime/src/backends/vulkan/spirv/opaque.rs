//! Keeps a driver's compiler from seeing through a value, by mixing in a zero that it cannot know.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use kernel_ir::abi;
use kernel_ir::spirv::{GlslStd450Op as Glsl, Op, StorageClass, Word, split};

use super::editor::{Editor, Section};

/// A module's push constants, which hold such a zero. A kernel without them has no effect.
#[derive(Clone, Copy)]
pub struct Pushed(pub Word);

impl Pushed {
    const CLASS: Word = StorageClass::PushConstant as Word;

    pub fn of(editor: &Editor) -> Option<Pushed> {
        editor.section(Section::Declarations).find_map(|instruction| match instruction {
            (Op::Variable, &[_, id, Self::CLASS]) => Some(Pushed(id)),
            _ => None,
        })
    }

    /// Loads the word at an offset of the argument block.
    pub fn word(self, editor: &mut Editor, offset: u32) -> Word {
        let word = editor.int(32);
        let pointer = editor.ty(Op::TypePointer, &[Self::CLASS, word]);
        let [member, index] = [0, offset / 4].map(|it| editor.word(it));
        let at = editor.op(Op::AccessChain, pointer, &[self.0, member, index]);
        editor.op(Op::Load, word, &[at])
    }

    /// Writes an integer of so many `bits`, none of which is known. It is 0, since a claim is aligned.
    pub fn zero(self, editor: &mut Editor, bits: u32) -> Word {
        let (word, int) = (editor.int(32), editor.int(bits));
        let (address, bit) = (self.word(editor, abi::FAULT_CLAIM), editor.word(1));
        let mut zero = editor.op(Op::BitwiseAnd, word, &[address, bit]);
        if int != word {
            zero = editor.op(Op::UConvert, int, &[zero]);
        }
        editor.op(Op::SNegate, int, &[zero])
    }
}

/// Keeps lavapipe from testing integers as floats.
///
/// It passes values of any type through float instructions, as where branches meet. LLVM then makes
/// `x & 0x7fff_ffff == 0`, in any spelling, a float's comparison with zero, which holds for the bits of a subnormal
/// too. So one operand is hidden wherever an instruction may become a test for zero.
pub fn hide_tested_integers(editor: &mut Editor) {
    let Some(pushed) = Pushed::of(editor) else { return };
    let widths = varying_integers(editor);
    let code = editor.take(Section::Code);
    // The place and the width of the operand to hide.
    let choose = |op, operands: &[Word]| {
        tested(op, operands).find_map(|at| Some((at, *widths.get(&operands[at])?)))
    };
    let used: HashSet<_> = split(&code).filter_map(|(op, it)| Some(choose(op, it)?.1)).collect();
    let used = [8, 16, 32, 64].into_iter().filter(|bits| used.contains(bits));
    // Each function makes its zeros once, as soon as its variables are declared.
    let (mut zeros, mut merge) = (HashMap::new(), None);
    for (op, operands) in split(&code) {
        match op {
            Op::Function => zeros.clear(),
            Op::FunctionParameter | Op::Label | Op::Variable => {}
            _ if zeros.is_empty() => {
                zeros.extend(used.clone().map(|bits| (bits, pushed.zero(editor, bits))))
            }
            _ => {}
        }
        // Nothing may come between this and its branch.
        if op == Op::SelectionMerge {
            merge = Some(operands);
            continue;
        }
        let mut operands = operands.to_vec();
        if let Some((at, bits)) = choose(op, &operands) {
            let int = editor.int(bits);
            operands[at] = editor.op(Op::BitwiseXor, int, &[operands[at], zeros[&bits]]);
        }
        if let Some(merge) = merge.take() {
            editor.put(Op::SelectionMerge, merge);
        }
        editor.put_in(Section::Code, op, &operands);
    }
}

/// The places of the operands that a driver may compare with zero.
fn tested(op: Op, operands: &[Word]) -> Range<usize> {
    use Op::*;
    match op {
        IEqual | INotEqual | ULessThan | ULessThanEqual | SLessThan | SLessThanEqual => 2..4,
        ConvertUToF | ConvertSToF => 2..3,
        UDiv | SDiv | UMod | SRem => 3..4,
        Switch => 0..1,
        ExtInst => match Glsl::from_u32(operands[3]) {
            Some(Glsl::UMin | Glsl::UMax | Glsl::SMin | Glsl::SMax) => 4..6,
            Some(Glsl::FindUMsb) => 4..5,
            _ => 0..0,
        },
        _ => 0..0,
    }
}

/// The width of each integer. Those made of constants alone are left out, so that the driver still removes the code
/// that a specialization skips.
fn varying_integers(editor: &Editor) -> HashMap<Word, u32> {
    let (mut types, mut fixed, mut widths) = (HashMap::new(), HashSet::new(), HashMap::new());
    for instruction in editor.section(Section::Declarations) {
        match instruction {
            (Op::TypeInt, &[id, bits, _]) => _ = types.insert(id, Some(bits)),
            (op, &[id, ..]) if op.is_type() => _ = types.insert(id, None),
            (op, &[_, id, ..]) if op.is_constant() => _ = fixed.insert(id),
            _ => {}
        }
    }
    for (op, operands) in editor.section(Section::Code) {
        let &[ty, id, ref sources @ ..] = operands else { continue };
        let Some(&width) = types.get(&ty) else { continue };
        let sources = if op == Op::ExtInst { &sources[2..] } else { sources };
        if op != Op::Load && !sources.is_empty() && sources.iter().all(|it| fixed.contains(it)) {
            fixed.insert(id);
        } else {
            widths.extend(width.map(|bits| (id, bits)));
        }
    }
    widths
}
