//! What the compiler and the runtime both read and write in a kernel's SPIR-V.

mod nesting;

pub use ::spirv::*;
pub use nesting::{SAFE_NESTING, nests_safely};

/// Words before the first instruction.
pub const HEADER_WORDS: usize = 5;

/// The `OpName` of a float operation, or of a whole function, that may flush subnormals: it meets none
/// that matter, or its kernel has `fast_math`. The host guards the others where a driver flushes.
pub const MAY_FLUSH: &str = "<flush>";

/// The `OpName` of an `Fma` that may round twice.
pub const MAY_SPLIT: &str = "<split>";

/// The `OpName` of a variable that serves an exit from nested constructs. It may be set to zero at the top of any loop.
pub const DETOUR: &str = "<detour>";

/// The `OpName` of an `OpAtomicIAdd` in a buffer that stands for an `OpAtomicFAddEXT` of the same bits, which not every
/// device has. Its operand is at least [`least_float_addend`], so no subnormal can change the sum or come of it.
pub const FLOAT_ADD: &str = "<float add>";

/// The bits of the least `F32` or `F64` whose sums are the same where subnormals are flushed: 2^-100 or 2^-967.
pub fn least_float_addend(float: crate::Type) -> u64 {
    let fraction = if float == crate::Type::F32 { 23 } else { 52 };
    (fraction + 4) << fraction
}

/// Each instruction's opcode and operands. It stops at a malformed one.
pub fn instructions(module: &[Word]) -> impl Iterator<Item = (Op, &[Word])> {
    split(module.get(HEADER_WORDS..).unwrap_or_default())
}

/// The [`instructions`] of a part of a module.
pub fn split(mut words: &[Word]) -> impl Iterator<Item = (Op, &[Word])> {
    std::iter::from_fn(move || {
        let first = *words.first()?;
        let (instruction, rest) = words.split_at_checked((first >> 16) as usize)?;
        words = rest;
        Some((Op::from_u32(first & 0xffff)?, instruction.get(1..)?))
    })
}

/// The start of a module of SPIR-V 1.5, whose highest id is `last_id`.
pub fn header(last_id: Word) -> [Word; HEADER_WORDS] {
    [MAGIC_NUMBER, 0x0001_0500, 0, last_id + 1, 0]
}

/// Adds an instruction to a part of a module.
pub fn append(words: &mut Vec<Word>, op: Op, operands: &[Word]) {
    words.push((operands.len() as Word + 1) << 16 | op as Word);
    words.extend_from_slice(operands);
}

/// A string as operands.
pub fn text(string: &str) -> Vec<Word> {
    let mut bytes = string.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().copied().map(Word::from_le_bytes).collect()
}
