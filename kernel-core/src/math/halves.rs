//! The 16-bit floats as arguments, and as [`Float`]s.

use half::{bf16, f16};

use super::*;

impl Sealed for f16 {}

impl Argument for f16 {
    const __IS_DOUBLE: bool = false;

    fn __from_f32(x: f32) -> f16 {
        f16::from_f32(x)
    }

    fn __from_f64(x: f64) -> f16 {
        f16::from_f64(x)
    }

    fn __to_f32(self) -> f32 {
        f16::to_f32(self)
    }

    fn __to_f64(self) -> f64 {
        f16::to_f64(self)
    }
}

impl Sealed for bf16 {}

impl Argument for bf16 {
    const __IS_DOUBLE: bool = false;

    fn __from_f32(x: f32) -> bf16 {
        bf16::from_f32(x)
    }

    fn __from_f64(x: f64) -> bf16 {
        bf16::from_f64(x)
    }

    fn __to_f32(self) -> f32 {
        bf16::to_f32(self)
    }

    fn __to_f64(self) -> f64 {
        bf16::to_f64(self)
    }
}

impl Float for f16 {
    const ZERO: f16 = f16::ZERO;
    const ONE: f16 = f16::ONE;
    const EPSILON: f16 = f16::EPSILON;
    const MIN: f16 = f16::MIN;
    const MAX: f16 = f16::MAX;
    const MIN_POSITIVE: f16 = f16::MIN_POSITIVE;
    const INFINITY: f16 = f16::INFINITY;
    const NEG_INFINITY: f16 = f16::NEG_INFINITY;
    const NAN: f16 = f16::NAN;
    const PI: f16 = f16::PI;
    const TAU: f16 = f16::from_bits(0x4648);
    const E: f16 = f16::E;
    const SQRT_2: f16 = f16::SQRT_2;
    const LN_2: f16 = f16::LN_2;
    const LN_10: f16 = f16::LN_10;
    const MANTISSA_DIGITS: u32 = f16::MANTISSA_DIGITS;

    fn __grown(self, places: i16) -> f16 {
        f16::from_bits(f16::to_bits(self).wrapping_add_signed(places))
    }
}

impl Float for bf16 {
    const ZERO: bf16 = bf16::ZERO;
    const ONE: bf16 = bf16::ONE;
    const EPSILON: bf16 = bf16::EPSILON;
    const MIN: bf16 = bf16::MIN;
    const MAX: bf16 = bf16::MAX;
    const MIN_POSITIVE: bf16 = bf16::MIN_POSITIVE;
    const INFINITY: bf16 = bf16::INFINITY;
    const NEG_INFINITY: bf16 = bf16::NEG_INFINITY;
    const NAN: bf16 = bf16::NAN;
    const PI: bf16 = bf16::PI;
    const TAU: bf16 = bf16::from_bits(0x40c9);
    const E: bf16 = bf16::E;
    const SQRT_2: bf16 = bf16::SQRT_2;
    const LN_2: bf16 = bf16::LN_2;
    const LN_10: bf16 = bf16::LN_10;
    const MANTISSA_DIGITS: u32 = bf16::MANTISSA_DIGITS;

    fn __grown(self, places: i16) -> bf16 {
        bf16::from_bits(bf16::to_bits(self).wrapping_add_signed(places))
    }
}
