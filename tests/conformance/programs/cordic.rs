use kernel_runtime::prelude::*;

/// Q16.16 CORDIC: rotate a vector, then recover its length and angle.
#[device]
pub mod cordic {
    use core::ops::{Add, Mul, Neg, Shr, Sub};

    #[derive(Clone, Copy, PartialEq, PartialOrd, Default)]
    struct Fix(i32);

    impl Fix {
        const ZERO: Self = Fix(0);
        const GAIN: Self = Fix(39_797);
        const HALF_PI: Self = Fix(102_944);
    }
    impl Add for Fix {
        type Output = Self;
        fn add(self, rhs: Self) -> Self {
            Fix(self.0 + rhs.0)
        }
    }
    impl Sub for Fix {
        type Output = Self;
        fn sub(self, rhs: Self) -> Self {
            self + -rhs
        }
    }
    impl Neg for Fix {
        type Output = Self;
        fn neg(self) -> Self {
            Self(-self.0)
        }
    }
    impl Shr<usize> for Fix {
        type Output = Self;
        fn shr(self, n: usize) -> Self {
            Fix(self.0 >> n)
        }
    }
    impl Mul for Fix {
        type Output = Self;
        fn mul(self, rhs: Self) -> Self {
            Fix(((i64::from(self.0) * i64::from(rhs.0)) >> 16) as i32)
        }
    }

    const ATAN: [i32; 14] =
        [51472, 30386, 16055, 8150, 4091, 2047, 1024, 512, 256, 128, 64, 32, 16, 8];

    #[derive(Clone, Copy, PartialEq)]
    enum Mode {
        Rotate,
        Vector,
    }

    fn cordic(mode: Mode, mut x: Fix, mut y: Fix, mut z: Fix) -> (Fix, Fix, Fix) {
        for (i, &step) in ATAN.iter().enumerate() {
            let counter_clockwise =
                if mode == Mode::Rotate { z >= Fix::ZERO } else { y < Fix::ZERO };
            (x, y, z) = if counter_clockwise {
                (x - (y >> i), y + (x >> i), z - Fix(step))
            } else {
                (x + (y >> i), y - (x >> i), z + Fix(step))
            };
        }
        (x * Fix::GAIN, y * Fix::GAIN, z)
    }

    pub fn run(a: u32, b: u32) -> u32 {
        let angle = Fix((a as i32).rem_euclid(2 * Fix::HALF_PI.0)) - Fix::HALF_PI;
        let (x, y) = (Fix((b >> 12) as i32 + 1), Fix(b as i16 as i32));
        let (x, y, _) = cordic(Mode::Rotate, x, y, angle);
        let (length, _, phase) = cordic(Mode::Vector, Fix(x.0.abs()), y, Fix::default());
        (length.0 as u32).wrapping_mul(31) ^ (phase.0 as u32).rotate_left(13) ^ y.0.unsigned_abs()
    }
}
