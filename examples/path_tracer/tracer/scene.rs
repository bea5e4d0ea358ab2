//! Follows light through spheres, between a floor and a sky.

pub use self::code::*;

#[kernel_runtime::prelude::device]
mod code {
    use crate::tracer::bvh::{Node, nearest};
    use crate::tracer::geometry::{NEAR, Ray, Sphere};
    use crate::tracer::material::{Event, Material, PALETTE, SLATE};
    use crate::tracer::random::Rng;
    use crate::tracer::vec3::{Vec3, vec3};

    const MAX_BOUNCES: u32 = 10;

    pub struct Scene<'a> {
        pub nodes: &'a [Node],
        pub spheres: &'a [Sphere],
    }

    struct Hit {
        point: Vec3,
        normal: Vec3,
        material: Material,
    }

    impl Scene<'_> {
        /// The light that comes back along one random path.
        pub fn radiance(&self, mut ray: Ray, rng: &mut Rng) -> Vec3 {
            let mut filter = Vec3::ONE;
            for _ in 0..MAX_BOUNCES {
                let Some(hit) = self.hit(&ray) else { return filter * sky(ray.direction) };
                match hit.material.scatter(ray.direction, hit.normal, rng) {
                    Event::Glow(light) => return filter * light,
                    Event::Bounce { direction, tint } => {
                        ray = Ray { origin: hit.point, direction };
                        filter *= tint;
                    }
                }
            }
            Vec3::ZERO
        }

        fn hit(&self, ray: &Ray) -> Option<Hit> {
            let floor = Some(-ray.origin.y / ray.direction.y).filter(|&t| t > NEAR && t < 1e4);
            let limit = floor.unwrap_or(f32::INFINITY);
            let (point, normal, material) = match nearest(self.nodes, self.spheres, ray, limit) {
                Some((sphere, distance)) => {
                    let point = ray.at(distance);
                    (point, (point - sphere.centre) / sphere.radius, sphere.material)
                }
                None => (ray.at(floor?), Vec3::UP, SLATE),
            };
            Some(Hit { point, normal, material: PALETTE[material as usize] })
        }
    }

    /// Dusk, with a broad warm light high on the left.
    fn sky(direction: Vec3) -> Vec3 {
        const HORIZON: Vec3 = vec3(0.50, 0.17, 0.08);
        const ZENITH: Vec3 = vec3(0.02, 0.05, 0.13);
        const TO_LIGHT: Vec3 = vec3(-0.60, 0.64, 0.48);
        const LIGHT: Vec3 = vec3(6.0, 5.0, 4.0);

        // The host's `powi` may round in another way, as it does on Windows.
        let haze = (0..4).fold(1.0 - direction.y.abs(), |x, _| x * x);
        let dusk = ZENITH.lerp(HORIZON, haze);
        if direction.dot(TO_LIGHT) > 0.9 { LIGHT } else { dusk }
    }
}
