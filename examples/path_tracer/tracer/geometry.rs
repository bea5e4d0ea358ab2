//! Rays, and the shapes that they meet.

pub use self::code::*;

#[kernel_runtime::prelude::device]
mod code {
    use crate::tracer::vec3::Vec3;

    /// Anything nearer is the surface that the ray has just left.
    pub const NEAR: f32 = 1e-3;

    #[derive(Clone, Copy)]
    pub struct Ray {
        pub origin: Vec3,
        /// Of length 1.
        pub direction: Vec3,
    }

    impl Ray {
        pub fn at(&self, distance: f32) -> Vec3 {
            self.origin + self.direction * distance
        }
    }

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Sphere {
        pub centre: Vec3,
        pub radius: f32,
        /// A position in the palette.
        pub material: u32,
    }

    impl Sphere {
        /// How far the ray goes before it meets the surface.
        pub fn distance(&self, ray: &Ray) -> Option<f32> {
            let closest = (self.centre - ray.origin).dot(ray.direction);
            let miss = ray.at(closest) - self.centre;
            let square = self.radius * self.radius - miss.dot(miss);
            let half_chord = (square > 0.0).then(|| square.sqrt())?;
            [closest - half_chord, closest + half_chord].into_iter().find(|&t| t > NEAR)
        }

        pub fn bounds(&self) -> Bounds {
            let reach = Vec3::splat(self.radius);
            Bounds { min: self.centre - reach, max: self.centre + reach }
        }
    }

    /// A box along the axes.
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Bounds {
        pub min: Vec3,
        pub max: Vec3,
    }

    impl Bounds {
        pub fn union(self, other: Bounds) -> Bounds {
            Bounds {
                min: self.min.zip(other.min, f32::min),
                max: self.max.zip(other.max, f32::max),
            }
        }

        /// Whether a ray enters within `limit`. `slowness` is the reciprocal of its direction.
        pub fn is_hit(&self, origin: Vec3, slowness: Vec3, limit: f32) -> bool {
            let (a, b) = ((self.min - origin) * slowness, (self.max - origin) * slowness);
            let enters = a.zip(b, f32::min).reduce(f32::max);
            let leaves = a.zip(b, f32::max).reduce(f32::min);
            enters.max(0.0) <= leaves.min(limit)
        }
    }
}
