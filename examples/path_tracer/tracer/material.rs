//! What surfaces do to light.

pub use self::code::*;

#[kernel_runtime::prelude::device]
mod code {
    use crate::tracer::random::Rng;
    use crate::tracer::vec3::{Vec3, vec3};

    /// What is glazed has a matt colour under a clear coat.
    #[derive(Clone, Copy)]
    pub enum Material {
        Glazed(Vec3),
        Metal { tint: Vec3, roughness: f32 },
        Glass { index: f32 },
        Lamp(Vec3),
    }

    /// A buffer cannot hold an enum, since any bits might be in it. So spheres refer to this table.
    pub const PALETTE: [Material; 10] = [
        Material::Glazed(vec3(0.10, 0.11, 0.15)),
        Material::Glazed(vec3(0.85, 0.78, 0.66)),
        Material::Glazed(vec3(0.80, 0.10, 0.03)),
        Material::Glazed(vec3(0.01, 0.33, 0.38)),
        Material::Glazed(vec3(0.02, 0.07, 0.26)),
        Material::Metal { tint: vec3(1.00, 0.68, 0.26), roughness: 0.12 },
        Material::Metal { tint: vec3(0.90, 0.92, 0.95), roughness: 0.01 },
        Material::Glass { index: 1.5 },
        Material::Lamp(vec3(6.0, 2.0, 0.4)),
        Material::Lamp(vec3(0.5, 2.4, 4.0)),
    ];

    pub const SLATE: u32 = 0;
    pub const IVORY: u32 = 1;
    pub const CORAL: u32 = 2;
    pub const TEAL: u32 = 3;
    pub const NAVY: u32 = 4;
    pub const GOLD: u32 = 5;
    pub const SILVER: u32 = 6;
    pub const CRYSTAL: u32 = 7;
    pub const EMBER: u32 = 8;
    pub const FROST: u32 = 9;

    /// What becomes of a path at a surface.
    pub enum Event {
        Bounce { direction: Vec3, tint: Vec3 },
        Glow(Vec3),
    }

    impl Material {
        /// `normal` points out of the object, whichever side the path comes from.
        pub fn scatter(self, incoming: Vec3, normal: Vec3, rng: &mut Rng) -> Event {
            let cosine = -incoming.dot(normal);
            let mirrored = incoming.reflect(normal);
            let (direction, tint) = match self {
                Material::Lamp(light) => return Event::Glow(light),
                Material::Glazed(_) if glints(cosine, rng) => (mirrored, Vec3::ONE),
                // Just short of 1, so that the sum is never zero.
                Material::Glazed(colour) => (normal + rng.direction() * 0.999, colour),
                Material::Metal { tint, roughness } => {
                    (mirrored + rng.direction() * roughness, tint)
                }
                Material::Glass { index } => {
                    let (facing, ratio) =
                        if cosine > 0.0 { (normal, index.recip()) } else { (-normal, index) };
                    let bent = incoming.refract(facing, ratio).filter(|_| !glints(cosine, rng));
                    (bent.unwrap_or(mirrored), Vec3::ONE)
                }
            };
            Event::Bounce { direction: direction.normalize(), tint }
        }
    }

    /// Whether a clear surface reflects this path, with Schlick's odds.
    fn glints(cosine: f32, rng: &mut Rng) -> bool {
        let x = 1.0 - cosine.abs();
        rng.fraction() < 0.04 + 0.96 * (x * ((x * x) * (x * x)))
    }
}
