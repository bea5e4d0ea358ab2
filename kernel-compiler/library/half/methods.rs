#[repeat(["f16", "0x7c00", ", 10"], ["bf16", "0x7f80", ", 7"])]
const _: () = {
    impl f16 {
        pub fn to_f32_const(self) -> f32 {
            self.to_f32()
        }

        pub fn to_f64_const(self) -> f64 {
            self.to_f64()
        }

        pub fn from_bits(bits: u16) -> f16 {
            f16(bits)
        }

        pub fn to_bits(self) -> u16 {
            self.0
        }

        pub fn to_le_bytes(self) -> [u8; 2] {
            self.0.to_le_bytes()
        }

        pub fn from_le_bytes(bytes: [u8; 2]) -> f16 {
            f16(<u16>::from_le_bytes(bytes))
        }

        pub fn to_be_bytes(self) -> [u8; 2] {
            self.0.to_be_bytes()
        }

        pub fn from_be_bytes(bytes: [u8; 2]) -> f16 {
            f16(<u16>::from_be_bytes(bytes))
        }

        pub fn to_ne_bytes(self) -> [u8; 2] {
            self.0.to_ne_bytes()
        }

        pub fn from_ne_bytes(bytes: [u8; 2]) -> f16 {
            f16(<u16>::from_ne_bytes(bytes))
        }

        pub fn is_nan(self) -> bool {
            self.0 & 0x7fff > 0x7c00
        }

        pub fn is_infinite(self) -> bool {
            self.0 & 0x7fff == 0x7c00
        }

        pub fn is_finite(self) -> bool {
            self.0 & 0x7fff < 0x7c00
        }

        pub fn is_normal(self) -> bool {
            matches!(self.classify(), FpCategory::Normal)
        }

        pub fn classify(self) -> FpCategory {
            num::category(self.0 & 0x7fff, 0x7c00, 10)
        }

        pub fn is_sign_positive(self) -> bool {
            self.0 < 0x8000
        }

        pub fn is_sign_negative(self) -> bool {
            self.0 >= 0x8000
        }

        pub fn signum(self) -> f16 {
            if self.is_nan() { self } else { Self::ONE.copysign(self) }
        }

        pub fn copysign(self, sign: f16) -> f16 {
            f16((self.0 & 0x7fff) | (sign.0 & 0x8000))
        }

        pub fn max(self, other: f16) -> f16 {
            if self < other || self.is_nan() { other } else { self }
        }

        pub fn min(self, other: f16) -> f16 {
            if self > other || self.is_nan() { other } else { self }
        }

        pub fn clamp(self, min: f16, max: f16) -> f16 {
            cmp::clamp(self, min, max)
        }

        pub fn total_cmp(&self, other: &Self) -> Ordering {
            Ord::cmp(&num::total_key(self.0), &num::total_key(other.0))
        }
    }

    impl From<f16> for f32 {
        fn from(value: f16) -> f32 {
            value.to_f32()
        }
    }

    impl From<f16> for f64 {
        fn from(value: f16) -> f64 {
            value.to_f64()
        }
    }

    impl From<i8> for f16 {
        fn from(value: i8) -> f16 {
            Self::from_f32(value as f32)
        }
    }

    impl From<u8> for f16 {
        fn from(value: u8) -> f16 {
            Self::from_f32(value as f32)
        }
    }

    impl PartialEq for f16 {
        fn eq(&self, other: &f16) -> bool {
            self.to_f32() == other.to_f32()
        }
    }

    impl PartialOrd for f16 {
        fn partial_cmp(&self, other: &f16) -> Option<Ordering> {
            PartialOrd::partial_cmp(&self.to_f32(), &other.to_f32())
        }

        fn lt(&self, other: &f16) -> bool {
            self.to_f32() < other.to_f32()
        }

        fn le(&self, other: &f16) -> bool {
            self.to_f32() <= other.to_f32()
        }

        fn gt(&self, other: &f16) -> bool {
            self.to_f32() > other.to_f32()
        }

        fn ge(&self, other: &f16) -> bool {
            self.to_f32() >= other.to_f32()
        }
    }
};
