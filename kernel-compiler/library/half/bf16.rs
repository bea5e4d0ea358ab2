#[derive(Clone, Copy, Default)]
pub struct bf16(u16);

impl bf16 {
    pub const DIGITS: u32 = 2;
    pub const EPSILON: bf16 = bf16(0x3c00);
    pub const INFINITY: bf16 = bf16(0x7f80);
    pub const MANTISSA_DIGITS: u32 = 8;
    pub const MAX: bf16 = bf16(0x7F7F);
    pub const MAX_10_EXP: i32 = 38;
    pub const MAX_EXP: i32 = 128;
    pub const MIN: bf16 = bf16(0xFF7F);
    pub const MIN_10_EXP: i32 = -37;
    pub const MIN_EXP: i32 = -125;
    pub const MIN_POSITIVE: bf16 = bf16(0x0080);
    pub const NAN: bf16 = bf16(0x7fc0);
    pub const NEG_INFINITY: bf16 = bf16(0xff80);
    pub const RADIX: u32 = 2;
    pub const MIN_POSITIVE_SUBNORMAL: bf16 = bf16(0x0001);
    pub const MAX_SUBNORMAL: bf16 = bf16(0x007f);
    pub const ONE: bf16 = bf16(0x3f80);
    pub const ZERO: bf16 = bf16(0x0000);
    pub const NEG_ZERO: bf16 = bf16(0x8000);
    pub const NEG_ONE: bf16 = bf16(0xbf80);
    pub const E: bf16 = bf16(0x402e);
    pub const PI: bf16 = bf16(0x4049);
    pub const FRAC_1_PI: bf16 = bf16(0x3ea3);
    pub const FRAC_1_SQRT_2: bf16 = bf16(0x3f35);
    pub const FRAC_2_PI: bf16 = bf16(0x3f23);
    pub const FRAC_2_SQRT_PI: bf16 = bf16(0x3f90);
    pub const FRAC_PI_2: bf16 = bf16(0x3fc9);
    pub const FRAC_PI_3: bf16 = bf16(0x3f86);
    pub const FRAC_PI_4: bf16 = bf16(0x3f49);
    pub const FRAC_PI_6: bf16 = bf16(0x3f06);
    pub const FRAC_PI_8: bf16 = bf16(0x3ec9);
    pub const LN_10: bf16 = bf16(0x4013);
    pub const LN_2: bf16 = bf16(0x3f31);
    pub const LOG10_E: bf16 = bf16(0x3ede);
    pub const LOG10_2: bf16 = bf16(0x3e9a);
    pub const LOG2_E: bf16 = bf16(0x3fb9);
    pub const LOG2_10: bf16 = bf16(0x4055);
    pub const SQRT_2: bf16 = bf16(0x3fb5);

    pub fn from_f32(value: f32) -> bf16 {
        let bits = value.to_bits();
        let rounded =
            if value != value { bits | 0x40_0000 } else { bits + 0x7fff + ((bits >> 16) & 1) };
        bf16((rounded >> 16) as u16)
    }

    pub fn from_f64(value: f64) -> bf16 {
        Self::from_f64_const(value)
    }

    pub fn to_f32(self) -> f32 {
        let bits = if self.is_nan() { self.0 | 0x40 } else { self.0 };
        intrinsics::transmute((bits as u32) << 16)
    }

    pub fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }

    pub fn from_f32_const(value: f32) -> bf16 {
        Self::from_f32(value)
    }

    pub fn from_f64_const(value: f64) -> bf16 {
        bf16(narrow(value, 7, 127))
    }

    pub fn to_f32_const(self) -> f32 {
        self.to_f32()
    }

    pub fn to_f64_const(self) -> f64 {
        self.to_f64()
    }

    pub fn from_bits(bits: u16) -> bf16 {
        bf16(bits)
    }

    pub fn to_bits(self) -> u16 {
        self.0
    }

    pub fn to_le_bytes(self) -> [u8; 2] {
        self.0.to_le_bytes()
    }

    pub fn from_le_bytes(bytes: [u8; 2]) -> bf16 {
        bf16(<u16>::from_le_bytes(bytes))
    }

    pub fn to_be_bytes(self) -> [u8; 2] {
        self.0.to_be_bytes()
    }

    pub fn from_be_bytes(bytes: [u8; 2]) -> bf16 {
        bf16(<u16>::from_be_bytes(bytes))
    }

    pub fn to_ne_bytes(self) -> [u8; 2] {
        self.0.to_ne_bytes()
    }

    pub fn from_ne_bytes(bytes: [u8; 2]) -> bf16 {
        bf16(<u16>::from_ne_bytes(bytes))
    }

    pub fn is_nan(self) -> bool {
        self.0 & 0x7fff > 0x7f80
    }

    pub fn is_infinite(self) -> bool {
        self.0 & 0x7fff == 0x7f80
    }

    pub fn is_finite(self) -> bool {
        self.0 & 0x7fff < 0x7f80
    }

    pub fn is_normal(self) -> bool {
        matches!(self.classify(), FpCategory::Normal)
    }

    pub fn classify(self) -> FpCategory {
        num::category(self.0 & 0x7fff, 0x7f80, 7)
    }

    pub fn is_sign_positive(self) -> bool {
        self.0 < 0x8000
    }

    pub fn is_sign_negative(self) -> bool {
        self.0 >= 0x8000
    }

    pub fn signum(self) -> bf16 {
        if self.is_nan() { self } else { Self::ONE.copysign(self) }
    }

    pub fn copysign(self, sign: bf16) -> bf16 {
        bf16((self.0 & 0x7fff) | (sign.0 & 0x8000))
    }

    pub fn max(self, other: bf16) -> bf16 {
        if self < other || self.is_nan() { other } else { self }
    }

    pub fn min(self, other: bf16) -> bf16 {
        if self > other || self.is_nan() { other } else { self }
    }

    pub fn clamp(self, min: bf16, max: bf16) -> bf16 {
        assert!(min <= max, "assertion failed: min <= max");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }

    pub fn total_cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&num::total_key(self.0), &num::total_key(other.0))
    }
}

impl From<bf16> for f32 {
    fn from(value: bf16) -> f32 {
        value.to_f32()
    }
}

impl From<bf16> for f64 {
    fn from(value: bf16) -> f64 {
        value.to_f64()
    }
}

impl From<i8> for bf16 {
    fn from(value: i8) -> bf16 {
        Self::from_f32(value as f32)
    }
}

impl From<u8> for bf16 {
    fn from(value: u8) -> bf16 {
        Self::from_f32(value as f32)
    }
}

impl PartialEq for bf16 {
    fn eq(&self, other: &bf16) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl PartialOrd for bf16 {
    fn partial_cmp(&self, other: &bf16) -> Option<Ordering> {
        PartialOrd::partial_cmp(&self.to_f32(), &other.to_f32())
    }

    fn lt(&self, other: &bf16) -> bool {
        self.to_f32() < other.to_f32()
    }

    fn le(&self, other: &bf16) -> bool {
        self.to_f32() <= other.to_f32()
    }

    fn gt(&self, other: &bf16) -> bool {
        self.to_f32() > other.to_f32()
    }

    fn ge(&self, other: &bf16) -> bool {
        self.to_f32() >= other.to_f32()
    }
}
