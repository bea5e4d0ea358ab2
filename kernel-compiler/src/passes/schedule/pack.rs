//! Takes scalars out of words and puts them back. Where the four bytes of a word come from the same
//! arithmetic on other words' bytes, it does that arithmetic on whole words: a GPU has too few
//! integer units to treat bytes one by one at the speed of its memory.

use kernel_ir::{
    BinaryOp, Builder, CastOp, CompareOp, Def, Function, IdMap, Op, Type, UnaryOp, Value,
};

/// The top bit of each byte.
const TOPS: u64 = 0x8080_8080;
/// The bottom bit of each byte.
const BOTTOMS: u64 = 0x0101_0101;

#[derive(Default)]
pub(super) struct Packer {
    /// The word that each narrow scalar was taken from, and its offset there.
    origins: IdMap<Value, (Value, u32)>,
    /// What became of each four bytes that were tried, under the first of them.
    tried: IdMap<Value, ([Value; 4], Option<Value>)>,
}

impl Packer {
    /// The scalar at a byte offset of the first of `words`. It may take up two.
    pub fn extract(&mut self, b: &mut Builder, words: &[Value], offset: u32, ty: Type) -> Value {
        let mut bits = words[0];
        if let [low, high] = *words {
            let [low, high] = [low, high].map(|half| b.resize(half, Type::I64, false));
            let high = b.binary_with(BinaryOp::Shl, high, 32);
            bits = b.binary(BinaryOp::Or, low, high);
        } else if offset > 0 {
            bits = b.binary_with(BinaryOp::UShr, bits, u64::from(8 * offset));
        }
        match ty {
            Type::Bool => {
                let byte = b.binary_with(BinaryOp::And, bits, 0xff);
                b.compare_with(CompareOp::Ne, byte, 0)
            }
            Type::F32 | Type::F64 => b.cast(CastOp::Bitcast, bits, ty),
            Type::I8 | Type::I16 => {
                let scalar = b.cast(CastOp::Truncate, bits, ty);
                self.origins.insert(scalar, (words[0], offset));
                scalar
            }
            _ => bits,
        }
    }

    /// The words of type `word` that hold these scalars, which lie end to end and fill them.
    pub fn words(&mut self, b: &mut Builder, mut scalars: &[Value], word: Type) -> Vec<Value> {
        let mut words = Vec::new();
        while let [first, ..] = *scalars {
            let (mut count, mut size) = (0, 0);
            while size < word.size() {
                size += b.function.ty(scalars[count]).size();
                count += 1;
            }
            let bits = match b.function.ty(first) {
                Type::F32 => b.cast(CastOp::Bitcast, first, Type::I32),
                Type::F64 => b.cast(CastOp::Bitcast, first, Type::I64),
                Type::I32 | Type::I64 => first,
                _ => self.join(b, &scalars[..count]),
            };
            words.push(b.resize(bits, word, false));
            if size > word.size() {
                let high = b.binary_with(BinaryOp::UShr, bits, 32);
                words.push(b.resize(high, word, false));
            }
            scalars = &scalars[count..];
        }
        words
    }

    /// One `I32` from several narrower scalars.
    fn join(&mut self, b: &mut Builder, parts: &[Value]) -> Value {
        let whole = match <[Value; 4]>::try_from(parts) {
            Ok(bytes) => self.bytewise(b, bytes),
            Err(_) => self.unchanged(b.function, parts),
        };
        whole.unwrap_or_else(|| {
            let (mut word, mut shift) = (b.constant(Type::I32, 0), 0);
            for &part in parts {
                let wide = b.resize(part, Type::I32, false);
                let placed = b.binary_with(BinaryOp::Shl, wide, shift);
                word = b.binary(BinaryOp::Or, word, placed);
                shift += u64::from(8 * b.function.ty(part).size());
            }
            word
        })
    }

    /// The word that these scalars were taken from, if they are still in its order.
    fn unchanged(&self, f: &Function, parts: &[Value]) -> Option<Value> {
        let (word, mut offset) = (self.origins.get(parts[0])?.0, 0);
        for &part in parts {
            self.origins.get(part).filter(|&&origin| origin == (word, offset))?;
            offset += f.ty(part).size();
        }
        Some(word)
    }

    /// The word of four bytes, if it can be computed without them.
    fn bytewise(&mut self, b: &mut Builder, bytes: [Value; 4]) -> Option<Value> {
        if let Some(&(_, word)) = self.tried.get(bytes[0]).filter(|(tried, _)| *tried == bytes) {
            return word;
        }
        let word = self.unchanged(b.function, &bytes).or_else(|| self.compute(b, bytes));
        self.tried.insert(bytes[0], (bytes, word));
        word
    }

