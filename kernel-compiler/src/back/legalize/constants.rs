//! Reads specialization constants as whole 32-bit words, which is how drivers are given them.

use kernel_ir::{Function, Op, ParamKind, Signature, Type};

use super::format::from_bits;
use super::integer::join;
use super::rewrite;

pub(super) fn legalize(entry: &mut Function, signature: &Signature) {
    if signature.params().iter().all(|param| param.kind != ParamKind::Spec) {
        return;
    }
    rewrite::ops(entry, |b, value, op| {
        let (Op::Argument(offset), ty @ (Type::I64 | Type::F32 | Type::F64)) =
            (op, b.function.ty(value))
        else {
            return None;
        };
        signature.spec_word(offset)?;
        let mut bits = b.op(Type::I32, Op::Argument(offset));
        if ty.size() == 8 {
            let high = b.op(Type::I32, Op::Argument(offset + 4));
            bits = join(b, bits, high);
        }
        Some(if ty.is_float() { from_bits(b, bits) } else { bits })
    });
}
