//! The `glam` crate, with its types as device code.
//!
//! These are glam's own items. A kernel or a device module can import them from either place, but a
//! lone `#[device]` item knows a bare `Vec3` only if it is imported from here.
//!
//! ```
//! use kernel_runtime::glam::Vec3;
//! use kernel_runtime::prelude::*;
//!
//! #[kernel]
//! fn advance(dt: f32, velocities: &[Vec3], positions: &mut [Vec3]) {
//!     positions[grid::index()] += velocities[grid::index()] * dt;
//! }
//!
//! # fn main() -> Result<(), kernel_runtime::Error> {
//! let device = Device::best()?;
//! let mut positions = device.upload(&[Vec3::X])?;
//! advance(0.5, &device.upload(&[Vec3::Y])?, &mut positions).launch(&device, 1)?;
//! assert_eq!(positions.to_vec()?, [Vec3::new(1.0, 0.5, 0.0)]);
//! # Ok(())
//! # }
//! ```

#[doc(no_inline)]
pub use ::glam::*;

use super::foreign::struct_element;
use crate::base::{element, struct_layout};

#[cfg(feature = "macros")]
kernel_macros::export_library!(glam:
    Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4
    vec2 vec3 vec3a vec4 dvec2 dvec3 dvec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4
    BVec2 BVec3 BVec3A BVec4 BVec4A bvec2 bvec3 bvec3a bvec4 bvec4a
    Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4 Quat DQuat mat2 mat3 mat3a mat4 dmat2 dmat3 dmat4 quat dquat
    Affine2 Affine3 Affine3A DAffine2 DAffine3 EulerRot
);

const _: () = assert!(
    align_of::<Vec2>() == 4 && align_of::<Vec4>() == 16,
    "glam's `cuda` and `scalar-math` features change its layouts, which kernels would then misread"
);

pub(crate) mod guard {
    /// Compiles only if a name in device code is the item of glam's that it was taken for.
    pub const fn must_be_device_or_of_our_glam<T>(_: &T, _: &T) {}
}

/// The fields of glam's SIMD types are behind `Deref`, so their offsets are counted here.
macro_rules! elements {
    ($($name:ident::$new:ident$fields:tt of $part:ty),* $(,)?) => {
        $(elements!(@one $name $new $fields $part);)*
    };
    (@one $name:ident $new:ident ($($field:ident),*) $part:ty) => {
        // Each is a row of its parts, and is plain if they are. The lane that a `Vec3A` leaves unused is a float, not padding.
        element! {
            impl for $name, plain: <$part>::__PLAIN,
            layout: struct_layout::<Self>(stringify!($name), &[$((stringify!($field), <$part>::__layout())),*]),
            encode: |value, bytes| [$(value.$field),*].__encode(bytes),
            decode: |bytes| {
                let [$($field),*] = <[$part; _]>::__decode(bytes);
                Self::$new($($field),*)
            },
        }
    };
}

elements! {
    Vec2::new(x, y) of f32,
    Vec3::new(x, y, z) of f32,
    Vec3A::new(x, y, z) of f32,
    Vec4::new(x, y, z, w) of f32,
    DVec2::new(x, y) of f64,
    DVec3::new(x, y, z) of f64,
    DVec4::new(x, y, z, w) of f64,
    IVec2::new(x, y) of i32,
    IVec3::new(x, y, z) of i32,
    IVec4::new(x, y, z, w) of i32,
    UVec2::new(x, y) of u32,
    UVec3::new(x, y, z) of u32,
    UVec4::new(x, y, z, w) of u32,
    BVec2::new(x, y) of bool,
    BVec3::new(x, y, z) of bool,
    BVec4::new(x, y, z, w) of bool,
    Quat::from_xyzw(x, y, z, w) of f32,
    DQuat::from_xyzw(x, y, z, w) of f64,
    Mat2::from_cols(x_axis, y_axis) of Vec2,
    Mat3A::from_cols(x_axis, y_axis, z_axis) of Vec3A,
    Mat3::from_cols(x_axis, y_axis, z_axis) of Vec3,
    Mat4::from_cols(x_axis, y_axis, z_axis, w_axis) of Vec4,
    DMat2::from_cols(x_axis, y_axis) of DVec2,
    DMat3::from_cols(x_axis, y_axis, z_axis) of DVec3,
    DMat4::from_cols(x_axis, y_axis, z_axis, w_axis) of DVec4,
}

struct_element!(Affine2 { matrix2: Mat2, translation: Vec2 });
struct_element!(Affine3 { matrix3: Mat3, translation: Vec3 });
struct_element!(Affine3A { matrix3: Mat3A, translation: Vec3A });
struct_element!(DAffine2 { matrix2: DMat2, translation: DVec2 });
struct_element!(DAffine3 { matrix3: DMat3, translation: DVec3 });
