#[derive(Clone, Copy, Default)]
pub struct f16(u16);

impl f16 {
    pub const DIGITS: u32 = 3;
    pub const EPSILON: f16 = f16(0x1400);
    pub const INFINITY: f16 = f16(0x7c00);
    pub const MANTISSA_DIGITS: u32 = 11;
    pub const MAX: f16 = f16(0x7BFF);
    pub const MAX_10_EXP: i32 = 4;
    pub const MAX_EXP: i32 = 16;
    pub const MIN: f16 = f16(0xFBFF);
    pub const MIN_10_EXP: i32 = -4;
    pub const MIN_EXP: i32 = -13;
    pub const MIN_POSITIVE: f16 = f16(0x0400);
    pub const NAN: f16 = f16(0x7e00);
    pub const NEG_INFINITY: f16 = f16(0xfc00);
    pub const RADIX: u32 = 2;
    pub const MIN_POSITIVE_SUBNORMAL: f16 = f16(0x0001);
    pub const MAX_SUBNORMAL: f16 = f16(0x03ff);
    pub const ONE: f16 = f16(0x3c00);
    pub const ZERO: f16 = f16(0x0000);
    pub const NEG_ZERO: f16 = f16(0x8000);
    pub const NEG_ONE: f16 = f16(0xbc00);
    pub const E: f16 = f16(0x4170);
    pub const PI: f16 = f16(0x4248);
    pub const FRAC_1_PI: f16 = f16(0x3518);
    pub const FRAC_1_SQRT_2: f16 = f16(0x39a8);
    pub const FRAC_2_PI: f16 = f16(0x3918);
    pub const FRAC_2_SQRT_PI: f16 = f16(0x3c83);
    pub const FRAC_PI_2: f16 = f16(0x3e48);
    pub const FRAC_PI_3: f16 = f16(0x3c30);
    pub const FRAC_PI_4: f16 = f16(0x3a48);
    pub const FRAC_PI_6: f16 = f16(0x3830);
    pub const FRAC_PI_8: f16 = f16(0x3648);
    pub const LN_10: f16 = f16(0x409b);
    pub const LN_2: f16 = f16(0x398c);
    pub const LOG10_E: f16 = f16(0x36f3);
    pub const LOG10_2: f16 = f16(0x34d1);
    pub const LOG2_E: f16 = f16(0x3dc5);
    pub const LOG2_10: f16 = f16(0x42a5);
    pub const SQRT_2: f16 = f16(0x3da8);

    pub fn from_f32(value: f32) -> f16 {
        f16(intrinsics::float_to_half(value))
    }

    /// Rounds twice, as `half` does on x86.
    pub fn from_f64(value: f64) -> f16 {
        f16(intrinsics::float_to_half(value as f32))
    }

    pub fn to_f32(self) -> f32 {
        intrinsics::half_to_float(self.0)
    }

    pub fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }

    pub fn from_f32_const(value: f32) -> f16 {
        Self::from_f32(value)
    }

    pub fn from_f64_const(value: f64) -> f16 {
        f16(narrow(value, 10, 15))
    }
}
