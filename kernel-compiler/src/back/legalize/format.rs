//! The bit layout of `F32` and `F64`.

use kernel_ir::{Builder, CastOp, Type, Value};

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
pub(super) struct Format {
    /// The integer type of the same size.
    pub int: Type,
    /// Bits in the fraction field.
    pub fraction: u64,
    /// The exponent field of 1.0.
    pub bias: u64,
}

impl Format {
    pub const F32: Format = Format { int: Type::I32, fraction: 23, bias: 127 };
    pub const F64: Format = Format { int: Type::I64, fraction: 52, bias: 1023 };

    pub fn of(float: Type) -> Self {
        if float == Type::F32 { Format::F32 } else { Format::F64 }
    }

    /// The sign bit.
    pub fn sign(self) -> u64 {
        1 << (self.int.bits() - 1)
    }

    /// The lowest bit of the exponent field, which is where a significand has its leading one.
    pub fn unit(self) -> u64 {
        1 << self.fraction
    }

    /// The bits of `2^exponent`, which must be a normal number.
    pub fn power_of_two(self, exponent: i64) -> u64 {
        self.bias.wrapping_add_signed(exponent) << self.fraction
    }

    /// The bits of infinity, which are also the exponent field's mask.
    pub fn infinity(self) -> u64 {
        self.sign() - self.unit()
    }

    /// The bits of a quiet NaN.
    pub fn nan(self) -> u64 {
        self.infinity() | self.unit() >> 1
    }
}

/// A float's bits, as an integer.
pub(super) fn to_bits(b: &mut Builder, float: Value) -> Value {
    b.cast(CastOp::Bitcast, float, Format::of(b.function.ty(float)).int)
}

/// The float that has an integer's bits.
pub(super) fn from_bits(b: &mut Builder, bits: Value) -> Value {
    let float = if b.function.ty(bits) == Type::I32 { Type::F32 } else { Type::F64 };
    b.cast(CastOp::Bitcast, bits, float)
}
