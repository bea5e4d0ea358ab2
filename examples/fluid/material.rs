//! What particles are made of.

use glam::Mat3;
use kernel_runtime::prelude::*;

/// Stiffnesses are for a density of 1.
#[device]
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Material {
    Water { bulk: f32 },
    Honey { bulk: f32, viscosity: f32 },
    Jelly { shear: f32, bulk: f32 },
}

#[device]
impl Material {
    /// The Kirchhoff stress, given how fast the velocity varies. A liquid forgets all of its deformation but the volume.
    pub fn stress(self, deformation: &mut Mat3, gradient: Mat3) -> Mat3 {
        let volume = deformation.determinant().max(0.2);
        let (bulk, viscosity) = match self {
            Material::Water { bulk } => (bulk, 0.0),
            Material::Honey { bulk, viscosity } => (bulk, viscosity),
            Material::Jelly { shear, bulk } => {
                let stretch = *deformation * deformation.transpose() - Mat3::IDENTITY;
                return shear * stretch + Mat3::IDENTITY * (bulk * volume.ln());
            }
        };
        // A liquid bears no tension.
        let volume = volume.min(1.0);
        *deformation = Mat3::IDENTITY * volume.cbrt();
        Mat3::IDENTITY * (bulk * (volume - 1.0)) + viscosity * (gradient + gradient.transpose())
    }

    pub fn colour(self) -> [f32; 3] {
        match self {
            Material::Water { .. } => [0.25, 0.55, 1.0],
            Material::Honey { .. } => [1.0, 0.7, 0.15],
            Material::Jelly { .. } => [0.95, 0.25, 0.35],
        }
    }
}
