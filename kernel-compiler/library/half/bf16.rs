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
        if intrinsics::is_target("sm_80") {
            let text = "cvt.rn.bf16x2.f32 $s, $0, $0;";
            return bf16(
                intrinsics::ptx(text, intrinsics::undefined::<u32>(), value, "pure") as u16
            );
        }
        Self::from_f32_const(value)
    }

    pub fn from_f64(value: f64) -> bf16 {
        Self::from_f64_const(value)
    }

    pub fn to_f32(self) -> f32 {
        let bits = (self.0 as u32) << 16;
        let (value, quiet): (f32, f32) =
            (intrinsics::transmute(bits), intrinsics::transmute(bits | 0x40_0000));
        // In this form, legalisation drops the choice if only arithmetic uses it.
        if value != value { quiet } else { value }
    }

    pub fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }

    pub fn from_f32_const(value: f32) -> bf16 {
        let bits = value.to_bits();
        let rounded =
            if value != value { bits | 0x40_0000 } else { bits + 0x7fff + ((bits >> 16) & 1) };
        bf16((rounded >> 16) as u16)
    }

    pub fn from_f64_const(value: f64) -> bf16 {
        bf16(narrow(value, 7, 127))
    }
}
