//! Points, directions and colours.

pub use self::code::*;

#[kernel_runtime::prelude::device]
mod code {
    use std::iter::Sum;
    use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub};

    #[derive(Clone, Copy, Debug, PartialEq)]
    #[repr(C)]
    pub struct Vec3 {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    pub const fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
        Vec3 { x, y, z }
    }

    impl Vec3 {
        pub const ZERO: Vec3 = Vec3::splat(0.0);
        pub const ONE: Vec3 = Vec3::splat(1.0);
        pub const UP: Vec3 = vec3(0.0, 1.0, 0.0);

        pub const fn splat(value: f32) -> Vec3 {
            vec3(value, value, value)
        }

        pub fn map(self, f: impl Fn(f32) -> f32) -> Vec3 {
            vec3(f(self.x), f(self.y), f(self.z))
        }

        pub fn zip(self, other: Vec3, f: impl Fn(f32, f32) -> f32) -> Vec3 {
            vec3(f(self.x, other.x), f(self.y, other.y), f(self.z, other.z))
        }

        pub fn reduce(self, f: impl Fn(f32, f32) -> f32) -> f32 {
            f(f(self.x, self.y), self.z)
        }

        pub fn dot(self, other: Vec3) -> f32 {
            (self * other).reduce(f32::add)
        }

        pub fn cross(self, other: Vec3) -> Vec3 {
            vec3(
                self.y * other.z - self.z * other.y,
                self.z * other.x - self.x * other.z,
                self.x * other.y - self.y * other.x,
            )
        }

        pub fn length(self) -> f32 {
            self.dot(self).sqrt()
        }

        pub fn normalize(self) -> Vec3 {
            self / self.length()
        }

        pub fn lerp(self, other: Vec3, t: f32) -> Vec3 {
            self + (other - self) * t
        }

        pub fn reflect(self, normal: Vec3) -> Vec3 {
            self - normal * (2.0 * self.dot(normal))
        }

        /// Bends a direction by Snell's law, unless it meets the surface too obliquely to pass.
        pub fn refract(self, normal: Vec3, ratio: f32) -> Option<Vec3> {
            let along = (self - normal * self.dot(normal)) * ratio;
            let across = 1.0 - along.dot(along);
            (across > 0.0).then(|| along - normal * across.sqrt())
        }
    }

    impl Add for Vec3 {
        type Output = Vec3;

        fn add(self, other: Vec3) -> Vec3 {
            self.zip(other, f32::add)
        }
    }

    impl Sub for Vec3 {
        type Output = Vec3;

        fn sub(self, other: Vec3) -> Vec3 {
            self.zip(other, f32::sub)
        }
    }

    impl Mul for Vec3 {
        type Output = Vec3;

        fn mul(self, other: Vec3) -> Vec3 {
            self.zip(other, f32::mul)
        }
    }

    impl Mul<f32> for Vec3 {
        type Output = Vec3;

        fn mul(self, factor: f32) -> Vec3 {
            self.map(|x| x * factor)
        }
    }

    impl Div<f32> for Vec3 {
        type Output = Vec3;

        fn div(self, divisor: f32) -> Vec3 {
            self.mul(divisor.recip())
        }
    }

    impl Neg for Vec3 {
        type Output = Vec3;

        fn neg(self) -> Vec3 {
            self.map(f32::neg)
        }
    }

    impl AddAssign for Vec3 {
        fn add_assign(&mut self, other: Vec3) {
            *self = *self + other;
        }
    }

    impl MulAssign for Vec3 {
        fn mul_assign(&mut self, other: Vec3) {
            *self = *self * other;
        }
    }

    impl Sum for Vec3 {
        fn sum<I: Iterator<Item = Vec3>>(terms: I) -> Vec3 {
            terms.fold(Vec3::ZERO, Vec3::add)
        }
    }
}
