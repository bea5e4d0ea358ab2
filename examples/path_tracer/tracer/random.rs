//! Random numbers that are the same on every device.

pub use self::code::*;

#[kernel_runtime::prelude::device]
mod code {
    use crate::tracer::vec3::{Vec3, vec3};

    /// O'Neill's PCG32.
    pub struct Rng {
        state: u64,
    }

    impl Rng {
        pub fn new(seed: [u32; 3]) -> Rng {
            let mut rng = Rng { state: 0 };
            for word in seed {
                let high = rng.bits();
                rng.state ^= u64::from(high) << 32 | u64::from(word);
                rng.bits();
            }
            rng
        }

        pub fn bits(&mut self) -> u32 {
            let old = self.state;
            self.state = old.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (((old >> 18 ^ old) >> 27) as u32).rotate_right((old >> 59) as u32)
        }

        /// From 0 up to 1.
        pub fn fraction(&mut self) -> f32 {
            (self.bits() >> 8) as f32 / (1 << 24) as f32
        }

        /// From -1 up to 1.
        pub fn signed(&mut self) -> f32 {
            2.0 * self.fraction() - 1.0
        }

        pub fn in_disc(&mut self) -> (f32, f32) {
            loop {
                let (x, y) = (self.signed(), self.signed());
                if x * x + y * y < 1.0 {
                    return (x, y);
                }
            }
        }

        /// Marsaglia's map from the disc to the sphere.
        pub fn direction(&mut self) -> Vec3 {
            let (x, y) = self.in_disc();
            let square = x * x + y * y;
            let scale = 2.0 * (1.0 - square).sqrt();
            vec3(x * scale, y * scale, 1.0 - 2.0 * square)
        }
    }
}