    fn compute(&mut self, b: &mut Builder, bytes: [Value; 4]) -> Option<Value> {
        use BinaryOp::*;
        if bytes.iter().any(|&byte| b.function.ty(byte) != Type::I8) {
            return None;
        }
        if let [Some(w), Some(x), Some(y), Some(z)] = bytes.map(|byte| b.function.as_constant(byte))
        {
            return Some(b.constant(Type::I32, w | x << 8 | y << 16 | z << 24));
        }
        if bytes == [bytes[0]; 4] {
            let wide = b.resize(bytes[0], Type::I32, false);
            return Some(b.binary_with(Mul, wide, BOTTOMS));
        }
        if let Some(operands) = inverted(b.function, bytes) {
            let word = self.bytewise(b, operands)?;
            return Some(b.unary(UnaryOp::Not, word));
        }
        let (op, left, right) = binary(b.function, bytes)?;
        if op == Add
            && let Some((left, right)) = saturating_terms(b.function, left, right)
        {
            let (x, y) = (self.bytewise(b, left)?, self.bytewise(b, right)?);
            let sum = add(b, x, y);
            let not_sum = b.unary(UnaryOp::Not, sum);
            let carries = majority(b, x, y, not_sum);
            let overflowed = spread_tops(b, carries);
            return Some(b.binary(Or, sum, overflowed));
        }
        let x = self.bytewise(b, left)?;
        if let (Shl | UShr, Some(count @ ..8)) = (op, b.function.as_constant(right[0]))
            && right == [right[0]; 4]
        {
            let kept = if op == Shl { 0xff << count & 0xff } else { 0xff >> count };
            let shifted = b.binary_with(op, x, count);
            return Some(b.binary_with(And, shifted, kept * BOTTOMS));
        }
        let y = self.bytewise(b, right)?;
        match op {
            And | Or | Xor => Some(b.binary(op, x, y)),
            Add => Some(add(b, x, y)),
            Sub => Some(subtract(b, x, y)),
            UMin | UMax => {
                let (not_x, difference) = (b.unary(UnaryOp::Not, x), subtract(b, x, y));
                let borrows = majority(b, not_x, y, difference);
                let (x_is_less, differing) = (spread_tops(b, borrows), b.binary(Xor, x, y));
                let swapped = b.binary(And, differing, x_is_less);
                Some(b.binary(Xor, if op == UMin { y } else { x }, swapped))
            }
            _ => None,
        }
    }
}

/// The operands of four `not`s.
fn inverted(f: &Function, bytes: [Value; 4]) -> Option<[Value; 4]> {
    let mut operands = bytes;
    for operand in &mut operands {
        let Def::Op(Op::Unary(UnaryOp::Not, inner)) = f.def(*operand) else { return None };
        *operand = inner;
    }
    Some(operands)
}

/// The left and right operands of four like operations.
fn binary(f: &Function, bytes: [Value; 4]) -> Option<(BinaryOp, [Value; 4], [Value; 4])> {
    let Def::Op(Op::Binary(op, ..)) = f.def(bytes[0]) else { return None };
    let (mut left, mut right) = (bytes, bytes);
    for (at, byte) in bytes.into_iter().enumerate() {
        match f.def(byte) {
            Def::Op(Op::Binary(same, a, b)) if same == op => (left[at], right[at]) = (a, b),
            _ => return None,
        }
    }
    Some((op, left, right))
}

/// `a` and `b`, if these are the terms of `a + umin(b, !a)`, which is a saturating sum.
fn saturating_terms(
    f: &Function,
    left: [Value; 4],
    right: [Value; 4],
) -> Option<([Value; 4], [Value; 4])> {
    [(left, right), (right, left)].into_iter().find_map(|(a, limited)| {
        let (BinaryOp::UMin, x, y) = binary(f, limited)? else { return None };
        let mut orders = [(x, y), (y, x)].into_iter();
        orders.find(|&(_, room)| inverted(f, room) == Some(a)).map(|(b, _)| (a, b))
    })
}

/// Adds the low seven bits of each byte, which cannot carry out of it, then the top bits.
fn add(b: &mut Builder, x: Value, y: Value) -> Value {
    let [low_x, low_y] = [x, y].map(|word| b.binary_with(BinaryOp::And, word, !TOPS));
    let (sum, differing) = (b.binary(BinaryOp::Add, low_x, low_y), b.binary(BinaryOp::Xor, x, y));
    let tops = b.binary_with(BinaryOp::And, differing, TOPS);
    b.binary(BinaryOp::Xor, sum, tops)
}

/// `x - y` is `!(!x + y)`.
fn subtract(b: &mut Builder, x: Value, y: Value) -> Value {
    let not_x = b.unary(UnaryOp::Not, x);
    let sum = add(b, not_x, y);
    b.unary(UnaryOp::Not, sum)
}

/// The bits that are set in at least two of the words.
fn majority(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let (both, either) = (b.binary(BinaryOp::And, x, y), b.binary(BinaryOp::Or, x, y));
    let seconded = b.binary(BinaryOp::And, either, z);
    b.binary(BinaryOp::Or, both, seconded)
}

/// Fills each byte with its top bit.
fn spread_tops(b: &mut Builder, word: Value) -> Value {
    let shifted = b.binary_with(BinaryOp::UShr, word, 7);
    let bottoms = b.binary_with(BinaryOp::And, shifted, BOTTOMS);
    b.binary_with(BinaryOp::Mul, bottoms, 0xff)
}
