//! A camera with a thin lens.

pub use self::code::*;

#[kernel_runtime::prelude::device]
mod code {
    use crate::tracer::geometry::Ray;
    use crate::tracer::random::Rng;
    use crate::tracer::vec3::Vec3;

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Camera {
        eye: Vec3,
        /// The top left of the picture, in the plane that is in focus.
        corner: Vec3,
        /// One pixel, in that plane.
        right: Vec3,
        down: Vec3,
        /// The lens's radius, in such pixels.
        aperture: f32,
    }

    impl Camera {
        /// Focuses on `target`, and takes in a `span` of the scene's width there.
        pub fn new(eye: Vec3, target: Vec3, span: f32, lens: f32, size: [usize; 2]) -> Camera {
            let [width, height] = size.map(|pixels| pixels as f32);
            let (forward, pixel) = ((target - eye).normalize(), span / width);
            let right = forward.cross(Vec3::UP).normalize() * pixel;
            let down = forward.cross(right);
            let corner = target - (right * width + down * height) / 2.0;
            Camera { eye, corner, right, down, aperture: lens / pixel }
        }

        /// A ray from somewhere on the lens through somewhere in a pixel.
        pub fn ray(&self, [x, y]: [usize; 2], rng: &mut Rng) -> Ray {
            let (u, v) = rng.in_disc();
            let origin = self.eye + self.across(u, v) * self.aperture;
            let aim =
                self.corner + self.across(x as f32 + rng.fraction(), y as f32 + rng.fraction());
            Ray { origin, direction: (aim - origin).normalize() }
        }

        fn across(&self, x: f32, y: f32) -> Vec3 {
            self.right * x + self.down * y
        }
    }
}
