//! Two halves in a word, with the results of `kernel_runtime::packed`.

#[repeat(["f16", "0x3c00_3c00", "F16x2", "f16x2"], ["bf16", "0x3f80_3f80", "Bf16x2", "bf16x2"])]
const _: () = {
    #[derive(Clone, Copy, Default)]
    #[repr(C)]
    pub struct F16x2(u32);

    impl F16x2 {
        pub fn new(low: f16, high: f16) -> Self {
            F16x2(low.to_bits() as u32 | (high.to_bits() as u32) << 16)
        }

        pub fn splat(value: f16) -> Self {
            Self::new(value, value)
        }

        pub fn from_f32([low, high]: [f32; 2]) -> Self {
            if intrinsics::has_target("sm_80") {
                let text = "cvt.rn.f16x2.f32 $s, $1, $0;";
                return F16x2(intrinsics::ptx(text, intrinsics::undefined(), (low, high), "pure"));
            }
            Self::new(f16::from_f32(low), f16::from_f32(high))
        }

        pub const fn from_bits(bits: u32) -> Self {
            F16x2(bits)
        }

        pub const fn to_bits(self) -> u32 {
            self.0
        }

        pub fn to_array(self) -> [f16; 2] {
            [f16::from_bits(self.0 as u16), f16::from_bits((self.0 >> 16) as u16)]
        }

        pub fn to_f32(self) -> [f32; 2] {
            let [low, high] = self.to_array();
            [low.to_f32(), high.to_f32()]
        }

        pub fn abs(self) -> Self {
            F16x2(self.0 & 0x7fff_7fff)
        }

        pub fn mul_add(self, b: Self, c: Self) -> Self {
            if intrinsics::has_target("sm_80") {
                let text = "fma.rn.f16x2 $s, $0, $1, $2;";
                return F16x2(intrinsics::ptx(text, intrinsics::undefined(), (self, b, c), "pure"));
            }
            let (a, b, c) = (self.to_f32(), b.to_f32(), c.to_f32());
            Self::from_f32([fma_to_odd(a[0], b[0], c[0]), fma_to_odd(a[1], b[1], c[1])])
        }

        fn zip(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
            let (a, b) = (self.to_f32(), other.to_f32());
            Self::from_f32([f(a[0], b[0]), f(a[1], b[1])])
        }
    }

    #[repeat(["min"], ["max"])]
    impl F16x2 {
        pub fn min(self, other: Self) -> Self {
            if intrinsics::has_target("sm_80") {
                let text = "min.f16x2 $s, $0, $1;";
                return F16x2(intrinsics::ptx(
                    text,
                    intrinsics::undefined(),
                    (self, other),
                    "pure",
                ));
            }
            self.zip(other, |a, b| intrinsics::min(a, b))
        }
    }

    impl Neg for F16x2 {
        type Output = Self;

        fn neg(self) -> Self {
            F16x2(self.0 ^ 0x8000_8000)
        }
    }

    // Ampere's only arithmetic on both types is fused.
    #[repeat(
        ["Add", "fn add", "+", "(one, rhs)", "AddAssign", "fn add_assign"],
        ["Sub", "fn sub", "-", "(one, -rhs)", "SubAssign", "fn sub_assign"],
        ["Mul", "fn mul", "*", "(rhs, -Self::default())", "MulAssign", "fn mul_assign"],
    )]
    const _: () = {
        impl Add for F16x2 {
            type Output = Self;

            fn add(self, rhs: Self) -> Self {
                let one = F16x2(0x3c00_3c00);
                if intrinsics::has_target("sm_80") {
                    return self.mul_add(one, rhs);
                }
                self.zip(rhs, |a, b| a + b)
            }
        }

        impl AddAssign for F16x2 {
            fn add_assign(&mut self, rhs: Self) {
                *self = *self + rhs;
            }
        }
    };
};

/// `a * b + c` for factors with an exact product. An inexact result is odd, so that rounding it to fewer
/// bits gives what rounding the exact one would.
fn fma_to_odd(a: f32, b: f32, c: f32) -> f32 {
    let (product, sum) = (a * b, intrinsics::fma(a, b, c));
    let part = sum - product;
    let error = (product - (sum - part)) + (c - part);
    let is_inexact = (intrinsics::abs(error) > 0.0) & (intrinsics::abs(error) < f32::INFINITY);
    let is_too_large = (error < 0.0) != (sum < 0.0);
    if is_inexact { f32::from_bits(sum.to_bits() - is_too_large as u32 | 1) } else { sum }
}
